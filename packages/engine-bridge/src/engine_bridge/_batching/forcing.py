"""A Simulation whose rows are what-ifs, on any situations. Runs only in the engine's processes.

Each what-if is a copy of its situation, and `sharing` keeps the copies apart as it does for any
batch. What a what-if changes is never made an input, which would silence the formula for the rest:

- A forced step is calculated as usual, and then overwritten for its own copy each time that it is
  read. The engine's store keeps the usual value, so a branch that drops or inherits values finds
  the forced one all the same.
- A step that read a changed parameter is run once more under that change, on the same inputs, and
  the copies that asked for the change take the second result. A step that read none would only
  repeat itself.
- A change that the engine reads outside its formulas must hold for a whole Simulation.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from engine_bridge._calls.variables import MOVED, PEOPLE, Situation
from engine_bridge._calls.what_ifs import ForcedStep, Law, WhatIf
from engine_bridge._engine.parameters import laws
from engine_bridge._engine.parameters.switches import SwitchedSimulation, switch_paths
from engine_bridge._engine.parameters.watching import ParameterReads, choices, run_step

# The engine reads these to build a Simulation, or on its way to a formula.
_READ_OUTSIDE_FORMULAS = ("gov.abolitions.", "gov.simulation.")


def inspect_laws(system: Any, given: Collection[Law], year: int) -> tuple[dict[Law, str], set[Law]]:
    """Why each unfit law is so, and the laws that must hold for a whole Simulation."""
    indexes = {variable.uprating for variable in system.variables.values()}
    read_early = indexes | switch_paths(system, year)
    unfit, whole = {}, set()
    for law in given:
        try:
            paths = laws.histories(system, law)
        except LookupError as error:
            unfit[law] = str(error)
            continue
        if totals := [path for path in paths if f"{path}_per_capita" in indexes]:
            unfit[law] = f"incomes grow by {totals[0]}_per_capita, so change that instead"
        elif any(
            path.startswith(_READ_OUTSIDE_FORMULAS) or not read_early.isdisjoint(laws.lineage(path))
            for path in paths
        ):
            whole.add(law)
    return unfit, whole


@attrs.define(eq=False, slots=False)
class _Variant:
    """One set of changed parameters, and the copies that are under it."""

    root: Any
    changes: laws.Histories
    copies: list[int]

    @cached_property
    def tree(self) -> Any:
        return laws.changed_tree(self.root, self.changes)


class Forcing(SwitchedSimulation):
    """It is built on each situation once. Call `copy_rows` and `plan` before calculating."""

    #: For each entity, the row at which each copy begins, and then the number of rows.
    starts: dict[str, Any]
    forced: dict[str, list[tuple[int, ForcedStep]]]
    #: By the path of each changed parameter, and of each folder above one.
    variants: dict[str, set[_Variant]]
    #: Each error that a formula raised, latest last, with its variable and period.
    failures: dict[Exception, tuple[str, str]]
    #: What a branch sets to ask its own question, such as the tax if itemizing.
    branch_choices: frozenset[str] = frozenset()

    def copy_rows(self, built_on: Sequence[Situation], sources: Sequence[int]) -> None:
        """Lays out a copy of the situation at each of those places.

        The engine takes quadratic time to read situations, which for thousands of people is longer
        than calculating them. Copies need no reading: their arrays are repeated.
        """
        self.starts, rows, shifts = {}, {}, {}
        for population in self.populations.values():
            plural = population.entity.plural
            sizes = np.array([len(situation[plural]) for situation in built_on])
            self.starts[plural] = np.concatenate([[0], sizes[sources].cumsum()])
            shifts[plural] = (sizes.cumsum() - sizes)[sources] - self.starts[plural][:-1]
            count = self.starts[plural][-1]
            rows[plural] = np.arange(count) + np.repeat(shifts[plural], sizes[sources])
        for population in self.populations.values():
            plural = population.entity.plural
            for holder in population._holders.values():
                arrays = holder._memory_storage._arrays
                for key, array in list(arrays.items()):
                    arrays[key] = array[rows[plural]]
            if plural != PEOPLE:
                roles, units = population.members_role, population.members_entity_id
                shift = np.repeat(shifts[plural], np.diff(self.starts[PEOPLE]))
                population.members_entity_id = units[rows[PEOPLE]] - shift
                population.members_role = roles[rows[PEOPLE]]
                population.members_position = population._ordered_members_map = None
            population.count = len(rows[plural])
            population.ids = [str(number) for number in range(population.count)]
        self._fast_cache.clear()

    def plan(self, what_ifs: Sequence[WhatIf]) -> None:
        """Gives each copy its what-if."""
        system = self.tax_benefit_system
        self.forced, self.variants = defaultdict(list), defaultdict(set)
        self.failures = {}
        under: dict[Law, list[int]] = defaultdict(list)
        for copy, what_if in enumerate(what_ifs):
            under[what_if.law].append(copy)
            # The narrower of two that overlap comes later, and wins.
            for step in sorted(what_if.steps, key=lambda s: (len(s.period), s.place is not None)):
                self.forced[step.variable].append((copy, step))
                # Some formulas read the input that the engine moves this one to.
                if step.variable in MOVED:
                    self.forced[MOVED[step.variable]].append((copy, step))
        for law, copies in under.items():
            variant = _Variant(system.parameters, laws.histories(system, law), copies)
            for path in variant.changes:
                for name in ("", *laws.lineage(path)):
                    self.variants[name].add(variant)

    def set_input(self, variable_name: str, period: Any, value: Any) -> None:
        if getattr(self, "parent_branch", None) is not None:
            self.branch_choices |= {variable_name}
        super().set_input(variable_name, period, value)

    def _calculate(self, variable_name: str, period: Any = None) -> Any:
        values = super()._calculate(variable_name, period)
        if variable_name not in self.forced or variable_name in self.branch_choices:
            return values
        variable = self.tax_benefit_system.variables[variable_name]
        # The engine works out any other period from these.
        if variable.definition_period not in (period.unit, "eternity"):
            return values
        values = values.copy()
        rows, starts = np.asarray(values), self.starts[variable.entity.plural]
        periods = (str(period), str(period.start.year))
        for copy, step in self.forced[variable_name]:
            if step.period in periods or variable.definition_period == "eternity":
                _overwrite(rows[starts[copy] : starts[copy + 1]], variable, step)
        if (variable_name, period) in self._fast_cache:
            self._fast_cache[variable_name, period] = values
        return values

    def _run_formula(self, variable: Any, population: Any, period: Any) -> Any:
        try:
            return self._under_each_law(variable, population, period)
        except Exception as error:
            self.failures.setdefault(error, (variable.name, str(period)))
            raise

    def _under_each_law(self, variable: Any, population: Any, period: Any) -> Any:
        run = super()._run_formula
        if not self.variants:
            return run(variable, population, period)
        reads = ParameterReads()
        tree = self.tax_benefit_system.parameters
        values = run_step(run, variable, population, period, tree, reads)
        variants = {variant for path in reads.found for variant in self.variants.get(path, ())}
        if values is None or not variants:
            return values
        values = self._cast_formula_result(values, variable).copy()
        rows, starts = np.asarray(values), self.starts[variable.entity.plural]
        for variant in variants:
            other = run_step(run, variable, population, period, variant.tree)
            other = np.asarray(self._cast_formula_result(other, variable))
            for copy in variant.copies:
                own = slice(starts[copy], starts[copy + 1])
                rows[own] = other[own]
        return values


def _overwrite(members: Any, variable: Any, step: ForcedStep) -> None:
    value: Any = step.value
    is_amount = variable.quantity_type == "flow" and members.dtype.kind == "f"
    if choices(variable):
        value = choices(variable)[value].index
    if is_amount and variable.definition_period == "month" and "-" not in step.period:
        value /= 12
    if step.place is not None:
        members[step.place] = value
    elif not is_amount:
        members[:] = value
    elif total := np.abs(members).sum(dtype=float):
        members[:] = value * (np.abs(members).astype(float) / total)
    else:
        members[0] = value
