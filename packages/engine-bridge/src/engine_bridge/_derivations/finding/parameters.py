"""The parameters behind a step's readings of the law. Used in the engine's processes."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from typing import Any

import numpy as np

from engine_bridge._derivations.steps import Parameter
from engine_bridge._derivations.wording import MONEY, evident_unit
from engine_bridge._engine import laws
from engine_bridge._engine.published import indexed_lines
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
            projected = path in indexed_lines(system, _table(leaf), year)
            citation, url = (None, None) if projected else _reference(leaf, path, year)
            yield Parameter(
                path=path,
                table=_table(leaf).name,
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


def _above(node: Any) -> Iterator[Any]:
    while node is not None:
        yield node
        node = node.parent


def _inherited(leaf: Any, field: str) -> Any:
    return next((n.metadata[field] for n in _above(leaf) if n.metadata.get(field)), None)


def _table(leaf: Any) -> Any:
    """The top of the file that holds the parameter."""
    files = [node for node in _above(leaf) if str(node.file_path).endswith(".yaml")]
    return files[-1] if files else leaf


def titled(leaf: Any) -> Any:
    """The parameter's table: the top of its file or, if that has no label, a part that has."""
    top = _table(leaf)
    within = [top, *reversed(list(takewhile(lambda node: node is not top, _above(leaf))))]
    return next((node for node in within if node.metadata.get("label")), top)


def unit_of(leaf: Any, path: str, value: float) -> str | None:
    """A scale gives the units of its brackets' thresholds, rates and amounts."""
    of_scale = _inherited(leaf, f"{path.rpartition('].')[2]}_unit") if "]." in path else None
    unit = leaf.metadata.get("unit") or of_scale or _inherited(leaf, "unit")
    return evident_unit(path, MONEY if unit == "currency_USD" else unit, value)


def label_of(leaf: Any, path: str) -> str:
    """The label of the parameter's table, and its line there."""
    top = titled(leaf)
    label = str(top.metadata.get("label") or " ".join(top.name.split(".")[-2:]))
    line = re.sub(r"\[(\d+)\]", lambda at: f".bracket {int(at[1]) + 1}", path[len(top.name) :])
    words = [part if len(part) == 2 else part.lower() for part in line.split(".") if part]
    return ", ".join([label, *words]).replace("_", " ")


def _reference(leaf: Any, path: str, year: int) -> tuple[str | None, str | None]:
    """The year's own source, or else the law itself, or else the latest form or notice."""
    given = _inherited(leaf, "reference") or []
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
