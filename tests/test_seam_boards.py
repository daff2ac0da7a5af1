"""`diagnose` and the bridge each read a board's folder, and these cases hold them together."""

import gzip
import json
from pathlib import Path

import pytest
from made_runs import IDS, make_board, write_csv
from openpyxl import Workbook

import diagnose
import engine_bridge
from diagnose._sources.numbers import read_numbers
from diagnose._sources.table import read_table
from engine_bridge._board.storage import numbers, tables

PROMPTS = {id: {"tool": f"{id}, by tool", "json": f"{id}, as JSON"} for id in IDS}
OWN = {"eitc": {"type": "amount"}, "person_is_poor": {"type": "yes_or_no", "variable": ["a", "b"]}}


def seen_in(board, model="m"):
    def prompts(household):
        return [board.prompt(household, each).text for each in ("tool", "json")]

    has_prompts = any((board.path / name).exists() for name in ("prompts.jsonl", "data.json.gz"))
    return {
        "identity": board.identity,
        "weights": dict(board.weights),
        "law": board.law and (board.law.name, board.law.statement),
        "ancestors": [(each.identity, each.references, each.accepted) for each in board.ancestors],
        "models": [name.casefold() for name in board.prediction_models],
        "frozen": (board.predictions(model), board.prediction_errors(model)),
        "households": [
            (
                each.id,
                [(output.key, output.binary, output.group) for output in each.outputs],
                list(each.references.items()),
                (each.excluded, each.accepted, each.old_references),
                has_prompts and prompts(each),
            )
            for each in board.households
        ],
    }


def write_json(path, content):
    path.write_text(json.dumps(content))


def with_prompts(folder):
    lines = (json.dumps({"scenario_id": id, **own}) for id, own in PROMPTS.items())
    (folder / "prompts.jsonl").write_text("\n".join(lines))


def with_published_prompts(folder):
    data = {
        "countries": {"us": {"scenarios": {id: {"prompt": own} for id, own in PROMPTS.items()}}}
    }
    (folder / "data.json.gz").write_bytes(gzip.compress(json.dumps(data).encode()))


def with_frozen_answers(folder):
    rows = [("M", "H1", "snap", "$1,200.50", ""), ("m", "h1", "head_medicaid_eligible", "yes", "")]
    rows += [("m", "h2", "snap", "", "timeout"), ("m", "h2", "payroll_tax", "NaN", "")]
    header = ("model", "scenario_id", "variable", "prediction", "error")
    write_csv(folder / "predictions.csv", [header, *rows])


def with_own_outputs(folder):
    write_json(folder / "outputs.json", OWN)
    with (folder / "reference_outputs.csv").open("a") as file:
        file.write("h1,head_is_poor,TRUE\nh1,eitc,10.004\nh2,premium_tax_credit,5\nh2,ssi,-0.0\n")
    (folder / "population_weights.json").unlink()


def with_types_that_an_import_guessed(folder):
    guessed = {"type": "amount", "personal": False}
    entries = dict.fromkeys(("free_school_meals", "head_start", "eitc"), guessed)
    write_json(folder / "outputs.json", entries | {"ctc": guessed | {"confirmed": True}})
    with (folder / "reference_outputs.csv").open("a") as file:
        file.write("h1,free_school_meals,0\nh1,head_start,1\nh1,eitc,0\nh1,ctc,1\n")
    (folder / "population_weights.json").unlink()


