"""Finds what decides a step, by running its formula again with one reading altered.

A formula calculates every side of every choice, so what it read says little about what mattered,
and the limit in a test is often a local value that no trace holds. Altering a reading shows both,
for any formula of any engine: a reading bears on the step if the result moves, and a test's limit
is where the result turns over.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from engine_bridge._what_ifs import laws
from engine_bridge._what_ifs.watching import choices

if TYPE_CHECKING:
    from engine_bridge._derivations.tracing import Alterations, Node, Run, TracedSimulation

_NUDGES = (1.1, 0.9, 0)
# Nearest first, so that in a band such as ages 6 to 18 the nearer edge is found.
_STRIDES = (1.3, 0.7, 2, 0.4, 5, 0.15, 0.05, 0, 1000)
_FROM_ZERO = (1, 1e3, 1e6)
_HALVINGS = 40
_MOST_CHOICES = 16


@attrs.frozen
class Turn:
    """The value of a reading at which a step turns between nothing and something."""

    node: "Node"
    place: int
    value: float
    limit: float
    #: Whether the step has turned at the limit itself, and not only beyond it.
    at_limit: bool
    rising: bool


@attrs.frozen
class Causes:
    nodes: tuple["Node", ...] = ()
    lowering: tuple["Node", ...] = ()
    turns: tuple[Turn, ...] = ()
    #: Whether all of `nodes` would have to change, and not any one of them.
    jointly: bool = False


def is_nothing(variable: Any, values: Any) -> bool:
    """Whether every value is zero, no, or the choice that stands for none."""
    if choices(variable) is not None:
        names = [choice.name for choice in choices(variable)]
        return all(names[index] == "NONE" for index in np.asarray(values).tolist())
    return values.dtype.kind in "bif" and not values.any()


class Probe:
    """One run of a step, as it concerns one person or, with no `place`, all of its members."""

    def __init__(self, simulation: "TracedSimulation", run: "Run", place: int | None) -> None:
        self._simulation, self._run, self._place = simulation, run, place
        self._concerned = np.ones(len(run.values), dtype=bool)
        if place is not None:
            self._concerned = np.arange(len(run.values)) == place
        self.nothing = is_nothing(run.variable, np.asarray(run.values)[self._concerned])
        gate = run.variable.defined_for
        self._gate = next((node for node in run.readings if node.variable == gate), None)
        if self._gate:
            entity = run.variable.entity.key
            self._concerned &= simulation.calculate(gate, run.period, map_to=entity) > 0
        self._usual = self._result({}) if run.computed and self._concerned.any() else None

    def causes(self, among: list["Node"]) -> Causes:
        gate = [node for node in among if node == self._gate]
        if self._usual is None:
            return Causes(tuple(gate))
        readings = [node for node in among if node in self._run.readings and node not in gate]
        if self.nothing:
            return self._why_nothing(readings)
        causes = self._why_yes(readings) if self._usual.dtype == bool else self._why_so(readings)
        return attrs.evolve(causes, nodes=(*causes.nodes, *gate))

    def moves_with(self, path: str, parameter: Any, value: float) -> bool:
        root = self._simulation.tax_benefit_system.parameters
        others = (
            (value * 1.1, value * 0.9)
            if isinstance(value, float) or value > 20
            else (value + 1, value - 1)
        )
        trees = (laws.changed_tree(root, {path: laws.constant(parameter, v)}) for v in others)
        return self._usual is not None and any(self._moves({}, tree) for tree in trees)

    def _why_so(self, readings: list["Node"]) -> Causes:
        nodes, lowering = [], []
        for node in readings:
            for rises, alter in self._nudges(node):
                result = self._result({node: alter})
                if self._differs(result):
                    nodes.append(node)
                    if rises is not None and result.dtype.kind == "f":
                        falls = result.sum() < self._usual.sum()  # type: ignore[union-attr]
                        lowering += [node] if falls == rises else []
                    break
        return Causes(tuple(nodes), tuple(lowering))

    def _why_yes(self, readings: list["Node"]) -> Causes:
        turns = [turn for node in readings if self._is_figure(node) for turn in self._turn(node)]
        others = [n for n in readings if not self._is_figure(n) and self._can_move(n)]
        nodes = [*(turn.node for turn in turns), *others]
        # Where either of two reasons would do, neither moves the result alone.
        nodes = nodes or [
            node
            for node in readings
            if self._values(node).dtype == bool and not self._is_nothing(node)
        ]
        return Causes(tuple(nodes), turns=tuple(turns), jointly=True)

    def _why_nothing(self, readings: list["Node"]) -> Causes:
        turns = [turn for node in readings if self._is_figure(node) for turn in self._turn(node)]
        empty = [node for node in readings if self._is_nothing(node)]
        alone = []
        for node in readings:
            if self._values(node).dtype.kind in "if" and node in empty:
                if (
                    self._moves({node: _all(_FROM_ZERO[0])})
                    and self._values(node).dtype.kind == "f"
                ):
                    alone.append(node)
                else:
                    turns += self._turn(node)
            elif not self._is_figure(node) and self._can_move(node):
                alone.append(node)
        if turns or alone:
            return Causes((*(turn.node for turn in turns), *alone), turns=tuple(turns))
        filled = {n: _all(_FROM_ZERO[1]) for n in empty if choices(self._variable(n)) is None}
        if not self._moves(filled):
            return Causes(
                tuple(n for n in readings if self._is_figure(n) or n in empty), jointly=True
            )
        for node in list(filled):
            if self._moves(fewer := {n: fill for n, fill in filled.items() if n != node}):
                filled = fewer
        return Causes(tuple(filled), jointly=True)

    def _turn(self, node: "Node") -> list[Turn]:
        """The nearest turn of any member that is concerned, if there is one."""
        values = self._values(node)
        own = self._place is not None and self._variable(node).entity.is_person
        places = [self._place or 0] if own else range(len(values))
        turns = [turn for place in places if (turn := self._turn_at(node, place))]
        return sorted(turns, key=lambda turn: abs(turn.limit - turn.value))[:1]

    def _turn_at(self, node: "Node", place: int) -> Turn | None:
        values = self._values(node)
        value = float(values[place])

        def turned(to: float) -> bool:
            result = self._result({node: _one(place, to)})
            return is_nothing(self._run.variable, result) != self.nothing

        tries = [value * stride for stride in _STRIDES] if value else _FROM_ZERO
        beyond = next(filter(turned, tries), None)
        if beyond is None:
            return None
        near, far = value, float(beyond)
        grain = 1e-5 if self._variable(node).unit != "currency-USD" else 4e-3
        for _ in range(_HALVINGS):
            if abs(far - near) <= max(grain, abs(near) * 2e-7):
                break
            middle = (near + far) / 2
            near, far = (near, middle) if turned(middle) else (middle, far)
        limit = _roundest(near, far)
        return Turn(node, place, value, limit, turned(limit), rising=beyond > value)

    def _nudges(self, node: "Node") -> Iterator[tuple[bool | None, Callable[[Any], Any]]]:
        """Small alterations of a reading, each with whether it raises the reading's total."""
        values, options = self._values(node), choices(self._variable(node))
        if options is not None:
            if len(options) <= _MOST_CHOICES:
                yield from ((None, _all(choice.index)) for choice in options)
        elif values.dtype == bool:
            yield None, np.logical_not
        elif self._is_figure(node):
            for factor in _NUDGES:
                yield bool((factor > 1) == (values.sum() > 0)), _times(factor)

    def _can_move(self, node: "Node") -> bool:
        return any(self._moves({node: alter}) for _, alter in self._nudges(node))

    def _moves(self, alterations: "Alterations", tree: Any = None) -> bool:
        return self._differs(self._result(alterations, tree))

    def _differs(self, result: Any) -> bool:
        return not np.array_equal(result, self._usual)  # type: ignore[arg-type]

    def _result(self, alterations: "Alterations", tree: Any = None) -> Any:
        try:
            return self._simulation.again(self._run, alterations, tree)[self._concerned]
        except Exception:
            # An altered reading may be one that no table of the engine has a line for.
            return np.asarray(self._run.values)[self._concerned]

    def _variable(self, node: "Node") -> Any:
        return self._simulation.tax_benefit_system.variables[node.variable]

    def _values(self, node: "Node") -> Any:
        return np.asarray(self._run.readings[node].values)

    def _is_nothing(self, node: "Node") -> bool:
        values, variable = self._values(node), self._variable(node)
        own = self._place is not None and variable.entity.is_person
        return is_nothing(variable, values[[self._place]] if own else values)

    def _is_figure(self, node: "Node") -> bool:
        is_number = self._values(node).dtype.kind in "if"
        return is_number and choices(self._variable(node)) is None and not self._is_nothing(node)


def _all(value: float) -> Callable[[Any], Any]:
    return _one(slice(None), value)


def _one(place: int | slice, value: float) -> Callable[[Any], Any]:
    def alter(values: Any) -> Any:
        np.asarray(values)[place] = value
        return values

    return alter


def _times(factor: float) -> Callable[[Any], Any]:
    return lambda values: (values * factor).astype(values.dtype)


def _roundest(one: float, other: float) -> float:
    """The number of fewest digits that lies between two, give or take the engine's precision."""
    low, high = sorted((one, other))
    slack = high - low + abs(high) * 2e-7
    candidates = (round((low + high) / 2, digits) for digits in range(7))
    return next((each for each in candidates if low - slack <= each <= high + slack), high)
