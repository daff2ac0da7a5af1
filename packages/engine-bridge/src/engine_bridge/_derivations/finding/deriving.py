"""Puts a derivation together from a traced Simulation. Runs only in the engine's processes."""

import calendar
import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Literal

import attrs
import numpy as np

from engine_bridge._calls.facts import inputs
from engine_bridge._calls.variables import MOVED, PEOPLE, PLURALS, WRITTEN_AS, Situation
from engine_bridge._derivations.derivation import Derivation
from engine_bridge._derivations.finding.parameters import parameters_read
from engine_bridge._derivations.finding.probing import Concern, Turn
from engine_bridge._derivations.finding.reasons import Reasons
from engine_bridge._derivations.finding.tracing import Node, Run, TracedSimulation
from engine_bridge._derivations.steps import Relation, Step, Threshold
from engine_bridge._derivations.wording import MONEY, sentence, unit_of
from engine_bridge._engine.jobs import attempt
from engine_bridge._engine.parameters.switches import in_year
from engine_bridge._engine.parameters.watching import as_list, choices

_CLASS_NAME = re.compile(r"([A-Z][a-z]+){2,}")
_HOW_IT_IS_STORED = re.compile(r"( as an)? enumeration type.*")


def derive(
    system: Any, situation: Situation, results: Sequence[tuple[str, str | None]], year: int
) -> list[Derivation | str]:
    """For each variable and person, the derivation, or why the engine failed."""
    simulation = attempt(TracedSimulation, system, situation, year)
    if isinstance(simulation, str):
        return [simulation] * len(results)
    values = {name: attempt(simulation.calculate, name, str(year)) for name, _ in results}
    trace = _Trace(in_year(system, year), simulation, situation, year, set(values))
    return [
        values[name] if isinstance(values[name], str) else attempt(trace.derivation, name, person)
        for name, person in results
    ]


