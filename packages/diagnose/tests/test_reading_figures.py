"""What is read from an explanation, and above all what is not."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_return import FEDERAL, MEDICAID, PAYROLL, STATE, family, missed

AGI, STANDARD, TAXABLE = "adjusted_gross_income", "standard_deduction", "taxable_income"
PENSION, HEALTH = "employee_social_security_tax", "employee_medicare_tax"
SINGLE = family(taxable_interest_income=700, children=1)
COUPLE = family(spouse={"employment_income": 20_000})
POOR = family(employment_income=12_000)


def read(text, key=FEDERAL, home=SINGLE):
    figures = missed(home, key, 77_777.77, text).marking.figures
    return {(f.variable, f.member) if f.member else f.variable: f.claimed for f in figures}


@pytest.mark.parametrize(
    "text",
    [
        "Standard deduction = $15,000.",
        "The standard deduction for a single filer in 2026 is approximately $15,000.",
        "We take the 2026 single standard deduction of $15,000 from it.",
        "Subtract the $15,000 standard deduction.",
        "- **Standard deduction**: $15,000\n- Next",
        "Less standard deduction: 15000",
        "Income less std ded ~$15k leaves the rest.",
        "That is 65,700 - 15,000 (standard deduction for a single filer).",
        "The standard deduction ($15,000) is the larger.",
        "Standard deduction (single, 2026): $14,000 + $1,000 = $15,000",
        "standard_deduction=15000",
        "| Standard deduction | $15,000 |",
        "Standard deduction: -$15,000.",
        "Standard deduction is $15,000, not $14,600.",
        "The FY2025 standard deduction of $15,000 will do. That leaves 65,700 - 15,000.",
        "Standard deduction \u2248 $15,000 (in 2024 it was $14,600).",
    ],
)
def test_the_ways_to_state_a_figure(text):
    assert read(text) == {STANDARD: 15_000}


@pytest.mark.parametrize(
    "text",
    [
        "The 2025 standard deduction was $15,000.",
        "The standard deduction is $15,000-$16,000.",
        "The standard deduction is between $15,000 and $16,000.",
        "The standard deduction is $15,000 per spouse.",
        "If married, the standard deduction would be $30,000.",
        "The floor is 7.5% of AGI = $49,275.",
        "AGI threshold: $75,000.",
        "AGI before interest is $65,000.",
        "Ordinary taxable income = $48,000.",
        "Tax on taxable income: $25,700.",
        "AGI = $65,000 + $700.",
        "It reduces AGI by $30,000.",
        "The child tax credit is $2,000 per child.",
        "A $2,000 child tax credit for each child applies.",
        "Virginia taxable income is $50,000.",
        "The standard deduction is $150.",
        "Gross income is $90,000.",
        "Tax = $5,000.",
        "AGI - deductions = $50,000.",
        "Tax after credits = $5,000. Then $5,000 - $300 is due.",
        "Owed after nonrefundable credits/deductions = $2,850.",
        "The EITC and the CTC total $2,900.",
        "Take 12% on $38,000 of taxable income.",
        "The pension ($30,000 taxable) counts.",
        "The standard deduction is $6,000 higher for a senior.",
        "AGI = $65,000 wages, $700 interest.",
    ],
)
def test_in_doubt_nothing_is_read(text):
    assert read(text) == {}


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        (
            "AGI = $65,700, standard deduction $15,000, and taxable income $50,700.",
            {AGI: 65_700, STANDARD: 15_000, TAXABLE: 50_700},
        ),
        (
            "Taxable income = AGI $65,700 - standard deduction $15,000 = $50,700.",
            {AGI: 65_700, STANDARD: 15_000, TAXABLE: 50_700},
        ),
        (
            "AGI of $65,700 minus the $15,000 standard deduction leaves taxable income of $50,700.",
            {AGI: 65_700, STANDARD: 15_000, TAXABLE: 50_700},
        ),
        (
            "Taxable income after the standard deduction of $15,000 is $50,700.",
            {STANDARD: 15_000, TAXABLE: 50_700},
        ),
        ("Taxable income $50,700 x 12% = $6,084.", {TAXABLE: 50_700}),
        (
            "Tax = $5,900. Then $5,900 - $2,000 child tax credit = $3,900.",
            {"income_tax_before_credits": 5_900, "ctc": 2_000},
        ),
        ("No child tax credit applies.", {"ctc": 0}),
        ("The CTC is fully phased out.", {"ctc": 0}),
        ("They do not qualify for the CTC.", {"ctc": 0}),
        (
            "AGI of $65,700 (all income) less $15,000 = $50,700 taxable",
            {AGI: 65_700, TAXABLE: 50_700},
        ),
        ("Taxable income is $65,700 minus $15,000, or $50,700.", {TAXABLE: 50_700}),
        ("CTC = $2,000. No nonrefundable credits apply beyond it.", {"ctc": 2_000}),
        ("Gross income is $64,000. AGI is $64,000.", {"irs_gross_income": 64_000, AGI: 64_000}),
    ],
)
def test_figures_in_a_calculation(text, figures):
    assert read(text) == figures


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        (
            "Standard deduction is $14,600. Wait: the standard deduction is $15,000.",
            {STANDARD: 15_000},
        ),
        (
            "Senior deduction = $4,000. AGI = $65,700. Standard deduction = $15,000. "
            "Taxable income = $65,700 - $15,000 = $50,700.",
            {AGI: 65_700, STANDARD: 15_000, TAXABLE: 50_700},
        ),
        (
            "AGI = $64,000. Taxable income = $64,000 - $16,000 = $48,000. That cuts AGI to $63,000."
            " So AGI is $63,000.",
            {TAXABLE: 48_000},
        ),
        ("CTC = $2,000. Of that, $900 tax - $900 CTC = $0.", {"ctc": 2_000}),
        ("The standard deduction is $14,600. Actually, it is $15,000.", {}),
        (
            "Standard deduction = $15,000. Or perhaps the standard deduction is $15,400. "
            "Taxable income = $65,700 - $15,000 = $50,700.",
            {STANDARD: 15_000, TAXABLE: 50_700},
        ),
        (
            "Standard deduction = $15,000. Taxable income = $65,700 - $15,400 = $50,300.",
            {TAXABLE: 50_300},
        ),
        (
            "AGI is $65,700. Taxable income is $49,600. On reflection, AGI is $60,000.",
            {AGI: 60_000},
        ),
        (
            "Use the 2025 standard deduction of $15,000. "
            "Taxable income = $65,700 - $15,000 = $50,700.",
            {STANDARD: 15_000, TAXABLE: 50_700},
        ),
    ],
)
def test_the_figure_that_stands_is_the_one_used_or_else_the_last(text, figures):
    assert read(text) == figures


def test_a_state_s_names_are_told_from_the_federal_ones():
    text = (
        "Federal AGI is $65,700. The federal standard deduction is $15,000. VA AGI = $64,000. "
        "The standard deduction is $8,000, so taxable income is $56,000. The renters credit is $90."
    )
    assert read(text, STATE) == {
        AGI: 65_700,
        STANDARD: 15_000,
        "va_agi": 64_000,
        "va_standard_deduction": 8_000,
        "va_taxable_income": 56_000,
        "va_renters_credit": 90,
    }
    assert read("AGI is $60,000.", STATE) == {}
    assert read("No federal tax is due (income is low; standard deduction $15,000).", STATE) == {
        STANDARD: 15_000
    }


def test_a_person_s_figure_is_told_from_the_household_s():
    text = "Head: Social Security = $4,000; Medicare $942.50. Spouse: $1,240 SS + $290 Medicare."
    assert read(text, PAYROLL, COUPLE) == {
        (PENSION, "head"): 4_000,
        (PENSION, "spouse"): 1_240,
        (HEALTH, "head"): 942.5,
        (HEALTH, "spouse"): 290,
    }
    assert read("Total Social Security tax is $5,000.", PAYROLL, COUPLE) == {PENSION: 5_000}
    assert read("Medicare tax is $300.", PAYROLL, COUPLE) == {}
    assert read("Social Security is $24,000.", PAYROLL) == {}
    apart = "The spouse's taxable income is $30,000. Mine: $65,000 - $15,000 = $50,000 taxable."
    assert read(apart, FEDERAL, COUPLE) == {}


@pytest.mark.parametrize(
    "text",
    [
        "The maximum allotment is $536/month.",
        "Maximum monthly benefit for a household of 2: $536.",
        "Max allotment $536.",
        "The maximum allotment is $6,432 a year.",
        "Maximum allotment = $536 x 12 = $6,432.",
    ],
)
def test_a_monthly_figure_is_told_from_a_yearly_one(text):
    assert read(text, "snap", POOR) == {"snap_max_allotment": 6_432}


def test_a_benefit_has_its_own_standard_deduction():
    text = "Gross income is $1,000 a month, less the $204 standard deduction."
    assert read(text, "snap", POOR) == {
        "snap_gross_income": 12_000,
        "snap_standard_deduction": 2_448,
    }


def test_a_figure_in_an_eligibility_is_of_the_person_asked_about():
    text = "The spouse works too. MAGI is $80,000."
    assert read(text, MEDICAID, COUPLE) == {("medicaid_household_income", "head"): 80_000}


def test_the_words_are_kept():
    (figure,) = missed(
        SINGLE, FEDERAL, 1, "So the standard\tdeduction is $15,000 here."
    ).marking.figures
    assert figure.quote == "the standard deduction is $15,000"


@pytest.mark.parametrize(
    "filler",
    ["(", "AGI = ", "1,", "9", "$", "standard deduction of ", "= 1 + ", "\u202e\x00\ud800", "~"],
)
def test_of_a_huge_text_only_the_end_is_read(filler):
    """Each filler would take a careless reader hours."""
    text = f"AGI = $60,000. {filler * 2_000_000}.\nThe standard deduction is $15,000."
    assert read(text) == {STANDARD: 15_000}


_PIECES = (
    "AGI|standard deduction|taxable income|tax|CTC|no|head|VA|federal|of|for|is|=|:|(|)|-|+|x|.|,|"
    "$15,000|$65,700|0|12%|2025|a month|1e999|99999999999999999999|\u0663"
)


@settings(max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(_PIECES.split("|")), max_size=30))
def test_any_jumble_is_marked_and_its_quotes_are_its_own(words):
    text = " ".join(words)
    marking = missed(SINGLE, FEDERAL, 77_777.77, text).marking
    assert all(figure.quote in text for figure in marking.figures)
    assert sum(step.effect for step in marking.steps) + marking.remainder == pytest.approx(
        marking.gap
    )
