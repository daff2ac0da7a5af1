from types import SimpleNamespace

import pytest
from toy_world import Engine, alone, call, household, record

from diagnose import diagnose_record, rank_causes, score

TRUE = alone(wages=500, tips=40, files=True)
REFERENCES = {"tax": 540.0, "snap": 500.0}
HOME = household(TRUE, REFERENCES, hidden={"files"})


@pytest.fixture
def engine():
    return Engine(
        {
            "tax": lambda s, _: s.total("wages") + s.total("tips"),
            "snap": lambda s, _: s.total("wages"),
        },
        entities={"snap": "tax_unit"},
    )


def copied(situation, tax, snap, **fields):
    answers = {"tax": tax, "snap": snap}
    return record(answers, call(situation, answers), **fields)


def test_a_miss_is_explained_and_a_hit_beside_it_is_luck(engine):
    """The right answer came from the same wrong household."""
    found = diagnose_record(copied(alone(wages=500), 500, 500), HOME, engine)
    (miss,) = found.misses
    assert miss.attribution.minimal_repairs == [["head.tips"]]
    assert miss.explanation == (
        "The model left out head.tips (40); setting that right takes the result from $500 to $540."
    )
    assert [(line.name, line.model, line.true, line.differs) for line in miss.calls.comparison] == [
        ("head.files", "unset", "true", True),
        ("head.tips", "unset", "40", True),
        ("head.wages", "500", "500", False),
    ]
    assert found.lucky == ("snap",)


def test_a_hidden_fact_does_not_make_a_household_wrong(engine):
    """It is listed, and the right answers are not called luck."""
    found = diagnose_record(copied(alone(wages=500, tips=40), 540, 500), HOME, engine)
    assert [(d.name, d.hidden) for d in found.differences] == [("head.files", True)]
    assert (found.misses, found.lucky) == ((), ())


def test_an_excluded_output_is_not_diagnosed(engine):
    """It is asked, but neither a miss nor luck."""
    home = household(TRUE, REFERENCES, excluded={"tax": "disputed", "snap": "disputed"})
    found = diagnose_record(copied(alone(wages=500), 500, 500), home, engine)
    assert (found.misses, found.lucky) == ((), ())


@pytest.mark.parametrize("variable", ["tax", "other_tax"])
def test_an_engine_that_misses_the_reference_clears_the_model(engine, variable):
    """That is checked before attributing, and before settling an unread output."""
    run = record({"tax": 540, "snap": 500}, call(TRUE, {variable: 540, "snap": 500}))
    (miss,) = diagnose_record(run, household(TRUE, REFERENCES | {"tax": 600.0}), engine).misses
    assert (miss.category, miss.blame) == ("engine_differs_from_reference", "engine")
    assert miss.attribution is None


def test_a_record_from_another_engine_says_so(engine):
    """A true household whose recorded value this engine does not give blames no input."""
    (miss,) = diagnose_record(copied(TRUE, 590, 500), HOME, engine).misses
    assert (miss.blame, miss.attribution.minimal_repairs) == ("engine", [[]])
    assert "the record has $590 where this engine gives $540" in miss.explanation


def test_a_settled_miss_is_attributed(engine):
    """A harmless reading of another variable goes on to the repair search."""
    run = record({"tax": 500, "snap": 500}, call(alone(wages=500), {"ca_tax": 500, "snap": 500}))
    (miss,) = diagnose_record(run, HOME, engine).misses
    assert (miss.category, miss.attribution.causes) == ("wrong_input_mapping", [["head.tips"]])


def test_a_record_with_no_answer_needs_no_engine():
    """There is no situation to compare."""
    found = diagnose_record(record({"tax": None}), HOME, None)
    assert [miss.category for miss in found.misses] == ["no_answer", "no_answer"]
    assert found.differences is None


def test_causes_are_ranked_by_the_score_that_they_cost(engine):
    """A joint repair splits its miss's cost, and all the costs sum to the score lost."""
    records = [
        copied(alone(wages=500), 500, 500, scenario_id="s1"),
        copied(alone(wages=5), 5, 5, scenario_id="s2"),
        record({"tax": 540}, scenario_id="s3"),
    ]
    scored = score(
        {run.scenario_id: REFERENCES for run in records},
        {run.scenario_id: run.predictions for run in records},
        {"tax": 3, "snap": 1},
        outputs={key: SimpleNamespace(key=key, binary=False, group=key) for key in REFERENCES},
    )
    causes = rank_causes([diagnose_record(run, HOME, engine) for run in records], scored)
    assert [(cause.label, round(24 * cause.score_cost, 9)) for cause in causes] == [
        ("tips left out", 9),
        ("wages given a wrong value", 5),
        ("no answer was given", 2),
    ]
    assert [miss.id for miss in causes[0].misses] == ["s1:tax", "s2:tax"]
    assert sum(cause.score_cost for cause in causes) == pytest.approx(1 - scored.mean)
