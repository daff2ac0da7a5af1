"""The references that a change of law moves."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import attrs

from engine_bridge._board.households import Household
from engine_bridge._board.oracle import agree
from engine_bridge._board.outputs import Output
from engine_bridge._board.reading.law import StoredLaw
from engine_bridge._board.storage import files
from engine_bridge._board.storage.writing import json_bytes
from engine_bridge._calculator import Calculator
from engine_bridge._calls.call import Evaluation
from engine_bridge._errors import BoardError, EngineError

_AT_ONCE = 50


def law_files(households: Sequence[Household], calculator: Calculator) -> dict[str, bytes]:
    """`law.json` for households whose references this calculator gave; nothing without a law."""
    if calculator.law is None:
        return {}
    found = _without([calculator.law.values], households, calculator)
    old = {each.id: own for each, (own,) in zip(households, found, strict=True) if own}
    return {files.LAW: json_bytes(attrs.asdict(StoredLaw(calculator.law, old)))}


def require_effect(households: Sequence[Household], calculator: Calculator) -> None:
    """Refuse a change that moves no scored reference.

    Some parameters are read by no formula, and a model that applied such a change would be marked
    wrong. The lines of one table count as one change, since few boards have a use for them all.
    """
    idle: dict[str, list[str]] = {}
    for change in calculator.law.changes if calculator.law else ():
        idle.setdefault(change.table, []).append(change.path)
    for start in range(0, len(households), _AT_ONCE):
        some, tables = households[start : start + _AT_ONCE], list(idle)
        for household, found in zip(some, _without(idle.values(), some, calculator), strict=True):
            for table, old in zip(tables, found, strict=True):
                if old.keys() - household.excluded.keys():
                    idle.pop(table, None)
    if idle:
        raise BoardError(
            f"The change to {', '.join(path for paths in idle.values() for path in paths)} moves "
            f"no scored reference of these {len(households):,} household(s), so nothing was "
            "written. Take it out of the law file, or add households that it affects."
        )


def _without(
    changes: Iterable[Iterable[str]], households: Sequence[Household], calculator: Calculator
) -> list[list[dict[str, float]]]:
    """For each household, what moves when each group of parameters is put back as it was."""
    undone = [[{"path": path, "law": False} for path in own] for own in changes]
    moved: list[list[dict[str, float]]] = [[{} for _ in undone] for _ in households]
    # A reference that a ruling replaced has its old value under that ruling too.
    cases = [
        (household, own, reading, outputs)
        for household, own in zip(households, moved, strict=True)
        for reading, outputs in _by_reading(household)
    ]
    found = calculator.what_if_many(
        (
            household.situation,
            [reading | {"parameters": [*reading.get("parameters", ()), *own]} for own in undone],
            sorted({output.variables[0] for output in household.outputs}),
        )
        for household, _, reading, _ in cases
    )
    for (household, own, _, outputs), evaluations in zip(cases, found, strict=True):
        for old, before in zip(own, evaluations, strict=True):
            old.update(_moved(household, outputs, before))
    return moved


def _by_reading(household: Household) -> list[tuple[dict[str, Any], list[Output]]]:
    runs = groupby(household.outputs, lambda output: household.reading_of(output.key))
    return [(reading, list(outputs)) for reading, outputs in runs]


def _moved(
    household: Household, outputs: Iterable[Output], before: Evaluation
) -> Iterator[tuple[str, float]]:
    for output in outputs:
        if (value := output.read(before.values)) is None:
            cause = before.error or before.errors.get(output.variables[0], "no value")
            raise EngineError(f"The old law gives no {output.key} for {household.id}: {cause}")
        old = round(value, 2) + 0.0
        if not agree(old, household.references[output.key], binary=output.binary):
            yield output.key, old
