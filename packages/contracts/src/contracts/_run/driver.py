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
from contracts._providers.faults import Next, RequestFault, decide
from contracts._providers.json_values import load
from contracts._providers.outgoing import Outgoing
from contracts._providers.sending import Sender
from contracts._run.journal.asked import describe, task_digest
from contracts._run.journal.events import (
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
from contracts._run.journal.file import Journal
from contracts._run.journal.replay import lost_in_flight
from contracts._run.journal.task_state import Attempt, Progress, total_cost
from contracts._run.ledger import Ledger, OutOfBudget
from contracts._run.throttle import PriceGate, Throttle, pause


def usual_reserve(first: Outgoing, worst_usd: float) -> float:
    """What is set aside for a task: three of its first request at their worst.

    The bound of a request that searches is so far above its cost that one is enough.
    """
    return worst_usd if first.searches else 3 * worst_usd


@define(kw_only=True)
class Shared:
    """What the tasks of one cell have in common."""

    sender: Sender
    journal: Journal
    ledger: Ledger
    throttle: Throttle
    gate: PriceGate
    reserve_usd: float | None
    spent_usd: float | None
    on_spend: Callable[[], object]
    stop_model: Callable[[str], None]
    stop_all: Callable[[str], None]
    stopping: asyncio.Event = field(factory=asyncio.Event)
    stopped: str | None = None


class Driver:
    def __init__(self, shared: Shared, progress: Progress) -> None:
        self._shared, self._progress, self._id = shared, progress, progress.task.id
        self._last_event_at = time.monotonic()
        self._started_again = False
        self._earlier_failure = self._failure_kind
        # The kind and words of what ended the task in this start, if that was not the model.
        self.failure: tuple[str, str] | None = None

    @property
    def failed_so_before(self) -> bool:
        """Whether an earlier start met the same failure, of a kind that a task can cause alone."""
        own = ("rejected", "harness_error")
        return self._earlier_failure in own and self._earlier_failure == self._failure_kind

    @property
    def reserve_usd(self) -> float:
        """What must be free for the task to begin."""
        progress, shared = self._progress, self._shared
        part = next(parts_of(progress.card, progress.task))
        opening = Conversation(progress.card, part, progress.limits).request()
        first = Outgoing.of(opening, shared.sender.adapter)
        worst = shared.sender.worst_case(first) or 0.0
        reserve = usual_reserve(first, worst) if shared.reserve_usd is None else shared.reserve_usd
        return max(reserve, worst)

    async def admit(self) -> None:
        """Wait until the budget holds the task's reserve. Raises `OutOfBudget` if it never can."""
        wanted = self.reserve_usd
        # A conversation that is half paid for goes on with whatever is left.
        least = 0.0 if self._progress.has_replies else wanted
        await self._shared.ledger.admit(self, wanted=wanted, least=least)

    async def run(self) -> None:
        """Go on until the task ends or the run stops."""
        try:
            if not self._shared.stopping.is_set():
                await self._converse()
        except OutOfBudget:
            self._halt("budget_stop", "The budget has no room for the next request.")
        except RunStopped as error:
            self._shared.stop_all(str(error))
        finally:
            self._shared.ledger.release(self)

    @property
    def _attempt(self) -> Attempt:
        return self._progress.attempts[-1]

    @property
    def _failure_kind(self) -> str | None:
        status = self._attempt.status if self._progress.attempts else None
        if status == "provider_error" and self._attempt.failures:
            return self._attempt.failures[-1].kind
        return status if status == "harness_error" else None

    async def _converse(self) -> None:
        self._last_event_at = time.monotonic()
        if self._progress.digest != task_digest(self._progress.task) or self._attempt.is_void:
            self._begin()
        self._attempt.halt = None
        while self._attempt.status is None and not self._shared.stopping.is_set():
            if self._attempt.conversation.pending:
                await self._calculate()
            else:
                await self._ask()
        if (kind := self._failure_kind) and self._attempt.halt:
            self.failure = kind, self._attempt.halt.error

    def _begin(self) -> None:
        task = self._progress.task
        self._record(Begun(task=self._id, digest=task_digest(task), asked=describe(task)))

    async def _calculate(self) -> None:
        await self._shared.journal.flush()
        pending = list(self._attempt.conversation.pending.items())
        errors = await asyncio.gather(*(self._run_tool(*each) for each in pending))
        if error := next(filter(None, errors), None):
            message = self._shared.sender.fit_to_show(f"{type(error).__name__}: {error}")
            self._halt("harness_error", message)
            if isinstance(error, RunStopped):
                raise error

    async def _run_tool(self, position: int, call: ToolCall) -> Exception | None:
        tool = next(tool for tool in self._progress.task.tools if tool.name == call.name)
        began = time.monotonic()
        try:
            given = await tool.run(call.arguments)
            if not isinstance(given, Mapping):
                raise TypeError(f"{tool.name} returned {type(given).__name__}, not a mapping")
            # Through JSON, so that the model sees just what a resumed run would read back.
            result = load(self._shared.sender.without_key(json.dumps(dict(given)).encode()))
        except Exception as error:
            return error
        if "error" in result and self._shared.stopping.is_set():
            # The signal that stops the run may have killed the tool too. The next start asks again.
            return None
        seconds = round(time.monotonic() - began, 3)
        self._record(Calculated(task=self._id, position=position, result=result, seconds=seconds))
        return None

    async def _ask(self) -> None:
        conversation = self._attempt.conversation
        outgoing = Outgoing.of(conversation.request(), self._shared.sender.adapter)
        tries = 0
        while fault := await self._send(outgoing):
            if conversation.status:
                # The fault was the model's own, and ended only this part of the task.
                return
            tries += 1
            if fault.kind == "context_overflow" and (size := self._attempt.size_to_lower):
                self._shared.stop_model(
                    f"The card asks for more than the model's window holds. Lower {size} "
                    f"(now {outgoing.max_tokens:,}) on the card, then start again. "
                    f"{fault.message}"
                )
                return
            decision = decide(
                fault,
                self._progress.limits,
                tries=tries,
                may_start_again=bool(conversation.turns) and not self._started_again,
                rejected_before=self._attempt.rejections_of_this_request > 1,
            )
            if decision.next is Next.RETRY:
                await pause(decision.wait_seconds, self._shared.stopping)
                continue
            if decision.next is Next.STOP_RUN:
                self._shared.stop_model(decision.message)
            if self._attempt.status is None:
                self._halt("provider_error", decision.message)
            if decision.next is Next.START_AGAIN:
                self._started_again = True
                self._begin()
            return

    async def _send(self, outgoing: Outgoing) -> RequestFault | None:
        """One try; its fault, if it went out and failed."""
        shared = self._shared
        while not shared.stopping.is_set():
            await shared.gate.wait()
            worst_case = shared.sender.worst_case(outgoing)
            await shared.ledger.reserve(self, worst_case or 0.0)
            await shared.throttle.enter(shared.stopping)
            try:
                # A reply that came in during the waits may have shown the price to be higher.
                is_priced_right = shared.sender.worst_case(outgoing) == worst_case
                if is_priced_right and shared.gate.is_open and shared.ledger.fits(0.0):
                    with shared.gate, shared.journal.room_for(outgoing.max_tokens):
                        sent = Sent(task=self._id, time=round(time.time(), 3), worst_usd=worst_case)
                        if await self._announced(sent):
                            return await self._exchange(outgoing, sent)
            finally:
                shared.throttle.leave()
        return None

    async def _announced(self, sent: Sent) -> bool:
        """Whether the disk knows of the request, and it is still to go out."""
        if self._shared.stopping.is_set():
            return False
        self._record(sent)
        goes_out = False
        try:
            await self._shared.journal.flush()
            goes_out = not self._shared.stopping.is_set()
        finally:
            if not goes_out:
                self._record(Withdrawn(task=self._id))
        return goes_out

    async def _exchange(self, outgoing: Outgoing, sent: Sent) -> RequestFault | None:
        shared, began = self._shared, time.monotonic()
        try:
            delivery = await shared.sender.deliver(outgoing)
        except BaseException:
            self._settle(lost_in_flight(sent))
            raise
        if delivery.breach and shared.ledger.is_capped:
            shared.stop_model(delivery.breach)
        outcome, cost = delivery.outcome, delivery.cost_usd
        if isinstance(outcome, ModelReply):
            seconds = round(time.monotonic() - began, 3)
            self._settle(Replied(task=self._id, reply=outcome, cost_usd=cost, seconds=seconds))
            shared.throttle.note_reply()
            return None
        failure = Failed(
            task=self._id,
            kind=outcome.kind,
            message=outcome.message,
            cost_usd=cost,
            unsettled=delivery.estimated,
        )
        self._settle(failure)
        shared.throttle.note_failure()
        if outcome.kind == "rate_limit":
            shared.throttle.note_rate_limit(began, outcome.retry_after)
        return outcome

    def _settle(self, event: Replied | Failed) -> None:
        self._shared.ledger.settle(self, event.cost_usd or 0.0)
        self._shared.spent_usd = total_cost([self._shared.spent_usd, event.cost_usd])
        self._record(event)
        self._shared.on_spend()

    def _halt(self, status: HaltStatus, error: str) -> None:
        self._record(Halted(task=self._id, status=status, error=error))

    def _record(self, event: TaskEvent) -> None:
        now = time.monotonic()
        event = evolve(event, elapsed=round(now - self._last_event_at, 3))
        self._last_event_at = now
        try:
            self._progress.apply(event)
        finally:
            self._shared.journal.append(event)
