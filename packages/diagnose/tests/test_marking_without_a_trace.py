"""A miss made by hand, where the engine cannot show the way to the reference."""

from types import SimpleNamespace

import pytest
from test_diagnosed_runs import OLD_DEDUCTION, scored
from toy_readings import HOME
from toy_return import FEDERAL, PAYROLL, ToyReturn, answered, family, missed
from toy_world import Engine, call, record

from diagnose import diagnose_record, diagnose_runs


def test_an_evaluator_that_cannot_derive_explains_less():
    miss = missed(HOME, FEDERAL, 5_836, "Standard deduction $15,000", engine=Engine({}))
    assert (miss.marking.finding, miss.marking.remainder) == ("unexplained", pytest.approx(132))


def test_an_engine_that_is_off_the_reference_marks_nothing():
    home = family()
    right = home.references[FEDERAL]
    home.references[FEDERAL] += 50
    assert missed(home, FEDERAL, right).blame == "engine"
    miss = missed(home, FEDERAL, right + 132, "Standard deduction $15,000")
    assert (miss.blame, miss.marking.steps) == ("model", ())


@pytest.mark.parametrize("kind", ["timeout", "crash", "machine"])
@pytest.mark.parametrize("tool", [True, False])
def test_engine_trouble_is_no_verdict(kind, tool):
    class Troubled(ToyReturn):
        def what_if(self, situation, what_ifs, variables):
            return [SimpleNamespace(values={}, kind=kind) for _ in what_ifs]

    given = answered(HOME, FEDERAL, 5_836, "Standard deduction $15,000")
    if tool:
        given = record(given.predictions, call(HOME.situation, {FEDERAL: 5_836}))
    found = diagnose_record(given, HOME, Troubled())
    (miss,) = found.misses
    assert miss.category == ("wrong_input_mapping" if tool else "answered_without_tool")
    assert miss.explanation == f"Not diagnosed: {found.undiagnosed}."
    assert ("timed out" in miss.explanation) == (kind == "timeout")


def test_trouble_with_one_models_household_leaves_the_others_diagnosed():
    """The first model is right by luck, and the engine times out on the trials of its household."""

    class Troubled(ToyReturn):
        def evaluate(self, situations, variables):
            if variables == [PAYROLL]:
                return [SimpleNamespace(values={}, kind="timeout") for _ in situations]
            return super().evaluate(situations, variables)

    entered, right = family(taxable_interest_income=900).situation, HOME.references[PAYROLL]
    turns = [{"index": 0, "calls": [call(entered, {PAYROLL: right})]}]
    runs = [scored("lucky", HOME, PAYROLL, right, arm="pe", turns=turns)]
    runs.append(scored("by-hand", HOME, *OLD_DEDUCTION))
    lucky, by_hand = diagnose_runs(runs, Troubled()).summary.diagnoses
    assert (lucky.undiagnosed, by_hand.undiagnosed) == ("the engine timed out", None)
    assert by_hand == diagnose_runs(runs[1:], ToyReturn()).summary.diagnoses[0]
