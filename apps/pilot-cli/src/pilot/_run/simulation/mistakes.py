"""The mistakes that a simulated model makes, and the households in which it makes them."""

import random
from collections.abc import Callable, Mapping

import attrs

from engine_bridge import Board, Household

_FEDERAL_TAX = "federal_income_tax_before_refundable_credits"
_REFUNDS = "federal_refundable_credits"
_HOUSEHOLDS_PER_MISTAKE = 40
_UNRELATED = "gov.irs.credits.eitc.phase_out.max_investment_income"

Values = Mapping[str, float]


@attrs.frozen(kw_only=True)
class Mistake:
    """One way to go wrong. With the defaults, it is to make no mistake."""

    matters_for: Callable[[Household], bool] = lambda _: True
    renamed_inputs: Mapping[str, str] = attrs.Factory(dict)
    forgets_last_person: bool = False
    reads_instead: Mapping[str, str] = attrs.Factory(dict)
    rounds_to_hundreds: str | None = None
    never_mends_its_call: bool = False
    withholds: str | None = None
    # What it sets in a calculator under the old law, given the change's values.
    sets: Callable[[Values], Values] = dict


def _scored(household: Household, key: str) -> float:
    return 0 if key in household.excluded else household.references.get(key, 0)


def _taxed_on(variable: str, at_least: float) -> Callable[[Household], bool]:
    def matters(household: Household) -> bool:
        people = household.situation["people"].values()
        amount = sum(sum(person.get(variable, {}).values()) for person in people)
        return amount >= at_least and _scored(household, _FEDERAL_TAX) > 0

    return matters


# The rarest come first, so that the others do not take their households.
_MISTAKES = (
    Mistake(
        matters_for=_taxed_on("home_mortgage_interest", 15_000),
        renamed_inputs={"home_mortgage_interest": "mortgage_interest"},
    ),
    Mistake(
        matters_for=_taxed_on("taxable_interest_income", 100),
        renamed_inputs={"taxable_interest_income": "interest_income"},
    ),
    Mistake(
        matters_for=lambda each: "child2" in each.situation["people"] and _scored(each, "snap") > 0,
        forgets_last_person=True,
    ),
    Mistake(
        matters_for=lambda each: _scored(each, _REFUNDS) > 1 and _FEDERAL_TAX in each.references,
        reads_instead={_FEDERAL_TAX: "income_tax"},
    ),
    Mistake(
        matters_for=lambda each: 2 < _scored(each, "payroll_tax") % 100 < 98,
        rounds_to_hundreds="payroll_tax",
    ),
    Mistake(matters_for=lambda each: _scored(each, _FEDERAL_TAX) > 0, never_mends_its_call=True),
    Mistake(withholds="state_refundable_credits"),
)


def _moved(household: Household) -> bool:
    return bool(household.old_references.keys() - household.excluded)


_MISTAKES_OF_LAW = (
    Mistake(matters_for=_moved, sets=lambda _: {}),
    Mistake(matters_for=_moved, sets=lambda new: {path: 2 * new[path] for path in new}),
    Mistake(matters_for=_moved, sets=lambda new: {_UNRELATED: max(new.values())}),
)


def deal_mistakes(board: Board, model: str) -> dict[str, Mistake]:
    """At most one mistake a household, by id; the same deal for the same model and board."""
    free = list(board.households)
    random.Random(model).shuffle(free)
    dealt: dict[str, Mistake] = {}
    times = -(-len(free) // _HOUSEHOLDS_PER_MISTAKE)
    for mistake in (*_MISTAKES, *_MISTAKES_OF_LAW):
        suited = [each.id for each in free if each.id not in dealt and mistake.matters_for(each)]
        dealt |= dict.fromkeys(suited[:times], mistake)
    return dealt
