"""What is particular to each API, and the nine faults that other harnesses met."""

import json

import pytest
from attrs import evolve
from talking import (
    ANSWERS,
    CHAT,
    GEMINI,
    MESSAGES,
    RESPONSES,
    STATELESS,
    Adder,
    add,
    add_then_answer,
    answer,
    billed,
    make_task,
    on,
    on_every_path,
    outputs,
    play,
    start,
)

from contracts.simulation import Call, Fault, Reply, StandIn


def test_responses_sends_only_what_is_new():
    """Each request names the response before it, and a reply that was left out is skipped."""
    played = play(RESPONSES, [add(), Reply(), add(), answer(RESPONSES)])
    ids = [turn["response_id"] for turn in played.record["turns"]]
    links = [request.body.get("previous_response_id") for request in played.requests]
    assert links == [None, ids[0], ids[0], ids[2]]
    assert [len(request.body["input"]) for request in played.requests] == [1, 1, 2, 1]


def test_stateless_replay_serves_an_account_that_cannot_store():
    """Reasoning items go back whole, and nothing is chained."""
    with StandIn(add_then_answer(STATELESS, 2), can_store=False) as server:
        assert start(server, STATELESS).transcripts[0].status == "complete"
    last = server.requests[-1].body
    assert last["store"] is False and "previous_response_id" not in last
    reasoning = [item for item in last["input"] if item.get("type") == "reasoning"]
    assert len(reasoning) == 2 and all(item["encrypted_content"] for item in reasoning)


def test_an_account_that_cannot_chain_is_told_what_to_do(tmp_path):
    """The run stops, and goes on in mid-conversation once the card says store = false."""
    journal = tmp_path / "journal"
    with StandIn(add_then_answer(RESPONSES), can_store=False) as server:
        assert "store = false" in start(server, RESPONSES, journal=journal).stopped
        assert start(server, STATELESS, journal=journal).remaining == ()
    assert len(server.bills) == 2


@on_every_path
def test_the_system_prompt_and_extra_fields_go_with_every_request(card):
    """Responses would silently drop instructions along a chain."""
    card = evolve(card, system="Be exact.", extra={"metadata": {"user_id": "u"}})
    played = play(card, [add(), answer(card)])
    assert [(r.system, r.body["metadata"]) for r in played.requests] == [
        ("Be exact.", {"user_id": "u"})
    ] * 2


def test_gemini_settings_join_the_output_limit():
    """A card's generationConfig does not displace the limit, and the API version is pinned."""
    thinking = {"thinkingConfig": {"thinkingLevel": "low"}}
    played = play(evolve(GEMINI, extra={"generationConfig": thinking}), [answer(GEMINI)])
    assert played.requests[0].body["generationConfig"] == {**thinking, "maxOutputTokens": 16_384}
    assert played.requests[0].path == "/v1beta/models/gemini-4-argon:generateContent"


def test_gemini_ignores_the_variables_that_would_redirect_it(monkeypatch):
    """The SDK's switches for Vertex and for another API version have no effect."""
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    monkeypatch.setenv("GOOGLE_GENAI_API_VERSION", "v1")
    assert play(GEMINI, [answer(GEMINI)]).requests[0].path.startswith("/v1beta/models/")


def test_chat_takes_the_limit_under_the_name_on_the_card():
    """Compatible servers may know only max_tokens."""
    played = play(evolve(CHAT, max_tokens_field="max_tokens"), [answer(CHAT)])
    assert played.requests[0].body["max_tokens"] == 16_384
    assert "max_completion_tokens" not in played.requests[0].body


@pytest.mark.parametrize("model_id", ["deepseek-reasoner", "gemini-4-argon"])
def test_chat_sends_back_fields_that_it_does_not_know(model_id):
    """These servers reject a call that returns without its reasoning or signature."""
    card = evolve(CHAT, model_id=model_id, contract="json")
    assert play(card, [add(), answer(card)]).status == "complete"


