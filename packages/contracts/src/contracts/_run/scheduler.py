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
import random
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple, TypeVar

from contracts._cards.access import server_of
from contracts._cards.card import ModelCard
from contracts._errors import ContractsError, RunStopped
from contracts._journal.asked import settings_of
from contracts._journal.events import EDITION, FORMAT, Started
from contracts._journal.file import Journal, open_journal
from contracts._journal.progress import Progress
from contracts._journal.transcript import transcript_of
from contracts._providers.sending import Sender
from contracts._run.cell import Resumed, RunResult, StudyResult
from contracts._run.driver import Driver, OpenCell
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
        while self.due and self.due[0].cell.stopping.is_set():
            self.due.popleft()
        return self.due[0] if self.due else None


class Scheduler:
    def __init__(
        self,
        budget_usd: float | None,
        spent_elsewhere_usd: float,
        rates: Mapping[str, Rate],
        on_progress: Callable[[float | None], object] | None,
    ) -> None:
        self._budget_usd, self._rates, self._on_progress = budget_usd, rates, on_progress
        self._ledger = Ledger(budget_usd, spent_elsewhere_usd)
        self._cells: list[OpenCell] = []
        self._lanes: dict[str, _Lane] = {}
        self._gates: dict[ModelCard, PriceGate] = {}
        self._is_priced = True
        self._moved = asyncio.Event()
        self._error: Exception | None = None
        self._stopped: str | None = None

    async def run(
        self, cells: Sequence[Resumed], seed: int | None, stop: asyncio.Event | None
    ) -> StudyResult:
        """Go on until every task has ended or nothing can. Any refusal precedes every start."""
        order = list(dict.fromkeys(name for each in cells for name in each.tasks))
        if seed is not None:
            # Each id has a place of its own, so that adding tasks does not reorder the others.
            order.sort(key=lambda name: random.Random(f"{seed} {name}").random())
        with ExitStack() as journals:
            for each in cells:
                journal = journals.enter_context(open_journal(each.path))
                self._add(each if each.is_current else Resumed(each.cell), journal)
            await self._complete(order, stop or asyncio.Event())
            self._name_lost_replies()
        if self._error:
            raise self._error
        needed = None if self._stopped else self._ledger.needed_budget_usd
        stopped = self._out_of_budget(needed) if needed else self._stopped
        return StudyResult(
            cells=tuple(_result(each, stopped, needed) for each in self._cells),
            spent_usd=self._spent_usd,
            stopped=stopped,
            needed_budget_usd=needed,
        )

    def _add(self, resumed: Resumed, journal: Journal) -> None:
        card, provider, spent = resumed.cell.card, resumed.cell.provider, resumed.before.spent_usd
        if spent is None and self._ledger.is_capped:
            raise ContractsError(
                "The journal holds requests that had no price, so a budget cannot be held. "
                "Switch the budget off, or start in a new place."
            )
        self._ledger.spent_usd += spent or 0.0
        lane = self._lanes.setdefault(provider, _Lane(self._rates.get(provider, Rate())))
        if card not in self._gates:
            self._gates[card] = PriceGate(Sender(card), self._ledger)
        sender = self._gates[card].sender
        for progress in resumed.begun.values():
            for event in (event for attempt in progress.attempts for event in attempt.replies):
                sender.recall(event.reply.usage)
        cell = OpenCell(
            resumed=resumed,
            journal=journal,
            sender=sender,
            server=server_of(card),
            ledger=self._ledger,
            throttle=lane.throttle,
            gate=self._gates[card],
            spent_usd=spent if sender.pricing else None,
            standing=sum(progress.stands for progress in resumed.tasks.values()),
            on_spend=lambda: self._tell(self._on_progress, self._spent_usd),
            stop_all=self._stop_all,
            stop_model=lambda why: _stop((c for c in lane.cells if c.sender is sender), why),
        )
        if cell.standing < len(resumed.tasks):
            # Wrong settings of the connection have to refuse the start.
            sender.connect()
        self._is_priced &= cell.spent_usd is not None
        self._cells.append(cell)
        lane.cells.append(cell)

    @property
    def _spent_usd(self) -> float | None:
        return self._ledger.spent_usd if self._is_priced else None

    def _stop_all(self, reason: str) -> None:
        self._stopped = self._stopped or reason
        _stop(self._cells, reason)

    async def _complete(self, order: Sequence[str], stop: asyncio.Event) -> None:
        watcher = asyncio.create_task(self._watch(stop))
        try:
            self._tell(self._on_progress, self._spent_usd)
            for each in self._cells:
                await self._start(each)
            async with asyncio.TaskGroup() as group:
                for lane in self._lanes.values():
                    self._fill(lane, order)
                    for _ in range(min(lane.rate.workers, len(lane.due))):
                        group.create_task(self._work(lane))
        finally:
            watcher.cancel()
            for gate in self._gates.values():
                await gate.sender.close()

    def _out_of_budget(self, needed_usd: float) -> str:
        searches = (task.web_search for each in self._cells for task in each.resumed.cell.tasks)
        is_bounded = any(search and not search.allow_unbounded for search in searches)
        return (
            f"The budget of ${self._budget_usd:,.2f} has no room for more: "
            f"${self._spent_usd:,.2f} is spent. A budget of ${needed_usd:,.2f} would let it go on."
            + (_OF_SEARCHES if is_bounded else "")
        )

    def _name_lost_replies(self) -> None:
        for each in self._cells:
            if tasks := ", ".join(each.journal.lost()):
                loss = (
                    f"Paid replies could not be kept, and will be bought again: {tasks}. "
                    "Each counts against the budget at its worst case."
                )
                self._stopped = f"{self._stopped or ''} {loss}".strip()
                each.stopped = f"{each.stopped or ''} {loss}".strip()

    async def _watch(self, stop: asyncio.Event) -> None:
        await stop.wait()
        self._stop_all("The run was interrupted.")

    async def _start(self, each: OpenCell) -> None:
        resumed = each.resumed
        started = Started(
            time=round(time.time(), 3),
            settings=settings_of(resumed.cell.card, resumed.cell.limits),
            budget_usd=self._budget_usd,
            record_fields=resumed.record_fields,
            edition=EDITION,
            format=FORMAT,
            server=each.server,
        )
        each.journal.append(started)
        for ending in resumed.endings:
            each.journal.append(ending)
        if await self._is_on_disk(each):
            self._tell(resumed.cell.on_start, resumed.before.starts + 1)
        for progress in resumed.tasks.values():
            if progress.stands:
                self._report(each, progress)

    def _fill(self, lane: _Lane, order: Sequence[str]) -> None:
        due = []
        for number, name in enumerate(order):
            # Each round opens with another cell, so that none is always asked first.
            turn = number % len(lane.cells)
            for each in lane.cells[turn:] + lane.cells[:turn]:
                if (progress := each.resumed.tasks.get(name)) and not progress.stands:
                    due.append(_Due(_HALF_PAID if progress.has_replies else number, each, progress))
        lane.due.extend(sorted(due, key=lambda one: one.round))

    async def _work(self, lane: _Lane) -> None:
        try:
            while driver := await self._admit_next(lane):
                await driver.run()
                if await self._is_on_disk(driver.cell) and driver.progress.status:
                    self._report(driver.cell, driver.progress)
                driver.cell.standing += driver.progress.stands
                self._stop_if_many_fail_alike(lane, driver)
        except Exception as error:
            self._fail(error)

    async def _admit_next(self, lane: _Lane) -> Driver | None:
        async with lane.door:
            while due := lane.next():
                if not self._is_in_step(due):
                    await pause(_LOOK_AGAIN_SECONDS, self._moved)
                    continue
                driver = Driver(due.cell, due.progress)
                try:
                    await driver.admit()
                    return driver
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
                    going = [c for c in lane.cells if c.resumed.tasks and not c.stopping.is_set()]
                    catching_up += behind * math.fsum(each.likely_usd() for each in going)
        return not catching_up or self._ledger.fits(_CATCHING_UP_MARGIN * catching_up)

    def _begin_no_more(self) -> None:
        for lane in self._lanes.values():
            lane.due = deque(due for due in lane.due if due.round == _HALF_PAID)

    def _stop_if_many_fail_alike(self, lane: _Lane, driver: Driver) -> None:
        """No list of errors is complete, and a cause that fails every task shows in any words."""
        each = driver.cell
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
            _stop([each], f"{reason} The last: {message}")

    async def _is_on_disk(self, each: OpenCell) -> bool:
        """Nothing is reported that the journal could lose: a record must never be ahead of it."""
        try:
            await each.journal.flush()
        except RunStopped as error:
            self._stop_all(str(error))
            return False
        return True

    def _report(self, each: OpenCell, progress: Progress) -> None:
        transcript = transcript_of(progress, each.resumed.record_fields)
        if self._tell(each.resumed.cell.on_transcript, transcript):
            each.reported[transcript.task_id] = transcript

    def _tell(self, callback: Callable[[T], object] | None, news: T) -> bool:
        """Whether the callback could write what it was told."""
        try:
            if callback:
                callback(news)
        except RunStopped as error:
            self._stop_all(str(error))
        except OSError as error:
            self._stop_all(f"Cannot write: {error}. Put that right, then start again to go on.")
            return False
        except Exception as error:
            self._fail(error)
        return True

    def _fail(self, error: Exception) -> None:
        """An error waits to be raised until the other tasks' paid replies are in."""
        self._error = self._error or error
        self._stop_all(str(error))


def _stop(cells: Iterable[OpenCell], reason: str) -> None:
    """Send nothing more. Replies in flight are paid for, so they are still awaited."""
    for each in cells:
        each.stopped = each.stopped or reason
        each.stopping.set()


def _result(cell: OpenCell, study_stopped: str | None, needed_usd: float | None) -> RunResult:
    tasks, kept = cell.resumed.tasks, cell.reported
    remaining = tuple(name for name in tasks if not (name in kept and kept[name].stands))
    lacks_budget = bool(remaining) and not cell.stopped
    return RunResult(
        transcripts=tuple(kept[name] for name in tasks if name in kept),
        spent_usd=cell.spent_usd,
        remaining=remaining,
        stopped=study_stopped if lacks_budget else cell.stopped,
        needed_budget_usd=needed_usd if lacks_budget else None,
    )
