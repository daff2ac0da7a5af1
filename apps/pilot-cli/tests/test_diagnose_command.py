import json
from types import SimpleNamespace

import pytest
from made_runs import (
    HOSTILE,
    ToyCalculator,
    calculation,
    make_board,
    make_record,
    make_run,
    read_csv,
    snap_result,
    write_csv,
)

from diagnose import RunError, read_diagnosis, score_run
from engine_bridge import read_board

POLICYBENCH_COLUMNS = (
    "scenario_id,state,variable,program,reference,arm1,arm1_hit,arm2,category,detail,tool_value,"
    "status,cap_hit,submitted_matches,single_causes,all_differences_fix_it,necessary_inputs,"
    "mapping_kind,entered_as,entered_as_candidates,holding_board_values,answering_call,"
    "board_output_on_situation,input_diff,"
)


@pytest.fixture(autouse=True)
def _toy_engine(monkeypatch):
    monkeypatch.setattr("pilot._commands.misses.open_calculator", lambda *_, **__: ToyCalculator())


@pytest.fixture
def board(tmp_path):
    return make_board(tmp_path / "board", frozen={"h1": {}, "h2": {}, "h3": {}, "h4": {}})


def entered(id, snap, **facts):
    return make_record(id, {"snap": snap}, calls=[calculation(snap_result(snap), **facts)])


@pytest.fixture
def run(tmp_path, board):
    records = [
        entered("h1", 3000, employment_income=2000),
        entered("h2", 1200, employment_income=15_000, gifts=5000),
        make_record("h3", {"payroll_tax": None, "tanf": 0}),
        make_record("h4", {"snap": None}, status="provider_error"),
    ]
    return make_run(tmp_path / "run", records, board=board)


def test_misses_are_printed_and_then_the_causes(pilot, run):
    """Causes come dearest first, luck is counted, and excluded or waiting answers are no misses."""
    result = pilot("diagnose", "--out-dir", run)
    assert result.code == 0
    expected = [
        "on 3 of 4 households: 2 misses",
        "The model entered 2,000 for head.employment_income (truly 20,000)",
        "employment_income given a wrong value",
        "16.67",
        "no answer was given",
        "8.33",
        "Luck: 1 right answer came from 1 household",
        "1 household waiting",
    ]
    places = [result.out.index(text) for text in expected]
    assert places == sorted(places)


def test_the_tables(pilot, run):
    """PolicyBench's columns come first, lists are JSON, and what does not apply is null."""
    pilot("diagnose", "--out-dir", run)
    assert (run / "misses.csv").read_text().startswith(POLICYBENCH_COLUMNS)
    wrong, unanswered = read_csv(run / "misses.csv")
    assert (wrong["arm1"], wrong["arm1_hit"], wrong["arm2"]) == ("1200.0", "True", "3000.0")
    assert json.loads(wrong["single_causes"]) == ["person.employment_income"]
    assert json.loads(wrong["dollar_shares"])["head.employment_income"] == pytest.approx(1800)
    assert (run / "witnesses.jsonl").read_text() == wrong["witness"] + "\n"
    assert (unanswered["category"], unanswered["minimal_repairs"]) == ("no_answer", "null")

    _, lucky, uncompared = read_csv(run / "situation_fidelity.csv")
    assert (lucky["misses"], lucky["lucky_outputs"]) == ("0", '["snap"]')
    assert "head.gifts" in json.loads(lucky["differences"])
    assert uncompared["differences"] == "null"


@pytest.mark.parametrize(
    "content",
    [
        '{"scenario_id": "h2", "sta',
        json.dumps(make_record("h2", calls=[calculation(snap_result(1)) | {"arguments": "{"}])),
    ],
)
def test_a_damaged_record_is_named_and_skipped(pilot, run, content):
    """The exit status is not zero, and the rest are still diagnosed."""
    (run / "households" / "h2.json").write_text(content)
    result = pilot("diagnose", "--out-dir", run)
    assert result.code == 1
    assert "skipped" in result.err
    assert "h2" in result.err
    assert [row["scenario_id"] for row in read_csv(run / "misses.csv")] == ["h1", "h3"]


