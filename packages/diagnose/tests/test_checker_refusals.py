"""What the checker does not take from a reader."""

from contextlib import suppress
from types import SimpleNamespace
from typing import get_args
from unittest.mock import patch

import attrs
import pytest
import toy_return
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_readings import (
    AGI,
    BEFORE,
    HOME,
    PARENT,
    STANDARD,
    TAXABLE,
    Money,
    figure,
    judged,
    parts,
    read,
    refusals,
    tax,
    witnessed,
)
from toy_return import FEDERAL, PAYROLL, answered, family

from diagnose import Claim, Reading, ReadingError, diagnose_record, read_claims
from diagnose._explanations.readings import ClaimType


def test_the_output_and_what_hands_it_on_cannot_be_forced_but_a_component_can():
    for step in (FEDERAL, BEFORE):
        miss = read(family(), FEDERAL, 6_012.34, figure(step, 6_012.34))
        assert miss.finding == "unexplained" and "cannot be forced" in refusals(miss)
    miss = read(HOME, PAYROLL, 4_030 + 911, figure("employee_medicare_tax", 911))
    assert parts(miss) == [("law_value", "Medicare tax", -31.5)]


def test_another_household_s_working_explains_nothing():
    theirs = figure(TAXABLE, 31_234)
    assert read(HOME, FEDERAL, tax(31_234), theirs).finding == "reproduced"
    for words in ("Wages are $47,334.", "Wages in Ohio are $65,000.", "NY wages are $65,000."):
        assert read(HOME, FEDERAL, tax(31_234), theirs, words=words).finding == "unexplained"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"quote": "Nothing of the kind"}, "is not in the explanation"),
        ({"step": "standard_deductions"}, "is no step"),
        ({"value": 15_011}, "is not in the quote"),
        ({"value": 15, "quote": "is $15"}, "ends within a number"),
        ({"value": "SINGLE"}, "takes a number"),
        ({"member": "uncle"}, "is none of"),
        ({"step": AGI, "quote": "standard deduction is $15,010"}, "is not about"),
        ({"value": None, "expression": "16100 - 1090"}, "is not in the explanation"),
        ({"value": None, "expression": "__import__('os')"}, "is not a calculation"),
    ],
)
def test_what_the_explanation_does_not_say_is_refused(change, cause):
    claim = attrs.evolve(figure(STANDARD, 15_010), **change)
    judge = SimpleNamespace(name="j", read=lambda cases: [c.reading("j", [claim]) for c in cases])
    given = answered(HOME, FEDERAL, tax(50_690), "The standard deduction is $15,010.")
    miss = judged(given, HOME, judge)
    assert miss.finding == "unexplained" and cause in refusals(miss)
    assert len(miss.marking.readings) == 2


@pytest.mark.parametrize(
    ("quote", "expression"),
    [
        ("So $65,700 - $16,100 - $989 = $48,611", "65700 - 16100"),
        ("Taxable income of $65,700 comes to $48,611", "65700 - 16100"),
        ("So $64,711 - $16,100 = $48,611", "64711 + 16100"),
    ],
)
def test_a_false_calculation_counts_only_as_it_is_written(quote, expression):
    claim = Claim(
        type="calculation", step=TAXABLE, expression=expression, value=48_611, quote=quote
    )
    assert read(HOME, FEDERAL, tax(48_611), claim).finding == "unexplained"


_NUMBERS = (0, 0.1, 2, 700, 3_417, 15_010, 16_100, 49_600, 65_700)
_WORDS = "Standard deduction, taxable income, tax, credit, premiums, filing, assets, 2024:"
_WORDS += " and ".join(f" {number:,}" for number in _NUMBERS)
_STEPS = st.sampled_from(
    ["", AGI, STANDARD, TAXABLE, BEFORE, FEDERAL, "ctc", "age", "filing_status"]
)
_CLAIMS = st.fixed_dictionaries(
    {
        "type": st.sampled_from(get_args(ClaimType)),
        "quote": st.just(_WORDS),
        "step": _STEPS,
        "of": st.sampled_from(["", TAXABLE]),
        "value": st.sampled_from([*_NUMBERS, -3_417, True, False, "JOINT", None]),
        "name": st.just("credit"),
    },
    optional={
        "per": st.just("month"),
        "member": st.sampled_from(["head", "unit"]),
        "expression": st.sampled_from(["65700 - 700", "700 / 0", "2 * 700"]),
        "fact": st.sampled_from(["employer_premiums", "employment_income", "age"]),
        "path": st.just("standard"),
        "year": st.just(2024),
        "brackets": st.just([[0, 0.1], [700, 2]]),
    },
)


@settings(max_examples=150, deadline=None)
@given(st.lists(_CLAIMS, max_size=6), st.sampled_from([0, 700, 5_834.8, 9_000]))
def test_whatever_a_reader_says_the_gap_splits_exactly(data, answer):
    claims = []
    for each in data:
        with suppress(ReadingError):
            claims += read_claims([each])
    readings = [
        Reading(model="m", scenario_id="s1", variable=FEDERAL, reader="r", claims=tuple(own))
        for own in (claims, *zip(claims))
    ]
    status = {"filing_status": lambda s: "SINGLE"}
    status["basic_standard_deduction"] = lambda s: s.law("standard") * len(s("filing_status")) / 6
    with patch.dict(toy_return.FORMULAS, status), patch.dict(toy_return.UNITS, filing_status=None):
        given = answered(PARENT, FEDERAL, answer, _WORDS, model="m")
        (miss,) = diagnose_record(given, PARENT, Money(), readings=readings).misses
        marking = miss.marking
        assert len(marking.readings) > len(readings)
        assert sum(s.effect for s in marking.steps) + marking.remainder == pytest.approx(miss.gap)
        if marking.finding != "unexplained":
            assert abs(marking.remainder) < abs(miss.gap) / 4
        if marking.witness:
            assert witnessed(miss) == pytest.approx(marking.result, abs=0.02)
