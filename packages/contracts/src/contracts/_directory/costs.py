"""Holds each cost in a journal against the usage and the prices that it came from."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from contracts._cards.access import home_of
from contracts._cards.card import ModelCard
from contracts._cards.prices import pricing_for
from contracts._cards.rules import is_base_url
from contracts._legacy import cost_in_format_1
from contracts._run.journal.events import Failed, Replied, Sent, Started
from contracts._run.journal.file import read_events

_SHAPE_A_PRICE = ("api", "model_id", "vendor", "extra", "prices", "request_fee_usd")


def cost_problems(path: str | os.PathLike[str], cards: Sequence[Mapping[str, Any]]) -> list[str]:
    """A sentence for each cost in the journal that does not follow from what is stored beside it.

    `cards` are those of the run's starts, as their manifests hold them. A cost stands if one of
    them gives it. Listed prices are those of the installed genai-prices, for the request's date.
    """
    problems = []
    sent: dict[str, Sent] = {}
    for event in read_events(Path(path)):
        if isinstance(event, Started):
            start, started_with = event, [_card(fields, event.server) for fields in cards]
            pricings = [(card, pricing_for(card)) for card in dict.fromkeys(started_with)]
        elif isinstance(event, Sent):
            sent[event.task] = event
        elif isinstance(event, Replied | Failed) and (request := sent.pop(event.task, None)):
            usage = event.reply.usage if isinstance(event, Replied) else None
            if usage and not usage.estimated:
                right = [each.cost(usage, request.time) if each else None for _, each in pricings]
                if start.format == 1:
                    right += [cost_in_format_1(card, usage, request.time) for card, _ in pricings]
                follows = any(_is_close(event.cost_usd, cost) for cost in right)
            else:
                is_held = isinstance(event, Replied) or event.unsettled
                follows = not is_held or (event.cost_usd or 0) >= (request.worst_usd or 0)
            if not follows:
                problems.append(
                    f"A request of {event.task} is counted at {event.cost_usd} dollars, which "
                    "does not follow from its usage and the model's prices."
                )
    return problems


def _card(fields: Mapping[str, Any], server: str | None) -> ModelCard:
    """Enough of a stored card to price its requests, whatever this machine's environment says."""
    card = ModelCard(name="stored", **{k: fields[k] for k in _SHAPE_A_PRICE if k in fields})
    addresses = (fields.get("base_url"), server, home_of(card).base_url)
    return evolve(card, base_url=next(filter(is_base_url, addresses)))


def _is_close(stored: float | None, right: float | None) -> bool:
    if stored is None or right is None:
        return stored is right
    return math.isclose(stored, right, rel_tol=1e-9, abs_tol=1e-12)
