"""A derivation shows what decides a result, on the real engine."""

import json

import pytest

from engine_bridge import ArgumentsError
from engine_bridge._derivations.wording import evident_unit, figure

FAMILY = {
    "people": {
        "ann": {"age": 40, "employment_income": 70_000},
        "cy": {"age": 9},
    },
    "households": {"home": {"members": ["ann", "cy"], "state_code": "NC"}},
}
RETIRED = {
    "people": {
        "dot": {"age": 70, "social_security_retirement": 9_000, "bank_account_assets": 5_000}
    },
    "households": {"home": {"members": ["dot"], "state_code": "TX"}},
}


def derive(calculator, situation, *names):
    results = [(name, None) if isinstance(name, str) else name for name in names]
    found = calculator.derive(situation, results)
    return {variable: each for (variable, _), each in zip(results, found, strict=True)}


@pytest.fixture(scope="module")
def family(calculator):
    amounts = ("income_tax_before_refundable_credits", "state_income_tax", "free_school_meals")
    return derive(calculator, FAMILY, *amounts, "snap", ("is_medicaid_eligible", "ann"))


@pytest.fixture(scope="module")
def retired(calculator):
    return derive(calculator, RETIRED, "ssi", "snap", "employee_payroll_tax", "state_income_tax")


def by_name(derivation, depth=None):
    return {line.name: line for line in derivation.lines(depth)}


def test_a_tax_reads_like_a_return(family):
    lines = by_name(family["income_tax_before_refundable_credits"])
    assert lines["taxable_income"].value == "$45,850"
    standard = lines["gov.irs.deductions.standard.amount.HEAD_OF_HOUSEHOLD"]
    assert (standard.kind, standard.value) == ("parameter", "$24,150")
    assert standard.citation and standard.url.startswith("http")
    assert "given" in " ".join(lines["adjusted_gross_income"].notes)
    assert not [line for line in lines.values() if line.kind == "step" and line.value == "$0"]


def test_steps_come_after_what_they_need_and_end_in_the_engines_value(calculator, family):
    (plain,) = calculator.evaluate([FAMILY], family)
    for variable, derivation in family.items():
        seen = set()
        for step in derivation.steps:
            assert seen >= set(step.needs) >= set(step.bearing)
            seen.add(step.key)
        assert derivation.steps[-1].values == pytest.approx(plain.values[variable], abs=0.01)


def test_other_states_are_left_out(family, retired):
    names = {step.variable[:3] for step in family["state_income_tax"].steps}
    assert "nc_" in names
    assert names.isdisjoint({"ca_", "ny_", "va_"})
    assert "None of its parts applies" in retired["state_income_tax"].text()


def test_every_tree_fits_one_screen_and_depth_gives_the_rest(family, retired):
    for derivation in (*family.values(), *retired.values()):
        assert len(derivation.lines()) <= 36
        assert max(line.depth for line in derivation.lines(depth=2)) <= 2
    assert len(retired["snap"].lines(depth=30)) > len(retired["snap"].lines())


def test_a_zero_shows_the_failed_test_with_both_sides(retired):
    test = retired["ssi"].tests[0]
    assert (test.value, test.relation, test.limit, test.passed) == (5_000, "at most", 2_000, False)
    assert test.against == "gov.ssa.ssi.eligibility.resources.limit.individual"
    assert "is $5,000, and would have to be at most $2,000." in retired["ssi"].text()


def test_a_limit_is_found_even_where_no_step_or_parameter_holds_it(family):
    gross = next(t for t in family["snap"].tests if t.step == "meets_snap_gross_income_test")
    assert (gross.value, gross.monthly) == (pytest.approx(70_000 / 12, abs=0.01), True)
    assert gross.limit == pytest.approx(1.3 * 21_150 / 12, abs=1)


