"""Seeded faults in a true household. Shares no code with the diagnosis that it tests."""

import copy
import random
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import attrs

from engine_bridge import Household

UNITS = {
    "tax_units": "tax_unit",
    "spm_units": "spm_unit",
    "families": "family",
    "marital_units": "marital_unit",
    "households": "household",
}
INCOMES = (
    "employment_income",
    "taxable_interest_income",
    "taxable_private_pension_income",
    "taxable_ira_distributions",
    "miscellaneous_income",
    "self_employment_income",
    "social_security_retirement",
    "social_security_disability",
    "disability_benefits",
)
# Ordinary income to the federal tax, so equal errors of opposite sign in them can cancel.
ALIKE = INCOMES[:5]
COUNTERPARTS = {
    "taxable_interest_income": "interest_income",
    "home_mortgage_interest": "mortgage_interest",
}
LEFT_TO_THE_ENGINE = ("is_tax_unit_head", "is_tax_unit_spouse", "takes_up_", "would_file_")
PLAIN = ("dropped", "moved", "rescaled", "wrong_person", "invented")
MOST_EDITS = 6


@attrs.frozen
class Edit:
    """One planted difference, under the name that a diagnosis should give it.

    `wrong` is an input's wrong `{period: value}`, or None to drop it. Of a structural edit, which
    has no dot in its name, it is the person who is split off, or the extra one's age.
    """

    name: str
    wrong: Any = None


@attrs.frozen
class Planted:
    household: Household
    edits: tuple[Edit, ...]
    # The board's names to the model's, in the model's order.
    people: dict[str, str]

    def situation(self, repaired: Collection[str] = ()) -> dict[str, Any]:
        """The household as a model would write it, but for the `repaired` differences."""
        situation = copy.deepcopy(dict(self.household.situation))
        for who, row in rows(situation):
            for variable in [name for name in row if name != "members"]:
                if f"{who}.{variable}" in repaired:
                    continue
                if variable.startswith(LEFT_TO_THE_ENGINE):
                    del row[variable]
                elif "rounding" not in repaired and "hours" not in variable:
                    row[variable] = {when: whole(value) for when, value in row[variable].items()}
        for edit in self.edits:
            if edit.name not in repaired:
                plant(situation, edit, str(self.household.year))
        return renamed(situation, self.people)