def with_a_family(folder):
    inputs = {"hours_worked_last_week": 40, "partnership_se_income": 5, "is_tax_unit_spouse": True}
    adults = [
        {"name": "z", "age": 30.0, "employment_income": 0, "inputs": inputs},
        {"name": "head", "age": 31, "employment_income": 1, "inputs": {"is_tax_unit_head": True}},
    ]
    family = {"state": " ca", "year": 2026, "adults": adults}
    family["children"] = [{"name": "child", "age": 3, "employment_income": 0}]
    family["tax_unit_inputs"] = {"takes_up_eitc": False, "first_home_mortgage_interest": 1}
    rows = [(id, json.dumps(family)) for id in IDS]
    write_csv(folder / "scenarios.csv", [("scenario_id", "scenario_json"), *rows])
    write_json(folder / "conventions.json", {"a.b": {"2026-01-01.2026-12-31": " Inf"}})
    upgrade = {"kind": "engine_upgrade", "engine_version": "policyengine-us 2.41.0"}
    write_json(folder / "reference_outputs.csv.meta.json", {"revisions": [upgrade]})


def with_a_law(folder):
    with_prompts(folder)
    law = {"name": "More", "description": "", "year": 2026, "statement": "More.", "changes": []}
    write_json(folder / "law.json", {"law": law, "old_references": {"h1": {"snap": 9, "ssi": 1}}})


def with_a_ruling(folder):
    ruled = {"scenario_id": "h1", "variable": "snap", "decision": "either", "ruling": "r"}
    ruled |= {"reason": "Unsaid.", "stated": 1200.0, "value": 900.004, "what_if": {}}
    ruled |= {"decided_on": "2026-01-01", "binary": False, "scored": True}
    ruling = {"name": "r", "reason": "Unsaid.", "decision": "either", "set": {"rent": 1}}
    write_json(folder / "rulings.json", {"rulings": [ruling], "references": [ruled]})


@pytest.mark.parametrize(
    "change",
    [
        Path.exists,
        with_prompts,
        with_published_prompts,
        with_frozen_answers,
        with_own_outputs,
        with_types_that_an_import_guessed,
        with_a_family,
        with_a_law,
        with_a_ruling,
    ],
)
def test_both_read_the_same_board(tmp_path, change):
    change(folder := make_board(tmp_path / "board"))
    assert seen_in(diagnose.read_board(folder)) == seen_in(engine_bridge.read_board(folder))


@pytest.mark.parametrize("name", ["board", "cases/may/today", "cases/may/published"])
def test_both_read_policybenchs_boards(shared, name):
    ours, theirs = diagnose.read_board(shared / name), engine_bridge.read_board(shared / name)
    model = next(iter(theirs.prediction_models), "m")
    assert seen_in(ours, model) == seen_in(theirs, model)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("reference_outputs.csv", "h1,head_medicaid_eligible,1.0", "h1,head_medicaid_eligible,2"),
        ("reference_outputs.csv", "h2,snap", "h1,snap"),
        ("reference_outputs.csv", "h2,snap", "h9,snap"),
        ("reference_outputs.csv", "1200.0", "1"),
        ("reference_exclusions.json", "tanf", "ssi"),
        ("population_weights.json", "snap", "snpa"),
        ("population_weights.json", "0.5", "-1"),
        ("scenarios.csv", "adults", "people"),
    ],
)
def test_both_refuse_the_same_damage(tmp_path, name, old, new):
    path = make_board(tmp_path / "board") / name
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(engine_bridge.BoardError):
        engine_bridge.read_board(path.parent)
    with pytest.raises(diagnose.RunError):
        diagnose.read_board(path.parent)


def test_both_read_the_same_workbook(tmp_path):
    book = Workbook()
    for row in (["Title"], [], ["Name", "Value"], ["a", 1.234], [7, "1,200.5"], ["c", 1e-7]):
        book.active.append(row)
    book.save(path := tmp_path / "table.xlsx")
    theirs = list(tables.read_rows(path, ("name", "value")))
    ours = read_table(path, ("name", "value"))
    cells = zip(ours["name"], ours["value"], strict=True)
    assert {row.number: row.cells for row in theirs} == dict(zip(ours.numbers, cells, strict=True))
    values = read_numbers(ours, ours["value"])
    assert values == numbers.read_numbers(theirs, [False] * 3) == [1.234, 1200.5, 1e-7]
