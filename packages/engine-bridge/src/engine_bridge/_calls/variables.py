"""What the engine says about its entities and variables, as plain values."""

import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import attrs

from engine_bridge._vocabulary import vocabulary

Value: TypeAlias = float | int | bool | str
#: Engine-format: `{plural: {name: {variable: {period: value}}}}`, and `members` in each unit.
Situation: TypeAlias = dict[str, dict[str, dict[str, Any]]]

PEOPLE = "people"
MEMBERS = "members"
#: Each entity's key, and the name of its part of a situation.
PLURALS = {
    "person": PEOPLE,
    "tax_unit": "tax_units",
    "spm_unit": "spm_units",
    "family": "families",
    "marital_unit": "marital_units",
    "household": "households",
}
#: Each computed input that the engine moves as it builds a Simulation, and where to.
MOVED: dict[str, str] = vocabulary("variables")["moved"]
WRITTEN_AS = {target: source for source, target in MOVED.items()}
_LEVEL = re.compile(vocabulary("variables")["levels"])
_SOLITARY = re.compile(vocabulary("variables")["solitary"])


@attrs.frozen(kw_only=True)
class VariableInfo:
    """One variable of the engine."""

    name: str
    label: str
    description: str
    #: "person", "tax_unit", "spm_unit", "family", "marital_unit" or "household".
    entity: str
    #: "year", "month" or "eternity".
    period: str
    #: "float", "int", "bool", "str" or "enum".
    value_type: str
    default: Value
    #: Whether the engine works it out, by a formula or as a total, when nobody sets it.
    computed: bool
    allowed_values: tuple[str, ...] = ()
    unit: str | None = None
    #: The variables that it is the total of, in the calculator's year.
    adds: tuple[str, ...] = ()
    subtracts: tuple[str, ...] = ()
    #: Whether a value given for one year grows by an index into later years.
    uprated: bool = False


Catalogue: TypeAlias = Mapping[str, VariableInfo]


def is_input(variable: VariableInfo) -> bool:
    """Whether a caller is meant to set it."""
    return not variable.computed or variable.name in vocabulary("variables")["set_by_everyone"]


def is_money(variable: VariableInfo) -> bool:
    return (variable.unit or "").startswith("currency")


def is_level(variable: VariableInfo) -> bool:
    """Whether it is named as an age, a balance or a rate is, which months do not add up to."""
    return _LEVEL.search(variable.name) is not None


def needs_solitude(name: str) -> bool:
    """Whether a situation that sets this input runs alone."""
    return _SOLITARY.search(name) is not None


def bare_period(variable: VariableInfo, period: str) -> str:
    """The period that a value given without one takes, in a call for `period`."""
    return period if variable.period == "month" else period[:4]
