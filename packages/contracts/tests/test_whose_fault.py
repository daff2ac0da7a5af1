"""A score holds only what the model did: what other servers say, on every API."""

import json

import pytest
from attrs import evolve
from talking import (
    ANSWERS,
    CARDS,
    CHAT,
    MESSAGES,
    RESPONSES,
    add,
    answer,
    billed,
    make_task,
    on,
    on_every_api,
    on_every_path,
    outputs,
    play,
    saying,
    start,
)

from contracts._conversation.reasoning import split_reasoning
from contracts._providers.faults import Complaint, classify
from contracts.simulation import Call, Fault, Reply, StandIn

DRAFT, FINAL = outputs({"total": 99, "is_odd": 0}), outputs(ANSWERS)
VLLM = evolve(CHAT, api="responses", base_url="http://127.0.0.1:9/v1")
GROQ_CUT_OFF = "max completion tokens reached before generating a valid document"
TEMPLATES = [
    "<think>{}</think>\n\n{}",
    "{}\n</think>\n{}",
    "<THINKING>{}</THINKING>{}",
    '<thought id="1">{}</thought>{}',
    "<seed:think>{}</seed:think>{}",
    "<think>First <reasoning>this</reasoning> then {}</think>{}",
    "<think>a</think> <think>{}</think>{}",
    "[THINK]{}[/THINK]{}",
    "◁think▷{}◁/think▷{}",
    "<|START_THINKING|>{}<|END_THINKING|>{}",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
    "analysisWe need a sum. {}assistantfinal{}",
    "<|channel>thought\n{}<channel|>{}",
    "Here is my thought process: {} Here is my response: {}",
    "Here are my reasoning steps: {} [BEGIN FINAL RESPONSE]{}",
]


def on_json(card):
    return evolve(card, contract="json")


def chat_reply(**choice):
    usage = {"prompt_tokens": 100, "completion_tokens": 50}
    return Fault(status=200, body={"choices": [choice], "usage": usage})


@pytest.mark.parametrize("template", TEMPLATES)
def test_reasoning_is_told_from_the_answer(template):
    """Each template's marks leave the final answer alone."""
    reasoning, rest = split_reasoning(template.format(DRAFT, FINAL))
    assert rest == FINAL and DRAFT in reasoning


@pytest.mark.parametrize(
    "text",
    [
        " ",
        "analysis of the household",
        '```json\n{"a": "I did not write </think> or <think>"}\n```',
    ],
)
def test_a_text_without_reasoning_is_unchanged(text):
    """White space is kept, and a mark that a whole answer quotes is no mark."""
    assert split_reasoning(text) == ("", text)


def test_reasoning_after_the_answer_or_never_closed():
    """Neither hides what came before it, and neither is read."""
    assert split_reasoning(f"{FINAL}<think>{DRAFT}</think>")[1] == FINAL
    assert split_reasoning(f"<think>{DRAFT}") == (f"<think>{DRAFT}", "")


@on_every_api
def test_a_draft_in_reasoning_is_never_scored(card):
    """The record keeps it apart, and a reply that is all reasoning is nudged."""
    script = [Reply(f"<think>{DRAFT}</think>"), Reply(f"<think>{DRAFT}</think>{FINAL}")]
    record = play(on_json(card), script).record
    assert (record["predictions"], record["repair_disagreements"]) == (ANSWERS, [])
    assert (
        record["turns"][1]["content"] == FINAL and DRAFT in record["turns"][1]["reasoning_content"]
    )


def test_a_draft_that_was_cut_off_or_forced_into_a_call():
    """Reasoning that ran into the ceiling holds no answer; vLLM can put it in the arguments."""
    cut_off = play(on_json(CHAT), [Reply(f"<think>{DRAFT}", finish="length")] * 2)
    assert (cut_off.status, cut_off.record["predictions"]) == ("truncated", None)
    forced = play(CHAT, [saying(CHAT, f"<think>{DRAFT}</think>{FINAL}")])
    assert forced.record["predictions"] == ANSWERS


