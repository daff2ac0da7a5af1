"""Holding records to the journal, which is their source.

A record is a file that anyone can edit, delete or restore from an old copy. The journal's line that
ends a household repeats its status and answers, so they can be checked here without replaying the
conversation. Where the two disagree the journal's are used: leaving the household out would let an
edit raise the score by removing a miss.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from diagnose._records.record import Record, RunError, read_record
from diagnose._wording import listed

_TASK = re.compile(rb'"task": ?("(?:[^"\\]|\\.)*")')
_BEGUN = re.compile(rb'\{"event": ?"begun"')
_WHOSE = ("model", "arm", "given_label", "explained_by", "prompt_source", "simulated")
_FROM_THE_JOURNAL = ("status", "predictions", "explanations")


@attrs.frozen
class Checked:
    """`unchecked` names the households whose lines are too old to repeat their outcome."""

    records: tuple[Record, ...]
    edited: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()


def check_records(journal: Path, records: Mapping[str, Record]) -> Checked:
    if not journal.is_file():
        return Checked(tuple(records.values()))
    outcomes, old = _read_outcomes(journal)
    unended = [id for id, r in records.items() if r.stands and not outcomes.get(id)]
    if lost := [id for id in unended if id not in old]:
        raise RunError(
            f"{journal} is older than the records beside it: it lacks the end of {listed(lost)}. "
            "Put the newer journal back."
        )
    true, edited = dict(records), []
    for id, outcome in outcomes.items():
        if outcome is None or not (changed := _changed(records.get(id), outcome)):
            continue
        told = read_record({**outcome, "scenario_id": id})
        if id in records:
            true[id] = attrs.evolve(records[id], **{name: getattr(told, name) for name in changed})
            edited.append(
                f"The record of {id} differs from the journal in its {listed(changed)}. "
                "The journal's are scored."
            )
        else:
            sibling = next(iter(records.values()))
            true[id] = attrs.evolve(told, **{name: getattr(sibling, name) for name in _WHOSE})
            edited.append(f"The record of {id} is missing. The journal's answers are scored.")
    return Checked(tuple(true.values()), tuple(edited), tuple(unended))


def _changed(record: Record | None, outcome: Mapping[str, Any]) -> list[str]:
    return [
        name
        for name in _FROM_THE_JOURNAL
        if record is None or _given(getattr(record, name)) != _given(outcome.get(name) or {})
    ]


def _given(field: object) -> object:
    if isinstance(field, Mapping):
        return {key: value for key, value in field.items() if value is not None}
    return field


def _read_outcomes(journal: Path) -> tuple[dict[str, dict[str, Any] | None], set[str]]:
    """Each household's outcome, None until it ends; and those begun by the first release."""
    last: dict[bytes, bytes] = {}
    begun: dict[bytes, bytes] = {}
    with journal.open("rb") as lines:
        # Most lines are long replies, so only those that matter are parsed. A line with no end is
        # one that a crash cut short.
        for line in lines:
            if line.endswith(b"\n") and (task := _TASK.search(line, 0, 2000)):
                last[task[1]] = line
                if _BEGUN.match(line):
                    begun[task[1]] = line
    try:
        outcomes = {json.loads(id): json.loads(line).get("outcome") for id, line in last.items()}
        old = {json.loads(id) for id, line in begun.items() if not json.loads(line).get("asked")}
    except ValueError as error:
        raise RunError(f"{journal} is damaged: {error}") from error
    return outcomes, old
