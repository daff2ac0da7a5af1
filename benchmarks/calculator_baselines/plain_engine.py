"""The engine as its own manual uses it: a plain import, and one Simulation a household.

Run as a program, it reads a job on standard input and prints each group's time and values.
"""

import json
import sys
import time


def load(conventions: dict) -> None:
    from policyengine_core.reforms import Reform
    from policyengine_us.system import system

    numbers = {
        path: {period: float(value) if value == "inf" else value for period, value in dated.items()}
        for path, dated in conventions.items()
    }
    Reform.from_dict(numbers).apply(system)
    system.modify_parameters(lambda parameters: parameters)


def simulate(situation: dict, variables: list[str], period: str) -> dict[str, list]:
    from policyengine_us import Simulation
    from policyengine_us.system import system

    simulation = Simulation(tax_benefit_system=system, situation=situation)
    return {name: simulation.calculate(name, period).tolist() for name in variables}


def timed(function, *arguments) -> tuple:
    """The seconds by the clock and of CPU, and the result."""
    start, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return (time.perf_counter() - start, time.process_time() - cpu), result


if __name__ == "__main__":
    job = json.load(sys.stdin)
    measured = {"import": timed(load, job["conventions"])[0]}
    for group, situations in job["groups"].items():
        runs = [timed(simulate, each, job["variables"], job["period"]) for each in situations]
        measured[group] = list(zip(*runs, strict=True))
    print(json.dumps(measured))
