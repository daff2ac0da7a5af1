"""Plant faults in the real board's households, and see whether diagnosis finds them.

    python benchmarks/attribution.py accuracy [--cases 40] [--kinds cliff ...]
    python benchmarks/attribution.py speed --cases 4 [--baseline-sample 60]
    python benchmarks/attribution.py forty

README.md gives the method and the figures.
"""

import argparse
import json
import random
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from _shared import machine, real_board
from attribution_baselines import ddmin, inputs_only, single_then_leave_one_out
from attribution_cases import KINDS, TOGETHER, Case, cases, minimal_repairs, subsets
from attribution_faults import INCOMES, Edit, Planted

from engine_bridge import Board, Calculator, read_board

BASELINES = {"leave-one-out": single_then_leave_one_out, "inputs only": inputs_only, "ddmin": ddmin}


def judge(case: Case, calculator: Calculator) -> Counter[str]:
    names = case.differences(calculator)
    table = case.table(calculator, subsets(names))
    truth = minimal_repairs(table)

    found = case.attribute(calculator)
    answers = {"diagnose": set(map(frozenset, found.minimal_repairs))}
    answers |= {name: method(names, table.__getitem__) for name, method in BASELINES.items()}
    table |= case.table(calculator, answers["diagnose"] - table.keys())
    tally = Counter(cases=1, complete=int(found.search_complete))
    for method, answer in answers.items():
        tally[f"{method} right"] += answer == truth
        tally[f"{method} false"] += sum(not table[repair] for repair in answer)
    if answers["diagnose"] != truth:
        tally["ambiguous"] += bool(found.interchangeable)
        print(
            f"differs: {case.planted.household.id} {case.output.key}: planted {names}, "
            f"truth {sorted(map(sorted, truth))}, found {found.minimal_repairs}, "
            f"interchangeable {found.interchangeable}",
            flush=True,
        )
    return tally


def accuracy(board: Board, options: argparse.Namespace) -> None:
    with Calculator.for_board(board, workers=options.workers, timeout=600) as calculator:
        for kind in options.kinds:
            drawn = list(cases(board, calculator, kind, options.cases))
            with ThreadPoolExecutor(TOGETHER) as pool:
                total = sum(pool.map(lambda case: judge(case, calculator), drawn), Counter())
            print(f"{kind}: {total['cases']} cases, search complete in {total['complete']}")
            for method in ("diagnose", *BASELINES):
                right, false = total[f"{method} right"], total[f"{method} false"]
                print(f"  {method}: wholly right in {right}; {false} repairs that fail")
            print(f"  wrong, and called ambiguous by diagnose: {total['ambiguous']}", flush=True)


class Listening:
    """A calculator that notes each distinct situation it is asked about, and what was asked."""

    def __init__(self, calculator: Calculator) -> None:
        self._calculator, self.variable = calculator, calculator.variable
        self.asked: dict[str, tuple[Any, Sequence[str]]] = {}

    def _note(self, situations: Sequence[Any], variables: Sequence[str]) -> None:
        self.asked |= {json.dumps(one, sort_keys=True): (one, variables) for one in situations}

    def evaluate(self, situations: Sequence[Any], variables: Sequence[str]) -> Any:
        self._note(situations, variables)
        return self._calculator.evaluate(situations, variables)

    def reads(self, situations: Sequence[Any], variables: Sequence[str]) -> Any:
        self._note(situations, variables)
        return self._calculator.reads(situations, variables)


def speed(board: Board, options: argparse.Namespace) -> None:
    with Calculator.for_board(board) as calculator:
        chosen = [
            case for kind in options.kinds for case in cases(board, calculator, kind, options.cases)
        ]
    with Calculator.for_board(board, cache=False, workers=1) as calculator:
        for case in chosen:
            # The first use of a state loads its parameters, which would count against either side.
            calculator.evaluate([case.planted.household.situation], case.output.variables[:1])
        listening = Listening(calculator)
        start = time.perf_counter()
        for case in chosen:
            case.attribute(listening)
        batched = time.perf_counter() - start
        asked = list(listening.asked.values())
        sample = random.Random(0).sample(asked, min(len(asked), options.baseline_sample))
        start = time.perf_counter()
        for situation, variables in sample:
            calculator.evaluate([situation], variables)
        each = (time.perf_counter() - start) / len(sample)
    print(f"{len(chosen)} cases, {len(asked):,} counterfactuals, one worker, no cache")
    print(f"batched: {batched:.1f} s")
    print(f"one Simulation each: {each * len(asked):,.0f} s ({each:.2f} s each on {len(sample)})")
    print(f"ratio: {each * len(asked) / batched:.1f}x")


def forty(board: Board, _options: argparse.Namespace) -> None:
    """Forty invented incomes, every one of which the federal tax reads."""
    household = max(board.households, key=lambda one: len(one.situation["people"]))
    people, year = list(household.situation["people"]), str(household.year)
    places = [f"{person}.{variable}" for variable in INCOMES for person in people][:40]
    edits = tuple(Edit(place, {year: 700 + 37 * n}) for n, place in enumerate(places))
    output = next(o for o in household.outputs if o.key == "federal_refundable_credits")
    case = Case(Planted(household, edits, {person: person for person in people}), output)
    with Calculator.for_board(board, cache=False) as calculator:
        calculator.evaluate([household.situation], output.variables[:1])
        start = time.perf_counter()
        found = case.attribute(calculator)
        seconds = time.perf_counter() - start
        checked = case.table(calculator, map(frozenset, found.minimal_repairs))
    print(f"{household.id}: {len(found.differences)} differences in {seconds:.0f} s")
    print(f"{sum(checked.values())} of {len(checked)} repairs hit", end="; ")
    print(f"sizes {[len(names) for names in checked]}; search_complete {found.search_complete}")


def main() -> None:
    parts = {"accuracy": accuracy, "speed": speed, "forty": forty}
    parser = argparse.ArgumentParser(description="Benchmark attribution on planted faults.")
    parser.add_argument("part", choices=parts)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--cases", type=int, default=40, help="of each kind")
    parser.add_argument("--baseline-sample", type=int, default=60)
    parser.add_argument("--workers", type=int, help="for accuracy; by default one a core")
    options = parser.parse_args()
    print(machine(), flush=True)
    parts[options.part](read_board(real_board()), options)


if __name__ == "__main__":
    main()
