"""`pilot run` with the real calculator."""

import json
import shutil
from pathlib import Path

import pytest

from contracts.simulation import Call, Reply, StandIn
from engine_bridge import read_board

pytestmark = pytest.mark.engine


@pytest.mark.parametrize("model", ["gpt-6-sol", "claude-opus-5.5", "gemini-4-argon"])
def test_the_real_board_from_run_to_diagnosis(pilot, shared, tmp_path, model):
    """All 100 households, and misses only where the simulated model was dealt a mistake."""
    from pilot._run.simulation.mistakes import deal_mistakes

    where = ("--out-dir", tmp_path)
    board = ("--board", shared / "board")
    assert pilot("run", "--simulate", "--model", model, "--workers", 100, *board, *where).code == 0
    score = json.loads(pilot("score", "--json", *where).out)
    assert (score["households"], score["scored_outputs"]) == (100, 1935)
    misses = json.loads(pilot("diagnose", "--json", *where).out)["misses"]
    assert len(misses) == 1935 - score["unweighted_hits"]["arm2"] > 0
    dealt = deal_mistakes(read_board(shared / "board"), model)
    assert {miss["scenario_id"] for miss in misses} <= dealt.keys()


def test_drift_is_refused_before_any_request(pilot, sample_board, tmp_path):
    """--allow-drift runs anyway, and the score then says so."""
    board = shutil.copytree(sample_board, tmp_path / "board")
    references = board / "reference_outputs.csv"
    rows = references.read_text().splitlines()
    edited = ["sample_01,snap,999" if row.startswith("sample_01,snap,") else row for row in rows]
    references.write_text("\n".join(edited))
    run = ("run", "--board", board, "--model", "gpt-6-sol", "--limit", 1)
    where = ("--out-dir", tmp_path / "run")
    with StandIn([]) as server:
        refused = pilot(*run, *where, env=server.env)
    assert (refused.code, server.requests, "snap of sample_01" in refused.err) == (2, [], True)
    assert pilot(*run, *where, "--allow-drift", "--simulate").code == 0
    assert "--allow-drift" in pilot("score", *where).out


@pytest.mark.parametrize(("arm", "helped"), [("pe", False), ("pe-hints", True)])
def test_only_the_hints_arm_is_helped(pilot, tmp_path, arm, helped):
    """Arm pe has one calculator and bare results, so that its scores compare."""
    situation = {"people": {"you": {"age": 40, "interest_income": 900}}}
    calls = [
        Call("calculate_household", {"situation": situation, "variables": ["income_tax"]}),
        Call("find_variables", {"query": "food stamps"}),
    ]
    run = ("run", "--board", "sample", "--model", "gpt-6-sol", "--limit", 1, "--arm", arm)
    with StandIn([Reply(calls=calls), Reply(finish="refusal")]) as server:
        assert pilot(*run, "--out-dir", tmp_path, env=server.env).code == 0
    first, second = server.requests
    calculation, search = second.results
    assert "results" in calculation
    signs = ("find_variables" in first.tools, "hints" in calculation, "error" not in search)
    assert signs == (helped, helped, helped)
    label = json.loads(pilot("score", "--out-dir", tmp_path, "--json").out)["label"]
    assert label == ("gpt-6-sol+pe-hints" if helped else "gpt-6-sol+pe-tool")


def test_the_example_study_runs_as_it_is(pilot, tmp_path):
    """Its own arm tells the model of its two turns, and holds the model to them."""
    example = Path(__file__).parents[1] / "examples" / "does-the-tool-help.toml"
    result = pilot("study", "run", example, "--out-dir", tmp_path, "--simulate", "--json")
    assert (result.code, json.loads(result.out)["conversations"]) == (0, 72), result.err
    for arm, turns in (("pe", 8), ("two-turns", 2)):
        paths = tmp_path.glob(f"cells/*/{arm}/1/households/*.json")
        records = [json.loads(path.read_text()) for path in paths]
        assert all(f"up to {turns} turns" in each["messages"][0]["content"] for each in records)
        assert 0 < max(each["tool_turns"] for each in records) <= turns
