"""A household's facts as `scenario_json` states them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any, Self

import attrs

from engine_bridge._board import labels
from engine_bridge._board.outputs import possible_outputs
from engine_bridge._board.storage.checking import (
    Text,
    a_number,
    an_object,
    checked,
    is_number,
    must,
)
from engine_bridge._board.storage.files import quote
from engine_bridge._errors import BoardError, OtherCountryError
from engine_bridge._legacy import PASSED_OVER, READ_AS
from engine_bridge._vocabulary import STATE_NAMES

Value = bool | int | float | str

HEAD, SPOUSE, WAGES = "is_tax_unit_head", "is_tax_unit_spouse", "employment_income"
UNITS = ("tax_unit_inputs", "spm_unit_inputs", "household_inputs")
YEARS = range(2000, 2101)
MAX_PEOPLE = 16
MAX_TEXT = 64

_PLACES = {*STATE_NAMES, "GU", "MP", "PR", "PW", "VI"}
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")


def _is_short_text(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= MAX_TEXT and value.isprintable()


_a_name = must(
    f"one line of 1 to {MAX_TEXT} characters", lambda v: _is_short_text(v) and v == v.strip()
)
_any_value = must(
    "a number, true, false or a short text",
    lambda value: is_number(value) or isinstance(value, bool) or _is_short_text(value),
)
# What can be checked without the engine, which has the last word in the oracle.
_READERS = dict.fromkeys([*labels.FLAGS, HEAD, SPOUSE], must("true or false", (0, 1).__contains__))
_READERS |= dict.fromkeys([*labels.MONEY, *labels.COUNTS], a_number)


def _read_inputs(stated: object) -> dict[str, Value]:
    """The inputs, under the names that the engine now uses."""
    inputs: dict[str, Value] = {}
    for given, value in an_object(stated).items():
        if (name := READ_AS.get(given, given)) in PASSED_OVER:
            continue
        if not _VARIABLE.fullmatch(name) or name == "members":
            raise ValueError(f"{quote(given)} is not the name of a variable")
        try:
            _READERS.get(name, _any_value)(value)
        except ValueError as error:
            raise ValueError(f"{given} {error}") from None
        if inputs.setdefault(name, value) != value:
            raise ValueError(f"{name} is given under two names, with different values")
    return inputs


Inputs = Annotated[dict[str, Value], _read_inputs]


@attrs.frozen
class Person:
    name: Annotated[str, _a_name]
    age: Annotated[float, must("from 0 to 130", lambda age: is_number(age) and 0 <= age <= 130)]
    employment_income: float
    inputs: Inputs = attrs.field(factory=dict)


@attrs.frozen(kw_only=True)
class Scenario:
    state: Annotated[str, must("a postal code such as 'CA'", _PLACES.__contains__)]
    year: Annotated[int, must("a number from 2000 to 2100", YEARS.__contains__)] = attrs.field(
        converter=int
    )
    adults: tuple[Person, ...]
    children: tuple[Person, ...] = ()
    tax_unit_inputs: Inputs = attrs.field(factory=dict)
    spm_unit_inputs: Inputs = attrs.field(factory=dict)
    household_inputs: Inputs = attrs.field(factory=dict)
    #: Sentences that a rendered prompt adds to its assumptions.
    statements: tuple[Text, ...] = ()

    @property
    def people(self) -> tuple[Person, ...]:
        return self.adults + self.children

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(person.name for person in self.people)

    def stating(self, sentence: str) -> Self:
        return attrs.evolve(self, statements=tuple(dict.fromkeys([*self.statements, sentence])))


def parse_scenario(value: object, where: str) -> Scenario:
    fields = checked(value, dict[str, Any], where)
    if str(fields.get("country") or "us").casefold() != "us":
        raise OtherCountryError(
            f"{where}: country is {quote(fields['country'])}. This needs the engine, which is the "
            "US's alone. Answers to the board can still be scored and compared."
        )
    fields["state"] = str(fields.get("state") or "").strip().upper()
    fields["children"] = fields.get("children") or ()
    scenario = checked(fields, Scenario, where)
    if problem := next(_contradictions(scenario), None):
        raise BoardError(f"{where}: {problem}")
    return scenario


def _contradictions(scenario: Scenario) -> Iterator[str]:
    people = scenario.people
    if scenario.household_inputs.get("state_code", scenario.state) != scenario.state:
        yield "household_inputs.state_code contradicts state"
    if not 1 <= len(people) <= MAX_PEOPLE:
        yield f"{len(people)} people; a household has 1 to {MAX_PEOPLE}"
    if _share_a_key(scenario.names):
        yield f"duplicate names among {quote(list(scenario.names))}"
    for flag in (HEAD, SPOUSE):
        if sum(bool(person.inputs.get(flag)) for person in people) > 1:
            yield f"more than one person has {flag}"
    for person in people:
        if person.inputs.get(HEAD) and person.inputs.get(SPOUSE):
            yield f"one person has both {HEAD} and {SPOUSE}"
        for name, own in (("age", person.age), (WAGES, person.employment_income)):
            if person.inputs.get(name, own) != own:
                yield f"{person.name}'s {name} is given twice, with different values"


@lru_cache(1024)
def _share_a_key(names: tuple[str, ...]) -> bool:
    keys = [output.key.casefold() for output in possible_outputs(names)]
    return len(set(keys)) < len(keys)
