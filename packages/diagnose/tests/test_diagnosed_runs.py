"""Several models' misses together: shared work, causes, suspects and the stored summary."""

import itertools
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
    current_diagnoses,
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


def scored(model, home, *answer, path=None, **fields):
    outputs = [SimpleNamespace(**attrs.asdict(o), group=o.key, read=o.read) for o in home.outputs]
    board = SimpleNamespace(
        identity="board",
        households=[SimpleNamespace(**vars(home) | {"outputs": outputs})],
        weights=dict.fromkeys(home.references, 1),
    )
    given = answered(home, *answer, model=model, **fields)
    return score_run(Run(path=Path(path or model), records=(given,)), board)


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


def test_causes_are_ranked_across_models_and_an_unexplained_miss_is_none():
    runs = [scored(model, HOME, *OLD_DEDUCTION) for model in ("gpt-a", "gpt-b")]
    runs.append(scored("gpt-c", HOME, PAYROLL, 4_321.09))
    found = diagnose_runs(runs, ToyReturn())
    (cause,) = found.causes
    assert "standard deduction" in cause.label
    assert (cause.models, cause.gain) == (("gpt-a", "gpt-b"), pytest.approx(0.2 * 2 / 3))
    assert [miss.model for miss in found.summary.unexplained] == ["gpt-c"]
    assert found.summary.as_json()["causes"][0]["miss_ids"] == [
        f"gpt-{m}:s1:{FEDERAL}" for m in "ab"
    ]
    assert found.summary.findings == {"reproduced": 2, "unexplained": 1}


def test_a_reference_is_suspect_where_different_makers_agree():
    assert suspects(HOME, FEDERAL, {"gpt-6": 4_444, "o3": 4_444, "claude-5": 4_000}) == ()
    (suspect,) = suspects(HOME, FEDERAL, {"gpt-6": 4_444, "x/claude-5": 4_444.4, "grok-4": 4_000})
    assert (suspect.grounds, suspect.agreed_value) == (("agreement",), 4_444)
    assert (suspect.agreeing, suspect.why) == (("gpt-6", "x/claude-5"), f"why {FEDERAL}")


@pytest.mark.parametrize(
    ("models", "makers"),
    [
        (("baseline", "tuned"), None),
        (("gpt-6", "our-tuned-4o"), None),
        (("claude-5", "bedrock/us.anthropic.next"), None),
        (("mistral-large", "devstral-2"), None),
        (("o4", "together/DeepSeek-V4"), "by 2 makers"),
        (("gpt-6", "claude-5", "tuned"), "by at least 2 makers"),
    ],
)
def test_a_name_that_tells_no_maker_counts_as_none(models, makers):
    found = suspects(HOME, FEDERAL, dict.fromkeys(models, 4_444))
    assert [makers in each.reason for each in found] == ([True] if makers else [])


def test_causes_say_how_much_of_the_board_they_cover():
    whole = scored("gpt-6", HOME, *OLD_DEDUCTION)
    (own,) = whole.board.households
    households = [own, SimpleNamespace(**vars(own) | {"id": "s2"})]
    board = SimpleNamespace(**vars(whole.board) | {"households": households})
    records = [answered(each, *OLD_DEDUCTION, model="claude-5") for each in households]
    part, both = score_run(whole.run, board), score_run(Run(path=Path("c"), records=records), board)

    def coverage(*runs):
        summary = diagnose_runs(runs, ToyReturn()).summary
        columns, (row,) = diagnosis_tables(summary, runs)["causes.csv"]
        return dict(zip(columns, row, strict=True)).get("coverage")

    assert (coverage(both), coverage(part)) == (None, "1 of 2 households")
    assert coverage(part, both) == "gpt-6: 1 of 2 households; claude-5: 2 of 2 households"


def test_runs_that_were_diagnosed_apart_have_the_same_suspects():
    """A right answer in another arm hides none of them."""
    runs = [scored(model, POOR, "snap", 1_234.56) for model in ("gpt-6", "claude-5")]
    together = diagnose_runs(runs, ToyReturn()).suspects
    assert together[0].grounds == ("agreement", "convention")
    runs.append(scored("gpt-6", POOR, "snap", POOR.references["snap"], arm="worksheet"))
    apart = [(run, diagnose_run(run, ToyReturn()).summary) for run in runs]
    (suspect,) = shared_suspects(apart)
    assert (suspect.grounds, suspect.agreeing) == (together[0].grounds, ("claude-5", "gpt-6"))
    assert suspect.contrary == {runs[-1].label: POOR.references["snap"]}


@pytest.mark.parametrize(("key", "wrong"), [(FEDERAL, 0), (MEDICAID, 1)])
def test_on_a_zero_or_a_yes_nearly_all_must_agree(key, wrong):
    two = {"gpt-6": wrong, "claude-5": wrong}
    assert len(suspects(HOME, key, two)) == 1
    assert suspects(HOME, key, two | {"grok-4": HOME.references[key]}) == ()


