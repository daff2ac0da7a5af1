"""Cases of each kind, with their truth: what every subset of the planted differences gives.

A fault that was planted as hard is often easy, because the output never reads it. So a case counts
as its kind only if its truth shows the difficulty. No method under test has a say in that.
"""

import functools
import itertools
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import attrs
from attribution_baselines import Names
from attribution_faults import Edit, Planted, Planter, draw

from diagnose import attribute_miss, hits
from engine_bridge import Board, Calculator, Evaluation, Household, Output

Table = dict[Names, bool]
ROLES = ("is_tax_unit_head", "is_tax_unit_spouse")
# Calls that wait at the same time share Simulations.
TOGETHER = 20
EXTRA_INCOMES = [round(500 * 1.3**step) for step in range(22)]


@attrs.frozen
class Case:
    planted: Planted
    output: Output

    def hit(self, evaluation: Evaluation, person: str | None = None) -> bool:
        person = person or self.planted.people.get(self.output.person or "")
        reference = self.planted.household.references[self.output.key]
        value = self.output.read(evaluation.values, person)
        return hits(value, reference, binary=self.output.binary)

    def table(self, calculator: Calculator, sets: Iterable[Names]) -> Table:
        sets = list(sets)
        found = calculator.evaluate(map(self.planted.situation, sets), self.output.variables[:1])
        return {names: self.hit(one) for names, one in zip(sets, found, strict=True)}

    def differences(self, calculator: Calculator) -> list[str]:
        """The planted edits, and each omitted role that they make the engine infer wrongly."""
        household, names = self.planted.household, self.planted.people
        faulty, true = calculator.evaluate([self.planted.situation(), household.situation], ROLES)
        return [edit.name for edit in self.planted.edits] + [
            f"{person}.{role}"
            for role in ROLES
            for person, value in true.values[role].items()
            if faulty.values.get(role, {}).get(names[person], value) != value
        ]

    def attribute(self, evaluator: Any) -> Any:
        planted = self.planted
        return attribute_miss(planted.situation(), planted.household, self.output.key, evaluator)


def subsets(names: Sequence[str]) -> list[Names]:
    sizes = range(len(names) + 1)
    return [frozenset(chosen) for size in sizes for chosen in itertools.combinations(names, size)]


def minimal_repairs(table: Table) -> set[Names]:
    repairs = [names for names, hit in table.items() if hit]
    return {names for names in repairs if not any(other < names for other in repairs)}


def undone_by_more(table: Table, _hard: Names) -> bool:
    repairs = minimal_repairs(table)
    return any(repair < names for names, hit in table.items() if not hit for repair in repairs)


def several_repairs(table: Table, _hard: Names) -> bool:
    return len(minimal_repairs(table)) > 1


def hard_one_is_needed(table: Table, hard: Names) -> bool:
    return any(repair & hard for repair in minimal_repairs(table))


def over_a_cliff(planter: Planter, household: Household, calculator: Calculator) -> list[Edit]:
    """Surpluses of income, each too small to change a yes or no, which some together change."""
    tests = [output for output in scored(household) if output.binary]
    names = {person: person for person in planter.people}
    ladder = [
        Planted(household, (planter.shift("head", "miscellaneous_income", extra),), names)
        for extra in EXTRA_INCOMES
    ]
    found = calculator.evaluate([one.situation() for one in ladder], variables_of(tests))
    for extra, planted, evaluation in zip(EXTRA_INCOMES, ladder, found, strict=True):
        if not all(Case(planted, output).hit(evaluation) for output in tests):
            count = planter.rng.randint(2, 5)
            return planter.surpluses([extra * planter.rng.uniform(0.3, 0.7) for _ in range(count)])
    return []


@attrs.frozen
class Kind:
    """The hard edits, how many plain faults join them, and what the truth must show."""

    plant: Callable[[Planter, Household, Calculator], list[Edit]]
    plain_faults: tuple[int, int]
    shown_by: Callable[[Table, Names], bool]
    binary_only: bool = False


KINDS = {
    "plain": Kind(lambda *_: [], (1, 4), lambda *_: True),
    "cancelling": Kind(lambda planter, *_: planter.cancelling(), (1, 3), undone_by_more),
    "redundant": Kind(lambda planter, *_: planter.redundant(), (0, 2), several_repairs),
    "cliff": Kind(over_a_cliff, (0, 1), hard_one_is_needed, binary_only=True),
    "structural": Kind(lambda planter, *_: planter.structural(), (0, 3), hard_one_is_needed),
}


def scored(household: Household) -> list[Output]:
    return [output for output in household.outputs if output.key not in household.excluded]


def variables_of(outputs: Iterable[Output]) -> list[str]:
    return sorted({output.variables[0] for output in outputs})


def make_case(board: Board, calculator: Calculator, name: str, number: int) -> Case | None:
    """Faults of this kind, and an output that misses with them and hits without, if any does."""
    kind, rng = KINDS[name], random.Random(f"{name} {number}")
    household = rng.choice(board.households)
    hard = kind.plant(Planter(household, rng), household, calculator)
    if not hard and name != "plain":
        return None
    planted = draw(household, rng, hard, rng.randint(*kind.plain_faults))
    outputs = [output for output in scored(household) if output.binary or not kind.binary_only]
    sets = subsets([edit.name for edit in planted.edits])
    found = calculator.evaluate(map(planted.situation, sets), variables_of(outputs))
    fitting = []
    for case in (Case(planted, output) for output in outputs if found[0].values):
        table = {names: case.hit(one) for names, one in zip(sets, found, strict=True)}
        missed = table[sets[-1]] and not table[sets[0]]
        if missed and kind.shown_by(table, frozenset(edit.name for edit in hard)):
            fitting.append(case)
    return rng.choice(fitting) if fitting else None


def cases(board: Board, calculator: Calculator, kind: str, count: int) -> Iterator[Case]:
    def drawn() -> Iterator[Case | None]:
        make = functools.partial(make_case, board, calculator, kind)
        for first in itertools.count(step=TOGETHER):
            with ThreadPoolExecutor(TOGETHER) as pool:
                yield from pool.map(make, range(first, first + TOGETHER))

    return itertools.islice(filter(None, drawn()), count)
