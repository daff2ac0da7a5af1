"""A simulated model's working without the calculator, with the slips that real models make.

It knows a plain federal return for 2026, and SSI. Where that, done rightly, does not give the
reference, it has no working to show. So a rehearsal needs no engine, on any board.
"""

import random
import tomllib
from collections.abc import Callable, Mapping
from importlib.resources import files

import attrs

from diagnose import hits
from engine_bridge import Household

_LAW = tomllib.loads((files(__package__) / "by_hand.toml").read_text(encoding="utf-8"))
_SLIPS_IN, _MISCOPIES = 0.8, 0.25


@attrs.frozen
class Working:
    value: float
    words: str
    lines: Mapping[str, float]


class _Facts:
    def __init__(self, household: Household) -> None:
        people = household.situation["people"]
        self.people = [
            {name: next(iter(dated.values())) for name, dated in facts.items()}
            for facts in people.values()
        ]
        self.children = sum(person.get("age", 0) < 17 for person in self.people)
        self.aged = sum(person.get("age", 0) >= 65 for person in self.people)
        unmarried = "head of household" if self.children else "single"
        self.status = "joint" if "spouse" in people else unmarried

    def total(self, *names: str) -> float:
        return sum(person.get(name, 0) for person in self.people for name in names)


def _federal_tax(facts: _Facts, _reference: float, slip: str) -> Working:
    joint, profit = facts.status == "joint", facts.total("self_employment_income")
    deferred = 0 if slip == "deferrals" else facts.total("traditional_401k_contributions_desired")
    half_tax = profit * 0.9235 * 0.153 / 2
    income = facts.total(*_LAW["taxed_in_full"]) - deferred - half_tax
    benefits = facts.total("social_security_retirement")
    over = [
        max(0, income + benefits / 2 - base) for base in ((32e3, 44e3) if joint else (25e3, 34e3))
    ]
    taxed = min(0.85 * benefits, min(benefits, over[0] - over[1]) / 2 + 0.85 * over[1])
    agi = round(income + taxed)
    standard = _LAW["remembered" if slip == "standard" else "right"]["standard"][facts.status]
    standard += facts.aged * (1_650 if joint else 2_050)
    senior = 0 if slip == "new_deductions" else 6_000 * facts.aged
    dividends = facts.total("qualified_dividend_income")
    business = 0.2 * max(0, min(profit - half_tax, agi - standard - senior - dividends))
    others = round(senior + (0 if slip == "new_deductions" else business))
    taxable = max(0, agi - standard - others)
    taxable += 1_000 if slip == "subtraction" and taxable else 0
    tops = _LAW["remembered" if slip == "brackets" else "right"]["brackets"][facts.status]
    slices = [
        (rate, min(taxable - dividends, top) - bottom)
        for rate, bottom, top in zip(_LAW["rates"], (0, *tops), tops, strict=False)
        if taxable - dividends > bottom
    ]
    tax = round(sum(rate * amount for rate, amount in slices))
    credit = facts.children * (2_000 if slip == "child_credit" else 2_200)
    less = " - ".join(f"${amount:,}" for amount in (agi, standard, others) if amount)
    words = (
        f"Filing status: {facts.status}. AGI = ${agi:,}. The standard deduction is ${standard:,}. "
        f"Taxable income = {less} = ${taxable:,}"
    )
    if slices:
        terms = " + ".join(f"{rate:.0%} x ${amount:,.0f}" for rate, amount in slices)
        words += f". Tax = {terms} = ${tax:,}"
    if credit:
        words += f". Less a child tax credit of ${credit:,}, that leaves ${max(0, tax - credit):,}"
    lines = {
        "adjusted_gross_income": agi,
        "standard_deduction": standard,
        "taxable_income": taxable,
        "income_tax_before_credits": tax,
        "non_refundable_credits": min(tax, credit),
    }
    return Working(max(0, tax - credit), words, lines)


def _payroll_tax(facts: _Facts, reference: float, slip: str) -> Working:
    wages = [person.get("employment_income", 0) for person in facts.people]
    # It takes for the state's contribution whatever is left, where that is about the size of one.
    state = reference - sum(wages) * 0.0765
    state = round(state, 2) if 1 < state < sum(wages) * 0.02 and sum(wages) < 184_500 else 0
    if slip == "state":
        state = 0
    deferred = facts.total("traditional_401k_contributions_desired") if slip == "deferrals" else 0
    base = sum(wages) - deferred
    less = f"${sum(wages):,.0f} - ${deferred:,.0f} of 401(k) contributions = " if deferred else ""
    pension, health = round(base * 0.062, 2), round(base * 0.0145, 2)
    total = round(pension + health + state, 2)
    words = (
        f"FICA wages = {less}${base:,.0f}. "
        f"Total Social Security tax = 6.2% x ${base:,.0f} = ${pension:,.2f}. Total Medicare tax = "
        f"1.45% x ${base:,.0f} = ${health:,.2f}. State payroll tax = ${state:,.2f}. "
        f"Total = ${pension:,.2f} + ${health:,.2f} + ${state:,.2f} = ${total:,.2f}"
    )
    lines = {
        "employee_social_security_tax": pension,
        "employee_medicare_tax": health,
        "employee_state_payroll_tax": state,
    }
    return Working(total, words, lines)


def _ssi(facts: _Facts, _reference: float, slip: str) -> Working:
    rate = 967 if slip == "rate" else 994
    income = round(facts.total("social_security_retirement") / 12)
    counted = income if slip == "exclusion" else max(0, income - 20)
    exclusion = "" if slip == "exclusion" else f"${income:,} - $20 = "
    words = (
        f"The federal benefit rate is ${rate} a month. Countable income is {exclusion}${counted:,} "
        f"a month. SSI = 12 x (${rate} - ${counted:,}) = ${12 * (rate - counted):,}"
    )
    return Working(12 * (rate - counted), words, {})


def _miscopied(working: Working) -> Working:
    """With two digits changed round between the end of the working and the answer."""
    digits = f"{working.value:03.0f}"
    swapped = digits[:-3] + digits[-2] + digits[-3] + digits[-1]
    return attrs.evolve(working, value=int(swapped))


_METHODS: dict[str, tuple[Callable[[_Facts, float, str], Working], tuple[str, ...]]] = {
    "federal_income_tax_before_refundable_credits": (
        _federal_tax,
        # The standard deduction is there twice, as the commonest slip of real models.
        (
            *("standard", "standard", "brackets", "subtraction"),
            *("new_deductions", "child_credit", "deferrals"),
        ),
    ),
    "ssi": (_ssi, ("rate", "exclusion")),
    "payroll_tax": (_payroll_tax, ("state", "deferrals")),
}


def work_by_hand(household: Household, chance: random.Random) -> dict[str, Working]:
    """By output, for those that it knows how to work out here."""
    facts, found = _Facts(household), {}
    for key, (method, slips) in _METHODS.items():
        reference = household.references.get(key)
        if reference and hits((right := method(facts, reference, "")).value, reference):
            slipped = [method(facts, reference, slip) for slip in slips]
            slipped += [_miscopied(right)] if chance.random() < _MISCOPIES else []
            wrong = [working for working in slipped if not hits(working.value, reference)]
            found[key] = chance.choice(wrong) if wrong and chance.random() < _SLIPS_IN else right
    return found
