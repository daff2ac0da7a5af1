"""A what-if as JSON, checked and turned into a value.

{"steps": [{"variable": "standard_deduction", "value": 15000}],
 "parameters": [{"path": "gov.irs.credits.eitc", "year": 2025}]}
"""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from engine_bridge._calls.inputs import PERIOD, read_input
from engine_bridge._calls.problems import Problems, clip
from engine_bridge._calls.variables import (
    PLURALS,
    Catalogue,
    Situation,
    Value,
    bare_period,
    needs_solitude,
)

_LARGEST = 1e38


@attrs.frozen
class ForcedStep:
    variable: str
    value: Value
    #: The place of a person or unit among those of the variable's entity; None for all of them.
    place: int | None
    period: str


@attrs.frozen(cache_hash=True)
class LawChange:
    """A change to every parameter at or below `path`.

    Each takes `value`; or else its value on the first day of `year`; or else the values that it
    had before the conventions, or with `before_law` before the change of law.
    """

    path: str
    value: float | bool | None = None
    year: int | None = None
    before_law: bool = False


Law = tuple[LawChange, ...]


@attrs.frozen
class WhatIf:
    """Steps to force and parameters to change."""

    steps: tuple[ForcedStep, ...] = ()
    law: Law = ()


def read_what_if(
    given: object, situation: Situation, usual: str, catalogue: Catalogue, problems: Problems
) -> WhatIf:
    """`usual` is the period of the call."""
    fields = _fields(given, "what_if", ("steps", "parameters"), problems)
    steps: dict[object, ForcedStep] = {}
    for path, item in _items(fields, "steps", problems):
        step = _step(item, path, situation, usual, catalogue, problems)
        if step and steps.setdefault((step.variable, step.place, step.period), step) != step:
            problems.add(path, f"{step.variable} is forced to two values")
    changes = [_change(item, at, problems) for at, item in _items(fields, "parameters", problems)]
    return WhatIf(tuple(steps.values()), tuple(change for change in changes if change))


def _step(
    given: object,
    path: str,
    situation: Situation,
    usual: str,
    catalogue: Catalogue,
    problems: Problems,
) -> ForcedStep | None:
    before = len(problems.found)
    fields = _fields(given, path, ("variable", "value", "member", "period"), problems)
    name = fields.get("variable")
    if not isinstance(name, str) or "value" not in fields or isinstance(fields["value"], Mapping):
        problems.add(path, "a variable's name and one value are required")
        return None
    if name not in catalogue:
        problems.unknown(f"{path}.variable", "variable", name, catalogue)
        return None
    if needs_solitude(name):
        problems.add(f"{path}.variable", f"{name} cannot be forced; give it in the situation")
    variable = catalogue[name]
    period = str(fields.get("period", bare_period(variable, usual)))
    if not PERIOD.fullmatch(period):
        problems.add(f"{path}.period", f"expected YYYY or YYYY-MM, got '{clip(period)}'")
    elif "-" in period and variable.period != "month":
        problems.add(f"{path}.period", f"{name} is not monthly, so it is forced for a whole year")
    members = list(situation[PLURALS[variable.entity]])
    member = fields.get("member")
    if member is not None and member not in members:
        known = ", ".join(map(clip, members))
        problems.add(f"{path}.member", f"{name} belongs to {known}, not to '{clip(member)}'")
    if len(problems.found) > before:
        return None
    values = read_input(variable, fields["value"], period, f"{path}.value", problems)
    place = None if member is None else members.index(member)
    return next((ForcedStep(name, value, place, period) for value in values.values()), None)


def _change(given: object, path: str, problems: Problems) -> LawChange | None:
    fields = _fields(given, path, ("path", "value", "year", "conventions", "law"), problems)
    name, value, year = fields.get("path"), fields.get("value"), fields.get("year")
    before_law = fields.get("law") is False
    ways = [value is not None, year is not None, fields.get("conventions") is False, before_law]
    if not isinstance(name, str) or sum(ways) != 1:
        one_of = 'value, year, "conventions": false and "law": false'
        problems.add(path, f"a path is required, with one of {one_of}")
    elif value is not None and not (isinstance(value, int | float) and abs(value) <= _LARGEST):
        problems.expected(f"{path}.value", "a number, true or false", value)
    elif year is not None and not (isinstance(year, int) and PERIOD.fullmatch(str(year))):
        problems.expected(f"{path}.year", "a year such as 2025", year, "period")
    else:
        return LawChange(name, value, year, before_law)
    return None


def _fields(given: object, path: str, known: tuple[str, ...], problems: Problems) -> dict[str, Any]:
    """The fields that are not null. A misspelt one would leave the result as it was, unnoticed."""
    if not isinstance(given, Mapping):
        problems.expected(path, "an object", given)
        return {}
    for name in given:
        if name not in known:
            problems.add(f"{path}.{clip(name)}", f"not one of {', '.join(known)}")
    return {name: value for name, value in given.items() if value is not None}


def _items(fields: Mapping[str, Any], name: str, problems: Problems) -> Iterator[tuple[str, Any]]:
    items = fields.get(name, ())
    if not isinstance(items, list | tuple):
        problems.expected(f"what_if.{name}", "a list", items)
        return
    for index, item in enumerate(items):
        yield f"what_if.{name}[{index}]", item
