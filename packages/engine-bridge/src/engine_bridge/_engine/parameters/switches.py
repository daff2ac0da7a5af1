"""The formulas that the law's switches call for in a year. Used only in the engine's processes.

Some parameters, most of them under `gov.contrib`, are switches: when one is on, the engine puts
other formulas in. It reads them once for all years, some as of 2024 and others over the five years
from then, so a switch is missed or taken early unless it happens to begin in 2024. Here the system
keeps the formulas of current law, and each year gets those that its own switches call for.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import attrs
from policyengine_core.tracers.tracing_parameter_node_at_instant import TracingParameterNode
from policyengine_us import Simulation
from policyengine_us.reforms import create_structural_reforms_from_parameters
from policyengine_us.spm import share_spm_policy
from policyengine_us.tools.parameters import FIRST_MODELED_YEAR

from engine_bridge._calls.variables import Situation
from engine_bridge._engine.parameters import laws
from engine_bridge._engine.parameters.watching import ParameterReads

_RESPONSES = ("gov.simulation.labor_supply_responses", "gov.simulation.capital_gains_responses")
_ELASTICITY = re.compile(r"elasticit(?!.*[._]age_)")


class UnfitLaw(ValueError):
    """The law has a parameter whose effect cannot be calculated rightly."""

    def __init__(self, path: str, why: str) -> None:
        super().__init__(f"{path} {why}")
        self.path = path


class SwitchedSimulation(Simulation):  # type: ignore[misc]
    """The engine's Simulation, with the formulas of the year that it is asked about."""

    def __init__(self, system: Any, situation: Situation, year: int) -> None:
        super().__init__(tax_benefit_system=in_year(system, year), situation=situation)

    def apply_reform(self, _reform: object) -> None:
        """Ignores the formulas that the constructor chooses as of 2024."""


def in_year(system: Any, year: int) -> Any:
    """The system with the formulas of that year. Raises `UnfitLaw`."""
    if year not in system.by_year:
        reform, switches = _read_switches(system, year)
        for path, leaf in _changed(system, switches):
            if _changes_during(leaf, year):
                raise UnfitLaw(
                    path,
                    f"changes during {year}, and the engine chooses its formulas by it for a whole "
                    "year. Let it change on 1 January",
                )
        for path, leaf in _changed(system, _RESPONSES):
            if _ELASTICITY.search(path) and leaf(f"{year}-01-01"):
                raise UnfitLaw(
                    path, "asks how people respond to a reform, which the calculator leaves out"
                )
        switched = share_spm_policy(system)
        switched.apply_reform_set(reform or ())
        system.by_year[year] = switched
    return system.by_year[year]


def switch_paths(system: Any, year: int) -> set[str]:
    """The parameters, and folders of them, on which `in_year` depends."""
    return {*_read_switches(system, year)[1], *_RESPONSES}


def _read_switches(system: Any, year: int) -> tuple[Any, list[str]]:
    # The engine gives every switch a value only from its first year on.
    day, reads = f"{max(year, FIRST_MODELED_YEAR)}-01-01", ParameterReads()
    parameters = _OnOneDay(TracingParameterNode(system.parameters, reads, "default"), day)
    return create_structural_reforms_from_parameters(parameters, day), list(reads.found)


@attrs.frozen
class _OnOneDay:
    """A parameter or a folder that gives its values of one day, whichever day is asked for."""

    _node: Any
    _day: str

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._node, name)
        return _OnOneDay(found, self._day) if isinstance(found, TracingParameterNode) else found

    def __call__(self, _day: object) -> Any:
        return self._node(self._day)


def _changed(system: Any, folders: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """The parameters there that a reform, a convention or a what-if has set."""
    for folder in folders:
        with suppress(LookupError):
            found = laws.leaves(laws.find(system.parameters, folder), folder)
            yield from ((path, leaf) for path, leaf in found if leaf.modified)


def _changes_during(leaf: Any, year: int) -> bool:
    days = (each.instant_str for each in leaf.values_list if each.instant_str[:4] == str(year))
    return any(leaf(day) != leaf(f"{year}-01-01") for day in days)
