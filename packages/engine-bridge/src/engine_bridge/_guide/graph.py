"""Which variables read which in one situation. Runs only in the engine's processes.

The engine's own recorder also follows every parameter, and takes many times as long.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from engine_bridge._calls.variables import Situation
from engine_bridge._engine.jobs import attempt
from engine_bridge._engine.parameters.switches import SwitchedSimulation
from engine_bridge._guide.overrides import Graph


def trace(system: Any, situation: Situation, asked: Sequence[tuple[str, str]]) -> Graph:
    """The graph of calculating each variable for its period. One that fails is not in it."""
    graph: dict[str, set[str]] = defaultdict(set, {name: set() for name, _ in asked})
    open_now: list[str] = []

    class Noting(SwitchedSimulation):
        def calculate(self, variable_name: str, *args: Any, **kwargs: Any) -> Any:
            if open_now:
                graph[open_now[-1]].add(variable_name)
            open_now.append(variable_name)
            try:
                return super().calculate(variable_name, *args, **kwargs)
            finally:
                open_now.pop()

    years = (int(when[:4]) for _, when in asked if when[:4].isdigit())
    simulation = Noting(system, situation, max(years, default=system.setup.year))
    failed = {n for n, when in asked if isinstance(attempt(simulation.calculate, n, when), str)}
    return {name: sorted(reads) for name, reads in graph.items() if name not in failed}
