"""How a rendered prompt words each input.

A label says what the engine takes the input to mean, which its name often does not: who pays a
premium, whether a benefit is Social Security, whether an amount is already part of another.
"""

MONEY = {
    "alimony_expense": "alimony paid",
    "alimony_income": "alimony received",
    "auto_loan_balance": "balance owed on auto loans",
    "auto_loan_interest": "interest paid on auto loans",
    "bank_account_assets": "money in bank accounts",
    "charitable_cash_donations": "cash given to charity",
    "charitable_non_cash_donations": "goods given to charity",
    "child_support_expense": "legally required child support paid",
    "child_support_received": "child support received",
    "disability_benefits": (
        "disability benefits from employment (not Social Security, not workers' compensation)"
    ),
    "domestic_production_ald": "domestic production activities deduction",
    "educational_assistance": "scholarships, grants and other educational assistance",
    "educator_expense": "unreimbursed classroom expenses as an eligible educator",
    "employer_sponsored_insurance_premiums": (
        "health insurance premiums paid by the employer (not by this person, not part of wages)"
    ),
    "employment_income": "gross wages and salary (before any retirement contribution)",
    "estate_income": "net income from estates and trusts",
    "farm_income": "farm income elected for averaging (Schedule J, not self-employment income)",
    "farm_operations_income": "net income from running a farm (Schedule F)",
    "farm_rent_income": "net farm rental income",
    "financial_assistance": "cash help from friends or relatives outside the household",
    "first_home_mortgage_balance": "balance owed on the first home mortgage",
    "fsla_overtime_premium": "premium part of FLSA overtime pay (already included in wages)",
    "health_insurance_premiums_without_medicare_part_b": (
        "health insurance premiums paid by this person, without Medicare Part B"
    ),
    "health_savings_account_ald": "health savings account deduction",
    "home_mortgage_interest": "home mortgage interest paid",
    "hourly_wage": "hourly wage rate",
    "long_term_capital_gains": "net long-term capital gains",
    "miscellaneous_income": "miscellaneous income",
    "non_qualified_dividend_income": "non-qualified dividends",
    "non_sch_d_capital_gains": "capital gain distributions not reported on Schedule D",
    "other_health_insurance_premiums": (
        "other health insurance premiums, those not for Marketplace, CHIP, Medicaid or Medicare "
        "coverage (not in addition to any premiums paid that are listed for this person)"
    ),
    "other_medical_expenses": "other medical expenses (not premiums or over-the-counter items)",
    "over_the_counter_health_expenses": "over-the-counter health expenses",
    "household_vehicles_value": "value of vehicles owned",
    "partnership_s_corp_income": "net partnership and S corporation income",
    "partnership_self_employment_net_earnings": (
        "partnership net earnings subject to self-employment tax (not additional income)"
    ),
    "pre_subsidy_rent": "rent before any housing subsidy",
    "qualified_bdc_income": (
        "business development company dividends that qualify for the section 199A deduction"
    ),
    "qualified_dividend_income": "qualified dividends",
    "qualified_reit_and_ptp_income": (
        "REIT and publicly traded partnership income that qualifies for the section 199A deduction"
    ),
    "real_estate_taxes": "real estate taxes paid",
    "rental_income": "net rental income",
    "roth_401k_contributions_desired": "desired Roth 401(k) contributions (before legal limits)",
    "roth_ira_contributions_desired": "desired Roth IRA contributions (before legal limits)",
    "salt_refund_income": "taxable refunds of state and local income tax",
    "second_home_mortgage_balance": "balance owed on the second home mortgage",
    "self_employment_income": "net non-farm self-employment income",
    "short_term_capital_gains": "net short-term capital gains",
    "social_security_dependents": "Social Security dependents benefits",
    "social_security_disability": "Social Security disability benefits (SSDI)",
    "social_security_retirement": "Social Security retirement benefits",
    "social_security_survivors": "Social Security survivors benefits",
    "spm_unit_energy_subsidy": "energy assistance received",
    "spm_unit_pre_subsidy_childcare_expenses": "child care expenses before any subsidy",
    "sstb_self_employment_income_before_lsr": (
        "net self-employment income from a specified service trade or business "
        "(in addition to any other self-employment income)"
    ),
    "sstb_unadjusted_basis_qualified_property": (
        "part of the unadjusted basis of qualified property that a specified service business holds"
    ),
    "stock_assets": "value of stocks and mutual funds",
    "student_loan_interest": "student loan interest paid",
    "survivor_benefits": "survivor benefits (not Social Security)",
    "tax_exempt_interest_income": "tax-exempt interest income",
    "tax_exempt_ira_distributions": "tax-exempt IRA distributions",
    "tax_exempt_private_pension_income": "tax-exempt private pension income",
    "taxable_401k_distributions": "taxable 401(k) distributions",
    "taxable_403b_distributions": "taxable 403(b) distributions",
    "taxable_interest_income": "taxable interest income",
    "taxable_ira_distributions": "taxable IRA distributions",
    "taxable_private_pension_income": "taxable private pension income",
    "tip_income": "tips (already included in wages)",
    "traditional_401k_contributions_desired": (
        "desired traditional 401(k) contributions (before legal limits)"
    ),
    "traditional_ira_contributions_desired": (
        "desired traditional IRA contributions (before legal limits)"
    ),
    "unadjusted_basis_qualified_property": "unadjusted basis of qualified business property",
    "unemployment_compensation": "unemployment compensation",
    "unreimbursed_business_employee_expenses": "unreimbursed business expenses as an employee",
    "veterans_benefits": "veterans benefits",
    "workers_compensation": "workers' compensation",
}

COUNTS = {
    "age": "age",
    "hours_worked_last_week": "hours worked last week",
    "months_receiving_social_security_disability": "months on Social Security disability so far",
    "weekly_hours_worked_before_lsr": "usual hours worked per week",
    "weeks_unemployed": "weeks spent looking for work",
}

FLAGS = {
    "attends_eligible_educational_institution_for_american_opportunity_credit": (
        "attends an institution eligible for the American Opportunity Credit"
    ),
    "has_american_opportunity_credit_1098_t_or_exception": (
        "has Form 1098-T, or an exception, for the American Opportunity Credit"
    ),
    "has_american_opportunity_credit_institution_ein": (
        "gives the institution's EIN for the American Opportunity Credit"
    ),
    "has_champva_health_coverage_at_interview": "has CHAMPVA health coverage",
    "has_esi": "has employer-sponsored health insurance",
    "has_indian_health_service_coverage_at_interview": "has Indian Health Service coverage",
    "has_other_means_tested_health_coverage_at_interview": "has other means-tested health coverage",
    "is_blind": "is blind",
    "is_disabled": "has a disability (which alone does not meet SSI's disability criteria)",
    "is_enrolled_at_least_half_time_for_american_opportunity_credit": (
        "is enrolled at least half time, for the American Opportunity Credit"
    ),
    "is_full_time_college_student": "is a full-time college student",
    "is_paid_hourly": "is paid by the hour",
    "is_pregnant": "is pregnant",
    "is_pursuing_credential_for_american_opportunity_credit": (
        "is pursuing a degree or credential, for the American Opportunity Credit"
    ),
    "is_surviving_spouse": "is a surviving spouse",
    "is_unmarried_partner_of_household_head": "is the unmarried partner of the household's head",
    "meets_ssi_disability_criteria": "meets SSI's disability criteria",
    "receives_housing_assistance": "receives housing assistance",
    "receives_wic": "receives WIC",
}

TEXTS = {"county": "county", "county_fips": "county FIPS code"}

LABELS = MONEY | COUNTS | FLAGS | TEXTS
