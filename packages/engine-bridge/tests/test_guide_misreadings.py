"""Valid calls that the engine misreads: corrected, refused or hinted."""

import asyncio
import json

import pytest

from engine_bridge import Guide


def call(people, *variables, home=None, period=None, **groups):
    if "age" in people or not people:
        people = {"ann": people}
    households = {"home": {"members": list(people), **({"state_code": "OH"} | (home or {}))}}
    units = {
        group: {f"unit{number}": {"members": names.split()} for number, names in enumerate(listed)}
        for group, listed in groups.items()
    }
    situation = {"people": people, "households": households, **units}
    return {"situation": situation, "variables": list(variables), "period": period}


def months(value, first=1, last=12):
    return {f"2026-{month:02}": value for month in range(first, last + 1)}


def adult(age=35, **inputs):
    return {"age": age, **inputs}


def placed(variable, **home):
    return call(adult(), variable, home=home)


WAGES, HOURS = "employment_income", "weekly_hours_worked_before_lsr"
HEAD, SPOUSE, DEPENDENT = "is_tax_unit_head", "is_tax_unit_spouse", "is_tax_unit_dependent"
STATUS = "filing_status"

#: The call, and the value of the variable that it asks for.
MENDED = {
    "wages by month": (call(adult(employment_income=months(1750)), WAGES), 21_000),
    "uneven months": (
        call(adult(employment_income=months(0, 1, 9) | months(900, 10, 12)), WAGES),
        2_700,
    ),
    "age by month": (call(adult({"2026-05": 67}), "age"), 67),
    "assets by month": (call(adult(stock_assets=months(800)), "stock_assets"), 800),
    "hours by month": (call(adult(**{HOURS: months(25)}), HOURS), 25),
    "flag by month": (call(adult(is_blind={"2026-07": True}), "is_blind"), True),
    "state by month": (placed("state_code", state_code={"2026-04": "VT"}), "VT"),
    "short county": (placed("county", state_code="CO", county_fips="8031"), "DENVER_COUNTY_CO"),
    "county in its state": (placed("county", county_fips="49"), "FRANKLIN_COUNTY_OH"),
    "short ZIP": (placed("zip_code", state_code="MA", zip_code="2139"), "02139"),
    "state by name": (placed("state_code", state_code=None, state_code_str="new york"), "NY"),
}

#: The call, the kind of problem, and some of its words.
REFUSED = {
    "later year": (call(adult({"2028": 61}), "age"), "period", "only for 2028"),
    "earlier wages": (call(adult(employment_income={"2024": 900}), WAGES), "period", "an index"),
    "earlier age": (call(adult({"2025": 16}), "age"), "period", "unchanged"),
    "earlier state": (placed("age", state_code={"2025": "OH"}), "period", "ignores it"),
    "another's later year": (
        call({"a": adult(is_blind={"2025": True}), "b": adult(is_blind=False)}, "is_blind"),
        "period",
        "ignores it",
    ),
    "some months": (call(adult(employment_income=months(900, 3, 8)), WAGES), "period", "whole"),
    "year and months": (
        call(adult(employment_income={"2026": 5} | months(900)), WAGES),
        "period",
        "one value",
    ),
    "two ages": (call(adult(months(17, 1, 6) | months(18, 7)), "age"), "period", "one value"),
    "monthly, for some months": (
        call(adult(current_pregnancy_month=months(3, 4, 5)), "age"),
        "period",
        "keeps the last value",
    ),
    "monthly, for a later month": (
        call(adult(current_pregnancy_month={"2026-08": 3}), "age", period="2026-02"),
        "period",
        "Give it for 2026-02",
    ),
    "endless periods": (
        call(adult({str(year): 30 for year in range(1000, 10_000)}), "age"),
        "period",
        "9,000 periods",
    ),
    "negative age": (call(adult(-1), "age"), "value", "from 0 to 130"),
    "year of birth": (call(adult(1988), "age"), "value", "from 0 to 130"),
    "a year's hours": (call(adult(weekly_hours_worked=2080), "age"), "value", "to 168"),
    "weeks": (call(adult(weeks_worked=60), "age"), "value", "to 53"),
    "no such state": (placed("age", state_code=None, state_fips=3), "value", "state_code"),
    "misspelt state": (placed("age", state_code=None, state_code_str="Ohi"), "value", "postal"),
}

