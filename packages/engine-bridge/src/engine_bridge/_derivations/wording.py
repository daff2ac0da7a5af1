"""Values and tests in words."""

import re
from typing import Any

from engine_bridge._derivations.steps import Step, Threshold
from engine_bridge._vocabulary import vocabulary

MONEY = "currency-USD"
SHARE = "/1"
YEAR = "year"
_RATE = re.compile(vocabulary("variables")["rates"])
_CALENDAR_YEARS = range(1900, 2101)


def unit_of(variable: Any, values: Any) -> str | None:
    """The engine gives some of its flags and counts a currency, which they do not have."""
    if variable.value_type not in (float, int):
        return None
    unit = None if variable.unit == MONEY and variable.value_type is int else variable.unit
    return evident_unit(variable.name, unit, float(values.max()))


def evident_unit(name: str, unit: object, value: float) -> str | None:
    """The engine's unit, except for the rates and years to which it gives another or none."""
    if unit in (MONEY, None) and _RATE.search(name) and 0 < value <= 1:
        return SHARE
    if unit != MONEY and re.search(r"year\b", name) and value in _CALENDAR_YEARS:
        return YEAR
    return str(unit) if unit else None


def figure(value: object, unit: str | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, int | float):
        return str(value) if len(str(value)) == 2 else str(value).replace("_", " ").lower()
    if unit == MONEY:
        return f"{'-' if value <= -0.005 else ''}${abs(value):,.2f}".removesuffix(".00")
    if unit == YEAR and value in _CALENDAR_YEARS:
        return f"{value:.0f}"
    if unit == SHARE:
        return f"{value * 100:,.5g}%"
    return f"{value:,.4f}".rstrip("0").rstrip(".")


def capitalized(label: str) -> str:
    return label[:1].upper() + label[1:]


def sentence(test: Threshold, compared: Step) -> str:
    whose = f" of {test.member}" if test.member and len(compared.values) > 1 else ""
    value, limit = figure(test.value, compared.unit), figure(test.limit, compared.unit)
    return (
        f"{capitalized(compared.label)}{whose} is {value}{' a month' if test.monthly else ''}, "
        f"and {'needs to be' if test.passed else 'would have to be'} {test.relation} {limit}."
    )
