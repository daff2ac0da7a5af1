"""Plant faults in the real board's households, and see whether diagnosis finds them.

    python benchmarks/attribution.py accuracy [--faults 500]
    python benchmarks/attribution.py speed [--cases 30] [--baseline-sample 60]
    python benchmarks/attribution.py forty

docs/diagnosis.md gives the method and the figures.
"""

import argparse
import itertools
import json
import random
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import attrs
from _shared import machine, real_board
from attribution_baselines import Names, ddmin, single_then_leave_one_out
from attribution_faults import INCOMES, KINDS, Edit, Planted, draw

from diagnose import attribute_miss, hits
from engine_bridge import Board, Calculator, Evaluation, Output, read_board

DRAWS = 20
BASELINES = {"single cause, then leave-one-out": single_then_leave_one_out, "ddmin": ddmin}


@attrs.frozen
class Case:
    planted: Planted
    output: Output

    @property
    def names(self) -> list[str]:
        return [edit.name for edit in self.planted.edits]

    def hit(self, evaluation: Evaluation, person: str | None = None) -> bool:
        person = person or self.planted.people.get(self.output.person or "")
        reference = self.planted.household.references[self.output.key]
        value = self.output.read(evaluation.values, person)
        return hits(value, reference, binary=self.output.binary)

    def repairs(self, calculator: Calculator, sets: Iterable[Names]) -> dict[Names, bool]:
        sets = list(sets)
        found = calculator.evaluate(map(self.planted.situation, sets), self.output.variables[:1])
        return {names: self.hit(one) for names, one in zip(sets, found, strict=True)}

    def attribute(self, evaluator: Any) -> Any:
        planted = self.planted
        return attribute_miss(planted.situation(), planted.household, self.output.key, evaluator)


def make_case(board: Board, calculator: Calculator, number: int) -> Case | None:
    """Faults, and an output that misses with them and hits without. Redrawn until there is one."""
    rng = random.Random(number)
    household, count = board.households[number % len(board.households)], rng.randint(1, 4)
    outputs = [output for output in household.outputs if output.key not in household.excluded]
    variables = sorted({output.variables[0] for output in outputs})
    for _ in range(DRAWS):
        planted = draw(household, rng, count)
        both = [planted.situation(), planted.situation([edit.name for edit in planted.edits])]
        faulty, sound = calculator.evaluate(both, variables)
        cases = [Case(planted, output) for output in outputs]
        if faulty.values and (missed := [c for c in cases if c.hit(sound) and not c.hit(faulty)]):
            return rng.choice(missed)
    return None


def cases(board: Board, calculator: Calculator) -> Iterator[Case]:
    return filter(None, (make_case(board, calculator, number) for number in itertools.count()))


def judge(case: Case, calculator: Calculator) -> Counter[str]:
    sizes = range(len(case.names) + 1)
    sets = (frozenset(s) for size in sizes for s in itertools.combinations(case.names, size))
    table = case.repairs(calculator, sets)
    repairs = [names for names, hit in table.items() if hit]
    truth = {names for names in repairs if not any(other < names for other in repairs)}

    found = case.attribute(calculator)
    answers = {"diagnose": set(map(frozenset, found.minimal_repairs))}
    answers |= {name: method(case.names, table.__getitem__) for name, method in BASELINES.items()}
    table |= case.repairs(calculator, answers["diagnose"] - table.keys())
    witnessed = found.witness and calculator.evaluate(
        [found.witness["situation"]], found.witness["variables"]
    )
    tally = Counter(case.planted.kinds)
    tally.update(cases=1, faults=len(case.planted.kinds), several=len(truth) > 1)
    tally.update(complete=found.search_complete)
    # A person who was left out comes back under the board's name.
    returned = case.output.person if case.output.person in case.names else None
    tally.update(witnessed=bool(witnessed and case.hit(witnessed[0], returned)))
    for method, answer in answers.items():
        tally[f"{method} right"] += answer == truth
        tally[f"{method} false"] += sum(not table[names] for names in answer)
    if answers["diagnose"] != truth:
        print(
            f"differs: {case.planted.household.id} {case.output.key}: planted {case.names}, "
            f"truth {sorted(map(sorted, truth))}, found {found.minimal_repairs}",
            flush=True,
        )
    return tally


def accuracy(board: Board, options: argparse.Namespace) -> None:
    calculator = Calculator.for_board(board, workers=options.workers, timeout=600)
    with calculator, ThreadPoolExecutor(2) as pool:
        planted, judged = 0, []
        for case in cases(board, calculator):
            judged.append(pool.submit(judge, case, calculator))
            planted += len(case.planted.kinds)
            if planted >= options.faults:
                break
        total = sum((future.result() for future in judged), Counter())
    count = total["cases"]
    print(f"{total['faults']} faults in {count} cases; {total['several']} have several repairs")
    print(", ".join(f"{total[kind]} {kind}" for kind in KINDS))
    print(f"search complete in {total['complete']}", end="; ")
    print(f"the witness gives the reference in {total['witnessed']}")
    for method in ("diagnose", *BASELINES):
        right, false = total[f"{method} right"], total[f"{method} false"]
        print(f"{method}: wholly right in {right} ({right / count:.1%}); {false} false repairs")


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
        chosen = list(itertools.islice(cases(board, calculator), options.cases))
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
    case = Case(Planted(household, (), edits, {person: person for person in people}), output)
    with Calculator.for_board(board, cache=False) as calculator:
        calculator.evaluate([household.situation], output.variables[:1])
        start = time.perf_counter()
        found = case.attribute(calculator)
        seconds = time.perf_counter() - start
        checked = case.repairs(calculator, map(frozenset, found.minimal_repairs))
    print(f"{household.id}: {len(found.differences)} differences in {seconds:.0f} s")
    print(f"{sum(checked.values())} of {len(checked)} repairs hit", end="; ")
    print(f"sizes {[len(names) for names in checked]}; search_complete {found.search_complete}")


def main() -> None:
    parts = {"accuracy": accuracy, "speed": speed, "forty": forty}
    parser = argparse.ArgumentParser(description="Benchmark attribution on planted faults.")
    parser.add_argument("part", choices=parts)
    parser.add_argument("--faults", type=int, default=500)
    parser.add_argument("--cases", type=int, default=30)
    parser.add_argument("--baseline-sample", type=int, default=60)
    parser.add_argument("--workers", type=int, help="for accuracy; by default one a core")
    options = parser.parse_args()
    print(machine(), flush=True)
    parts[options.part](read_board(real_board()), options)


if __name__ == "__main__":
    main()
