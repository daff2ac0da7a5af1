"""A household's facts as `scenario_json` states them."""

import re
from collections.abc import Mapping
from typing import Any

import attrs

from engine_bridge._board import labels
from engine_bridge._board.outputs import possible_outputs
from engine_bridge._board.storage.files import (
    expect_list,
    expect_object,
    expect_text,
    found,
    is_number,
    quote,
)
from engine_bridge._errors import BoardError, OtherCountryError
from engine_bridge._legacy import PASSED_OVER, READ_AS
from engine_bridge._vocabulary import STATE_NAMES

Value = bool | int | float | str
Inputs = Mapping[str, Value]

HEAD, SPOUSE = "is_tax_unit_head", "is_tax_unit_spouse"

YEARS = range(2000, 2101)

_TERRITORIES = ("GU", "MP", "PR", "PW", "VI")
MAX_PEOPLE = 16
MAX_TEXT = 64
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")
UNITS = ("tax_unit_inputs", "spm_unit_inputs", "household_inputs")


@attrs.frozen
class Person:
    name: str
    age: float
    employment_income: float = 0
    inputs: Inputs = attrs.field(factory=dict)


@attrs.frozen(kw_only=True)
class Scenario:
    state: str
    year: int
    adults: tuple[Person, ...]
    children: tuple[Person, ...] = ()
    tax_unit_inputs: Inputs = attrs.field(factory=dict)
    spm_unit_inputs: Inputs = attrs.field(factory=dict)
    household_inputs: Inputs = attrs.field(factory=dict)
    #: Sentences that a rendered prompt adds to its assumptions.
    statements: tuple[str, ...] = ()

    @property
    def people(self) -> tuple[Person, ...]:
        return self.adults + self.children

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(person.name for person in self.people)


def parse_scenario(value: object, where: str) -> Scenario:
    """Check a parsed `scenario_json`, and give its inputs the names that the engine now uses."""
    fields = expect_object(value, where)
    if str(fields.get("country") or "us").casefold() != "us":
        raise OtherCountryError(
            f"{where}: country is {quote(fields['country'])}. This needs the engine, which is the "
            "US's alone. Answers to the board can still be scored and compared."
        )
    state = str(fields.get("state")).strip().upper()
    if state not in STATE_NAMES and state not in _TERRITORIES:
        given = quote(fields.get("state"))
        raise BoardError(f"{where}: state must be a postal code such as 'CA', not {given}")
    year = fields.get("year")
    if year not in YEARS:
        raise BoardError(f"{where}: year must be a number from 2000 to 2100, not {found(year)}")
    units = {unit: _inputs(fields.get(unit), f"{where}: {unit}") for unit in UNITS}
    if units["household_inputs"].pop("state_code", state) != state:
        raise BoardError(f"{where}: household_inputs.state_code contradicts state")
    scenario = Scenario(
        state=state,
        year=int(fields["year"]),
        adults=_people(fields.get("adults"), f"{where}: adults"),
        children=_people(fields.get("children") or [], f"{where}: children"),
        statements=_statements(fields.get("statements") or [], f"{where}: statements"),
        **units,
    )
    _check_people(scenario.people, where)
    return scenario


def _statements(value: object, where: str) -> tuple[str, ...]:
    return tuple(expect_text(each, where) for each in expect_list(value, where))


def _people(value: object, where: str) -> tuple[Person, ...]:
    return tuple(_person(each, f"{where}[{i}]") for i, each in enumerate(expect_list(value, where)))


def _person(value: object, where: str) -> Person:
    fields = expect_object(value, where)
    name = fields.get("name")
    if not _is_short_text(name) or name != str(name).strip():
        raise BoardError(
            f"{where}.name must be one line of 1 to {MAX_TEXT} characters, not {quote(name)}"
        )
    own: dict[str, Any] = {key: fields.get(key) for key in ("age", "employment_income")}
    inputs = _inputs(fields.get("inputs"), f"{where}.inputs")
    for key, given in own.items():
        _check_value(key, given, f"{where}.{key}")
        if inputs.pop(key, given) != given:
            raise BoardError(f"{where}: {key} is given twice, with different values")
    if not 0 <= own["age"] <= 130:
        raise BoardError(f"{where}.age must be from 0 to 130, not {own['age']}")
    return Person(str(name), own["age"], own["employment_income"], inputs)


def _check_people(people: tuple[Person, ...], where: str) -> None:
    if not 1 <= len(people) <= MAX_PEOPLE:
        raise BoardError(f"{where}: {len(people)} people; a household has 1 to {MAX_PEOPLE}")
    names = [person.name for person in people]
    keys = [output.key.casefold() for output in possible_outputs(names)]
    if len(set(keys)) < len(keys):
        raise BoardError(f"{where}: duplicate names among {quote(names)}")
    for flag in (HEAD, SPOUSE):
        if sum(bool(person.inputs.get(flag)) for person in people) > 1:
            raise BoardError(f"{where}: more than one person has {flag}")
    if any(person.inputs.get(HEAD) and person.inputs.get(SPOUSE) for person in people):
        raise BoardError(f"{where}: one person has both {HEAD} and {SPOUSE}")


def _inputs(value: object, where: str) -> dict[str, Value]:
    inputs: dict[str, Value] = {}
    for given, each in ({} if value is None else expect_object(value, where)).items():
        name = READ_AS.get(given, given)
        if name in PASSED_OVER:
            continue
        if not _VARIABLE.fullmatch(name) or name == "members":
            raise BoardError(f"{where}: {quote(given)} is not the name of a variable")
        _check_value(name, each, f"{where}.{given}")
        if inputs.setdefault(name, each) != each:
            raise BoardError(f"{where}: {name} is given under two names, with different values")
    return inputs


def _check_value(name: str, value: object, where: str) -> None:
    """Check what can be checked without the engine, which has the last word in the oracle."""
    if name in labels.MONEY or name in labels.COUNTS:
        wanted, fits = "a number", is_number(value)
    elif name in labels.FLAGS or name in (HEAD, SPOUSE):
        wanted, fits = "true or false", value in (True, False)
    else:
        wanted = "a number, true, false or a short text"
        fits = is_number(value) or isinstance(value, bool) or _is_short_text(value)
    if not fits:
        raise BoardError(f"{where} must be {wanted}, not {found(value)}")


def _is_short_text(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= MAX_TEXT and value.isprintable()
