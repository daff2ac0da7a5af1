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
    """One variable of one person or unit, with the input that each situation has there.

    `who` names the person or unit in a difference, and `member` in the model's situation.
    """

    table: str
    who: str
    member: str
    true_member: str
    variable: str
    entered: Periods | None = attrs.field(eq=False)
    true: Periods | None = attrs.field(eq=False)

    @property
    def is_alike(self) -> bool:
        """Whether both set it, for the same periods."""
        return bool(self.entered and self.true and self.entered.keys() == self.true.keys())

    @property
    def name(self) -> str:
        return f"{self.who}.{self.variable}"


@attrs.frozen
class Alignment:
    """Two situations, with their people and units matched.

    `names[table]` takes each true name to its name in `entered`, or to one that is free there.
    """

    entered: Situation
    true: Situation
    year: int
    names: Mapping[str, Mapping[str, str]]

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
        there = {self.names[PEOPLE][person]: person for person in self.members(PEOPLE)}

        def divide(situation: Situation, known: Mapping[str, str]) -> list[list[str]]:
            units = (
                sorted(known[name] for name in unit[MEMBERS] if name in known)
                for unit in situation[group].values()
            )
            return sorted(unit for unit in units if unit)

        return divide(self.entered, there), divide(self.true, {p: p for p in there.values()})

    def name_of(self, person: str | None) -> str | None:
        """What the model's situation calls the person that an output is about, if any."""
        return self.names[PEOPLE][person] if person else None

    def members(self, table: str) -> list[str]:
        """The true names of the people or units that both have."""
        return [own for own, name in self.names[table].items() if name in self.entered[table]]

    def place(self, table: str, true_name: str, variable: str) -> Place:
        name, who = self.names[table][true_name], true_name if table == PEOPLE else entity_of(table)
        rows = self.entered[table].get(name, {}), self.true[table][true_name]
        return Place(table, who, name, true_name, variable, *(row.get(variable) for row in rows))

    def places(self) -> Iterator[Place]:
        """Wherever either situation sets an input of a person or unit that both have."""
        for table, names in self.names.items():
            for own in self.members(table):
                given = inputs_of(self.entered[table][names[own]] | self.true[table][own])
                yield from (self.place(table, own, variable) for variable in sorted(given))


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
