"""One Simulation of a batch. Runs only in the engine's processes."""

from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import Any

import attrs

from engine_bridge._batching.batches import Row, Simulated
from engine_bridge._batching.checks import Question, find_differences
from engine_bridge._batching.findings import EVERYTHING, Findings
from engine_bridge._batching.forcing import inspect_laws
from engine_bridge._batching.sharing import input_periods, moved, traits
from engine_bridge._batching.simulations import (
    LoneWhatIf,
    NeedsSolitude,
    Recording,
    Shared,
    SharedWhatIfs,
)
from engine_bridge._calls.variables import MEMBERS, MOVED, PEOPLE, PLURALS, Situation, Value
from engine_bridge._engine.forks import on_two_cores
from engine_bridge._engine.jobs import attempt, renew_time_limit
from engine_bridge._engine.parameters import laws
from engine_bridge._engine.parameters.switches import UnfitLaw, in_year
from engine_bridge._engine.parameters.watching import as_list

_WRITTEN_AS = {target: source for source, target in MOVED.items()} | {
    "state_code": "state_code_str"
}


def simulate(system: Any, rows: Sequence[Row], variables: Sequence[str], period: str) -> Simulated:
    """The rows all have a what-if, or none has."""
    if rows[0].what_if is None:
        return _simulate(system, rows, variables, period)
    simulated = _under_their_laws(system, rows, variables, period)
    failed = simulated.error or simulated.errors
    if failed and len(rows) > 1 and len(_situations(rows)) == 1:
        # A failure that the situation has anyway need not be traced to one of its what-ifs.
        plain = _simulate(system, [Row(rows[0].situation)], variables, period)
        alike = not simulated.error and simulated.errors.keys() <= plain.errors.keys()
        return attrs.evolve(simulated, everyones_fault=alike or plain.error is not None)
    return simulated


def _under_their_laws(
    system: Any, rows: Sequence[Row], variables: Sequence[str], period: str
) -> Simulated:
    given, year = {row.law for row in rows}, int(period[:4])
    if given == {()}:
        return _simulate(system, rows, variables, period)
    unfit, whole = inspect_laws(system, given, year)
    if unfit or (whole and len(given) > 1):
        return Simulated(unfit=unfit, whole=whole)
    if len(given) == 1:
        system = laws.changed_system(system, laws.histories(system, rows[0].law))
        try:
            in_year(system, year)
        except UnfitLaw as error:
            return Simulated(unfit={rows[0].law: str(error)})
        rows = [row.without_law() for row in rows]
    return _simulate(system, rows, variables, period)


def _simulate(system: Any, rows: Sequence[Row], variables: Sequence[str], period: str) -> Simulated:
    findings = Findings.of(system.setup)
    differences = findings.differences() if len(rows) > 1 else {}
    if EVERYTHING in differences:
        return Simulated(solitary=frozenset(variables), warnings=(differences[EVERYTHING],))
    batch = _Batch(system, int(period[:4]), rows, differences)
    inputs = [input_periods(situation) for situation in _situations(rows).values()]
    try:
        run = attempt(batch.run, range(len(rows)))
    except NeedsSolitude as need:
        return Simulated(solitary=frozenset(variables), binding=need.binding)
    if isinstance(run, str):
        return Simulated(error=run, reads=frozenset(name for each in inputs for name in each))
    simulated = _calculate(run, variables, period)
    reads = run.simulation.reads & run.simulation.tax_benefit_system.variables.keys()
    if "medicare_irmaa_magi_two_years_prior" in reads:
        # Any input at all for an earlier year moves the year from which this looks back.
        reads |= {name for each in inputs for name in each if min(each[name]) < period[:4]}
    reads |= {source for target, source in _WRITTEN_AS.items() if target in reads}
    if len(rows) > 1 and simulated.columns:
        asked = [(name, period) for name in simulated.columns]
        if found := _check(batch, run, asked, findings):
            return Simulated(solitary=frozenset(variables), warnings=found)
    if simulated.errors and len(rows) > 1 and rows[0].what_if and run.simulation.failures:
        # Only a what-if that forces something behind the failing step can be the cause.
        again = batch.run(range(len(rows)))
        again.answers([*run.simulation.failures.values()][-1])
        simulated = attrs.evolve(simulated, behind_failure=frozenset(again.simulation.reads))
    warnings = tuple(differences.values()) if simulated.solitary else ()
    return attrs.evolve(simulated, reads=frozenset(reads), warnings=warnings)


