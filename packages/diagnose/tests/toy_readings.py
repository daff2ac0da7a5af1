"""Households of the toy return, and readings of their misses that are written out."""

from types import SimpleNamespace
from unittest.mock import patch

import pytest
import toy_return
from toy_return import ToyReturn, answered, family

from diagnose import Claim, diagnose_record
from diagnose._explanations import reader

HOME = family(taxable_interest_income=700, employer_premiums=3_417)
PARENT = family(children=1, taxable_interest_income=700)
POOR = family(employment_income=12_000)


class Money(ToyReturn):
    def variable(self, name):
        return SimpleNamespace(unit=toy_return.UNITS.get(name, "currency-USD"))


def judged(given, home, judge):
    """The miss, as this reader alone reads it."""
    with patch.object(reader, "propose", lambda case: []):
        (miss,) = diagnose_record(given, home, Money(), readers=[judge]).misses
    return miss


def read(home, key, answer, *claims, words="Wages are $65,000."):
    """Checks these claims alone. The explanation is their quotes, after any further `words`."""
    text = " ".join([words, *(f"{claim.quote}." for claim in claims)])
    judge = SimpleNamespace(name="judge")
    judge.read = lambda cases: [None if c.earlier else c.reading("judge", claims) for c in cases]
    miss = judged(answered(home, key, answer, text), home, judge)
    effects = sum(step.effect for step in miss.marking.steps)
    assert effects + miss.marking.remainder == pytest.approx(miss.gap)
    assert bool(miss.kind) == bool(miss.marking.steps) == (miss.finding != "unexplained")
    return miss


def tax(taxable):
    return round(0.1 * taxable + 0.02 * (taxable - 12_400), 2)


def figure(step, value, **more):
    quote = f"The {step.replace('_', ' ')} is ${value:,}"
    return Claim(type="value", step=step, value=value, quote=quote, **more)


def ends(value):
    return Claim(type="result", value=value, quote=f"In all ${value:,}")


def parts(miss):
    return [(step.kind, step.provision, step.effect) for step in miss.marking.steps]


def refusals(miss):
    return " ".join(miss.marking.readings[-1].refusals)


def witnessed(miss):
    witness = miss.marking.witness
    (found,) = ToyReturn().what_if(witness["situation"], [witness["what_if"]], witness["variables"])
    return sum(found.values[witness["variables"][0]].values())


AGI, STANDARD, TAXABLE = "adjusted_gross_income", "standard_deduction", "taxable_income"
BEFORE = "income_tax_before_credits"
