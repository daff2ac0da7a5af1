"""Every what-if gives what a plain Simulation gives with the same inputs and law."""

import random
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
from troubled_engine import RAISES, aged

from engine_bridge import Calculator, Guide
from engine_bridge._batching import scheduler
from engine_bridge._cache.store import Store
from engine_bridge._calls.variables import PLURALS

VARIABLES = ["income_tax", "state_income_tax", "employee_payroll_tax", "snap"]
EVERYONE = ["ann", "bob", "cy"]
STANDARD = "gov.irs.deductions.standard.amount"
NC_RATE = "gov.states.nc.tax.income.rate"


def family(wages, state="NC", **more):
    ann = {"age": 40, "employment_income": wages, **more}
    people = {"ann": ann, "bob": {"age": 38, "employment_income": 6000}, "cy": {"age": 6}}
    return {
        "people": people,
        "marital_units": {"couple": {"members": ["ann", "bob"]}},
        "households": {"home": {"members": EVERYONE, "state_code": state}},
    }


POOR = family(18_000)
ITEMIZING = family(150_000, "VA", real_estate_taxes=9_000, charitable_cash_donations=22_000)


def force(variable, value, **where):
    return {"steps": [{"variable": variable, "value": value, **where}]}


def total(evaluation, variable):
    assert (evaluation.error, evaluation.errors) == (None, {})
    return sum(evaluation.values[variable].values())


def as_inputs(calculator, situation, steps):
    """The situation with the steps as inputs. The engine needs one for every member and month."""
    given = deepcopy(calculator.normalize({"situation": situation, "variables": "age"}).situation)
    for step in steps:
        members = given[PLURALS[calculator.variable(step["variable"]).entity]]
        facts = members[step.get("member") or next(iter(members))]
        facts.setdefault(step["variable"], {})[step.get("period", "2026")] = step["value"]
    return given


def random_steps(rng, derivations):
    """Up to three of the steps that bear on a result, each at a new value."""
    steps = {step.variable: step for each in derivations for step in each.steps if step.bearing}
    fit = [s for s in steps.values() if s.key == s.variable and s.variable not in VARIABLES]
    forced = []
    for step in rng.sample([s for s in fit if s.unit == "currency-USD"], rng.randint(1, 3)):
        period = f"2026-{rng.randint(1, 12):02}" if step.monthly and rng.random() < 0.5 else "2026"
        for member, value in step.values.items():
            new = round((value or 500) * rng.uniform(0, 2) / (12 if "-" in period else 1))
            where = {"member": member, "period": period}
            forced.append({"variable": step.variable, "value": new, **where})
    return forced


@pytest.fixture
def simulations(calculator, monkeypatch):
    """How many what-ifs each Simulation held. The cache is off."""
    calculator.catalogue()
    monkeypatch.setattr(calculator, "_store", Store(None))
    sizes, arguments = [], scheduler.simulation_arguments
    monkeypatch.setattr(
        scheduler,
        "simulation_arguments",
        lambda batch: sizes.append(len(batch)) or arguments(batch),
    )
    yield sizes
    assert not calculator._scheduler.warnings


@pytest.mark.parametrize("situation", [POOR, ITEMIZING], ids=["poor", "itemizing"])
def test_random_what_ifs_give_what_plain_simulations_give(
    calculator, simulations, situation, full_size
):
    rng = random.Random(0)
    derivations = calculator.derive(situation, [(name, None) for name in VARIABLES])
    rows = [random_steps(rng, derivations) for _ in range(300)]
    together = calculator.what_if(situation, [{"steps": row} for row in rows], VARIABLES)
    assert len(simulations) == 1

    def alone(row):
        given = as_inputs(calculator, situation, row)
        return calculator._in_engine("in_the_engine:alone", given, VARIABLES, "2026")

    moving = [n for n, each in enumerate(together) if each.values != together[0].values]
    sample = rng.sample(moving, 100 if full_size else 4)
    with ThreadPoolExecutor(2) as pool:
        for n, expected in zip(sample, pool.map(alone, (rows[n] for n in sample)), strict=True):
            got = {name: list(by.values()) for name, by in together[n].values.items()}
            assert got == {k: pytest.approx(v, abs=0.02) for k, v in expected.items()}, rows[n]


