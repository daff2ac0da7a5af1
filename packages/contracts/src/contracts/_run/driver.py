"""Runs one task: does its waiting, and journals each thing before acting on it."""

import asyncio
import json
import time
from collections.abc import Callable, Mapping

from attrs import define, evolve, field

from contracts._conversation.machine import Conversation
from contracts._conversation.messages import ModelReply, ToolCall
from contracts._conversation.parts import parts_of
from contracts._errors import RunStopped
from contracts._journal.asked import describe, task_digest
from contracts._journal.events import (
    Begun,
    Calculated,
    Failed,
    Halted,
    HaltStatus,
    Replied,
    Sent,
    TaskEvent,
    Withdrawn,
)
from contracts._journal.file import Journal
from contracts._journal.progress import Progress
from contracts._journal.reading import total_cost
from contracts._journal.transcript import Transcript
from contracts._providers.faults import RequestFault, decide
from contracts._providers.json_values import load
from contracts._providers.outgoing import Outgoing
from contracts._providers.sending import Sender
from contracts._run.cell import Resumed
from contracts._run.ledger import Ledger, OutOfBudget
from contracts._run.throttle import PriceGate, Throttle, pause


def usual_reserve(first: Outgoing, worst_usd: float) -> float:
    """What is set aside for a task: three of its first request at their worst.

    The bound of a request that searches is so far above its cost that one is enough.
    """
    return worst_usd if first.searches else 3 * worst_usd


@define(kw_only=True)
class OpenCell:
    """A cell during a start, with all that its tasks have in common."""

    resumed: Resumed
    journal: Journal
    sender: Sender
    server: str
    ledger: Ledger
    throttle: Throttle
    gate: PriceGate
    spent_usd: float | None
    # How many of its tasks have an outcome that stands.
    standing: int
    on_spend: Callable[[], object]
    stop_model: Callable[[str], None]
    stop_all: Callable[[str], None]
    stopping: asyncio.Event = field(factory=asyncio.Event)
    stopped: str | None = None
    reported: dict[str, Transcript] = field(factory=dict)
    # The kinds of failure that have ended tasks since the last one that did not fail.
    failures_in_a_row: list[str] = field(factory=list)

    def first_request(self, progress: Progress) -> Outgoing:
        part = next(parts_of(progress.card, progress.task))
        opening = Conversation(progress.card, part, progress.limits).request()
        return Outgoing.of(opening, self.sender.adapter)

    def reserve_usd(self, first: Outgoing) -> float:
        """What must be free for a task with that first request to begin."""
        worst, given = self.sender.worst_case(first) or 0.0, self.resumed.cell.reserve_usd
        return max(worst, usual_reserve(first, worst) if given is None else given)

    def likely_usd(self) -> float:
        """The likely cost of one more conversation."""
        if self.standing:
            return (self.spent_usd or 0.0) / self.standing
        return self.reserve_usd(self.first_request(next(iter(self.resumed.tasks.values()))))


