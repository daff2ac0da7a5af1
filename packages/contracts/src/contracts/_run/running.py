"""Running many tasks at once, under one budget and one journal."""

import asyncio
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from attrs import frozen

from contracts._cards.access import api_key, base_url
from contracts._cards.card import ModelCard
from contracts._cards.prices import require_pricing
from contracts._conversation.tasks import Limits, Task, refuse_repeats
from contracts._errors import ContractsError, RunStopped
from contracts._providers.sending import Sender
from contracts._run.driver import Driver, Shared
from contracts._run.journal.events import Started
from contracts._run.journal.file import Journal, open_journal
from contracts._run.journal.replay import Resumed, resume, settings_of
from contracts._run.journal.task_state import Progress
from contracts._run.journal.transcript import Transcript, transcript_of
from contracts._run.ledger import Ledger
from contracts._run.throttle import Throttle

T = TypeVar("T")
DEFAULT_LIMITS = Limits()


@frozen(kw_only=True)
class RunResult:
    """How a start ended.

    Attributes
    ----------
    transcripts
        Of the tasks that have ended, in this start or an earlier one, in the order given.
    spent_usd
        Over all starts and tasks in the journal; None if the model has no price.
    remaining
        The ids of the tasks that another start would take up.
    stopped
        Why the run stopped early, if it did.
    needed_budget_usd
        If the budget stopped it: a budget at which it would go on.
    """

    transcripts: tuple[Transcript, ...]
    spent_usd: float | None
    remaining: tuple[str, ...]
    stopped: str | None
    needed_budget_usd: float | None


def check_ready(card: ModelCard, *, budget_usd: float | None) -> None:
    """Raise what `run_tasks` would for a missing key or price, or a budget that is no amount."""
    _check_amount("The budget", budget_usd)
    base_url(card)
    api_key(card)
    if budget_usd is not None:
        require_pricing(card)


def _check_amount(name: str, usd: float | None) -> None:
    if usd is not None and not 0 <= usd < math.inf:
        raise ContractsError(f"{name} must be an amount in US dollars, 0 or more, not {usd}.")


async def run_tasks(
    card: ModelCard,
    tasks: Iterable[Task],
    *,
    budget_usd: float | None,
    journal: str | os.PathLike[str] | None = None,
    reserve_usd: float | None = None,
    workers: int = 8,
    limits: Limits = DEFAULT_LIMITS,
    on_transcript: Callable[[Transcript], object] | None = None,
    on_progress: Callable[[float | None], object] | None = None,
    stop: asyncio.Event | None = None,
) -> RunResult:
    """Hold each task's conversation with the card's model.

    What can be known beforehand raises `ContractsError` before any request. A bad key, no credit,
    an unknown model, a full disk or a spent budget ends the run with `RunResult.stopped`.

    Parameters
    ----------
    budget_usd
        A hard cap over all starts with this journal. None switches it off.
    journal
        A file that takes every reply and result as it arrives. The same call with the same file
        goes on in mid-conversation.
    reserve_usd
        What must be free for a task to start; by default, three first requests at their worst.
    workers
        Conversations at once.
    on_transcript
        Called for each task that ends, and first for each whose outcome stands in the journal.
    on_progress
        Called with the spend so far, at the start and after each request.
    stop
        Set it to send nothing more and await the replies in flight. Cancelling is safe too, but
        gives those replies up and counts them at their worst case.
    """
    tasks = tuple(tasks)
    refuse_repeats("task id", (task.id for task in tasks))
    if workers < 1:
        raise ContractsError(f"The number of workers must be at least 1, not {workers}.")
    _check_amount("The reserve", reserve_usd)
    check_ready(card, budget_usd=budget_usd)
    with open_journal(None if journal is None else Path(journal)) as (file, events):
        resumed = resume(events, card, tasks, limits)
        if budget_usd is not None and resumed.spent_usd is None:
            raise ContractsError(
                "The journal holds requests that had no price, so a budget cannot be held. "
                "Switch the budget off, or start in a new place."
            )
        settings = settings_of(card, limits)
        file.append(Started(time=round(time.time(), 3), settings=settings, budget_usd=budget_usd))
        run = _Run(
            Sender(card),
            file,
            resumed,
            budget_usd=budget_usd,
            reserve_usd=reserve_usd,
            workers=workers,
            on_transcript=on_transcript,
            on_progress=on_progress,
        )
        return await run.complete(stop)


