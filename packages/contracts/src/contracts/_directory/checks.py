"""Holds what a run's files restate against its source: costs, prompts' digests and manifests."""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from contracts._cards.access import home_of
from contracts._cards.card import ModelCard
from contracts._cards.rules import is_base_url
from contracts._directory.run import RunDirectory
from contracts._journal.asked import from_description, task_digest
from contracts._journal.events import Begun, Failed, Replied, Sent, Started
from contracts._journal.reading import read_events
from contracts._legacy import cost_in_format_1
from contracts._prices.pricing import pricing_for

_OF_A_TOOL = ("name", "description", "parameters")
_SHAPE_A_PRICE = ("api", "model_id", "vendor", "extra", "prices", "request_fee_usd")


def contradictions(run: RunDirectory) -> list[str]:
    """A sentence for each manifest or prompt that departs from the journal. Honest ones do not."""
    problems = []
    starts: dict[int, tuple[Started, list[Begun]]] = {}
    for event in read_events(run.journal):
        if isinstance(event, Started):
            starts[len(starts) + 1] = event, []
        elif isinstance(event, Begun) and starts:
            starts[len(starts)][1].append(event)
            name, asked = event.task, event.asked
            if asked and task_digest(from_description(name, asked)) != event.digest:
                problems.append(
                    f"{run.journal} holds a prompt for {name} that does not fit its digest."
                )
    # A manifest without a number is taken for that of its place in time.
    for place, (path, manifest) in enumerate(run.stored_manifests().items(), 1):
        start = starts.pop(manifest.get("start") or place, None)
        if start is None:
            problems.append(f"{path} is the manifest of no start in the journal.")
        elif wrong := list(_departures(manifest, *start)):
            problems.append(f"{path} contradicts the journal in {', '.join(wrong)}.")
    return problems


def _departures(manifest: Mapping[str, Any], start: Started, begun: list[Begun]) -> Iterator[str]:
    card = manifest.get("card", {})
    stated = {**card, **manifest.get("limits", {}), **manifest}
    stated["board_identity"] = manifest.get("board", {}).get("identity")
    yield from (name for name, value in start.settings.items() if stated.get(name) != value)
    held = {**start.record_fields, "budget_usd": start.budget_usd, "server": start.server}
    yield from (name for name, value in held.items() if stated.get(name, value) != value)
    if card.get("name") != manifest.get("model"):
        yield "the model's name"
    if not {each.task for each in begun} <= set(manifest.get("scenarios", ())):
        yield "scenarios"
    described = [each.asked for each in begun if each.asked]
    tools = (tool for asked in described for tool in asked.get("tools", ()))
    offered = {_as_text({name: tool[name] for name in _OF_A_TOOL}) for tool in tools}
    if described and offered != set(map(_as_text, manifest.get("tools", ()))):
        yield "tools"


def _as_text(value: object) -> str:
    return json.dumps(value, sort_keys=True)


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
