"""Scoring reads the board's keys and the calculator's words, and imports neither."""

import json
import re
from pathlib import Path

import pytest
from made_runs import (
    REFERENCES,
    ToyCalculator,
    calculation,
    make_board,
    make_record,
    make_run,
    snap_result,
)

from contracts.simulation import Call, Reply, StandIn
from diagnose import read_run, score_run
from engine_bridge import Calculator, read_board

README = Path(__file__).parents[1] / "packages" / "diagnose" / "README.md"


@pytest.mark.engine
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


def test_the_readme_gives_a_library_user_the_commands_own_numbers(tmp_path, monkeypatch, pilot):
    """Its examples on runs and on a predictions file are executed as they stand."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Calculator, "for_board", lambda *_, **__: ToyCalculator())
    board = make_board(tmp_path / "board")
    calls = [calculation(snap_result(3000), employment_income=2000)]
    with_tool = [make_record("h1", {"snap": 3000}, calls=calls), make_record("h2")]
    without = [make_record("h1", {"snap": 1}), make_record("h2", {"payroll_tax": 1})]
    tool = make_run(tmp_path / "runs/with-tool", with_tool, board=board)
    plain = make_run(tmp_path / "runs/no-tool", without, board=board, arm="none")
    pilot("export", plain, "--output", "predictions.csv")
    on_runs, on_a_file = re.findall(r"```python\n([^`]*)```", README.read_text("utf-8"))[:2]
    assert len(on_runs.splitlines()) <= 10

    def printed(*words):
        return json.loads(pilot(*words, "--json").out)

    def as_json(value):
        return json.loads(json.dumps(value.as_json()))

    exec(on_runs, found := {})
    assert found["scored"].score.mean == 0.75
    assert as_json(found["scored"].summary) == printed("score", tool, "--baseline", plain)
    assert [cause.label for cause in found["causes"]] == ["employment_income given a wrong value"]
    assert found["causes"][0].score_cost == printed("diagnose", tool)["causes"][0]["score_cost"]
    compared = printed("compare", "runs/no-tool", "runs/with-tool")
    assert as_json(found["comparison"]) | {"page": compared["page"]} == compared

    exec(on_a_file, found := {})
    assert found["ranking"] == [(None, "m")], "two households rank nothing"
    assert not found["causes"], "a miss that is not explained is never ranked as a cause"


def test_the_library_and_the_command_hold_a_real_record_to_its_journal(tmp_path, pilot):
    """`diagnose` reads what `contracts` wrote, and is not taken in by an edit either."""
    board, run = make_board(tmp_path / "board"), tmp_path / "run"
    outputs = {key: {"value": 0, "explanation": "None. value = 0"} for key in REFERENCES}
    with StandIn(lambda _: Reply(calls=[Call("submit_outputs", {"outputs": outputs})])) as server:
        flags = ("--board", board, "--model", "gpt-6-sol", "--arm", "none", "--out-dir", run)
        assert pilot("run", *flags, env=server.env).code == 0
    untouched = read_run(run)
    assert (untouched.label, untouched.edited, untouched.unchecked) == ("gpt-6-sol", (), ())

    path = run / "households/h1.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"predictions": REFERENCES}))
    scored, result = score_run(run, read_board(board)), pilot("score", run, "--json")
    assert (scored.score.mean, len(scored.edited)) == (0, 1)
    assert (json.loads(result.out)["summary"][0]["weighted_exact"], result.code) == (0, 1)
