"""Functions that the tests run in a calculator's worker, through `Calculator._in_engine`."""

import os
import time
from functools import reduce
from operator import getitem
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from engine_bridge._batching.formulas import suspects
from engine_bridge._engine.code import source_hash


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


def under_a_reform(system, reform, situations, variables, year):
    """The plain engine, told when the reform starts, as its own manual asks."""
    from policyengine_us import Simulation

    start = f"{year}-01-01"
    reformed = system.clone()
    reformed.apply_reform_set(reform)
    simulations = (
        Simulation(tax_benefit_system=reformed, situation=each, start_instant=start)
        for each in situations
    )
    return [{v: each.calculate(v, year).tolist() for v in variables} for each in simulations]


def switches_on(system, years):
    """The years for which the calculator puts in other formulas than the system has."""
    from engine_bridge._engine.parameters.switches import in_year

    def code(one):
        variables = one.variables.items()
        return {n: [v.adds, *(f.__code__ for f in v.formulas.values())] for n, v in variables}

    return [year for year in years if code(in_year(system, year)) != code(system)]


def as_on_windows(system, function, *arguments):
    """`function` with the names of modules as the engine makes them from a Windows path."""
    names = {variable: variable.module_name for variable in system.variables.values()}
    try:
        for variable, name in names.items():
            variable.module_name = name and name.replace(".", "\\")
        return function(system, *arguments)
    finally:
        for variable, name in names.items():
            variable.module_name = name


def derived(system, situation, variable):
    from engine_bridge._derivations.finding.deriving import derive

    return derive(system, situation, [(variable, None)], 2026)


def text_encoding(_system):
    with Path(__file__).open() as file:
        return file.encoding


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
    importer = Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(") ")[2].split()[1]
    Path(file).write_text(f"{os.getpid()} {os.getppid()} {importer}\n")
    while True:
        time.sleep(1)


def counties(system):
    return [(each.name, each.value) for each in system.variables["county"].possible_values]


def shortcuts_taken(system):
    from policyengine_core.parameters import VectorialParameterNodeAtInstant as Table
    from policyengine_core.parameters.operations.uprate_parameters import uprate_parameter
    from policyengine_us.parameters import uprating_extensions

    from engine_bridge._engine.shortcuts import was_read

    county_formula = system.variables["first_county_in_state"].get_formula()
    return {
        "uprating": was_read(uprate_parameter),
        "averages": was_read(uprating_extensions.get_average_for_12_months_ending_august),
        "months": system.parameters._get_at_instant.__module__.startswith("engine_bridge"),
        "tables": Table.__getitem__.__module__.startswith("engine_bridge"),
        "counties": len(county_formula.__globals__["County"]) < 100,
    }


def alike_after_reform(_system, reform):
    """Three amounts of 100 whose index has doubled, as a first start leaves them to a reform."""
    from policyengine_core.parameters import ParameterNode
    from policyengine_core.parameters.operations.uprate_parameters import uprate_parameter

    from engine_bridge._engine.loading import apply_reform
    from engine_bridge._engine.shortcuts import uprating_alike_once

    amount = {"values": {"2025-01-01": 100}, "metadata": {"uprating": "prices"}}
    prices = {"values": {"2025-01-01": 1, "2026-01-01": 2}}
    root = ParameterNode(data={"prices": prices, **dict.fromkeys("abc", amount)})
    uprate = uprating_alike_once(uprate_parameter)
    for name in "abc":
        uprate(root.children[name], root, {})
    toy = SimpleNamespace(parameters=root, apply_reform_set=lambda each: each.apply(toy))
    apply_reform(toy, reform)
    return {name: root.children[name]("2026-01-01") for name in "abc"}


def tables_by_month(system, folder):
    """Each number beneath the folder in each month: as formulas get it, and as it stands."""
    from engine_bridge._engine.parameters.laws import find, leaves

    days = [f"2026-{month:02}-01" for month in range(1, 13)]
    numbers = [
        (p, leaf) for p, leaf in leaves(find(system.parameters, folder), folder) if "[" not in p
    ]
    numbers = [(path, leaf) for path, leaf in numbers if leaf(days[0]) is not None]
    return (
        [
            [reduce(getitem, p.split("."), system.parameters(day)) for day in days]
            for p, _ in numbers
        ],
        [[leaf(day) for day in days] for _, leaf in numbers],
    )


def squares_on_two_cores(_system):
    """The squares, how many processes made them, and the squares where the copy fails."""
    from engine_bridge._engine.forks import on_two_cores

    worker = os.getpid()
    squares, makers = zip(*on_two_cores(lambda n: (n * n, os.getpid()), range(5)), strict=True)
    failing = on_two_cores(lambda n: n * n // (os.getpid() == worker), range(5))
    return list(squares), len(set(makers)), failing
