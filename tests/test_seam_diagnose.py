"""Diagnosis on the real engine."""

import copy
import csv
import json
import re
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest

import engine_bridge
from diagnose import attribute_miss, diagnose_record, hits, read_record
from engine_bridge import Calculator, read_board

pytestmark = pytest.mark.engine

README = Path(__file__).parents[1] / "packages" / "diagnose" / "README.md"
FEDERAL = "federal_income_tax_before_refundable_credits"
STATE = "state_income_tax_before_refundable_credits"


def test_the_published_misses(pilot, shared, tmp_path):
    """PolicyBench's six misses get their known diagnoses, and each witness gives the reference."""
    cases, board, run = shared / "cases" / "misses", shared / "board", tmp_path / "run"
    (run / "households").mkdir(parents=True)
    for path in (cases / "gpt-6-sol" / "households").iterdir():
        shutil.copyfile(path, run / "households" / path.name)
    assert pilot("diagnose", "--out-dir", run, "--board", board).code == 0
    with (run / "misses.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {
        (row["scenario_id"], row["variable"]): (row["category"], json.loads(row["minimal_repairs"]))
        for row in rows
    } == {
        (miss["scenario_id"], miss["variable"]): (miss["category"], miss.get("minimal_repairs"))
        for miss in json.loads((cases / "expected.json").read_bytes())
    }
    assert [row["read_instead"] for row in rows if row["read_instead"] != "null"] == [
        "state_income_tax"
    ]

    results = pilot("calc", run / "witnesses.jsonl", "--board", board).out.splitlines()
    repaired = [row for row in rows if row["category"] == "wrong_input_mapping"]
    assert len(results) == len(repaired) == 5
    for row in repaired:
        (result,) = json.loads(results[int(row["witness_line"]) - 1])["results"].values()
        assert hits(sum(result["values"].values()), float(row["reference"]))
        assert row["search_complete"] == "True"


@pytest.fixture(scope="module")
def board(sample_board):
    return read_board(sample_board)


@pytest.fixture(scope="module")
def calculator(board):
    with Calculator.for_board(board) as opened:
        yield opened


def test_the_readme_example_prints_what_it_shows(calculator, tmp_path, monkeypatch, capsys):
    """The example on the real engine runs as it is written."""
    blocks = r"```python\n([^`]*)```\s*```text\n([^`]*)```"
    code, shown = re.findall(blocks, README.read_text(encoding="utf-8"), re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    # Lends the example this module's calculator, which saves loading a second engine.
    monkeypatch.setattr(engine_bridge.Calculator, "for_board", lambda _: nullcontext(calculator))
    exec(code, {})
    assert capsys.readouterr().out == shown


def as_a_model_writes(household):
    situation = copy.deepcopy(dict(household.situation))
    for rows in situation.values():
        for row in rows.values():
            for variable in household.hidden_inputs:
                row.pop(variable, None)
    return situation


def home_of(situation):
    return next(iter(situation["households"].values()))


def leave_out_a_child(situation):
    del situation["people"]["child2"]
    situation["marital_units"] = {
        "couple": {"members": ["head", "spouse"]},
        "own": {"members": ["child1"]},
    }
    for group in ("tax_units", "spm_units", "families", "households"):
        next(iter(situation[group].values()))["members"].remove("child2")


def leave_out_the_state(situation):
    del home_of(situation)["state_code"]


def name_the_state_and_drop_wages(situation):
    home_of(situation)["state_name"] = home_of(situation).pop("state_code")
    del situation["people"]["spouse"]["employment_income"]


def override_income(situation):
    next(iter(situation["tax_units"].values()))["adjusted_gross_income"] = 90_000


@pytest.mark.parametrize(
    ("mistake", "key", "difference"),
    [
        (leave_out_a_child, FEDERAL, "child2"),
        (leave_out_the_state, STATE, "household.state_code"),
        (name_the_state_and_drop_wages, STATE, "spouse.employment_income"),
        (override_income, FEDERAL, "tax_unit.adjusted_gross_income"),
    ],
)
def test_one_mistake_is_the_only_difference(board, calculator, mistake, key, difference):
    """What the real engine infers or defaults to is not held against the model."""
    household = board.household("sample_02")
    situation = as_a_model_writes(household)
    mistake(situation)
    found = attribute_miss(situation, household, key, calculator)
    assert [d.name for d in found.differences if not d.hidden] == [difference]
    assert (found.minimal_repairs, found.search_complete) == ([[difference]], True)


def test_a_miss_names_what_the_engine_misread(board, calculator):
    """Wages keyed by month miss in arm `pe`. The short ZIP code is harmless, and goes unsaid."""
    household = board.household("sample_01")
    situation = copy.deepcopy(household.situation)
    monthly = {f"2026-{month:02}": 63_400 / 12 for month in range(1, 13)}
    situation["people"]["head"]["employment_income"] = monthly
    situation["households"]["household"]["zip_code"] = "8500"
    arguments = json.dumps({"situation": situation, "variables": ["spm_unit_payroll_tax"]})
    result = calculator.call(arguments)
    (answer,) = result["results"]["spm_unit_payroll_tax"]["values"].values()
    call = {"name": "calculate_household", "arguments": arguments, "result": result}
    record = {
        "scenario_id": household.id,
        "model": "m",
        "status": "complete",
        "variables": list(household.references),
        "predictions": {**household.references, "payroll_tax": answer},
        "turns": [{"index": 0, "calls": [call]}],
    }
    (miss,) = diagnose_record(read_record(record), household, calculator).misses
    (misreading,) = miss.calls.misreadings
    assert "employment_income of head is yearly" in misreading
    assert miss.explanation.endswith(misreading)