class Driver:
    """Takes one task from where it stands to its end."""

    def __init__(self, cell: OpenCell, progress: Progress) -> None:
        self.cell, self.progress, self._id = cell, progress, progress.task.id
        self._last_event_at = time.monotonic()
        self._first = cell.first_request(progress)
        self._started_again = False
        self._earlier_failure = self._failure_kind
        # The kind and words of what ended the task in this start, if that was not the model.
        self.failure: tuple[str, str] | None = None

    @property
    def failed_so_before(self) -> bool:
        """Whether an earlier start met the same failure, of a kind that a task can cause alone."""
        own = ("rejected", "harness_error")
        return self._earlier_failure in own and self._earlier_failure == self._failure_kind

    async def admit(self) -> None:
        """Wait until the budget holds the task's reserve. Raises `OutOfBudget` if it never can."""
        wanted = self.cell.reserve_usd(self._first)
        # A conversation that is half paid for goes on with whatever is left.
        least = 0.0 if self.progress.has_replies else wanted
        await self.cell.ledger.admit(self, wanted=wanted, least=least)

    async def run(self) -> None:
        """Go on until the task ends or the run stops."""
        try:
            if self.cell.stopping.is_set():
                return
            await self._converse()
        except OutOfBudget:
            self._halt("budget_stop", "The budget has no room for the next request.")
        except RunStopped as error:
            self.cell.stop_all(str(error))
        finally:
            self.cell.ledger.release(self)
        if self.progress.status:
            self.cell.journal.append(self.cell.resumed.ending_of(self.progress))

    @property
    def _failure_kind(self) -> str | None:
        status = self.progress.status
        if status == "provider_error" and self.progress.attempt.failures:
            return self.progress.attempt.failures[-1].kind
        return status if status == "harness_error" else None

    async def _converse(self) -> None:
        self._last_event_at = time.monotonic()
        asked = self.progress.digest
        if not asked or asked != task_digest(self.progress.task) or self.progress.attempt.is_void:
            self._begin()
        self.progress.attempt.halt = None
        while self.progress.attempt.status is None and not self.cell.stopping.is_set():
            if self.progress.attempt.conversation.pending:
                await self._calculate()
            else:
                await self._ask()
        if (kind := self._failure_kind) and self.progress.attempt.halt:
            self.failure = kind, self.progress.attempt.halt.error

    def _begin(self) -> None:
        task = self.progress.task
        self._record(Begun(task=self._id, digest=task_digest(task), asked=describe(task)))

    async def _calculate(self) -> None:
        await self.cell.journal.flush()
        pending = list(self.progress.attempt.conversation.pending.items())
        errors = await asyncio.gather(*(self._run_tool(*each) for each in pending))
        if error := next(filter(None, errors), None):
            message = self.cell.sender.fit_to_show(f"{type(error).__name__}: {error}")
            self._halt("harness_error", message)
            if isinstance(error, RunStopped):
                raise error

    async def _run_tool(self, position: int, call: ToolCall) -> Exception | None:
        tool = next(tool for tool in self.progress.task.tools if tool.name == call.name)
        began = time.monotonic()
        try:
            given = await tool.run(call.arguments)
            if not isinstance(given, Mapping):
                raise TypeError(f"{tool.name} returned {type(given).__name__}, not a mapping")
            # Through JSON, so that the model sees just what a resumed run would read back.
            result = load(self.cell.sender.without_key(json.dumps(dict(given)).encode()))
        except Exception as error:
            return error
        if "error" in result and self.cell.stopping.is_set():
            # The signal that stops the run may have killed the tool too. The next start asks again.
            return None
        seconds = round(time.monotonic() - began, 3)
        self._record(Calculated(task=self._id, position=position, result=result, seconds=seconds))
        return None

    async def _ask(self) -> None:
        conversation, outgoing = self.progress.attempt.conversation, self._first
        if self.progress.attempt.is_paid:
            outgoing = Outgoing.of(conversation.request(), self.cell.sender.adapter)
        tries = 0
        while fault := await self._send(outgoing):
            if conversation.status:
                # The fault was the model's own, and ended only this part of the task.
                return
            tries += 1
            if fault.kind == "context_overflow" and (size := self.progress.attempt.size_to_lower):
                self.cell.stop_model(
                    f"The card asks for more than the model's window holds. Lower {size} "
                    f"(now {outgoing.max_tokens:,}) on the card, then start again. "
                    f"{fault.message}"
                )
                return
            decision = decide(
                fault,
                self.progress.limits,
                tries=tries,
                may_start_again=bool(conversation.turns) and not self._started_again,
                rejected_before=self.progress.attempt.rejections_of_this_request > 1,
            )
            if decision.next == "retry":
                await pause(decision.wait_seconds, self.cell.stopping)
                continue
            if decision.next == "stop_run":
                self.cell.stop_model(decision.message)
            if self.progress.attempt.status is None:
                self._halt("provider_error", decision.message)
            if decision.next == "start_again":
                self._started_again = True
                self._begin()
            return

    async def _send(self, outgoing: Outgoing) -> RequestFault | None:
        """One try; its fault, if it went out and failed."""
        cell = self.cell
        while not cell.stopping.is_set():
            await cell.gate.wait()
            worst_case = cell.sender.worst_case(outgoing)
            await cell.ledger.reserve(self, worst_case or 0.0)
            await cell.throttle.enter(cell.stopping)
            try:
                # A reply that came in during the waits may have shown the price to be higher.
                is_priced_right = cell.sender.worst_case(outgoing) == worst_case
                if is_priced_right and cell.gate.is_open and cell.ledger.fits(0.0):
                    with cell.gate, cell.journal.room_for(outgoing.max_tokens):
                        sent = Sent(task=self._id, time=round(time.time(), 3), worst_usd=worst_case)
                        if await self._announced(sent):
                            return await self._exchange(outgoing, sent)
            finally:
                cell.throttle.leave()
        return None

    async def _announced(self, sent: Sent) -> bool:
        """Whether the disk knows of the request, and it is still to go out."""
        if self.cell.stopping.is_set():
            return False
        self._record(sent)
        goes_out = False
        try:
            await self.cell.journal.flush()
            goes_out = not self.cell.stopping.is_set()
        finally:
            if not goes_out:
                self._record(Withdrawn(task=self._id))
        return goes_out

    async def _exchange(self, outgoing: Outgoing, sent: Sent) -> RequestFault | None:
        cell, began = self.cell, time.monotonic()
        try:
            delivery = await cell.sender.deliver(outgoing)
        except BaseException:
            self._settle(sent.lost())
            raise
        if delivery.breach and cell.ledger.is_capped:
            cell.stop_model(delivery.breach)
        outcome, cost = delivery.outcome, delivery.cost_usd
        if isinstance(outcome, ModelReply):
            seconds = round(time.monotonic() - began, 3)
            self._settle(Replied(task=self._id, reply=outcome, cost_usd=cost, seconds=seconds))
            cell.throttle.note_reply()
            return None
        failure = Failed(
            task=self._id,
            kind=outcome.kind,
            message=outcome.message,
            cost_usd=cost,
            unsettled=delivery.estimated,
        )
        self._settle(failure)
        cell.throttle.note_failure()
        if outcome.kind == "rate_limit":
            cell.throttle.note_rate_limit(began, outcome.retry_after)
        return outcome

    def _settle(self, event: Replied | Failed) -> None:
        self.cell.ledger.settle(self, event.cost_usd or 0.0)
        self.cell.spent_usd = total_cost([self.cell.spent_usd, event.cost_usd])
        self._record(event)
        self.cell.on_spend()

    def _halt(self, status: HaltStatus, error: str) -> None:
        self._record(Halted(task=self._id, status=status, error=error))

    def _record(self, event: TaskEvent) -> None:
        now = time.monotonic()
        event = evolve(event, elapsed=round(now - self._last_event_at, 3))
        self._last_event_at = now
        try:
            self.progress.apply(event, self.cell.server)
        finally:
            self.cell.journal.append(event)
