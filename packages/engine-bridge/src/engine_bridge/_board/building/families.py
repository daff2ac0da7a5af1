"""From the rows of a spreadsheet to households, with a fault for each contradiction."""

import re
from collections.abc import Iterator, Mapping, Sequence

import attrs

from engine_bridge._board.building.cells import Cells, Unreadable
from engine_bridge._board.building.sheet import HOUSEHOLD, PERSON, STATE, STATEMENT, Line, Sheet
from engine_bridge._board.households import is_hidden
from engine_bridge._board.labels import MONEY
from engine_bridge._board.reading.references import id_problem
from engine_bridge._board.scenarios import HEAD, MAX_PEOPLE, SPOUSE, WAGES, Person, Scenario, Value
from engine_bridge._board.storage.files import MAX_HOUSEHOLDS, quote
from engine_bridge._calls.variables import VariableInfo
from engine_bridge._errors import BoardError
from engine_bridge._vocabulary import NOTHING_HIDDEN, TO_THE_CENT, vocabulary

_ROLE = re.compile(r"(head|spouse)|(child|dependent)[\s_-]*([1-9][0-9]?)?", re.IGNORECASE)
_ORDER = ("head", "spouse", "dependent", "child")
_ADULT_AGE = 18


def read_households(
    sheet: Sheet, variables: Mapping[str, VariableInfo], year: int
) -> dict[str, Scenario]:
    """The sheet's households, by id. They are whole only if the sheet then has no fault."""
    grouped: dict[str, list[Line]] = {}
    for line in sheet.lines:
        if HOUSEHOLD in line.cells:
            grouped.setdefault(_id(line).casefold(), []).append(line)
        else:
            sheet.fault(line.number, "household is empty; give it on every row")
    if len(grouped) > MAX_HOUSEHOLDS:
        raise BoardError(f"{sheet.path}: more than the limit of {MAX_HOUSEHOLDS:,} households")
    cells = Cells(sheet, variables)
    families = (_Family(sheet, cells, variables, lines) for lines in grouped.values())
    return {family.id: family.scenario(year) for family in families}


def _id(line: Line) -> str:
    return "_".join(line.cells[HOUSEHOLD].split())


