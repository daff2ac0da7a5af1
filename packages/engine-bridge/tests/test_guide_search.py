"""Searching the engine's variables."""

import json
import subprocess
import sys

import pytest

from engine_bridge import Guide


@pytest.fixture(scope="module")
def guide(calculator):
    return Guide(calculator)


def names(guide, query, limit=5):
    found = guide.find_variables({"query": query, "limit": limit})
    return [variable["name"] for variable in found["variables"]]


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("food stamps", "snap"),
        ("child tax credit", "ctc"),
        ("niit", "net_investment_income_tax"),
        ("qualified_dividends", "qualified_dividend_income"),
        ("unemploymnet compensation", "unemployment_compensation"),
        ("studentloan interest", "student_loan_interest"),
        ("traditional 401(k) contributions", "traditional_401k_contributions"),
        ("child2_wic_eligible", "is_wic_eligible"),
        ("Oregon income tax", "or_income_tax"),
        ("IN earned income tax credit", "in_eitc"),
    ],
)
def test_a_variable_is_found_by_other_words(guide, query, wanted):
    """Everyday words, acronyms, plurals, slips and states' names lead to the engine's name."""
    assert wanted in names(guide, query, limit=3)


def test_every_sampled_name_finds_itself_first(guide, calculator):
    """A name that exists is never outranked."""
    for name in list(calculator.catalogue())[::80]:
        assert names(guide, name, limit=1) == [name]


@pytest.mark.parametrize("query", ["Taxable Interest", " taxable-interest ", "taxableInterest"])
def test_case_and_separators_do_not_matter(guide, query):
    """A query gives the same list however it is typed."""
    assert names(guide, query) == names(guide, "taxable_interest")


def test_a_state_is_not_assumed(guide):
    """Without a state in the query, the federal variable comes before the states' own."""
    assert names(guide, "standard deductions")[0] == "standard_deduction"
    assert names(guide, "Virginia standard deductions")[0] == "va_standard_deduction"


def test_a_result_says_how_to_use_the_variable(guide):
    """Entity, period, type, whether to set it, and an enum's values."""

    def first(name):
        return guide.find_variables(json.dumps({"query": name}))["variables"][0]

    snap = first("snap")
    assert [snap[field] for field in ("entity", "period", "type", "input")] == [
        *("spm_unit", "month", "float", False)
    ]
    assert first("taxable_interest_income")["input"] is True
    assert first("interest_income")["input"] is False
    assert first("employment_income")["input"] is True
    assert "TX" in first("state_code")["allowed_values"]
    assert "allowed_values" not in first("county")


@pytest.mark.parametrize("query", ["???", "the", "税", "\ud800", "zzzzqqqqxxxx"])
def test_a_query_that_means_nothing_finds_nothing(guide, query):
    """No match is an empty list, not an error or a list of strangers."""
    assert names(guide, query) == []


@pytest.mark.parametrize(
    ("arguments", "path"),
    [
        ("{", "arguments"),
        ("[" * 5000, "arguments"),
        (" " * 20_000, "arguments"),
        ('"snap"', "arguments"),
        ({}, "query"),
        ({"query": " "}, "query"),
        ({"query": ["snap"]}, "query"),
        ({"query": "x" * 201}, "query"),
        *(({"query": "snap", "limit": bad}, "limit") for bad in (0, 51, 2.5, "3", True, [])),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_arguments_are_refused_as_the_calculator_refuses_them(guide, arguments, path):
    """A model gets a validation result that names the argument."""
    result = guide.find_variables(arguments)
    assert (result["error"], result["problem_count"]) == ("validation", 1)
    assert result["problems"][0].startswith(f"{path}: ")


def test_a_later_process_searches_without_the_engine(guide):
    """With the index cached, a process that may start no other gives the same list."""
    expected = names(guide, "food stamps")
    script = """
import json, subprocess, sys
from engine_bridge import Calculator, Guide
subprocess.Popen = None
found = Guide(Calculator()).find_variables({"query": "food stamps", "limit": 5})
assert "policyengine_us" not in sys.modules
print(json.dumps([variable["name"] for variable in found["variables"]]))
"""
    output = subprocess.check_output([sys.executable, "-c", script], timeout=60)
    assert json.loads(output) == expected
