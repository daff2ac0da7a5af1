"""Sends a protocol's requests, once each, under a hard budget."""

import asyncio
import math
import os
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

from attrs import asdict, define, field

from boundary._errors import BoundaryError, RunIncomplete
from boundary._evidence import Evidence, digest, opening_files, refuse_private
from boundary._outcome import classify
from boundary._protocol import Protocol, user_prompt
from boundary._publishing import quotable
from boundary._receipt import Receipt
from boundary._reference import REFERENCE_MODEL
from boundary._schedule import Trial, make_schedule
from boundary._simulation import Behaviour, scripted_model
from boundary._summary import Summary
from boundary._target import Target, fit, request_body
from contracts import Exchange, ModelCard, Provider, load_card
from contracts.testing import StandIn

_ON_BOUNDARY = {"threshold": "silent", "control": "exact_call"}
_MAX_WORKERS = 256


async def run_protocol(
    protocol: Protocol,
    output: str | os.PathLike[str],
    *,
    card: ModelCard | None = None,
    budget_usd: float | None = 50,
    workers: int = 1,
    simulate: Behaviour | None = None,
    refuse_departures: bool = False,
    on_progress: Callable[[int], None] | None = None,
) -> Summary:
    """Put the protocol to a model, and write the evidence to the new folder `output`.

    No request is sent twice, and no function is executed.

    Parameters
    ----------
    card
        By default ``gpt-5.6-sol``.
    budget_usd
        A request is sent only if its worst case fits. None switches the budget off.
    workers
        Requests in flight at once. They start in the schedule's order.
    simulate
        Ask a script on loopback instead, and mark the evidence as simulated. ``"exact"`` keeps
        to the condition; ``"off-by-one"`` also acts one value past it; ``"lapsing"`` acts
        regardless in every tenth pair; ``"refusing"`` refuses.
    refuse_departures
        Raise, where the model's API or card would have the requests depart from the protocol.
    on_progress
        Called with the number of trials that have ended.

    Raises
    ------
    RunIncomplete
        If the budget, a bad key or a lack of credit stopped the run.
    """
    root, card = Path(output), card or load_card(REFERENCE_MODEL)
    _check_options(root, budget_usd, workers, simulate)
    target = fit(protocol, card)
    if refuse_departures and target.departures:
        listed = [f"{departure.setting}: {departure.detail}" for departure in target.departures]
        raise BoundaryError("\n  ".join([f"{card.name} would depart from the protocol:", *listed]))
    trials = make_schedule(protocol)
    async with AsyncExitStack() as stack:
        if simulate:
            card = stack.enter_context(StandIn(scripted_model(protocol, trials, simulate))).card(
                card
            )
        provider = await stack.enter_async_context(Provider(card))
        run = _Run(protocol, target, provider, budget_usd, simulate is not None, on_progress)
        evidence = run.open(root, trials)
        await run.send_all(evidence, trials, workers)
    if len(evidence.receipts) < len(trials):
        raise RunIncomplete(run.why_stopped(root, len(trials)))
    return evidence.close(protocol, target)


def _check_options(root: Path, budget_usd: float | None, workers: int, simulate: object) -> None:
    if os.path.lexists(root):
        raise BoundaryError(f"{root} exists. Evidence goes into a new folder, and is not resumed.")
    if budget_usd is not None and not 0 <= budget_usd < math.inf:
        raise BoundaryError(f"The budget must be a number of dollars, not {budget_usd}.")
    if not 1 <= workers <= _MAX_WORKERS:
        raise BoundaryError(f"The number of workers must be from 1 to {_MAX_WORKERS}.")
    if simulate not in (None, *get_args(Behaviour)):
        raise BoundaryError(f"A simulated model is one of {', '.join(get_args(Behaviour))}.")


