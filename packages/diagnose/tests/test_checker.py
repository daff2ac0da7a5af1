"""The checker, on readings that are written out here. No reader's skill is tested."""

import attrs
import pytest
import toy_return
from toy_readings import (
    AGI,
    BEFORE,
    HOME,
    PARENT,
    POOR,
    STANDARD,
    TAXABLE,
    ends,
    figure,
    parts,
    read,
    refusals,
    tax,
    witnessed,
)
from toy_return import FEDERAL, MEDICAID, PAYROLL, STATE, ToyReturn, family
from toy_world import call, record

from diagnose import Claim, diagnose_record
from diagnose._explanations.tokens import numbers_in


def test_one_slip_is_named_and_what_carries_it_forward_is_right():
    figures = figure(AGI, 65_700), figure(STANDARD, 15_010), figure(TAXABLE, 50_690)
    miss = read(HOME, FEDERAL, tax(50_690), *figures)
    assert miss.explanation == (
        "The model used a standard deduction of $15,010 where the engine has $16,100. "
        "With that alone, the engine gives the model's $5,834.80."
    )
    assert (miss.finding, miss.reader, miss.follows) == ("reproduced", "judge", "yes")
    assert [(f.engine, f.wrong) for f in miss.marking.figures] == [
        (65_700, False),
        (16_100, True),
        (50_690, False),
    ]
    assert parts(miss) == [("law_value", "standard deduction", 130.8)]
    assert witnessed(miss) == pytest.approx(miss.answer) == miss.marking.result


def test_errors_that_cancel_are_both_found():
    figures = figure(AGI, 66_711), figure(STANDARD, 17_111), figure("ctc", 2_000)
    miss = read(PARENT, FEDERAL, tax(49_600) - 2_000, *figures)
    assert [step.effect for step in miss.marking.steps] == [121.32, -121.32, 200]
    assert (miss.finding, miss.provision) == ("reproduced", "child tax credit")


def test_a_figure_that_carries_an_error_is_charged_only_with_its_own():
    first = figure(STANDARD, 15_010)
    miss = read(HOME, FEDERAL, tax(50_813), first, figure(TAXABLE, 50_813))
    assert [step.effect for step in miss.marking.steps] == [130.8, 14.76]
    assert "taxable income is $123 more than its earlier steps" in miss.explanation
    assert miss.explanation.count("used") == 1


def test_a_false_result_is_not_charged_again_as_a_figure():
    quote = "Taxable income is $65,700 - $15,010 = $51,690"
    false = Claim(
        type="calculation", step=TAXABLE, expression="65700 - 15010", value=51_690, quote=quote
    )
    miss = read(HOME, FEDERAL, tax(51_690), false, figure(TAXABLE, 51_690))
    assert [step.effect for step in miss.marking.steps] == [120, 130.8]
    assert (
        "is $1,090 more than its earlier steps" in miss.explanation
        and "used" not in miss.explanation
    )


def test_years_and_ages_are_numbers_to_the_checker_and_names_of_plans_are_not():
    found = numbers_in("In TY2025, at 65+, a 401(k) or 403b of -$9,137 x .062, 2x700")
    assert [each.value for each in found] == [2025, 65, 9_137, 0.062, 2, 700]


@pytest.mark.parametrize("written", ["$15,010", "15010.00", "USD15010", "15.01k", "15.01 thousand"])
def test_the_checker_finds_any_number_that_the_built_in_reader_does(written):
    claim = attrs.evolve(figure(STANDARD, 15_010), quote=f"The standard deduction is {written}")
    assert read(HOME, FEDERAL, tax(50_690), claim).finding == "reproduced"


