"""Reads a formula's code to tell whether it may look beyond its own rows (see `sharing`).

A formula is suspect if it, or a helper that it calls, touches the Simulation or uses an operation
that spans rows. The suspects in the files named here were read, and found to give each situation
its own value. Any other is taken to be unsafe, whether it is a known one, new in a later engine,
or brought by a reform.
"""

import dis
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import PurePath
from types import CodeType, FunctionType
from typing import Any

import attrs

_ENGINE = {"policyengine_us", "policyengine_core", "spm_calculator"}
_LIBRARIES = ("policyengine_core", "numpy", "pandas", "microdf")
_ACROSS_ROWS = {
    *("arange", "argmax", "argmin", "argsort", "average", "bincount", "cumsum", "groupby", "mean"),
    *("median", "MicroSeries", "percentile", "quantile", "random", "roll", "sort", "std", "unique"),
}
_CLEARED = {
    # They calculate in a branch with a choice overridden for every row.
    "de_income_tax_if_claiming_non_refundable_eitc",
    "de_income_tax_if_claiming_refundable_eitc",
    "id_income_tax_if_receiving_aged_or_disabled_credit",
    "id_income_tax_if_receiving_aged_or_disabled_deduction",
    "mo_tanf_if_non_parent_caretaker_excluded",
    "mo_tanf_if_non_parent_caretaker_included",
    "period_branch",
    "tax_liability_if_itemizing",
    "tax_liability_if_not_itemizing",
    "tax_unit_itemizes",
    "va_income_tax_if_claiming_non_refundable_eitc",
    "va_income_tax_if_claiming_refundable_eitc",
    # They ask which binding inputs were set, on which a batch agrees.
    "_head_or_spouse_candidates",
    "_ira_supplied_contributions",
    "foreign_earned_income",
    "has_tin",
    "id_health_insurance_premiums_medical_deduction",
    "id_itemized_deductions",
    "is_receiving_unemployment_compensation",
    "itemized_medical_expenses_applied_exclusion",
    "medicare_irmaa_magi_two_years_prior",
    "section_911",
    # They take from the Simulation only what is the same for any situation.
    "county",
    "gross_medicare_part_b_premium",
    "is_ssi_aged_blind_disabled",
    "policyengine_adapter",
    "spm",
    "spm_unit_allocated_housing_subsidy",
    "spm_unit_allocated_tenant_payment",
    # They number rows only to find a member of the same unit, or a line of a table.
    "_medicaid_parents",
    "_non_filer_household",
    "_parent_links",
    "_ssi_spouses",
    "county_helpers",
    "fl_sr_max_daily_rate",
    "hud_fair_market_rent",
    "income_limits",
    "mo_tanf_is_parent_of_dependent_child",
    "ss_aime",
    "ssi_resources_deemed_from_ineligible_parent",
    "tx_ccs_payment_rate",
    # It joins on identifiers, and a situation that sets one runs alone.
    "_claiming_tax_unit",
    # They return zero unless the Simulation has a baseline to compare with, and ours have none.
    "behavioral_response_measurements",
    "capital_gains_responses",
    "labor_supply_behavioral_response",
    # Their unsafe paths are caught as they are taken.
    "al_federal_income_tax_deduction",
    "medicaid_enrolled_for_ssi_state_supplement",
    "ny_ctc_pre_2024",
    "ny_ctc_pre_2024_eligible",
    "ny_eitc",
}


@attrs.frozen
class Reading:
    shareable: bool
    #: Names that the formula may look up in the Simulation without calculating them.
    mentions: frozenset[str]


@cache
def read_formula(formula: FunctionType) -> Reading:
    functions = reachable(formula)
    suspects = [function for function in functions if _is_suspect(function)]
    shareable = is_the_engines(formula) and all(_module(each) in _CLEARED for each in suspects)
    peeks = any(_touches_simulation(function) for function in suspects)
    mentions = (name for function in functions for name in _strings(function)) if peeks else ()
    return Reading(shareable, frozenset(mentions))


def _module(function: FunctionType) -> str:
    file = PurePath(function.__code__.co_filename)
    return file.parent.name if file.stem == "__init__" else file.stem


def is_the_engines(function: FunctionType) -> bool:
    return not _ENGINE.isdisjoint(PurePath(function.__code__.co_filename).parts)


def reachable(formula: FunctionType) -> list[FunctionType]:
    """The formula, and the helpers outside the big libraries that it can call."""
    found = [formula]
    for function in found:
        for value in referents(function):
            if (
                isinstance(value, FunctionType)
                and value not in found
                and not (value.__module__ or "").startswith(_LIBRARIES)
            ):
                found.append(value)
    return found


@cache
def referents(function: FunctionType) -> list[Any]:
    """The globals, enclosed values and default arguments that a function uses."""
    names = sorted({name for code in codes(function.__code__) for name in code.co_names})
    return [
        *(function.__globals__[name] for name in names if name in function.__globals__),
        *(cell.cell_contents for cell in function.__closure__ or ()),
        *(function.__defaults__ or ()),
    ]


def codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)


@cache
def _is_suspect(function: FunctionType) -> bool:
    return _touches_simulation(function) or any(
        not _ACROSS_ROWS.isdisjoint(code.co_names) for code in codes(function.__code__)
    )


@cache
def _touches_simulation(function: FunctionType) -> bool:
    # `gov.simulation` is a folder of parameters.
    return any(
        step.argval == "simulation" and step.opname == "LOAD_ATTR" and before.argval != "gov"
        for code in codes(function.__code__)
        if "simulation" in code.co_names
        for before, step in pairwise(dis.get_instructions(code))
    )


def _strings(function: FunctionType) -> Iterator[str]:
    constants = [constant for code in codes(function.__code__) for constant in code.co_consts]
    for value in (*constants, *referents(function)):
        for item in value if isinstance(value, tuple | list) else (value,):
            if isinstance(item, str):
                yield item
