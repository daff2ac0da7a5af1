"""A dollar of wages at which eligibility flips, and how to put it to a reader."""

import copy
from typing import Any

import attrs

from engine_bridge._board import labels
from engine_bridge._board.households import Household, is_hidden
from engine_bridge._board.prompts import render_facts
from engine_bridge._board.scenarios import HEAD, SPOUSE, WAGES
from engine_bridge._calls.facts import changed
from engine_bridge._calls.variables import Situation
from engine_bridge._vocabulary import vocabulary


@attrs.frozen
class Program:
    """A program with an income limit. `variable` is above zero for whoever is eligible."""

    variable: str
    phrase: str
    personal: bool


PROGRAMS = {name: Program(**fields) for name, fields in vocabulary("programs").items()}


@attrs.frozen(kw_only=True)
class EligibilityCliff:
    """Eligibility differs between yearly wages of `below` and `above`, one dollar more.

    The wages are those of `earner`. `person` is whose eligibility it is, or None for the whole
    household's. `eligible_below` is false where eligibility is gained, as CHIP is when Medicaid
    ends. Monthly programs are judged in January.
    """

    scenario_id: str
    program: str
    person: str | None
    earner: str
    below: int
    eligible_below: bool
    _household: Household = attrs.field(repr=False, eq=False)

    @property
    def above(self) -> int:
        return self.below + 1

    @property
    def id(self) -> str:
        return f"{self.scenario_id}-{self.program}-{self.person or 'household'}-{self.below}"

    @property
    def question(self) -> str:
        phrase = PROGRAMS[self.program].phrase
        return f"In January {self._household.year}, is {self._subject} eligible for {phrase}?"

    @property
    def rule(self) -> str:
        """The limit in a sentence. It speaks of nearby wages only: there may be other cliffs."""
        side = "at most" if self.eligible_below else "more than"
        return (
            f"At about this income, {self._subject} is eligible if, and only if, the yearly wages "
            f"of {self.earner} are {side} ${self.below:,}."
        )

    def facts(self, income: int | str) -> str:
        """The household as text, with `income` written once, as it stands, for the wages."""
        return render_facts(self._household, {(self.earner, WAGES): str(income)})

    def situation(self, income: int) -> Situation:
        """The household at those wages, in the engine's format."""
        return copy.deepcopy(at_wages(self._household, income))

    @property
    def _subject(self) -> str:
        return self.person or "the household"


def as_shown(household: Household) -> Household:
    """The household as its text has it: whole dollars, and everything taken up.

    Cents of other income move a cliff by a dollar, so a reader could not otherwise place it.
    """

    def shown(name: str, _owner: str, value: Any) -> Any:
        if is_hidden(name) and isinstance(value, bool) and name not in (HEAD, SPOUSE):
            return True
        return round(value) if name in labels.MONEY else value

    return attrs.evolve(household, situation=changed(household.situation, shown))


def earner_of(household: Household) -> str:
    people: dict[str, dict[str, Any]] = household.situation["people"]
    heads = (name for name, inputs in people.items() if any(inputs.get(HEAD, {}).values()))
    return next(heads, next(iter(people)))


def at_wages(household: Household, income: int) -> Situation:
    people, earner = household.situation["people"], earner_of(household)
    paid = {**people[earner], WAGES: {str(household.year): income}}
    return {**household.situation, "people": {**people, earner: paid}}


def january(household: Household) -> str:
    return f"{household.year}-01"
