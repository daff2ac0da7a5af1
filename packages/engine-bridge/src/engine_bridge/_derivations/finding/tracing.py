"""A Simulation that notes what each step reads, and can run a step again on altered readings.

Runs only in the engine's processes. What happens in a branch is not noted: the step that
branches, such as the tax if itemizing, stands as a leaf.
"""

from collections.abc import Callable, Hashable, Mapping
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


@attrs.define
class Run:
    """One calculation of a variable, for its own month or year."""

    variable: Any
    period: Any
    values: Any = None
    #: The values that it first read of each step.
    readings: dict[Node, Any] = attrs.field(factory=dict)
    #: The steps of which those are one month's.
    by_month: set[Node] = attrs.field(factory=set)
    parameters: ParameterReads = attrs.field(factory=ParameterReads)
    #: False for an input, and for a step that is defined for nobody here.
    computed: bool = False
    #: What it has given under each set of alterations, since several people's probes repeat them.
    altered: dict[Hashable, Any] = attrs.field(factory=dict)


class TracedSimulation(SwitchedSimulation):
    def __init__(self, system: Any, situation: Situation, year: int) -> None:
        self.runs: dict[Node, dict[Any, Run]] = {}
        self._open: list[Run | None] = []
        #: Set only while a step is run again.
        self._alterations: Alterations | None = None
        self._known: dict[Hashable, tuple[Node, Any, Any]] = {}
        super().__init__(system, situation, year)

    def again(self, run: Run, alterations: Alterations, tree: Any = None) -> Any:
        """What the run's formula gives on altered readings, or under another parameter tree."""
        population = self.get_variable_population(run.variable.name)
        tree = self.tax_benefit_system.parameters if tree is None else tree
        self._alterations = alterations
        try:
            values = run_step(super()._run_formula, run.variable, population, run.period, tree)
            return np.array(self._cast_formula_result(values, run.variable))
        finally:
            self._alterations = None

    def calculate(self, name: str, period: Any = None, map_to: Any = None, **options: Any) -> Any:
        return self._read(super().calculate, name, period, map_to, options)

    def calculate_add(self, name: str, period: Any = None, **options: Any) -> Any:
        return self._read(super().calculate_add, name, period, None, options)

    def calculate_divide(self, name: str, period: Any = None, **options: Any) -> Any:
        return self._read(super().calculate_divide, name, period, None, options)

    def _read(
        self, calculate: Any, name: str, period: Any, map_to: Any, options: dict[str, Any]
    ) -> Any:
        alterations = self._alterations
        if alterations is None or self.branch_name != "default":
            return self._mapped(name, self._noted(calculate, name, period, options), map_to)
        # A step is run again hundreds of times, and the engine is slow even to repeat itself.
        key = calculate.__name__, name, period, map_to, *options.values()
        if key not in self._known:
            self._alterations = None
            try:
                values = calculate(name, period, **options)
            finally:
                self._alterations = alterations
            self._known[key] = self.node(name, period), values, self._mapped(name, values, map_to)
        node, values, mapped = self._known[key]
        # Copies, because some formulas write into what they read.
        if node in alterations:
            return self._mapped(name, alterations[node](values.copy()), map_to)
        return mapped.copy()

    def _noted(self, calculate: Any, name: str, period: Any, options: dict[str, Any]) -> Any:
        reader = self._open[-1] if self._open and self.branch_name == "default" else None
        if reader is None:
            return calculate(name, period, **options)
        self._open.append(None)
        try:
            values = calculate(name, period, **options)
        finally:
            self._open.pop()
        if (node := self.node(name, period)) not in reader.readings:
            reader.readings[node] = values.copy()
            if periods.period(period).unit == "month":
                reader.by_month.add(node)
        return values

    def _mapped(self, name: str, values: Any, entity: str | None) -> Any:
        if entity is None:
            return values
        return self.map_result(values, self.tax_benefit_system.variables[name].entity.key, entity)

    def node(self, name: str, period: Any) -> Node:
        eternal = self.tax_benefit_system.variables[name].definition_period == "eternity"
        return Node(name, 0 if eternal else periods.period(period).start.year)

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
