"""Reading a journal's lines, and what they say without a replay of any conversation."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import field, frozen

from contracts._errors import ContractsError
from contracts._journal.asked import converter
from contracts._journal.events import (
    EDITION,
    EVENT_TYPES,
    FORMAT,
    STANDING,
    Ended,
    Event,
    Failed,
    Replied,
    Sent,
    Started,
    Withdrawn,
)

HEADER = json.dumps({"journal": "contracts", "format": FORMAT}).encode() + b"\n"


@frozen(kw_only=True)
class Tally:
    """A journal in brief.

    Attributes
    ----------
    spent_usd
        Over all starts and tasks; None if the model has no price.
    budget_usd
        That of the last start that had one.
    start_times
        When the run was started, each time, in seconds since 1970.
    settings
        The fields of the last start's card and limits that shape a reply.
    record_fields
        Those of the last start, with the model's name.
    standing
        The ids of the tasks whose last record in the journal is of the model's own outcome.
    is_current
        Whether the journal's records are as this release would make them. If not, it has to be
        replayed. The next start brings it up to date.
    """

    spent_usd: float | None
    budget_usd: float | None
    start_times: tuple[float, ...]
    settings: Mapping[str, Any] = field(hash=False)
    record_fields: Mapping[str, Any] = field(hash=False)
    standing: frozenset[str]
    is_current: bool

    @property
    def starts(self) -> int:
        return len(self.start_times)


def tally_of(events: Iterable[Event]) -> Tally:
    starts: list[Started] = []
    costs, statuses = [], {}
    for event in with_lost_requests(events):
        if isinstance(event, Started):
            starts.append(event)
        elif isinstance(event, Replied | Failed):
            costs.append(event.cost_usd)
        elif isinstance(event, Ended):
            statuses[event.task] = event.record.get("status")
    budgets = [start.budget_usd for start in starts if start.budget_usd is not None]
    return Tally(
        spent_usd=total_cost(costs),
        budget_usd=budgets[-1] if budgets else None,
        start_times=tuple(start.time for start in starts),
        settings=starts[-1].settings if starts else {},
        record_fields=starts[-1].record_fields if starts else {},
        standing=frozenset(task for task, status in statuses.items() if status in STANDING),
        is_current=not starts or (starts[-1].format, starts[-1].edition) == (FORMAT, EDITION),
    )


def total_cost(costs: Iterable[float | None]) -> float | None:
    """The sum of the costs. An unknown one makes it unknown, not smaller."""
    total = 0.0
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return total


def with_lost_requests(events: Iterable[Event]) -> Iterator[Event]:
    """The events, with a failure for each request that was in flight when a start ended."""
    in_flight: dict[str, Sent] = {}
    for event in events:
        if isinstance(event, Started):
            yield from (sent.lost() for sent in in_flight.values())
            in_flight.clear()
        elif isinstance(event, Replied | Failed | Withdrawn):
            in_flight.pop(event.task, None)
        elif event.task in in_flight:
            yield in_flight.pop(event.task).lost()
        if isinstance(event, Sent):
            in_flight[event.task] = event
        yield event
    yield from (sent.lost() for sent in in_flight.values())


def read_events(path: Path) -> Iterator[Event]:
    """The events so far. It takes no lock and changes nothing, so a run may be under way."""
    numbered = [each for each in enumerate(whole_lines(path), start=1) if not each[1].isspace()]
    return (_event(line, number, path) for number, line in numbered[1:])


def whole_lines(path: Path) -> list[bytes]:
    """The journal's lines, with its header.

    A last line without its end was torn by a crash. Nothing acted on it, so it is left out.
    """
    try:
        with path.open("rb") as file:
            lines = file.readlines()
    except OSError as error:
        raise ContractsError(f"Cannot open the journal {path}: {error.strerror}.") from None
    header = next(filter(bytes.strip, lines), b"")
    if _is_torn(header) and HEADER.startswith(header.rstrip(b"\0")):
        return []
    match _json(header):
        case {"journal": "contracts", "format": int(version)} if version > FORMAT:
            raise ContractsError(
                f"The journal {path} has format {version}, and this release reads up to "
                f"{FORMAT}. Upgrade to go on with it."
            )
        case {"journal": "contracts", "format": int()}:
            return lines[:-1] if _is_torn(lines[-1]) else lines
    raise ContractsError(f"{path} is not a journal in UTF-8. It was left as it is.")


def _is_torn(line: bytes) -> bool:
    return not line.endswith(b"\n") and _json(line) is None


def _json(line: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(line)
    return None


def _event(line: bytes, number: int, path: Path) -> Event:
    try:
        fields = json.loads(line)
        event: Event = converter().structure(fields, EVENT_TYPES[fields["event"]])
    except (ValueError, LookupError, TypeError, RecursionError, ExceptionGroup):
        raise ContractsError(
            f"Line {number} of the journal {path} is damaged, so what was said and spent is "
            "unknown. Restore the file from a copy, or start in a new place."
        ) from None
    return event