class Audited(ToyReturn):
    def doubts(self, households, outputs):
        asked = {"question": "car-loan", "text": "Does it qualify?", "input": "loan_interest"}
        return [
            SimpleNamespace(
                **asked, scenario_id=home.id, variable=key, binary=False, alternative_value=4_444
            )
            for home in households
            for key in outputs[home.id] & {FEDERAL}
        ]


def test_an_answer_to_another_reading_is_the_board_s_doing(tmp_path):
    answers = {"gpt-6": 4_444, "grok-4": 4_000}
    found = diagnose_runs([scored(m, HOME, FEDERAL, a) for m, a in answers.items()], Audited())
    taken, other = found.summary.misses
    assert (taken.blame, other.blame) == ("board", "model")
    assert [part.cause for part in taken.parts] == ["doubt:car-loan"]
    assert str(other.doubts[0]) == "Does it qualify? Another reading gives $4,444."
    (suspect,) = found.suspects
    assert (suspect.grounds, suspect.question) == (("assumed_input",), "")
    (tmp_path / "diagnosis.json").write_text(json.dumps(found.runs[0].summary.as_json()))
    assert read_diagnosis(tmp_path / "diagnosis.json").misses[0].doubts == taken.doubts


def test_a_suspect_that_a_doubt_explains_comes_first():
    """Although more runs agree against the other one."""
    runs = [scored(model, HOME, FEDERAL, 4_444) for model in ("gpt-6", "claude-5")]
    runs += [scored(model, HOME, PAYROLL, 77) for model in ("grok-4", "kimi-2", "glm-5")]
    first, second = diagnose_runs(runs, Audited()).suspects
    assert (first.variable, first.question, second.question) == (FEDERAL, "car-loan", "")
    assert "Does it qualify?" in first.reason


def test_an_answer_that_hits_without_the_conventions_is_the_board_s_doing():
    found = diagnose_run(scored("gpt-6", POOR, "snap", POOR.references["snap"] + 48), ToyReturn())
    (miss,) = found.households[0].misses
    assert (miss.blame, miss.marking.finding) == ("board", "reproduced")
    assert (list(miss.marking.conventions), miss.marking.remainder) == (["snap_maximum"], 0)
    assert found.causes[0].blame == "board"


def test_an_absent_row_is_not_diagnosed():
    run = scored("m", HOME, FEDERAL, None, absent=[FEDERAL], prompt_source="imported")
    summary = diagnose_run(run, ToyReturn()).summary
    assert (summary.misses, summary.absent_rows) == ((), 1)


def test_the_summary_is_stored_whole_and_holds_only_for_its_engine(tmp_path):
    run, engine = scored("m", HOME, *OLD_DEDUCTION), ToyReturn()
    engine.fingerprint = "2.41"
    summary, path = diagnose_run(run, engine).summary, tmp_path / "diagnosis.json"
    path.write_text(json.dumps(summary.as_json()))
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
    assert (step["source"], step["quote"]) == ("explanation", "standard deduction is $14,600")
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


def test_a_person_left_out_exposes_only_the_answers_that_they_reach():
    """The spouse has no wages, and a dollar of deductions."""
    couple = family(spouse={"student_loan_interest": 1})
    results = {key: couple.references[key] for key in (FEDERAL, PAYROLL)}
    alone = record(couple.references, call(HOME.situation, results))
    found = diagnose_record(alone, couple, ToyReturn())
    assert (found.lucky, found.exposed) == ((FEDERAL, PAYROLL), (FEDERAL,))


def test_failed_calculations_are_explained_by_the_mistake_in_them():
    def failed(*problems):
        return FAILED | {"result": {"error": "validation", "problems": list(problems)}}

    given = record({FEDERAL: 1}, failed("age: not a number", "no fica_tax"), failed("no fica_tax"))
    miss = classify_miss(given, HOME, FEDERAL)
    assert miss.calls.mistakes == ("no fica_tax", "age: not a number")
    assert "The calculator said: no fica_tax; age: not a number." in miss.explanation


def test_a_suspect_names_the_runs_that_agree_in_any_order():
    """The runs with the tool agree here, and those without it are right."""
    right = HOME.references[FEDERAL]
    runs = [
        scored("gpt-6", HOME, FEDERAL, 4_444, arm="pe", path="gpt/1"),
        scored("gpt-6", HOME, FEDERAL, 9_000, arm="pe", path="gpt/2"),
        scored("claude-5", HOME, FEDERAL, 4_444, arm="pe"),
        scored("claude-5", HOME, FEDERAL, right),
    ]
    apart = [(run, diagnose_run(run, ToyReturn()).summary) for run in runs]
    (suspect,) = shared_suspects(apart)
    assert all(shared_suspects(order) == [suspect] for order in itertools.permutations(apart))
    assert (suspect.arm, suspect.answered, suspect.missed) == ("pe", 3, 3)
    assert suspect.agreeing == ("claude-5+pe-tool", "gpt-6+pe-tool (1)")
    assert suspect.contrary == {"claude-5": right, "gpt-6+pe-tool (2)": 9_000}
    for fact in ("arm pe", "2 of 3 runs", "given by claude-5.", "$9,000 from gpt-6+pe-tool (2)"):
        assert fact in suspect.reason


