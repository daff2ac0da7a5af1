"""Several models' misses together: shared work, causes, suspects and the stored summary."""

import json
from pathlib import Path
from types import SimpleNamespace

import attrs
import pytest
from toy_return import FEDERAL, MEDICAID, PAYROLL, STATE, ToyReturn, answered, family
from toy_world import FAILED, call, record

from diagnose import (
    Run,
    RunError,
    classify_miss,
    diagnose_record,
    diagnose_run,
    diagnose_runs,
    diagnosis_tables,
    read_diagnosis,
    score_run,
    shared_suspects,
)

HOME, POOR = family("s1"), family("s2", employment_income=12_000)
OLD_DEDUCTION = (FEDERAL, 5_800, "The standard deduction is $14,600.")


def scored(model, home, *answer, **fields):
    outputs = [SimpleNamespace(**attrs.asdict(o), group=o.key, read=o.read) for o in home.outputs]
    board = SimpleNamespace(
        identity="board",
        households=[SimpleNamespace(**vars(home) | {"outputs": outputs})],
        weights=dict.fromkeys(home.references, 1),
    )
    given = answered(home, *answer, model=model, **fields)
    return score_run(Run(path=Path(model), records=(given,)), board)


def suspects(home, key, answers):
    runs = [scored(model, home, key, answer) for model, answer in answers.items()]
    return diagnose_runs(runs, ToyReturn()).suspects


def test_models_share_the_engine_s_work():
    alone, together = ToyReturn(), ToyReturn()
    runs = [
        scored(f"m{n}", HOME, FEDERAL, 7_000.01 + n, f"AGI {64_000 + n}, taxable income 48,000")
        for n in range(20)
    ]
    first = diagnose_run(runs[0], alone)
    assert diagnose_runs(runs, together).runs[0].households == first.households
    assert together.calls == alone.calls


def test_causes_are_ranked_across_models_and_sum_to_the_score_lost():
    runs = [scored(model, HOME, *OLD_DEDUCTION) for model in ("gpt-a", "gpt-b")]
    runs.append(scored("gpt-c", HOME, PAYROLL, 4_321.09))
    found = diagnose_runs(runs, ToyReturn())
    first, second = found.causes
    assert (first.label, first.models) == (
        "an earlier year's standard deduction",
        ("gpt-a", "gpt-b"),
    )
    assert (first.score_cost, second.score_cost) == pytest.approx((0.2 * 2 / 3, 0.2 / 3))
    assert found.summary.causes[0].miss_ids == (f"gpt-a:s1:{FEDERAL}", f"gpt-b:s1:{FEDERAL}")
    assert found.summary.findings == {"reproduced": 2, "unexplained": 1}


def test_a_reference_is_suspect_where_different_makers_agree():
    assert suspects(HOME, FEDERAL, {"gpt-6": 4_444, "o3": 4_444, "claude-5": 4_000}) == ()
    (suspect,) = suspects(HOME, FEDERAL, {"gpt-6": 4_444, "x/claude-5": 4_444.4, "grok-4": 4_000})
    assert (suspect.grounds, suspect.agreed_value) == (("agreement",), 4_444)
    assert (suspect.agreeing, suspect.why) == (("gpt-6", "x/claude-5"), f"why {FEDERAL}")


def test_runs_that_were_diagnosed_apart_have_the_same_suspects():
    """A right answer in another arm hides none of them."""
    runs = [scored(model, POOR, "snap", 1_234.56) for model in ("gpt-6", "claude-5")]
    together = diagnose_runs(runs, ToyReturn()).suspects
    assert together[0].grounds == ("agreement", "convention", "assumed_input")
    runs.append(scored("gpt-6", POOR, "snap", POOR.references["snap"], arm="worksheet"))
    apart = [(run, diagnose_run(run, ToyReturn()).summary) for run in runs]
    assert tuple(shared_suspects(apart)) == together


@pytest.mark.parametrize(("key", "wrong"), [(FEDERAL, 0), (MEDICAID, 1)])
def test_on_a_zero_or_a_yes_nearly_all_must_agree(key, wrong):
    two = {"gpt-6": wrong, "claude-5": wrong}
    assert len(suspects(HOME, key, two)) == 1
    assert suspects(HOME, key, two | {"grok-4": HOME.references[key]}) == ()