class _Run:
    def __init__(
        self,
        sender: Sender,
        journal: Journal,
        resumed: Resumed,
        *,
        budget_usd: float | None,
        reserve_usd: float | None,
        workers: int,
        on_transcript: Callable[[Transcript], object] | None,
        on_progress: Callable[[float | None], object] | None,
    ) -> None:
        self._tasks, self._workers, self._budget_usd = resumed.progress, workers, budget_usd
        self._on_transcript = on_transcript
        self._is_priced = sender.pricing is not None and resumed.spent_usd is not None
        self._transcripts: dict[str, Transcript] = {}
        self._error: Exception | None = None
        stopping = asyncio.Event()
        self._shared = Shared(
            sender=sender,
            journal=journal,
            ledger=Ledger(budget_usd, resumed.spent_usd or 0.0),
            throttle=Throttle(workers, stopping),
            reserve_usd=reserve_usd,
            stopping=stopping,
            on_spend=lambda: self._tell(on_progress, self._spent_usd),
        )

    @property
    def _spent_usd(self) -> float | None:
        return self._shared.ledger.spent_usd if self._is_priced else None

    async def complete(self, stop: asyncio.Event | None) -> RunResult:
        self._shared.on_spend()
        for progress in self._tasks.values():
            if progress.stands:
                self._report(progress)
        # Conversations that are half paid for go first.
        due = [progress for progress in self._tasks.values() if not progress.stands]
        queue = iter(sorted(due, key=lambda progress: not progress.has_replies))
        watcher = asyncio.create_task(self._watch(stop or asyncio.Event()))
        try:
            if due:
                self._shared.sender.connect()
            async with asyncio.TaskGroup() as group:
                for _ in range(min(self._workers, len(due))):
                    group.create_task(self._work(queue))
        finally:
            watcher.cancel()
            await self._shared.sender.close()
        if self._error:
            raise self._error
        return self._result()

    async def _watch(self, stop: asyncio.Event) -> None:
        await stop.wait()
        self._shared.stop("The run was interrupted.")

    async def _work(self, queue: Iterator[Progress]) -> None:
        while not self._shared.stopping.is_set() and (progress := next(queue, None)):
            try:
                await Driver(self._shared, progress).run()
            except Exception as error:
                self._fail(error)
            else:
                self._report(progress)

    def _report(self, progress: Progress) -> None:
        if transcript := transcript_of(progress):
            self._transcripts[transcript.task_id] = transcript
            self._tell(self._on_transcript, transcript)

    def _tell(self, callback: Callable[[T], object] | None, news: T) -> None:
        try:
            if callback:
                callback(news)
        except RunStopped as error:
            self._shared.stop(str(error))
        except OSError as error:
            self._shared.stop(f"Cannot write: {error}. Put that right, then start again to go on.")
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        """An error waits to be raised until the other tasks' paid replies are in."""
        self._error = self._error or error
        self._shared.stopping.set()

    def _result(self) -> RunResult:
        remaining = tuple(name for name, progress in self._tasks.items() if not progress.stands)
        stopped, needed = self._shared.stopped, None
        if stopped is None and (needed := self._shared.ledger.needed_budget_usd):
            stopped = (
                f"The budget of ${self._budget_usd:,.2f} has no room for more: "
                f"${self._spent_usd:,.2f} is spent. A budget of ${needed:,.2f} would let it go on."
            )
        return RunResult(
            transcripts=tuple(filter(None, map(self._transcripts.get, self._tasks))),
            spent_usd=self._spent_usd,
            remaining=remaining,
            stopped=stopped,
            needed_budget_usd=needed,
        )