#: The call, the variable of a hint, and some of its words.
HINTED = {
    "age for a month": (call(adult(48), "age", period="2026-02"), "age", "be 48 and not 4"),
    "monthly age for a year": (call(adult(10), "monthly_age"), "monthly_age", "10 and not 120"),
    "December alone": (
        call(
            adult(current_pregnancy_month=months(9, 1, 1) | months(0, 2)), "current_pregnancy_month"
        ),
        "current_pregnancy_month",
        "December's",
    ),
    "a month's pay": (
        call(adult(employment_income=2400), WAGES, period="2026-02"),
        WAGES,
        "would be 2,400 and not 200",
    ),
    "a year without law": (call(adult(), "age", period="1990"), "period", "law of 1990"),
    "negative wages": (call(adult(employment_income=-700), WAGES), WAGES, "minus sign"),
    "huge wages": (call(adult(employment_income=4e12), WAGES), WAGES, "hardly"),
    "no hours": (call(adult(28, employment_income=10_500), "snap"), HOURS, "and not 0"),
    "last week's hours": (
        call(adult(28, employment_income=10_500, hours_worked_last_week=24), "snap"),
        HOURS,
        "With 24, ",
    ),
    "no age": (call({}, "is_medicare_eligible"), "age", "true and not false"),
    "hourly wage alone": (call(adult(hourly_wage=10), WAGES), WAGES, "20,800 and not 0"),
    "disability benefits": (
        call(adult(social_security_disability=14_000), "is_medicare_eligible"),
        "months_receiving_social_security_disability",
        "true and not false",
    ),
    "undocumented": (
        call(adult(immigration_status_str="UNDOCUMENTED"), "ssn_card_type"),
        "ssn_card_type",
        "takes to be CITIZEN",
    ),
    "own marital units": (
        call({"a": adult(33), "b": adult(31)}, STATUS, marital_units=["a", "b"]),
        SPOUSE,
        "different marital units",
    ),
    "a generation apart": (call({"a": adult(52), "b": adult(20)}, STATUS), SPOUSE, "32 years"),
    "named as a roommate": (call({"a": adult(), "roommate": adult()}, STATUS), SPOUSE, "names"),
    "grandparent as head": (
        call({"a": adult(), "b": adult(34), "c": adult(75)}, STATUS, marital_units=["a b", "c"]),
        SPOUSE,
        "a and b share a marital unit",
    ),
    "minor alone": (call(adult(17), STATUS), HEAD, "no head"),
    "two heads": (
        call({"a": adult(**{HEAD: True}), "b": adult(**{HEAD: True})}, STATUS),
        HEAD,
        "More than one",
    ),
    "older spouse": (
        call({"a": adult(), "b": adult(36, **{SPOUSE: True})}, STATUS),
        SPOUSE,
        "head and spouse at once",
    ),
    "one dependent flagged": (
        call({"a": adult(), "b": adult(9, **{DEPENDENT: True}), "c": adult(6)}, STATUS),
        DEPENDENT,
        "no role: c",
    ),
    "spouse flag on a child alone": (
        call({"a": adult(), "b": adult(34), "c": adult(6, **{SPOUSE: False})}, STATUS),
        SPOUSE,
        "takes b for a dependent",
    ),
    "third earner": (
        call({"a": adult(50), "b": adult(49), "c": adult(26, employment_income=41_000)}, STATUS),
        DEPENDENT,
        "takes c for a dependent",
    ),
    "everyone married": (
        call(
            {"a": adult(70), "b": adult(68), "c": adult(9, social_security_survivors=9000)}, "ssi"
        ),
        "marital_units",
        "ssi of a would be",
    ),
    "unknown county": (placed("age", county_fips="39999"), "county_fips", "ADAMS_COUNTY_OH"),
    "county of another state": (placed("age", county_fips="17031"), "state_code", "COOK_COUNTY_IL"),
    "two counties": (
        placed("county", county="LUCAS_COUNTY_OH", county_fips="39049"),
        "county",
        "FRANKLIN_COUNTY_OH and not LUCAS",
    ),
    "two states": (placed("age", state_fips=48), "state_code", "state_fips says TX"),
    "territory": (placed("age", state_code="GU"), "state_code", "not a state"),
    "ZIP alone": (placed("age", state_code="NY", zip_code="11201"), "zip_code", "ALBANY"),
    "no county": (placed("in_nyc", state_code="NY"), "county", "true and not false"),
    "county without its code": (
        placed("hud_fair_market_rent", county="FRANKLIN_COUNTY_OH"),
        "county_fips",
        "does not derive",
    ),
    "city wages": (
        call(
            adult(employment_income=50_000),
            "pa_philadelphia_wage_tax",
            home={"state_code": "PA", "county_fips": "42101"},
        ),
        "pa_philadelphia_wage_tax_taxable_wages",
        "and not 0",
    ),
}