def test_commentary_is_not_the_final_answer():
    """Responses marks it by the message's phase."""
    output = [
        {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}
        for phase, text in (("commentary", DRAFT), ("final_answer", FINAL))
    ]
    played = play(on_json(RESPONSES), [Fault(status=200, body={"output": output})])
    assert played.record["predictions"] == ANSWERS


@pytest.mark.parametrize(
    ("api", "finish"),
    [
        *[(api, "a_reason_of_next_year") for api in ("responses", "chat", "messages", "gemini")],
        *[("chat", word) for word in ("insufficient_system_resource", "abort", "error", "absent")],
        *[("gemini", word) for word in ("OTHER", "MISSING_THOUGHT_SIGNATURE", "absent")],
        *[("responses", word) for word in ("steered", "reasoning_deadline_exceeded")],
        ("messages", "pause_turn"),
    ],
)
def test_an_ending_that_is_not_the_models(api, finish):
    """It is billed, never read, tried again unchanged, and then waits with the server's word."""
    card = CARDS[api]
    broken = (
        Reply("Let me", finish=finish) if "year" in finish else saying(card, DRAFT, finish=finish)
    )
    played = play(card, [broken, answer(card)])
    assert (played.record["predictions"], played.record["totals"]["model_turns"]) == (ANSWERS, 1)
    assert played.requests[0].raw == played.requests[1].raw
    assert played.result.spent_usd == pytest.approx(billed(played.server, card))
    played = play(card, [broken] * 3)
    assert (played.status, played.result.remaining) == ("provider_error", ("one",))
    assert {"absent": "no_c"}.get(finish, finish) in played.record["error"]


