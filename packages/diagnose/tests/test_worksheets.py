"""The lines of a worksheet, checked in place of an explanation."""

import json

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_readings import (
    HOME,
    PARENT,
    POOR,
    tax,
)
from toy_return import FEDERAL, PAYROLL, STATE, ToyReturn, answered, family, missed

from diagnose import diagnose_record, worksheet_lines


def test_worksheet_lines_are_the_same_for_all_and_find_the_state_s_own_step():
    output = next(each for each in HOME.outputs if each.key == STATE)
    assert {"state_agi", "state_taxable_income"} <= worksheet_lines(output).keys()
    lines = {"state_agi": 64_700, "state_taxable_income": 56_950, "state_non_refundable_credits": 5}
    miss = missed(HOME, STATE, 0.05 * 56_950 - 120, arm="worksheet", lines={STATE: lines})
    assert [(s.variable, s.source) for s in miss.marking.steps] == [
        ("va_taxable_income", "worksheet")
    ]
    assert miss.marking.finding == "reproduced"


def test_a_line_that_restates_the_answer_is_wrong_but_reproduces_nothing():
    lines = {"taxable_income": 49_600, "income_tax_before_credits": 6_012.34}
    marking = missed(HOME, FEDERAL, 6_012.34, arm="worksheet", lines={FEDERAL: lines}).marking
    assert [step.variable for step in marking.steps] == ["income_tax_before_credits"]
    assert (marking.finding, marking.remainder) == ("located", 0)


def test_a_right_line_after_a_wrong_one_is_not_called_wrong():
    lines = {
        "adjusted_gross_income": 66_700,
        "taxable_income": 49_600,
        "standard_deduction": 16_100,
    }
    lines["income_tax_before_credits"] = 6_012.34
    miss = missed(HOME, FEDERAL, 6_012.34, arm="worksheet", lines={FEDERAL: lines})
    assert "taxable income is right, but is $1,000 less than its earlier steps" in miss.explanation


def test_a_household_s_total_is_shared_among_its_earners():
    home = family(spouse={"employment_income": 20_000})
    lines = {"employee_social_security_tax": 5_000, "employee_medicare_tax": 1_232.5}
    miss = missed(home, PAYROLL, 6_232.5, arm="worksheet", lines={PAYROLL: lines})
    assert [(s.engine, s.effect) for s in miss.marking.steps] == [(5_270, -270)]


_ERROR = st.one_of(st.just(0), st.integers(30, 900), st.integers(-900, -30))


@settings(max_examples=60, deadline=None)
@given(st.tuples(_ERROR, _ERROR, _ERROR, _ERROR), st.sets(st.integers(0, 3), max_size=2))
def test_exactly_the_planted_lines_are_wrong(errors, left_out):
    """A right line may be left out at no cost."""
    agi, standard = 65_700 + errors[0], 16_100 + errors[1]
    taxable = agi - standard + errors[2]
    before = round(tax(taxable) + errors[3], 2)
    names = (
        "adjusted_gross_income",
        "standard_deduction",
        "taxable_income",
        "income_tax_before_credits",
    )
    values = enumerate(zip(names, (agi, standard, taxable, before), strict=True))
    lines = {name: value for at, (name, value) in values if errors[at] or at not in left_out}
    given = answered(PARENT, FEDERAL, before - 2_200, arm="worksheet", lines={FEDERAL: lines})
    for miss in diagnose_record(given, PARENT, ToyReturn()).misses:
        marking = miss.marking
        assert [f.variable for f in marking.figures if f.wrong] == [
            n for n, e in zip(names, errors, strict=True) if e
        ]
        assert (marking.finding, marking.remainder) == ("reproduced", pytest.approx(0, abs=0.02))


@pytest.mark.parametrize("absurd", [1.7e308, -1.7e308, -5, 1e-300])
def test_absurd_numbers_leave_a_finding_that_can_be_stored(absurd):
    lines = {"snap_net_income": absurd, "snap_standard_deduction": 100}
    for answer in (absurd, 1_234.56):
        miss = missed(POOR, "snap", answer, arm="worksheet", lines={"snap": lines})
        assert miss.marking.finding != "reproduced"
        json.dumps(attrs.asdict(miss), allow_nan=False)