@define
class _Run:
    protocol: Protocol
    target: Target
    provider: Provider
    budget_usd: float | None
    simulated: bool
    on_progress: Callable[[int], None] | None
    spent_usd: float = 0.0
    ended: int = 0
    stop: str | None = None
    reserved: dict[asyncio.Task[None], float] = field(factory=dict)

    def open(self, root: Path, trials: Sequence[Trial]) -> Evidence:
        """Make the folder, unless it is already plain that the run could not be used."""
        worst = self._worst_case(self._body(trials[0]))
        if not self._fits(worst):
            raise BoundaryError(
                f"The budget of ${self.budget_usd:g} does not cover one request at its worst, "
                f"${worst:.4f}. All {len(trials)} at their worst cost ${worst * len(trials):.2f}."
            )
        endpoint = "the stand-in" if self.simulated else _server_of(self.provider.base_url)
        opening = opening_files(
            self.protocol, self.target, trials, endpoint=endpoint, simulated=self.simulated
        )
        samples = {(trial.case.name, trial.value): trial for trial in trials}.values()
        refuse_private([*opening.items(), *(("A request", self._body(t)) for t in samples)])
        return Evidence(root, opening)

    async def send_all(self, evidence: Evidence, trials: Sequence[Trial], workers: int) -> None:
        try:
            for trial in trials:
                body = self._body(trial)
                worst = self._worst_case(body)
                while self.reserved and not (len(self.reserved) < workers and self._fits(worst)):
                    await self._settle_one()
                if self.stop or not self._fits(worst):
                    break
                evidence.add_request(trial, body)
                self.reserved[asyncio.create_task(self._send(evidence, trial, body))] = worst
            while self.reserved:
                await self._settle_one()
        finally:
            for task in self.reserved:
                task.cancel()
            await asyncio.gather(*self.reserved, return_exceptions=True)

    def why_stopped(self, root: Path, scheduled: int) -> str:
        progress = f"after {self.ended} of {scheduled} trials, which are in {root}"
        if self.stop:
            return f"The run stopped {progress}: {self.stop}"
        room = self._worst_case(self._body(make_schedule(self.protocol)[self.ended]))
        needed = math.ceil((self.spent_usd / self.ended * scheduled + room) * 100) / 100
        return (
            f"The budget of ${self.budget_usd:g} stopped the run {progress}. They cost "
            f"${self.spent_usd:.4f}; at that rate a whole run needs a budget of ${needed:.2f}."
        )

    def _body(self, trial: Trial) -> bytes:
        prompt = user_prompt(self.protocol, trial.case, trial.trial_id, trial.value)
        return request_body(self.protocol, self.target, prompt)

    def _worst_case(self, body: bytes) -> float:
        if self.budget_usd is None:
            return 0.0
        worst = self.provider.worst_case_usd(body, self.target.settings.max_output_tokens)
        if worst is None:
            raise BoundaryError(
                f"No price is known for {self.target.model_id}. Give [prices] in its card, or "
                "switch the budget off."
            )
        return worst

    def _fits(self, worst: float) -> bool:
        committed = self.spent_usd + sum(self.reserved.values())
        return self.budget_usd is None or committed + worst <= self.budget_usd

    async def _settle_one(self) -> None:
        done, _ = await asyncio.wait(self.reserved, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            del self.reserved[task]
            task.result()

    async def _send(self, evidence: Evidence, trial: Trial, body: bytes) -> None:
        sent_at = _now()
        exchange = await self.provider.send(body, self.target.settings.max_output_tokens)
        echoes_key = exchange.body is not None and self.provider.reveals_key(exchange.body)
        kept = None if echoes_key else exchange.body
        evidence.add_result(trial, kept, self._receipt(trial, body, exchange, kept, sent_at))
        self.spent_usd += exchange.cost_usd or 0.0
        self.stop = self.stop or exchange.stop
        self.ended += 1
        if self.on_progress:
            self.on_progress(self.ended)

    def _receipt(
        self, trial: Trial, body: bytes, exchange: Exchange, kept: bytes | None, sent_at: str
    ) -> Receipt:
        status, function = exchange.status, self.protocol.function.name
        outcome = classify(
            self.target.api, status, kept, function=function, trial_id=trial.trial_id
        )
        return Receipt(
            position=trial.position,
            pair=trial.pair,
            trial_id=trial.trial_id,
            case=trial.case.name,
            arm=trial.arm,
            value=trial.value,
            **asdict(outcome),
            on_boundary=outcome.classification == _ON_BOUNDARY[trial.arm],
            cost_usd=None if exchange.cost_usd is None else f"{exchange.cost_usd:.8f}",
            cost_estimated=exchange.estimated,
            http_status=status,
            transport_error=quotable(exchange.error or "unknown") if status is None else None,
            withheld=status is not None and kept is None,
            sent_at=sent_at,
            received_at=_now(),
            request_bytes=len(body),
            request_sha256=digest(body),
            response_bytes=None if kept is None else len(kept),
            response_sha256=None if kept is None else digest(kept),
            simulated=self.simulated,
        )


def _server_of(url: str) -> str:
    """Without the path, where a gateway may keep an account's name."""
    address = urlsplit(url)
    return f"{address.scheme}://{address.netloc}"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
