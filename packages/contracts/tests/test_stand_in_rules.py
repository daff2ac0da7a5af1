"""The stand-in rejects what the real servers reject. Each case spoils one valid request."""

import copy
import json

import pytest
from stand_in_wire import APIS, TWO_CALLS, following, opening, post

from contracts.simulation import StandIn

GONE = object()
MARK = {"type": "ephemeral"}
TEXT = {"type": "text", "text": "Go on."}
CLOSED = {"type": "object", "additionalProperties": False}
CALLING = "toolConfig.functionCallingConfig"
DECLARED = "tools.0.functionDeclarations.0.parameters"


def strict(api, **properties):
    schema = CLOSED | {"properties": properties, "required": list(properties)}
    field = "parameters" if api == "responses" else "input_schema"
    return {"tools.0.strict": True, f"tools.0.{field}": schema}


RESPONSES = [
    ({"input.5": GONE}, "No tool output found"),
    ({"input.5.call_id": "call_other"}, "No tool call found"),
    ({"previous_response_id": "resp_other"}, "not found"),
    ({"previous_response_id": "resp_other", "conversation": "c"}, "excludes"),
    ({"input": lambda items: items + items[2:3]}, "Duplicate item"),
    ({"input": lambda items: items[:2]}, "following item"),
    ({"input.1.status": "completed"}, "input[1].status"),
    ({"tools.0": lambda tool: {"type": "function", "function": tool}}, "tools[0].name"),
    ({"tools.0.name": "add up"}, "tools[0].name"),
    ({"tools.0.strict": True}, "additionalProperties"),
    ({"tools.0.strict": True, "tools.0.parameters.additionalProperties": False}, "required"),
    ({"tools.0.strict": True, "tools.0.parameters.type": "array"}, "root"),
    (strict("responses", n={"allOf": []}), "not permitted"),
    (strict("responses", n={"enum": list(range(1001))}), "enum"),
    ({"temperature": 0}, "temperature"),
    ({"tool_choice": {"type": "function", "name": "other"}}, "tool_choice"),
    ({"max_output_tokens": 15}, "minimum"),
    ({"max_output_tokens": 128_001}, "above 128000"),
    ({"input.0.content": lambda text: text * 1_000_001}, "context window"),
    ({"input": GONE}, "malformed"),
]
CHAT = [
    ({"messages.3": GONE}, "Unanswered"),
    ({"messages.2": {"role": "user", "content": "Go on."}}, "Unanswered"),
    ({"messages.1": GONE}, "must answer a tool call"),
    ({"messages.1.tool_calls": []}, "empty array"),
    ({"tools": GONE, "tool_choice": "auto"}, "needs 'tools'"),
    ({"tools.0": lambda tool: tool["function"]}, "tools[0].function"),
    ({"model": "gpt-6-sol"}, "reasoning_effort"),
    ({"model": "gpt-6-sol", "reasoning_effort": "none", "max_tokens": 99}, "max_tokens"),
    ({"model": "deepseek-reasoner", "tool_choice": "required"}, "tool_choice"),
    ({"model": "deepseek-reasoner"}, "reasoning_content"),
    ({"model": "gemini-4-argon"}, "extra_content"),
]
MANUAL = {"model": "claude-older", "thinking": {"type": "enabled", "budget_tokens": 1024}}
MESSAGES = [
    ({"messages.2.content.1": GONE}, "without tool_result"),
    ({"messages.2.content": lambda blocks: [TEXT, *blocks]}, "without tool_result"),
    ({"messages.2.content.0.tool_use_id": "toolu_other"}, "unexpected"),
    ({"messages.2.content": lambda blocks: blocks * 2}, "repeated"),
    ({"messages.1.content": lambda blocks: blocks + blocks[1:]}, "unique"),
    ({"messages.0.content.0.text": ""}, "non-empty"),
    ({"messages.2.content": []}, "non-empty"),
    ({"messages.2.content.0": lambda b: b | {"is_error": True, "content": ""}}, "is_error"),
    ({"messages.2.content.0": lambda b: b | {"is_error": True, "status": "x"}}, "together"),
    (
        {f"messages.{at}.cache_control": MARK for at in ("0.content.0", "1.content.1")}
        | {f"messages.2.content.{n}.cache_control": MARK for n in (0, 1)},
        "Found 5",
    ),
    ({"messages.1.content.0.cache_control": MARK}, "extra input"),
    ({"messages.1.content.0.thinking": "edited"}, "cannot be modified"),
    ({"messages.1.content": lambda blocks: blocks[::-1]}, "cannot be modified"),
    ({"messages.1.content.0": GONE}, "Expected a thinking block"),
    ({"messages.0.content.0.text": "Edited."}, "different conversation"),
    ({"tools": []}, "different conversation"),
    ({"system": "New."}, "different conversation"),
    ({"tool_choice": {"type": "any"}}, "not supported"),
    ({"tool_choice": {"type": "tool", "name": "add"}}, "not supported"),
    ({"thinking": {"type": "disabled"}}, "not supported"),
    (MANUAL | {"max_tokens": 1024}, "invalid budget"),
    (MANUAL | {"tool_choice": {"type": "any"}}, "forces a tool"),
    ({"messages.2": GONE}, "prefill"),
    ({"tools.0.strict": True}, "unsupported schema"),
    (strict("messages", n={"type": "number", "minimum": 0}), "unsupported schema"),
    (strict("messages", n={"$ref": "#"}), "unsupported schema"),
    ({"temperature": 1}, "temperature"),
    ({"max_tokens": GONE}, "max_tokens"),
]
GEMINI = [
    ({"contents.1.parts.0.thoughtSignature": GONE}, "missing thought_signature"),
    ({"contents.1.parts.0.thoughtSignature": "AAAA"}, "Corrupted"),
    ({"model": "gemini-other"}, "Corrupted"),
    ({"contents.2.parts.1": GONE}, "must equal"),
    (
        {"contents": lambda c: c[:2] + [{"role": "user", "parts": [p]} for p in c[2]["parts"]]},
        "must equal",
    ),
    ({"contents.0": GONE}, "must follow a user turn"),
    ({"contents.1": GONE}, "must follow a call turn"),
    ({"contents.0.parts": []}, "parts must not be empty"),
    ({"contents.2.role": "tool"}, "valid role"),
    ({"contents.2": GONE}, "model turn"),
    ({"contents.2.parts": lambda parts: [*parts, {"text": "Go on."}]}, "share a content"),
    ({"contents.0.parts.0.text": ""}, "text part"),
    ({"contents.2.parts.0.functionResponse.response": "3"}, "expected an object"),
    ({"contents.2.parts.0.functionResponse.response.n": float("nan")}, "not valid JSON"),
    ({f"{DECLARED}.additional_properties": False}, "cannot find field"),
    ({f"{CALLING}.mode": "ANY", f"{DECLARED}.enum": list(range(999))}, "invalid argument"),
    ({CALLING: {"mode": "AUTO", "allowedFunctionNames": ["add"]}}, "mode ANY"),
    ({CALLING: {"mode": "ANY", "allowedFunctionNames": ["other"]}}, "undeclared"),
    ({"generationConfig.thinkingConfig": {"thinking_level": "minimal"}}, "thinking level"),
    ({"generationConfig.thinkingConfig": {"thinkingLevel": "LOW", "thinkingBudget": 9}}, "budget"),
]
CASES = [
    pytest.param(api, edits, gist, id=f"{api}-{gist}")
    for api, cases in zip(APIS, (RESPONSES, CHAT, MESSAGES, GEMINI), strict=True)
    for edits, gist in cases
]