class _Trace:
    def __init__(
        self,
        system: Any,
        simulation: TracedSimulation,
        situation: Situation,
        year: int,
        results: set[str],
    ) -> None:
        self._system, self._situation, self._year = system, situation, year
        self._state = str(simulation.calculate("state_code_str", str(year))[0])
        moves = {name: to for name, to in MOVED.items() if to in self._system.variables}
        given = {moves.get(name, name) for name, _, _ in inputs(situation)}
        self._reasons = Reasons(simulation, self._state, given, results)
        runs = (run for runs in self._reasons.runs.values() for run in runs)
        chosen = (name for run in runs if choices(run.variable) for name in as_list(run.values))
        self._facts = frozenset(map(str, chosen))
        # A household's outputs have most of their steps in common.
        self._step = cache(self._make_step)

    def derivation(self, variable: str, person: str | None) -> Derivation:
        eternal = self._system.variables[variable].definition_period == "eternity"
        root = Node(variable, 0 if eternal else self._year)
        place = None if person is None else list(self._situation[PEOPLE]).index(person)
        live = self._reasons.live(Concern(root, place))
        order: dict[Node, None] = {}
        self._visit(root, set(), order)
        steps = {node: self._step(node, live.get(node)) for node in order}
        return Derivation(
            member=person,
            state=self._state,
            steps=tuple(_without_cycles(list(steps.values()))),
            tests=tuple(t for concern in live.values() for t in self._dated_tests(concern, steps)),
        )

    def _visit(self, node: Node, seen: set[Node], order: dict[Node, None]) -> None:
        if node not in seen:
            seen.add(node)
            for need in self._reasons.needs(node):
                self._visit(need, seen, order)
            order[node] = None

    def _key(self, node: Node) -> str:
        return node.variable if node.year in (0, self._year) else f"{node.variable}@{node.year}"

    def _make_step(self, node: Node, concern: Concern | None) -> Step:
        reasons, runs = self._reasons, self._reasons.runs[node]
        variable = runs[0].variable
        members = self._situation[PLURALS[variable.entity.key]]
        monthly = variable.definition_period == "month"
        by_period = zip(*(as_list(run.values) for run in runs), strict=True)
        by_member = dict(zip(members, by_period, strict=True))
        adds_up = monthly and variable.quantity_type == "flow" and variable.value_type is float
        named = self._system.variables.get(WRITTEN_AS.get(node.variable), variable)
        label = _HOW_IT_IS_STORED.sub("", named.label or "")
        if not label or _CLASS_NAME.fullmatch(label):
            label = named.name.removesuffix("_str").replace("_", " ")
        read = (reasons.run(concern) if concern else runs[0]).parameters.found
        bears = reasons.probe(concern).moves_with if concern else None
        place = concern.place if concern else None
        return Step(
            key=self._key(node),
            variable=node.variable,
            label=" ".join(label.split()),
            entity=variable.entity.key,
            period=str(node.year or self._year),
            monthly=monthly,
            unit=unit_of(variable, runs[0].values),
            values={
                name: math.fsum(values) * 12 / len(values) if adds_up else values[-1]
                for name, values in by_member.items()
            },
            months=by_member if monthly else {},
            source=_source(runs, {variable.name, named.name}, list(members.values())),
            needs=tuple(map(self._key, reasons.needs(node))),
            bearing=tuple(self._key(c.node) for c in reasons.bearing(concern)) if concern else (),
            lowering=tuple(map(self._key, reasons.causes(concern).lowering)) if concern else (),
            lacking=concern is not None and reasons.probe(concern).nothing,
            about=None if place is None else list(members)[place],
            parameters=tuple(parameters_read(self._system, read, self._year, self._facts, bears)),
        )

    def _dated_tests(self, concern: Concern, steps: dict[Node, Step]) -> Iterator[Threshold]:
        """A test that turns during the year has its nearest limit in a month of each side."""
        if not (failing := self._reasons.failing(concern)):
            yield from self._tests(concern, steps)
            return
        for side in (failing, concern):
            month = calendar.month_name[self._reasons.run(side).period.start.month]
            for test in self._tests(side, steps)[:1]:
                yield attrs.evolve(test, sentence=f"In {month}: {test.sentence}")

    def _tests(self, concern: Concern, steps: dict[Node, Step]) -> list[Threshold]:
        run, step = self._reasons.run(concern), steps[concern.node]
        tests: list[Threshold] = []
        passed = not (step.lacking or concern.failing)
        for turn in self._reasons.turns(concern):
            compared = steps[turn.node]
            # An amount less all of itself is zero by subtraction, and fails no test.
            if step.unit == MONEY and turn.limit == round(turn.value, 2):
                continue
            # Where one step is held against another, each is the other's limit.
            if any(test.against == compared.key for test in tests):
                continue
            sides = [
                (self._key(node), np.ravel(values).tolist())
                for node, values in run.readings.items()
                if node != turn.node and self._key(node) in step.bearing
            ]
            sides += [(each.path, [each.value]) for each in step.parameters]
            equal = (name for name, values in sides if any(_same(v, turn.limit) for v in values))
            is_flow = self._reasons.runs[turn.node][0].variable.quantity_type == "flow"
            test = Threshold(
                step=step.key,
                compared=compared.key,
                member=list(compared.values)[turn.place] if compared.entity == "person" else None,
                value=turn.value,
                relation=_relation(turn, passed=passed),
                limit=turn.limit,
                against=next(equal, None) if turn.limit else None,
                monthly=turn.node in run.by_month and is_flow and bool(compared.unit),
                passed=passed,
            )
            tests.append(attrs.evolve(test, sentence=sentence(test, compared)))
        return tests


def _without_cycles(steps: list[Step]) -> list[Step]:
    """One month of a step may need another month of a step that needs it."""
    earlier: set[str] = set()
    for index, step in enumerate(steps):
        if not earlier.issuperset(step.needs):
            needs = tuple(key for key in step.needs if key in earlier)
            bearing = tuple(key for key in step.bearing if key in earlier)
            steps[index] = attrs.evolve(step, needs=needs, bearing=bearing)
        earlier.add(step.key)
    return steps


def _source(
    runs: list[Run], names: set[str], members: list[dict[str, Any]]
) -> Literal["computed", "given", "assumed"]:
    given = any(not names.isdisjoint(facts) for facts in members)
    is_idle = runs[0].readings and not given and not runs[0].variable.is_input_variable()
    if is_idle or any(run.computed for run in runs):
        return "computed"
    return "given" if given else "assumed"


def _same(value: object, limit: float) -> bool:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return is_number and math.isclose(value, limit, rel_tol=1e-4)  # type: ignore[arg-type]


def _relation(turn: Turn, *, passed: bool) -> Relation:
    inclusive = turn.at_limit != passed
    if turn.rising != passed:
        return "at least" if inclusive else "over"
    return "at most" if inclusive else "under"
