"""`pilot run` through the real SDKs to the stand-in, on the arm that needs no engine."""

import json
import re
import shutil

import pytest
from filelock import FileLock
from made_runs import IDS, REFERENCES, make_board, make_record, make_run

from contracts import list_prices, load_card
from contracts.simulation import Fault, StandIn

MODELS = ("gpt-6-sol", "claude-opus-5.5", "gemini-4-argon")


def stored(directory, pattern):
    return [json.loads(path.read_text()) for path in sorted(directory.glob(pattern))]


@pytest.mark.parametrize("model", MODELS)
def test_a_run_is_stored_and_scored(pilot, run_arguments, right_answer, tmp_path, model):
    """Records, manifest and summary agree with the bill, hold no key, and score without --board."""
    run = tmp_path / "run"
    with StandIn(right_answer) as server:
        result = pilot(*run_arguments(model=model), env=server.env)

    assert (result.code, server.rejections) == (0, [])
    records = stored(run, "households/*.json")
    assert [(r["scenario_id"], r["model"], r["arm"]) for r in records] == [
        (id, model, "none") for id in IDS
    ]
    assert all(record["predictions"] == REFERENCES for record in records)
    (manifest,), (summary,) = stored(run, "manifest-*"), stored(run, "run-summary-*")
    assert (manifest["format"], manifest["label"], manifest["budget_usd"]) == (1, model, 50)
    billed = sum(bill.cost_usd(list_prices(load_card(model))) for bill in server.bills)
    assert summary["spent_usd"] == pytest.approx(billed)
    assert summary["statuses"] == {"complete": 4}
    key = server.env["OPENAI_API_KEY"].encode()
    assert not [path for path in run.rglob("*") if path.is_file() and key in path.read_bytes()]
    score = json.loads(pilot("score", "--out-dir", run, "--json").out)
    assert score["summary"][-1]["weighted_exact"] == 1


@pytest.mark.parametrize("model", MODELS)
def test_the_boards_prompt_is_sent_as_it_is(pilot, run_arguments, right_answer, tmp_path, model):
    """Each contract gets its own prompt, byte for byte."""
    prompts = [
        {"scenario_id": id, "tool": f" é {id}\r\n", "json": f"\t{id} {{}}\n\n"} for id in IDS
    ]
    (tmp_path / "board/prompts.jsonl").write_text("\n".join(map(json.dumps, prompts)))
    with StandIn(right_answer) as server:
        pilot(*run_arguments(model=model), env=server.env)

    contract = load_card(model).contract
    assert sorted(r.prompt for r in server.requests) == [each[contract] for each in prompts]
    assert stored(tmp_path / "run", "households/*")[0]["prompt_source"] == "board"


def test_a_smoke_grows_into_the_whole_run(pilot, run_arguments, right_answer, tmp_path):
    """No household is paid for twice, and a lost record comes back from the journal."""
    with StandIn(right_answer) as server:
        pilot(*run_arguments("--scenarios", "h3", "h2,h3"), env=server.env)
        record = tmp_path / "run/households/h2.json"
        before = record.read_bytes()
        record.unlink()
        assert len(server.requests) == 2
        result = pilot(*run_arguments("--json"), env=server.env)

    assert (result.code, len(server.requests), record.read_bytes()) == (0, 4, before)
    costs = [each["totals"]["cost_usd"] for each in stored(tmp_path / "run", "households/*")]
    assert json.loads(result.out)["spent_usd"] == pytest.approx(sum(costs))


def test_a_small_budget_names_one_that_goes_on(pilot, run_arguments, right_answer):
    """Nothing is sent that the budget cannot cover, and the printed budget does go on."""
    with StandIn(right_answer) as server:
        stopped = pilot(*run_arguments(budget_usd=0.01), env=server.env)
        assert (stopped.code, server.requests) == (3, [])
        needed = re.search(r"--budget-usd ([\d.]+)", stopped.out)[1]
        pilot(*run_arguments(budget_usd=needed), env=server.env)
    assert server.requests