def test_chat_reads_the_calls_and_not_the_finish_reason():
    """A call may end with "stop", lack an id, and carry its arguments as an object."""
    call = {"function": {"name": "add", "arguments": {"a": 5}}}
    choice = {"finish_reason": "stop", "message": {"content": None, "tool_calls": [call]}}
    none = {"finish_reason": "tool_calls", "message": {"content": "Hm.", "tool_calls": []}}
    script = [Fault(status=200, body={"choices": [each]}) for each in (choice, none)]
    played = play(CHAT, [*script, answer(CHAT)])
    assert (played.status, played.requests[-1].results) == ("complete", ({"sum": 5},))


def test_messages_streams_at_the_ceiling_only():
    """A streamed reply's thinking, text, calls and usage are those of an unstreamed one."""
    script = [Reply(finish="length"), add(2, text="Adding.", reasoning_tokens=70), answer(MESSAGES)]
    played = play(MESSAGES, script)
    assert [request.body.get("stream", False) for request in played.requests] == [
        False,
        True,
        False,
    ]
    streamed = played.record["turns"][1]
    assert (streamed["content"], streamed["reasoning_tokens"]) == ("Adding.", 70)
    assert played.requests[2].results == ({"sum": 3}, {"sum": 4})
    assert played.result.spent_usd == pytest.approx(billed(played.server, MESSAGES))


@pytest.mark.parametrize(("kind", "unsettled"), [("cut", True), ("failed", False)])
def test_a_broken_stream_is_tried_again(kind, unsettled):
    """A stream that ends early may be billed; an overload before any output is not."""
    played = play(MESSAGES, [Reply(finish="length"), Fault(kind), answer(MESSAGES)])
    assert played.status == "complete"
    assert [each["unsettled"] for each in played.record["failed_requests"]] == [unsettled]


