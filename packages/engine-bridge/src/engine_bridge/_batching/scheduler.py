"""Gathers waiting calls into batches, and keeps each worker supplied with them.

Nothing waits for company: a free worker takes what is there, and whatever arrives while all
are busy makes up the next batch.
"""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from typing import Any

import attrs

from engine_bridge._batching.batches import Task, cut, divide, outcomes, simulation_arguments
from engine_bridge._engine.jobs import Simulated, simulate
from engine_bridge._engine.processes import CLOSED, Engine, Worker, WorkerLost
from engine_bridge._errors import EngineError
from engine_bridge._evaluation import Evaluation, Outcome


@attrs.frozen
class _Errand:
    """A function to run in a worker, other than a Simulation."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    timeout: float | None
    future: Future[Any]


class Scheduler:
    def __init__(self, engine: Engine, *, workers: int, timeout: float) -> None:
        self._engine = engine
        self._most_workers = workers
        self._timeout = timeout
        self._changed = threading.Condition()
        self._waiting: dict[Hashable, list[Task]] = {}
        self._ready: deque[list[Task] | _Errand] = deque()
        self._threads: list[threading.Thread] = []
        self._busy = 0
        self._closed = False

    def submit(self, tasks: Sequence[Task]) -> None:
        with self._changed:
            self._wake()
            for task in tasks:
                self._waiting.setdefault(task.sharing.key, []).append(task)

    def run(
        self, function: Callable[..., Any], *arguments: Any, timeout: float | None = None
    ) -> Future[Any]:
        errand = _Errand(function, arguments, timeout, Future())
        with self._changed:
            self._wake()
            self._ready.append(errand)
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
            _fail(work, EngineError(CLOSED))

    def _wake(self) -> None:
        if self._closed:
            raise EngineError(CLOSED)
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

    def _take(self, *, busy: bool) -> list[Task] | _Errand | None:
        with self._changed:
            if not self._ready and self._waiting:
                tasks = self._waiting.pop(next(iter(self._waiting)))
                self._ready.extend(cut(tasks, workers=self._most_workers - self._busy))
            if not self._ready:
                return None
            self._busy += busy
            return self._ready.popleft()

    def _attempt(self, worker: Worker, work: list[Task] | _Errand) -> Worker | None:
        """Does the work, and returns the worker if it is still fit for more."""
        try:
            if isinstance(work, _Errand):
                work.future.set_result(worker.run(work.function, work.arguments, work.timeout))
            else:
                self._settle(work, worker.run(simulate, simulation_arguments(work), self._timeout))
        except WorkerLost as lost:
            worker.close()
            self._blame(work, "the engine's process crashed", timed_out=lost.timed_out)
            return None
        except EngineError as error:
            self._blame(work, str(error), timed_out=False)
        except Exception as error:
            _fail(work, error)
        return worker

    def _settle(self, batch: list[Task], simulated: Simulated) -> None:
        done, again = outcomes(batch, simulated)
        self._retry(again)
        for task, outcome in done:
            task.future.set_result(outcome)

    def _blame(self, work: list[Task] | _Errand, cause: str, *, timed_out: bool) -> None:
        if self._closed:
            _fail(work, EngineError(CLOSED))
        elif isinstance(work, _Errand):
            _fail(work, EngineError(f"The engine failed: {'timed out' if timed_out else cause}"))
        elif len(work) > 1:
            self._retry(divide(work))
        else:
            cause = f"it took more than {self._timeout:g} s" if timed_out else cause
            failure = Evaluation(error=f"The calculation failed: {cause}.", timed_out=timed_out)
            work[0].future.set_result(Outcome(failure))

    def _retry(self, batches: list[list[Task]]) -> None:
        with self._changed:
            self._ready.extend(batches)
            self._changed.notify_all()


def _fail(work: list[Task] | _Errand, error: Exception) -> None:
    for future in [work.future] if isinstance(work, _Errand) else [task.future for task in work]:
        if not future.done():
            future.set_exception(error)