SOUND = {
    "hours that do not matter": call(adult(employment_income=64_000), "snap"),
    "hours given": call(adult(28, employment_income=10_500, **{HOURS: 0}), "snap"),
    "age that does not matter": call({}, WAGES),
    "a family": call({"a": adult(), "b": adult(33), "c": adult(4)}, STATUS),
    "married, years apart": call({"a": adult(60), "b": adult(35)}, STATUS, marital_units=["a b"]),
    "a grown dependent": call({"a": adult(50), "b": adult(20, **{DEPENDENT: True})}, STATUS),
    "two returns": call(
        {"a": adult(), "b": adult()}, STATUS, marital_units=["a", "b"], tax_units=["a", "b"]
    ),
    "a loss": call(adult(short_term_capital_gains=-900), "short_term_capital_gains"),
    "two years": call(adult(employment_income={"2025": 1, "2026": 2}), WAGES),
    "a flag carried forward": call(adult(is_blind={"2024": True}), "is_blind"),
    "a month's share of wages": call(adult(employment_income=30_000), WAGES, period="2026-02"),
    "the first county": placed("county", county_fips="39001"),
}


@pytest.fixture(scope="module")
def guide(calculator):
    return Guide(calculator)


@pytest.fixture(scope="module")
def results(guide):
    """Every case of the tables above, calculated together."""
    calls = {name: case[0] for table in (MENDED, HINTED) for name, case in table.items()} | SOUND
    return dict(zip(calls, guide.call_many(calls.values()), strict=True))


def only_value(result):
    (entry,) = result["results"].values()
    (value,) = entry["values"].values()
    return value


@pytest.mark.parametrize("name", MENDED)
def test_an_evident_meaning_is_calculated(results, name):
    """The result is the one that was meant, and says how the input was read."""
    assert only_value(results[name]) == MENDED[name][1]
    assert any("was read as" in hint["message"] for hint in results[name]["hints"])


@pytest.mark.parametrize("name", REFUSED)
def test_an_unclear_or_impossible_input_is_refused_at_once(guide, calculator, monkeypatch, name):
    """The plain calculator takes the call. The guide refuses it without a calculation."""
    arguments, kind, words = REFUSED[name]
    calculator.normalize(arguments)
    monkeypatch.setattr(calculator, "call_many", lambda calls: [pytest.fail("ran") for _ in calls])
    result = guide.call(arguments)
    assert result["details"][0]["kind"] == kind
    assert words in result["problems"][0]


@pytest.mark.parametrize("name", HINTED)
def test_a_misreading_is_hinted(results, name):
    """The hint says what the engine made of the call and, after a trial, what that changes."""
    _, variable, words = HINTED[name]
    hints = {hint["variable"]: hint["message"] for hint in results[name]["hints"]}
    assert words in hints.get(variable, ""), hints


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_call_gets_no_hint(results, name):
    """Each of these is a near neighbour of a call that is hinted or refused."""
    assert results[name]["hints"] == []


def test_a_result_says_how_the_household_was_understood(results):
    """A county is marked where the engine assumed it, and not where it was given."""
    assert results["a family"]["understood"] == {
        "roles": {"a": "head", "b": "spouse", "c": "dependent"},
        "filing_status": {"tax_unit": "JOINT"},
        "state": {"home": "OH"},
        "county": {"home": "ADAMS_COUNTY_OH (assumed)"},
    }
    assert results["the first county"]["understood"]["county"] == {"home": "ADAMS_COUNTY_OH"}


def test_the_plain_calculator_keeps_the_engines_reading(guide, calculator):
    """So arm `pe` stays PolicyBench's condition. Annotating its result changes no value."""
    arguments = MENDED["wages by month"][0]
    plain = calculator.call(arguments)
    annotated = guide.annotate(arguments, plain)
    assert only_value(plain) == only_value(annotated) == 1750
    assert "a month's value" in annotated["hints"][0]["message"]


def test_concurrent_calls_give_what_a_batch_gives(guide, results):
    """Results come in the order of the calls, with a refusal in its place."""
    calls = [SOUND["a family"], "{", json.dumps(MENDED["age by month"][0])]

    async def together():
        return await asyncio.gather(*map(guide.acall, calls))

    first, refused, last = found = asyncio.run(together())
    assert found == guide.call_many(calls)
    assert (first, last) == (results["a family"], results["age by month"])
    assert refused["error"] == "validation"


def test_a_renamed_input_is_offered_its_successor(calculator):
    """The successor is not among the nearest spellings."""
    (problem,) = calculator.call(call(adult(partnership_se_income=5), "age"))["problems"]
    assert "did you mean partnership_self_employment_net_earnings?" in problem


def test_the_reported_misreadings(shared, guide):
    """Each faulty call gives the value that was meant, a problem or a hint."""
    lines = (shared / "cases/silent_inputs.jsonl").read_text().splitlines()
    cases = [json.loads(line) for line in lines]
    for case, result in zip(cases, guide.call_many(c["call"] for c in cases), strict=True):
        if "right" in case:
            variable, value = case["right"]
            assert list(result["results"][variable]["values"].values()) == [value]
        assert bool(result.get("problems") or result["hints"]) != case.get("sound", False), case