@pytest.mark.parametrize(
    ("choice", "turns"),
    [
        ({"finish_reason": "stop", "native_finish_reason": "OTHER", "message": {"content": ""}}, 1),
        ({"finish_reason": None, "message": {"content": '{"outputs": {"total": 9'}}, 1),
        ({"finish_reason": "stop"}, 1),
        ({"finish_reason": "stop", "error": {"code": 502}, "message": {"content": "So"}}, 1),
        ({"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}, 2),
        ({"finish_reason": None, "message": {"content": '{"note": "whole"}'}}, 2),
    ],
)
def test_what_a_router_or_a_terse_server_says(choice, turns):
    """The model spends a turn only on a reply that is known to be its own."""
    played = play(CHAT, [chat_reply(**choice), answer(CHAT)])
    assert (played.status, played.record["totals"]["model_turns"]) == ("complete", turns)


def test_a_call_that_the_limit_cut_off_is_not_the_models_mistake():
    """It is asked for again at the ceiling, though the server calls it finished."""
    cut_off = Reply(calls=[Call("add", '{"a": ')], output_tokens=CHAT.output_budget)
    played = play(CHAT, [cut_off, answer(CHAT)])
    assert (played.requests[1].max_tokens, played.record["tool_turns"]) == (CHAT.output_ceiling, 0)


@on_every_api
def test_a_malformed_call_that_is_reported_as_an_error(card):
    """It is the model's: nudged, counted at its worst case, and shown in the server's words."""
    kinds = ("ollama_malformed_call", "llama_cpp_malformed_call", "groq_malformed_call")
    played = play(card, [*map(Fault, kinds), answer(card)])
    totals, first = played.record["totals"], played.record["turns"][0]
    assert (played.status, totals["malformed_replies"], totals["failed_requests"]) == (
        "complete",
        3,
        0,
    )
    assert played.requests[1].last_user_text.startswith("That reply held no answer")
    assert first["cost_estimated"] and "error parsing tool call" in first["provider_finish_reason"]


@on_every_api
def test_other_vendors_filters_and_a_rejected_field(card):
    """A filter is a refusal, even as a 403. The word "policy" in a field's name is not."""
    kinds = ["deepseek_filter", "moonshot_filter", "xai_filter", "openrouter_filter"]
    tasks = [make_task(name) for name in [*kinds, "unknown_argument"]]
    played = play(card, [Fault(task.id) for task in tasks], tasks, workers=1)
    assert [t.status for t in played.result.transcripts] == ["refused"] * 4 + ["provider_error"]
    assert played.result.stopped is None


@pytest.mark.parametrize(
    ("kind", "api", "gist"),
    [
        ("gemini_spending_cap", "gemini", "out of credit"),
        ("gemini_spending_cap", "chat", "out of credit"),
        ("xai_bad_key", "chat", "refused the key"),
        ("xai_no_credit", "responses", "out of credit"),
        ("moonshot_no_credit", "chat", "out of credit"),
        ("groq_daily_limit", "chat", "out of credit"),
        ("anthropic_on_hold", "messages", "blocked the account"),
        ("vllm_small_window", "chat", "Lower output_budget (now 16,384)"),
        ("vllm_small_window", "messages", "Lower output_budget (now 16,384)"),
        ("deepseek_output_limit", "chat", "Lower output_budget (now 16,384)"),
    ],
)
def test_a_fault_of_the_account_or_the_card_stops_the_run(kind, api, gist):
    """One request is enough, and nothing is scored."""
    played = play(CARDS[api], [Fault(kind)], [make_task("one"), make_task("two")], workers=1)
    assert gist in played.result.stopped
    assert (len(played.requests), played.result.remaining) == (1, ("one", "two"))


def test_a_ceiling_that_the_server_refuses_can_be_corrected(tmp_path):
    """The run goes on in mid-conversation with the lower ceiling."""
    script = [add(), Reply(finish="length"), Fault("deepseek_output_limit"), answer(CHAT)]
    with StandIn(script) as server:
        assert "Lower output_ceiling" in start(server, CHAT, journal=tmp_path / "j").stopped
        result = start(server, evolve(CHAT, output_ceiling=20_000), journal=tmp_path / "j")
    assert (result.transcripts[0].status, server.requests[-1].max_tokens) == ("complete", 20_000)


def test_credit_that_is_only_held_is_waited_for():
    """OpenRouter's 402 passes once the requests in flight are settled."""
    played = play(CHAT, [Fault("openrouter_credit_in_flight", retry_after=0), answer(CHAT)])
    assert (played.status, played.result.stopped) == ("complete", None)


def error(message, **fields):
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    ("status", "body", "meaning"),
    [
        (400, error("Unrecognized request argument supplied: content_filter"), "rejected"),
        (400, error("Invalid value for safety_policy", param="content_filter"), "rejected"),
        (400, error("The schema breaks our policy on nesting"), "rejected"),
        (400, error("Invalid Responses API request", code="invalid_prompt"), "rejected"),
        (500, error("The check for 'considered high risk' is down"), "unavailable"),
        (500, error("Context size has been exceeded."), "unavailable"),
        (429, error("Too many tokens: reduce the length of the messages"), "rate_limit"),
        (429, error("You exceeded your current quota, check your plan and billing"), "rate_limit"),
        (400, error("Filtered", innererror={"code": "ResponsibleAIPolicyViolation"}), "refused"),
        (400, error("Input data may be inappropriate", code="data_inspection_failed"), "refused"),
        (400, {"detail": "Content Exists Risk"}, "refused"),
        (400, {"error": "This model's maximum prompt length is 131072"}, "context_overflow"),
        (400, error("Your request exceeded model token limit: 262144"), "context_overflow"),
        (400, error("input length and `max_tokens` exceed context limit"), "context_overflow"),
        (
            400,
            error("Error", metadata={"raw": json.dumps(error("prompt is too long"))}),
            "context_overflow",
        ),
        (400, error("max_tokens is too large: 128000"), "card_too_large"),
        (413, error("Request too large for model x", code="rate_limit_exceeded"), "card_too_large"),
        (500, {"error": "XML syntax error on line 7: prompt is too long"}, "malformed_call"),
        (400, error("No", failed_generation=GROQ_CUT_OFF, code="json_validate_failed"), "length"),
        (
            400,
            error("1 validation error for list[function-wrap[f()]] Invalid JSON"),
            "malformed_call",
        ),
        (400, [error("API key not valid.", status="INVALID_ARGUMENT")], "bad_key"),
        (400, error("Model Not Exist"), "unknown_model"),
        (429, error("Rate limit exceeded: free-models-per-day"), "no_credit"),
        (402, error("This request requires more credits, or fewer max_tokens"), "no_credit"),
        (200, error("Provider returned error", code=429), "rate_limit"),
        (200, error("Aborted", code=504), "lost"),
        (502, error("Upstream request timed out"), "lost"),
        (524, "<html>A timeout occurred</html>", "lost"),
        (408, error("Too slow"), "lost"),
    ],
)
def test_an_error_is_matched_on_its_codes_and_on_whole_phrases(status, body, meaning):
    """Near misses stay the provider's."""
    assert classify(Complaint.of(status, body)) == meaning


def test_a_gateway_that_fails_late_may_have_reached_the_model():
    """A quick 502 is free, and one after a minute is not known to be."""
    complaint = Complaint.of(502, "Bad gateway")
    assert [classify(complaint, seconds) for seconds in (0.1, 60)] == ["unavailable", "lost"]


@pytest.mark.parametrize("card", [CHAT, evolve(VLLM, store=False), VLLM])
@pytest.mark.parametrize("arguments", ['{"a": ', "[1]", "", '{"a": NaN}', '{"a": "\\ud83d"}'])
def test_broken_arguments_go_back_as_an_object(card, arguments):
    """vLLM would refuse every later request. The record keeps what the model wrote."""

    async def run(_):
        return {"error": "validation"}

    task = make_task(tool=evolve(make_task().tools[0], run=run))
    played = play(card, [Reply(calls=[Call("add", arguments)]), answer(card)], [task])
    assert played.record["turns"][0]["calls"][0]["arguments"] == arguments
    assert (played.status, b'"arguments":"{}"' in played.requests[1].raw) == ("complete", True)


@on("stateless", "chat", "messages")
def test_a_name_that_could_not_be_declared_goes_back_mended(card):
    """The record keeps the name that the model wrote."""
    played = play(card, [Reply(calls=[Call("add it!")]), answer(card)])
    assert played.record["turns"][0]["calls"][0]["name"] == "add it!"
    assert played.status == "complete" and b"add it!" not in played.requests[1].raw


@on_every_path
def test_half_a_character_goes_back_whole(card):
    """A strict server refuses a surrogate that has no pair."""
    assert play(card, [add(text="\ud83d and \U0001f600"), answer(card)]).status == "complete"


def test_repeated_ids_go_back_distinct():
    """A compatible server can number its calls afresh in each reply."""
    use = {"type": "tool_use", "id": "call_0", "name": "add", "input": {"a": 1}}
    reply = Fault(status=200, body={"content": [use, use], "stop_reason": "tool_use"})
    card = evolve(MESSAGES, model_id="local", prices=CHAT.prices)
    assert len(play(card, [reply, reply, answer(card)]).requests[-1].results) == 4


@pytest.mark.parametrize(
    ("api", "asks"),
    [("chat", b'"json_object"'), ("responses", b'"json_object"'), ("gemini", b"application/json")],
)
def test_json_mode_is_asked_for_only_when_no_tool_can_run(api, asks):
    """Beside tools it would keep the model from calling them."""
    card = evolve(CARDS[api], contract="json", json_mode=True)
    played = play(card, [add()] * 8 + [answer(card)])
    assert [asks in request.raw for request in played.requests] == [False] * 8 + [True]
    assert asks in play(card, [answer(card)], [make_task(tools=())]).requests[0].raw
