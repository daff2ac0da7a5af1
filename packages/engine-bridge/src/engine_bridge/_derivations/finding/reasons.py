"""Follows what bears on a result down through a trace. Used only in the engine's processes."""

import re
from functools import cache

import numpy as np

from engine_bridge._derivations.finding.causes import Causes, find_causes
from engine_bridge._derivations.finding.probing import Concern, Probe, Turn, is_nothing
from engine_bridge._derivations.finding.tracing import Node, Run, TracedSimulation
from engine_bridge._derivations.wording import MONEY, SHARE, unit_of

# On Windows the engine leaves backslashes in the name of a variable's module.
_STATES_OWN = re.compile(r"gov[.\\](?:states|local)[.\\]([a-z]{2})[.\\]")
# How far a household is from passing, on a scale where 1 is as far as an amount can be. Money is
# what a reader expects a test to turn on: nobody asks why an adult fails the test for infants.
_NOT_MONEY = 2
_A_STATED_ZERO = 3.5
_A_FACT = 4
# A program's own test comes before one that is about as near in another program.
_A_LEVEL = 0.03
_OUT_OF_REACH = 1000
_MEASURES = (MONEY, SHARE)


class Reasons:
    def __init__(
        self, simulation: TracedSimulation, state: str, given: set[str], results: set[str]
    ) -> None:
        self._simulation = simulation
        self._given = given
        # Copied, because probing calculates more, which is no part of the result.
        self.runs = {
            node: [runs[period] for period in sorted(runs, key=lambda period: period.start)]
            for node, runs in simulation.runs.items()
            if node.variable in results or not _is_elsewhere(list(runs.values()), state)
        }
        self._distances: dict[Concern, float] = {}
        self.probe = cache(self._probe)
        self.causes = cache(self._causes)
        self.bearing = cache(self._bearing)
        self.needs = cache(self._needs)

    def live(self, root: Concern) -> dict[Node, Concern]:
        """The result and all that bears on it, the most decisive first."""
        found: dict[Node, Concern] = {}
        waiting = [root]
        while waiting:
            concern = waiting.pop()
            known = found.get(concern.node)
            if known is None or self._says_more(concern, known):
                found[concern.node] = concern
                waiting.extend(reversed(self.bearing(concern)))
        return found

    def run(self, concern: Concern) -> Run:
        """The year's run, or that of the first month that gives something, or that fails."""
        runs = self.runs[concern.node]
        chosen = slice(None) if concern.place is None else [concern.place]
        fitting = (r for r in runs if is_nothing(r.variable, r.values[chosen]) == concern.failing)
        return next(fitting, runs[0])

    def failing(self, concern: Concern) -> Concern | None:
        """The concern with its failing months, if it is a test that turns during the year."""
        failing = concern._replace(failing=True)
        is_test = self.runs[concern.node][0].variable.value_type is bool
        return failing if is_test and self.run(failing) is not self.run(concern) else None

    def turns(self, concern: Concern) -> list[Turn]:
        """A test's turns, nearest first, without those of a limit that is itself a step."""
        turns = sorted(self.causes(concern).turns, key=self._gap)
        own = [t for t in turns if self._rests_on_money(self._below(concern, t.node), set())]
        limits = [t for t in turns if own and t not in own and self._unit(t.node) in _MEASURES]
        bearing = {each.node for each in self.bearing(concern)}
        return [turn for turn in turns if turn not in limits and turn.node in bearing]

    def _says_more(self, concern: Concern, known: Concern) -> bool:
        """A choice that decides a test says more than the same choice as a mere fact, and
        everyone's amounts say more than one person's."""
        if concern.wanted or known.wanted:
            return not known.wanted
        return concern.place is None and known.place is not None and bool(self._unit(known.node))

    def _needs(self, node: Node) -> list[Node]:
        read = dict.fromkeys(each for run in self.runs[node] for each in run.readings)
        return [each for each in read if each != node and each in self.runs]

    def _probe(self, concern: Concern) -> Probe:
        return Probe(self._simulation, self.run(concern), concern)

    def _causes(self, concern: Concern) -> Causes:
        read = self.run(concern).readings
        return find_causes(self.probe(concern), [n for n in self.needs(concern.node) if n in read])

    def _bearing(self, concern: Concern) -> list[Concern]:
        routes = list(self.causes(concern).routes)
        if self.probe(concern).nothing:
            routes.sort(key=lambda route: self._length(concern, route))
            routes = [r for r in routes if self._length(concern, r) < _OUT_OF_REACH] or routes
            # Of several things that would all have to change, the hardest is the real reason.
            routes = [
                tuple(sorted(route, key=lambda node: -self._length(concern, (node,))))
                for route in routes
            ]
        nodes = dict.fromkeys(node for route in routes for node in route)
        return [self._below(concern, node) for node in nodes]

    def _below(self, concern: Concern, node: Node) -> Concern:
        place = concern.place if self.runs[node][0].variable.entity.is_person else None
        below = Concern(node, place, self.causes(concern).wanted.get(node))
        if below.wanted and self.probe(below).nothing and self._is_unreachable(below):
            # What keeps it from the choice that is wanted is whatever makes it the one that it is.
            values = np.asarray(self.run(below).values).tolist()
            return Concern(node, place, frozenset(values if place is None else [values[place]]))
        return below

    def _is_unreachable(self, concern: Concern) -> bool:
        return self.causes(concern).stuck or not self.causes(concern).routes

    def _distance(self, concern: Concern) -> float:
        """How far a step that gives nothing is from giving something."""
        if concern not in self._distances:
            # Set first, for a step that needs itself by way of others.
            self._distances[concern] = _A_FACT
            causes = self.causes(concern)
            lengths = [self._length(concern, route) for route in causes.routes]
            is_stated = concern.node.variable in self._given and self._unit(concern.node) == MONEY
            nearest = min(lengths, default=_A_STATED_ZERO if is_stated else _A_FACT)
            self._distances[concern] = _OUT_OF_REACH if causes.stuck else nearest + _A_LEVEL
        return self._distances[concern]

    def _length(self, concern: Concern, route: tuple[Node, ...]) -> float:
        gaps = {turn.node: self._gap(turn) for turn in self.causes(concern).turns}
        others = (self._below(concern, node) for node in route if node not in gaps)
        further = (self._distance(c) if self.probe(c).nothing else _A_FACT for c in others)
        return sum(gaps.get(node, 0) for node in route) + sum(further)

    def _gap(self, turn: Turn) -> float:
        gap = abs(turn.value - turn.limit) / max(abs(turn.value), abs(turn.limit), 1e-9)
        is_money = self._unit(turn.node) in _MEASURES and turn.value and turn.limit
        return gap if is_money else gap + _NOT_MONEY

    def _rests_on_money(self, concern: Concern, seen: set[Node]) -> bool:
        """Whether it is worked out from the household's own amounts, as a limit is not."""
        run = self.run(concern)
        if np.asarray(run.values).dtype.kind != "f" or concern.node in seen:
            return False
        if not run.computed:
            return bool(run.variable.unit == MONEY)
        seen.add(concern.node)
        return any(self._rests_on_money(each, seen) for each in self.bearing(concern))

    def _unit(self, node: Node) -> str | None:
        return unit_of(self.runs[node][0].variable, self.runs[node][0].values)


def _is_elsewhere(runs: list[Run], state: str) -> bool:
    """Whether it is another state's step, or the flag that is named after one, and idle here."""
    variable = runs[0].variable
    own = _STATES_OWN.match(variable.module_name or "")
    home = own[1].upper() if own else variable.name if variable.name.isupper() else state
    return home != state and all(is_nothing(variable, run.values) for run in runs)
