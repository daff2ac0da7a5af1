"""Errors carried forward, and the findings that they give."""

import json
from types import SimpleNamespace

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_return import FEDERAL, MEDICAID, PAYROLL, STATE, ToyReturn, answered, family, missed
from toy_world import Engine, call, record

from diagnose import diagnose_record, worksheet_lines

HOME = family(taxable_interest_income=700, employer_premiums=3_417)
PARENT = family(children=1, taxable_interest_income=700)
POOR = family(employment_income=12_000)


def tax(taxable):
    return 0.1 * taxable + 0.02 * (taxable - 12_400)


def witnessed(miss):
    witness = miss.marking.witness
    (found,) = ToyReturn().what_if(witness["situation"], [witness["what_if"]], witness["variables"])
    return sum(found.values[witness["variables"][0]].values())


def test_one_slip_is_named_and_what_carries_it_forward_is_right():
    text = "AGI = $65,700. The standard deduction is $15,000. Taxable income = $50,700."
    miss = missed(HOME, FEDERAL, tax(50_700), text)
    assert miss.explanation == (
        "The model used a standard deduction of $15,000 where the engine has $16,100. "
        "With that alone, the engine gives the model's $5,836."
    )
    marking = miss.marking
    assert (miss.category, marking.finding) == ("answered_without_tool", "reproduced")
    assert [(f.engine, f.wrong) for f in marking.figures] == [
        (65_700, False),
        (16_100, True),
        (50_700, False),
    ]
    assert [(s.variable, s.effect) for s in marking.steps] == [("standard_deduction", 132)]
    assert (marking.gap, marking.remainder, marking.chance) == (132, 0, None)
    assert witnessed(miss) == pytest.approx(miss.answer)


def test_errors_that_cancel_are_both_found():
    text = "AGI = $66,700. Standard deduction = $17,100. Taxable income = $49,600. CTC = $2,000."
    marking = missed(PARENT, FEDERAL, tax(49_600) - 2_000, text).marking
    assert [step.effect for step in marking.steps] == [120, -120, 200]
    assert marking.finding == "reproduced"


def test_figures_that_fall_short_divide_the_gap():
    miss = missed(HOME, FEDERAL, 6_012.34, "Standard deduction $15,000; taxable income $50,700.")
    assert (miss.marking.finding, miss.marking.remainder) == ("located", pytest.approx(176.34))
    assert "$6,012.34 is $176.34 higher, and that arises after taxable income" in miss.explanation
    assert witnessed(miss) == pytest.approx(5_836)


def test_right_figures_show_how_far_the_working_is_right():
    miss = missed(HOME, FEDERAL, 6_012.34, "AGI is $65,700 and taxable income is $49,600.")
    assert (miss.marking.finding, miss.marking.steps, miss.marking.witness) == ("located", (), None)
    assert "right as far as taxable income ($49,600)" in miss.explanation


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Income tax before refundable credits = $6,012.34",
        "Tax before credits = $6,012.34",
        "Tax before credits = $5,990",
        "AGI = $65,000",
    ],
)
def test_the_output_a_step_that_equals_it_and_an_input_locate_nothing(text):
    assert missed(family(), FEDERAL, 6_012.34, text).marking.finding == "unexplained"


def test_a_figure_is_right_within_its_own_rounding_and_the_prompt_s():
    home = family(
        employment_income=65_000.49, taxable_interest_income=700.49, student_loan_interest=99.51
    )
    assert missed(home, FEDERAL, 1, "AGI = $65,600").marking.steps == ()
    assert (
        missed(home, FEDERAL, 1, "AGI is about $66k, so taxable income is $49,900").marking.steps
        == ()
    )
    assert len(missed(home, FEDERAL, 1, "AGI = $66,000").marking.steps) == 1


@pytest.mark.parametrize(
    ("home", "text", "cause"),
    [
        (HOME, "Standard deduction $14,600", "an earlier year's standard deduction"),
        (HOME, "AGI $62,283", "employer premiums taken off income"),
        (
            family(age=70),
            "Standard deduction $17,000, taxable income $48,000",
            "senior deduction left out",
        ),
        (
            family(other_medical_expenses=1_100),
            "Standard deduction $15,000",
            "standard deduction too low",
        ),
    ],
)
def test_a_slip_is_named_by_what_its_error_equals(home, text, cause):
    assert missed(home, FEDERAL, 1, text).marking.steps[-1].cause == cause


def test_a_monthly_figure_is_told_by_the_month():
    text = "Standard deduction $198/month. Net income $552/month."
    miss = missed(POOR, "snap", 12 * (546 - 0.3 * 552), text)
    assert miss.marking.finding == "reproduced"
    assert (
        "a SNAP standard deduction of $198 a month where the engine has $209 a month"
        in miss.explanation
    )


def test_a_yes_or_no_names_its_test_and_the_model_s_side():
    miss = missed(family(employment_income=24_000), MEDICAID, 1, "Income is below 200% of the FPL.")
    assert "Income is 150% of the poverty line, and the limit is 138%." in miss.explanation
    (limit,) = miss.marking.figures
    assert (limit.claimed, limit.engine, limit.wrong) == (2, 1.38, True)
    assert "the limit at 200%" in miss.explanation

    miss = missed(family(employment_income=24_000), MEDICAID, 1, "MAGI is $20,000, which is low.")
    assert (miss.marking.finding, witnessed(miss)) == ("reproduced", 1)


def test_an_answer_that_departs_from_the_calculator_is_marked_too():
    result = call(HOME.situation, {FEDERAL: HOME.references[FEDERAL]})
    given = record(
        {**HOME.references, FEDERAL: 5_836},
        result,
        explanations={FEDERAL: "Standard deduction $15,000"},
    )
    (miss,) = diagnose_record(given, HOME, ToyReturn()).misses
    assert (miss.category, miss.marking.finding) == ("answer_differs_from_tool", "reproduced")
    assert miss.explanation.startswith("The calculator returned $5,704, which is right")


def test_an_evaluator_that_cannot_derive_explains_less():
    miss = missed(HOME, FEDERAL, 5_836, "Standard deduction $15,000", engine=Engine({}))
    assert (miss.marking.finding, miss.marking.remainder) == ("unexplained", pytest.approx(132))


def test_an_engine_that_is_off_the_reference_marks_nothing():
    home = family()
    right = home.references[FEDERAL]
    home.references[FEDERAL] += 50
    assert missed(home, FEDERAL, right).blame == "engine"
    miss = missed(home, FEDERAL, right + 132, "Standard deduction $15,000")
    assert (miss.blame, miss.marking.steps) == ("model", ())


@pytest.mark.parametrize("kind", ["timeout", "crash", "machine"])
@pytest.mark.parametrize("tool", [True, False])
def test_engine_trouble_is_no_verdict(kind, tool):
    class Troubled(ToyReturn):
        def what_if(self, situation, what_ifs, variables):
            return [SimpleNamespace(values={}, kind=kind) for _ in what_ifs]

    given = answered(HOME, FEDERAL, 5_836, "Standard deduction $15,000")
    if tool:
        given = record(given.predictions, call(HOME.situation, {FEDERAL: 5_836}))
    found = diagnose_record(given, HOME, Troubled())
    (miss,) = found.misses
    assert miss.category == ("wrong_input_mapping" if tool else "answered_without_tool")
    assert miss.explanation == f"Not diagnosed: {found.undiagnosed}."
    assert ("timed out" in miss.explanation) == (kind == "timeout")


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
        assert [s.variable for s in marking.steps] == [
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
