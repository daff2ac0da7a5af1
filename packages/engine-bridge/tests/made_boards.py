"""A two-household board, written by hand, for tests that need no engine."""

import copy
import csv
import io
import json

SCENARIOS = {
    "a_single": {
        "state": "TX",
        "year": 2026,
        "adults": [
            {
                "name": "head",
                "age": 40,
                "employment_income": 52000.6,
                "inputs": {"is_tax_unit_head": True, "hours_worked_last_week": 37.5},
            }
        ],
        "children": [],
    },
    "b_family": {
        "state": "CA",
        "year": 2026,
        "adults": [
            {"name": "head", "age": 35, "employment_income": 30000, "inputs": {}},
            {"name": "dependent1", "age": 70, "employment_income": 0, "inputs": {}},
            {"name": "spouse", "age": 33, "employment_income": 0, "inputs": {}},
        ],
        "children": [{"name": "child1", "age": 2, "employment_income": 0, "inputs": {}}],
        "tax_unit_inputs": {"first_home_mortgage_balance": 90000},
        "spm_unit_inputs": {"receives_housing_assistance": True},
        "household_inputs": {"household_vehicles_value": 4000},
    },
}
SCENARIOS["b_family"]["adults"][0]["inputs"]["is_tax_unit_head"] = True
SCENARIOS["b_family"]["adults"][2]["inputs"]["is_tax_unit_spouse"] = True

REFERENCES = [
    ["a_single", "payroll_tax", "3978.05"],
    ["a_single", "head_medicaid_eligible", "0"],
    ["b_family", "snap", "1234.5"],
    ["b_family", "head_head_start_eligible", "0"],
    ["b_family", "child1_early_head_start_eligible", "1"],
]


def scenarios():
    return copy.deepcopy(SCENARIOS)


def table(header, rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue()


def scenarios_table(households, **dialect):
    rows = [[name, json.dumps(scenario)] for name, scenario in households.items()]
    return table(["scenario_id", "scenario_json"], rows, **dialect)


def references_table(rows=REFERENCES, **dialect):
    return table(["scenario_id", "variable", "value"], rows, **dialect)


def make_board(folder, files=None, *, households=SCENARIOS, references=REFERENCES):
    """Write the board. `files` adds or replaces files: bytes, text, or a value to save as JSON."""
    folder.mkdir(parents=True, exist_ok=True)
    contents = {
        "scenarios.csv": scenarios_table(households),
        "reference_outputs.csv": references_table(references),
    } | (files or {})
    for name, content in contents.items():
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def exclusions(*rows):
    keys = ("scenario_id", "variable", "reason_code")
    return {"exclusions": [dict(zip(keys, row, strict=True)) for row in rows]}


def weights(**groups):
    return {"countries": {"us": {"weights": {"household": groups}}}}
