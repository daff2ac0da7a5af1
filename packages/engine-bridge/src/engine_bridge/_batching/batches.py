"""Cuts calls that may share a Simulation into batches, and deals a batch's values back out."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from concurrent.futures import Future
from itertools import chain
from typing import TypeVar

import attrs

from engine_bridge._batching.sharing import Sharing, input_periods, moved
from engine_bridge._calls.call import Evaluation, NormalCall, Outcome
from engine_bridge._calls.variables import PEOPLE, PLURALS, Catalogue, Situation, Value
from engine_bridge._calls.what_ifs import Law, WhatIf
from engine_bridge._vocabulary import STATE_INPUTS

T = TypeVar("T")

# The engine takes quadratic time to read situations. At this size that costs about as much as
# another Simulation would. The what-ifs on one situation are read once.
_MOST_PEOPLE_READ = 1200
# A Simulation keeps every step of every person until it ends.
_MOST_PEOPLE = 4000
# With fewer rows than this each, a second worker only repeats the formulas on fewer rows.
_WORTH_TWO_WORKERS = 256
# A failing batch is divided this many ways: a hang then holds up its neighbours for few timeouts,
# and a variable that fails for everyone wastes few Simulations.
_WAYS = 8


@attrs.frozen
class Row:
    """A call's part in a Simulation. `moves` are the inputs to move before it joins the others."""

    situation: Situation
    moves: tuple[str, ...] = ()
    what_if: WhatIf | None = None

    @property
    def law(self) -> Law:
        return self.what_if.law if self.what_if else ()

    def without_law(self) -> "Row":
        return attrs.evolve(self, what_if=self.what_if and WhatIf(self.what_if.steps))


@attrs.frozen(kw_only=True)
class Simulated:
    """What one Simulation gave: for each variable, a value for every person or unit."""

    columns: dict[str, list[Value]] = attrs.field(factory=dict)
    errors: dict[str, str] = attrs.field(factory=dict)
    #: Why the Simulation could not be built.
    error: str | None = None
    #: Whether each row is known to have those failures alone too.
    everyones_fault: bool = False
    #: The steps on the way to a failure among what-ifs.
    behind_failure: frozenset[str] = frozenset()
    #: Variables that cannot be calculated in company.
    solitary: frozenset[str] = frozenset()
    #: Inputs such that they might be, among situations that agree on which of them are set.
    binding: frozenset[str] = frozenset()
    #: Nothing was calculated if some what-ifs' laws are unfit, or need a whole Simulation each.
    unfit: Mapping[Law, str] = attrs.field(factory=dict)
    whole: Collection[Law] = ()
    reads: frozenset[str] = frozenset()
    #: Why less is shared than usual.
    warnings: tuple[str, ...] = ()


@attrs.frozen(eq=False)
class Task:
    """A call that waits for the engine."""

    call: NormalCall
    sharing: Sharing
    catalogue: Catalogue
    future: Future[Outcome] = attrs.field(factory=Future)

    @property
    def row(self) -> Row:
        return Row(self.call.situation, self.sharing.moves, self.call.what_if)


Batch = list[Task]


