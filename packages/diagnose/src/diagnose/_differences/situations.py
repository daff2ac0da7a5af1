"""Situations in the engine's format, and the facts in them."""

import math
from collections.abc import Mapping
from typing import Any, TypeGuard

from diagnose._protocols import Household, Situation

PEOPLE = "people"
MEMBERS = "members"
# Each table of a US situation, with the name of one of its rows.
ENTITIES = {
    PEOPLE: "person",
    "tax_units": "tax_unit",
    "spm_units": "spm_unit",
    "families": "family",
    "marital_units": "marital_unit",
    "households": "household",
}
GROUPS = tuple(table for table in ENTITIES if table != PEOPLE)

# One input: {period: value}.
Periods = Mapping[str, Any]


def groups_of(situation: Mapping[str, Any]) -> list[str]:
    """The tables that group its people."""
    return [
        table
        for table, rows in situation.items()
        if table != PEOPLE
        and isinstance(rows, Mapping)
        and all(isinstance(row, Mapping) for row in rows.values())
    ]


def entity_of(table: str) -> str:
    return ENTITIES.get(table) or table.removesuffix("s")


def with_the_same_groups(entered: Situation, true: Situation) -> tuple[Situation, Situation]:
    """Both with the true groups, and with any other in which the model set an input."""
    stated = (g for g in groups_of(entered) if any(map(inputs_of, entered[g].values())))
    groups = dict.fromkeys([*groups_of(true), *stated])

    def filled(own: Situation) -> Situation:
        whole = {group: {entity_of(group): {MEMBERS: list(own[PEOPLE])}} for group in groups}
        return {PEOPLE: own[PEOPLE]} | {group: own.get(group, whole[group]) for group in groups}

    return filled(entered), filled(true)


def normal_form(situation: Mapping[str, Any], period: int | str) -> Situation:
    """A copy with every input as `{period: value}`, and every group of the US present.

    A situation with a group that the US lacks is another country's, and has just its own.
    """
    people = situation.get(PEOPLE) or {}
    normal = {PEOPLE: {name: _dated(row, period) for name, row in people.items()}}
    own = groups_of(situation)
    for group in GROUPS if set(own) <= set(GROUPS) else own:
        units = situation.get(group) or {entity_of(group): {}}
        normal[group] = {
            name: {MEMBERS: list(unit.get(MEMBERS, people)), **_dated(unit, period)}
            for name, unit in units.items()
        }
    return normal


def _dated(row: Mapping[str, Any], period: int | str) -> dict[str, Any]:
    dated = {}
    for variable, given in inputs_of(row).items():
        periods = given if isinstance(given, Mapping) else {period: given}
        # To the engine, null asks for a value and sets nothing.
        if kept := {str(when): value for when, value in periods.items() if value is not None}:
            dated[variable] = kept
    return dated


def inputs_of(row: Mapping[str, Any]) -> dict[str, Any]:
    return {variable: given for variable, given in row.items() if variable != MEMBERS}


def is_amount(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def same_value(one: Any, other: Any) -> bool:
    """Equal as far as the engine can tell, which keeps amounts in 32 bits."""
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=2e-7, abs_tol=1e-9)
    return bool(one == other)


def rounds_to(true: Any, entered: Any) -> bool:
    """Whether `entered` is `true` as a prompt shows money: in whole dollars, or to the cent."""
    if not (is_amount(true) and is_amount(entered)):
        return False
    return abs(true - entered) <= (0.5 if entered == round(entered) else 0.00501)


def show(periods: Periods | None, year: int) -> str:
    """An input as a reader wants it: with its period only where that is not the board's year."""
    if periods is None:
        return "unset"
    if set(periods) == {str(year)}:
        return show_value(periods[str(year)])
    return ", ".join(f"{show_value(value)} in {when}" for when, value in sorted(periods.items()))


def show_value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:,.2f}".removesuffix(".00") if is_amount(value) else str(value)


def state_of(situation: Mapping[str, Any]) -> str:
    """The household's postal code, or nothing."""
    for unit in situation.get("households", {}).values():
        for name in ("state_code", "state_name", "state_code_str"):
            if given := unit.get(name):
                return str(next(iter(given.values())) if isinstance(given, Mapping) else given)
    return ""


def listed_facts(household: Household) -> dict[str, dict[str, str]]:
    """What the prompt tells of each person and of the household, with money in whole dollars."""
    facts: dict[str, dict[str, str]] = {}
    for table, rows in normal_form(household.situation, household.year).items():
        for name, row in rows.items():
            for variable, periods in inputs_of(row).items():
                if variable not in household.hidden_inputs and (
                    variable == "age" or any(periods.values())
                ):
                    rounded = {when: _as_prompted(value) for when, value in periods.items()}
                    own = facts.setdefault(name if table == PEOPLE else "household", {})
                    own[variable] = show(rounded, household.year)
    return facts


def _as_prompted(value: object) -> object:
    """A small number may be a rate or a count of hours."""
    return round(value) if is_amount(value) and abs(value) >= 100 else value
