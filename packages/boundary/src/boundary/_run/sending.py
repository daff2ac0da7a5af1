"""Sends the trials, once each, under a hard budget.

A request goes out only if its worst case fits beside what is spent and the worst cases of those in
flight. Whatever stops the run (the budget, the provider, a signal, the disk), the requests in
flight are paid for, so their replies are awaited and kept.
"""

import asyncio
import math
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from attrs import asdict, define, field

from boundary._errors import BoundaryError
from boundary._evidence.privacy import Concealer, quotable
from boundary._evidence.writer import EvidenceWriter, digest
from boundary._protocols.schedule import Trial
from boundary._results.receipt import LOST, Receipt
from boundary._run.classes import classify
from boundary._run.target import Target
from contracts import Exchange, Provider

# A wrong address or a rejected setting fails every trial, whatever words the server has for it.
_MOST_LOST_IN_A_ROW = 10


@define(kw_only=True)
class TrialSender:
    target: Target
    simulated: bool
    provider: Provider
    budget_usd: float | None
    workers: int
    on_progress: Callable[[int], None] | None
    asked_to_stop: asyncio.Event
    spent_usd: float = 0.0
    stored: int = 0
    stop_reason: str | None = None
    unstored: list[int] = field(factory=list)
    _lost_in_a_row: int = 0
    _concealer: Concealer = field(factory=Concealer)
    _in_flight: dict[asyncio.Task[None], bytes] = field(factory=dict)

    def request(self, trial: Trial) -> bytes:
        return self.target.request(trial.prompt).body

    def stop(self, reason: str | None) -> None:
        self.stop_reason = self.stop_reason or reason

    def require_room(self, trials: Sequence[Trial]) -> None:
        fits = self._fits(first := self.request(trials[0]))
        if self.budget_usd is not None:
            self.provider.require_priced()
        if not fits:
            worst = self._worst_case(first)
            raise BoundaryError(
                f"The budget of ${self.budget_usd:g} does not cover one request at its worst, "
                f"${worst:.4f}. All {len(trials)} at their worst cost ${worst * len(trials):.2f}."
            )

    async def send_all(self, evidence: EvidenceWriter, trials: Sequence[Trial]) -> None:
        try:
            for trial in trials:
                request = self.request(trial)
                while self._in_flight and not self._has_room(request):
                    await self._settle_one()
                if self.asked_to_stop.is_set():
                    self.stop("It was asked to stop.")
                if self.stop_reason or not self._fits(request):
                    break
                sending = asyncio.create_task(self._send(evidence, trial, request))
                self._in_flight[sending] = request
            while self._in_flight:
                await self._settle_one()
        except asyncio.CancelledError:
            for task in self._in_flight:
                task.cancel()
            raise
        finally:
            await asyncio.gather(*self._in_flight, return_exceptions=True)

    def budget_advice(self, trials: Sequence[Trial]) -> str:
        room = self._worst_case(self.request(trials[self.stored]))
        needed = math.ceil((self.spent_usd / self.stored * len(trials) + room) * 100) / 100
        return (
            f"The budget of ${self.budget_usd:g} has no room for another. They cost "
            f"${self.spent_usd:.4f}; at that rate a whole run needs a budget of ${needed:.2f}."
        )

    def _has_room(self, request: bytes) -> bool:
        in_flight = len(self._in_flight)
        left = math.inf if self.budget_usd is None else self.budget_usd - self.spent_usd
        is_sure = self.provider.may_send_another(in_flight, left)
        return in_flight < self.workers and is_sure and self._fits(request)

    def _fits(self, request: bytes) -> bool:
        if self.budget_usd is None:
            return True
        # Priced anew each time: a reply that states a higher cost raises every worst case.
        at_stake = sum(map(self._worst_case, [*self._in_flight.values(), request]))
        return self.spent_usd + at_stake <= self.budget_usd

    def _worst_case(self, request: bytes) -> float:
        limit = self.target.protocol.settings.max_output_tokens
        if (worst := self.provider.worst_case_usd(request, limit)) is None:
            raise BoundaryError(
                f"No price is known for {self.target.card.model_id}. Give [prices] in its card, "
                "or switch the budget off."
            )
        return worst

    async def _settle_one(self) -> None:
        done, _ = await asyncio.wait(self._in_flight, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            del self._in_flight[task]
            task.result()

    async def _send(self, evidence: EvidenceWriter, trial: Trial, request: bytes) -> None:
        if self.stop_reason:
            return
        limit, was_sent = trial.protocol.settings.max_output_tokens, False
        try:
            with evidence.room_for(trial, limit):
                evidence.add_request(trial, request)
                sent_at, was_sent = _now(), True
                exchange = await self.provider.send(request, limit)
                self.spent_usd += exchange.cost_usd or 0.0
                self.stop(exchange.stop)
                kept = None
                if exchange.body is not None and not self.provider.reveals_key(exchange.body):
                    kept = self._concealer.data(exchange.body)
                receipt = self._receipt(trial, request, sent_at, exchange, kept)
                evidence.add_result(trial, kept, receipt)
        except OSError as error:
            self.stop(f"No more could be stored: {error.strerror}.")
            if was_sent:
                self.unstored.append(trial.position)
            return
        self.stored += 1
        self._lost_in_a_row = self._lost_in_a_row + 1 if receipt.classification in LOST else 0
        if self._lost_in_a_row >= _MOST_LOST_IN_A_ROW:
            self.stop(f"The last {_MOST_LOST_IN_A_ROW} were all lost ({receipt.classification}).")
        if self.on_progress:
            self.on_progress(self.stored)

    def _receipt(
        self, trial: Trial, request: bytes, sent_at: str, exchange: Exchange, kept: bytes | None
    ) -> Receipt:
        """The receipt. `kept` is the response as it is stored: None if none came, or withheld."""
        status, withheld = exchange.status, exchange.body is not None and kept is None
        outcome = classify(trial, exchange, self._concealer, withheld=withheld)
        error = quotable(self._concealer.text(exchange.error or "unknown"))
        usage = exchange.reply.usage if exchange.reply and not exchange.estimated else None
        return Receipt(
            **trial.scheduled,
            **asdict(outcome),
            on_boundary=outcome.is_on_boundary(trial),
            input_tokens=usage.prompt if usage else None,
            output_tokens=usage.completion if usage else None,
            cost_usd=None if exchange.cost_usd is None else f"{exchange.cost_usd:.8f}",
            cost_estimated=exchange.estimated,
            http_status=status,
            transport_error=error if status is None else None,
            withheld=withheld,
            concealed=kept not in (None, exchange.body),
            sent_at=sent_at,
            received_at=_now(),
            request_bytes=len(request),
            request_sha256=digest(request),
            response_bytes=None if kept is None else len(kept),
            response_sha256=None if kept is None else digest(kept),
            simulated=self.simulated,
        )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
