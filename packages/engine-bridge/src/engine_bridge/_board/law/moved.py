"""The references that a change of law moves."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from engine_bridge._board.households import Household
from engine_bridge._board.oracle import agree, outputs_in
from engine_bridge._board.reading.provenance import StoredLaw
from engine_bridge._board.storage import files
from engine_bridge._board.storage.writing import json_bytes
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError

_AT_ONCE = 50


def law_files(households: Sequence[Household], calculator: Calculator) -> dict[str, bytes]:
    """`law.json` for households whose references this calculator gave; nothing without a law."""
    if calculator.law is None:
        return {}
    old: dict[str, dict[str, float]] = {}
    for _, scenario_id, key, value in _moved({"": calculator.law.values}, households, calculator):
        old.setdefault(scenario_id, {})[key] = value
    return {files.LAW: json_bytes(StoredLaw(calculator.law, old))}


def require_effect(
    households: Sequence[Household], calculator: Calculator, excluded: Collection[tuple[str, str]]
) -> None:
    """Refuse a change that moves no scored reference.

    Some parameters are read by no formula, and a model that applied such a change would be marked
    wrong. The lines of one table count as one change, since few boards have a use for them all.
    """
    idle: dict[str, list[str]] = {}
    for change in calculator.law.changes if calculator.law else ():
        idle.setdefault(change.table, []).append(change.path)
    for start in range(0, len(households), _AT_ONCE):
        some = households[start : start + _AT_ONCE]
        for table, scenario_id, key, _ in _moved(dict(idle), some, calculator):
            if (scenario_id, key) not in excluded:
                idle.pop(table, None)
        if not idle:
            return
    raise BoardError(
        f"The change to {', '.join(path for paths in idle.values() for path in paths)} moves no "
        f"scored reference of these {len(households):,} household(s), so nothing was written. "
        "Take it out of the law file, or add households that it affects."
    )


def _moved(
    changes: Mapping[str, Iterable[str]], households: Sequence[Household], calculator: Calculator
) -> Iterator[tuple[str, str, str, float]]:
    """What moves when each named group of parameters is put back as it was.

    Yields the group's name, the household's id, the output's key and its old value.
    """
    undone = [[{"path": path, "law": False} for path in own] for own in changes.values()]
    # A reference that a ruling replaced has its old value under that ruling too.
    cases = [
        (household, reading, [output for output, _ in run])
        for household in households
        for reading, run in groupby(
            ((each, household.reading_of(each.key)) for each in household.outputs), itemgetter(1)
        )
    ]
    found = calculator.what_if_many(
        (
            household.situation,
            [reading | {"parameters": [*reading.get("parameters", ()), *own]} for own in undone],
            sorted({output.variables[0] for output in household.outputs}),
        )
        for household, reading, _ in cases
    )
    for (household, _, outputs), evaluations in zip(cases, found, strict=True):
        for name, evaluation in zip(changes, evaluations, strict=True):
            old = outputs_in(evaluation, household, outputs)
            for each in outputs:
                if not agree(old[each.key], household.references[each.key], binary=each.binary):
                    yield name, household.id, each.key, old[each.key]
