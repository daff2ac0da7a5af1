"""Anthropic Messages, whole and streamed."""

import json
from collections.abc import Iterator, Sequence

from attrs import evolve

from contracts.simulation._dialects import messages_rules as rules
from contracts.simulation._dialects.common import (
    Json,
    Passage,
    Received,
    new_id,
    text_of,
)
from contracts.simulation._script import Bill, Reply, Request, arguments_object

_REASONS = {
    "stop": "end_turn",
    "absent": "end_turn",
    "length": "max_tokens",
    "blocked": "refusal",
    "paused": "pause_turn",
    "malformed": "schema_enforcement_failed",
}
_DELTA_CHARACTERS = 64


class Messages:
    def read(self, request: Request) -> Received:
        body, model = request.body, request.model
        rules.check_request(body, model)
        marked_entries = list(_entries(body))
        preamble = [*(body.get("tools") or ()), *rules.blocks_of(body.get("system"))]
        breakpoints = [0] if any(part.get("cache_control") for part in preamble) else []
        breakpoints += [n for n, (_, marked) in enumerate(marked_entries, start=1) if marked]
        if body.get("cache_control"):
            breakpoints.append(len(marked_entries))
        tools = body.get("tools") or ()
        search: Json = next(filter(rules.is_search, tools), {})
        request = evolve(
            request,
            system=text_of(body.get("system")) or None,
            schemas={t["name"]: t["input_schema"] for t in tools if not rules.is_search(t)},
            required=rules.is_forcing(body),
            forced=(body.get("tool_choice") or {}).get("name"),
            max_tokens=body["max_tokens"],
            web_search=bool(search),
            max_searches=search.get("max_uses"),
            blocked_domains=tuple(search.get("blocked_domains", ())),
        )
        entries = [entry for entry, _ in marked_entries]
        return Received(request, entries, max(breakpoints, default=None))

    def write(self, reply: Reply, bill: Bill) -> Json:
        calls_tools = reply.finish == "stop" and reply.calls
        reason = "tool_use" if calls_tools else _REASONS.get(reply.finish, reply.finish)
        refusal = {"type": "refusal", "category": None, "explanation": "The request was declined."}
        return {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": bill.request.model,
            "content": [] if reply.finish == "absent" else list(_content(reply, bill.request)),
            "stop_reason": reason,
            "stop_sequence": None,
            "stop_details": refusal if reason == "refusal" else None,
            "usage": _usage(bill) if reply.reports_usage else None,
        }

    def stream(self, body: Json) -> list[Json]:
        """The message as server-sent events. Its output is counted only in the last but one."""
        usage = body["usage"]
        ending = {name: body[name] for name in ("stop_reason", "stop_sequence", "stop_details")}
        opening_usage = usage and usage | {"output_tokens": 1, "output_tokens_details": None}
        closing_usage = usage and {name: usage[name] for name in usage if name.startswith("output")}
        opening: Json = body | dict.fromkeys(ending) | {"content": [], "usage": opening_usage}
        events: list[Json] = [{"type": "message_start", "message": opening}, {"type": "ping"}]
        for index, block in enumerate(body["content"]):
            blank, deltas = _in_pieces(block)
            events.append({"type": "content_block_start", "index": index, "content_block": blank})
            events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
            events.append({"type": "content_block_stop", "index": index})
        events.append({"type": "message_delta", "delta": ending, "usage": closing_usage})
        events.append({"type": "message_stop"})
        return events


def _entries(body: Json) -> Iterator[tuple[Passage, bool]]:
    """Each entry, and whether it is a cache breakpoint."""
    for role, blocks in rules.turns_of(body):
        if role == "assistant":
            calls = [json.dumps(block["input"]) for block in blocks if block["type"] == "tool_use"]
            marked = any(block.get("cache_control") for block in blocks)
            yield Passage("model", text_of(blocks) + "".join(calls)), marked
            continue
        for block in blocks:
            marked = bool(block.get("cache_control"))
            if block["type"] == "tool_result":
                yield Passage("tool", text_of(block.get("content"))), marked
            else:
                yield Passage("user", text_of([block])), marked


def _content(reply: Reply, request: Request) -> Iterator[Json]:
    says_something = reply.text or reply.calls
    if reply.reasoning_tokens or (says_something and rules.thinks(request.body, request.model)):
        yield {"type": "thinking", "thinking": "", "signature": rules.signatures(request.body)[-1]}
    for waiting in rules.open_searches(request.body):
        yield _results(waiting, ())
    for number, (query, urls) in enumerate(reply.searches.items(), start=1):
        use = new_id("srvtoolu_")
        yield {
            "type": "server_tool_use",
            "id": use,
            "name": "web_search",
            "input": {"query": query},
        }
        if reply.finish != "paused" or number < len(reply.searches):
            yield _results(use, urls)
    if reply.text:
        yield {"type": "text", "text": reply.text}
    for call in reply.calls:
        arguments = arguments_object(call)
        yield {"type": "tool_use", "id": new_id("toolu_"), "name": call.name, "input": arguments}


def _results(use: str, urls: Sequence[str]) -> Json:
    pages = [
        {
            "type": "web_search_result",
            "url": url,
            "title": "A page",
            "encrypted_content": new_id(""),
        }
        for url in urls
    ]
    return {"type": "web_search_tool_result", "tool_use_id": use, "content": pages}


def _usage(bill: Bill) -> Json:
    searches = {"web_search_requests": bill.searches, "web_fetch_requests": 0}
    return {
        **({"server_tool_use": searches} if bill.request.web_search else {}),
        "input_tokens": bill.input_tokens - bill.cached_tokens - bill.cache_write_tokens,
        "cache_read_input_tokens": bill.cached_tokens,
        "cache_creation_input_tokens": bill.cache_write_tokens,
        "output_tokens": bill.output_tokens,
        "output_tokens_details": {"thinking_tokens": bill.reasoning_tokens},
    }


def _in_pieces(block: Json) -> tuple[Json, list[Json]]:
    if block["type"] == "thinking":
        signature = {"type": "signature_delta", "signature": block["signature"]}
        return block | {"signature": ""}, [signature]
    if block["type"] == "web_search_tool_result":
        return block, []
    if block["type"] == "text":
        blank, kind, field, whole = block | {"text": ""}, "text_delta", "text", block["text"]
    else:
        blank, kind, field = block | {"input": {}}, "input_json_delta", "partial_json"
        whole = json.dumps(block["input"])
    starts = range(0, len(whole), _DELTA_CHARACTERS)
    deltas = [{"type": kind, field: whole[n : n + _DELTA_CHARACTERS]} for n in starts]
    cited = [{"type": "citations_delta", "citation": c} for c in blank.pop("citations", ())]
    return blank, cited + deltas
