"""A dozen invented households, for trying the tools without a real board."""

import os
from pathlib import Path

from engine_bridge._board.scenarios import HEAD, SPOUSE, Inputs, Person, Scenario, Value
from engine_bridge._board.storage.writing import write_files
from engine_bridge._board.synthetic.contents import YEAR, board_files, with_references
from engine_bridge._calculator import Calculator


def write_sample_board(path: str | os.PathLike[str], *, cache: bool = True) -> None:
    """Write the sample board into a new or empty folder.

    Its references come from the installed engine, and one engine always gives the same bytes.
    """
    with Calculator(year=YEAR, cache=cache) as calculator:
        households = with_references(SAMPLE, calculator)
        version = calculator.engine_version
    about = {"origin": "sample"}
    write_files(
        Path(path), board_files(SAMPLE, households, [], engine_version=version, about=about)
    )


def _person(name: str, age: int, wages: int = 0, hours: int = 0, **inputs: Value) -> Person:
    work = {"hours_worked_last_week": hours} if hours else {}
    return Person(
        name, age, wages, {HEAD: name == "head", SPOUSE: name == "spouse"} | work | inputs
    )


def _household(
    state: str, *adults: Person, children: tuple[int, ...] = (), **units: Inputs
) -> Scenario:
    young = tuple(_person(f"child{number}", age) for number, age in enumerate(children, 1))
    return Scenario(state=state, year=YEAR, adults=adults, children=young, **units)


_HOUSEHOLDS = (
    # A single earner with savings.
    _household(
        "AZ",
        _person(
            "head",
            44,
            63_400,
            40,
            taxable_interest_income=1_850,
            bank_account_assets=46_000,
            traditional_401k_contributions_desired=3_800,
            has_esi=True,
        ),
    ),
    # Homeowners who itemize.
    _household(
        "VA",
        _person(
            "head",
            47,
            148_000,
            45,
            home_mortgage_interest=24_600,
            real_estate_taxes=8_900,
            charitable_cash_donations=5_200,
            has_esi=True,
        ),
        _person("spouse", 45, 71_500, 40, has_esi=True),
        children=(14, 11),
        tax_unit_inputs={"first_home_mortgage_balance": 455_000},
    ),
    # A renter who owes California income tax.
    _household(
        "CA",
        _person(
            "head",
            33,
            94_200,
            40,
            pre_subsidy_rent=27_600,
            student_loan_interest=1_150,
            has_esi=True,
        ),
    ),
    # A working parent with SNAP, WIC and refundable credits.
    _household(
        "TX",
        _person("head", 29, 23_800, 35, pre_subsidy_rent=10_800, bank_account_assets=650),
        children=(7, 2),
        spm_unit_inputs={"spm_unit_pre_subsidy_childcare_expenses": 2_400},
    ),
    # Retirees whose Social Security is partly taxed.
    _household(
        "FL",
        _person(
            "head",
            72,
            social_security_retirement=31_200,
            taxable_private_pension_income=38_500,
            qualified_dividend_income=4_300,
            real_estate_taxes=3_700,
        ),
        _person("spouse", 69, social_security_retirement=17_400, taxable_ira_distributions=12_000),
    ),
    # A freelancer who pays a county's income tax.
    _household(
        "IN",
        _person("head", 38, 0, 42, self_employment_income=57_300, bank_account_assets=8_200),
        household_inputs={"county": "MARION_COUNTY_IN"},
    ),
    # An older person on SSI.
    _household(
        "OH",
        _person(
            "head",
            74,
            social_security_retirement=6_600,
            pre_subsidy_rent=6_000,
            bank_account_assets=900,
        ),
    ),
    # A parent with almost no income, on TANF.
    _household(
        "WA",
        _person("head", 26, 3_600, 6, pre_subsidy_rent=9_000, bank_account_assets=200),
        children=(4, 1),
    ),
    # A family in the band of reduced-price meals and CHIP.
    _household(
        "GA",
        _person("head", 39, 41_000, 40, pre_subsidy_rent=15_600, bank_account_assets=3_100),
        _person("spouse", 37, 16_500, 22),
        children=(12, 9),
    ),
    # High earners with investments.
    _household(
        "IL",
        _person(
            "head",
            56,
            286_000,
            50,
            long_term_capital_gains=42_000,
            qualified_dividend_income=9_700,
            taxable_interest_income=3_400,
            has_esi=True,
        ),
        _person("spouse", 54, 88_000, 40, has_esi=True),
    ),
    # Someone who lost a job.
    _household(
        "MI",
        _person("head", 51, 14_200, 25, unemployment_compensation=5_400, pre_subsidy_rent=8_400),
    ),
    # A couple expecting their second child, with state credits.
    _household(
        "CO",
        _person("head", 31, 36_900, 40, pre_subsidy_rent=17_400, bank_account_assets=1_700),
        _person("spouse", 30, 0, 12, self_employment_income=6_800, is_pregnant=True),
        children=(3,),
    ),
)

SAMPLE = {f"sample_{number:02}": each for number, each in enumerate(_HOUSEHOLDS, 1)}
