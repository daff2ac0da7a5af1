"""The engine's Simulation, for one situation and for several. Runs only in its processes."""

import linecache
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from types import FrameType
from typing import Any

import numpy as np

from engine_bridge._batching.forcing import Forcing
from engine_bridge._batching.formulas import read_formula
from engine_bridge._batching.sharing import input_periods
from engine_bridge._calls.variables import PEOPLE, Situation
from engine_bridge._engine.parameters.switches import SwitchedSimulation

_KNOWN = ("policyengine_core", "engine_bridge")


class NeedsSolitude(BaseException):
    """Not an Exception, because the engine catches those and carries on."""

    def __init__(self, *binding: str) -> None:
        #: Inputs such that the situations could share if they agreed on setting them.
        self.binding = frozenset(binding)


class Recording(SwitchedSimulation):
    """The engine's own Simulation, noting what it reads. Its branches share the note."""

    reads: set[str]

    def _calculate(self, variable_name: str, period: Any = None) -> Any:
        self.reads.add(variable_name)
        return super()._calculate(variable_name, period)

    def _run_formula(self, variable: Any, population: Any, period: Any) -> Any:
        if formula := variable.get_formula(period):
            self.reads.update(read_formula(formula).mentions)
        return super()._run_formula(variable, population, period)


def _guarded(name: str) -> property:
    """An attribute of the Simulation that tells which inputs were set."""

    def get(simulation: "Shared") -> Any:
        if name not in vars(simulation):
            raise AttributeError(name)
        simulation.refuse_uneven(sys._getframe(1))
        return vars(simulation)[name]

    return property(get, lambda simulation, value: vars(simulation).update({name: value}))


class Shared(Recording):
    """Keeps formulas from seeing other situations, as `sharing` explains."""

    person_ids: Any = None
    marital_unit_counts: Any = None
    #: The inputs that some of the situations set and others do not.
    uneven: frozenset[str] = frozenset()
    #: The suspects that failed their trial.
    refused: Collection[str] = ()
    #: For each suspect on trial that has run, the variables that called it, with a period each.
    on_trial: dict[str, dict[str, str]]

    input_variables = _guarded("input_variables")
    _user_input_keys = _guarded("_user_input_keys")

    def separate(self, situations: Sequence[Situation], refused: Collection[str]) -> None:
        sizes = [len(situation[PEOPLE]) for situation in situations]
        self.person_ids = np.concatenate([np.arange(size) for size in sizes])
        self.marital_unit_counts = np.repeat([len(s["marital_units"]) for s in situations], sizes)
        distinct = {id(situation): situation for situation in situations}.values()
        setters = Counter(name for situation in distinct for name in input_periods(situation))
        self.uneven = frozenset(name for name, count in setters.items() if count < len(distinct))
        # In another year than the catalogue's, a switch may give an input a formula.
        variables = self.tax_benefit_system.variables
        if computed := [name for name in self.uneven if not variables[name].is_input_variable()]:
            raise NeedsSolitude(*computed)
        self.refused, self.on_trial = refused, defaultdict(dict)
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
        if variable.requires_computation_after:
            raise NeedsSolitude
        if formula := variable.get_formula(period):
            reading = read_formula(formula)
            if not reading.shareable or not reading.on_trial.isdisjoint(self.refused):
                raise NeedsSolitude
            for suspect in reading.on_trial:
                self.on_trial[suspect].setdefault(variable.name, str(period))
            if variable.name == "person_id" and "arange" in formula.__code__.co_names:
                return self.person_ids
        return super()._run_formula(variable, population, period)

    def get_holder(self, variable_name: str) -> Any:
        if variable_name in self.uneven:
            self.refuse_uneven(sys._getframe(1))
        return super().get_holder(variable_name)

    def refuse_uneven(self, frame: FrameType | None) -> None:
        """Stops a formula that asks whether an input was set, where the situations differ in that.

        The engine's helpers for this search all the inputs, so the name asked about shows only in
        their arguments, or in the line that asks. What core asks is covered by `sharing`'s rule.
        """
        asking = []
        while self.uneven and frame and not frame.f_globals.get("__name__", "").startswith(_KNOWN):
            asking.append(frame)
            frame = frame.f_back
        if asking and frame and frame.f_code.co_name == "_run_formula":
            line = linecache.getline(asking[0].f_code.co_filename, asking[0].f_lineno)
            values: list[object] = [*line.replace("'", '"').split('"')]
            for each in asking:
                values += map(each.f_locals.get, each.f_code.co_varnames[: each.f_code.co_argcount])
            if asked := self.uneven & {value for value in values if isinstance(value, str)}:
                raise NeedsSolitude(*asked)

    def get_array(self, variable_name: str, period: Any) -> Any:
        # A dependent is calculated from the head and spouse, so their formulas can only ever
        # find it here as an input.
        if variable_name not in (*self.input_variables, "is_tax_unit_dependent"):
            raise NeedsSolitude
        if variable_name in self.uneven:
            raise NeedsSolitude(variable_name)
        return super().get_array(variable_name, period)

    def delete_arrays(self, *args: Any, **kwargs: Any) -> None:
        raise NeedsSolitude


class LoneWhatIf(Recording, Forcing):
    """One what-if in a Simulation of its own."""


class SharedWhatIfs(Shared, Forcing):
    """Many what-ifs, on one situation or on several."""
