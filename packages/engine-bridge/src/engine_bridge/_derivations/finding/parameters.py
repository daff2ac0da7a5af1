"""The parameters behind a step's readings of the law. Used in the engine's processes."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

import attrs
import numpy as np

from engine_bridge._derivations.parameter_labels import file_top, inherited, label_of, unit_of
from engine_bridge._derivations.steps import Parameter
from engine_bridge._engine.parameters import laws
from engine_bridge._engine.parameters.published import indexed_lines
from engine_bridge._vocabulary import STATE_NAMES

_EARLIER_VALUES = 3
_EARLIER_YEARS = 10
_YEAR = re.compile(r"(?<![0-9§])(?<!§ )20[0-9]{2}(?![0-9])")
# More lines than this with one value are a table by county or the like.
_MOST_ALIKE = 120
# Households read mostly the same parameters, so what is found of them is kept.
_KEPT = 8192


def parameters_read(
    system: Any,
    reads: Mapping[str, tuple[str, Any]],
    year: int,
    facts: frozenset[str],
    bears: Callable[[str, float], bool] | None,
) -> Iterator[Parameter]:
    """`facts` are the choices that hold for the household, such as its state and filing status."""
    for folder, (date, read) in reads.items():
        if not date[:4].isdigit() or isinstance(read, list | bool | str):
            continue
        for path, value in _lines(system, folder, date, read, facts):
            parameter = _described(system, path, value, year)
            yield attrs.evolve(parameter, bears=True) if bears and bears(path, value) else parameter


@lru_cache(maxsize=_KEPT, typed=True)
def _described(system: Any, path: str, value: float, year: int) -> Parameter:
    leaf = laws.find(system.parameters, path)
    changed, table = path in system.before_law, file_top(leaf)
    projected = not changed and path in _indexed(system, table.name, year)
    citation, url = (None, None) if projected else _reference(leaf, path, year)
    if changed:
        citation, url = "the change of law", None
    return Parameter(
        path=path,
        table=table.name,
        label=label_of(leaf, path),
        value=value,
        unit=unit_of(leaf, path, value),
        citation=citation,
        url=url,
        convention=path in system.before_conventions,
        projected=projected,
        bears=False,
        earlier=_earlier(leaf, value, year),
    )


@lru_cache(maxsize=_KEPT)
def _indexed(system: Any, table: str, year: int) -> Collection[str]:
    return indexed_lines(system, laws.find(system.parameters, table), year)


@lru_cache(maxsize=_KEPT)
def _numbers(system: Any, folder: str, date: str) -> list[tuple[str, float]]:
    """The path and value of each number at or below a path."""
    leaves = laws.leaves(laws.find(system.parameters, folder), folder)
    return [(path, value) for path, leaf in leaves if _is_number(value := leaf(date))]


def _lines(
    system: Any, folder: str, date: str, read: Any, facts: frozenset[str]
) -> list[tuple[str, float]]:
    """A look-up in a table is traced to the table alone, so its line is found by its value."""
    try:
        is_leaf = laws.is_leaf(laws.find(system.parameters, folder))
    except LookupError:
        return []
    if is_leaf or isinstance(read, dict):
        return _numbers(system, folder, date)
    if not isinstance(read, np.ndarray | int | float):
        return []
    found = []
    for value in set(np.ravel(read).tolist()):
        alike = [line for line in _numbers(system, folder, date) if line[1] == value]
        fits = [len(facts.intersection(line[0][len(folder) :].split("."))) for line in alike]
        best = [line for line, fit in zip(alike, fits, strict=True) if fit == max(fits)]
        found += best if len(best) <= _MOST_ALIKE else []
    return found


def _earlier(leaf: Any, value: float, year: int) -> dict[int, float]:
    found: dict[int, float] = {}
    for past in range(year - 1, year - 1 - _EARLIER_YEARS, -1):
        then = leaf._get_at_instant(f"{past}-01-01")
        if _is_number(then) and then not in (value, *found.values()):
            found[past] = then
            if len(found) == _EARLIER_VALUES:
                break
    return found


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _reference(leaf: Any, path: str, year: int) -> tuple[str | None, str | None]:
    """The year's own source, or else the law itself, or else the latest form or notice."""
    given = inherited(leaf, "reference") or []
    found = []
    for each in given if isinstance(given, list) else [given]:
        title, url = (
            (each.get("title"), each.get("href")) if isinstance(each, dict) else (each, each)
        )
        title = " ".join(str(title or url).split())
        named = max(map(int, _YEAR.findall(title)), default=year - 0.5)
        found.append((abs(year - named), title, str(url) if "://" in str(url) else None))
    if state := next((STATE_NAMES[part] for part in path.split(".") if part in STATE_NAMES), None):
        # A table by state cites many states' sources, after the one for all of them.
        found = [each for each in found if state in each[1]] or found[:1]
    return min(found, key=lambda each: each[0])[1:] if found else (None, None)