def test_a_stored_diagnosis_goes_stale_with_its_records(pilot, run, board):
    """`--json` prints what is stored, which is used again only while the records are the same."""
    printed = json.loads(pilot("diagnose", "--out-dir", run, "--json").out)
    assert json.loads((run / "diagnosis.json").read_text()) == printed
    stored = read_diagnosis(run / "diagnosis.json")
    assert stored.holds_for(score_run(run, read_board(board)), ToyCalculator())
    (run / "households" / "h3.json").unlink()
    assert not stored.holds_for(score_run(run, read_board(board)), ToyCalculator())


def test_a_newer_format_is_refused(run, board):
    """The message says to upgrade."""
    (run / "diagnosis.json").write_text('{"format": 3}')
    with pytest.raises(RunError, match="Upgrade"):
        read_diagnosis(run / "diagnosis.json")


def test_a_simulated_run_says_so_and_text_stays_text(pilot, tmp_path, board):
    """A variable that the model named cannot reach the terminal as an escape sequence."""
    result = {"results": {HOSTILE: snap_result(77)["results"]["snap"]}}
    record = make_record("h1", {"snap": 77}, calls=[calculation(result)])
    run = make_run(tmp_path / "run", [record], board=board, simulated=True)
    out = pilot("diagnose", "--out-dir", run).out
    assert "(simulated)" in out
    assert "\x1b" not in out
    (row,) = read_csv(run / "misses.csv")
    assert (row["read_instead"][:5], row["simulated"]) == ("'" + HOSTILE[:4], "True")


def test_a_predictions_file_is_diagnosed_whole_and_by_model(pilot, board, tmp_path):
    """Absent rows are counted and not diagnosed, and makers that agree make a suspect."""
    rows = [
        ("gpt-x", "h1", "snap", 900),
        ("claude-y", "h1", "snap", 900),
        ("grok-z", "h2", "snap", 1),
    ]
    write_csv(tmp_path / "p.csv", [("model", "scenario_id", "variable", "prediction"), *rows])
    given = ("--board", board, "--predictions", tmp_path / "p.csv", "--out-dir", tmp_path / "out")
    result = pilot("diagnose", *given, "--model", "gpt-x", "--model", "claude-y")
    assert result.code == 0, result.err
    assert "2 models, on " in result.out and "households: 2 misses" in result.out
    assert "22 outputs with no row" in result.out
    misses = read_csv(tmp_path / "out/misses.csv")
    assert [(row["model"], row["finding"], row["remainder"]) for row in misses] == [
        ("claude-y", "unexplained", "-300.0"),
        ("gpt-x", "unexplained", "-300.0"),
    ]
    assert len(read_csv(tmp_path / "out/models/gpt-x/misses.csv")) == 1
    (suspect,) = read_csv(tmp_path / "out/suspect_references.csv")
    assert (suspect["scenario_id"], suspect["agreed_value"]) == ("h1", "900.0")


def test_a_timeout_is_not_diagnosed_and_is_tried_again(pilot, run, monkeypatch):
    """It is never taken for an engine that differs from the reference."""
    with monkeypatch.context() as patch:
        late = SimpleNamespace(values={}, kind="timeout")
        patch.setattr(ToyCalculator, "evaluate", lambda _, situations, __: [late] * len(situations))
        result = pilot("diagnose", "--out-dir", run)
    assert (result.code, "h1: the engine timed out" in result.err) == (1, True)
    wrong = read_csv(run / "misses.csv")[0]
    assert wrong["category"] == "wrong_input_mapping"
    assert wrong["explanation"] == "Not diagnosed: the engine timed out."

    monkeypatch.setattr(
        "pilot._results.diagnosing.open_calculator", lambda *_, **__: ToyCalculator()
    )
    assert pilot("report", "--out-dir", run).code == 0
    assert "head.employment_income" in read_csv(run / "misses.csv")[0]["explanation"]


def test_a_bad_line_of_readings_is_named_and_the_run_is_still_diagnosed(pilot, run, tmp_path):
    elsewhere = {"scenario_id": "h9", "variable": "snap", "claims": []}
    (tmp_path / "mine.jsonl").write_text(f"{{half\n{json.dumps(elsewhere)}\n")
    result = pilot("diagnose", "--out-dir", run, "--readings", tmp_path / "mine.jsonl")
    assert result.code == 1 and "on 3 of 4 households: 2 misses" in result.out
    assert "line 1: it is not one JSON object" in result.err
    assert "line 2" in result.err and "is no miss" in result.err
