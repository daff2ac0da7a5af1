"""Which of a step's readings decide it. Used only in the engine's processes."""

from collections.abc import Iterator
from itertools import combinations, islice

import attrs
import numpy as np

from engine_bridge._derivations.finding.probing import FROM_ZERO, Alter, Probe, Turn, set_to, times
from engine_bridge._derivations.finding.tracing import Alterations, Node
from engine_bridge._engine.parameters.watching import choices

# A choice with more is a state or a county.
_MOST_CHOICES = 24
_MOST_PAIRS = 45
_AN_AMOUNT = 1000


@attrs.frozen
class Causes:
    #: For a zero or a no, each set of readings that together would turn it. Otherwise one set.
    routes: tuple[tuple[Node, ...], ...] = ()
    lowering: tuple[Node, ...] = ()
    turns: tuple[Turn, ...] = ()
    #: For a reading that is a choice, those with which the step gives something.
    wanted: dict[Node, frozenset[int]] = attrs.field(factory=dict)
    #: A zero that no alteration turns, such as a credit that the law has ended.
    stuck: bool = False


def find_causes(probe: Probe, among: list[Node]) -> Causes:
    gate = tuple(node for node in among if node == probe.gate)
    if probe.usual is None:
        return Causes((gate,) if gate and probe.is_barred else ())
    readings = _Readings(probe, [node for node in among if node not in gate])
    if probe.nothing:
        return readings.why_nothing()
    causes = readings.why_yes() if probe.usual.dtype == bool else readings.why_so_much()
    return attrs.evolve(causes, routes=((*causes.routes[0], *gate),))


