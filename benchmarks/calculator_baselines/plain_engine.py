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


if __name__ == "__main__":
    job = json.load(sys.stdin)
    start = time.perf_counter()
    load(job["conventions"])
    measured = {"import": {"seconds": time.perf_counter() - start}}
    for group, situations in job["groups"].items():
        start = time.perf_counter()
        values = [simulate(each, job["variables"], job["period"]) for each in situations]
        measured[group] = {"seconds": time.perf_counter() - start, "values": values}
    print(json.dumps(measured))
