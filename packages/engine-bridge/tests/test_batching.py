"""Every batched value is the one that its situation gives alone, on the real engine."""

import asyncio
import json
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from in_the_engine import alone, naively
from mixed_situations import mixed, ordinary

from engine_bridge._batching import scheduler
from engine_bridge._board.households import true_situation
from engine_bridge._board.outputs import possible_outputs
from engine_bridge._board.synthetic.drawing import synthesize
from engine_bridge._cache.store import Store

VARIABLES = ["income_tax", "state_income_tax", "snap", "ssi", "medicaid_category", "state_code"]
# The first seed is always tried. A larger number here tries more, at half a minute each.
SEEDS = range(int(os.environ.get("PILOT_BATCHING_SEEDS", 1)))


@pytest.fixture
def batch_sizes(calculator, monkeypatch):
    """The size of each Simulation run. The cache is off, so that every situation is in one."""
    calculator.catalogue()
    monkeypatch.setattr(calculator, "_store", Store(None))
    sizes, arguments = [], scheduler.simulation_arguments
    monkeypatch.setattr(
        scheduler,
        "simulation_arguments",
        lambda batch: sizes.append(len(batch)) or arguments(batch),
    )
    yield sizes
    # The calculator's own checks would otherwise hide a leak, by calculating everything alone.
    assert not calculator._scheduler.warnings


def batched(calculator, situations, variables, period="2026"):
    evaluations = calculator.evaluate(situations, variables, period)
    assert [(each.error, each.errors) for each in evaluations] == [(None, {})] * len(situations)
    return [{name: list(by.values()) for name, by in each.values.items()} for each in evaluations]


def one_by_one(calculator, situations, variables, period="2026"):
    def simulate(situation):
        call = {"situation": situation, "variables": variables, "period": period}
        return calculator._in_engine(alone, calculator.normalize(call).situation, variables, period)

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(simulate, situations))


@pytest.mark.parametrize("seed", SEEDS)
def test_mixed_situations_give_what_they_give_alone(calculator, batch_sizes, seed, full_size):
    """All are batched. The small form calculates one of each twist alone, and the full one both."""
    twists, situations = zip(*mixed(seed, each=2), strict=True)
    together = batched(calculator, situations, VARIABLES)
    places = range(len(twists)) if full_size else {t: n for n, t in enumerate(twists)}.values()
    apart = one_by_one(calculator, [situations[n] for n in places], VARIABLES)
    for place, right in zip(places, apart, strict=True):
        assert together[place] == right, twists[place]
    assert sum(size for size in batch_sizes if size > 1) > len(situations) / 2


@pytest.mark.parametrize("period", ["2026-03", "2027"])
def test_a_month_or_another_year_gives_what_it_gives_alone(calculator, batch_sizes, period):
    wanted = ("nothing", "an earlier year", "one month", "two SPM units")
    situations = [situation for twist, situation in mixed(period, each=2) if twist in wanted]
    variables = ["snap", "snap_gross_income", "employment_income"]
    together = batched(calculator, situations, variables, period)
    assert together == one_by_one(calculator, situations, variables, period)
    assert max(batch_sizes) > 1


def test_without_the_rule_a_neighbour_changes_the_result(calculator, batch_sizes):
    """The comparison above can fail."""
    worker = {"people": {"a": {"age": 40, "employment_income": 60_000}}}
    overriding = worker | {"tax_units": {"t": {"members": ["a"], "adjusted_gross_income": 1}}}
    situations, variables = [worker, overriding], ["adjusted_gross_income"]
    calls = [calculator.normalize({"situation": s, "variables": variables}) for s in situations]
    naive = calculator._in_engine(naively, [call.situation for call in calls], variables, "2026")
    assert naive == {"adjusted_gross_income": [0, 1]}
    assert batched(calculator, situations, variables)[0] == {"adjusted_gross_income": [60_000]}


@pytest.mark.parametrize("variable", ["household_income_decile", "person_id"])
def test_a_formula_over_the_population_sees_one_situation(calculator, batch_sizes, variable):
    situations = [{"people": {"a": {"age": 40, "employment_income": pay}}} for pay in (9e3, 9e4)]
    assert batched(calculator, situations, [variable]) == one_by_one(
        calculator, situations, [variable]
    )
    assert batch_sizes[0] == 2


def test_an_aged_couple_is_not_told_of_other_marriages(calculator, batch_sizes):
    """SSI's spouse test asks how many marital units the whole Simulation has."""
    couple = {"a": {"age": 70}, "b": {"age": 40, "employment_income": 14_000}}
    situations = [{"people": couple}, {"people": couple | {"c": {"age": 8}}}]
    assert batched(calculator, situations, ["ssi"]) == one_by_one(calculator, situations, ["ssi"])
    assert batch_sizes == [2]


def test_variants_of_a_household_share_one_simulation(calculator, batch_sizes):
    wages = range(1_000, 101_000, 1_000)
    situations = [{"people": {"a": {"age": 40, "employment_income": pay}}} for pay in wages]
    found = batched(calculator, situations, ["employee_medicare_tax"])
    assert [each["employee_medicare_tax"][0] for each in found] == pytest.approx(
        [pay * 0.0145 for pay in wages]
    )
    assert batch_sizes == [100]


@pytest.mark.parametrize("period", ["2026", "2026-01"])
def test_no_output_of_a_board_sends_a_household_off_alone(calculator, batch_sizes, period):
    """Values would still be right, so only this shows that a formula has lost its clearance."""
    counties = calculator.variable("county").allowed_values
    situations = [true_situation(each) for each in synthesize(14, 0, 2026, counties).values()]
    outputs = possible_outputs(["head", "child1"])
    batched(calculator, situations, sorted({output.variables[0] for output in outputs}), period)
    assert min(batch_sizes) > 1


def test_concurrent_calls_are_gathered(calculator, batch_sizes):
    rng = random.Random(1)
    calls = [{"situation": ordinary(rng), "variables": ["income_tax"]} for _ in range(24)]

    async def converse():
        return await asyncio.gather(*map(calculator.acall, calls))

    results = asyncio.run(converse())
    assert len(batch_sizes) < len(calls) / 2
    assert results == calculator.call_many(calls)


def test_reads_hold_what_matters_under_the_names_that_callers_use(calculator):
    situation = {"people": {"a": {"age": 40, "employment_income": 50_000}}}
    (names,) = calculator.reads([situation], ["employee_medicare_tax"])
    assert {"employment_income", "employment_income_before_lsr"} <= names
    assert "rent" not in names


def test_the_known_neighbours_keep_their_values(calculator, batch_sizes, shared):
    lines = (shared / "cases/neighbours.jsonl").read_text().splitlines()
    found = [next(iter(each["results"].values()))["values"] for each in calculator.call_many(lines)]
    assert found == [json.loads(line)["expected"] for line in lines]
