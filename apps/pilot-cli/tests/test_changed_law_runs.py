"""Runs on a board with a change of law. Nothing here loads the engine."""

import json

import pytest
from made_runs import IDS, make_board

from engine_bridge import Calculator, read_board
from pilot._run.arm_file import load_arm
from pilot._run.arms import ARMS, build_tasks

STATEMENT = "Change of law: a cut"
CHANGE = {"path": "gov.a", "table": "gov.a", "label": "A", "unit": "/1", "old": 0.2, "new": 0.1}
LAW = {"name": "a cut", "description": "", "year": 2026, "changes": [CHANGE]}


@pytest.fixture
def board(tmp_path):
    folder = make_board(tmp_path / "changed")
    stored = {"law": LAW | {"statement": STATEMENT}, "old_references": {}}
    (folder / "law.json").write_text(json.dumps(stored))
    return read_board(folder)


def first_task(board, arm):
    with Calculator.for_board(board) as calculator:
        return build_tasks(board, board.households, "tool", arm, calculator, None)[0]


def test_every_arm_states_the_change(board, tmp_path):
    """An arm with prompts of its own too."""
    lines = (json.dumps({"scenario_id": id, "tool": "Guess.", "json": "Guess."}) for id in IDS)
    (tmp_path / "own.jsonl").write_text("\n".join(lines))
    (tmp_path / "own.toml").write_text('prompts = "own.jsonl"')
    own = load_arm("own.toml", tmp_path)
    assert first_task(board, own).prompt == f"{STATEMENT}\n\nGuess."
    assert all(first_task(board, arm).prompt.count(STATEMENT) == 1 for arm in ARMS.values())


def test_a_model_is_told_which_law_its_calculator_has(board):
    current, lagging = (first_task(board, ARMS[name]) for name in ("pe", "pe-old-law"))
    assert "already applies the change" in current.notice
    assert "does not know of the change" in lagging.notice
    offered = [
        ["parameters" in t.parameters["properties"] for t in e.tools] for e in (current, lagging)
    ]
    assert offered == [[False], [True, False]]
    assert first_task(board, ARMS["none"]).notice == ""


def test_the_old_law_needs_a_new_one(pilot, run_arguments):
    result = pilot(*run_arguments("--simulate", arm="pe-old-law"))
    assert result.code == 2
    assert "needs a board with a change of law" in result.err