def _situations(rows: Sequence[Row]) -> dict[int, Situation]:
    """Each situation once. The what-ifs on a situation all hold the same object."""
    return {id(row.situation): row.situation for row in rows}


@attrs.frozen
class _Batch:
    system: Any
    year: int
    rows: Sequence[Row]
    refused: Collection[str]

    def run(self, places: Sequence[int]) -> "_Run":
        """A new Simulation of the rows at these places. One alone is left as it was given."""
        renew_time_limit()
        rows, shared = [self.rows[place] for place in places], len(places) > 1
        distinct = {id(row.situation): row for row in rows}
        ready = {key: moved(r.situation, r.moves if shared else ()) for key, r in distinct.items()}
        situations = [ready[id(row.situation)] for row in rows]
        simulation: Any
        if what_ifs := [row.what_if for row in rows if row.what_if]:
            built_on, order = list(ready.values()), {key: n for n, key in enumerate(ready)}
            kind = SharedWhatIfs if shared else LoneWhatIf
            simulation = kind(self.system, _merged(built_on), self.year)
            simulation.copy_rows(built_on, [order[id(row.situation)] for row in rows])
            simulation.plan(what_ifs)
        else:
            simulation = (Shared if shared else Recording)(
                self.system, _merged(situations), self.year
            )
        simulation.reads = set()
        if shared:
            simulation.separate(situations, self.refused)
        return _Run(simulation, situations)


@attrs.frozen
class _Run:
    simulation: Any
    situations: Sequence[Situation]

    def column(self, name: str, period: str) -> list[Value]:
        return as_list(self.simulation.calculate(name, period))

    def answers(self, question: Question) -> list[list[Value]] | None:
        try:
            column = attempt(self.column, *question)
        except NeedsSolitude:
            return None
        if isinstance(column, str):
            return None
        plural = self.simulation.tax_benefit_system.variables[question[0]].entity.plural
        sizes = [len(situation[plural]) for situation in self.situations]
        return [column[end - n : end] for n, end in zip(sizes, accumulate(sizes), strict=True)]


def _calculate(run: _Run, variables: Sequence[str], period: str) -> Simulated:
    found, binding = {}, set[str]()
    for name in variables:
        try:
            found[name] = attempt(run.column, name, period)
        except NeedsSolitude as need:
            binding |= need.binding
    return Simulated(
        columns={name: each for name, each in found.items() if not isinstance(each, str)},
        errors={name: each for name, each in found.items() if isinstance(each, str)},
        solitary=frozenset(variables).difference(found),
        binding=frozenset(binding),
    )


def _check(batch: _Batch, run: _Run, asked: list[Question], findings: Findings) -> tuple[str, ...]:
    """A warning for each difference between the shared Simulation and plain ones."""
    period, plain = asked[0][1], batch.rows[0].what_if is None
    on_trial = {key: list(callers.items()) for key, callers in run.simulation.on_trial.items()}
    distinct = {id(row.situation): row for row in batch.rows}
    what_ifs = [] if plain else ["what-ifs" if len(distinct) == 1 else "what-ifs in company"]
    kinds: dict[int, dict[str, list[Question]]] = {
        key: {trait: [] for trait in (*traits(row.situation, period), *what_ifs)}
        | {f"{source} moved": [(source, period)] for source in row.moves}
        for key, row in distinct.items()
    }
    by_row = [kinds[id(row.situation)] for row in batch.rows]
    # What-ifs ask for ever new steps, and their variables are checked in ordinary batches.
    found = find_differences(
        run,
        batch.run,
        findings,
        asked,
        by_row,
        on_trial,
        each_variable=plain,
        spread=on_two_cores if batch.system.setup.workers > 1 else map,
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
