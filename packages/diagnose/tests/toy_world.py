"""A small engine with the real one's habits, and households and records to go with it."""

import json
from types import SimpleNamespace

import attrs

from diagnose import read_record

YEAR = "2026"
TABLES = {
    "person": "people",
    "tax_unit": "tax_units",
    "spm_unit": "spm_units",
    "household": "households",
}


class Simulation:
    """As in the real engine, one member's input gives the others a default, not the formula."""

    def __init__(self, engine, situation):
        self.engine, self.situation, self.read = engine, situation, set()
        self.people = list(situation["people"])

    def rows(self, variable):
        return self.situation[TABLES[self.engine.entities.get(variable, "person")]]

    def get(self, variable, member=None):
        self.read.add(variable)
        rows = self.rows(variable)
        member = next(iter(rows)) if member is None else member
        given = rows[member].get(variable, {})
        if YEAR in given:
            return given[YEAR]
        if months := [value for when, value in given.items() if when.startswith(f"{YEAR}-")]:
            return sum(months)
        formula = self.engine.formulas.get(variable)
        if formula and not any(variable in row for row in rows.values()):
            return formula(self, member)
        return self.engine.defaults.get(variable, 0)

    def total(self, variable, unit=None):
        people = self.situation["tax_units"][unit]["members"] if unit else self.people
        return sum(self.get(variable, name) for name in people)


class Engine:
    """Every variable is a person's, but for those in `entities`."""

    def __init__(self, formulas, entities=None, defaults=None, units=None):
        self.formulas, self.defaults, self.units = formulas, defaults or {}, units or {}
        self.entities = {"tax": "tax_unit", **(entities or {})}
        self.evaluated = self.batches = 0

    def _run(self, situation, variables):
        simulation, values = Simulation(self, situation), {}
        for variable in variables:
            try:
                values[variable] = {
                    m: simulation.get(variable, m) for m in simulation.rows(variable)
                }
            except ZeroDivisionError:
                continue
        return SimpleNamespace(values=values, read=simulation.read)

    def evaluate(self, situations, variables):
        self.evaluated += len(situations)
        self.batches += 1
        return [self._run(situation, variables) for situation in situations]

    def reads(self, situations, variables):
        return [self._run(situation, variables).read for situation in situations]

    def variable(self, name):
        return SimpleNamespace(
            entity=self.entities.get(name, "person"),
            computed=name in self.formulas,
            unit=self.units.get(name),
        )


def taxing(formula, **options):
    """An engine whose `tax` is a function of a lookup of the unit's total of any variable."""
    return Engine({"tax": lambda s, unit: formula(lambda v: s.total(v, unit))}, **options)


@attrs.frozen
class Output:
    key: str
    variables: tuple
    binary: bool = False
    person: str | None = None

    def read(self, values, person=None):
        found = next((values[variable] for variable in self.variables if variable in values), None)
        if found is None:
            return None
        if self.person:
            value = found.get(person or self.person)
            return None if value is None else float(value)
        return float(sum(found.values()))


def household(situation, references, *, outputs=(), hidden=(), excluded=()):
    """An output that is not given is the sum of the variable of its name."""
    given = {output.key: output for output in outputs}
    return SimpleNamespace(
        year=int(YEAR),
        situation=situation,
        references=references,
        outputs=[given.get(key, Output(key, (key,))) for key in references],
        excluded=excluded,
        hidden_inputs=hidden,
    )


def alone(**facts):
    return {"people": {"head": facts}}


def call(situation, results, *, period=YEAR, entity="tax_unit"):
    """A successful calculation. A bare number in `results` is the value of a lone unit."""
    arguments = {"situation": json.dumps(situation), "variables": list(results), "period": period}
    returned = {
        variable: {
            "entity": "person" if isinstance(values, dict) else entity,
            "period": period,
            "values": values if isinstance(values, dict) else {"unit": values},
        }
        for variable, values in results.items()
    }
    return {
        "name": "calculate_household",
        "arguments": json.dumps(arguments),
        "result": {"results": returned},
    }


FAILED = {"name": "calculate_household", "arguments": "{", "result": {"error": "validation"}}


def record(predictions, *calls, **fields):
    turns = [{"index": index, "calls": [one]} for index, one in enumerate(calls)]
    return read_record(
        {"scenario_id": "s1", "status": "complete", "predictions": predictions, "turns": turns}
        | fields
    )
