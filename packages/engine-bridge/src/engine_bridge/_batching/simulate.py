"""One Simulation of one or more situations. Runs only in the engine's processes."""

from collections.abc import Callable, Collection, Sequence
from itertools import accumulate
from typing import Any

import attrs
import numpy as np
from policyengine_core.enums import EnumArray

from engine_bridge._batching.checks import Question, find_differences
from engine_bridge._batching.findings import EVERYTHING, Findings
from engine_bridge._batching.sharing import input_periods, moved, traits
from engine_bridge._batching.simulations import NeedsSolitude, Recording, Shared
from engine_bridge._calls.variables import MEMBERS, MOVED, PEOPLE, PLURALS, Situation, Value
from engine_bridge._engine.jobs import Simulated, renew_time_limit

_LONGEST_MESSAGE = 500
_WRITTEN_AS = {target: source for source, target in MOVED.items()} | {
    "state_code": "state_code_str"
}

#: Puts a subclass in the place of a Simulation's class, for the situations at these places.
Extension = Callable[[type, Sequence[int]], type]


def simulate(
    system: Any,
    situations: Sequence[Situation],
    variables: Sequence[str],
    period: str,
    moves: Sequence[tuple[str, ...]] = (),
    *,
    extend: Extension | None = None,
) -> Simulated:
    """`moves` names, for each situation, the inputs to move before it joins the others."""
    findings: Findings = system.findings
    differences = findings.differences() if len(situations) > 1 else {}
    if EVERYTHING in differences:
        return Simulated(solitary=frozenset(variables), warnings=(differences[EVERYTHING],))
    moves = moves or [()] * len(situations)
    batch = _Batch(system, int(period[:4]), situations, moves, extend, differences)
    try:
        run = batch.run(range(len(situations)))
    except NeedsSolitude as need:
        return Simulated(solitary=frozenset(variables), binding=need.binding)
    except (MemoryError, OSError):
        raise
    except Exception as error:
        set_in = frozenset(name for each in situations for name in input_periods(each))
        return Simulated(error=_message(error), reads=set_in)
    simulated = _calculate(run, variables, period)
    known = run.simulation.tax_benefit_system.variables.keys()
    reads = _as_written(run.simulation.reads & known, situations, period)
    if len(situations) > 1 and simulated.columns:
        asked = [(name, period) for name in simulated.columns]
        if found := _check(batch, run, asked, findings):
            return Simulated(solitary=frozenset(variables), warnings=found)
    warnings = tuple(differences.values()) if simulated.solitary else ()
    return attrs.evolve(simulated, reads=reads, warnings=warnings)


@attrs.frozen
class _Batch:
    system: Any
    year: int
    situations: Sequence[Situation]
    moves: Sequence[tuple[str, ...]]
    extend: Extension | None
    refused: Collection[str]

    def run(self, places: Sequence[int]) -> "_Run":
        """A new Simulation of the situations at these places. One alone is left as it was given."""
        renew_time_limit()
        shared = len(places) > 1
        chosen = [moved(self.situations[n], self.moves[n] if shared else ()) for n in places]
        kind: type = Shared if shared else Recording
        kind = self.extend(kind, places) if self.extend else kind
        simulation = kind(self.system, _merged(chosen), self.year)
        simulation.reads = set()
        if shared:
            simulation.separate(chosen, self.refused)
        return _Run(simulation, chosen)


@attrs.frozen
class _Run:
    simulation: Any
    situations: Sequence[Situation]

    def column(self, name: str, period: str) -> list[Value]:
        array = self.simulation.calculate(name, period)
        values = array.decode_to_str() if isinstance(array, EnumArray) else np.asarray(array)
        return [each if isinstance(each, int | float) else str(each) for each in values.tolist()]

    def answers(self, question: Question) -> list[list[Value]] | None:
        try:
            column = self.column(*question)
        except (MemoryError, OSError):
            raise
        except (NeedsSolitude, Exception):
            return None
        plural = self.simulation.tax_benefit_system.variables[question[0]].entity.plural
        sizes = [len(situation[plural]) for situation in self.situations]
        return [column[end - n : end] for n, end in zip(sizes, accumulate(sizes), strict=True)]


def _calculate(run: _Run, variables: Sequence[str], period: str) -> Simulated:
    columns, errors, solitary, binding = {}, {}, set(), set[str]()
    for name in variables:
        try:
            columns[name] = run.column(name, period)
        except NeedsSolitude as need:
            solitary.add(name)
            binding |= need.binding
        except (MemoryError, OSError):
            # The machine's trouble, which must not be cached as the situation's.
            raise
        except Exception as error:
            errors[name] = _message(error)
    return Simulated(
        columns=columns, errors=errors, solitary=frozenset(solitary), binding=frozenset(binding)
    )


def _check(batch: _Batch, run: _Run, asked: list[Question], findings: Findings) -> tuple[str, ...]:
    """A warning for each difference between the shared Simulation and plain ones."""
    period = asked[0][1]
    on_trial = {key: list(callers.items()) for key, callers in run.simulation.on_trial.items()}
    if batch.extend:
        # What-ifs ask for ever new steps, and their variables are checked in ordinary batches.
        kinds = [{"what-ifs": list[Question]()}] * len(batch.situations)
    else:
        kinds = [
            {trait: [] for trait in traits(situation, period)}
            | {f"{source} moved": [(source, period)] for source in moves}
            for situation, moves in zip(batch.situations, batch.moves, strict=True)
        ]
    found = find_differences(
        run, batch.run, findings, asked, kinds, on_trial, each_variable=not batch.extend
    )
    return findings.add_differences(found)


def _merged(situations: Sequence[Situation]) -> Situation:
    if len(situations) == 1:
        return situations[0]
    merged: Situation = {plural: {} for plural in PLURALS.values()}
    for situation in situations:
        ids = {name: str(row) for row, name in enumerate(situation[PEOPLE], len(merged[PEOPLE]))}
        for plural, rows in merged.items():
            for facts in situation[plural].values():
                if plural != PEOPLE:
                    facts = {**facts, MEMBERS: [ids[member] for member in facts[MEMBERS]]}
                rows[str(len(rows))] = facts
    return merged


def _as_written(reads: set[str], situations: Sequence[Situation], period: str) -> frozenset[str]:
    """Adds the names under which a caller can set what was read."""
    if "medicare_irmaa_magi_two_years_prior" in reads:
        # Any input at all for an earlier year moves the year from which this looks back.
        reads |= {
            name
            for situation in situations
            for name, dates in input_periods(situation).items()
            if min(dates) < period[:4]
        }
    return frozenset(reads | {source for target, source in _WRITTEN_AS.items() if target in reads})


def _message(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:_LONGEST_MESSAGE]
