"""A reform gives what the plain engine gives for it from its own date, by every road."""

import os
import random

import pytest
from in_the_engine import as_on_windows, derived, switches_on, under_a_reform

from engine_bridge import Calculator, EngineError

pytestmark = pytest.mark.engine

LIFT = "gov.contrib.harris.lift.middle_class_tax_credit.in_effect"
KENTUCKY = "gov.contrib.states.ky.child_poverty_impact_dashboard.eitc"
CREDITS = "income_tax_refundable_credits"
VARIABLES = [CREDITS, "income_tax", "state_income_tax", "employee_payroll_tax", "snap"]
#: Read as of 2024; over five years from then; one that changes a list; and no switch at all.
CHANGES = [
    {LIFT: True},
    {"gov.contrib.ubi_center.flat_tax.abolish_payroll_tax": True},
    {"gov.contrib.snap.abolish_deductions.in_effect": True},
    {f"{KENTUCKY}.in_effect": True, f"{KENTUCKY}.match": 0.25},
    {"gov.contrib.deductions.salt.limit_salt_deduction_to_property_taxes": True},
    {"gov.irs.deductions.standard.amount.HEAD_OF_HOUSEHOLD": 9_000},
]
SPANS = [(2024, 2025), (2025, 2026), (2026, 2100), (2026, 2026), (2027, 2100), (2024, 2100)]
WORKER = {"people": {"a": {"age": 40, "employment_income": 25_000}}}
SEEDS = range(int(os.environ.get("PILOT_BATCHING_SEEDS", 1)))


def parent(wages, **more):
    people = {"a": {"age": 40, "employment_income": wages, **more}, "b": {"age": 6}}
    return {"people": people, "households": {"home": {"members": ["a", "b"], "state_code": "KY"}}}


def lists(evaluations):
    assert [(each.error, each.errors) for each in evaluations] == [(None, {})] * len(evaluations)
    return [{name: list(by.values()) for name, by in each.values.items()} for each in evaluations]


def reform_file(folder, reform):
    (folder / "reform.py").write_text(f"reform = {reform!r}")
    return f"{folder / 'reform.py'}:reform"


@pytest.mark.parametrize("seed", SEEDS)
def test_every_road_gives_the_plain_engines_values(calculator, tmp_path, seed, full_size):
    """Half of the changes come as conventions and half from a file; then all as a what-if."""
    rng = random.Random(seed)
    spans = rng.sample(SPANS, len(SPANS))
    dated = [
        {path: {f"{first}-01-01.{last}-12-31": value} for path, value in change.items()}
        for change, (first, last) in zip(CHANGES, spans, strict=True)
    ]
    shuffled = rng.sample(dated, len(dated))
    conventions, reform = (
        {k: v for each in shuffled[n::2] for k, v in each.items()} for n in (0, 1)
    )
    situations = [parent(19_000), parent(190_000, charitable_cash_donations=30_000)]
    with Calculator(conventions=conventions, reform=reform_file(tmp_path, reform)) as reformed:
        for year in (2026, 2025, 2027) if full_size else (2026,):
            in_force = {
                path: values
                for each, (first, last) in zip(dated, spans, strict=True)
                if first <= year <= last
                for path, values in each.items()
            }
            calls = [{"situation": s, "variables": "age", "period": year} for s in situations]
            normal = [calculator.normalize(call).situation for call in calls]
            right = calculator._in_engine(under_a_reform, in_force, normal, VARIABLES, year)
            assert lists(reformed.evaluate(situations, VARIABLES, year)) == right
            changes = [{"path": p, "value": v} for p in in_force for v in in_force[p].values()]
            asked = calculator.what_if(situations[0], [{"parameters": changes}], VARIABLES, year)
            assert lists(asked) == right[:1]


def test_a_switch_holds_from_its_own_year_and_can_be_taken_away():
    within_2028 = {"2026-01-01.2028-06-30": True}
    away = [{"value": False}, {"year": 2025}, {"conventions": False}]
    with Calculator(conventions={LIFT: within_2028}, workers=1) as calculator:
        before, during, turning = (
            calculator.evaluate([WORKER], [CREDITS], year)[0] for year in (2025, 2026, 2028)
        )
        what_ifs = [{}, *({"parameters": [{"path": LIFT, **way}]} for way in away)]
        found = calculator.what_if(WORKER, what_ifs, [CREDITS])
        assert calculator.why(WORKER, CREDITS).steps[-1].values == {"tax_unit": 3_750}
        assert calculator.variable("middle_class_tax_credit")
    credits = [each[CREDITS] for each in lists([before, during, *found])]
    assert credits == [[0], [3_750], [3_750], [0], [0], [0]]
    assert f"{LIFT} changes during 2028" in turning.error


def test_a_switch_that_turns_during_the_calculators_year_is_refused_by_name(tmp_path):
    reform = reform_file(tmp_path, {LIFT: {"2026-07-01": True}})
    with Calculator(reform=reform) as calculator, pytest.raises(EngineError, match=LIFT) as raised:
        calculator.evaluate([WORKER], [CREDITS])
    assert raised.value.kind == "reform"


@pytest.mark.parametrize(
    "path",
    [
        "gov.simulation.labor_supply_responses.elasticities.income",
        "calibration.gov.irs.soi.employment_income",
    ],
)
def test_a_change_that_would_be_ignored_is_refused_by_name(calculator, path):
    what_if = {"parameters": [{"path": path, "value": -0.05}]}
    (found,) = calculator.what_if(WORKER, [what_if], [CREDITS])
    assert path in found.error


def test_current_law_has_no_switch_on(calculator):
    """So without a reform, reading them for each year changes nothing."""
    assert calculator._in_engine(switches_on, [1990, *range(2014, 2036), 2200]) == []


def test_a_derivation_is_the_same_on_windows(calculator):
    texan = parent(30_000) | {"households": {"home": {"members": ["a", "b"], "state_code": "TX"}}}
    situation = calculator.normalize({"situation": texan, "variables": "age"}).situation
    asked = derived, situation, "state_refundable_credits"
    (on_windows,) = calculator._in_engine(as_on_windows, *asked)
    assert [on_windows] == calculator._in_engine(*asked)
    assert not [step for step in on_windows.steps if step.variable.startswith("al_")]
