"""Runs one step again with its readings altered. Used only in the engine's processes.

A formula calculates every side of every choice, so what it read says little about what mattered,
and the limit in a test is often a local value that no trace holds. Altering a reading shows both,
for any formula of any engine: a reading bears on the step if the result moves, and a test's limit
is where the result turns over.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import attrs
import numpy as np

from engine_bridge._derivations.finding.tracing import Alterations, Node, Run, TracedSimulation
from engine_bridge._engine.parameters import laws
from engine_bridge._engine.parameters.watching import choices

# Nearest first, so that in a band such as ages 6 to 18 the nearer edge is found.
_STRIDES = (1.3, 0.7, 2, 0.4, 5, 0.15, 0.05, 0, 1000)
FROM_ZERO = (1, 1e3, 1e6)
_HALVINGS = 40
_FLOAT32 = 2e-7

Alter = Callable[[Any], Any]


class Concern(NamedTuple):
    """A step, as the step above it cares about it."""

    node: Node
    #: One person, by their place; or None for all of the step's members.
    place: int | None = None
    #: For a choice, those that would do.
    wanted: frozenset[int] | None = None
    #: For a test that turns during the year, whether the month that matters is one that fails.
    failing: bool = False


@attrs.frozen
class Turn:
    """The value of a reading at which a step turns between nothing and something."""

    node: Node
    place: int
    value: float
    limit: float
    #: Whether the step has turned at the limit itself, and not only beyond it.
    at_limit: bool
    rising: bool


def is_nothing(variable: Any, values: Any) -> bool:
    """Whether every value is a zero or a no."""
    return not choices(variable) and values.dtype.kind in "bif" and not values.any()


class Probe:
    def __init__(self, simulation: TracedSimulation, run: Run, concern: Concern) -> None:
        self._simulation, self._run, self._concern = simulation, run, concern
        self._concerned = np.ones(len(run.values), dtype=bool)
        if concern.place is not None:
            self._concerned = np.arange(len(run.values)) == concern.place
        self.nothing = self._is_nothing(self._verdict(run.values)[self._concerned])
        gate = run.variable.defined_for
        #: The reading without which the engine does not calculate the step.
        self.gate = next((node for node in run.readings if node.variable == gate), None)
        self.is_barred = False
        if self.gate:
            entity = run.variable.entity.key
            self._concerned &= simulation.calculate(gate, run.period, map_to=entity) > 0
            self.is_barred = not self._concerned.any()
        #: None where no formula ran.
        self.usual: Any = self.result({}) if run.computed and self._concerned.any() else None

    def result(self, alterations: Alterations, tree: Any = None) -> Any:
        key = frozenset(alterations.items()), tree
        if key not in self._run.altered:
            try:
                self._run.altered[key] = self._simulation.again(self._run, alterations, tree)
            except Exception:
                # An altered reading may be one that no table of the engine has a line for.
                self._run.altered[key] = self._run.values
        return self._verdict(self._run.altered[key])[self._concerned]

    def moves(self, alterations: Alterations, tree: Any = None) -> bool:
        return not np.array_equal(self.result(alterations, tree), self.usual)

    def raises(self, alterations: Alterations) -> bool:
        return bool((self.result(alterations) > self.usual).any())

    def gives_something(self, alterations: Alterations) -> bool:
        return not self._is_nothing(self.result(alterations))

    def moves_with(self, path: str, value: float) -> bool:
        if self.usual is None or not value:
            return False
        root = self._simulation.tax_benefit_system.parameters
        parameter, others = laws.find(root, path), (value * 1.1, value * 0.9)
        if isinstance(value, int) and value <= 20:
            others = (value + 1, value - 1)
        trees = (laws.changed_tree(root, {path: laws.constant(parameter, v)}) for v in others)
        return any(self.moves({}, tree) for tree in trees)

    def turn(self, node: Node, given: Alterations) -> list[Turn]:
        """The nearest turn of any member that is concerned, if there is one."""
        turns = [turn for at in self._places(node) if (turn := self._turn_at(node, at, given))]
        return sorted(turns, key=lambda turn: abs(turn.limit - turn.value))[:1]

    def variable(self, node: Node) -> Any:
        return self._simulation.tax_benefit_system.variables[node.variable]

    def reading(self, node: Node) -> Any:
        """What the step read, for the members that are concerned."""
        return np.asarray(self._run.readings[node])[self._places(node)]

    def _places(self, node: Node) -> list[int]:
        if self._concern.place is not None and self.variable(node).entity.is_person:
            return [self._concern.place]
        return list(range(len(self._run.readings[node])))

    def _turn_at(self, node: Node, place: int, given: Alterations) -> Turn | None:
        value = float(self._run.readings[node][place])

        def turned(to: float) -> bool:
            return self.gives_something({**given, node: set_to(to, place)}) == self.nothing

        tries = [value * stride for stride in _STRIDES] if value else FROM_ZERO
        beyond = next(filter(turned, tries), None)
        if beyond is None:
            return None
        near, far = value, float(beyond)
        grain = 4e-3 if self.variable(node).unit == "currency-USD" else 1e-5
        for _ in range(_HALVINGS):
            if abs(far - near) <= max(grain, abs(near) * _FLOAT32):
                break
            middle = (near + far) / 2
            near, far = (near, middle) if turned(middle) else (middle, far)
        limit = _roundest(near, far)
        # Where the value stands at the limit, the step has plainly not turned there.
        at_limit = abs(limit - value) > 2 * grain and turned(limit)
        return Turn(node, place, value, limit, at_limit, rising=beyond > value)

    def _verdict(self, values: Any) -> Any:
        """A choice of which only some would do is a yes or a no."""
        wanted, plain = self._concern.wanted, np.asarray(values)
        return plain if wanted is None else np.isin(plain, list(wanted))

    def _is_nothing(self, verdict: Any) -> bool:
        if self._concern.wanted is not None:
            return not verdict.any()
        return is_nothing(self._run.variable, verdict)


# Equal alterations are one object, so that a run knows those that it has been through.
@lru_cache(maxsize=4096)
def set_to(value: float, place: int | None = None) -> Alter:
    def alter(values: Any) -> Any:
        np.asarray(values)[slice(None) if place is None else place] = value
        return values

    return alter


@cache
def times(factor: float) -> Alter:
    return lambda values: (values * factor).astype(values.dtype)


def _roundest(one: float, other: float) -> float:
    """The number of fewest digits that lies between two, give or take the engine's precision."""
    low, high = sorted((one, other))
    slack = high - low + abs(high) * _FLOAT32
    candidates = (round((low + high) / 2, digits) for digits in range(7))
    return next((each for each in candidates if low - slack <= each <= high + slack), high)
