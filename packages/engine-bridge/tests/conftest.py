"""Fixtures for the bridge's tests. Each calculator loads its engine once, when first needed."""

import os
from pathlib import Path

import pytest
from troubled_engine import REFORM

from engine_bridge import Calculator, read_board
from engine_bridge._batching import scheduler


@pytest.fixture(scope="session", autouse=True)
def cache_dir(tmp_path_factory):
    """A cache for the whole session: empty, unless `PILOT_TEST_CACHE_DIR` names one to reuse."""
    folder = os.environ.get("PILOT_TEST_CACHE_DIR") or tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PILOT_CACHE_DIR", str(folder))
        yield Path(folder)


@pytest.fixture(scope="session")
def full_size():
    """Whether a long search is to take its full size, and not its small default one."""
    return os.environ.get("PILOT_FULL_TESTS") == "1"


@pytest.fixture(scope="session")
def shared():
    """The folder that holds PolicyBench's real board and the cases with known results."""
    beside_the_project = Path(__file__).resolve().parents[4] / "shared"
    folder = Path(os.environ.get("PILOT_SHARED") or beside_the_project)
    if not (folder / "board").is_dir():
        reason = f"the real board is not in {folder}; set PILOT_SHARED"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return folder


@pytest.fixture(scope="session")
def calculator(cache_dir):
    """The plain engine, in 2026."""
    with Calculator() as calculator:
        yield calculator


@pytest.fixture(scope="session")
def troubled(cache_dir, tmp_path_factory):
    """The engine with faulty formulas, which their folder's name passes off as its own."""
    path = tmp_path_factory.mktemp("policyengine_us", numbered=False) / "troubled.py"
    path.write_text(REFORM)
    with Calculator(reform=f"{path}:reform", workers=1) as calculator:
        yield calculator


@pytest.fixture
def settled_sizes(monkeypatch):
    """For each situation calculated, how many were in the Simulation that gave its values."""
    sizes, outcomes = [], scheduler.outcomes

    def note(batch, simulated):
        done, again = outcomes(batch, simulated)
        sizes.extend([len(batch)] * len(done))
        return done, again

    monkeypatch.setattr(scheduler, "outcomes", note)
    return sizes


@pytest.fixture(scope="session")
def real_board(shared):
    return read_board(shared / "board")


@pytest.fixture(scope="session")
def board_calculator(cache_dir, real_board):
    """The engine under the real board's conventions."""
    with Calculator.for_board(real_board) as calculator:
        yield calculator


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that uses one of the session's calculators is an engine test."""
    for item in items:
        if {"calculator", "troubled", "board_calculator"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.engine)
