"""Small boards and run directories written by hand, so that results are tested with no engine."""

import contextlib
import csv
import json
from types import SimpleNamespace
from urllib.parse import quote

from engine_bridge import read_board

REFERENCES = {"snap": 1200.0, "payroll_tax": 3000.0, "head_medicaid_eligible": 1.0, "tanf": 50.0}
WEIGHTS = {"snap": 0.5, "payroll_tax": 0.25, "person_medicaid_eligible": 0.25, "tanf": 9}
IDS = ("h1", "h2", "h3", "h4")
HOSTILE = '=cmd()</script><img src=x onerror="window.hacked=1">\x1b[31m\u202e[bold]{{7*7}}'


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def make_board(path, *, ids=IDS, references=REFERENCES, frozen=None, weights=WEIGHTS):
    """Every household has the same references, and tanf is excluded. `frozen` is model m's."""
    path.mkdir(parents=True)
    head = {"name": "head", "age": 30, "employment_income": 20_000, "inputs": {}}
    scenarios = [
        (id, json.dumps({"state": ("TX", "CA")[n % 2], "year": 2026, "adults": [head]}))
        for n, id in enumerate(ids)
    ]
    write_csv(path / "scenarios.csv", [("scenario_id", "scenario_json"), *scenarios])
    rows = [(id, *row) for id in ids for row in references.items()]
    write_csv(path / "reference_outputs.csv", [("scenario_id", "variable", "value"), *rows])
    exclusions = [{"scenario_id": id, "variable": "tanf", "reason_code": "doubt"} for id in ids]
    (path / "reference_exclusions.json").write_text(json.dumps({"exclusions": exclusions}))
    stored = {"countries": {"us": {"weights": {"household": weights}}}}
    (path / "population_weights.json").write_text(json.dumps(stored))
    if frozen:
        rows = [("m", id, *row) for id, own in frozen.items() for row in (references | own).items()]
        write_csv(
            path / "predictions.csv", [("model", "scenario_id", "variable", "prediction"), *rows]
        )
    return path


def calculation(result, **person):
    situation = {"people": {"you": {"age": 30, **person}}}
    arguments = json.dumps({"situation": json.dumps(situation), "variables": ["snap"]})
    return {"name": "calculate_household", "arguments": arguments, "result": result}


def snap_result(value):
    return {"results": {"snap": {"entity": "spm_unit", "period": "2026", "values": {"u": value}}}}


def make_record(id, answers=None, *, calls=(), cost=0.25, **fields):
    """A complete record of model m with the tool, right but for `answers`."""
    predictions = REFERENCES | (answers or {})
    turns = [{"index": n, "calls": [call]} for n, call in enumerate(calls)]
    submit = {"name": "submit_outputs", "arguments": json.dumps({"outputs": predictions})}
    return {
        "scenario_id": id,
        "model": "m",
        "status": "complete",
        "variables": list(REFERENCES),
        "predictions": predictions,
        "explanations": {key: f"So. value = {value}" for key, value in predictions.items()},
        "turns": [*turns, {"index": len(turns), "calls": [submit]}],
        "totals": {"model_turns": len(turns) + 1, "prompt_tokens": 1000, "cost_usd": cost},
        **fields,
    }


def make_run(path, records, *, board=None, **fields):
    """With `board` the run has a manifest; `fields` go into it and into every record."""
    (path / "households").mkdir(parents=True)
    for record in records:
        name = f"{quote(record['scenario_id'], safe='')}.json"
        (path / "households" / name).write_text(json.dumps(record | fields))
    if board:
        location = {
            "identity": read_board(board).identity,
            "path": str(board),
            "relative_path": "-",
        }
        manifest = {"format": 1, "model": "m", "arm": "pe", "label": "m+pe-tool", "board": location}
        content = manifest | {"prompt_source": "board"} | fields
        (path / "manifest-1.json").write_text(json.dumps(content))
    return path


class ToyCalculator(contextlib.nullcontext):
    """An engine that gives the made board's references: SNAP tapers with wages and gifts."""

    def __enter__(self):
        return self

    def evaluate(self, situations, variables):
        return [SimpleNamespace(values=self._values(each, variables)) for each in situations]

    @staticmethod
    def _values(situation, variables):
        people = situation["people"]

        def total(name):
            return sum(sum(person.get(name, {}).values()) for person in people.values())

        known = {
            "snap": {"u": 3200 - (total("employment_income") + total("gifts")) / 10},
            "spm_unit_payroll_tax": {"u": total("employment_income") * 0.15},
            "is_medicaid_eligible": dict.fromkeys(people, True),
        }
        return {name: known[name] for name in variables if name in known}
