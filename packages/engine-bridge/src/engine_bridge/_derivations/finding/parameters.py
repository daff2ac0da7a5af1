"""The parameters behind a step's readings of the law. Used in the engine's processes."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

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


def parameters_read(
    system: Any,
    reads: Mapping[str, tuple[str, Any]],
    year: int,
    facts: frozenset[str],
    bears: Callable[[str, Any, float], bool] | None,
) -> Iterator[Parameter]:
    """`facts` are the choices that hold for the household, such as its state and filing status."""
    for folder, (date, read) in reads.items():
        if not date[:4].isdigit() or isinstance(read, list | bool | str):
            continue
        try:
            node = laws.find(system.parameters, folder)
        except LookupError:
            continue
        for path, leaf, value in _lines(node, folder, date, read, facts):
            plain = system.before_conventions.get(path)
            changed = path in system.before_law
            projected = not changed and path in indexed_lines(system, file_top(leaf), year)
            citation, url = (None, None) if projected else _reference(leaf, path, year)
            if changed:
                citation, url = "the change of law", None
            yield Parameter(
                path=path,
                table=file_top(leaf).name,
                label=label_of(leaf, path),
                value=value,
                unit=unit_of(leaf, path, value),
                citation=citation,
                url=url,
                convention=plain is not None,
                projected=projected,
                bears=bears is not None and bears(path, leaf, value),
                earlier=_earlier(leaf, value, year),
            )


def _lines(
    node: Any, folder: str, date: str, read: Any, facts: frozenset[str]
) -> list[tuple[str, Any, float]]:
    """A look-up in a table is traced to the table alone, so its line is found by its value."""
    if not (laws.is_leaf(node) or isinstance(read, np.ndarray | dict | int | float)):
        return []
    lines = ((path, leaf, leaf(date)) for path, leaf in laws.leaves(node, folder))
    numbers = [(path, leaf, value) for path, leaf, value in lines if _is_number(value)]
    if laws.is_leaf(node) or isinstance(read, dict):
        return numbers
    found = []
    for value in set(np.ravel(read).tolist()):
        alike = [line for line in numbers if line[2] == value]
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