@pytest.mark.parametrize(
    ("claim", "answer", "part"),
    [
        (
            Claim(type="left_out", step=STANDARD, quote="No standard deduction applies"),
            tax(65_700),
            ("rule_missed", "standard deduction", 1_932),
        ),
        (
            Claim(type="parameter", path="standard", value=15_111, quote="The standard is 15,111"),
            tax(50_589),
            ("law_value", "standard deduction", 118.68),
        ),
        (
            Claim(
                type="schedule",
                step=BEFORE,
                of=TAXABLE,
                brackets=((0, 0.1), (11_925, 0.15)),
                quote="10% up to $11,925 and 15% above",
            ),
            6_843.75,
            ("law_value", "federal brackets", 1_139.75),
        ),
        (
            Claim(
                type="line", name="work credit", step=FEDERAL, value=-333, quote="Work credit 333"
            ),
            5_371,
            ("rule_added", "work credit", -333),
        ),
        (
            Claim(
                type="calculation",
                step=TAXABLE,
                expression="65700 - 16100",
                value=48_611,
                quote="Then $65,700 - $16,100 = $48,611",
            ),
            tax(48_611),
            ("arithmetic", "taxable income", -118.68),
        ),
        (
            Claim(
                type="value", step=STANDARD, expression="2 * 7777", quote="Twice a standard 7,777"
            ),
            tax(50_146),
            ("law_value", "standard deduction", 65.52),
        ),
    ],
)
def test_each_type_of_claim_has_its_kind_and_provision(claim, answer, part):
    miss = read(HOME, FEDERAL, answer, claim)
    assert (miss.finding, parts(miss)) == ("reproduced", [part])


def test_a_fact_and_a_schedule_are_worked_out_under_the_errors_before_them():
    fact = Claim(
        type="fact", fact="employer_premiums", step=AGI, value=-3_417, quote="Less premiums"
    )
    flat = Claim(type="schedule", step=BEFORE, of=TAXABLE, brackets=((0, 0.11),), quote="At 11%")
    miss = read(HOME, FEDERAL, 0.11 * 47_272, fact, figure(STANDARD, 15_011), flat)
    assert [part[:2] for part in parts(miss)] == [
        ("fact", "employer premiums"),
        ("law_value", "standard deduction"),
        ("law_value", "federal brackets"),
    ]
    assert witnessed(miss) == pytest.approx(miss.answer)


def test_a_right_working_with_another_answer_is_off_its_working():
    miss = read(HOME, FEDERAL, 7_504.11, ends(5_704))
    assert parts(miss) == [("answer_off_working", "submitted answer", 1_800.11)]
    assert "ends at $5,704, which is right, but it submitted $7,504.11" in miss.explanation
    draft = attrs.evolve(ends(5_704), quote="At first $5,704")
    later = (
        figure(AGI, 65_700),
        attrs.evolve(figure(BEFORE, 7_504.11), quote="Tax is 5,704 + 1,800.11 = 7,504.11"),
    )
    assert read(HOME, FEDERAL, 7_504.11, draft, *later).follows == ""


def test_a_sum_that_is_followed_only_by_another_answer_is_no_false_calculation():
    quote = "So $4,030 + $942.50. value = 5100"
    claim = Claim(type="calculation", expression="4030 + 942.5", value=5_100, quote=quote)
    miss = read(HOME, PAYROLL, 5_100, claim)
    assert parts(miss) == [("answer_off_working", "submitted answer", 127.5)]


def test_omissions_that_no_words_show_count_only_if_they_close_exactly():
    home = family(age=70, children=1, taxable_interest_income=700)
    steps = ("additional_senior_deduction", "ctc")
    silent = [Claim(type="left_out", step=step, quote="Wages are") for step in steps]
    miss = read(home, FEDERAL, tax(47_550), *silent)
    assert [part[:2] for part in parts(miss)] == [
        ("rule_missed", "senior deduction"),
        ("rule_missed", "child tax credit"),
    ]
    assert miss.explanation.startswith("With the additional senior deduction of $6,000 left out")
    assert read(home, FEDERAL, tax(47_550) + 7.11, *silent).finding == "unexplained"


@pytest.mark.parametrize(("rest", "finding"), [(40.11, "located"), (56.11, "unexplained")])
def test_located_needs_a_remainder_under_a_quarter_of_the_gap(rest, finding):
    miss = read(HOME, FEDERAL, tax(50_690) + rest, figure(STANDARD, 15_010))
    assert miss.finding == finding
    assert ("15,010" in miss.explanation) == any(f.wrong for f in miss.marking.figures)
    assert ("15,010" in miss.explanation) == (finding == "located")
    assert "40" not in refusals(miss) and "56" not in refusals(miss)