def cut(tasks: Batch, *, workers: int, is_first: bool = False) -> list[Batch]:
    """Batches for the workers.

    Most of a Simulation's time goes to the states in it, so a state is kept together. The first
    batch on an installation is cut only for its size, since each part would need the same checks.
    """
    states = _grouped(tasks, _state)
    people = sum(len(task.call.situation[PEOPLE]) for task in tasks)
    read = sum(len(own[0].call.situation[PEOPLE]) for own in _by_situation(tasks))
    parts = math.ceil(max(read / _MOST_PEOPLE_READ, people / _MOST_PEOPLE))
    useful = max(1 if is_first else len(states), len(tasks) // _WORTH_TWO_WORKERS)
    parts = workers * math.ceil(parts / workers) if parts > 1 else min(workers, useful)
    return _evenly(list(chain.from_iterable(states)), parts)


def divide(batch: Batch) -> list[Batch]:
    """Smaller batches. The what-ifs on one situation stay together until they are by themselves."""
    situations = _by_situation(batch)
    if len(situations) == 1:
        return _evenly(batch, _WAYS)
    return [list(chain.from_iterable(part)) for part in _evenly(situations, _WAYS)]


def simulation_arguments(batch: Batch) -> tuple[list[Row], list[str], str]:
    variables = dict.fromkeys(name for task in batch for name in task.call.variables)
    return [task.row for task in batch], list(variables), batch[0].call.period


def outcomes(batch: Batch, simulated: Simulated) -> tuple[list[tuple[Task, Outcome]], list[Batch]]:
    """The tasks that are settled, and the batches in which to try the others again."""
    if simulated.unfit or simulated.whole:
        return _sorted_by_law(batch, simulated)
    done, alone, doubtful = [], [], []
    proven = len(batch) == 1 or simulated.everyones_fault
    first_rows: Counter[str] = Counter()
    for task in batch:
        variables = task.call.variables
        if not simulated.solitary.isdisjoint(variables):
            alone.append(task)
        elif not proven and (simulated.error or simulated.errors.keys() & variables):
            doubtful.append(task)
        else:
            done.append((task, Outcome(_own_rows(task, simulated, first_rows), simulated.reads)))
        for plural, rows in task.call.situation.items():
            first_rows[plural] += len(rows)
    return done, [*_narrowed(doubtful, simulated.behind_failure), *_apart(alone, simulated.binding)]


def _narrowed(doubtful: Batch, behind_failure: frozenset[str]) -> list[Batch]:
    """The what-ifs that cannot have caused a failure stay together."""
    suspects, others = list[Task](), list[Task]()
    for task in doubtful:
        steps = task.call.what_if.steps if task.call.what_if else ()
        is_suspect = any(step.variable in behind_failure for step in steps)
        (suspects if is_suspect else others).append(task)
    return [others, *divide(suspects)] if suspects and others else divide(doubtful)


def _sorted_by_law(
    batch: Batch, simulated: Simulated
) -> tuple[list[tuple[Task, Outcome]], list[Batch]]:
    refused, fit = [], []
    for task in batch:
        if why := simulated.unfit.get(task.row.law):
            evaluation = Evaluation(error=f"Invalid what-if: {why}", kind="invalid")
            refused.append((task, Outcome(evaluation, frozenset())))
        else:
            fit.append(task)
    return refused, _grouped(fit, lambda t: t.row.law if t.row.law in simulated.whole else ())


def _apart(tasks: Batch, binding: frozenset[str]) -> list[Batch]:
    """Smaller batches for tasks that met a formula which they could not share."""

    def inputs(task: Task) -> frozenset[str]:
        return binding.intersection(input_periods(moved(task.call.situation, task.sharing.moves)))

    # Most such formulas are one state's, and the other states can still share.
    for key in (inputs, _state):
        if len(groups := _grouped(tasks, key)) > 1:
            return groups
    # One what-if may be all that leads to the formula.
    return divide(tasks) if tasks and tasks[0].call.what_if else [[task] for task in tasks]


def _own_rows(task: Task, simulated: Simulated, first_rows: Counter[str]) -> Evaluation:
    values = {}
    for name in task.call.variables:
        if name in simulated.columns:
            plural = PLURALS[task.catalogue[name].entity]
            owners, first = task.call.situation[plural], first_rows[plural]
            own = simulated.columns[name][first : first + len(owners)]
            values[name] = dict(zip(owners, own, strict=True))
    errors = {name: text for name, text in simulated.errors.items() if name in task.call.variables}
    return Evaluation(values=values, errors=errors, error=simulated.error)


def _state(task: Task) -> str:
    household = next(iter(task.call.situation["households"].values()))
    return str([list(household[name].values()) for name in STATE_INPUTS if name in household])


def _by_situation(tasks: Batch) -> list[Batch]:
    return _grouped(tasks, lambda task: id(task.call.situation))


def _grouped(tasks: Iterable[Task], key: Callable[[Task], Hashable]) -> list[Batch]:
    groups = defaultdict(list)
    for task in tasks:
        groups[key(task)].append(task)
    return list(groups.values())


def _evenly(items: list[T], parts: int) -> list[list[T]]:
    parts = min(parts, len(items))
    return [items[len(items) * n // parts : len(items) * (n + 1) // parts] for n in range(parts)]
