"""The manual's law file, and the example study from a rehearsal to a verified publication."""

import os
import re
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
def test_the_example_study(pilot, tmp_path, monkeypatch):
    """The manual's commands succeed, and the planted mistakes of law are found."""
    section = (PROJECT / "docs/first-study.md").read_text("utf-8").partition("a changed law\n")[2]
    monkeypatch.chdir(tmp_path)
    for line in re.findall(r"\$ uv run pilot (.*)", section)[:4]:
        result = pilot(*line.replace("examples/", f"{PROJECT}/examples/").split())
        assert result.code == 0, result.err
    assert len(read_board("paper-law/board").law.changes) == 3
    results = library.Results("studies/law")
    found = {
        arm: {miss.category for miss in results.diagnose("gpt-6-sol", arm).misses}
        for arm in ("pe", "pe-old-law")
    }
    assert found["pe-old-law"] >= OF_LAW
    assert not found["pe"] & OF_LAW
    assert "old_law" in {cause.name for cause in results.diagnose("gpt-6-sol", "none").causes}
