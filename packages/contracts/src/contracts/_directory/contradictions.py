"""Where a run's manifests and prompts depart from the journal's lines that they restate."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import define, field

from contracts._directory.run import RunDirectory
from contracts._run.journal.asked import from_description, task_digest
from contracts._run.journal.events import Begun, Started
from contracts._run.journal.file import read_events

_OF_A_TOOL = ("name", "description", "parameters")


@define
class _Start:
    event: Started
    begun: list[Begun] = field(factory=list)


def contradictions(run: RunDirectory) -> list[str]:
    """A sentence for each. An honest directory has none."""
    starts: list[_Start] = []
    for event in read_events(run.journal):
        if isinstance(event, Started):
            starts.append(_Start(event))
        elif isinstance(event, Begun) and starts:
            starts[-1].begun.append(event)
    misquoted = (
        f"{run.journal} holds a prompt for {begun.task} that does not fit its digest."
        for start in starts
        for begun in start.begun
        if begun.asked and task_digest(from_description(begun.task, begun.asked)) != begun.digest
    )
    return [*misquoted, *_of_manifests(run, starts)]


def _of_manifests(run: RunDirectory, starts: Sequence[_Start]) -> Iterator[str]:
    manifests = run.stored_manifests()
    unclaimed = dict(enumerate(starts, 1))
    # A manifest without a number is taken for that of its place in time.
    for place, (path, manifest) in enumerate(manifests.items(), 1):
        start = unclaimed.pop(manifest.get("start") or place, None)
        if start is None:
            yield f"{path} is the manifest of no start in the journal."
        elif wrong := list(_departures(manifest, start)):
            yield f"{path} contradicts the journal in {', '.join(wrong)}."


def _departures(manifest: Mapping[str, Any], start: _Start) -> Iterator[str]:
    event, card = start.event, manifest.get("card", {})
    stated = {**card, **manifest.get("limits", {}), **manifest}
    stated["board_identity"] = manifest.get("board", {}).get("identity")
    yield from (name for name, value in event.settings.items() if stated.get(name) != value)
    held = {**event.record_fields, "budget_usd": event.budget_usd, "server": event.server}
    yield from (name for name, value in held.items() if stated.get(name, value) != value)
    if card.get("name") != manifest.get("model"):
        yield "the model's name"
    if not {each.task for each in start.begun} <= set(manifest.get("scenarios", ())):
        yield "scenarios"
    offered = {
        _as_text({name: tool[name] for name in _OF_A_TOOL})
        for each in start.begun
        for tool in (each.asked or {}).get("tools", ())
    }
    is_described = any(each.asked for each in start.begun)
    if is_described and offered != set(map(_as_text, manifest.get("tools", ()))):
        yield "tools"


def _as_text(value: object) -> str:
    return json.dumps(value, sort_keys=True)
