"""Cuts calls that may share a Simulation into batches, and deals a batch's values back out."""

import math
from collections import Counter, defaultdict
from concurrent.futures import Future

import attrs

from engine_bridge._batching.sharing import Sharing, input_periods, moved
from engine_bridge._calls.call import Evaluation, NormalCall, Outcome
from engine_bridge._calls.variables import PEOPLE, PLURALS, Catalogue, Situation
from engine_bridge._engine.jobs import Simulated
from engine_bridge._vocabulary import STATE_INPUTS

# The engine takes quadratic time to build a situation. At this size that costs about as much as
# another Simulation would.
_MOST_PEOPLE = 1200
# With fewer situations than this each, a second worker only repeats the formulas on fewer rows.
_WORTH_TWO_WORKERS = 256
# A failing batch is divided this many ways: a hang then holds up its neighbours for few timeouts,
# and a variable that fails for everyone wastes few Simulations.
_WAYS = 8


@attrs.frozen(eq=False)
class Task:
    call: NormalCall
    sharing: Sharing
    catalogue: Catalogue
    future: Future[Outcome] = attrs.field(factory=Future)


def cut(tasks: list[Task], *, workers: int) -> list[list[Task]]:
    """Most of a Simulation's time goes to the states in it, so a state is kept together."""
    states = {task: _state(task.call.situation) for task in tasks}
    people = sum(len(task.call.situation[PEOPLE]) for task in tasks)
    useful = max(len(set(states.values())), len(tasks) // _WORTH_TWO_WORKERS)
    parts = math.ceil(people / _MOST_PEOPLE)
    parts = workers * math.ceil(parts / workers) if parts > 1 else min(workers, useful)
    return _evenly(sorted(tasks, key=states.__getitem__), parts)


def divide(batch: list[Task]) -> list[list[Task]]:
    return _evenly(batch, _WAYS)


def simulation_arguments(
    batch: list[Task],
) -> tuple[list[Situation], list[str], str, list[tuple[str, ...]]]:
    situations = [task.call.situation for task in batch]
    variables = dict.fromkeys(name for task in batch for name in task.call.variables)
    return situations, list(variables), batch[0].call.period, [t.sharing.moves for t in batch]


def outcomes(
    batch: list[Task], simulated: Simulated
) -> tuple[list[tuple[Task, Outcome]], list[list[Task]]]:
    """The tasks that are settled, and the batches in which to try the others again."""
    done, alone, doubtful = [], [], []
    first_rows: Counter[str] = Counter()
    for task in batch:
        variables = task.call.variables
        if not simulated.solitary.isdisjoint(variables):
            alone.append(task)
        elif len(batch) > 1 and (simulated.error or simulated.errors.keys() & variables):
            doubtful.append(task)
        else:
            done.append((task, Outcome(_own_rows(task, simulated, first_rows), simulated.reads)))
        for plural, rows in task.call.situation.items():
            first_rows[plural] += len(rows)
    return done, [*divide(doubtful), *_apart(alone, simulated.binding)]


def _apart(tasks: list[Task], binding: frozenset[str]) -> list[list[Task]]:
    """Smaller batches for tasks that met a formula which they could not share."""

    def inputs(task: Task) -> frozenset[str]:
        return binding.intersection(input_periods(moved(task.call.situation, task.sharing.moves)))

    # Most such formulas are one state's, and the other states can still share.
    for key in (inputs, lambda task: _state(task.call.situation)):
        groups = defaultdict(list)
        for task in tasks:
            groups[key(task)].append(task)
        if len(groups) > 1:
            return list(groups.values())
    return [[task] for task in tasks]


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


def _state(situation: Situation) -> str:
    household = next(iter(situation["households"].values()))
    return str([list(household[name].values()) for name in STATE_INPUTS if name in household])


def _evenly(tasks: list[Task], parts: int) -> list[list[Task]]:
    parts = min(parts, len(tasks))
    return [tasks[len(tasks) * n // parts : len(tasks) * (n + 1) // parts] for n in range(parts)]
