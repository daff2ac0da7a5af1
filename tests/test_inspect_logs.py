"""Logs that Inspect AI wrote with its mock model are scored. Run these with the extra `inspect`."""

import json
import runpy
from pathlib import Path

import pytest
from made_runs import REFERENCES, make_board

from contracts import read_answers
from diagnose import RunError, read_predictions

inspect_ai = pytest.importorskip("inspect_ai")
pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[1] / "examples/inspect_task.py"


def answer(**changed):
    outputs = {
        k: {"value": v, "explanation": f"value = {v}"} for k, v in (REFERENCES | changed).items()
    }
    return json.dumps({"outputs": outputs})


@pytest.fixture
def board(tmp_path):
    return make_board(tmp_path / "board")


def write_log(board, replies, monkeypatch, **options):
    """The example's task on the mock model, which gives the `replies` in turn."""
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    monkeypatch.setenv("XDG_DATA_HOME", str(board.parent / "inspect"))
    waiting = iter(replies)

    def reply(*_):
        text, stop = each if isinstance(each := next(waiting), tuple) else (each, "stop")
        if text is None:
            raise RuntimeError("the server is down")
        output = ModelOutput.from_content("model", text, stop_reason=stop)
        # With a usage of its own, the mock does not fetch a tokenizer.
        output.usage = ModelUsage(input_tokens=70, input_tokens_cache_read=30, output_tokens=20)
        return output

    (log,) = inspect_ai.eval(
        runpy.run_path(str(EXAMPLE))["households"](str(board)),
        model=get_model("mockllm/model", custom_outputs=reply, memoize=False),
        log_dir=str(board.parent / "logs"),
        display="none",
        max_samples=1,
        fail_on_error=False,
        **options,
    )
    return Path(log.location)


def test_epochs_are_repeats_with_their_usage(board, tmp_path, monkeypatch, pilot):
    """The draft in the reasoning is not the answer, and the second epoch has one wrong."""
    reasoned = f"<think>{answer(snap=1)}</think>{answer()}"
    log = write_log(board, [reasoned] * 7 + [answer(snap=0)], monkeypatch, epochs=2)
    out = tmp_path / "scored"
    found = json.loads(pilot("score", out, "--board", board, "--predictions", log, "--json").out)
    assert [(row["repeat"], row["weighted_exact"]) for row in found["summary"]] == [
        ("1", 1),
        ("2", 0.875),
    ]
    assert found["simulated"]
    (entrant,) = json.loads(pilot("compare", out, "--json").out)["entrants"]
    assert (entrant["weighted_exact"], len(entrant["runs"])) == (0.9375, 2)
    usage = json.loads((Path(entrant["runs"][0]["directory"]) / "score.json").read_text())["usage"]
    assert usage["arm2_prompt_tokens"]["total"] == 400
    assert usage["arm2_cached_prompt_tokens"]["total"] == 120


@pytest.mark.parametrize("form", ["eval", "json"])
def test_only_the_models_own_failures_are_misses(board, monkeypatch, form):
    replies = [None, ("No.", "content_filter"), (f"Perhaps {answer()} or", "max_tokens"), "Hello."]
    log = write_log(board, replies, monkeypatch, log_format=form)
    (run,) = read_predictions(log, board, read_answers=read_answers)
    assert [r.status for r in run.records] == [
        "provider_error",
        "refused",
        "truncated",
        "incomplete",
    ]
    assert "the server is down" in run.records[0].error
    assert {value for own in run.answers.values() for value in own.values()} == {None}


def test_a_damaged_log_is_refused(board, tmp_path):
    (tmp_path / "a.eval").write_text("PK")
    with pytest.raises(RunError, match="cannot be read as a log"):
        read_predictions(tmp_path / "a.eval", board, read_answers=read_answers)
