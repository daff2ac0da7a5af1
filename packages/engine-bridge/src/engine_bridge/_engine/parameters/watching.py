"""Runs one step under a chosen parameter tree, and tells which parameters it read."""

from collections.abc import Callable
from typing import Any

import attrs
from policyengine_core.tracers.tracing_parameter_node_at_instant import TracingParameterNode


@attrs.define
class ParameterReads:
    """What core's tracing view asks of a tracer. A path stands for everything below it."""

    #: The date and the value of each path's first reading.
    found: dict[str, tuple[str, Any]] = attrs.field(factory=dict)

    def record_parameter_access(self, path: str, date: str, _branch: str, value: Any) -> None:
        self.found.setdefault(path, (str(date), value))


def run_step(
    run_formula: Callable[[Any, Any, Any], Any],
    variable: Any,
    population: Any,
    period: Any,
    tree: Any,
    reads: ParameterReads | None = None,
) -> Any:
    """What the engine's `run_formula` would give if `tree` were its parameters."""
    formula = variable.get_formula(period)
    if formula is not None:
        if formula.__code__.co_argcount == 2:
            return formula(population, period)
        view = tree if reads is None else TracingParameterNode(tree, reads, "default")
        return formula(population, period, view)
    # A total may name a parameter among its terms, or take its terms from one.
    system = population.simulation.tax_benefit_system
    if reads is not None:
        for terms in (variable.adds, variable.subtracts):
            for term in [terms] if isinstance(terms, str) else terms or ():
                if term not in system.variables:
                    reads.record_parameter_access(term, period.start, "default", None)
    usual, system.parameters = system.parameters, tree
    try:
        return run_formula(variable, population, period)
    finally:
        system.parameters = usual


def choices(variable: Any) -> Any:
    """The enum of a variable that is a choice, or else None."""
    return getattr(variable, "possible_values", None)


def as_list(values: Any) -> list[Any]:
    """An array of the engine's as plain values, with a choice as its name."""
    if options := choices(values):
        # The engine's own decoding compares the whole array with each of thousands of counties.
        names = {each.index: each.name for each in options}
        return [names.get(index, "unknown") for index in values.tolist()]
    return [each if isinstance(each, int | float) else str(each) for each in values.tolist()]
