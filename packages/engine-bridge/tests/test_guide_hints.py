"""Hints on calls that are valid and probably mean something else."""

import json

import pytest

from engine_bridge import EngineError, Guide


@pytest.fixture(scope="module")
def guide(calculator):
    return Guide(calculator)


def call(people, variables, *, home=None, period=None):
    home = {"state_code": "TX"} if home is None else home
    households = {"home": {"members": list(people), **home}}
    situation = {"people": people, "households": households}
    return {"situation": situation, "variables": variables, "period": period}


def messages(guide, arguments):
    return {hint["variable"]: hint["message"] for hint in guide.hints(arguments)}


def test_an_ordinary_call_gets_no_hint(guide):
    """Plain inputs and the exempt variables pass, even when set for one member."""
    people = {
        "ann": {"age": 40, "employment_income": 30000, "is_tax_unit_head": True},
        "bo": {"age": 41, "self_employment_income": 900, "taxable_interest_income": 50},
        "cy": {"age": 4, "is_tax_unit_dependent": True},
    }
    assert guide.hints(call(people, ["income_tax"])) == []


def test_an_override_names_the_inputs_behind_a_formula(guide):
    """`rent` is worked out from `pre_subsidy_rent`, which the hint names first."""
    found = messages(guide, call({"ann": {"age": 40, "rent": 9000}}, ["rent"]))
    assert list(found) == ["rent"]
    assert "set its inputs instead: pre_subsidy_rent" in found["rent"]
    assert "no effect" not in found["rent"]


def test_a_total_that_nothing_reads_is_said_to_have_no_effect(guide, calculator):
    """The claim is true: the result is the same without it."""
    variables = ["irs_gross_income"]
    arguments = call({"ann": {"age": 40, "interest_income": 50000}}, variables)
    message = messages(guide, arguments)["interest_income"]
    assert "tax_exempt_interest_income, taxable_interest_income" in message
    assert "None of the requested variables reads it" in message
    assert calculator.call(arguments) == calculator.call(call({"ann": {"age": 40}}, variables))


def test_a_total_that_only_some_variables_read_names_those_that_pass_it_by(guide):
    """Market income counts `interest_income`; gross income for tax takes its part."""
    arguments = call(
        {"ann": {"age": 40, "interest_income": 50000}}, ["market_income", "irs_gross_income"]
    )
    message = messages(guide, arguments)["interest_income"]
    assert "no effect" not in message
    assert message.endswith("these read the parts: irs_gross_income.")


def test_a_computed_variable_set_for_some_members_names_the_others(guide, calculator):
    """The others get the default in place of the formula, as the hint says."""
    people = {"ann": {"age": 70, "is_adult": True}, "bo": {"age": 70}}
    arguments = call(people, ["is_adult"])
    assert messages(guide, arguments)["is_adult"].endswith("its default (False): bo.")
    assert calculator.call(arguments)["results"]["is_adult"]["values"] == {"ann": True, "bo": False}
    people["bo"]["is_adult"] = True
    assert "some members" not in messages(guide, arguments)["is_adult"]


@pytest.mark.parametrize(
    "home",
    [
        {},
        {"state_code": "TX"},
        {"state_name": "TX"},
        {"state_code_str": "TX"},
        {"state_fips": 48},
        {"state_fips": {"2025": 48}},
        {"state_fips": {"2027": 48}},
        {"state_code": {"2025": "TX"}},
        {"county": "TRAVIS_COUNTY_TX"},
    ],
    ids=str,
)
def test_a_missing_state_is_hinted_exactly_when_the_engine_assumes_one(guide, calculator, home):
    """Every way of saying Texas either reaches the engine or gets the hint."""
    arguments = call({"ann": {"age": 40}}, ["state_code"], home=home)
    state = calculator.call(arguments)["results"]["state_code"]["values"]["home"]
    found = messages(guide, arguments)
    assert list(found) == ([] if state == "TX" else ["state_code"])
    assert all(f"assumes {state}" in message for message in found.values())


def test_only_the_household_without_a_state_is_named(guide):
    """One household's state does not stand for another's."""
    households = {"a": {"members": ["ann"], "state_code": "TX"}, "b": {"members": ["bo"]}}
    situation = {"people": {"ann": {"age": 40}, "bo": {"age": 40}}, "households": households}
    found = messages(guide, {"situation": situation, "variables": ["age"]})
    assert found["state_code"].endswith("households: b.")


def test_hints_do_not_depend_on_neighbours_or_the_cache(guide, calculator, monkeypatch):
    """A batch in which another call reads the total leaves this call's hint as it is alone."""
    people = {"ann": {"age": 52, "interest_income": 700}}
    mine, neighbour = call(people, ["irs_gross_income"]), call(people, ["market_income"])
    with monkeypatch.context() as patch:
        patch.setattr(calculator, "_cached", lambda _name, make: make())
        alone = guide.hints(mine)
    calculator.call_many([neighbour, mine])
    guide.hints(neighbour)
    assert "no effect" in alone[0]["message"]
    assert guide.hints(mine) == guide.hints(json.dumps(mine)) == alone


def test_a_failed_trace_leaves_a_shorter_hint_that_is_still_true(guide, calculator, monkeypatch):
    """The catalogue still names a total's parts, and nothing is claimed about what was read."""

    def fail(*_arguments):
        raise EngineError("timed out")

    calculator.catalogue()
    monkeypatch.setattr(calculator, "_in_engine", fail)
    found = messages(guide, call({"ann": {"age": 19, "interest_income": 1.5}}, ["age"]))
    assert found["interest_income"].endswith("tax_exempt_interest_income, taxable_interest_income.")


def test_only_a_successful_result_gains_hints(guide, calculator):
    """Its values stay as they were, and a refusal passes through untouched."""
    good, bad = (call({"ann": {"age": 40}}, [name], home={}) for name in ("age", "aeg"))
    success, refusal = calculator.call_many([good, bad])
    annotated = guide.annotate(good, success)
    assert [hint["variable"] for hint in annotated.pop("hints")] == ["state_code"]
    assert annotated.pop("understood")["state"] == {"home": "CA"}
    assert annotated == success
    assert guide.annotate(bad, refusal) == refusal
    assert guide.hints(bad) == []


def calculations(value):
    """The arguments of every calculation anywhere in a record."""
    if isinstance(value, dict) and value.get("name") == "calculate_household":
        yield value["arguments"]
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from calculations(item)


@pytest.mark.parametrize(
    ("scenario", "wrong", "right"),
    [
        ("scenario_018", "interest_income", "taxable_interest_income"),
        ("scenario_088", "mortgage_interest", "home_mortgage_interest"),
    ],
)
def test_the_published_misses_are_flagged(shared, board_calculator, scenario, wrong, right):
    """The misplaced fact is the only hint, and the hint names where it belongs."""
    record = shared / "cases/misses/gpt-6-sol/households" / f"{scenario}.json"
    (arguments,) = calculations(json.loads(record.read_bytes()))
    found = messages(Guide(board_calculator), arguments)
    assert list(found) == [wrong]
    assert right in found[wrong]


def test_few_true_households_get_a_hint(real_board, board_calculator):
    """At most 10 of the 100, so that a hint is worth a model's attention. None is refused."""
    calls = [
        {"situation": each.situation, "variables": sorted({o.variables[0] for o in each.outputs})}
        for each in real_board.households
    ]
    results = Guide(board_calculator).call_many(calls)
    hinted = [result["hints"] for result in results if result["hints"]]
    assert len(results) == 100
    assert len(hinted) <= 10, hinted
