"""What a raw response body holds, on each API.

Silence is a result here, so reading is strict: a body with a part of an unknown kind is
unreadable, and a reply counts as completed only if the provider says so.
"""

import json
from typing import Any, Literal, TypeVar

from attrs import frozen

T = TypeVar("T")
Ending = Literal["completed", "refusal", "cut_off", "failed"]

POLICY_CODES = ("invalid_prompt", "content_filter", "bio_policy", "misalignment_policy_violation")
_CHAT_ENDINGS: dict[str, Ending] = {
    "stop": "completed",
    "length": "cut_off",
    "content_filter": "refusal",
}
_MESSAGES_ENDINGS: dict[str, Ending] = {
    "end_turn": "completed",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "stop_sequence": "cut_off",
    "pause_turn": "cut_off",
    "refusal": "refusal",
}
_GEMINI_BLOCKS = "SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII LANGUAGE OTHER ESCALATION"
_GEMINI_ENDINGS: dict[str, Ending] = {
    "STOP": "completed",
    "MAX_TOKENS": "cut_off",
    "CONTINUATION": "cut_off",
    **dict.fromkeys(_GEMINI_BLOCKS.split(), "refusal"),
}


@frozen
class Call:
    name: str
    arguments: Any


@frozen
class Reply:
    ending: Ending
    text: str = ""
    calls: tuple[Call, ...] = ()


def parse_json(data: bytes | str) -> Any:
    """The JSON's value, or None if it is broken or gives a key twice."""

    def unambiguous(items: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(table := dict(items)) < len(items):
            raise ValueError("a key is given twice")
        return table

    try:
        return json.loads(data, object_pairs_hook=unambiguous)
    except (ValueError, RecursionError):
        return None


def read_reply(api: str, body: Any) -> Reply | None:
    """None if the body is not a reply of that API."""
    try:
        return _READERS[api](_as(dict, body))
    except ValueError:
        return None


def dig(value: Any, *names: str) -> Any:
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _as(kind: type[T], value: Any) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"expected {kind.__name__}")
    return value


def _maybe(kind: type[T], value: Any) -> T:
    return kind() if value is None else _as(kind, value)


def _objects(value: Any) -> list[dict[str, Any]]:
    return [_as(dict, item) for item in _as(list, value)]


def _only(value: Any) -> dict[str, Any]:
    (item,) = _objects(value)
    return item


def _of_types(items: list[dict[str, Any]], *types: str) -> list[list[dict[str, Any]]]:
    """The items sorted by type, where no other type may occur."""
    if any(item.get("type") not in types for item in items):
        raise ValueError("a part of an unknown kind")
    return [[item for item in items if item["type"] == wanted] for wanted in types]


def _text(parts: list[dict[str, Any]]) -> str:
    return "".join(_as(str, part.get("text")) for part in parts)


def _openai_call(call: Any) -> Call:
    return Call(_as(str, dig(call, "name")), parse_json(_as(str, dig(call, "arguments"))))


def _responses(body: dict[str, Any]) -> Reply:
    status = _as(str, body.get("status"))
    items = _objects(body.get("output") if status == "completed" else body.get("output") or [])
    messages, calls, _ = _of_types(items, "message", "function_call", "reasoning")
    parts = [part for message in messages for part in _objects(message.get("content"))]
    texts, refusals = _of_types(parts, "output_text", "refusal")
    reasons = dig(body, "error", "code"), dig(body, "incomplete_details", "reason")
    ending: Ending = "completed"
    if refusals or any(reason in POLICY_CODES for reason in reasons):
        ending = "refusal"
    elif status == "incomplete" or any(item.get("status") == "incomplete" for item in items):
        ending = "cut_off"
    elif status != "completed" or body.get("error"):
        ending = "failed"
    return Reply(ending, _text(texts), tuple(map(_openai_call, calls)))


def _chat(body: dict[str, Any]) -> Reply:
    choice = _only(body.get("choices"))
    message = _as(dict, choice.get("message"))
    content = message.get("content")
    if isinstance(content, list):
        content = _text(_of_types(_objects(content), "text")[0])
    calls = [dig(call, "function") for call in _maybe(list, message.get("tool_calls"))]
    if message.get("function_call") is not None:
        calls.append(message["function_call"])
    reason = _maybe(str, choice.get("finish_reason"))
    ending = _CHAT_ENDINGS.get(reason, "failed")
    if message.get("refusal"):
        ending = "refusal"
    elif calls and reason in ("tool_calls", "function_call"):
        ending = "completed"
    return Reply(ending, _maybe(str, content), tuple(map(_openai_call, calls)))


def _messages(body: dict[str, Any]) -> Reply:
    blocks = _objects(body.get("content"))
    texts, uses, *_ = _of_types(blocks, "text", "tool_use", "thinking", "redacted_thinking")
    calls = tuple(Call(_as(str, use.get("name")), use.get("input")) for use in uses)
    reason = _maybe(str, body.get("stop_reason"))
    if calls and reason == "tool_use":
        reason = "end_turn"
    return Reply(_MESSAGES_ENDINGS.get(reason, "failed"), _text(texts), calls)


def _gemini(body: dict[str, Any]) -> Reply:
    if dig(body, "promptFeedback", "blockReason"):
        return Reply("refusal")
    candidate = _only(body.get("candidates"))
    parts = _objects(_maybe(list, _maybe(dict, candidate.get("content")).get("parts")))
    if any(part.keys() - {"text", "functionCall", "thought", "thoughtSignature"} for part in parts):
        raise ValueError("a part of an unknown kind")
    texts = [part for part in parts if "text" in part and part.get("thought") is not True]
    calls = tuple(
        Call(_as(str, dig(part, "functionCall", "name")), dig(part, "functionCall", "args"))
        for part in parts
        if "functionCall" in part
    )
    ending = _GEMINI_ENDINGS.get(_maybe(str, candidate.get("finishReason")), "failed")
    return Reply(ending, _text(texts), calls)


_READERS = {"responses": _responses, "chat": _chat, "messages": _messages, "gemini": _gemini}
