"""One start: which conversation begins next, and what stops which cells.

Each provider has a lane of its own, which begins its cells' conversations in rounds, one task id to
a round. Three rules keep the cells balanced, so that what a stopped study has bought can be paired:

- A lane begins its conversations strictly in order, so a cheap cell cannot pass a dear one.
- A lane keeps within one round of the slowest. That costs no time, since the slowest decides when
  the study ends. It passes a lane that is held up by its rate or by faults, but only while the
  budget would still pay for that lane to catch up.
- Once the budget has no room for one cell's next conversation, no cell begins another.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from contracts._cards.access import server_of
from contracts._errors import RunStopped
from contracts._providers.sending import Sender
from contracts._run.cell import Cell, RunResult
from contracts._run.driver import Driver, Shared
from contracts._run.journal.asked import settings_of
from contracts._run.journal.events import EDITION, FORMAT, Started
from contracts._run.journal.file import Journal
from contracts._run.journal.replay import Replay
from contracts._run.journal.task_state import Progress, total_cost
from contracts._run.journal.transcript import Transcript, ending_of, transcript_of
from contracts._run.ledger import Ledger, OutOfBudget
from contracts._run.throttle import PriceGate, Rate, Throttle, pause

T = TypeVar("T")

_MANY_IN_A_ROW = 5
_HALF_PAID = -1
_LOOK_AGAIN_SECONDS = 0.25
# What has been seen of a cell's costs may well be too low.
_CATCHING_UP_MARGIN = 2
_OF_SEARCHES = (
    " A request that searches is held at the most that its results can cost. With "
    "--allow-unbounded-search far less is held, and the budget is no hard cap."
)


class OpenCell:
    """A cell with its journal open and replayed. Making one refuses what could not go on."""

    shared: Shared

    def __init__(self, cell: Cell, journal: Journal, replay: Replay) -> None:
        self.cell, self.journal, self.replay = cell, journal, replay
        self.tasks = replay.resume(cell.card, cell.limits)
        self.record_fields = {"model": cell.card.name, **cell.record_fields}
        self.server = server_of(cell.card)
        for progress in (*replay.progress.values(), *self.tasks.values()):
            progress.record_fields, progress.server = self.record_fields, self.server
        self.kept: dict[str, Transcript] = {}
        self.standing = sum(progress.stands for progress in self.tasks.values())
        # The kinds of failure that have ended tasks since the last one that did not fail.
        self.failures_in_a_row: list[str] = []

    def write_ending(self, progress: Progress) -> None:
        if ended := ending_of(progress):
            self.journal.append(ended)

    @property
    def likely_usd(self) -> float:
        """Of one more conversation."""
        if self.standing:
            return (self.shared.spent_usd or 0.0) / self.standing
        return Driver(self.shared, next(iter(self.tasks.values()))).reserve_usd


def _has_bounded_search(each: OpenCell) -> bool:
    searches = (progress.task.web_search for progress in each.tasks.values())
    return any(search and not search.allow_unbounded for search in searches)


class _Due(NamedTuple):
    round: int
    cell: OpenCell
    progress: Progress


class _Lane:
    def __init__(self, rate: Rate) -> None:
        self.rate, self.throttle = rate, Throttle(rate)
        self.cells: list[OpenCell] = []
        self.due: deque[_Due] = deque()
        self.door = asyncio.Lock()

    def next(self) -> _Due | None:
        while self.due and self.due[0].cell.shared.stopping.is_set():
            self.due.popleft()
        return self.due[0] if self.due else None


class Scheduler:
    def __init__(
        self,
        cells: Sequence[OpenCell],
        *,
        budget_usd: float | None,
        spent_elsewhere_usd: float,
        rates: Mapping[str, Rate],
        on_progress: Callable[[float | None], object] | None,
    ) -> None:
        self._cells, self._budget_usd, self._on_progress = cells, budget_usd, on_progress
        earlier = sum(cell.replay.spent_usd or 0.0 for cell in cells)
        self._ledger = Ledger(budget_usd, spent_elsewhere_usd + earlier)
        self._lanes: dict[str, _Lane] = {}
        self._senders = {card: Sender(card) for card in {each.cell.card for each in cells}}
        self._gates = {card: self._gate_of(sender) for card, sender in self._senders.items()}
        self._moved = asyncio.Event()
        self._error: Exception | None = None
        self.stopped: str | None = None
        for each in cells:
            name = each.cell.provider
            lane = self._lanes.setdefault(name, _Lane(rates.get(name, Rate())))
            lane.cells.append(each)
            each.shared = self._shared_by_tasks_of(each, lane)
        self._is_priced = total_cost(each.shared.spent_usd for each in cells) is not None

    def _gate_of(self, sender: Sender) -> PriceGate:
        return PriceGate(
            lambda in_flight: sender.may_send_another(in_flight, self._ledger.left_usd)
        )

    def _shared_by_tasks_of(self, each: OpenCell, lane: _Lane) -> Shared:
        card, sender = each.cell.card, self._senders[each.cell.card]
        for progress in each.replay.progress.values():
            for event in (event for attempt in progress.attempts for event in attempt.replies):
                sender.recall(event.reply.usage)
        return Shared(
            sender=sender,
            journal=each.journal,
            ledger=self._ledger,
            throttle=lane.throttle,
            gate=self._gates[card],
            reserve_usd=each.cell.reserve_usd,
            spent_usd=each.replay.spent_usd if sender.pricing else None,
            on_spend=lambda: self._tell(self._on_progress, self.spent_usd),
            stop_all=self.stop,
            stop_model=lambda why: self._stop((c for c in lane.cells if c.cell.card == card), why),
        )

    @property
    def spent_usd(self) -> float | None:
        return self._ledger.spent_usd if self._is_priced else None

    @property
    def needed_budget_usd(self) -> float | None:
        return None if self.stopped else self._ledger.needed_budget_usd

    @property
    def why_stopped(self) -> str | None:
        """What stopped every cell, if anything did."""
        if needed := self.needed_budget_usd:
            return (
                f"The budget of ${self._budget_usd:,.2f} has no room for more: "
                f"${self.spent_usd:,.2f} is spent. A budget of ${needed:,.2f} would let it go on."
                + (_OF_SEARCHES if any(map(_has_bounded_search, self._cells)) else "")
            )
        return self.stopped

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason
        self._stop(self._cells, reason)

    def _stop(self, cells: Iterable[OpenCell], reason: str) -> None:
        """Send nothing more. Replies in flight are paid for, so they are still awaited."""
        for each in cells:
            each.shared.stopped = each.shared.stopped or reason
            each.shared.stopping.set()

    async def complete(self, order: Sequence[str], stop: asyncio.Event) -> list[RunResult]:
        """Work through the task ids in that order, until all have ended or nothing can go on."""
        watcher = asyncio.create_task(self._watch(stop))
        try:
            self._tell(self._on_progress, self.spent_usd)
            for each in self._cells:
                await self._open(each)
            async with asyncio.TaskGroup() as group:
                for lane in self._lanes.values():
                    self._fill(lane, order)
                for lane in self._lanes.values():
                    for _ in range(min(lane.rate.workers, len(lane.due))):
                        group.create_task(self._work(lane))
        finally:
            watcher.cancel()
            for sender in self._senders.values():
                await sender.close()
        self._name_lost_replies()
        if self._error:
            raise self._error
        return [self._result(each) for each in self._cells]

    def _name_lost_replies(self) -> None:
        for each in self._cells:
            if loss := each.journal.loss():
                self.stopped = f"{self.stopped or ''} {loss}".strip()
                each.shared.stopped = f"{each.shared.stopped or ''} {loss}".strip()

    async def _watch(self, stop: asyncio.Event) -> None:
        await stop.wait()
        self.stop("The run was interrupted.")

    def connect(self) -> None:
        """Raises if the settings of the connection are wrong, which must refuse the start."""
        for each in self._cells:
            if each.standing < len(each.tasks):
                each.shared.sender.connect()

    async def _open(self, each: OpenCell) -> None:
        started = Started(
            time=round(time.time(), 3),
            settings=settings_of(each.cell.card, each.cell.limits),
            budget_usd=self._budget_usd,
            record_fields=each.record_fields,
            edition=EDITION,
            format=FORMAT,
            server=each.server,
        )
        each.journal.append(started)
        for progress in each.replay.progress.values():
            each.write_ending(progress)
        if await self._is_on_disk(each):
            self._tell(each.cell.on_start, len(each.replay.starts) + 1)
        for progress in each.tasks.values():
            if progress.stands:
                self._report(each, progress)

    def _fill(self, lane: _Lane, order: Sequence[str]) -> None:
        due = []
        for number, name in enumerate(order):
            # Each round opens with another cell, so that none is always asked first.
            turn = number % len(lane.cells)
            for each in lane.cells[turn:] + lane.cells[:turn]:
                if (progress := each.tasks.get(name)) and not progress.stands:
                    due.append(_Due(_HALF_PAID if progress.has_replies else number, each, progress))
        lane.due.extend(sorted(due, key=lambda one: one.round))

    async def _work(self, lane: _Lane) -> None:
        try:
            while admitted := await self._admit_next(lane):
                (_, each, progress), driver = admitted
                await driver.run()
                each.write_ending(progress)
                if await self._is_on_disk(each):
                    self._report(each, progress)
                each.standing += progress.stands
                self._stop_if_many_fail_alike(lane, each, driver)
        except Exception as error:
            self._fail(error)

    async def _admit_next(self, lane: _Lane) -> tuple[_Due, Driver] | None:
        async with lane.door:
            while due := lane.next():
                if not self._is_in_step(due):
                    await pause(_LOOK_AGAIN_SECONDS, self._moved)
                    continue
                driver = Driver(due.cell.shared, due.progress)
                try:
                    await driver.admit()
                    return due, driver
                except OutOfBudget:
                    if len(self._cells) > 1:
                        self._begin_no_more()
                finally:
                    # Other lanes may have looked at this one, and passed over it, meanwhile.
                    if lane.due and lane.due[0] is due:
                        lane.due.popleft()
                    self._moved.set()
                    self._moved.clear()
        return None

    def _is_in_step(self, due: _Due) -> bool:
        catching_up = 0.0
        for lane in self._lanes.values():
            if (first := lane.next()) and (behind := due.round - first.round) > 1:
                if not lane.throttle.is_held_up:
                    return False
                if self._ledger.is_capped:
                    going = [c for c in lane.cells if c.tasks and not c.shared.stopping.is_set()]
                    catching_up += behind * math.fsum(each.likely_usd for each in going)
        return not catching_up or self._ledger.fits(_CATCHING_UP_MARGIN * catching_up)

    def _begin_no_more(self) -> None:
        for lane in self._lanes.values():
            lane.due = deque(due for due in lane.due if due.round == _HALF_PAID)

    def _stop_if_many_fail_alike(self, lane: _Lane, each: OpenCell, driver: Driver) -> None:
        """No list of errors is complete, and a cause that fails every task shows in any words."""
        if driver.failure is None:
            each.failures_in_a_row.clear()
            return
        kind, message = driver.failure
        if driver.failed_so_before:
            # A few tasks that always fail would otherwise stop every start before the rest.
            return
        each.failures_in_a_row = [other for other in each.failures_in_a_row if other == kind]
        each.failures_in_a_row.append(kind)
        alike = [cell for cell in lane.cells if kind in cell.failures_in_a_row]
        count = sum(len(cell.failures_in_a_row) for cell in alike)
        if count >= _MANY_IN_A_ROW and len(each.failures_in_a_row) > 1:
            reason = f"{count} conversations in a row failed alike, so no more were begun."
            self._stop([each], f"{reason} The last: {message}")

    async def _is_on_disk(self, each: OpenCell) -> bool:
        """Nothing is reported that the journal could lose: a record must never be ahead of it."""
        try:
            await each.journal.flush()
        except RunStopped as error:
            self.stop(str(error))
            return False
        return True

    def _report(self, each: OpenCell, progress: Progress) -> None:
        transcript = transcript_of(progress)
        if transcript and self._tell(each.cell.on_transcript, transcript):
            each.kept[transcript.task_id] = transcript

    def _tell(self, callback: Callable[[T], object] | None, news: T) -> bool:
        """Whether the callback could write what it was told."""
        try:
            if callback:
                callback(news)
        except RunStopped as error:
            self.stop(str(error))
        except OSError as error:
            self.stop(f"Cannot write: {error}. Put that right, then start again to go on.")
            return False
        except Exception as error:
            self._fail(error)
        return True

    def _fail(self, error: Exception) -> None:
        """An error waits to be raised until the other tasks' paid replies are in."""
        self._error = self._error or error
        self.stop(str(error))

    def _result(self, each: OpenCell) -> RunResult:
        kept, stopped = each.kept, each.shared.stopped
        remaining = tuple(name for name in each.tasks if not (name in kept and kept[name].stands))
        lacks_budget = bool(remaining) and not stopped
        return RunResult(
            transcripts=tuple(kept[name] for name in each.tasks if name in kept),
            spent_usd=each.shared.spent_usd,
            remaining=remaining,
            stopped=self.why_stopped if lacks_budget else stopped,
            needed_budget_usd=self.needed_budget_usd if lacks_budget else None,
        )
