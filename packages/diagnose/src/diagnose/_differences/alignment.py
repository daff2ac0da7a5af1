"""A model's situation laid over the true one."""

from collections.abc import Collection, Iterator, Mapping

import attrs

from diagnose._differences.matching import by_facts, match_units
from diagnose._differences.situations import (
    MEMBERS,
    PEOPLE,
    Periods,
    entity_of,
    groups_of,
    inputs_of,
    with_the_same_groups,
)
from diagnose._protocols import Situation


@attrs.frozen
class Place:
    """One variable of one person or unit that both situations have."""

    table: str
    who: str
    member: str
    true_member: str
    variable: str

    @property
    def name(self) -> str:
        return f"{self.who}.{self.variable}"


@attrs.frozen
class Alignment:
    """`names[table]` takes each true name to its name in `entered`, or to one free there."""

    entered: Situation
    true: Situation
    year: int
    names: Mapping[str, Mapping[str, str]]

    @property
    def missing(self) -> list[str]:
        """The people who were left out, by the board's names."""
        there = self.entered[PEOPLE]
        return [person for person, name in self.names[PEOPLE].items() if name not in there]

    @property
    def extra(self) -> dict[str, str]:
        """`extra1`, `extra2`... to the entered names of the people who are not in the household."""
        known = self.names[PEOPLE].values()
        others = [name for name in by_facts(self.entered) if name not in known]
        return {
            _free(f"extra{number}", self.true[PEOPLE]): name
            for number, name in enumerate(others, 1)
        }

    def divisions(self, group: str) -> tuple[list[list[str]], list[list[str]]]:
        """How each situation divides the people that both have: entered, then true."""
        there = {
            name: person
            for person, name in self.names[PEOPLE].items()
            if name in self.entered[PEOPLE]
        }

        def divide(situation: Situation, known: Mapping[str, str]) -> list[list[str]]:
            units = (
                sorted(known[name] for name in unit[MEMBERS] if name in known)
                for unit in situation[group].values()
            )
            return sorted(unit for unit in units if unit)

        return divide(self.entered, there), divide(self.true, {p: p for p in there.values()})

    def members(self) -> Iterator[tuple[str, str, str, str]]:
        """Table, who, entered name and true name of each person and unit that both have."""
        for table, names in self.names.items():
            for true_name, name in names.items():
                if name in self.entered[table]:
                    yield table, true_name if table == PEOPLE else entity_of(table), name, true_name

    def places(self) -> Iterator[Place]:
        """Wherever either situation sets an input."""
        for table, who, name, true_name in self.members():
            given = inputs_of(self.entered[table][name]) | inputs_of(self.true[table][true_name])
            for variable in sorted(given):
                yield Place(table, who, name, true_name, variable)

    def entered_at(self, place: Place) -> Periods | None:
        given: Periods | None = self.entered[place.table].get(place.member, {}).get(place.variable)
        return given

    def true_at(self, place: Place) -> Periods | None:
        given: Periods | None = self.true[place.table][place.true_member].get(place.variable)
        return given


def align(entered: Situation, true: Situation, year: int, people: Mapping[str, str]) -> Alignment:
    entered, true = with_the_same_groups(entered, true)
    matched = {PEOPLE: people} | {
        group: match_units(entered, true, group, people) for group in groups_of(true)
    }
    names: dict[str, dict[str, str]] = {}
    for table, found in matched.items():
        names[table] = {}
        for true_name in true[table]:
            taken = {*entered[table], *names[table].values()}
            names[table][true_name] = found.get(true_name, _free(true_name, taken))
    return Alignment(entered, true, year, names)


def _free(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name
