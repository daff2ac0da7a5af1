"""The manual's examples of `pilot board build`, as they stand there."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from engine_bridge import read_board

pytestmark = pytest.mark.engine

PROJECT = Path(__file__).resolve().parents[1]
PAGE = (PROJECT / "docs" / "boards.md").read_text("utf-8")
SECTION = PAGE.partition("## Build a board from a spreadsheet")[2].partition("\n## ")[0]


def block(language):
    return re.search(rf"```{language}\n(.*?)```", SECTION, re.DOTALL)[1]


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def test_the_command_and_the_function_build_the_same_board(pilot):
    first, *_ = (shlex.split(line)[4:] for line in block("console").splitlines())
    result = pilot(*first)
    exec(block("python"), names := {})

    assert read_board("boards/mine").identity == names["built"].board.identity
    assert "Column:   months_receiving_social_security_disability" in result.out
    assert "head_medicare_eligible" in names["built"].board.household("reyes").excluded


def test_another_year_states_what_the_engine_projects(pilot):
    """On one household of the example, since each projected amount is a what-if of its own."""
    sheet = Path("examples/households.csv")
    header, *rows = sheet.read_text("utf-8").splitlines(keepends=True)
    sheet.write_text(header + "".join(row for row in rows if row.startswith("smith,")), "utf-8")
    *_, last = (shlex.split(line)[4:] for line in block("console").splitlines())
    described = json.loads(pilot(*last, "--json").out)
    board = read_board("boards/few")
    smith = board.household("smith")

    assert (described["year"], sorted(described["nonzero"])) == (2027, ["eitc", "snap"])
    assert "eitc" not in smith.excluded
    assert "For 2027, take" in board.prompt(smith, "tool").text


def test_nothing_is_written_from_a_faulty_sheet(pilot):
    Path("people.csv").write_text(block("csv").replace(",35,", ",x,").replace(",8,", ",-8,"))
    result = pilot("board", "build", "people.csv", "--out-dir", "board")
    assert (result.code, re.findall(r"row (\d)", result.err)) == (2, ["2", "3"])
    assert not Path("board").exists()
