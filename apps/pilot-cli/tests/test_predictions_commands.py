import json

import pytest
from made_runs import (
    HOSTILE,
    IDS,
    REFERENCES,
    ToyCalculator,
    make_board,
    make_record,
    make_run,
    read_csv,
    write_csv,
)

from diagnose import imported_runs, read_run


@pytest.fixture
def board(tmp_path):
    return make_board(tmp_path / "board")


@pytest.fixture
def score(tmp_path, board, pilot):
    """Model a is faultless. The other misses SNAP in h1, and has no rows for h4."""

    def invoke(*flags, other="b", out=tmp_path / "out"):
        rows = [("a", id, *row, "So.") for id in IDS for row in REFERENCES.items()]
        rows += [
            (other, id, key, 7 if (id, key) == ("h1", "snap") else value, "Seven.")
            for id in IDS[:3]
            for key, value in REFERENCES.items()
        ]
        file = tmp_path / "answers.csv"
        write_csv(file, [("model", "scenario_id", "variable", "prediction", "explanation"), *rows])
        return pilot("score", "--board", board, "--predictions", file, "--out-dir", out, *flags)

    return invoke


def test_all_models_are_scored_at_once_and_absent_rows_counted(score, tmp_path):
    assert "b was not asked for 3 of" in score().out
    stored = json.loads((tmp_path / "out/score.json").read_text())
    figures = ("weighted_exact", "weighted_exact_absent_as_miss", "households", "absent_rows")
    assert [[each[name] for name in figures] for each in stored["summary"]] == [
        [1, 1, 4, 0],
        pytest.approx([5 / 6, 0.625, 3, 3]),
    ]
    assert len(read_csv(tmp_path / "out/scored_rows.csv")) == 21
    again = json.loads(score("--model", "b", "--absent-as-miss", "--json").out)["summary"]
    assert [(each["model"], each["weighted_exact"]) for each in again] == [("a", 1), ("b", 0.625)]


def test_the_other_commands_then_work_on_the_folder(score, pilot, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "pilot._results.diagnosing.open_calculator", lambda *_, **__: ToyCalculator()
    )
    out = tmp_path / "out"
    first = score("--json").out
    assert pilot("score", out, "--json").out == first
    (pair,) = json.loads(pilot("compare", out, "--json").out)["differences"]
    assert (pair["households"], pair["difference"]) == pytest.approx((3, 1 / 6))
    compared = json.loads(pilot("compare", out, "--absent-as-miss", "--json").out)
    assert [(d["label"], d["difference"]) for d in compared["differences"]] == [("a", 0.375)]
    assert "absent rows counted as misses" in compared["conclusion"]
    assert "Seven." in pilot("show", out / "models/b", "h1").out
    assert pilot("report", out).code == 0
    assert "models/b/report.html" in (out / "report.html").read_text()


@pytest.mark.parametrize("name", ["../../up", "..", HOSTILE])
def test_a_models_name_stays_text_in_a_path(score, tmp_path, name):
    result = score(other=name)
    assert (result.code, "\x1b" in result.out) == (0, False)
    assert len(list(tmp_path.glob("out/models/*/households/h1.json"))) == 2


def test_an_export_scores_as_its_run_did(tmp_path, board, pilot):
    run = make_run(tmp_path / "run", [make_record(id, {"snap": -5}) for id in IDS], simulated=True)
    assert pilot("export", run).code == 0
    flags = ("--board", board, "--predictions", run / "predictions.csv", "--json")
    found = json.loads(pilot("score", tmp_path / "out", *flags).out)
    assert (found["summary"][0]["weighted_exact"], found["simulated"]) == (0.5, True)
    (again,) = map(read_run, imported_runs(tmp_path / "out"))
    assert (again.label, again.arm_words) == ("m+pe-tool", "with a tool")


def test_nothing_is_written_over_a_run_or_after_a_refusal(score, tmp_path, board):
    run = make_run(tmp_path / "run", [make_record("h1")])
    assert "already holds a run" in score(out=run).err
    assert "inside the board" in score(out=board).err
    assert "no rows of c" in score("--model", "a", "c").err
    assert not (tmp_path / "out").exists()


def test_a_score_stands_beside_the_outputs_that_it_is_over(pilot, tmp_path):
    """Model a misses SNAP, which b was never asked for."""
    board = make_board(tmp_path / "board", ids=(ids := [f"h{n}" for n in range(6)]))
    rows = [("a", id, *row) for id in ids for row in (REFERENCES | {"snap": 7}).items()]
    rows += [("b", *row[1:]) for row in rows if row[2] != "snap"]
    file, out = tmp_path / "answers.csv", tmp_path / "out"
    write_csv(file, [("model", "scenario_id", "variable", "prediction"), *rows])
    screen = pilot("score", "--board", board, "--predictions", file, "--out-dir", out).out
    assert "2 models, which share 6 of 6 households, 12 of their 18 outputs" in screen
    assert "a 100.0 50.0" in " ".join(screen.split())
    assert "On 6 households (12 of their 18 outputs), a scores 100.0" in pilot("compare", out).out
