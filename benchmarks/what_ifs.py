"""Time 1,000 what-ifs in one call against one Simulation for each.

    python benchmarks/what_ifs.py [--count 1000] [--baseline-sample 12] [--households 100]

The what-ifs force computed amounts on the way to a real household's outputs. The baseline gives
the same amount as an input to a Simulation of its own, on the same loaded engine. It is timed on a
sample, whose values must agree. Then what-ifs on many households are asked all at once and
household by household, and must agree too. benchmarks/README.md gives the figures.
"""

import argparse
import copy
import random
import time
from typing import Any

from _shared import machine, real_board
from calculator import measured, row

from engine_bridge import Calculator, Household, read_board
from engine_bridge._cache.store import Store

VARIABLES = ["income_tax", "state_income_tax", "employee_payroll_tax", "snap"]
GROUPS = {"tax_unit": "tax_units", "spm_unit": "spm_units"}


def draw(calculator: Calculator, household: Household, count: int) -> list[dict[str, Any]]:
    derivations = calculator.derive(household.situation, [(name, None) for name in VARIABLES])
    every = [step for derivation in derivations if derivation for step in derivation.steps]
    steps = {
        step.variable: sum(step.values.values())
        for step in every
        if step.bearing and step.unit == "currency-USD" and step.entity in GROUPS
    }
    # Never the same twice, so that the cache holds none of them.
    rng = random.Random()
    names = rng.choices(sorted(name for name, value in steps.items() if value), k=count)
    return [{"variable": n, "value": round(steps[n] * rng.uniform(0.5, 1.5))} for n in names]


def across_households(calculator: Calculator, households: list[Household]) -> None:
    """Forty forced steps and a changed parameter for each household."""
    rng = random.Random()
    names = ["adjusted_gross_income", "standard_deduction", "taxable_income", "snap_net_income"]
    last_year = {"parameters": [{"path": "gov.irs.income.bracket", "year": 2025}]}
    questions = []
    for household in households:
        steps = [{"variable": name, "value": rng.randrange(50_000)} for name in names * 10]
        what_ifs = [last_year, *({"steps": [step]} for step in steps)]
        questions.append((household.situation, what_ifs, VARIABLES))
    calculator._store = Store(None)
    calculator.what_if_many(questions[:8])
    with measured() as together:
        found = calculator.what_if_many(questions)
    with measured() as apart:
        expected = [calculator.what_if(*question) for question in questions]
    if found != expected:
        raise SystemExit("The values differ from those of one household at a time.")
    row(f"{41 * len(households):,} what-ifs on {len(households)} households", apart, together)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--baseline-sample", type=int, default=12)
    parser.add_argument("--households", type=int, default=100)
    options = parser.parse_args()
    board = read_board(real_board())
    household = next(
        each
        for each in board.households
        if len(each.situation["people"]) == 4 and each.references["state_refundable_credits"]
    )
    # One worker, so that both are timed on one core.
    with Calculator.for_board(board, workers=1) as calculator:
        steps = draw(calculator, household, options.count)
        # Loads the engine, and lets the calculator make its one check of a new kind of batch.
        warming = [{"steps": [step]} for step in draw(calculator, household, 4)]
        calculator.what_if(household.situation, warming, VARIABLES)
        print(f"{machine()}; {household.id}, {len({s['variable'] for s in steps})} different steps")
        began = time.perf_counter()
        found = calculator.what_if(household.situation, [{"steps": [s]} for s in steps], VARIABLES)
        together, began, agreeing = time.perf_counter() - began, time.perf_counter(), 0
        print(f"{options.count:,} what-ifs in one call: {together:.1f} s")
        for step, evaluation in zip(steps[: options.baseline_sample], found, strict=False):
            situation, variable = copy.deepcopy(household.situation), step["variable"]
            (unit,) = situation[GROUPS[calculator.catalogue()[variable].entity]].values()
            unit[variable] = step["value"]
            (alone,) = calculator.evaluate([situation], VARIABLES)
            agreeing += all(
                abs(value - evaluation.values[name][member]) < 0.01
                for name in VARIABLES
                for member, value in alone.values[name].items()
            )
        each = (time.perf_counter() - began) / options.baseline_sample
        across_households(calculator, list(board.households[: options.households]))
    print(f"One Simulation each: {each:.2f} s, on {options.baseline_sample}; {agreeing} agree")
    print(f"{each * options.count / together:.0f} times as fast")


if __name__ == "__main__":
    main()
