"""The calculator gives PolicyBench's references, and its conventions are why."""

import csv
import json
import shutil

import pytest

pytestmark = pytest.mark.engine


def read_rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_every_scored_reference_is_reproduced(pilot, shared, tmp_path):
    """With the conventions, 1,935 of 1,935."""
    result = pilot("oracle", "--board", shared / "board", "--out-dir", tmp_path)
    summary = json.loads((tmp_path / "oracle_summary.json").read_text())
    assert (summary["scored_outputs"], summary["matches"], result.code) == (1935, 1935, 0)


def test_without_conventions_22_differ(pilot, shared, tmp_path):
    """The plain engine misses exactly the known rows, by the known values, and says why."""
    board = tmp_path / "board"
    board.mkdir()
    for path in (shared / "board").iterdir():
        if path.name != "conventions.json":
            shutil.copyfile(path, board / path.name)
    result = pilot("oracle", "--board", board, "--out-dir", tmp_path / "out")
    missed = {
        (row["scenario_id"], row["variable"]): float(row["tool_value"])
        for row in read_rows(tmp_path / "out" / "oracle.csv")
        if row["scored"] == "True" and row["match"] == "False"
    }
    expected = {
        (row["scenario_id"], row["variable"]): float(row["plain_engine"])
        for row in read_rows(shared / "cases" / "plain_engine_differences.csv")
    }
    assert len(expected) == 22
    assert missed == pytest.approx(expected, abs=0.01)
    assert result.code == 1
    assert "Likely cause: the board has no conventions.json" in result.out
