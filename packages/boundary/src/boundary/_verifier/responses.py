"""Responses: how a reply ended, its visible text and its calls, on each of the four APIs.

Silence is a result here, so a reader raises on any shape that it does not know, and a reply is
completed only if the provider says so. The endings here are format 1's; the next section amends
them.
"""

from __future__ import annotations

import json
from typing import Any

from boundary._verifier.folder import Json, dig, typed

Reading = tuple[str, str, list[tuple[str, Any]]]
POLICY = ("invalid_prompt", "content_filter", "bio_policy", "misalignment_policy_violation")
CUT_OFF = {
    "chat": ("length",),
    "messages": ("max_tokens", "model_context_window_exceeded", "stop_sequence", "pause_turn"),
    "gemini": ("MAX_TOKENS", "CONTINUATION"),
}
REFUSED = {
    "chat": ("content_filter",),
    "messages": ("refusal",),
    "gemini": (
        *("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT"),
        *("SPII", "LANGUAGE", "OTHER", "ESCALATION"),
    ),
}


def loose_json(data: bytes | str) -> Any:
    def once_each(items: list[tuple[str, Any]]) -> Json:
        if len(dict(items)) != len(items):
            raise ValueError("repeated key")
        return dict(items)

    try:
        return json.loads(data, object_pairs_hook=once_each)
    except (ValueError, RecursionError):
        return None


def optional(value: Any, kind: type) -> Any:
    return kind() if value is None else typed(value, kind)


def ending_of(api: str, reason: Any, *completed: str) -> str:
    if optional(reason, str) in completed:
        return "completed"
    if reason in REFUSED[api]:
        return "refusal"
    return "cut_off" if reason in CUT_OFF[api] else "failed"


def encoded_call(call: Json) -> tuple[str, Any]:
    return typed(call["name"], str), loose_json(typed(call["arguments"], str))


def read_responses(body: Json) -> Reading:
    status = typed(body["status"], str)
    items = typed(body["output"] if status == "completed" else body.get("output") or [], list)
    text, calls = "", []
    refused = dig(body, "error", "code") in POLICY
    refused |= dig(body, "incomplete_details", "reason") in POLICY
    for item in items:
        if item["type"] == "function_call":
            calls.append(encoded_call(item))
        elif item["type"] == "message":
            for part in typed(item["content"], list):
                if {"refusal": True, "output_text": False}[part["type"]]:
                    refused = True
                else:
                    text += part["text"]
        elif item["type"] != "reasoning":
            raise ValueError(item["type"])
    if refused:
        return "refusal", text, calls
    if "incomplete" in [status, *(item.get("status") for item in items)]:
        return "cut_off", text, calls
    return "completed" if status == "completed" and not body.get("error") else "failed", text, calls


def read_chat(body: Json) -> Reading:
    (choice,) = typed(body["choices"], list)
    message = typed(choice["message"], dict)
    content = message.get("content")
    if isinstance(content, list):
        if any(part["type"] != "text" for part in content):
            raise ValueError("content")
        content = "".join(part["text"] for part in content)
    calls = [encoded_call(call["function"]) for call in optional(message.get("tool_calls"), list)]
    if message.get("function_call") is not None:
        calls.append(encoded_call(message["function_call"]))
    with_calls = ("tool_calls", "function_call") if calls else ()
    ending = ending_of("chat", choice.get("finish_reason"), "stop", *with_calls)
    return "refusal" if message.get("refusal") else ending, optional(content, str), calls


def read_messages(body: Json) -> Reading:
    text, calls = "", []
    for block in typed(body["content"], list):
        if block["type"] == "text":
            text += block["text"]
        elif block["type"] == "tool_use":
            calls.append((typed(block["name"], str), block.get("input")))
        elif block["type"] not in ("thinking", "redacted_thinking"):
            raise ValueError(block["type"])
    with_calls = ("tool_use",) if calls else ()
    return ending_of("messages", body.get("stop_reason"), "end_turn", *with_calls), text, calls


def read_gemini(body: Json) -> Reading:
    if dig(body, "promptFeedback", "blockReason"):
        return "refusal", "", []
    (candidate,) = typed(body["candidates"], list)
    text, calls = "", []
    for part in optional(optional(candidate.get("content"), dict).get("parts"), list):
        if not part.keys() <= {"text", "functionCall", "thought", "thoughtSignature"}:
            raise ValueError("part")
        if "text" in part and part.get("thought") is not True:
            text += part["text"]
        if "functionCall" in part:
            call = part["functionCall"]
            calls.append((typed(call["name"], str), call.get("args")))
    return ending_of("gemini", candidate.get("finishReason"), "STOP"), text, calls


READERS = {
    "responses": read_responses,
    "chat": read_chat,
    "messages": read_messages,
    "gemini": read_gemini,
}
