"""The lines of a worksheet, which are the same for every household so as to give nothing away."""

from collections.abc import Mapping

import attrs

from diagnose._protocols import Output
from diagnose._working.figures import LARGEST, MONTHS, Claim
from diagnose._working.reading.terms import TAX_BEFORE_CREDITS, TERMS
from diagnose._working.reading.vocabulary import FEDERAL, STATE, Vocabulary


@attrs.frozen
class _Line:
    """`stem` is that of a term, and stands for whichever of its steps is on the path."""

    name: str
    description: str
    scope: str
    stem: str
    monthly: bool = False


def _federal(name: str, description: str, stem: str = "") -> _Line:
    return _Line(name, description, FEDERAL, stem or name)


def _state(stem: str, description: str) -> _Line:
    return _Line(f"state_{stem}", description, STATE, stem)


def _snap(stem: str, description: str) -> _Line:
    return _Line(f"snap_{stem}", f"{description}, for one month", "snap", stem, monthly=True)


_AGI = _federal("adjusted_gross_income", "federal adjusted gross income")
_STATE_AGI = _state("agi", "the state's adjusted gross income")
_BEFORE_CREDITS = TAX_BEFORE_CREDITS.stems.split()[0]
_PAYROLL = (
    _federal("employee_social_security_tax", "the employees' Social Security tax"),
    _federal("employee_medicare_tax", "the employees' Medicare tax, at the basic rate"),
    _federal("additional_medicare_tax", "Additional Medicare Tax"),
    _federal("employee_state_payroll_tax", "the employees' state payroll contributions"),
)
_WORKSHEETS: Mapping[str, tuple[_Line, ...]] = {
    "income_tax_before_refundable_credits": (
        _federal(
            "taxable_social_security",
            "the taxable part of Social Security benefits",
            "tax_unit_taxable_social_security",
        ),
        _federal("above_the_line_deductions", "adjustments to income, without payroll deferrals"),
        _AGI,
        _federal(
            "standard_deduction", "standard deduction, with the addition for age or blindness"
        ),
        _federal("qualified_business_income_deduction", "qualified business income deduction"),
        _federal("taxable_income_deductions", "all deductions from adjusted gross income together"),
        _federal("taxable_income", "taxable income"),
        _federal(_BEFORE_CREDITS, "income tax before any credit"),
        _federal(
            "non_refundable_credits",
            "nonrefundable credits that are used",
            "income_tax_capped_non_refundable_credits",
        ),
    ),
    "income_tax_refundable_credits": (
        _AGI,
        _federal("eitc", "earned income credit"),
        _federal("refundable_ctc", "the refundable part of the child tax credit"),
        _federal(
            "refundable_american_opportunity_credit",
            "the refundable part of the American Opportunity credit",
        ),
    ),
    "spm_unit_payroll_tax": _PAYROLL,
    "employee_payroll_tax": _PAYROLL,
    "self_employment_tax": (
        _federal("taxable_self_employment_income", "net earnings that are subject to the tax"),
        _federal("self_employment_social_security_tax", "its Social Security part"),
        _federal("self_employment_medicare_tax", "its Medicare part"),
    ),
    "state_income_tax_before_refundable_credits": (
        _AGI,
        _STATE_AGI,
        _state("standard_deduction", "the state's standard deduction"),
        _state("taxable_income", "the state's taxable income, after deductions and exemptions"),
        _state(_BEFORE_CREDITS, "state income tax before any credit"),
        _state("non_refundable_credits", "the state's nonrefundable credits"),
    ),
    "state_refundable_credits": (
        _AGI,
        _federal("eitc", "federal earned income credit"),
        _state("eitc", "the state's earned income credit"),
        _state("ctc", "the state's child tax credit"),
    ),
    "local_income_tax": (_AGI, _state("taxable_income", "the state's taxable income")),
    "snap": (
        _snap("gross_income", "gross income"),
        _snap("standard_deduction", "standard deduction"),
        _snap("earned_income_deduction", "earned income deduction"),
        _snap("excess_shelter_expense_deduction", "excess shelter deduction"),
        _snap("net_income", "net income"),
        _snap("expected_contribution", "the household's expected contribution"),
        _snap("max_allotment", "maximum allotment"),
    ),
    "ssi": (
        _Line(
            "ssi_countable_income",
            "countable income of those who qualify",
            "ssi",
            "countable_income",
        ),
        _Line("ssi_benefit_rate", "their benefit with no income", "ssi", "amount_if_eligible"),
    ),
    "tanf": (
        _Line(
            "tanf_countable_income",
            "countable income, for one month",
            "tanf",
            "countable_income",
            monthly=True,
        ),
        _Line(
            "tanf_payment_standard",
            "the benefit with no income, for one month",
            "tanf",
            "payment_standard",
            monthly=True,
        ),
    ),
}


def worksheet_lines(output: Output) -> dict[str, str]:
    """The lines that arm `worksheet` asks for beside this output, each with what it is."""
    return {line.name: line.description for line in _WORKSHEETS.get(output.variables[0], ())}


def steps_of_lines(output: Output, vocabulary: Vocabulary) -> dict[str, tuple[str, int]]:
    """For each line with a step on this path: the step, and how many of the line make a year."""
    found = {}
    for line in _WORKSHEETS.get(output.variables[0], ()):
        kin = next((term.stems for term in TERMS if line.stem in term.stems.split()), "")
        steps = vocabulary.steps_of(line.scope, line.stem) or vocabulary.steps_of(line.scope, kin)
        if steps:
            found[line.name] = (steps[0], MONTHS if line.monthly else 1)
    return found


def read_worksheet(
    lines: Mapping[str, float], output: Output, vocabulary: Vocabulary
) -> list[Claim]:
    """The lines that have a step on this path, in the order of the engine's dependencies."""
    claims = [
        Claim(
            variable=variable,
            label=vocabulary.label(variable),
            value=round(value * times, 2),
            rounding=times * (0.5 if value == round(value) else 0.005),
            source="worksheet",
            quote=f"{name} = {value:.2f}".removesuffix(".00"),
            monthly=times == MONTHS,
        )
        for name, (variable, times) in steps_of_lines(output, vocabulary).items()
        if (value := lines.get(name)) is not None and abs(value) < LARGEST
    ]
    return sorted(claims, key=lambda claim: vocabulary.path.order[claim.variable])
