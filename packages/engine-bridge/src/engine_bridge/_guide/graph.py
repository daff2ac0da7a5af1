"""Which variables read which, as the engine records it for one situation alone."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from engine_bridge._variables import Situation

#: Each variable that was calculated, and those that it read.
Graph = Mapping[str, Sequence[str]]


def trace(system: Any, situation: Situation, asked: Sequence[tuple[str, str]]) -> bytes:
    """The graph of calculating each (variable, period), as JSON. Runs in a worker."""
    from policyengine_us import Simulation

    simulation = Simulation(tax_benefit_system=system, situation=situation)
    finished = []
    with simulation.record_dependencies() as recorder:
        for variable, period in asked:
            # A variable that fails stays out of the graph, and must not take the others with it.
            with suppress(ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
                simulation.calculate(variable, period)
                finished.append(variable)
    graph: dict[str, set[str]] = defaultdict(set)
    for key, record in recorder.record().keys.items():
        graph[key.variable].update(read.variable for read in record.reads)
    failed = {variable for variable, _ in asked} - set(finished)
    names = (graph.keys() | finished) - failed
    return json.dumps({name: sorted(graph[name]) for name in sorted(names)}).encode()


def distances(
    graph: Graph, start: str, *, ends_at: Callable[[str], bool] = lambda _: False
) -> dict[str, int]:
    """How many reads away each variable is that `start` depends on."""
    found = {start: 0}
    waiting = [start]
    for name in waiting:
        for read in () if ends_at(name) else graph.get(name, ()):
            if read not in found:
                found[read] = found[name] + 1
                waiting.append(read)
    return found