def test_a_reference_is_suspect_if_it_rests_on_what_the_prompt_does_not_state():
    (suspect,) = suspects(POOR, "snap", {"gpt-6": 1_234.56})
    assert suspect.grounds == ("convention", "assumed_input")
    assert "pays for heating" in suspect.reason


def test_an_answer_that_hits_without_the_conventions_is_the_board_s_doing():
    found = diagnose_run(scored("gpt-6", POOR, "snap", POOR.references["snap"] + 48), ToyReturn())
    (miss,) = found.households[0].misses
    assert (miss.blame, miss.marking.finding) == ("board", "reproduced")
    assert (list(miss.marking.conventions), miss.marking.remainder) == (["snap_maximum"], 0)
    assert found.causes[0].blame == "board"


def test_an_absent_row_is_not_diagnosed():
    summary = diagnose_run(scored("m", HOME, FEDERAL, None, absent=[FEDERAL]), ToyReturn()).summary
    assert (summary.misses, summary.absent_rows) == ((), 1)


def test_the_summary_is_stored_whole_and_holds_only_for_its_engine(tmp_path):
    run, engine = scored("m", HOME, *OLD_DEDUCTION), ToyReturn()
    engine.fingerprint = "2.41"
    summary, path = diagnose_run(run, engine).summary, tmp_path / "diagnosis.json"
    path.write_text(json.dumps(attrs.asdict(summary)))
    assert read_diagnosis(path) == summary
    assert summary.holds_for(run, engine)
    assert not attrs.evolve(summary, undiagnosed=("s1: timed out",)).holds_for(run, engine)
    engine.fingerprint = "2.60"
    assert not summary.holds_for(run, engine)

    path.write_text('{"format": 1}')
    with pytest.raises(RunError, match="is damaged"):
        read_diagnosis(path)


def test_the_table_of_misses_has_the_findings():
    run = scored("m", HOME, *OLD_DEDUCTION)
    columns, (row,) = diagnosis_tables(diagnose_run(run, ToyReturn()).summary, [run])["misses.csv"]
    cells = dict(zip(columns, row, strict=True))
    (step,) = json.loads(cells["steps"])
    assert (step["claimed"], step["engine"], step["effect"]) == (14_600, 16_100, 180)
    assert (step["source"], step["quote"]) == ("explanation", "The standard deduction is $14,600")
    assert (cells["model"], cells["finding"], cells["conventions"]) == ("m", "reproduced", "{}")


def test_luck_is_exposed_only_where_the_wrong_input_can_move_the_answer():
    entered = {**HOME.situation, "people": {"head": {**HOME.situation["people"]["head"]}}}
    entered["people"]["head"]["student_loan_interest"] = {"2026": 2}
    results = {key: HOME.references[key] for key in (FEDERAL, PAYROLL)}
    found = diagnose_record(record(HOME.references, call(entered, results)), HOME, ToyReturn())
    assert (found.lucky, found.exposed) == ((FEDERAL, PAYROLL), (FEDERAL,))


def test_an_amount_that_is_read_to_no_effect_exposes_nothing():
    """Virginia's tax reads the head's age, through a deduction that it multiplies by zero."""
    entered = {**HOME.situation, "people": {"head": {**HOME.situation["people"]["head"]}}}
    entered["people"]["head"]["age"] = {"2026": 41}
    results = {key: HOME.references[key] for key in (FEDERAL, STATE)}
    found = diagnose_record(record(HOME.references, call(entered, results)), HOME, ToyReturn())
    assert (found.lucky, found.exposed) == ((FEDERAL, STATE), (FEDERAL,))


def test_failed_calculations_are_explained_by_the_mistake_in_them():
    def failed(*problems):
        return FAILED | {"result": {"error": "validation", "problems": list(problems)}}

    given = record({FEDERAL: 1}, failed("age: not a number", "no fica_tax"), failed("no fica_tax"))
    miss = classify_miss(given, HOME, FEDERAL)
    assert miss.mistakes == ("no fica_tax", "age: not a number")
    assert "The calculator said: no fica_tax; age: not a number." in miss.explanation