class _Readings:
    def __init__(self, probe: Probe, nodes: list[Node]) -> None:
        self._probe, self._nodes = probe, nodes
        options = {node: choices(probe.variable(node)) or () for node in nodes}
        self._options = {
            node: [option.index for option in some]
            for node, some in options.items()
            if 0 < len(some) <= _MOST_CHOICES
        }
        kinds = {node: probe.reading(node).dtype.kind for node in nodes if not options[node]}
        self._flags = [node for node, kind in kinds.items() if kind == "b"]
        self._empty = [
            n for n, kind in kinds.items() if kind in "bif" and not probe.reading(n).any()
        ]
        self._held = [node for node in self._flags if node not in self._empty]
        self._figures = [n for n, kind in kinds.items() if kind in "if" and n not in self._empty]

    def why_so_much(self) -> Causes:
        lowers = self._sensitive({})
        # A reading may have wiped out the other side of a maximum, which a reader will ask after.
        for node in self._figures:
            without = {node: times(0)}
            is_amount = self._probe.usual.dtype.kind == "f" and node not in lowers
            if is_amount and self._probe.result(without).sum() > self._probe.usual.sum() > 0:
                lowers = {**self._sensitive(without), **lowers, node: True}
        # A whole number of people, or an amount that is rounded, may need more than a tenth.
        lowers = lowers or {n: False for n in self._figures if self._probe.moves({n: times(0)})}
        switches = self._switches()
        nodes = tuple(node for node in self._nodes if node in lowers or node in switches)
        lowering = tuple(node for node in nodes if lowers.get(node))
        return Causes((nodes,), lowering, wanted=self._wanted(nodes, {}))

    def why_yes(self) -> Causes:
        probe = self._probe
        turns = [turn for node in self._figures for turn in probe.turn(node, {})]
        nodes = [*(turn.node for turn in turns), *self._switches()]
        # Where either of two reasons would do, neither moves the result alone.
        flags = {node: set_to(False) for node in self._held if node not in nodes}
        figures = [node for node in self._figures if node not in nodes] if flags else []
        tries = [flags, *({**flags, node: times(_AN_AMOUNT)} for node in figures)]
        spare = self._fewest(next((t for t in tries if t and not probe.gives_something(t)), {}))
        turns += [turn for node in spare if node in figures for turn in probe.turn(node, spare)]
        route = (*nodes, *spare)
        return Causes((route,), turns=tuple(turns), wanted=self._wanted(route, {}))

    def why_nothing(self) -> Causes:
        probe = self._probe
        amounts = [node for node in self._empty if probe.reading(node).dtype.kind == "f"]
        counts = [node for node in self._empty if node not in (*amounts, *self._flags)]
        turns = [turn for node in (*self._figures, *counts) for turn in probe.turn(node, {})]
        alone = [n for n in amounts if any(probe.raises({n: set_to(to)}) for to in FROM_ZERO)]
        alone += self._switches()
        routes: list[tuple[Node, ...]] = [(n,) for n in (*(turn.node for turn in turns), *alone)]
        wanted = self._wanted(tuple(alone), {})
        failed = [node for node in self._flags if node in self._empty and node not in alone]
        tries = _fillings({}, failed) if routes else self._joint_changes(failed)
        if joint := self._fewest(next((each for each in tries if each and probe.moves(each)), {})):
            routes.append(tuple(node for node in self._nodes if node in joint))
            turns += [t for n in joint if n in self._figures for t in probe.turn(n, joint)]
            wanted |= self._wanted(tuple(joint), joint)
        if not routes:
            # A test of figures that none of them passes is a rule of this place, not a dead one.
            is_test = probe.usual.dtype == bool and self._figures and not self._empty
            return Causes((tuple(self._empty),) if self._empty else (), stuck=not is_test)
        lowering = tuple(turn.node for turn in turns if not turn.rising)
        return Causes(tuple(routes), lowering, tuple(turns), wanted)

    def _sensitive(self, given: Alterations) -> dict[Node, bool]:
        """The figures of which a tenth moves the result, each with whether it lowers it."""
        usual, lowers = self._probe.result(given) if given else self._probe.usual, {}
        for node in (node for node in self._figures if node not in given):
            for factor in (1.1, 0.9):
                result = self._probe.result({**given, node: times(factor)})
                if not np.array_equal(result, usual):
                    rose = (factor > 1) == (self._probe.reading(node).sum() > 0)
                    lowers[node] = result.dtype.kind == "f" and rose == (result.sum() < usual.sum())
                    break
        return lowers

    def _other_values(self, node: Node) -> list[Alter]:
        if node in self._flags:
            return [np.logical_not]
        return [set_to(option) for option in self._options.get(node, ())]

    def _switches(self) -> list[Node]:
        """The flags and choices that move the result alone."""
        moves = self._probe.moves
        return [n for n in self._nodes if any(moves({n: to}) for to in self._other_values(n))]

    def _joint_changes(self, failed: list[Node]) -> Iterator[Alterations]:
        """Changes to several readings at once, from the likeliest to give something."""
        amounts = {node: set_to(_AN_AMOUNT) for node in self._empty if node not in failed}
        flags = dict.fromkeys(failed, set_to(True))
        yield from _fillings(amounts, failed)
        for pair in islice(combinations(self._flags, 2), _MOST_PAIRS):
            yield dict.fromkeys(pair, np.logical_not)
        for given in [each for each in ({**amounts, **flags}, amounts if flags else {}) if each]:
            yield from ({n: to for n, to in given.items() if n != node} for node in amounts)
        for given in ({**amounts, **flags}, amounts) if flags else (amounts,):
            for node in (node for node in self._nodes if node not in self._empty):
                yield from ({**given, node: to} for to in self._other_values(node))
            for node in self._figures:
                yield from ({**given, node: times(factor)} for factor in (0, 0.1, 3))
            yield {**given, **dict.fromkeys(self._figures, times(0))}

    def _fewest(self, changes: Alterations) -> Alterations:
        for node in list(changes):
            fewer = {other: to for other, to in changes.items() if other != node}
            if fewer and self._probe.moves(fewer):
                changes = fewer
        return changes

    def _wanted(self, nodes: tuple[Node, ...], given: Alterations) -> dict[Node, frozenset[int]]:
        wanted = {}
        for node in (node for node in nodes if node in self._options):
            options, gives = self._options[node], self._probe.gives_something
            fit = frozenset(each for each in options if gives({**given, node: set_to(each)}))
            if 0 < len(fit) < len(options):
                wanted[node] = fit
        return wanted


def _fillings(given: Alterations, flags: list[Node]) -> Iterator[Alterations]:
    """With every flag set; with none; and with all but one, since a flag may disqualify."""
    filled = dict.fromkeys(flags, set_to(True))
    yield {**given, **filled}
    if flags:
        yield given
    for flag in flags if len(flags) > 1 else ():
        yield {**given, **{node: to for node, to in filled.items() if node != flag}}
