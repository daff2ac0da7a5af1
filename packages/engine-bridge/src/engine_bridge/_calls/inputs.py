"""One input of a situation, checked against its variable.

The engine is lenient where that changes a result without a word: it evaluates a string given for
a number as an expression, cuts 2.5 to 2, and turns 1e39 into infinity. None of those reach it.
"""

import re
from collections.abc import Mapping
from numbers import Real

from engine_bridge._calls.problems import Problems, clip, describe, suggest
from engine_bridge._calls.variables import Value, VariableInfo, bare_period
from engine_bridge._errors import ProblemKind

PERIOD = re.compile(r"[1-9][0-9]{3}(-(0[1-9]|1[0-2]))?")
_ETERNITY = "ETERNITY"
_LARGEST = {"float": 3.4e38, "int": 2**31 - 1}
# Enough for the states; counties run to thousands.
_MOST_VALUES_LISTED = 64


class _Unfit(Exception):
    pass


def read_input(
    variable: VariableInfo, given: object, period: str, path: str, problems: Problems
) -> dict[str, Value]:
    """The input as `{period: value}`. A null leaves it unset, as in the engine."""
    dated = given if isinstance(given, dict | Mapping) else {bare_period(variable, period): given}
    values: dict[str, Value] = {}
    for when, value in dated.items():
        kind: ProblemKind = "period"
        try:
            key = _period(variable, when)
            if key in values:
                raise _Unfit("this period is given twice")
            kind = "value"
            if value is not None:
                values[key] = _value(variable, value)
        except _Unfit as unfit:
            problems.add(f"{path}.{clip(when)}" if dated is given else path, str(unfit), kind)
    return values


def _period(variable: VariableInfo, when: object) -> str:
    text = str(when)
    if PERIOD.fullmatch(text):
        return text
    if variable.period == "eternity" and text.upper() == _ETERNITY:
        return _ETERNITY
    raise _Unfit("a period must be YYYY or YYYY-MM")


def _value(variable: VariableInfo, value: object) -> Value:
    if variable.value_type in _LARGEST:
        return _number(variable.value_type, value)
    if variable.value_type == "bool":
        if isinstance(value, Real) and value in (0, 1):
            return bool(value)
        raise _Unfit(f"expected true or false, got {describe(value)}")
    if variable.value_type == "enum":
        return _choice(variable.allowed_values, value)
    if isinstance(value, str) and value.isprintable():
        return value
    raise _Unfit(f"expected a string of printable characters, got {describe(value)}")


def _number(kind: str, value: object) -> float | int:
    if isinstance(value, bool) or not isinstance(value, int | float | Real):
        raise _Unfit(f"expected a number, got {describe(value)}")
    number = int(value) if isinstance(value, int) else float(value)
    if not abs(number) <= _LARGEST[kind]:
        raise _Unfit(f"expected a finite number within {_LARGEST[kind]:g}, got {describe(value)}")
    if kind == "int" and number != int(number):
        raise _Unfit(f"expected a whole number, got {describe(value)}")
    # 5 and 5.0 are one input, and so one entry of the cache.
    return int(number) if number == int(number) and abs(number) < 2**53 else number


def _choice(allowed: tuple[str, ...], value: object) -> str:
    if isinstance(value, str) and value in allowed:
        return value
    if len(allowed) <= _MOST_VALUES_LISTED:
        raise _Unfit(f"{describe(value)} is not allowed; allowed values: {', '.join(allowed)}")
    near = suggest(value, allowed) if isinstance(value, str) else ""
    raise _Unfit(
        f"{describe(value)} is not among the {len(allowed)} allowed values, "
        f"such as {', '.join(allowed[:3])}{near}"
    )
