"""One Simulation of many what-ifs on one situation. Runs only in the engine's processes.

Each what-if is a copy of the situation, so all set the same inputs, and `_batching` keeps their
formulas apart as it does for any batch. What differs between them is never made an input, which
would silence the formula for the others:

- A forced step is calculated as usual, and then overwritten for its own copy each time that it is
  read. The engine's store keeps the usual value, so a branch that drops or inherits values finds
  the forced one all the same.
- A step that read a changed parameter is run once more under that change, on the same inputs, and
  the copies that asked for the change take the second result. A step that read none would only
  repeat itself.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from engine_bridge._batching.simulate import simulate
from engine_bridge._calls.call import NormalCall
from engine_bridge._calls.variables import MOVED, Situation
from engine_bridge._calls.what_ifs import ForcedStep, Law, Row
from engine_bridge._engine import laws
from engine_bridge._engine.jobs import Simulated
from engine_bridge._engine.switches import SwitchedSimulation, in_year
from engine_bridge._engine.watching import ParameterReads, choices, run_step
from engine_bridge._what_ifs.copies import multiply


def simulate_rows(system: Any, call: NormalCall, rows: Sequence[Row]) -> Simulated:
    if rows[0].law and all(row.law == rows[0].law for row in rows):
        system = laws.changed_system(system, laws.histories(system, rows[0].law))
        rows = [Row(row.steps) for row in rows]

    def extend(kind: type, places: Sequence[int]) -> type:
        plan = _Plan(
            in_year(system, int(call.period[:4])), call.situation, [rows[place] for place in places]
        )
        return type(kind.__name__, (kind, _Forcing), {"plan": plan})

    situations = [call.situation] * len(rows)
    return simulate(system, situations, call.variables, call.period, extend=extend)


@attrs.define(eq=False, slots=False)
class _Variant:
    """One set of changed parameters, and the copies that are under it."""

    root: Any
    changes: laws.Histories
    copies: list[int]

    @cached_property
    def tree(self) -> Any:
        return laws.changed_tree(self.root, self.changes)


class _Plan:
    """The what-ifs, by the step and by the parameter that they touch."""

    def __init__(self, system: Any, situation: Situation, rows: Sequence[Row]) -> None:
        self.situation, self.count = situation, len(rows)
        self.tree = system.parameters
        self.forced: dict[str, list[tuple[int, ForcedStep]]] = defaultdict(list)
        under: dict[Law, list[int]] = defaultdict(list)
        for copy, row in enumerate(rows):
            under[row.law].append(copy)
            # The narrower of two that overlap comes later, and wins.
            for step in sorted(row.steps, key=lambda s: (len(s.period), s.place is not None)):
                self.forced[step.variable].append((copy, step))
                # Some formulas read the input that the engine moves this one to.
                if step.variable in MOVED:
                    self.forced[MOVED[step.variable]].append((copy, step))
        self.variants: dict[str, set[_Variant]] = defaultdict(set)
        for law, copies in under.items():
            variant = _Variant(self.tree, laws.histories(system, law), copies)
            for path in variant.changes:
                for name in ("", *laws.lineage(path)):
                    self.variants[name].add(variant)

    def touching(self, paths: Iterable[str]) -> set[_Variant]:
        return {variant for path in paths for variant in self.variants.get(path, ())}


class _Forcing(SwitchedSimulation):
    plan: _Plan
    #: What a branch sets to ask its own question, such as the tax if itemizing.
    branch_choices: frozenset[str] = frozenset()

    def __init__(self, system: Any, _situation: Situation, year: int) -> None:
        super().__init__(system, self.plan.situation, year)
        multiply(self, self.plan.count)

    def set_input(self, variable_name: str, period: Any, value: Any) -> None:
        if getattr(self, "parent_branch", None) is not None:
            self.branch_choices |= {variable_name}
        super().set_input(variable_name, period, value)

    def _calculate(self, variable_name: str, period: Any = None) -> Any:
        values = super()._calculate(variable_name, period)
        if variable_name not in self.plan.forced or variable_name in self.branch_choices:
            return values
        variable = self.tax_benefit_system.variables[variable_name]
        # The engine works out any other period from these.
        if variable.definition_period not in (period.unit, "eternity"):
            return values
        values = values.copy()
        by_copy = np.asarray(values).reshape(self.plan.count, -1)
        periods = (str(period), str(period.start.year))
        for copy, step in self.plan.forced[variable_name]:
            if step.period in periods or variable.definition_period == "eternity":
                _overwrite(by_copy[copy], variable, step)
        if (variable_name, period) in self._fast_cache:
            self._fast_cache[variable_name, period] = values
        return values

    def _run_formula(self, variable: Any, population: Any, period: Any) -> Any:
        run = super()._run_formula
        if not self.plan.variants:
            return run(variable, population, period)
        reads = ParameterReads()
        values = run_step(run, variable, population, period, self.plan.tree, reads)
        variants = self.plan.touching(reads.found)
        if values is None or not variants:
            return values
        values = self._cast_formula_result(values, variable).copy()
        by_copy = np.asarray(values).reshape(self.plan.count, -1)
        for variant in variants:
            other = run_step(run, variable, population, period, variant.tree)
            other = np.asarray(self._cast_formula_result(other, variable))
            by_copy[variant.copies] = other.reshape(self.plan.count, -1)[variant.copies]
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
