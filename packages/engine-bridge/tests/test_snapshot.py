"""An engine restored from its snapshot is the engine that a plain import gives."""

from contextlib import closing
from datetime import date, timedelta
from uuid import uuid4

import attrs
import pytest
from in_the_engine import (
    alone,
    is_restored,
    parameter_metadata,
    values_with_and_without_conventions,
)
from mixed_situations import mixed

from engine_bridge import Calculator
from engine_bridge._cache.store import Store
from engine_bridge._engine import processes, snapshot
from engine_bridge._engine.describe import catalogue, law_digest
from engine_bridge._engine.jobs import Setup

VARIABLES = ["household_net_income", "medicaid_category"]


def everything(calculator):
    situations = [situation for twist, situation in mixed(0, each=2) if twist == "two years"]
    calls = [calculator.normalize({"situation": s, "variables": VARIABLES}) for s in situations]
    return {
        "every parameter's history and every formula": calculator._in_engine(law_digest, 2026),
        "metadata": calculator._in_engine(parameter_metadata),
        "catalogue": calculator._in_engine(catalogue, 2026),
        "results": [calculator._in_engine(alone, c.situation, VARIABLES, "2026") for c in calls],
    }


@pytest.fixture(scope="module")
def plain(calculator):
    """What a plain import gives. From here on, calculators start from the snapshot."""
    calculator._in_engine(bool)
    with Calculator(cache=False, workers=1) as uncached:
        engine = uncached._scheduler._engine
        engine.setup = attrs.evolve(engine.setup, snapshot=False)
        found = everything(uncached)
    for each in processes._Import.running.values():
        each.stop()
    return found


@pytest.mark.engine
def test_a_later_start_is_identical_to_a_plain_import(plain, caplog):
    with Calculator() as later:
        assert later._in_engine(is_restored), caplog.text
        restored = everything(later)
    assert [part for part in plain if plain[part] != restored[part]] == []


@pytest.mark.engine
@pytest.mark.usefixtures("plain")
def test_conventions_kept_from_an_earlier_start_give_the_same_law():
    rate = "gov.irs.payroll.medicare.rate.employee"
    # The span is new to any cache, so that the first start applies it and the second finds it.
    last_day = date(2030, 1, 1) + timedelta(uuid4().int % 20_000)
    conventions = {rate: {f"2026-01-01.{last_day}": 0.5}}
    days = ["2025-12-31", "2026-01-01", str(last_day), str(last_day + timedelta(1))]
    for _start in range(2):
        with Calculator(conventions=conventions) as calculator:
            now, before = calculator._in_engine(values_with_and_without_conventions, rate, days)
        assert (now, before) == ([0.0145, 0.5, 0.5, 0.0145], [0.0145] * 4)


@pytest.fixture
def toy_engine(monkeypatch):
    """A plain import gives the system "plain", and each system is its own summary."""
    monkeypatch.setattr(snapshot, "first_import", lambda: "plain")
    monkeypatch.setattr(snapshot, "_take", str.encode)
    monkeypatch.setattr(snapshot, "_summary", str)
    return lambda restore: monkeypatch.setattr(snapshot, "_restore", restore)


def test_a_faithful_snapshot_is_checked_once(toy_engine, tmp_path, monkeypatch):
    toy_engine(lambda kept: ("plain", kept.decode()))
    starts = [snapshot.import_system(Store(tmp_path)) for _ in range(2)]
    monkeypatch.setattr(snapshot, "_summary", None)
    starts.append(snapshot.import_system(Store(tmp_path)))
    assert [was_restored for _, was_restored in starts] == [False, True, True]


@pytest.mark.parametrize(
    ("restore", "reason"),
    [
        (lambda kept: ("other", kept.decode()), "another system"),
        (lambda _: 1 / 0, "does not start"),
    ],
)
def test_an_unfaithful_snapshot_is_never_tried_again(toy_engine, tmp_path, restore, reason):
    snapshot.import_system(Store(tmp_path))
    for attempt in (restore, lambda kept: ("plain", kept.decode())):
        toy_engine(attempt)
        with pytest.raises(snapshot.SnapshotError, match=reason):
            snapshot.import_system(Store(tmp_path))


def test_the_engine_then_starts_plainly_and_says_so(monkeypatch, caplog):
    class Host:
        def __init__(self, setup):
            self.setup, self.stop = setup, lambda: None

        def load(self):
            if self.setup.snapshot:
                raise snapshot.SnapshotError("it gives another system")
            self.worker = lambda: "a worker of a plain import"

    monkeypatch.setattr(processes, "_ForkedHost", Host)
    monkeypatch.setattr(processes, "_SpawnedHost", Host)
    with closing(
        processes.Engine(Setup(conventions={}, reform=None, year=2026, cache=None))
    ) as engine:
        assert engine.worker() == "a worker of a plain import"
    assert "without its snapshot: it gives another system" in caplog.text
