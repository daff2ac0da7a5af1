"""Functions that the tests run in a calculator's worker, through `Calculator._in_engine`."""

import os
import time
from pathlib import Path

import numpy as np

from engine_bridge._batching.formulas import source_hash, suspects


def alone(system, situation, variables, period):
    """The definition of right: the engine's own Simulation of this one situation."""
    from policyengine_core.enums import EnumArray
    from policyengine_us import Simulation

    simulation = Simulation(tax_benefit_system=system, situation=situation)
    arrays = {name: simulation.calculate(name, period) for name in variables}
    return {
        name: (
            array.decode_to_str() if isinstance(array, EnumArray) else np.asarray(array)
        ).tolist()
        for name, array in arrays.items()
    }


def naively(system, situations, variables, period):
    """One Simulation of all the situations, with no regard to the rule."""
    from engine_bridge._batching.simulate import _merged

    return alone(system, _merged(situations), variables, period)


def is_restored(system):
    """Whether the parameters came from the snapshot."""
    return any("_packed" in vars(each) for each in system.parameters.get_descendants())


def parameter_metadata(system):
    return {str(each.name): repr(each.metadata) for each in system.parameters.get_descendants()}


def values_with_and_without_conventions(system, path, days):
    both = system.parameters.get_child(path), system.before_conventions[path]
    return [[parameter(day) for day in days] for parameter in both]


def suspects_in_use(system):
    formulas = (f for variable in system.variables.values() for f in variable.formulas.values())
    return {source_hash(suspect) for formula in formulas for suspect in suspects(formula)}


def lineage(_system):
    """The ids of the worker and of the process that it came from."""
    return os.getpid(), os.getppid()


def announce_and_spin(_system, file):
    Path(file).write_text(f"{os.getpid()} {os.getppid()}\n")
    while True:
        time.sleep(1)
