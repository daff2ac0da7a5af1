"""The manual's law file, and the README's week from a spreadsheet to a publication."""

import os
import re
import shutil
from pathlib import Path

import pytest

import pilot as library
from engine_bridge import read_board

pytestmark = pytest.mark.engine

PROJECT = Path(__file__).resolve().parents[1]
OF_LAW = {"change_ignored", "wrong_parameter", "wrong_parameter_value"}


def test_the_manuals_law_is_stated_as_shown(tmp_path, monkeypatch, capsys):
    section = (PROJECT / "docs/boards.md").read_text("utf-8").partition("## Change the law")[2]
    first = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL)))
    monkeypatch.chdir(tmp_path)
    Path("change.toml").write_text(first["toml"])
    exec(first["python"], {})
    assert capsys.readouterr().out == f"gov.irs.deductions.standard.amount.SINGLE {first['text']}"


@pytest.mark.skipif(os.environ.get("PILOT_FULL_TESTS") != "1", reason="set PILOT_FULL_TESTS=1")
def test_the_readmes_week(pilot, tmp_path, monkeypatch, capsys):
    """From a spreadsheet to a replayed publication, which says what law it was under."""
    readme = (PROJECT / "README.md").read_text("utf-8")
    section = readme.partition("## From a question to a paper")[2].partition("\n## ")[0]
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for line in re.findall(r"\$ uv run pilot (.*)", section):
        result = pilot(*line.split())
        assert result.code == 0, (line, result.out, result.err)

    board, paper = read_board("paper/board"), Path("paper/README.md").read_text("utf-8")
    assert any(each.scored for each in board.ruled)
    assert len(board.law.changes) == 3
    for said in (f'under a change of law, "{board.law.name}"', "5.2%", "followed the old law"):
        assert said in paper
    results = library.Results("studies/first")
    caveats = " ".join(results.comparison.caveats)
    assert board.law.name in caveats
    assert "enter the change" in caveats
    found = {
        arm: {miss.category for miss in results.diagnose("gpt-6-sol", arm).misses}
        for arm in ("pe", "pe-old-law")
    }
    assert found["pe-old-law"] >= OF_LAW
    assert not found["pe"] & OF_LAW
    assert "old_law" in {cause.name for cause in results.diagnose("gpt-6-sol", "none").causes}
    page = Path("studies/first/cells/gpt-6-sol/none/1/report.html").read_text("utf-8")
    assert "worked out by hand, leaving aside" in page

    exec(section.partition("```python")[2].partition("```")[0], {})
    assert "with the calculator" in capsys.readouterr().out
    assert pilot("verify", "paper-2").code == 0
