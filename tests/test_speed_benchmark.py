"""The speed benchmark has a row for every command, and its flags tell a poor cost from a good."""

import importlib
import os
import sys
from pathlib import Path

import pytest

from pilot._cli import build_app


@pytest.fixture
def speed(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module("speed")


def commands(app, words=()):
    names = [name for name in app if not name.startswith("-")]
    if not names:
        yield " ".join(words)
    for name in names:
        yield from commands(app[name], (*words, name))


def test_every_command_has_a_row(speed):
    """A new command is timed from the day that it is added."""
    named = list(commands(build_app()))
    assert len(named) > 20 and [name for name in named if name not in speed.BY_NAME] == []


def test_what_is_flagged(speed):
    """Work that grows by the square is, even behind imports, and linear work is not."""

    def flags(row, imports, *work, loads=0):
        costs = [speed.Cost(0, imports + each, 50, imports, loads) for each in work]
        return speed.flags(row, costs)

    row = speed.Row("score", "pilot score")
    assert flags(row, 0.9, 0.2, 2) == []
    assert flags(row, 0.9, 0.1, 8) == ["CPU time grows 80 times for 10 times the input"]
    assert flags(row, 1.5, 0.2) == ["1.5 s of imports"]
    assert flags(row, 0.5, 0.2, loads=1) == ["engine loads: 1"]
    assert flags(row._replace(engine=True), 1.5, 0.2, loads=1) == []
    assert flags(row._replace(engine=True), 1.5, 0.2, loads=2) == ["engine loads: 2"]


def test_a_failed_row_is_reported_and_so_are_those_that_need_it(speed, tmp_path, monkeypatch):
    broken = speed.Row("broken", "call no_such_function", size=None)
    monkeypatch.setitem(speed.BY_NAME, broken.name, broken)
    side = speed.Side(Path(sys.executable), tmp_path, dict(os.environ), limit=60)
    (flag,) = speed.time_row(broken, side, None, [1, 10])
    assert "no_such_function" in flag
    later = speed.Row("later", "call write_law", after=broken.name, size=None)
    (flag,) = speed.time_row(later, side, None, [1, 10])
    assert "needs the row 'broken'" in flag


def test_every_benchmark_can_be_imported(monkeypatch):
    """They share helpers, and no other test would notice that one had lost a name."""
    folder = Path(__file__).parents[1] / "benchmarks"
    monkeypatch.syspath_prepend(folder)
    modules = [importlib.import_module(path.stem) for path in folder.glob("*.py")]
    assert {Path(module.__file__).parent for module in modules} == {folder}
