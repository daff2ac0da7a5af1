"""A change of law in the words of a prompt. It gives no paths: a statute has none."""

import math
from collections.abc import Sequence
from datetime import date

from engine_bridge._derivations.wording import MONEY, SHARE, YEAR, capitalized
from engine_bridge._guide.parameters import ParameterInfo


def statement(
    name: str, description: str, year: int, changes: Sequence[tuple[ParameterInfo, bool | float]]
) -> str:
    lines = [
        f"Change of law: {name}",
        description,
        f"Apply these new values, which hold for the whole of {year}:",
        *(_line(old, new) for old, new in changes),
        "The rest of the law is unchanged, and uses the new values wherever it refers to them.",
    ]
    return "\n".join(filter(None, lines))


def _line(old: ParameterInfo, new: bool | float) -> str:
    later = "".join(
        f", and of {_about(value, old.unit)} from {_day(date.fromisoformat(day))}"
        for day, value in old.later.items()
    )
    now, before = _exactly(new, old.unit), _about(old.value, old.unit)
    return f"- {capitalized(old.label)}: {now}, in place of {before}{later}."


def _day(day: date) -> str:
    return f"{day.day} {day:%B}"


def _about(value: bool | float, unit: str | None) -> str:
    """An old value, to the cent: one that the engine indexed has digits of no use to anyone."""
    return _exactly(round(value, 2) if unit == MONEY and isinstance(value, float) else value, unit)


def _exactly(value: bool | float, unit: str | None) -> str:
    """A value with every digit, since the references follow them all."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if math.isinf(value):
        return "no limit"
    if unit == SHARE:
        return f"{value * 100:,.12g}%"
    if unit == MONEY:
        cents = value % 1 and round(value, 2) == value
        return f"{'-' if value < 0 else ''}${abs(value):,{'.2f' if cents else '.15g'}}"
    return f"{value:.15g}" if unit == YEAR else f"{value:,.15g}"