def edited(body, edits):
    body = copy.deepcopy(body)
    for path, change in edits.items():
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
        node = body
        for step in steps:
            node = node[step] if isinstance(step, int) else node.setdefault(step, {})
        if change is GONE:
            del node[last]
        else:
            node[last] = change(node[last]) if callable(change) else change
    return body


def second_request(server, api, model=None):
    first = opening(api, model=model)
    return following(api, first, post(server, api, first)[1])


@pytest.mark.parametrize(("api", "edits", "gist"), CASES)
def test_a_spoiled_request_is_rejected(api, edits, gist):
    """It gets a 400 that names the cause, costs nothing, and takes nothing from the script."""
    with StandIn([TWO_CALLS, TWO_CALLS]) as server:
        valid = second_request(server, api)
        status, body = post(server, api, edited(valid, edits))
        assert status == 400
        assert gist in body["error"]["message"]
        assert (server.rejections, len(server.bills)) == ([body["error"]["message"]], 1)
        assert post(server, api, valid)[0] == 200


@pytest.mark.parametrize(
    ("api", "model", "edits"),
    [
        ("responses", None, {"temperature": 0, "reasoning.effort": "none"}),
        ("responses", None, strict("responses", n={"type": "number"})),
        ("chat", "deepseek-reasoner", {}),
        ("chat", "gemini-4-argon", {}),
        ("messages", None, {"messages.0.content.0.cache_control": MARK, "max_tokens": 128_000}),
        ("messages", None, {"messages.2.content": lambda blocks: [*blocks, TEXT]}),
        ("messages", None, {"messages": lambda m: [*m, {"role": "user", "content": "Go on."}]}),
        ("messages", "claude-older", {"tool_choice": {"type": "tool", "name": "add"}}),
        ("gemini", None, {"contents": lambda c: [*c, {"role": "user", "parts": [{"text": "?"}]}]}),
    ],
)
def test_what_the_real_servers_allow_is_accepted(api, model, edits):
    """Moving a breakpoint, appending text and replaying a server's own fields are all safe."""
    with StandIn([TWO_CALLS, TWO_CALLS]) as server:
        status, _ = post(server, api, edited(second_request(server, api, model), edits))
    assert (status, server.rejections) == (200, [])


