"""One run: all that can be refused first, then the trials, then the summary."""

import asyncio
import math
import os
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Literal, get_args
from urllib.parse import urlsplit

from boundary._errors import BoundaryError, RunIncomplete
from boundary._evidence.opening import opening_files
from boundary._evidence.privacy import quotable, refuse_private
from boundary._evidence.writer import FORMAT, EvidenceWriter
from boundary._protocols.protocol import Protocol
from boundary._protocols.reference import REFERENCE_MODEL
from boundary._protocols.schedule import Trial, make_schedule
from boundary._results.counting import summarise
from boundary._results.summary import Summary
from boundary._run.sending import TrialSender
from boundary._run.target import Target
from contracts import ModelCard, Provider, load_card

Behaviour = Literal["exact", "off-by-one", "lapsing", "refusing"]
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
    stop: asyncio.Event | None = None,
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
    stop
        Once it is set, nothing more is sent, and the replies in flight are awaited and kept.

    Raises
    ------
    RunIncomplete
        If the budget, the provider, `stop` or a full disk stopped the run.
    """
    root, card = Path(output), card or load_card(REFERENCE_MODEL)
    _check_options(root, budget_usd, workers, simulate)
    target = Target(protocol, card)
    if refuse_departures and target.departures:
        listed = [f"{departure.setting}: {departure.detail}" for departure in target.departures]
        raise BoundaryError("\n  ".join([f"{card.name} would depart from the protocol:", *listed]))
    trials = make_schedule(protocol)
    async with AsyncExitStack() as stack:
        if simulate:
            from boundary._run.simulation import scripted_server

            stand_in = stack.enter_context(scripted_server(trials, simulate))
            card = stand_in.card(card)
        provider = await stack.enter_async_context(Provider(card))
        endpoint = "the stand-in" if simulate else _server_of(provider.base_url)
        sender = TrialSender(
            target=target,
            simulated=bool(simulate),
            provider=provider,
            budget_usd=budget_usd,
            workers=workers,
            on_progress=on_progress,
            asked_to_stop=stop or asyncio.Event(),
        )
        # No folder is made if it is already plain that the run could not be used.
        sender.require_room(trials)
        opening = opening_files(protocol, target.described(endpoint), trials, bool(simulate))
        samples = {(trial.case.name, trial.value): trial for trial in trials}.values()
        refuse_private([*opening.items(), *(("A request", sender.request(t)) for t in samples)])
        evidence = EvidenceWriter(root, opening)
        await sender.send_all(evidence, trials)
        return _close(root, sender, evidence, trials)


def _close(
    root: Path, sender: TrialSender, evidence: EvidenceWriter, trials: Sequence[Trial]
) -> Summary:
    target = sender.target
    if len(evidence.receipts) == len(trials):
        summary = summarise(
            target.protocol,
            target.card.model_id,
            quotable(target.card.model_id),
            evidence.receipts,
            format=FORMAT,
            departures=target.departures,
            chain_head=evidence.head,
            **evidence.bound,
        )
        try:
            evidence.close(summary)
        except OSError as error:
            sender.stop(f"The summary could not be stored: {error.strerror}.")
        else:
            return summary
    message = (
        f"The run stopped after {len(evidence.receipts)} of {len(trials)} trials, which are in "
        f"{root}. {sender.stop_reason or sender.budget_advice(trials)}"
    )
    if sender.unstored:
        positions = ", ".join(map(str, sorted(sender.unstored)))
        message += f" These trials were paid for and could not be stored: {positions}."
    raise RunIncomplete(message)


def _check_options(root: Path, budget_usd: float | None, workers: int, simulate: object) -> None:
    if os.path.lexists(root):
        raise BoundaryError(f"{root} exists. Evidence goes into a new folder, and is not resumed.")
    if budget_usd is not None and not 0 <= budget_usd < math.inf:
        raise BoundaryError(f"The budget must be a number of dollars, not {budget_usd}.")
    if not 1 <= workers <= _MAX_WORKERS:
        raise BoundaryError(f"The number of workers must be from 1 to {_MAX_WORKERS}.")
    if simulate not in (None, *get_args(Behaviour)):
        raise BoundaryError(f"A simulated model is one of {', '.join(get_args(Behaviour))}.")


def _server_of(url: str) -> str:
    """The address without a password, or the path, where a gateway may keep an account's name."""
    address = urlsplit(url)
    return f"{address.scheme}://{address.netloc.rpartition('@')[2]}"