@attrs.frozen
class _Family:
    """The rows of one household."""

    _sheet: Sheet
    _cells: Cells
    _variables: Mapping[str, VariableInfo]
    _lines: Sequence[Line]

    @property
    def id(self) -> str:
        return _id(self._lines[0])

    def scenario(self, year: int) -> Scenario:
        state = str(self._shared(STATE, None) or "")
        units: dict[str, dict[str, Value]] = {"tax_unit": {}, "spm_unit": {}, "household": {}}
        for name, variable in self._variables.items():
            if variable.entity in units and (value := self._shared(name, state)) is not None:
                units[variable.entity][name] = value
        people = self._people()
        for problem in self._problems(people, state, units["household"]):
            self._sheet.fault(self._lines[0].number, f"the household {quote(self.id)} {problem}")
        children = [p for p in people if p.age < _ADULT_AGE and p.name not in ("head", "spouse")]
        given = [*units.values(), *({**p.inputs, WAGES: p.employment_income} for p in people)]
        return Scenario(
            state=state,
            year=year,
            adults=tuple(each for each in people if each not in children),
            children=tuple(children),
            tax_unit_inputs=units["tax_unit"],
            spm_unit_inputs=units["spm_unit"],
            household_inputs=units["household"],
            statements=tuple(dict.fromkeys(self._statements(given))),
        )

    def _statements(self, given: Sequence[Mapping[str, Value]]) -> Iterator[str]:
        """The sheet's statements, and any that keep a prompt from rounding or hiding a fact."""
        if any(name in MONEY and float(v) % 1 for each in given for name, v in each.items()):
            yield TO_THE_CENT
        for line in self._lines:
            if any(map(is_hidden, line.cells)):
                yield NOTHING_HIDDEN
            if STATEMENT in line.cells:
                if not (words := " ".join(line.cells[STATEMENT].split())).isprintable():
                    self._sheet.fault(line.number, "statement holds a control character")
                yield words

    def _read(self, line: Line, column: str, state: str | None = None) -> Value | None:
        try:
            return self._cells.read(column, line.cells[column], state)
        except Unreadable as why:
            self._sheet.fault(line.number, f"{column} {quote(line.cells[column])} {why}")
            return None

    def _shared(self, column: str, state: str | None) -> Value | None:
        """A unit's value, which stands on one row or alike on several."""
        read = [
            (line, self._read(line, column, state)) for line in self._lines if column in line.cells
        ]
        given = [(line, value) for line, value in read if value is not None]
        for line, value in given[1:]:
            if value != given[0][1]:
                first = given[0][0]
                self._sheet.fault(
                    line.number,
                    f"{column} is {quote(line.cells[column])}, but {quote(first.cells[column])} in "
                    f"row {first.number}; a household has one, so give it once or alike",
                )
        return given[0][1] if given else None

    def _people(self) -> list[Person]:
        people: dict[str, tuple[Line, Person]] = {}
        for line in self._lines:
            person = self._person(line)
            if person.name in people:
                other = people[person.name][0].number
                self._sheet.fault(line.number, f"{person.name} is in row {other} too")
            elif person.name:
                people[person.name] = line, person
        ages = [people[role][1].age for role in ("head", "spouse") if role in people]
        for line, person in people.values() if ages and min(ages) >= 0 else ():
            if person.name.startswith("child") and person.age >= max(ages):
                self._sheet.fault(line.number, f"{person.name} is no younger than the parents")
        return sorted((person for _, person in people.values()), key=_place)

    def _person(self, line: Line) -> Person:
        """The row's person: with no name, or an age of -1, if the role or age cannot be read."""
        role = _ROLE.fullmatch(line.cells.get(PERSON, ""))
        name = (role[1] or role[2] + (role[3] or "1")).lower() if role else ""
        if not role:
            self._sheet.fault(
                line.number,
                f"person {quote(line.cells.get(PERSON, ''))} is not a role; "
                "write head, spouse, child1, child2, dependent1 and so on",
            )
        if "age" in self._sheet.columns and "age" not in line.cells:
            self._sheet.fault(line.number, "age is empty")
        own = [
            c for c in line.cells if c in self._variables and self._variables[c].entity == "person"
        ]
        inputs = {c: value for c in own if (value := self._read(line, c)) is not None}
        for part, whole in vocabulary("variables")["part_of"].items():
            is_read = whole in inputs or whole not in line.cells
            if is_read and float(inputs.get(part, 0)) > float(inputs.get(whole, 0)):
                self._sheet.fault(line.number, f"{part} is more than {whole}, which includes it")
        age, wages = float(inputs.pop("age", -1)), float(inputs.pop(WAGES, 0))
        return Person(name, age, wages, inputs | {HEAD: name == "head", SPOUSE: name == "spouse"})

    def _problems(
        self, people: Sequence[Person], state: str, inputs: Mapping[str, Value]
    ) -> Iterator[str]:
        if problem := id_problem(self.id):
            yield problem
        if len(self._lines) > MAX_PEOPLE:
            yield f"has {len(self._lines)} people, and the most is {MAX_PEOPLE}"
        if len(people) == len(self._lines) and people[0].name != "head":
            yield "has no head"
        if STATE in self._sheet.columns and not any(STATE in each.cells for each in self._lines):
            yield "has no state"
        example = vocabulary("places")["populous_counties"].get(state)
        if example and not str(inputs.get("county_fips", example)).startswith(example[:2]):
            yield f"is in {state}, whose county_fips begin with {example[:2]}"


def _place(person: Person) -> tuple[int, int, str]:
    """The order of a prompt, whatever that of the rows."""
    return _ORDER.index(person.name.rstrip("0123456789")), len(person.name), person.name
