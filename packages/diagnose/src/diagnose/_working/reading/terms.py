"""The usual names of the lines of a return or a benefit's budget.

A variable is a scope and a stem: `va_standard_deduction` and `snap_standard_deduction` share the
stem `standard_deduction`, and so its names. A step with no term here is read by its own label.
"""

import attrs


@attrs.frozen
class Term:
    """`stems` are the engine's, the likeliest first.

    `loose` names mean the step only in some writers' mouths ("gross income" may come before or
    after a 401(k)), so a figure under one needs support. `bare` names are its own only beside a
    value of about the right size ("Social Security" is a benefit, too).
    """

    label: str
    stems: str
    names: str = ""
    loose: str = ""
    bare: str = ""


TAX_BEFORE_CREDITS = Term(
    "tax before credits",
    "income_tax_before_credits income_tax_before_non_refundable_credits "
    "income_tax_before_non_refundable_credits_unit",
    "income tax before credits, tax before nonrefundable credits, tax before any credits, "
    "income tax before nonrefundable credits, tax liability before credits, tentative tax, "
    "gross tax, pre credit tax, precredit tax, liability before credits",
)
#: Names of the tax before credits only where something is then taken off.
BARE_TAX = "tax, income tax, tax liability, regular tax, bracket tax"

TERMS = (
    Term("gross income", "irs_gross_income", loose="gross income, total income"),
    Term("gross income", "gross_income", "gross monthly income, gross annual income"),
    Term(
        "adjustments to income",
        "above_the_line_deductions",
        loose="above the line deductions, adjustments to income",
    ),
    Term(
        "adjusted gross income", "adjusted_gross_income agi base_income total_income", "base income"
    ),
    Term(
        "taxable Social Security",
        "tax_unit_taxable_social_security",
        "taxable social security benefits, taxable portion of social security, "
        "social security taxable, social security taxable portion, taxable benefits",
    ),
    Term(
        "provisional income",
        "tax_unit_combined_income_for_social_security_taxability",
        loose="combined income",
    ),
    Term(
        "deduction for self-employment tax",
        "self_employment_tax_ald",
        "self employment tax deduction, half self employment tax, half of self employment tax, "
        "half of the self employment tax, deductible half of self employment tax, "
        "deduction for half of self employment tax, half self employment tax deduction",
    ),
    Term("standard deduction", "standard_deduction"),
    Term(
        "basic standard deduction",
        "basic_standard_deduction",
        "base standard deduction, standard deduction base",
    ),
    Term("additional standard deduction", "additional_standard_deduction"),
    Term(
        "senior deduction",
        "additional_senior_deduction",
        "senior bonus deduction, enhanced senior deduction, senior bonus",
    ),
    Term(
        "itemized deductions",
        "itemized_taxable_income_deductions itemized_deductions",
        "total itemized, itemized total, itemized deduction",
    ),
    Term("medical deduction", "medical_expense_deduction", "deductible medical"),
    Term("deduction for state and local taxes", "salt_deduction", loose="salt deduction"),
    Term(
        "qualified business income deduction",
        "qualified_business_income_deduction",
        "qbi deduction, qbid, section 199a deduction",
    ),
    Term(
        "car loan interest deduction",
        "auto_loan_interest_deduction",
        "auto loan deduction, vehicle loan interest deduction",
    ),
    Term("overtime deduction", "overtime_income_deduction", "qualified overtime deduction"),
    Term("deductions", "taxable_income_deductions deductions", loose="total deductions"),
    Term(
        "exemptions",
        "exemptions total_exemptions personal_exemptions personal_exemption",
        "personal exemptions, personal exemption, exemption, exemption allowance",
    ),
    Term(
        "taxable income",
        "taxable_income adjusted_taxable_income total_taxable_income taxable_income_consolidated "
        "part_b_taxable_income",
        "net taxable income",
        bare="taxable",
    ),
    TAX_BEFORE_CREDITS,
    Term(
        "tax on capital gains",
        "capital_gains_tax",
        "capital gains tax, tax on ltcg, ltcg tax, preferential tax",
    ),
    Term("alternative minimum tax", "alternative_minimum_tax", "amt"),
    Term("net investment income tax", "net_investment_income_tax", "niit"),
    Term(
        "nonrefundable credits",
        "income_tax_non_refundable_credits income_tax_capped_non_refundable_credits "
        "non_refundable_credits",
        "nonrefundable tax credits",
    ),
    Term("child tax credit", "ctc", "ctc, child credit, child tax credits"),
    Term(
        "nonrefundable child tax credit",
        "non_refundable_ctc",
        loose="nonrefundable ctc, nonrefundable child tax credit",
    ),
    Term(
        "refundable child tax credit",
        "refundable_ctc",
        "actc, refundable ctc, additional child tax credit, additional ctc, "
        "refundable portion of ctc, "
        "refundable portion of the ctc, refundable portion of the child tax credit",
    ),
    Term(
        "earned income credit",
        "eitc refundable_eitc",
        "eitc, eic, earned income tax credit",
    ),
    Term(
        "maximum earned income credit",
        "eitc_maximum",
        "maximum eitc, maximum eitc credit, eitc maximum credit",
        loose="maximum credit",
    ),
    Term(
        "child and dependent care credit",
        "cdcc",
        "cdcc, cdctc, dependent care credit, child care credit",
    ),
    Term("saver's credit", "savers_credit", "retirement savings credit"),
    Term(
        "credit for the elderly or disabled",
        "elderly_disabled_credit",
        "elderly credit, credit for the elderly",
    ),
    Term(
        "refundable American Opportunity credit",
        "refundable_american_opportunity_credit",
        "refundable aotc",
    ),
    Term("self-employment tax", "self_employment_tax", "seca tax"),
    Term(
        "net earnings from self-employment",
        "taxable_self_employment_income",
        "net self employment earnings, net earnings",
        loose="net self employment income, self employment tax base",
    ),
    Term(
        "Social Security tax",
        "employee_social_security_tax self_employment_social_security_tax",
        "oasdi, oasdi tax, social security portion",
        bare="social security",
    ),
    Term(
        "Medicare tax",
        "employee_medicare_tax self_employment_medicare_tax",
        "medicare portion",
        bare="medicare",
    ),
    Term("Additional Medicare Tax", "additional_medicare_tax", "additional medicare"),
    Term(
        "wages subject to payroll tax",
        "payroll_tax_gross_wages",
        "fica wages, fica taxable wages, "
        "taxable wages, wages subject to fica, payroll taxable wages",
    ),
    Term(
        "state payroll tax",
        "employee_state_payroll_tax",
        "state payroll taxes, state employee payroll tax, employee state payroll taxes",
    ),
    Term("net income", "net_income", "net monthly income, net annual income"),
    Term(
        "earned income deduction",
        "earned_income_deduction",
        "earnings deduction, earned deduction",
    ),
    Term(
        "shelter deduction",
        "excess_shelter_expense_deduction",
        "excess shelter deduction",
        loose="excess shelter",
    ),
    Term("medical deduction", "excess_medical_expense_deduction", "medical expense deduction"),
    Term("utility allowance", "utility_allowance", "standard utility allowance, sua"),
    Term(
        "maximum allotment",
        "max_allotment",
        "maximum benefit, maximum monthly allotment, maximum monthly benefit, "
        "maximum snap benefit, maximum snap allotment",
    ),
    Term("minimum allotment", "min_allotment", "minimum benefit"),
    Term("expected contribution", "expected_contribution", "30% of net income, 30% of net"),
    Term("countable income", "countable_income"),
    Term(
        "benefit rate",
        "amount_if_eligible",
        "federal benefit rate, fbr, maximum benefit, maximum ssi, maximum ssi benefit",
    ),
    Term("payment standard", "payment_standard maximum_benefit"),
    Term(
        "modified adjusted gross income",
        "household_income magi modified_agi",
        loose="household income, countable income",
    ),
    Term(
        "poverty guideline",
        "fpg tax_unit_fpg spm_unit_fpg",
        loose="fpl, poverty line, poverty level, poverty guideline",
    ),
)

