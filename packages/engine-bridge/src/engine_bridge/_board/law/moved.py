"""The references that a change of law moves."""

from collections.abc import Iterable, Sequence

import attrs

from engine_bridge._board.households import Household
from engine_bridge._board.oracle import agree
from engine_bridge._board.reading.law import StoredLaw
from engine_bridge._board.storage import files
from engine_bridge._board.storage.writing import json_bytes
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError, EngineError

_AT_ONCE = 50


def law_files(households: Sequence[Household], calculator: Calculator) -> dict[str, bytes]:
    """`law.json` for households whose references this calculator gave; nothing without a law."""
    if calculator.law is None:
        return {}
    found = _without(calculator.law.values, households, calculator)
    old = {each.id: own for each, own in zip(households, found, strict=True) if own}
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
        some = households[start : start + _AT_ONCE]
        for table, paths in list(idle.items()):
            moved = zip(some, _without(paths, some, calculator), strict=True)
            if any(old.keys() - each.excluded.keys() for each, old in moved):
                del idle[table]
    if idle:
        raise BoardError(
            f"The change to {', '.join(path for paths in idle.values() for path in paths)} moves "
            f"no scored reference of these {len(households):,} household(s), so nothing was "
            "written. Take it out of the law file, or add households that it affects."
        )


def _without(
    paths: Iterable[str], households: Sequence[Household], calculator: Calculator
) -> list[dict[str, float]]:
    """Each household's outputs with those parameters as they were, where that is no hit."""
    undone = [{"parameters": [{"path": path, "law": False} for path in paths]}]
    variables = sorted({output.variables[0] for each in households for output in each.outputs})
    found = calculator.what_if_many((each.situation, undone, variables) for each in households)
    moved: list[dict[str, float]] = []
    for household, (before,) in zip(households, found, strict=True):
        moved.append({})
        for output in household.outputs:
            if (value := output.read(before.values)) is None:
                cause = before.error or before.errors.get(output.variables[0], "no value")
                raise EngineError(f"The old law gives no {output.key} for {household.id}: {cause}")
            if not agree(round(value, 2), household.references[output.key], binary=output.binary):
                moved[-1][output.key] = round(value, 2) + 0.0
    return moved
