"""The rules of the conversation, by example, on each path."""

import hashlib
import json

import pytest
from attrs import evolve
from talking import (
    ANSWERS,
    CHAT,
    MESSAGES,
    RESPONSES,
    Adder,
    add,
    answer,
    make_task,
    on,
    on_every_path,
    on_forced_tool_paths,
    outputs,
    play,
    saying,
)

from contracts import Limits, Tool
from contracts.simulation import Call, Reply


def errors(request):
    return [result.get("error") for result in request.results]


@on_every_path
def test_the_prompt_goes_byte_for_byte(card):
    """The first message is the prompt, a blank line and the notice, and nothing else is said."""
    prompt = '  Añadir 1 y 2 — "¿€3?"\r\n\tback\\slash \u2028 😀 \n'
    played = play(card, [answer(card)], [make_task(prompt=prompt)])
    assert played.requests[0].prompt == f"{prompt}\n\nUse add."
    assert played.requests[0].system is None
    assert not {"temperature", "reasoning", "thinking"} & played.requests[0].body.keys()
    assert played.record["board_prompt_sha256"] == hashlib.sha256(prompt.encode()).hexdigest()
    assert played.record["tool_notice_sha256"] == hashlib.sha256(b"Use add.").hexdigest()


@on_every_path
def test_results_reach_the_model_and_the_record(card):
    """A calculation's result is in the next request, and the record holds the whole exchange."""
    played = play(card, [add(2, text="Adding."), answer(card)])
    record = played.record
    assert played.requests[1].results == ({"sum": 3}, {"sum": 4})
    assert (record["status"], record["predictions"]) == ("complete", ANSWERS)
    assert record["explanations"]["total"] == "So value = 3"
    first = record["turns"][0]
    assert (first["index"], first["kind"], first["content"]) == (0, "open", "Adding.")
    assert [json.loads(call["arguments"])["b"] for call in first["calls"]] == [2, 3]
    assert [call["result"] for call in first["calls"]] == [{"sum": 3}, {"sum": 4}]
    assert [m["role"] for m in record["messages"]][:4] == ["user", "assistant", "tool", "tool"]
    assert (record["totals"]["model_turns"], record["totals"]["tool_calls"]) == (2, 2)
    assert (record["tool_turns"], record["cap_hit"], record["api"]) == (1, False, card.api)
    assert json.loads(json.dumps(record, allow_nan=False)) == record


@on_every_path
def test_the_answer_is_asked_for_at_the_cap(card):
    """After 8 calculation turns a user message follows, and the tool contract forces the answer."""
    played = play(card, [add()] * 8 + [answer(card)])
    *open_turns, last = played.requests
    by_tool = card.contract == "tool"
    assert {(each.required, each.forced) for each in open_turns} == {(by_tool, None)}
    assert last.forced == ("submit_outputs" if by_tool else None)
    assert last.tools == open_turns[0].tools
    assert last.last_user_text.startswith("No tool turns are left")
    assert played.record["cap_hit"]
    assert played.record["turns"][-1]["kind"] == "forced_answer"


@on_every_path
def test_a_calculation_past_the_cap_is_refused(card):
    """A call in a forced turn gets not_run, and the model may still answer."""
    adder = Adder()
    played = play(card, [add()] * 8 + [add(2), answer(card)], [make_task(tool=adder.tool)])
    assert len(adder.asked) == played.record["tool_turns"] == 8
    assert errors(played.requests[-1])[8:] == ["not_run", "not_run"]
    assert played.status == "complete"


@on_every_path
def test_only_four_calculations_run_in_a_turn(card):
    """Later calls get not_run and count as tool errors."""
    adder = Adder()
    played = play(card, [add(6), answer(card)], [make_task(tool=adder.tool)])
    assert len(adder.asked) == 4
    assert errors(played.requests[1]) == [None] * 4 + ["not_run"] * 2
    totals = played.record["totals"]
    assert (totals["tool_errors"], totals["tool_error_kinds"]) == (2, ["not_run"])


@on_every_path
def test_a_cut_off_reply_is_asked_for_again_at_the_ceiling(card):
    """It is billed and discarded, none of its calls runs, and the next turn is ordinary again."""
    adder = Adder()
    played = play(
        card, [add(3, finish="length"), add(), answer(card)], [make_task(tool=adder.tool)]
    )
    limits = [request.max_tokens for request in played.requests]
    assert limits == [card.output_budget, card.output_ceiling, card.output_budget]
    assert len(adder.asked) == 1
    discarded, retry, _ = played.record["turns"]
    assert discarded["truncated_and_retried"] and "calls" not in discarded
    assert discarded["index"] == retry["index"] == 0
    assert discarded["total_cost_usd"] > retry["total_cost_usd"] > 0
    totals = played.record["totals"]
    assert (totals["model_turns"], totals["truncation_retries"]) == (2, 1)