def rows(situation: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each person, and the first unit of each group."""
    yield from situation["people"].items()
    for group, who in UNITS.items():
        yield who, next(iter(situation[group].values()))


def whole(value: Any) -> Any:
    return round(value) if isinstance(value, float) else value


def plant(situation: dict[str, Any], edit: Edit, year: str) -> None:
    who, _, variable = edit.name.partition(".")
    if variable:
        row = dict(rows(situation))[who]
        row.pop(variable, None)
        row.update({variable: edit.wrong} if edit.wrong else {})
    elif who == "extra1":
        situation["people"][who] = {"age": {year: edit.wrong}}
        for group in UNITS.keys() - {"marital_units"}:
            next(iter(situation[group].values()))["members"].append(who)
        situation["marital_units"]["added"] = {"members": [who]}
    elif who in UNITS:
        next(iter(situation[who].values()))["members"].remove(edit.wrong)
        situation[who]["apart"] = {"members": [edit.wrong]}
    else:
        del situation["people"][who]


def renamed(situation: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    people = situation["people"]
    result = {"people": {new: people[old] for old, new in names.items() if old in people}}
    for group in UNITS:
        units = [
            unit | {"members": [names[name] for name in unit["members"] if name in people]}
            for unit in situation[group].values()
        ]
        result[group] = {f"{group}_{n}": unit for n, unit in enumerate(units) if unit["members"]}
    return result


def draw(household: Household, rng: random.Random, first: Sequence[Edit], count: int) -> Planted:
    """The `first` edits, and up to `count` plain faults that touch other places."""
    planter, edits = Planter(household, rng), list(first)
    for _ in range(10 * count):
        new = getattr(planter, rng.choice(PLAIN))()
        if count and new and len(edits + new) <= MOST_EDITS and compatible(edits + new):
            edits, count = edits + new, count - 1
    order = rng.sample([*planter.people, "extra1"], len(planter.people) + 1)
    names = {person: f"person_{number}" for number, person in enumerate(order)}
    return Planted(household, tuple(edits), names)


def compatible(edits: Sequence[Edit]) -> bool:
    names = [edit.name for edit in edits]
    touched = {name.partition(".")[0] for name in names if "." in name}
    touched |= {edit.wrong for edit in edits if edit.name in UNITS}
    # One person left out and one invented would be the same as one with wrong facts.
    absent_or_extra = [name for name in names if "." not in name and name not in UNITS]
    return len(set(names)) == len(names) and not touched & set(names) and len(absent_or_extra) < 2


class Planter:
    """One method for each kind of fault. It gives no edits where the household offers no place."""

    def __init__(self, household: Household, rng: random.Random) -> None:
        self.rng, self.year = rng, str(household.year)
        self.people = list(household.situation["people"])
        self.facts = {
            (who, variable): whole(given[self.year])
            for who, row in rows(dict(household.situation))
            for variable, given in row.items()
            if variable not in ("members", "age", "state_code")
            and not variable.startswith(LEFT_TO_THE_ENGINE)
            and whole(given[self.year])
        }
        self.amounts = [place for place, value in self.facts.items() if value is not True]

    def pick(self, places: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        return self.rng.sample(places, min(1, len(places)))

    def shift(self, who: str, variable: str, by: float) -> Edit:
        return Edit(f"{who}.{variable}", {self.year: self.facts.get((who, variable), 0) + by})

    def dropped(self) -> list[Edit]:
        return [Edit(".".join(place)) for place in self.pick(list(self.facts))]

    def rescaled(self) -> list[Edit]:
        factor = self.rng.choice([12, 1 / 12, 10, 0.5])
        return [
            self.shift(*place, round(self.facts[place] * (factor - 1)) or 1)
            for place in self.pick(self.amounts)
        ]

    def moved(self) -> list[Edit]:
        for who, old in self.pick([p for p in self.amounts if p[1] in (*INCOMES, *COUNTERPARTS)]):
            new = COUNTERPARTS.get(old) or self.rng.choice([v for v in INCOMES if v != old])
            return [Edit(f"{who}.{old}"), self.shift(who, new, self.facts[who, old])]
        return []

    def invented(self) -> list[Edit]:
        return [self.shift("head", self.rng.choice(INCOMES), self.rng.randrange(500, 9_000))]

    def surpluses(self, amounts: Sequence[float]) -> list[Edit]:
        variables = self.rng.sample(ALIKE, len(amounts))
        return [self.shift("head", v, round(by)) for v, by in zip(variables, amounts, strict=True)]

    def wrong_person(self) -> list[Edit]:
        if len(self.people) > 1:
            for who, variable in self.pick([p for p in self.amounts if p[0] in self.people]):
                other = self.rng.choice([person for person in self.people if person != who])
                amount = self.facts[who, variable]
                return [Edit(f"{who}.{variable}"), self.shift(other, variable, amount)]
        return []

    def cancelling(self, surpluses: int = 1) -> list[Edit]:
        for who, short in self.pick([p for p in self.amounts if p[1] in ALIKE]):
            amount = max(1, round(self.facts[who, short] * self.rng.uniform(0.1, 0.6)))
            others = self.rng.sample([v for v in ALIKE if v != short], surpluses)
            return [self.shift(who, short, -amount), *(self.shift(who, v, amount) for v in others)]
        return []

    def redundant(self) -> list[Edit]:
        """One flag dropped from two people, or two surpluses of which a shortfall offsets one."""
        flags = [place for place, value in self.facts.items() if value is True]
        pairs = [(a, b) for a in flags for b in flags if a < b and a[1] == b[1]]
        if pairs and self.rng.random() < 0.5:
            return [Edit(".".join(place)) for place in self.rng.choice(pairs)]
        return self.cancelling(surpluses=2)

    def structural(self) -> list[Edit]:
        rng = self.rng
        choices = [
            Edit("household.state_code"),
            Edit("extra1", rng.randint(1, 16)),
            Edit("tax_unit.adjusted_gross_income", {self.year: rng.randrange(5_000, 90_000)}),
        ]
        for place in self.pick([p for p in self.amounts if p[1] in INCOMES]):
            choices.append(Edit(".".join(place), {str(int(self.year) - 1): self.facts[place]}))
        if len(self.people) > 1:
            choices += [Edit(rng.choice(self.people)), Edit(rng.choice(self.people[1:]))]
            choices += [Edit(g, rng.choice(self.people[1:])) for g in ("tax_units", "spm_units")]
        return [rng.choice(choices)]
