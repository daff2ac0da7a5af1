"""One Simulation of one or more situations. Runs only in the engine's processes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from policyengine_core.enums import EnumArray
from policyengine_us import Simulation

from engine_bridge._batching.formulas import read_formula
from engine_bridge._batching.sharing import MOVED, input_periods
from engine_bridge._engine.jobs import Simulated
from engine_bridge._variables import MEMBERS, PEOPLE, PLURALS, Situation, Value

_LONGEST_MESSAGE = 500
_WRITTEN_AS = {target: source for source, target in MOVED.items()} | {
    "state_code": "state_code_str"
}


class _NeedsSolitude(BaseException):
    """Not an Exception, because the engine catches those and carries on."""


class _Recording(Simulation):  # type: ignore[misc]
    """The engine's own Simulation, noting what it reads. Its branches share the note."""

    reads: set[str]

    def _calculate(self, variable_name: str, period: Any = None) -> Any:
        self.reads.add(variable_name)
        return super()._calculate(variable_name, period)

    def _run_formula(self, variable: Any, population: Any, period: Any) -> Any:
        if formula := variable.get_formula(period):
            self.reads.update(read_formula(formula).mentions)
        return super()._run_formula(variable, population, period)


class _Shared(_Recording):
    """Keeps formulas from seeing other situations, as `sharing` explains."""

    person_ids: Any = None
    marital_unit_counts: Any = None

    def separate(self, situations: Sequence[Situation]) -> None:
        sizes = [len(situation[PEOPLE]) for situation in situations]
        self.person_ids = np.concatenate([np.arange(size) for size in sizes])
        self.marital_unit_counts = np.repeat([len(s["marital_units"]) for s in situations], sizes)
        self._count_own_marital_units()

    def _count_own_marital_units(self) -> None:
        projector = self.persons.marital_unit
        projector.count = self.marital_unit_counts
        self.persons.marital_unit = projector

    def clone(self, *args: Any, **kwargs: Any) -> Any:
        branch = super().clone(*args, **kwargs)
        branch._count_own_marital_units()
        return branch

    def _run_formula(self, variable: Any, population: Any, period: Any) -> Any:
        formula = variable.get_formula(period)
        if variable.name == "person_id" and formula.__module__.endswith("_person_id"):
            return self.person_ids
        if variable.requires_computation_after or (formula and not read_formula(formula).shareable):
            raise _NeedsSolitude
        return super()._run_formula(variable, population, period)

    def get_array(self, variable_name: str, period: Any) -> Any:
        # A dependent is calculated from the head and spouse, so their formulas can only ever
        # find it here as an input.
        if variable_name not in (*self.input_variables, "is_tax_unit_dependent"):
            raise _NeedsSolitude
        return super().get_array(variable_name, period)

    def delete_arrays(self, *args: Any, **kwargs: Any) -> None:
        raise _NeedsSolitude


def simulate(
    system: Any,
    situations: Sequence[Situation],
    variables: Sequence[str],
    period: str,
    extend: Callable[[type], type] = lambda kind: kind,
) -> Simulated:
    """`extend` may put a subclass in the place of the Simulation's class."""
    shared = len(situations) > 1
    try:
        kind = extend(_Shared if shared else _Recording)
        simulation = kind(tax_benefit_system=system, situation=_merged(situations))
    except (MemoryError, OSError):
        raise
    except Exception as error:
        return Simulated(error=_message(error), reads=frozenset(_set_in(situations)))
    simulation.reads = set()
    if shared:
        simulation.separate(situations)
    columns, errors, solitary = {}, {}, set()
    for name in variables:
        try:
            columns[name] = _column(simulation.calculate(name, period))
        except _NeedsSolitude:
            solitary.add(name)
        except (MemoryError, OSError):
            # The machine's trouble, which must not be cached as the situation's.
            raise
        except Exception as error:
            errors[name] = _message(error)
    reads = _as_written(simulation.reads & system.variables.keys(), situations, period)
    return Simulated(columns=columns, errors=errors, solitary=frozenset(solitary), reads=reads)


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


def _column(array: Any) -> list[Value]:
    values = array.decode_to_str() if isinstance(array, EnumArray) else np.asarray(array)
    return [value if isinstance(value, int | float) else str(value) for value in values.tolist()]


def _set_in(situations: Sequence[Situation]) -> set[str]:
    return {name for situation in situations for name in input_periods(situation)}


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