#: Longer names that hold a term's and mean something else.
OTHER_THINGS = (
    "social security benefits, social security benefit, social security income, "
    "social security wages, social security wage base, social security retirement, "
    "social security disability, medicare wages, medicare part, social security and medicare, "
    "social security and medicare tax, payroll tax, property tax, real estate tax, sales tax, "
    "tax year, tax rate, tax credit, tax bracket, tax exempt, pre tax, after tax, "
    "tax before refundable credits, income tax before refundable credits, taxable interest, "
    "head of household, employee payroll tax, employee side payroll tax"
)

#: Each program's prefix of variables, and the words that say a figure is the program's.
PROGRAMS = {
    "snap": "snap",
    "ssi": "ssi",
    "tanf": "tanf",
    "wic": "wic",
    "medicaid": "medicaid",
    "school_meal": "school meal",
}

_STATES = (
    "AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, "
    "DE Delaware, DC District of Columbia, FL Florida, GA Georgia, HI Hawaii, ID Idaho, "
    "IL Illinois, IN Indiana, IA Iowa, KS Kansas, KY Kentucky, LA Louisiana, ME Maine, "
    "MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi, MO Missouri, "
    "MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico, "
    "NY New York, NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, "
    "PA Pennsylvania, RI Rhode Island, SC South Carolina, SD South Dakota, TN Tennessee, "
    "TX Texas, UT Utah, VT Vermont, VA Virginia, WA Washington, WV West Virginia, WI Wisconsin, "
    "WY Wyoming"
)
STATES = {state[:2]: state[3:] for state in _STATES.split(", ")}
