"""Calls on their way: looked up in the cache, the rest sent to the engine, the answers kept."""

from collections.abc import Sequence

import attrs

from engine_bridge._batching.batches import Task
from engine_bridge._batching.scheduler import Scheduler
from engine_bridge._batching.sharing import sharing_among
from engine_bridge._cache.results import Results
from engine_bridge._calls.call import Evaluation, NormalCall, Outcome
from engine_bridge._calls.variables import Catalogue


class Request:
    """Starts the work that the calls need. `evaluations` or `reads` waits for it."""

    def __init__(
        self,
        calls: Sequence[NormalCall],
        catalogue: Catalogue,
        results: Results,
        scheduler: Scheduler,
        *,
        reads: bool,
    ) -> None:
        self._calls = calls
        self._results = results
        self._entries = results.entries(calls)
        self._known_reads: Sequence[frozenset[str] | None] = [None] * len(calls)
        if reads and calls:
            self._known_reads = results.reads(self._entries, calls[0].variables)
        shares = sharing_among(catalogue)
        distinct: dict[tuple[str, tuple[str, ...]], Task] = {}
        self._tasks: list[Task | None] = []
        for call, entry, known in zip(calls, self._entries, self._known_reads, strict=True):
            wanted = call.variables if reads and known is None else entry.lacks(call.variables)
            if wanted and (entry.key, wanted) not in distinct:
                task = Task(attrs.evolve(call, variables=wanted), shares(call), catalogue)
                # A running future cannot be cancelled, so a caller who gives up harms no batch.
                task.future.set_running_or_notify_cancel()
                distinct[entry.key, wanted] = task
            self._tasks.append(distinct.get((entry.key, wanted)))
        self.futures = [task.future for task in distinct.values()]
        if distinct:
            scheduler.submit(list(distinct.values()))

    def evaluations(self) -> list[Evaluation]:
        return [
            attrs.evolve(outcome.evaluation, values={}, errors={})
            if outcome and outcome.reads is None
            else entry.evaluation(call.variables)
            for call, entry, outcome in zip(self._calls, self._entries, self._finish(), strict=True)
        ]

    def reads(self) -> list[frozenset[str] | None]:
        return [
            outcome.reads if outcome else known
            for known, outcome in zip(self._known_reads, self._finish(), strict=True)
        ]

    def _finish(self) -> list[Outcome | None]:
        try:
            return [task.future.result() if task else None for task in self._tasks]
        finally:
            # Also after Ctrl-C, so that a long job goes on from where it was stopped.
            self._results.add(
                [
                    (entry, task.call.variables, task.future.result())
                    for entry, task in zip(self._entries, self._tasks, strict=True)
                    if task and task.future.done() and not task.future.exception()
                ]
            )