def test_a_suspect_yes_or_no_is_said_in_words():
    (suspect,) = suspects(HOME, MEDICAID, {"gpt-6": 1, "claude-5": 1})
    assert "answer yes where the reference is no" in suspect.reason


class OnlyEvaluating:
    evaluate = ToyReturn().evaluate


@pytest.mark.parametrize("engine", [ToyReturn(), OnlyEvaluating()])
@pytest.mark.parametrize("arm", ["none", "pe"])
@pytest.mark.parametrize(("key", "moved"), [(MEDICAID, 1), (FEDERAL, 500)])
def test_a_model_that_gives_the_engine_s_value_is_not_blamed(engine, arm, key, moved):
    """The engine says no, the reference yes and the model no, although 0 is within $1 of 1."""
    value = HOME.references[key]
    home = SimpleNamespace(**vars(HOME) | {"references": HOME.references | {key: value + moved}})
    summary = diagnose_run(scored("m", home, key, value, arm=arm), engine).summary
    (miss,) = summary.misses
    assert (miss.category, miss.blame) == ("engine_differs_from_reference", "engine")
    assert [cause.label for cause in summary.causes] == ["the engine differs from the reference"]
    assert miss.gap_in_words == ("no, not yes" if key == MEDICAID else "$500 too low")


def test_gaps_and_effects_have_one_sign_with_and_without_the_calculator():
    entered = {**HOME.situation, "people": {"head": {**HOME.situation["people"]["head"]}}}
    entered["people"]["head"]["employment_income"] = {"2026": 90_000}
    value = sum(ToyReturn().evaluate([entered], [FEDERAL])[0].values[FEDERAL].values())
    with_tool = record(HOME.references | {FEDERAL: value}, call(entered, {FEDERAL: value}))
    for given in (with_tool, answered(HOME, *OLD_DEDUCTION)):
        (miss,) = diagnose_record(given, HOME, ToyReturn()).misses
        assert miss.gap == pytest.approx(miss.answer - miss.reference)
        assert (miss.attribution or miss.marking).gap == pytest.approx(miss.gap)
        assert sum(part.effect for part in miss.parts) == pytest.approx(miss.gap)


def test_a_diagnosis_is_made_again_when_what_it_was_made_from_changes(tmp_path):
    def is_made(home, *answer):
        engine = ToyReturn()
        (summary,) = current_diagnoses([scored("m", home, *answer, path=tmp_path)], engine)
        assert summary == read_diagnosis(tmp_path / "diagnosis.json")
        return bool(engine.calls)

    assert is_made(HOME, *OLD_DEDUCTION)
    assert not is_made(HOME, *OLD_DEDUCTION)
    assert is_made(HOME, FEDERAL, 5_801, OLD_DEDUCTION[2])
    assert is_made(HOME, FEDERAL, 5_801, "Other words.")
    richer = family("s1", employment_income=70_000)
    assert is_made(richer, FEDERAL, 5_801, "Other words.")
    stored = json.loads((tmp_path / "diagnosis.json").read_text())
    (tmp_path / "diagnosis.json").write_text(json.dumps(stored | {"diagnoser": "earlier code"}))
    assert is_made(richer, FEDERAL, 5_801, "Other words.")


def test_a_stored_count_that_its_misses_contradict_is_refused(tmp_path):
    stored = diagnose_run(scored("m", HOME, *OLD_DEDUCTION), ToyReturn()).summary.as_json()
    (tmp_path / "d.json").write_text(json.dumps(stored | {"findings": {"unexplained": 1}}))
    with pytest.raises(RunError, match="contradict its findings"):
        read_diagnosis(tmp_path / "d.json")


def test_a_diagnosis_of_format_1_opens_with_the_one_sign_and_is_not_current(tmp_path):
    entered = {**HOME.situation, "people": {"head": {**HOME.situation["people"]["head"]}}}
    entered["people"]["head"]["employment_income"] = {"2026": 90_000}
    value = sum(ToyReturn().evaluate([entered], [FEDERAL])[0].values[FEDERAL].values())
    turns = [{"index": 0, "calls": [call(entered, {FEDERAL: value})]}]
    run = scored("m", HOME, FEDERAL, value, arm="pe", turns=turns)
    summary = diagnose_run(run, ToyReturn()).summary
    stored = summary.as_json() | {"format": 1}
    del stored["diagnoser"]
    (row,) = stored["misses"]
    row |= {"gap": -row["gap"], "dollar_shares": {"head.employment_income": -row["gap"]}}
    (tmp_path / "diagnosis.json").write_text(json.dumps(stored))
    opened = read_diagnosis(tmp_path / "diagnosis.json")
    assert opened.misses[0].attribution == summary.misses[0].attribution
    assert opened.misses[0].attribution.gap > 0
    assert not opened.holds_for(run, ToyReturn())