def test_a_bad_key_stops_the_run_and_loses_nothing(pilot, run_arguments, right_answer):
    """One request shows it, the key is not repeated, and the same command then finishes."""
    with StandIn(lambda _: Fault("bad_key")) as server:
        stopped = pilot(*run_arguments(workers=1), env=server.env)
    assert (stopped.code, len(server.requests)) == (3, 1)
    assert server.env["OPENAI_API_KEY"] not in stopped.out + stopped.err
    with StandIn(right_answer) as server:
        assert pilot(*run_arguments(), env=server.env).code == 0


def test_a_dry_run_sends_and_writes_nothing(pilot, run_arguments, right_answer, tmp_path):
    """It needs no key, and shows the very requests that the run then sends."""
    ahead = json.loads(pilot(*run_arguments("--dry-run", "--json")).out)
    assert not (tmp_path / "run").exists()
    assert 0 < ahead["likely_usd"] < ahead["worst_usd"]
    with StandIn(right_answer) as server:
        pilot(*run_arguments(workers=1), env=server.env)
    assert [request.body for request in server.requests] == list(ahead["first_requests"].values())


def test_a_rehearsal_is_marked_and_never_mixed_with_a_real_run(pilot, run_arguments, tmp_path):
    """--simulate needs no key and marks what it stores."""
    result = pilot(*run_arguments("--simulate"))
    assert (result.code, "simulated" in result.out) == (0, True)
    assert all(each["simulated"] for each in stored(tmp_path / "run", "**/*.json"))
    real = pilot(*run_arguments(), env={"OPENAI_API_KEY": "k"})
    assert (real.code, "holds a run of gpt-6-sol (simulated)" in real.err) == (2, True)


def test_a_run_and_its_board_can_move_together(pilot, run_arguments, tmp_path):
    """The manifest finds the board from the run's new place."""
    pilot(*run_arguments("--simulate"))
    (tmp_path / "moved").mkdir()
    for name in ("run", "board"):
        shutil.move(tmp_path / name, tmp_path / "moved")
    assert pilot("score", "--out-dir", tmp_path / "moved/run").code == 0


def _edited_board(tmp_path):
    return make_board(tmp_path / "other", references=REFERENCES | {"snap": 5.0})


def _broken_board(tmp_path):
    board = make_board(tmp_path / "broken")
    (board / "reference_outputs.csv").unlink()
    return board


def _policybench_run(tmp_path):
    return make_run(tmp_path / "theirs", [make_record("h1")])


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("model", "gpt-7", "Unknown model 'gpt-7'"),
        ("scenarios", "h9", "no scenario"),
        ("board", _broken_board, "reference_outputs.csv"),
        ("board", _edited_board, "another board"),
        ("model", "gemini-4-argon", "holds a run of gpt-6-sol, not gemini-4-argon"),
        ("arm", "pe", "holds a run of gpt-6-sol, not gpt-6-sol+pe-tool"),
        ("out_dir", lambda tmp_path: tmp_path / "board/runs", "inside the board"),
        ("out_dir", lambda tmp_path: tmp_path / "board", "inside the board"),
        ("out_dir", _policybench_run, "would overwrite them"),
        ("budget_usd", "nan", "--budget-usd must be"),
        ("limit", "0", "--limit"),
    ],
)
def test_what_is_wrong_is_said_before_any_request(
    pilot, run_arguments, right_answer, tmp_path, flag, value, cause
):
    """One line names the cause."""
    with StandIn(right_answer) as server:
        pilot(*run_arguments(limit=1), env=server.env)
        given = value(tmp_path) if callable(value) else value
        result = pilot(*run_arguments(**{flag: given}), env=server.env)
    assert (result.code, len(server.requests), result.err.count("\n")) == (2, 1, 1)
    assert cause in result.err


def test_a_missing_key_is_named(pilot, run_arguments, tmp_path):
    """It is found before anything is written."""
    result = pilot(*run_arguments(model="claude-opus-5.5"))
    assert (result.code, "ANTHROPIC_API_KEY" in result.err) == (2, True)
    assert not (tmp_path / "run").exists()


def test_a_second_run_on_one_directory_is_refused(pilot, run_arguments, right_answer, tmp_path):
    """It sends nothing and leaves no manifest."""
    with FileLock(tmp_path / "run/.lock"), StandIn(right_answer) as server:
        result = pilot(*run_arguments(), env=server.env)
    assert (result.code, server.requests, stored(tmp_path / "run", "*.json")) == (2, [], [])
    assert "Another start is writing" in result.err