def test_what_ifs_of_different_households_share_a_simulation(calculator, simulations):
    """Households of unlike shapes, each with forced steps and a changed law of its own."""
    lodger = {"people": {"dee": {"age": 70, "employment_income": 30_000}}}
    lodger["households"] = {"home": {"members": ["dee"], "state_code": "NC"}}
    two_units = family(60_000) | {
        "tax_units": {"one": {"members": ["bob"]}, "two": {"members": ["ann", "cy"]}}
    }
    questions = [
        (
            situation,
            [
                {},
                force("standard_deduction", 1_000 * n),
                force("employment_income", 9_000 * n, member=next(iter(situation["people"]))),
                {"parameters": [{"path": NC_RATE, "value": n / 10}]},
            ],
            VARIABLES[: 2 + n % 2],
        )
        for n, situation in enumerate([family(40_000), lodger, two_units], 1)
    ]
    together = calculator.what_if_many(questions)
    assert simulations == [12]
    assert together == [calculator.what_if(*question) for question in questions]
    assert all(len({repr(each.values) for each in own}) == 4 for own in together)


def test_a_situations_own_failure_is_not_traced_through_its_what_ifs(troubled, settled_sizes):
    what_ifs = [force("rent", n) for n in range(20)]
    names = ["twice_the_age", "rent"]
    questions = [(aged(age)["situation"], what_ifs, names) for age in (RAISES, 20)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(troubled, "_store", Store(None))
        failed, fine = troubled.what_if_many(questions)
    assert {(*each.errors, total(fine[n], "rent")) for n, each in enumerate(failed)} == {
        ("twice_the_age", n) for n in range(20)
    }
    assert settled_sizes == [20] * 40


def test_one_failing_what_if_does_not_scatter_the_others(troubled, settled_sizes):
    what_ifs = [force("age", RAISES), *(force("rent", n) for n in range(40))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(troubled, "_store", Store(None))
        failed, *fine = troubled.what_if(aged(20)["situation"], what_ifs, ["twice_the_age"])
    assert list(failed.errors) == ["twice_the_age"]
    assert {total(each, "twice_the_age") for each in fine} == {40}
    assert sorted(settled_sizes) == [1, *[40] * 40]


def test_a_forced_step_holds_in_the_branches_that_decide_on_itemizing(calculator):
    names = ["tax_unit_itemizes", "tax_liability_if_not_itemizing", "taxable_income"]
    what_ifs = [{}, force("standard_deduction", 100_000), force("tax_unit_itemizes", False)]
    usual, larger, unwilling = calculator.what_if(ITEMIZING, what_ifs, names)
    assert [total(each, names[0]) for each in (usual, larger, unwilling)] == [True, False, False]
    assert total(larger, names[1]) < total(usual, names[1]) - 5_000
    assert total(larger, "taxable_income") == 156_000 - 100_000 - 2_000
    assert total(unwilling, "taxable_income") == 156_000 - 32_200 - 2_000


def test_a_step_is_forced_for_a_person_for_all_for_a_month_or_for_the_year(calculator):
    what_ifs = [
        force("employment_income", 1_000, member="bob"),
        force("employment_income", 48_000),
        force("snap_max_allotment", 0, period="2026-03"),
        force("snap_max_allotment", 1_200),
        {},
    ]
    names = ["employment_income", "employee_medicare_tax", "snap_max_allotment"]
    bob, both, march, year, usual = calculator.what_if(POOR, what_ifs, names)
    assert bob.values["employment_income"] == {"ann": 18_000, "bob": 1_000, "cy": 0}
    assert both.values["employment_income"] == {"ann": 36_000, "bob": 12_000, "cy": 0}
    assert total(both, "employee_medicare_tax") == pytest.approx(48_000 * 0.0145)
    assert total(usual, names[2]) - total(march, names[2]) == 785
    assert total(year, names[2]) == 1_200
    (month,) = calculator.what_if(POOR, what_ifs[3:4], names[2:], "2026-03")
    assert total(month, names[2]) == 1_200


def test_changed_parameters_share_a_simulation_and_leave_the_law_as_it_was(calculator, simulations):
    changes = [
        [{"path": f"{STANDARD}.JOINT", "value": 20_000}],
        [{"path": STANDARD, "year": 2024}],
        [{"path": NC_RATE, "value": 0.1}, {"path": "gov.irs.credits.eitc", "year": 2023}],
        [{"path": "gov.usda.snap", "year": 2024}],
        [],
    ]
    what_ifs, names = [{"parameters": each} for each in changes], ["standard_deduction", *VARIABLES]
    situation = family(24_000)
    together = calculator.what_if(situation, what_ifs, names)
    assert simulations == [5]
    assert [total(each, names[0]) for each in together] == [20_000, 29_200, *[32_200] * 3]
    assert total(together[2], "state_income_tax") > 2 * total(together[4], "state_income_tax") > 0
    assert total(together[3], "snap") < total(together[4], "snap")
    # A what-if alone changes the law of its whole Simulation, as a reform does.
    assert [calculator.what_if(situation, [each], names)[0] for each in what_ifs[2:4]] == together[
        2:4
    ]
    assert calculator.evaluate([situation], names) == together[4:]


def test_a_what_if_is_never_served_for_a_plain_calculation(calculator):
    situation, name = {"people": {"ann": {"employment_income": 12_345}}}, "employee_medicare_tax"
    for _ in range(2):
        (forced,) = calculator.what_if(situation, [force(name, 7)], [name])
        (plain,) = calculator.evaluate([situation], [name])
        assert (total(forced, name), round(total(plain, name))) == (7, 179)


@pytest.mark.engine
def test_conventions_can_be_taken_away_and_are_marked_in_a_derivation():
    rate = "gov.irs.payroll.medicare.rate.employee"
    situation, name = {"people": {"ann": {"employment_income": 10_000}}}, "employee_medicare_tax"
    what_ifs = [{}, *({"parameters": [{"path": p, "conventions": False}]} for p in ("gov", rate))]
    with Calculator(conventions={rate: {"2026-01-01.2026-12-31": 0.02}}, workers=1) as calculator:
        found = calculator.what_if(situation, what_ifs, [name])
        lines = calculator.why(situation, name).lines()
    assert [round(total(each, name)) for each in found] == [200, 145, 145]
    assert [(ln.name, ln.value) for ln in lines if "convention" in ln.notes] == [(rate, "2%")]


@pytest.mark.parametrize(
    ("what_if", "cause"),
    [
        (force("standard_deductions", 1), "did you mean standard_deduction"),
        (force("age", 1, member="dan"), "belongs to ann, bob, cy"),
        (force("standard_deduction", 1, period="2026-03"), "not monthly"),
        (force("standard_deduction", "lots"), "expected a number"),
        (force("standard_deduction", None), "one value"),
        (force("person_id", 1), "cannot be forced"),
        ({"step": []}, "not one of steps, parameters"),
        ({"steps": force("age", 1)["steps"] + force("age", 2)["steps"]}, "two values"),
        ({"parameters": [{"path": "gov.irs.deduction", "value": 1}]}, "did you mean deductions"),
        ({"parameters": [{"path": STANDARD, "value": 1}]}, "holds several parameters"),
        ({"parameters": [{"path": STANDARD}]}, "one of value, year"),
    ],
)
def test_a_bad_what_if_says_why_and_costs_only_itself(calculator, what_if, cause):
    bad, good = calculator.what_if(POOR, [what_if, {}], ["employment_income"])
    assert (bad.kind, bad.values) == ("invalid", {})
    assert cause in bad.error
    assert total(good, "employment_income") == 24_000


def test_a_call_of_the_tool_may_hold_a_what_if(calculator):
    call = {"situation": POOR, "variables": ["employee_medicare_tax"]}
    calls = [
        call | {"what_if": force("employment_income", 1_000, member="ann")},
        call,
        call | {"what_if": force("wages", 1)},
    ]
    for tool in (calculator, Guide(calculator)):
        forced, plain, refused = tool.call_many(calls)
        taxes = [each["results"]["employee_medicare_tax"]["values"] for each in (forced, plain)]
        assert [each["ann"] for each in taxes] == [14.5, 261]
        assert refused["problems"][0].startswith("what_if.steps[0].variable: unknown variable")
