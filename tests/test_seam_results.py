"""Scoring reads the board's keys and the calculator's words, and imports neither."""

import json

import pytest
from made_runs import make_board, make_record, make_run

from diagnose import score
from engine_bridge import Calculator, read_board


@pytest.mark.parametrize("which", ["sample_board", "shared"])
def test_the_scorer_groups_outputs_as_the_board_does(request, which):
    """An output in a group of its own would weigh nothing, with no error."""
    path = request.getfixturevalue(which)
    board = read_board(path / "board" if which == "shared" else path)
    references = {household.id: household.references for household in board.households}
    halves = {
        id: {key: value + 0.5 for key, value in own.items()} for id, own in references.items()
    }
    rows = score(references, halves, board.weights).rows
    assert {(row.scenario_id, row.variable): (row.program, not row.credit) for row in rows} == {
        (household.id, output.key): (output.group, output.binary)
        for household in board.households
        for output in household.outputs
    }


def test_the_calculators_problems_are_counted_by_kind(tmp_path, pilot):
    """A change of its wording must not quietly turn them all into "other"."""
    person = {"wages": 1, "state_code": "CA", "age": "old", "employment_income": {"last year": 1}}
    situation = {"people": {"you": person}, "tax_units": {"unit": {"members": ["you", "me"]}}}
    asked = [json.dumps({"situation": situation, "variables": ["snap"]}), "{"]
    with Calculator() as calculator:
        calls = [
            {"name": "calculate_household", "arguments": each, "result": calculator.call(each)}
            for each in asked
        ]
    board = make_board(tmp_path / "board")
    run = make_run(tmp_path / "run", [make_record("h1", calls=calls)], board=board)
    use = json.loads(pilot("score", "--out-dir", run, "--json").out)["tool_use"]
    assert use["validation_problems_by_kind"] == {
        "unknown variable": 1,
        "variable on the wrong entity": 1,
        "wrong value type": 1,
        "bad period": 1,
        "unit membership": 1,
        "malformed JSON": 1,
    }
    assert use["most_common_unknown_names"] == {"wages": 1}
    assert use["most_common_misplaced_variables"] == {"state_code": 1}
