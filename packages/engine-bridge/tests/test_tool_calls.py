"""`calculate_household`: what a model may send, and what it gets back."""

import json

import pytest

WORKER = {"age": 40, "employment_income": 60_000}


def call(person=WORKER, variables=("employee_medicare_tax",), groups=None, **more):
    return {
        "situation": {"people": {"a": person}, **(groups or {})},
        "variables": variables,
        **more,
    }


def with_text(situation):
    return {"situation": situation, "variables": ["age"]}


def test_a_result_names_the_entity_label_period_and_each_value(calculator):
    assert calculator.call(call()) == {
        "results": {
            "employee_medicare_tax": {
                "entity": "person",
                "label": calculator.variable("employee_medicare_tax").label,
                "period": "2026",
                "values": {"a": 870.0},
            }
        }
    }


def test_each_accepted_spelling_is_the_same_call(calculator):
    spellings = [
        json.dumps(call()),
        call(variables="employee_medicare_tax"),
        call(period=2026),
        call({"age": {"2026": 40}, "employment_income": {"2026": 60_000.0}}),
        call(groups={"tax_units": {"tax_unit": {"members": ["a"]}}}),
        call() | {"situation": json.dumps(call()["situation"])},
    ]
    assert [calculator.normalize(each) for each in spellings] == [calculator.normalize(call())] * 6


def test_in_a_call_for_one_month_a_yearly_input_is_the_years(calculator):
    groups = {"spm_units": {"s": {"members": ["a"], "snap": 50}}}
    arguments = call(variables=["employment_income", "snap"], groups=groups, period="2026-03")
    results = calculator.call(arguments)["results"]
    assert results["employment_income"]["values"] == {"a": 5_000}
    assert results["snap"]["values"] == {"s": 50}


def test_flags_and_enums_keep_their_types(calculator):
    results = calculator.call(call(variables=["is_adult", "filing_status"]))["results"]
    assert results["is_adult"]["values"]["a"] is True
    assert results["filing_status"]["values"] == {"tax_unit": "SINGLE"}


def test_an_overflow_is_null(calculator):
    person = {"age": 40, "taxable_interest_income": 3e38, "tax_exempt_interest_income": 3e38}
    result = calculator.call(call(person, ["interest_income"]))
    assert result["results"]["interest_income"]["values"] == {"a": None}


SEVENTEEN = [f"p{number}" for number in range(17)]
REFUSED = {
    "an unknown variable": (call(variables=["employment_incom"]), "mean employment_income"),
    "an unknown input": (call({"emploment_income": 1}), "people.a.emploment_income: unknown"),
    "a misplaced input": (call({"state_code": "TX"}), "set it under households"),
    "an enum's value": (
        call(groups={"tax_units": {"t": {"members": ["a"], "filing_status": "married"}}}),
        "allowed values: SINGLE, JOINT",
    ),
    "an expression": (call({"employment_income": "1+1"}), "expected a number"),
    "a flag for a number": (call({"employment_income": True}), "expected a number"),
    "a word for a flag": (call({"is_disabled": "false"}), "expected true or false"),
    "a number past float32": (call({"employment_income": 1e39}), "expected a finite number"),
    "NaN": (with_text('{"people": {"a": {"age": NaN}}}'), "expected a finite number"),
    "a duplicate key": (with_text('{"people": {"a": {"age": 1, "age": 2}}}'), "duplicate key"),
    "axes": (call(groups={"axes": []}), "axes are not supported"),
    "a reform": (call(reform={}), "reform: not an argument"),
    "a period": (call(period="2026-13"), "period: expected YYYY or YYYY-MM"),
    "an input's period": (call({"age": {"year:2026:3": 4}}), "a period must be"),
    "an unknown member": (
        call(groups={"tax_units": {"t": {"members": ["a", "b"]}}}),
        "members[1]: unknown person 'b'",
    ),
    "a member twice": (
        call(groups={"tax_units": {"t": {"members": ["a"]}, "u": {"members": ["a"]}}}),
        "listed more than once",
    ),
    "a person in no household": (
        with_text({"people": {"a": {}, "b": {}}, "households": {"h": {"members": ["a"]}}}),
        "'b' is not a member of any unit",
    ),
    "nobody": (with_text({"people": {}}), "at least one person"),
    "no situation": ({"variables": ["age"]}, "situation: this argument is required"),
    "no variables": (call(variables=[]), "one or more variable names"),
    "broken JSON": ('{"situation": ', "not valid JSON"),
    "a list": ("[]", "expected an object"),
    "17 people": (with_text({"people": {name: {} for name in SEVENTEEN}}), "at most 16"),
    "17 units": (
        call(groups={"families": {name: {"members": ["a"]} for name in SEVENTEEN}}),
        "families: at most 16",
    ),
    "41 variables": (call(variables=["age"] * 41), "at most 40"),
    "200,001 characters": (" " * 200_001, "at most 200,000 characters"),
    "deep nesting": (with_text("[" * 50_000), "nested deeper"),
}


@pytest.mark.parametrize(("arguments", "cause"), REFUSED.values(), ids=REFUSED)
def test_bad_arguments_are_refused_with_their_cause(calculator, arguments, cause):
    result = calculator.call(arguments)
    assert result["error"] == "validation"
    assert any(cause in problem for problem in result["problems"]), result["problems"]


def test_all_problems_are_counted_and_twenty_shown(calculator):
    result = calculator.call(call({f"nonsense_{n}": 1 for n in range(30)}, ["nonsense"]))
    assert (result["problem_count"], len(result["problems"])) == (31, 20)


def test_a_models_escape_sequence_comes_back_as_text(calculator):
    (problem,) = calculator.call(call(variables=["\x1b[2J"]))["problems"]
    assert problem.isprintable()


def test_an_invalid_situation_costs_only_itself(calculator):
    good, bad = call()["situation"], call({"age": "old"})["situation"]
    first, second = calculator.evaluate([bad, good], ["age", "nonsense"])
    assert "expected a number" in first.error
    assert (second.values, list(second.errors)) == ({"age": {"a": 40}}, ["nonsense"])