@on_every_path
def test_a_reminder_asks_for_what_is_missing(card):
    """The last value stands, and an earlier different one is recorded as a disagreement."""
    played = play(card, [answer(card, {"total": 4}), answer(card)])
    reminder = played.requests[1]
    assert "is_odd" in reminder.last_user_text and "total" not in reminder.last_user_text
    if card.contract == "tool":
        assert reminder.forced == "submit_outputs"
        assert reminder.schemas["submit_outputs"]["properties"]["outputs"]["required"] == ["is_odd"]
    record = played.record
    assert (record["status"], record["predictions"]) == ("complete", ANSWERS)
    assert record["repair_disagreements"] == [{"variable": "total", "kept": 3, "earlier": 4}]
    assert (record["repair_rounds"], record["turns"][1]["kind"]) == (1, "repair")


@on_every_path
def test_two_reminders_then_incomplete(card):
    """Values without explanations are kept, but do not complete the task."""
    played = play(card, [saying(card, json.dumps({"total": 3}))] * 3)
    assert (played.status, played.record["repair_rounds"]) == ("incomplete", 2)
    assert played.record["predictions"] == {"total": 3, "is_odd": None}
    assert played.result.remaining == ()


@on_every_path
def test_prose_is_nudged_until_the_turn_limit(card):
    """A nudge spends a turn and no reminder."""
    played = play(card, [Reply("Hmm.")] * 13)
    assert played.requests[1].last_user_text.startswith("That reply held no answer")
    assert (played.status, len(played.requests)) == ("turn_limit", 13)
    assert (played.record["repair_rounds"], played.record["predictions"]) == (0, None)


@on_forced_tool_paths
def test_calculations_beside_a_submission_do_not_run(card):
    """Both calls get a result, and so does a calculation after a reminder."""
    adder = Adder()
    both = Reply(calls=[Call("add"), Call("submit_outputs", outputs({"total": 3}))])
    played = play(card, [both, add(), answer(card)], [make_task(tool=adder.tool)])
    assert adder.asked == []
    assert errors(played.requests[2]) == ["not_run", None, "not_run"]
    assert played.record["turns"][0]["calls"][1]["ignored_calls"] == 1
    assert (played.status, played.record["tool_turns"]) == ("complete", 0)


@on_forced_tool_paths
def test_text_is_no_answer_under_the_tool_contract(card):
    """A server that ignores the required tool gets a nudge, and its text is not scored."""
    played = play(card, [Reply(outputs({"total": 9, "is_odd": 1})), answer(card)])
    assert played.record["predictions"] == ANSWERS


def test_the_json_contract_may_calculate_after_a_reminder():
    """Only the cap stops its calculations, and submit_outputs is an unknown function to it."""
    calls = [Call("add", {"a": 1}), Call("submit_outputs", outputs(ANSWERS))]
    played = play(MESSAGES, [answer(MESSAGES, {"total": 3}), Reply(calls=calls), answer(MESSAGES)])
    assert errors(played.requests[2]) == [None, "unknown_function"]


@on_every_path
def test_a_task_without_tools(card):
    """The tool contract forces the answer at once; the JSON contract offers nothing."""
    task = make_task(tools=(), notice="")
    played = play(card, [answer(card)], [task])
    (request,) = played.requests
    assert request.prompt == task.prompt
    by_tool = card.contract == "tool"
    assert request.tools == ("submit_outputs",) * by_tool
    assert request.forced == ("submit_outputs" if by_tool else None)
    assert (played.record["cap_hit"], played.record["tool_notice_sha256"]) == (False, None)


def test_the_last_turn_brings_no_reminder():
    """A reminder that could never be sent is not counted."""
    played = play(CHAT, [answer(CHAT, {"total": 3})], limits=Limits(turns=1))
    assert (played.status, played.record["repair_rounds"]) == ("turn_limit", 0)


def test_no_retry_where_the_budget_is_the_ceiling():
    """The same request at the same limit would only be paid for twice."""
    card = evolve(RESPONSES, output_ceiling=RESPONSES.output_budget)
    assert play(card, [Reply("So", finish="length")]).status == "truncated"


@on("chat", "gemini")
def test_a_result_is_made_fit_for_json(card):
    """NaN would make the request invalid, so the model is shown null."""

    async def divide(arguments):
        return {"ratio": float("nan"), "pair": (1, 2)}

    task = make_task(tool=Tool("add", "Divides.", {"type": "object"}, divide))
    played = play(card, [add(), answer(card)], [task])
    assert played.requests[1].results == ({"ratio": None, "pair": [1, 2]},)


@pytest.mark.parametrize("result", [None, {"when": object()}, KeyError("a")])
def test_a_broken_tool_is_a_harness_error(result):
    """The model never sees the harness's fault, and the task stays to be done."""

    async def broken(arguments):
        if isinstance(result, Exception):
            raise result
        return result

    task = make_task(tool=Tool("add", "Fails.", {"type": "object"}, broken))
    played = play(CHAT, [add()], [task])
    assert (played.status, played.result.remaining) == ("harness_error", ("one",))
    assert "Error: " in played.record["error"]
