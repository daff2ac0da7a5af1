"""Which variables read which, traced for one situation alone."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from engine_bridge._calls.variables import Situation

#: Each variable that was calculated, and those that it read.
Graph = Mapping[str, Sequence[str]]


def trace(system: Any, situation: Situation, asked: Sequence[tuple[str, str]]) -> Graph:
    """The graph of calculating each (variable, period). Runs in a worker."""
    from engine_bridge._engine.parameters.switches import SwitchedSimulation as Simulation

    graph: dict[str, set[str]] = defaultdict(set)
    open_now: list[str] = []

    # The engine's own recorder also follows every parameter, and takes many times as long.
    def noting(calculate: Callable[..., Any]) -> Callable[..., Any]:
        def noted(self: Any, variable_name: str, *args: Any, **kwargs: Any) -> Any:
            if open_now and open_now[-1] != variable_name:
                graph[open_now[-1]].add(variable_name)
            open_now.append(variable_name)
            try:
                return calculate(self, variable_name, *args, **kwargs)
            finally:
                open_now.pop()

        return noted

    year = max(
        (int(when[:4]) for _, when in asked if when[:4].isdigit()), default=system.setup.year
    )
    traced = type("Traced", (Simulation,), {"calculate": noting(Simulation.calculate)})
    simulation = traced(system, situation, year)
    finished = []
    for variable, period in asked:
        # A variable that fails stays out of the graph, and must not take the others with it.
        with suppress(ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            simulation.calculate(variable, period)
            finished.append(variable)
    failed = {variable for variable, _ in asked} - set(finished)
    names = (graph.keys() | finished) - failed
    return {name: sorted(graph[name]) for name in sorted(names)}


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
