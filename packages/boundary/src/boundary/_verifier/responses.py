"""Responses: a reply's visible text and its calls, on each of the four APIs.

Silence is a result here, so a reader raises on any shape that it does not know. The ending that it
gives is what the reply's content shows; the next section reads the one that the server states.
"""

from __future__ import annotations

import json
import re
from typing import Any

from boundary._verifier.folder import Json, dig, typed

Reading = tuple[str, str, list[tuple[str, Any]]]
POLICY = ("invalid_prompt", "content_filter", "bio_policy", "misalignment_policy_violation")
CONTENT = {"responses": "output", "chat": "choices", "messages": "content", "gemini": "candidates"}
STREAM = re.compile(rb"\s*(event|data|id|retry)?:")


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


def encoded_call(call: Json) -> tuple[str, Any]:
    return typed(call["name"], str), loose_json(typed(call["arguments"], str))


def merged(whole: Json, piece: Any, growing: tuple[str, ...] = ()) -> Json:
    """Lay a later piece over what has come so far. The `growing` fields are added to."""
    for key, value in optional(piece, dict).items():
        if value is not None:
            whole[key] = whole[key] + value if key in growing and key in whole else value
    return whole


def chat_from_stream(events: list[Json]) -> Json:
    body: Json = {}
    choices: dict[int, Json] = {}
    calls: dict[tuple[int, int], Json] = {}
    for event in events:
        merged(body, event)
        for piece in optional(event.get("choices"), list):
            index, delta = piece.get("index", 0), dict(optional(piece.get("delta"), dict))
            choice = merged(choices.setdefault(index, {"message": {"tool_calls": []}}), piece)
            for call in optional(delta.pop("tool_calls", None), list):
                if (key := (index, call["index"])) not in calls:
                    choice["message"]["tool_calls"].append({"function": calls.setdefault(key, {})})
                merged(calls[key], call.get("function"), ("name", "arguments"))
            merged(choice["message"], delta, ("content", "refusal"))
    return {**body, "choices": list(choices.values())}


def message_from_stream(events: list[Json]) -> Json:
    body: Json = {}
    blocks: dict[int, Json] = {}
    for event in events:
        if event["type"] == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif event["type"] == "content_block_delta":
            merged(
                blocks[event["index"]], {**event["delta"], "type": None}, ("text", "partial_json")
            )
        else:
            merged(body, event.get("message") or event.get("delta"))
            body["usage"] = merged(optional(body.get("usage"), dict), event.get("usage"))
    for block in blocks.values():
        if block.get("partial_json"):
            block["input"] = loose_json(block["partial_json"])
    return {**body, "content": list(blocks.values())}


def from_stream(api: str, data: bytes) -> Any:
    """The body that an unstreamed request would have had. Some servers stream unasked."""
    lines = (line[5:].strip() for line in data.splitlines() if line.startswith(b"data:"))
    events = [typed(loose_json(line), dict) for line in lines if line not in (b"", b"[DONE]")]
    if failures := [event for event in events if event.get("error")]:
        return failures[0]
    if api == "responses":
        body = [event["response"] for event in events if "response" in event][-1]
        done = [e["item"] for e in events if e.get("type") == "response.output_item.done"]
        return {**body, "output": body.get("output") or done}
    if api == "gemini":
        candidates = [each for event in events for each in event.get("candidates", [])]
        return {**{k: v for event in events for k, v in event.items()}, "candidates": candidates}
    return chat_from_stream(events) if api == "chat" else message_from_stream(events)


def as_one_reply(api: str, body: Json) -> Json:
    """One reply is asked for, so several choices or candidates are the parts of one."""
    field, inner = ("candidates", "content") if api == "gemini" else ("choices", "message")
    if len(parts := optional(body.get(field), list)) < 2:
        return body
    whole: Json = {}
    content: Json = {}
    for part in parts:
        merged(whole, part)
        merged(content, part.get(inner), ("parts", "tool_calls"))
    if api == "chat":
        said = dict.fromkeys(dig(part, "message", "content") or "" for part in parts)
        content["content"] = "\n".join(filter(None, said))
    return {**body, field: [{**whole, inner: content}]}


def whole_body(api: str, data: bytes) -> Json:
    body = from_stream(api, data) if STREAM.match(data) else loose_json(data)
    return as_one_reply(api, typed(body, dict))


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
    refused = message.get("refusal") or choice.get("finish_reason") == "content_filter"
    return "refusal" if refused else "completed", optional(content, str), calls


def read_messages(body: Json) -> Reading:
    text, calls = "", []
    for block in typed(body["content"], list):
        if block["type"] == "text":
            text += block["text"]
        elif block["type"] == "tool_use":
            calls.append((typed(block["name"], str), block.get("input")))
        elif block["type"] not in ("thinking", "redacted_thinking"):
            raise ValueError(block["type"])
    return "completed", text, calls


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
    return "completed", text, calls


READERS = {
    "responses": read_responses,
    "chat": read_chat,
    "messages": read_messages,
    "gemini": read_gemini,
}
