"""OpenAI Chat Completions, and the servers that imitate it."""

import time
from collections.abc import Sequence

from attrs import evolve

from contracts.simulation._dialects import openai
from contracts.simulation._dialects.common import Json, Passage, Received, new_id, require, text_of
from contracts.simulation._script import Bill, Reply, Request, arguments_text
from contracts.simulation._traits import traits

_REASONS = {"refusal": "stop", "blocked": "content_filter", "malformed": "tool_calls"}
_SYSTEM_ROLES = ("system", "developer")


class Chat:
    def read(self, request: Request) -> Received:
        body, model = request.body, request.model
        tools = body.get("tools") or ()
        nested = all("function" in tool for tool in tools)
        require(nested, "Missing required parameter: 'tools[0].function'.", param="tools")
        choice = body.get("tool_choice")
        require(choice is None or tools, "'tool_choice' needs 'tools'.", param="tool_choice")
        forced = choice["function"]["name"] if isinstance(choice, dict) else None
        schemas = openai.read_functions([tool["function"] for tool in tools], forced)
        required = choice not in (None, "auto", "none")
        _check_model(body, model, required=required)
        messages = body["messages"]
        _check_messages(messages, traits(model).replays_on_chat)
        for call in (call for message in messages for call in message.get("tool_calls") or ()):
            openai.check_replayed_call(call["function"], model)
        in_json_mode = body.get("response_format") == {"type": "json_object"}
        require(not (in_json_mode and tools), "json mode cannot be combined with tool calling")
        system = [text_of(m["content"]) for m in messages if m["role"] in _SYSTEM_ROLES]
        entries = [_entry(m) for m in messages if m["role"] not in _SYSTEM_ROLES]
        request = evolve(
            request,
            system="\n".join(system) if system else None,
            schemas=schemas,
            required=required,
            forced=forced,
            max_tokens=body.get("max_completion_tokens", body.get("max_tokens")) or 0,
        )
        return Received(request, entries, len(entries))

    def write(self, reply: Reply, bill: Bill) -> Json:
        reason = _REASONS.get(reply.finish, reply.finish)
        # A call that was forced by name ends with "stop".
        if reply.finish == "stop" and reply.calls and not bill.request.forced:
            reason = "tool_calls"
        choice = {"index": 0, "finish_reason": reason, "message": _message(reply, bill)}
        apart = traits(bill.request.model).reasons_beyond_limit
        usage = openai.usage(bill, "prompt_tokens", "completion_tokens", reasoning_apart=apart)
        return {
            "id": new_id("chatcmpl-"),
            "object": "chat.completion",
            "created": int(time.time()),
            "model": bill.request.model,
            "choices": [] if reply.finish == "absent" else [choice],
            "usage": usage if reply.reports_usage else None,
        }

    def stream(self, body: Json) -> list[Json]:
        chunk = body | {"object": "chat.completion.chunk", "usage": None}
        (choice,) = body["choices"]
        message = choice["message"]
        calls = [call | {"index": n} for n, call in enumerate(message.pop("tool_calls", ()))]
        parts = [{"delta": message}, *({"delta": {"tool_calls": [call]}} for call in calls)]
        parts.append({"delta": {}, "finish_reason": choice["finish_reason"]})
        chunks = [chunk | {"choices": [{"index": 0, **part}]} for part in parts]
        return [*chunks, chunk | {"choices": [], "usage": body["usage"]}]


def _check_model(body: Json, model: str, *, required: bool) -> None:
    effort = body.get("reasoning_effort")
    openai.check_sampling(body, model, effort)
    message = "This model does not support this tool_choice."
    require(traits(model).can_be_forced or not required, message, param="tool_choice")
    if traits(model).openai_reasoner:
        message = f"Function tools on {model} need reasoning_effort 'none', or /v1/responses."
        require(effort == "none" or not body.get("tools"), message, param="reasoning_effort")
        message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."
        require("max_tokens" not in body, message, param="max_tokens", code="unsupported_parameter")


def _check_messages(messages: Sequence[Json], replayed: str | None) -> None:
    def demand(condition: object, problem: str) -> None:
        require(condition, problem, param="messages")

    unanswered = "Each tool_call_id must be answered by a tool message. Unanswered: {}."
    waiting: list[str] = []
    for message in messages:
        role = message["role"]
        demand(role in (*_SYSTEM_ROLES, "user", "assistant", "tool"), f"Invalid role {role!r}.")
        if role == "tool":
            demand(message["tool_call_id"] in waiting, "A tool message must answer a tool call.")
            waiting.remove(message["tool_call_id"])
            continue
        demand(not waiting, unanswered.format(waiting))
        calls = message.get("tool_calls")
        demand(calls != [], "Invalid 'tool_calls': an empty array.")
        demand(calls or message.get("content") is not None, "Invalid 'content': null.")
        if calls and replayed:
            demand(replayed in message or replayed in calls[0], f"Missing '{replayed}'.")
        waiting = [call["id"] for call in calls or ()]
    demand(not waiting, unanswered.format(waiting))


def _entry(message: Json) -> Passage:
    text = text_of(message.get("content"))
    if message["role"] != "assistant":
        return Passage(message["role"], text)
    calls = message.get("tool_calls") or ()
    return Passage("model", text + "".join(call["function"]["arguments"] for call in calls))


def _message(reply: Reply, bill: Bill) -> Json:
    message: Json = {"role": "assistant", "content": None, "refusal": None}
    if reply.finish == "refusal":
        return message | {"refusal": reply.text or "I can't help."}
    if reply.finish == "malformed":
        nameless = {"id": new_id("call_"), "type": "function", "function": {"arguments": ""}}
        return message | {"tool_calls": [nameless]}
    if not reply.calls:
        return message | {"content": reply.text}
    calls: list[Json] = [
        {
            "id": new_id("call_"),
            "type": "function",
            "function": {"name": call.name, "arguments": arguments_text(call)},
        }
        for call in reply.calls
    ]
    match traits(bill.request.model).replays_on_chat:
        case "reasoning_content":
            message["reasoning_content"] = "Thinking it over."
        case "extra_content":
            calls[0]["extra_content"] = {"google": {"thought_signature": new_id("")}}
    return message | {"content": reply.text or None, "tool_calls": calls}