@pytest.mark.parametrize(
    "edits", [{"contents.2.parts.0.functionResponse.id": "other"}, {"contents.2.parts.1": GONE}]
)
def test_gemini_can_meet_a_mistake_with_silence(edits):
    """A wrong id, and on request a wrong count, gets an empty 200 and is still reported."""
    with StandIn([TWO_CALLS], silent_miscounts=True) as server:
        status, body = post(server, "gemini", edited(second_request(server, "gemini"), edits))
    assert (status, len(server.rejections)) == (200, 1)
    assert body["candidates"] == [
        {"index": 0, "finishReason": "STOP", "content": {"role": "model"}}
    ]


@pytest.mark.parametrize("cause", ["unstored", "expired", "zero retention", "unanswered", None])
def test_chaining(cause):
    """Only a stored response can be chained to, with every call answered; instructions lapse."""
    with StandIn([TWO_CALLS, TWO_CALLS], can_store=cause != "zero retention") as server:
        first = opening("responses") | {"store": cause != "unstored", "instructions": "Be brief."}
        _, reply = post(server, "responses", first)
        if cause == "expired":
            server.forget_responses()
        results = following("responses", first, reply)["input"][5 if cause == "unanswered" else 4 :]
        chain = {"input": results, "previous_response_id": reply["id"], "store": False}
        status, body = post(server, "responses", opening("responses") | chain)
    assert status == (400 if cause else 200)
    assert [request.system for request in server.requests] == ["Be brief.", None]
    if cause in ("unstored", "expired"):
        assert body["error"]["code"] == "previous_response_not_found"


def test_a_tool_that_does_not_say_strict_gets_its_optionals_filled():
    """Responses makes such a schema strict, so the model writes fields that it never meant."""
    with StandIn([TWO_CALLS]) as server:
        _, body = post(server, "responses", edited(opening("responses"), {"tools.0.strict": GONE}))
    assert json.loads(body["output"][1]["arguments"]) == {"n": 1, "unit": ""}


def test_no_key_and_a_dotted_claude_id():
    """They get the statuses that stop a run."""
    with StandIn([]) as server:
        assert post(server, "chat", opening("chat"), key="")[0] == 401
        assert post(server, "messages", opening("messages", model="claude-opus-5.5"))[0] == 404
