"""Boards that an earlier release wrote wrongly open with this package alone, and mislead nobody."""

import csv
import json

import pytest

from diagnose import (
    RunError,
    compare_runs,
    estimate_power,
    read_board,
    read_predictions,
    score_answers,
    score_models,
    score_run,
)
from diagnose._sources.board import identity

IDS = ("h0", "h1")
FACTS = {
    "state": "OH",
    "year": 2026,
    "adults": [{"name": "head", "age": 40, "employment_income": 0}],
}
IMPORTED = {"type": "amount", "personal": False}


def write(path, content):
    if path.suffix == ".json":
        path.write_text(json.dumps(content))
    else:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(content)
    return path


def make_board(folder, key, values):
    facts = [(id, json.dumps(FACTS)) for id in IDS]
    write(folder / "scenarios.csv", [("scenario_id", "scenario_json"), *facts])
    rows = [(id, key, value) for id, value in zip(IDS, values, strict=True)]
    write(folder / "reference_outputs.csv", [("scenario_id", "variable", "value"), *rows])


@pytest.mark.parametrize(
    ("key", "values", "entry", "score"),
    [
        ("free_school_meals", (0, 1), IMPORTED, 0.5),
        ("free_school_meals", (0, 0), IMPORTED, 0),
        ("head_start", (0, 1), IMPORTED, 0.5),
        # These are money, so an answer of 1 is within $1 of a reference of 0.
        ("head_start", (0, 0), IMPORTED, 1),
        ("free_school_meals", (0, 900), IMPORTED, 0.5),
        ("head_start", (0, 1), IMPORTED | {"confirmed": True}, 1),
        ("head_start", (0, 1), {"type": "amount"}, 1),
    ],
)
def test_a_yes_or_no_that_was_imported_as_an_amount_must_be_exact(
    tmp_path, key, values, entry, score
):
    make_board(tmp_path, key, values)
    write(tmp_path / "outputs.json", {key: {"type": "amount"}})
    known_as = read_board(tmp_path).identity
    write(tmp_path / "outputs.json", {key: entry})
    board = read_board(tmp_path)
    assert score_answers({id: {key: 1} for id in IDS}, board).mean == score
    assert board.identity == known_as


def upgraded(folder, **step):
    """Its payroll tax was 1,530 in h1, and is 1,330. The result is a run of answers to it."""
    make_board(folder, "payroll_tax", (0, 1330))
    bundles = {"us": {"model_version": "2.41.0"}}
    write(folder / "reference_outputs.csv.meta.json", {"policyengine_bundles": bundles})
    asked = [[id, identity.situation_of(FACTS, "us", {}), ["payroll_tax"]] for id in IDS]
    parent = {"identity": "0", "engine_version": "2.41.0", "renamed": {}, "dropped": []}
    parent["references"] = {"h0": {"payroll_tax": 0}, "h1": {"payroll_tax": 1530}}
    lineage = {"questions": identity.digest([asked, {}]), "ancestors": [parent | step]}
    write(folder / "ancestors.json", lineage)
    assert len(read_board(folder).ancestors) == 1
    rows = [("m", id, "payroll_tax", 1330) for id in IDS]
    header = ("model", "scenario_id", "variable", "prediction")
    return read_predictions(write(folder / "answers.csv", [header, *rows]), folder)


def test_references_that_moved_under_the_same_engine_open_but_are_not_scored(tmp_path):
    runs = upgraded(tmp_path)
    for call in (
        lambda: score_run(runs[0], tmp_path),
        lambda: score_models(runs, tmp_path),
        lambda: compare_runs(runs, tmp_path),
        lambda: estimate_power(runs, tmp_path, difference=0.1),
        lambda: score_answers(runs[0].answers, read_board(tmp_path)),
    ):
        with pytest.raises(RunError, match=r"payroll_tax of h1 .* reform .* board upgrade"):
            call()


@pytest.mark.parametrize(
    "step",
    [
        {"engine_version": "1.755.4"},
        {"accepted": {}},
        {"references": {"h1": {"payroll_tax": 1330}}},
    ],
    ids=["another engine", "this release", "nothing moved"],
)
def test_any_other_upgrade_is_scored(tmp_path, step):
    assert score_run(upgraded(tmp_path, **step)[0], tmp_path).score.mean == 0.5
