import json
import shutil

import pytest
from made_runs import HOSTILE, calculation, make_board, make_record, make_run, read_csv, snap_result

from diagnose.report import plain
from engine_bridge import read_board


@pytest.fixture
def board(tmp_path):
    return make_board(tmp_path / "board")


def test_show_prints_the_conversation_in_order(tmp_path, board, pilot):
    """Each message to the model stands where it was sent, and the situation is decoded."""
    failed = calculation({"error": "validation", "problems": ["no such name"], "problem_count": 1})
    turns = [
        {"index": 0, "truncated_and_retried": True},
        {"index": 0, "calls": [failed]},
        {"index": 1, "finish_reason": "malformed"},
        {"index": 2, "content": "Let me think."},
        {"index": 3, "calls": [calculation(snap_result(7.5), employment_income=123)]},
    ]
    reply = {"role": "assistant", "content": None}
    told = [{"role": "user", "content": text} for text in ("The facts.", "Nudge 1.", "Nudge 2.")]
    messages = [told[0], reply, {"role": "tool", "content": "{}"}, told[1], reply, told[2], reply]
    record = make_record("h1", {"snap": 7.5}, turns=turns, messages=messages)
    out = pilot("show", make_run(tmp_path / "run", [record], board=board), "h1").out
    parts = [
        "h1, m+pe-tool: complete",
        "The facts.",
        "cut off, discarded",
        "Failed: validation",
        "no such name",
        "no usable reply (malformed)",
        "Nudge 1.",
        "Let me think.",
        "Nudge 2.",
        '"employment_income": 123',
        'snap for 2026: {"u": 7.5}',
        "$1,200.00",
        "MISS",
    ]
    positions = [out.index(part) for part in parts]
    assert positions == sorted(positions)


def test_show_works_without_a_board_and_as_json(tmp_path, board, pilot):
    """Only the references are then missing, as they are for an excluded output."""
    run = make_run(tmp_path / "run", [make_record("h1", {"snap": 0})], simulated=True)
    bare = pilot("show", run, "h1")
    assert (bare.code, "(simulated)" in bare.out, "No references" in bare.err) == (0, True, True)
    shown = json.loads(pilot("show", run, "h1", "--board", board, "--json").out)
    assert [row["hit"] for row in shown["answers"]] == [False, True, True, None]
    assert shown["simulated"] is True


def test_a_scenario_id_is_never_a_path(tmp_path, board, pilot):
    """A record outside households/ is not read; the message lists what there is."""
    run = make_run(tmp_path / "run", [make_record("h1")], board=board)
    (run / "x.json").write_text(json.dumps(make_record("h2")))
    result = pilot("show", run, "../x")
    assert (result.code, result.out) == (2, "")
    assert "no record of ../x. It has h1." in result.err


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_models_words_cannot_drive_the_terminal(tmp_path, board, pilot, flags):
    """Wherever a record holds text, escapes are spelled out; odd arguments are shown as given."""
    calls = [
        calculation({"error": HOSTILE, "message": HOSTILE, "problems": [HOSTILE]}),
        {"name": HOSTILE, "arguments": "[" * 5000 + "\ud800", "result": {"results": {HOSTILE: 1}}},
    ]
    record = make_record("h1", calls=calls, error=HOSTILE, explanations={"snap": HOSTILE})
    record["turns"][0]["content"] = HOSTILE + "\r[user] Prompt"
    result = pilot("show", make_run(tmp_path / "run", [record], board=board), "h1", *flags)
    assert result.code == 0
    assert not set("\x1b\u202e\r\ud800") & set(result.out)
    assert result.out.count("[bold]") >= 7


def test_an_export_opens_as_a_boards_predictions(tmp_path, board, pilot):
    """Every asked output of every standing household is there under the label, with its usage."""
    records = [
        make_record("h1", {"payroll_tax": -12.5}, explanations={"snap": HOSTILE}),
        make_record("h2", status="refused", predictions=None),
        make_record("h3", status="provider_error"),
    ]
    run = make_run(tmp_path / "run", records)
    result = pilot("export", "--out-dir", run)
    assert "8 rows of m+pe-tool" in result.out
    assert "1 provider_error" in result.out
    rows = read_csv(run / "predictions.csv")
    assert list(rows[0])[:4] == ["model", "scenario_id", "variable", "prediction"]
    assert (rows[0]["explanation"], rows[1]["prediction"]) == ("'" + plain(HOSTILE), "-12.5")
    assert {row["error"] for row in rows[4:]} == {"refused"}
    assert sum(float(row["total_cost_usd"]) for row in rows) == 0.5

    shutil.copy(run / "predictions.csv", board)
    assert read_board(board).predictions("m+pe-tool") == {
        "h1": records[0]["predictions"],
        "h2": dict.fromkeys(records[0]["predictions"]),
    }


def test_an_export_says_simulated_and_never_overwrites_a_board(tmp_path, pilot):
    """A board's predictions.csv holds frozen answers that were paid for."""
    board = make_board(tmp_path / "board", frozen={"h1": {}})
    run = make_run(tmp_path / "run", [make_record("h1")], board=board, simulated=True)
    before = (board / "predictions.csv").read_bytes()
    assert pilot("export", run, "--output", board / "predictions.csv").code == 2
    assert (board / "predictions.csv").read_bytes() == before
    told = json.loads(pilot("export", run, "--output", tmp_path / "rows.csv", "--json").out)
    assert (told["rows"], told["simulated"]) == (4, True)
    assert {row["simulated"] for row in read_csv(tmp_path / "rows.csv")} == {"True"}


def test_the_directory_and_the_household_may_each_be_a_flag(pilot, tmp_path):
    run = make_run(tmp_path / "run", [make_record("h1")])
    forms = [("--out-dir", run, "h1"), ("h1", "--out-dir", run), (run, "--scenario", "h1")]
    assert {pilot("show", *form)[:2] for form in forms} == {(0, pilot("show", run, "h1").out)}
    assert pilot("show", run).code == 2