def test_an_error_in_mid_stream_is_counted_at_its_worst():
    """Output that had begun may be billed, although the error is only an overload."""
    events = [
        {"type": "message_start", "message": {"usage": {"input_tokens": 9}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
    ]
    stream = "".join(
        f"event: {each['type']}\r\ndata: {json.dumps(each)}\r\n\r\n" for each in events
    )
    script = [Reply(finish="length"), Fault(status=200, body=stream), answer(MESSAGES)]
    assert play(MESSAGES, script).record["totals"]["unsettled_cost_usd"] > 2.56


def test_a_forced_tool_on_messages_never_changes_the_tools():
    """Thinking is signed together with them, so a reminder narrows only its words."""
    card = evolve(MESSAGES, contract="tool", model_id="claude-sonnet-4-5")
    first, reminder = play(card, [answer(card, {"total": 3}), answer(card)]).requests
    assert (reminder.forced, reminder.body["tools"]) == ("submit_outputs", first.body["tools"])


@pytest.mark.parametrize(("finish", "status"), [("absent", "complete"), ("blocked", "refused")])
def test_gemini_without_candidates(finish, status):
    """BFCL's fault: the outcome is recorded with its usage, and the next task goes on."""
    script = [Reply(finish=finish, input_tokens=77), answer(GEMINI), answer(GEMINI)]
    played = play(GEMINI, script, [make_task("one"), make_task("two")], workers=1)
    assert [each.status for each in played.result.transcripts] == [status, "complete"]
    assert played.result.spent_usd == pytest.approx(billed(played.server, GEMINI))


def test_malformed_calls_are_retried_billed_and_reported():
    """Inspect's fault: two malformed calls and a good one are three counted requests."""
    played = play(GEMINI, [Reply(finish="malformed")] * 2 + [answer(GEMINI)])
    totals = played.record["totals"]
    assert (played.status, totals["model_turns"], totals["malformed_replies"]) == ("complete", 3, 2)
    assert totals["cost_usd"] == pytest.approx(billed(played.server, GEMINI))
    assert play(GEMINI, lambda request: Reply(finish="malformed")).status == "turn_limit"


@on("responses", "messages", "gemini")
def test_a_reply_that_is_all_reasoning_is_truncated_not_wrong(card):
    """Inspect's fault: an empty answer at the limit must not pass for a score of 0."""
    played = play(card, [Reply(outputs(ANSWERS), reasoning_tokens=200_000)] * 2)
    assert (played.status, played.record["predictions"]) == ("truncated", None)


def test_claude_is_nudged_and_never_forced():
    """Inspect's fault: after text alone, only a user message is added."""
    played = play(evolve(MESSAGES, system="Be exact."), [Reply("Well."), answer(MESSAGES)])
    first, second = (request.body for request in played.requests)
    assert second["tool_choice"] == {"type": "auto"}
    assert (second["tools"], second["system"]) == (first["tools"], first["system"])
    assert [message["role"] for message in second["messages"]] == ["user", "assistant", "user"]


def test_cache_reads_and_thoughts_are_counted():
    """Oasis's fault and llm-gemini's: 200 + 3,800 input, and 1 + 98 output."""
    cached = answer(MESSAGES, input_tokens=4000, cached_tokens=3800, cache_write_tokens=0)
    totals = play(MESSAGES, [cached]).record["totals"]
    assert (totals["prompt_tokens"], totals["cached_prompt_tokens"]) == (4000, 3800)
    totals = play(GEMINI, [answer(GEMINI, reasoning_tokens=98, output_tokens=99)]).record["totals"]
    assert (totals["completion_tokens"], totals["reasoning_tokens"]) == (99, 98)


@on("responses", "stateless", "chat")
@pytest.mark.parametrize(
    ("turns_before", "expected"),
    [(0, [None, "validation", "unknown_function"]), (8, ["not_run"] * 3)],
)
def test_every_call_is_answered(card, turns_before, expected):
    """The Agents SDK's fault: broken JSON and unknown names get errors, before the cap and past."""
    calls = [Call("add", {"a": 1}), Call("add", '{"a": '), Call("subtract")]
    played = play(card, [add()] * turns_before + [Reply(calls=calls), answer(card)])
    assert [result.get("error") for result in played.requests[-1].results[-3:]] == expected


@on("responses", "stateless")
def test_optional_arguments_are_not_filled_in(card):
    """Open WebUI's fault: without strict = false, "b" would arrive as 0."""
    adder = Adder()
    script = [Reply(calls=[Call("add", {"a": 1})]), answer(card)]
    played = play(card, script, [make_task(tool=adder.tool)])
    assert json.loads(adder.asked[0]) == {"a": 1}
    assert [tool["strict"] for tool in played.requests[0].body["tools"]] == [False, False]


def test_gemini_parallel_calls_stay_together():
    """Eino's fault: one model content with its one signature, then one content of responses."""
    _, model, results = play(GEMINI, [add(3), answer(GEMINI)]).requests[1].body["contents"]
    assert ["thoughtSignature" in part for part in model["parts"]] == [True, False, False]
    assert [part["functionResponse"]["id"] for part in results["parts"]] == [
        part["functionCall"]["id"] for part in model["parts"]
    ]


def test_one_cache_breakpoint_moves_along():
    """Kern's fault: six turns of three calls keep one marker, on the last block, and it is hit."""
    task = make_task(prompt="Add 1 and 2. " * 300)
    played = play(MESSAGES, [add(3)] * 6 + [answer(MESSAGES)], [task])
    for request in played.requests:
        assert request.raw.count(b"cache_control") == 1
        assert "cache_control" in request.body["messages"][-1]["content"][-1]
    assert "cache_control" not in json.dumps(played.record)
    turns = played.record["turns"]
    assert turns[-1]["cached_prompt_tokens"] == turns[-2]["prompt_tokens"]


def test_a_cut_off_response_that_says_completed():
    """llama.cpp has no incomplete status, so a reply that fills the limit is taken as cut off."""
    usage = {"input_tokens": 9, "output_tokens": RESPONSES.output_budget}
    body = {"id": "resp_1", "status": "completed", "output": [], "usage": usage}
    played = play(RESPONSES, [Fault(status=200, body=body), answer(RESPONSES)])
    assert played.requests[1].max_tokens == RESPONSES.output_ceiling