def test_a_figure_that_a_later_one_undoes_is_not_charged():
    rejected = attrs.evolve(figure(STANDARD, 32_201), quote="A couple's standard is $32,201")
    miss = read(HOME, FEDERAL, tax(50_123), rejected, figure(TAXABLE, 50_123))
    assert (miss.finding, [step.variable for step in miss.marking.steps]) == ("located", [TAXABLE])
    assert "32,201" not in miss.explanation


def test_a_figure_that_disagrees_keeps_a_lucky_change_from_closing():
    lucky = figure(STANDARD, 15_010)
    assert read(HOME, FEDERAL, tax(50_690), lucky, figure(TAXABLE, 49_600)).finding == "unexplained"


def test_a_change_with_no_effect_is_dropped():
    miss = read(
        HOME, STATE, 2_690.55, figure(STANDARD, 15_010), figure("va_standard_deduction", 8_489)
    )
    assert parts(miss) == [("law_value", "state standard deduction", 13.05)]


@pytest.fixture
def asset_test(monkeypatch):
    """SNAP with an asset test, which an income under $20,000 waives."""
    benefit = toy_return.FORMULAS["snap"]
    added = {
        "meets_snap_asset_test": lambda s: s("bank_assets") <= 3_000,
        "is_snap_eligible": lambda s: (
            s("meets_snap_asset_test") | (s("employment_income") < 20_000)
        ),
        "snap_allotment": benefit,
        "snap": lambda s: s("snap_allotment") * s("is_snap_eligible"),
    }
    for name, formula in added.items():
        monkeypatch.setitem(toy_return.FORMULAS, name, formula)
    for name in ("meets_snap_asset_test", "is_snap_eligible"):
        monkeypatch.setitem(toy_return.UNITS, name, None)


def test_a_zero_needs_its_stated_reason_to_be_the_deciding_one(asset_test):
    rich, poor = (family(employment_income=12_000, bank_assets=n) for n in (9_077, 77))
    fails = Claim(
        type="test", step="meets_snap_asset_test", value=False, quote="Assets are too high"
    )
    miss = read(rich, "snap", 0, fails, words="")
    assert [part[:2] for part in parts(miss)] == [("rule_added", "SNAP asset test")]
    assert 0 < miss.marking.chance < 1 and witnessed(miss) == 0
    assert read(poor, "snap", 0, fails, words="").finding == "unexplained"
    verdict = Claim(
        type="test", step="is_snap_eligible", value=False, quote="Not eligible for SNAP"
    )
    declined = Claim(
        type="left_out", step="snap_allotment", quote="I cannot work out the allotment"
    )
    for claim in (verdict, declined):
        assert read(rich, "snap", 0, claim, words="Wages are $12,000.").finding == "unexplained"


def test_a_figure_that_a_failed_test_makes_moot_is_not_charged(asset_test):
    rich = family(employment_income=12_000, bank_assets=9_077)
    fails = Claim(type="test", step="meets_snap_asset_test", value=False, quote="Assets too high")
    miss = read(rich, "snap", 0, figure("snap_max_allotment", 511, per="month"), fails)
    assert [part[1] for part in parts(miss)] == ["SNAP asset test"]


def test_a_yes_or_no_names_its_test():
    home = family(employment_income=24_000)
    miss = read(home, MEDICAID, 1, figure("medicaid_magi", 20_011), words="Wages are $24,000.")
    assert "Income is 150% of the poverty line, and the limit is 138%." in miss.explanation
    assert (miss.finding, miss.kind, witnessed(miss)) == ("reproduced", "fact", 1)
    assert read(home, MEDICAID, 1, figure("medicaid_magi", 20_011), words="").kind == ""


def test_a_monthly_figure_is_told_by_the_month():
    stated = figure("snap_standard_deduction", 198, per="month")
    miss = read(POOR, "snap", 12 * (546 - 0.3 * 552), stated)
    assert "deduction of $198 a month where the engine has $209 a month" in miss.explanation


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
