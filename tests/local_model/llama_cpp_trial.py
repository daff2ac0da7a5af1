"""The adapters against a server that we did not write: `uv run nox -s llama`.

The model is tiny and answers badly. What must be right is the records, usage and statuses, so they
are held against the server's own counters. The file's name keeps it out of the default tests.
LLAMA_MODEL is the file that smollm_gguf.py wrote; LLAMA_SERVER is the program, if not on the PATH.
"""

import asyncio
import json
import os
import re
import socket
import subprocess
import time
from contextlib import suppress
from urllib.request import urlopen

import pytest
from attrs import evolve

from contracts import Limits, Provider, Question, Task, Tool, load_card, run_tasks
from contracts.simulation import Call, Reply, StandIn

BUDGET, CEILING, WINDOW = 16, 24, 4096
ROOMY = {"output_budget": 128, "output_ceiling": 128}
CARD = """
name = "smollm2"
api = "{api}"
base_url = "{url}"
store = false
output_budget = {budget}
output_ceiling = {ceiling}
timeout_seconds = 900

[prices]
input = 1
cache_read = 0.25
output = 2
"""
SHORT = Task("short", "What is the capital of France?", [Question("answer")])


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        os.environ.get("LLAMA_SERVER", "llama-server"),
        *("--model", os.environ["LLAMA_MODEL"], "--alias", "smollm2", "--temp", "0"),
        *("--host", "127.0.0.1", "--port", str(port), "--offline", "--metrics"),
        *("--ctx-size", str(WINDOW), "--parallel", "1", "--threads", "1"),
    ]
    log = tmp_path_factory.mktemp("llama") / "server.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            url = f"http://127.0.0.1:{port}"
            assert comes_up(url, process), log.read_text()
            yield url
        finally:
            process.kill()


def comes_up(url, process):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), urlopen(f"{url}/health"):
            return True
        time.sleep(0.2)
    return False


@pytest.fixture(params=["chat", "responses", "messages"])
def card_file(request, server, tmp_path):
    url = server if request.param == "messages" else f"{server}/v1"
    path = tmp_path / "card.toml"
    path.write_text(CARD.format(api=request.param, url=url, budget=BUDGET, ceiling=CEILING))
    return path


@pytest.fixture
def counted(server):
    """The tokens that the server has processed, not from its cache, and written in this test."""

    def so_far():
        with urlopen(f"{server}/metrics") as response:
            counters = dict(re.findall(r"^llamacpp:(\w+) (.+)", response.read().decode(), re.M))
        return int(counters["prompt_tokens_total"]), int(counters["tokens_predicted_total"])

    before = so_far()
    return lambda: tuple(now - then for now, then in zip(so_far(), before, strict=True))


def converse(card, task, **limits):
    return asyncio.run(run_tasks(card, [task], budget_usd=1, limits=Limits(**limits)))


def assert_usage_is_the_servers(record, counted):
    totals = record["totals"]
    read, written = totals["cached_prompt_tokens"], totals["completion_tokens"]
    fresh = totals["prompt_tokens"] - read
    assert (fresh, written) == counted()
    assert totals["cost_usd"] == pytest.approx((fresh + 0.25 * read + 2 * written) / 1e6)
    assert not any(turn["cost_estimated"] for turn in record["turns"])


def test_a_household(pilot, sample_board, card_file, counted, tmp_path):
    """No answer fits in so few tokens: it is tried at the ceiling, then recorded as truncated."""
    out_dir = tmp_path / "run"
    result = pilot(
        *("run", "--board", sample_board, "--scenarios", "sample_01"),
        *("--model", card_file, "--out-dir", out_dir),
    )
    assert result.code == 0, result.err
    record = json.loads((out_dir / "households" / "sample_01.json").read_text())
    assert (record["model"], record["status"], record["predictions"]) == (
        "smollm2",
        "truncated",
        None,
    )
    discarded, last = record["turns"][-2:]
    assert discarded["truncated_and_retried"]
    assert (discarded["completion_tokens"], last["completion_tokens"]) == (BUDGET, CEILING)
    assert last["prompt_tokens"] == discarded["prompt_tokens"]
    assert last["cached_prompt_tokens"] > 0
    assert_usage_is_the_servers(record, counted)
    assert pilot("score", "--out-dir", out_dir).code == 0


def test_a_reply_in_words_is_nudged(card_file, counted):
    """The server ignores the forced tool; its own reply is replayed to it, with a nudge."""
    card = evolve(load_card(card_file), **ROOMY)
    record = converse(card, SHORT, turns=2).transcripts[0].to_record()
    first, second = record["turns"]
    assert (first["finish_reason"], first["calls"]) == ("stop", [])
    assert "Paris" in first["content"]
    assert second["prompt_tokens"] > first["prompt_tokens"] + first["completion_tokens"]
    assert record["status"] == (
        "truncated" if second["completion_tokens"] == ROOMY["output_ceiling"] else "turn_limit"
    )
    assert_usage_is_the_servers(record, counted)


def test_a_prompt_past_the_window(card_file, counted):
    """The model has said nothing, so the run stops with the field to lower, at no cost."""
    result = converse(load_card(card_file), evolve(SHORT, prompt="word " * WINDOW))
    assert (result.transcripts[0].status, result.spent_usd) == ("provider_error", 0)
    assert "Lower output_budget" in result.stopped
    assert counted() == (0, 0)


def test_tool_results_reach_the_model(card_file):
    """This model calls no tool, so the stand-in makes the call and the server gets what follows."""

    async def look_up(arguments):
        return {"notes": "word " * 100}

    async def send(body):
        async with Provider(card) as provider:
            return await provider.send(body)

    card = load_card(card_file)
    task = evolve(SHORT, tools=[Tool("look_up", "Look it up.", {"type": "object"}, look_up)])
    with StandIn([Reply(calls=[Call("look_up", {"q": "France"})]), Reply()]) as stand_in:
        converse(stand_in.card(card), task, turns=2)
    first, second = (asyncio.run(send(request.raw)) for request in stand_in.requests)
    assert (first.status, second.status) == (200, 200), second.body
    assert input_tokens(second) > input_tokens(first) + 100


def input_tokens(exchange):
    usage = json.loads(exchange.body)["usage"]
    names = ("prompt_tokens", "input_tokens", "cache_read_input_tokens")
    return sum(usage.get(name, 0) for name in names)


@pytest.mark.parametrize("card_file", ["chat"], indirect=True)
def test_a_grammar_in_extra_gives_a_complete_answer(card_file, counted):
    """A card's extra fields reach the server, and an answer in its text is read."""
    grammar = r'root ::= "{\"answer\": \"value = " [1-9] "\"}"'
    card = evolve(load_card(card_file), contract="json", extra={"grammar": grammar})
    record = converse(card, SHORT).transcripts[0].to_record()
    assert record["status"] == "complete"
    assert record["turns"][-1]["content"].endswith(f'{record["predictions"]["answer"]:.0f}"}}')
    assert_usage_is_the_servers(record, counted)


@pytest.mark.parametrize("card_file", ["responses"], indirect=True)
def test_the_server_cannot_chain(card_file):
    """The run stops, and the message says what to put in the card."""
    result = converse(evolve(load_card(card_file), store=True, **ROOMY), SHORT)
    assert "store = false" in result.stopped
    assert result.remaining == ("short",)
