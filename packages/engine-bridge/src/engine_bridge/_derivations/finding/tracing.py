"""A Simulation that notes what each step reads, and can run a step again on altered readings.

Runs only in the engine's processes. What happens in a branch is not noted: the step that
branches, such as the tax if itemizing, stands as a leaf.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np
from policyengine_core import periods

from engine_bridge._calls.variables import Situation
from engine_bridge._engine.parameters.switches import SwitchedSimulation
from engine_bridge._engine.parameters.watching import ParameterReads, run_step


class Node(NamedTuple):
    variable: str
    year: int


#: For some nodes, what becomes of their values as a step reads them.
Alterations = Mapping[Node, Callable[[Any], Any]]


@attrs.frozen
class Reading:
    values: Any
    for_a_month: bool


@attrs.define
class Run:
    """One calculation of a variable, for its own month or year."""

    variable: Any
    period: Any
    values: Any = None
    readings: dict[Node, Reading] = attrs.field(factory=dict)
    parameters: ParameterReads = attrs.field(factory=ParameterReads)
    #: False for an input, and for a step that is defined for nobody here.
    computed: bool = False


class TracedSimulation(SwitchedSimulation):
    def __init__(self, system: Any, situation: Situation, year: int) -> None:
        self.runs: dict[Node, dict[Any, Run]] = {}
        self._open: list[Run | None] = []
        self._alterations: Alterations = {}
        super().__init__(system, situation, year)

    def again(self, run: Run, alterations: Alterations, tree: Any = None) -> Any:
        """What the run's formula gives on altered readings, or under another parameter tree."""
        population = self.get_variable_population(run.variable.name)
        tree = self.tax_benefit_system.parameters if tree is None else tree
        self._alterations, self._open = alterations, [None]
        try:
            values = run_step(super()._run_formula, run.variable, population, run.period, tree)
            return np.array(self._cast_formula_result(values, run.variable))
        finally:
            self._alterations, self._open = {}, []

    def calculate(self, name: str, period: Any = None, map_to: Any = None, **options: Any) -> Any:
        values = self._read(super().calculate, name, period, **options)
        if map_to is None:
            return values
        return self.map_result(values, self.tax_benefit_system.variables[name].entity.key, map_to)

    def calculate_add(self, name: str, period: Any = None, **options: Any) -> Any:
        return self._read(super().calculate_add, name, period, **options)

    def calculate_divide(self, name: str, period: Any = None, **options: Any) -> Any:
        return self._read(super().calculate_divide, name, period, **options)

    def _read(self, calculate: Callable[..., Any], name: str, period: Any, **options: Any) -> Any:
        if self.branch_name != "default" or not self._open:
            return calculate(name, period, **options)
        reader, depth = self._open[-1], len(self._open)
        self._open.append(None)
        try:
            values = calculate(name, period, **options)
        finally:
            self._open.pop()
        when = periods.period(period)
        node = self.node(name, when)
        if reader is not None:
            reader.readings.setdefault(node, Reading(values.copy(), when.unit == "month"))
        elif depth == 1:
            # A copy, because some formulas write into what they read.
            return self._alterations.get(node, lambda same: same)(values.copy())
        return values

    def node(self, name: str, period: Any) -> Node:
        eternal = self.tax_benefit_system.variables[name].definition_period == "eternity"
        return Node(name, 0 if eternal else period.start.year)

    def _calculate(self, name: str, period: Any = None) -> Any:
        variable = self.tax_benefit_system.variables.get(name)
        if self.branch_name != "default" or variable is None:
            return super()._calculate(name, period)
        is_own_period = variable.definition_period in (period.unit, "eternity")
        run = Run(variable, period) if is_own_period else None
        self._open.append(run)
        try:
            values = super()._calculate(name, period)
        finally:
            self._open.pop()
        if run is not None:
            run.values = values.copy()
            self.runs.setdefault(self.node(name, period), {}).setdefault(period, run)
        return values

    def _run_formula(self, variable: Any, population: Any, period: Any) -> Any:
        run = self._open[-1] if self.branch_name == "default" else None
        if run is None:
            return super()._run_formula(variable, population, period)
        tree = self.tax_benefit_system.parameters
        values = run_step(super()._run_formula, variable, population, period, tree, run.parameters)
        run.computed = values is not None
        return values
