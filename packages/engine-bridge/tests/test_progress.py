"""The calculator says what it is busy with. The tests give the ticks, so no time passes."""

import logging
import queue
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from engine_bridge._engine import progress as _progress


@pytest.fixture
def next_report(monkeypatch, caplog):
    ticks, reports = queue.SimpleQueue(), queue.SimpleQueue()
    clock = SimpleNamespace(sleep=lambda _seconds: ticks.get(), monotonic=lambda: 0)
    monkeypatch.setattr(_progress, "time", clock)
    monkeypatch.setattr(_progress, "log", logging.getLogger("test_progress"))
    monkeypatch.setattr(_progress.log, "handle", reports.put)
    caplog.set_level(logging.INFO, "test_progress")

    def tick():
        ticks.put(None)
        return reports.get().getMessage()

    yield tick
    ticks.put(None)


def test_loading_comes_first_and_then_each_kind_of_work_is_counted(next_report):
    progress, futures = _progress.Progress(), [Future() for _ in range(4)]
    progress.follow("Calculating", futures[:3])
    progress.follow("Deriving", futures[3:])
    with progress.loading("Loading"):
        assert next_report() == "Loading (0 s)"
    futures[0].set_result(None)
    assert next_report() == "Calculating: 1 of 3; Deriving (0 s)"
    futures[3].set_exception(ValueError())
    assert next_report() == "Calculating: 1 of 3 (0 s)"
    for future in futures[1:3]:
        future.set_result(None)


def test_everything_that_a_calculator_does_is_followed(calculator, monkeypatch):
    seen = []
    progress = calculator._scheduler._engine.progress
    calculator.catalogue()
    monkeypatch.setattr(progress, "follow", lambda doing, work: seen.append((doing, len(work))))
    monkeypatch.setattr(calculator, "_store", type(calculator._store)(None))
    situations = [{"people": {"a": {"age": age}}} for age in (17, 18)]
    calculator.evaluate(situations, ["is_adult"])
    calculator.what_if(situations[0], [{}], ["is_adult"])
    calculator.why(situations[0], "is_adult", "a")
    assert list(dict.fromkeys(seen)) == [*(("Calculating", 2), ("Calculating", 1), ("Deriving", 1))]
