"""Answers worked out by hand, marked on the real engine."""

import csv
import json
from pathlib import Path

import pytest

from diagnose import hits

pytestmark = pytest.mark.engine


def misses_with_witnesses(pilot, folder, board):
    """Each row of misses.csv, with what its witness gives in `pilot calc`."""
    with (folder / "misses.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    results = pilot("calc", folder / "witnesses.jsonl", "--board", board).out.splitlines()
    for row in rows:
        row["steps"] = json.loads(row["steps"])
        effects = sum(step["effect"] for step in row["steps"])
        gap = float(row["arm2"]) - float(row["reference"])
        assert effects + float(row["remainder"]) == pytest.approx(gap)
        if row["witness"] != "null":
            (result,) = json.loads(results[int(row["witness_line"]) - 1])["results"].values()
            row["witnessed"] = sum(result["values"].values())
    return rows


@pytest.mark.parametrize(
    ("model", "arm", "source"),
    [("gpt-6-sol", "none", "explanation"), ("claude-opus-5.5", "worksheet", "worksheet")],
)
def test_a_simulated_model_s_slips_are_reproduced(
    pilot, sample_board, tmp_path, model, arm, source
):
    """From its words, or from its lines, with a witness that gives its answer."""
    where = ("--board", sample_board, "--out-dir", tmp_path)
    ran = pilot("run", *where, "--model", model, "--arm", arm, "--simulate", "--limit", 3)
    assert ran.code == 0, ran.err
    assert pilot("diagnose", *where).code == 0
    rows = misses_with_witnesses(pilot, tmp_path, sample_board)
    marked = [row for row in rows if any(step["source"] == source for step in row["steps"])]
    closed = [row for row in marked if row["finding"] == "reproduced" and row["follows"] == "yes"]
    assert closed and all(row["finding"] != "unexplained" for row in marked)
    assert all(hits(row["witnessed"], float(row["arm2"])) for row in closed)


def test_the_manual_s_reading_closes(pilot, sample_board, tmp_path):
    manual = (Path(__file__).parents[1] / "docs" / "misses.md").read_text("utf-8")
    line = next(each for each in manual.splitlines() if '"reader": "my-judge"' in each)
    (tmp_path / "mine.jsonl").write_text(line)
    where = ("--board", sample_board, "--out-dir", tmp_path / "run")
    pilot("run", *where, "--model", "gpt-6-sol", "--arm", "none", "--simulate", "--limit", 3)
    result = pilot("diagnose", *where, "--readings", tmp_path / "mine.jsonl")
    assert result.code == 0, result.err
    rows = misses_with_witnesses(pilot, tmp_path / "run", sample_board)
    assert [row["finding"] for row in rows if row["reader"] == "my-judge"] == ["reproduced"]


def test_the_plain_engine_s_snap_is_the_board_s_doing(pilot, shared, tmp_path):
    """The board freezes SNAP for the year, and its prompt does not say so."""
    with (shared / "cases" / "plain_engine_differences.csv").open(encoding="utf-8") as file:
        case = next(row for row in csv.DictReader(file) if row["variable"] == "snap")
    answer = float(case["plain_engine"])
    predictions, board = tmp_path / "predictions.csv", shared / "board"
    predictions.write_text(
        f"model,scenario_id,variable,prediction\nm,{case['scenario_id']},snap,{answer}\n"
    )
    out = tmp_path / "out"
    result = pilot("diagnose", "--board", board, "--predictions", predictions, "--out-dir", out)
    assert result.code == 0, result.err
    (row,) = misses_with_witnesses(pilot, out, board)
    assert (row["blame"], row["finding"]) == ("board", "reproduced")
    assert all(path.startswith("gov.usda.snap") for path in json.loads(row["conventions"]))
    assert hits(row["witnessed"], answer)
    assert "It rests on the board's own value" in result.out