def test_a_no_that_turns_on_a_choice_shows_the_test_behind_the_choice(family):
    medicaid, meals = family["is_medicaid_eligible"].tests[0], family["free_school_meals"].tests[0]
    assert (medicaid.member, medicaid.limit) == ("ann", pytest.approx(1.38, abs=0.001))
    assert (meals.compared, meals.limit) == ("school_meal_fpg_ratio", 1.85)


def test_months_are_one_line_and_a_default_that_is_not_in_doubt_is_not_marked(retired):
    lines = retired["snap"].lines()
    assert lines[0].notes[0].endswith("a month")
    sources = {step.key: step.source for step in retired["snap"].steps}
    assert sources["social_security_retirement"] == "given"
    assert sources["takes_up_snap_if_eligible"] == "assumed"
    assert not any("assumed" in line.notes for line in lines)


def test_a_test_that_turns_during_the_year_shows_the_month_that_fails(calculator):
    """SNAP's limits rise in October, and this income lies between the two gross limits."""
    people = {"ann": {"age": 40, "employment_income": 27_800}, "cy": {"age": 9}}
    home = {"home": {"members": ["ann", "cy"], "state_code": "KS"}}
    derivation = calculator.why({"people": people, "households": home}, "snap")
    failed, passed = (t for t in derivation.tests if t.step == "meets_snap_gross_income_test")
    assert (failed.passed, passed.passed) == (False, True)
    assert failed.limit < failed.value == pytest.approx(27_800 / 12) and passed.value < passed.limit
    assert failed.sentence.startswith("In January: ") and failed.sentence in derivation.text()
    assert passed.sentence.startswith("In October: ")


def test_a_derivation_is_plain_json(retired):
    content = json.loads(json.dumps(retired["ssi"].to_json(), allow_nan=False))
    assert content["steps"][-1]["variable"] == content["lines"][0]["name"] == "ssi"


@pytest.mark.parametrize(
    ("variable", "person", "cause"),
    [("snapp", None, "did you mean snap"), ("snap", "ann", "spm_unit"), ("ssi", "al", "ann, cy")],
)
def test_a_bad_question_says_why(calculator, variable, person, cause):
    with pytest.raises(ArgumentsError, match=cause):
        calculator.why(FAMILY, variable, person)


def test_why_takes_a_boards_own_names(calculator, family):
    derived = calculator.why(FAMILY, "federal_income_tax_before_refundable_credits")
    assert derived == family["income_tax_before_refundable_credits"]
    assert calculator.why(FAMILY, "ann_medicaid_eligible") == family["is_medicaid_eligible"]


def test_a_doubt_about_several_peoples_yes_or_no_says_whose_answer_it_moves(calculator):
    people = {"ann": {"age": 50, "social_security_disability": 14_400}, "bo": {"age": 70}}
    home = {"home": {"members": ["ann", "bo"], "state_code": "TX"}}
    derivation = calculator.why({"people": people, "households": home}, "is_medicare_eligible")
    remarks = [line.label for line in derivation.lines() if line.kind == "remark"]
    assert any(each.endswith("gives yes for ann.") for each in remarks), remarks
    assert not any("for bo" in each for each in remarks)


@pytest.mark.parametrize(
    ("name", "unit", "value", "shown"),
    [
        ("gov.states.xx.credit.rate", "currency-USD", 0.04, "4%"),
        ("gov.states.xx.credit.rate.JOINT", None, 0.04, "4%"),
        ("gov.states.xx.child_care.rate", "currency-USD", 40, "$40"),
        ("gov.irs.mileage_rate", "currency-USD", 0.7, "$0.70"),
        ("gov.states.xx.birth_year", None, 2010, "2010"),
        ("gov.states.xx.start", "year", 2010, "2010"),
        ("gov.states.xx.yearly_hours", None, 2_500, "2,500"),
    ],
)
def test_a_rate_is_a_percentage_and_a_year_is_a_year(name, unit, value, shown):
    assert figure(value, evident_unit(name, unit, value)) == shown
