"""Puts a derivation together from a traced Simulation. Runs only in the engine's processes."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import attrs
import numpy as np

from engine_bridge._batching.sharing import MOVED
from engine_bridge._derivations.derivation import Derivation
from engine_bridge._derivations.parameters import parameters_read
from engine_bridge._derivations.probing import Causes, Probe, Turn, is_nothing
from engine_bridge._derivations.steps import Parameter, Step, Threshold
from engine_bridge._derivations.tracing import Node, Run, TracedSimulation
from engine_bridge._derivations.wording import sentence
from engine_bridge._variables import PEOPLE, PLURALS, Situation
from engine_bridge._what_ifs.watching import choices

_STATES_OWN = re.compile(r"gov\.(?:states|local)\.([a-z]{2})\.")
# How far a household is from passing, on a scale where 1 is as far as an amount can be. Money is
# what a reader expects a test to turn on: nobody asks why an adult fails the test for infants.
_NOT_MONEY = 2
_A_FACT = 4
_LONGEST_MESSAGE = 500

#: A step as it concerns one person, by their place, or else all of its members.
Concern = tuple[Node, int | None]


def derive(
    system: Any, situation: Situation, targets: Sequence[tuple[str, str | None]], year: int
) -> list[Derivation | str]:
    """For each variable and person, the derivation, or why the engine failed."""
    failures, simulation = {}, None
    for variable, _ in targets:
        try:
            if simulation is None:
                simulation = TracedSimulation(tax_benefit_system=system, situation=situation)
            simulation.calculate(variable, str(year))
        except (MemoryError, OSError):
            raise
        except Exception as error:
            failures[variable] = f"{type(error).__name__}: {error}"[:_LONGEST_MESSAGE]
    if simulation is None:
        return [failures[variable] for variable, _ in targets]
    trace = _Trace(simulation, situation, year)
    return [failures.get(name) or trace.derivation(name, person) for name, person in targets]


class _Trace:
    def __init__(self, simulation: TracedSimulation, situation: Situation, year: int) -> None:
        self._simulation, self._situation, self._year = simulation, situation, year
        self._state = str(simulation.calculate("state_code_str", str(year))[0])
        # Probing calculates more, which is no part of the result.
        self._runs = {
            node: [runs[period] for period in sorted(runs, key=lambda period: period.start)]
            for node, runs in simulation.runs.items()
        }
        self._runs = {n: runs for n, runs in self._runs.items() if not self._is_elsewhere(runs)}
        chosen = (run for runs in self._runs.values() for run in runs if choices(run.variable))
        self._facts = frozenset(str(name) for run in chosen for name in _plain(run.values))
        self._probe = cache(self._probe)  # type: ignore[method-assign]
        self._causes = cache(self._causes)  # type: ignore[method-assign]
        self._parameters = cache(self._parameters)  # type: ignore[method-assign]
        self._distances: dict[Concern, float] = {}

    def derivation(self, variable: str, person: str | None) -> Derivation:
        eternal = (
            self._simulation.tax_benefit_system.variables[variable].definition_period == "eternity"
        )
        root = Node(variable, 0 if eternal else self._year)
        self._runs.setdefault(root, list(self._simulation.runs[root].values()))
        live: dict[Node, int | None] = {}
        self._follow(
            (root, None if person is None else list(self._situation[PEOPLE]).index(person)), live
        )
        order: dict[Node, None] = {}
        self._visit(root, set(), order)
        steps = {node: self._step(node, live) for node in order}
        tests = [test for concern in live.items() for test in self._tests(concern, steps)]
        return Derivation(
            member=person, state=self._state, steps=tuple(steps.values()), tests=tuple(tests)
        )

    def _is_elsewhere(self, runs: list[Run]) -> bool:
        variable = runs[0].variable
        own = _STATES_OWN.match(variable.module_name or "")
        state = own[1].upper() if own else variable.name if variable.name.isupper() else self._state
        return state != self._state and all(is_nothing(variable, run.values) for run in runs)

    def _needs(self, node: Node) -> list[Node]:
        read = dict.fromkeys(each for run in self._runs[node] for each in run.readings)
        return [each for each in read if each != node and each in self._runs]

    def _visit(self, node: Node, seen: set[Node], order: dict[Node, None]) -> None:
        if node not in seen:
            seen.add(node)
            for need in self._needs(node):
                self._visit(need, seen, order)
            order[node] = None

    def _follow(self, concern: Concern, live: dict[Node, int | None]) -> None:
        """Adds the step and all that bears on it, the most decisive first."""
        if concern[0] not in live:
            live[concern[0]] = concern[1]
            for each in self._bearing(concern):
                self._follow(each, live)

    def _run(self, node: Node, place: int | None) -> Run:
        """The year's run, or that of the first month that gives something."""
        runs, chosen = self._runs[node], slice(None) if place is None else [place]
        return next((r for r in runs if not is_nothing(r.variable, r.values[chosen])), runs[0])

    def _probe(self, concern: Concern) -> Probe:
        return Probe(self._simulation, self._run(*concern), concern[1])

    def _causes(self, concern: Concern) -> Causes:
        return self._probe(concern).causes(self._needs(concern[0]))

    def _bearing(self, concern: Concern) -> list[Concern]:
        causes = self._causes(concern)
        concerns = [self._below(concern, node) for node in causes.nodes]
        if self._probe(concern).nothing and not causes.jointly:
            concerns.sort(key=lambda each: self._distance_by(concern, each))
        return concerns

    def _below(self, concern: Concern, node: Node) -> Concern:
        return node, concern[1] if self._runs[node][0].variable.entity.is_person else None

    def _distance(self, concern: Concern) -> float:
        """How far a step that gives nothing is from giving something."""
        if concern not in self._distances:
            self._distances[concern] = _A_FACT
            causes = self._causes(concern)
            each = [self._distance_by(concern, self._below(concern, n)) for n in causes.nodes]
            if each:
                self._distances[concern] = sum(each) if causes.jointly else min(each)
        return self._distances[concern]

    def _distance_by(self, concern: Concern, cause: Concern) -> float:
        for turn in self._causes(concern).turns:
            if turn.node == cause[0]:
                gap = abs(turn.value - turn.limit) / max(abs(turn.value), abs(turn.limit), 1e-9)
                is_money = self._runs[turn.node][0].variable.unit in ("currency-USD", "/1")
                return gap + (0 if is_money and turn.value and turn.limit else _NOT_MONEY)
        return self._distance(cause) if self._probe(cause).nothing else _A_FACT

    def _key(self, node: Node) -> str:
        return node.variable if node.year in (0, self._year) else f"{node.variable}@{node.year}"

    def _step(self, node: Node, live: dict[Node, int | None]) -> Step:
        runs = self._runs[node]
        variable, year = runs[0].variable, str(node.year or self._year)
        members = self._situation[PLURALS[variable.entity.key]]
        monthly = variable.definition_period == "month"
        by_member = dict(
            zip(members, zip(*(_plain(run.values) for run in runs), strict=True), strict=True)
        )
        adds_up = monthly and variable.quantity_type == "flow"
        names = {node.variable, *(source for source in MOVED if MOVED[source] == node.variable)}
        given = any(not names.isdisjoint(facts) for facts in members.values())
        concern = (node, live[node]) if node in live else None
        worked_out = any(run.computed or run.readings for run in runs)
        return Step(
            key=self._key(node),
            variable=node.variable,
            label=" ".join((variable.label or node.variable.replace("_", " ")).split()),
            entity=variable.entity.key,
            period=year,
            monthly=monthly,
            unit=variable.unit,
            values={
                name: math.fsum(all_) * 12 / len(all_) if adds_up else all_[-1]
                for name, all_ in by_member.items()
            },
            months=by_member if monthly else {},
            source="computed"
            if worked_out and not (given and variable.is_input_variable())
            else "given"
            if given
            else "assumed",
            needs=tuple(map(self._key, self._needs(node))),
            bearing=tuple(self._key(each) for each, _ in self._bearing(concern)) if concern else (),
            lowering=tuple(map(self._key, self._causes(concern).lowering)) if concern else (),
            parameters=self._parameters(node, concern),
        )

    def _parameters(self, node: Node, concern: Concern | None) -> tuple[Parameter, ...]:
        run = self._run(*concern) if concern else self._runs[node][0]
        bears = self._probe(concern).moves_with if concern else None
        system = self._simulation.tax_benefit_system
        return tuple(parameters_read(system, run.parameters.found, self._year, self._facts, bears))

    def _tests(self, concern: Concern, steps: dict[Node, Step]) -> Iterator[Threshold]:
        run, passed = self._run(*concern), not self._probe(concern).nothing
        limits: set[str | None] = set()
        for turn in sorted(
            self._causes(concern).turns,
            key=lambda turn: self._distance_by(concern, (turn.node, None)),
        ):
            step, compared = steps[concern[0]], steps[turn.node]
            # Where one step is held against another, each is the other's limit.
            if compared.key in limits:
                continue
            sides = [
                (self._key(n), np.ravel(r.values).tolist())
                for n, r in run.readings.items()
                if n != turn.node and n in steps and n in self._causes(concern).nodes
            ]
            sides += [(p.path, [p.value]) for p in step.parameters]
            against = next(
                (
                    name
                    for name, values in sides
                    if turn.limit and any(_same(v, turn.limit) for v in values)
                ),
                None,
            )
            limits.add(against)
            test = Threshold(
                step=step.key,
                compared=compared.key,
                member=list(compared.values)[turn.place] if compared.entity == "person" else None,
                value=turn.value,
                relation=_relation(turn, passed),
                limit=turn.limit,
                against=against,
                monthly=run.readings[turn.node].for_a_month
                and self._runs[turn.node][0].variable.quantity_type == "flow",
                passed=passed,
            )
            yield attrs.evolve(test, sentence=sentence(test, compared))


def _same(value: object, limit: float) -> bool:
    return (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and math.isclose(value, limit, rel_tol=1e-4)
    )


def _relation(turn: Turn, passed: bool) -> Any:
    inclusive = turn.at_limit != passed
    if turn.rising != passed:
        return "at least" if inclusive else "over"
    return "at most" if inclusive else "under"


def _plain(values: Any) -> list[Any]:
    decoded = values.decode_to_str() if hasattr(values, "decode_to_str") else values
    return [each if isinstance(each, int | float) else str(each) for each in decoded.tolist()]
