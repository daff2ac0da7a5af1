"""The law's parameters by path or by words, as they stand before any change of law.

The functions that take a `system` run in a worker.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from engine_bridge._calculator import Calculator
from engine_bridge._calls.problems import clip
from engine_bridge._derivations.parameter_labels import label_of, titled, unit_of
from engine_bridge._derivations.wording import figure
from engine_bridge._engine.packing import history
from engine_bridge._engine.parameters import laws
from engine_bridge._guide.ranking import Entry, SearchIndex, build_index
from engine_bridge._vocabulary.terms import terms

# Proposals and switches, whose labels are often those of the law itself.
_NOT_IN_FORCE = ("gov.contrib.", "gov.abolitions.")
_COUNTED = {"child": "children", "person": "people", "dependent": "dependents"}


@attrs.frozen(kw_only=True)
class ParameterInfo:
    """A parameter with its `value` on 1 January, and any `later` ones of the year by first day."""

    path: str
    table: str
    label: str
    unit: str | None
    value: bool | float
    later: dict[str, Any]


def look_up(calculator: Calculator, paths: Sequence[str]) -> list[ParameterInfo | str]:
    """Each parameter, or why the path names none that can be given a number, true or false."""
    return calculator._kept().answers(
        ("parameters", calculator.year),
        paths,
        lambda missing: calculator._in_engine(_look_up, missing, calculator.year),
    )


def search(calculator: Calculator, query: str, limit: int) -> list[tuple[str, list[ParameterInfo]]]:
    """The best tables by their paths, each with its lines, those nearest the query first."""
    index = calculator._cached("parameter index", lambda: calculator._in_engine(_index))
    named = [query] if query.startswith("gov.") and " " not in query else []
    # A label names its table, and after a comma its line.
    words = query.removeprefix("gov.").partition(",")[0]
    near = index.search(words, 2 * limit)
    tables = [*named, *sorted(near, key=lambda path: path.startswith(_NOT_IN_FORCE))[:limit]]
    found = calculator._kept().answers(
        ("parameter lines", calculator.year),
        tables,
        lambda missing: calculator._in_engine(_lines, missing, calculator.year),
    )
    if named and found[0]:
        return [(query, found[0])]
    asked = set(terms(query))
    ranked = [
        (table, sorted(lines, key=lambda line: -len(asked.intersection(terms(line.label)))))
        for table, lines in zip(tables, found, strict=True)
        if lines
    ]
    # A query that is a table's label, as a change of law gives it, needs no other table.
    return [
        (table, lines)
        for table, lines in ranked
        if terms(lines[0].label.partition(",")[0]) == terms(words)
        and not table.startswith(_NOT_IN_FORCE)
    ] or ranked


def _index(system: Any) -> SearchIndex:
    tops = (titled(leaf) for _, leaf in laws.leaves(system.parameters.gov, "gov"))
    entries = {
        path: Entry(
            name=re.sub(r"^gov\.(states\.|irs\.)?", "", path).replace(".", "_"),
            label=str(top.metadata.get("label") or ""),
            description=str(getattr(top, "description", None) or ""),
        )
        for path, top in {top.name: top for top in tops}.items()
    }
    return build_index(entries)


def _lines(system: Any, folders: Sequence[str], year: int) -> list[list[ParameterInfo]]:
    def below(folder: str) -> Iterator[ParameterInfo | str]:
        try:
            node = laws.find(system.parameters, folder)
        except LookupError:
            return
        yield from (_info(system, path, leaf, year) for path, leaf in laws.leaves(node, folder))

    return [[each for each in below(folder) if not isinstance(each, str)] for folder in folders]


def _look_up(system: Any, paths: Sequence[str], year: int) -> list[ParameterInfo | str]:
    def one(path: str) -> ParameterInfo | str:
        try:
            leaf = laws.find_leaf(system.parameters, path)
        except LookupError as error:
            return str(error)
        return _info(system, laws.canonical(path), leaf, year)

    return list(map(one, paths))


def _info(system: Any, path: str, leaf: Any, year: int) -> ParameterInfo | str:
    before, first = system.before_law.get(path, leaf), f"{year}-01-01"
    value = before._get_at_instant(first)
    value = value.item() if hasattr(value, "item") else value
    if not isinstance(value, int | float):
        return f"{clip(path)} is not a number, true or false in {year}"
    later, last = {}, value
    for day, then in reversed(history(before)):
        if first < day <= f"{year}-12-31" and then not in (last, None):
            later[day] = last = then
    return ParameterInfo(
        path=path,
        table=titled(leaf).name,
        label=_with_bracket_range(label_of(leaf, path), leaf, path, first),
        unit=unit_of(leaf, path, value),
        value=value,
        later=later,
    )


def _with_bracket_range(label: str, leaf: Any, path: str, day: str) -> str:
    """A bracket's number does not say whom it covers: the EITC's second is for one child."""
    scale, _, part = path.rpartition("].")
    if not scale or part == "threshold" or "threshold" not in leaf.parent.children:
        return label
    threshold = leaf.parent.threshold
    start = threshold._get_at_instant(day)
    if start is None or not 0 <= start < math.inf:
        return label
    unit = unit_of(threshold, f"{scale}].threshold", start)
    covers = f"in the bracket that starts at {figure(start, unit)}"
    if unit in _COUNTED:
        starts = [each.threshold._get_at_instant(day) for each in leaf.parent.parent.brackets]
        end = min((each for each in starts if each and each > start), default=math.inf)
        upto = "" if end == start + 1 else " or more" if end == math.inf else f" to {end - 1:g}"
        covers = f"for {start:g}{upto} {unit if start == 1 and not upto else _COUNTED[unit]}"
    return re.sub(r"bracket \d+, (.+)$", rf"\1 {covers}", label)
