"""Gathers waiting calls into batches, and keeps each worker supplied with them.

Nothing waits for company: a free worker takes what is there, and whatever arrives while all
are busy makes up the next batch.

A worker can die or stall for reasons that have nothing to do with its work, even while idle. So a
call is blamed only for what it does alone, twice, the second time on a fresh worker. A crash is
the call's only if a simple calculation then succeeds; otherwise it is the machine's.
"""

import logging
import threading
from collections import deque
from collections.abc import Hashable, Sequence
from concurrent.futures import Future
from typing import Any, TypeAlias

import attrs

from engine_bridge._batching.batches import (
    Row,
    Simulated,
    Task,
    cut,
    divide,
    outcomes,
    simulation_arguments,
)
from engine_bridge._batching.findings import Findings
from engine_bridge._calls.call import Evaluation, Outcome
from engine_bridge._engine.jobs import Job
from engine_bridge._engine.processes import Engine, Worker, closed_error
from engine_bridge._errors import EngineError

SIMULATE = "engine_bridge._batching.simulate:simulate"
# A derivation, or a Simulation of thousands of what-ifs, is the work of several plain ones.
_LONG_WORK = 5
_SIMPLE = ([Row({"people": {"adult": {"age": {"2026": 40}}}})], ["income_tax"], "2026")
_SIMPLE_SECONDS = 60

log = logging.getLogger("engine_bridge")


@attrs.frozen
class _Errand:
    """A function to run in a worker, other than a Simulation."""

    function: Job
    arguments: tuple[Any, ...]
    timeout: float | None
    future: Future[Any]


_Work: TypeAlias = list[Task] | _Errand


class Scheduler:
    def __init__(self, engine: Engine, *, timeout: float) -> None:
        self._engine = engine
        self._findings = Findings.of(engine.setup)
        self._has_shared = False
        self._most_workers = engine.setup.workers
        self._timeout = timeout
        self._changed = threading.Condition()
        self._waiting: dict[Hashable, list[Task]] = {}
        self._ready: deque[_Work] = deque()
        self._threads: list[threading.Thread] = []
        self._busy = 0
        self._closed = False
        #: Why less is shared than usual, as far as this calculator has been told.
        self.warnings: set[str] = set()

    def submit(self, tasks: Sequence[Task]) -> None:
        with self._changed:
            self._wake()
            for task in tasks:
                self._waiting.setdefault(task.sharing.key, []).append(task)
        self._engine.progress.follow("Calculating", [task.future for task in tasks])

    def run(
        self,
        function: Job,
        *arguments: Any,
        limited: bool = False,
        doing: str = "Reading the engine's rules",
    ) -> Future[Any]:
        """Starts `function(system, *arguments)` in a worker, with a time limit if `limited`."""
        timeout = self._timeout * _LONG_WORK if limited else None
        errand = _Errand(function, arguments, timeout, Future())
        with self._changed:
            self._wake()
            self._ready.append(errand)
        self._engine.progress.follow(doing, [errand.future])
        return errand.future

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._engine.close()
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join()
        for work in (*self._ready, *self._waiting.values()):
            _fail(work, closed_error())

    def _wake(self) -> None:
        if self._closed:
            raise closed_error()
        while len(self._threads) < self._most_workers:
            self._threads.append(threading.Thread(target=self._serve, name="engine", daemon=True))
            self._threads[-1].start()
        self._changed.notify_all()

    def _serve(self) -> None:
        worker = None
        while self._await_work():
            try:
                # The work is chosen only once there is a worker, so calls gather during the load.
                worker = worker or self._engine.worker()
            except Exception as error:
                while work := self._take(busy=False):
                    _fail(work, error)
                continue
            if work := self._take(busy=True):
                worker = self._attempt(worker, work)
                with self._changed:
                    self._busy -= 1
        if worker:
            worker.close()

    def _await_work(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._ready or self._waiting)
            return not self._closed

    def _take(self, *, busy: bool) -> _Work | None:
        with self._changed:
            if not self._ready and self._waiting:
                tasks = self._waiting.pop(next(iter(self._waiting)))
                is_first = not self._has_shared and self._findings.are_none()
                self._has_shared |= len(tasks) > 1
                idle = self._most_workers - self._busy
                self._ready.extend(cut(tasks, workers=idle, is_first=is_first))
            if not self._ready:
                return None
            self._busy += busy
            return self._ready.popleft()

    def _attempt(self, worker: Worker, work: _Work, *, again: bool = False) -> Worker | None:
        """Does the work, and returns a worker that is fit for more, if there is one."""
        try:
            if isinstance(work, _Errand):
                work.future.set_result(worker.run(work.function, work.arguments, work.timeout))
            else:
                timeout = self._timeout * (_LONG_WORK if work[0].call.what_if else 1)
                self._settle(work, worker.run(SIMULATE, simulation_arguments(work), timeout))
        except EngineError as failure:
            if failure.kind != "engine":
                worker.close()
                return self._recover(work, failure, again=again)
            self._blame(work, failure)
        except Exception as error:
            _fail(work, error)
        return worker

    def _recover(self, work: _Work, failure: EngineError, *, again: bool) -> Worker | None:
        try:
            worker = self._engine.worker()
        except Exception as error:
            _fail(work, error)
            return None
        alone = isinstance(work, _Errand) or len(work) == 1
        # A batch that ran out of time is divided at once: its parts are the second attempt.
        if not again and (alone or failure.kind != "timeout"):
            return self._attempt(worker, work, again=True)
        if alone and failure.kind == "crash":
            try:
                worker.run(SIMULATE, _SIMPLE, max(self._timeout, _SIMPLE_SECONDS))
            except EngineError:
                worker.close()
                self._blame(work, EngineError(f"{failure}, whatever it is asked", kind="machine"))
                return None
        self._blame(work, failure)
        return worker

    def _settle(self, batch: list[Task], simulated: Simulated) -> None:
        with self._changed:
            for warning in simulated.warnings:
                if warning not in self.warnings:
                    self.warnings.add(warning)
                    log.warning("%s", warning)
        done, again = outcomes(batch, simulated)
        self._retry(again)
        for task, outcome in done:
            task.future.set_result(outcome)

    def _blame(self, work: _Work, failure: EngineError) -> None:
        if self._closed:
            _fail(work, closed_error())
        elif isinstance(work, _Errand):
            _fail(work, EngineError(f"The engine failed: {failure}", kind=failure.kind))
        elif len(work) > 1:
            self._retry(divide(work))
        else:
            evaluation = Evaluation(
                error=f"The calculation failed: {failure}.",
                # A job catches what the engine raises, so anything else is not the situation's.
                kind=failure.kind if failure.kind in ("timeout", "crash") else "machine",
            )
            work[0].future.set_result(Outcome(evaluation))

    def _retry(self, batches: list[list[Task]]) -> None:
        with self._changed:
            self._ready.extend(batches)
            self._changed.notify_all()


def _fail(work: _Work, error: Exception) -> None:
    for future in [work.future] if isinstance(work, _Errand) else [task.future for task in work]:
        if not future.done():
            future.set_exception(error)
