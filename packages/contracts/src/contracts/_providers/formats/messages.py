"""Anthropic Messages.

A thinking block is signed together with the system prompt, the tools and every earlier message,
so none of those may change in a conversation. Only the cache breakpoint moves.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from contracts._conversation.messages import (
    CallResult,
    Function,
    HistoryEntry,
    ModelReply,
    Search,
    ToolCall,
    TurnRequest,
    Usage,
    UserText,
)
from contracts._conversation.tasks import WebSearch
from contracts._providers.formats.adapter import (
    Adapter,
    Changes,
    Post,
    Reading,
    RequestSettings,
    declared,
    effort_changes,
    sources_in,
    stated_cost,
)
from contracts._providers.formats.calls import sendable
from contracts._providers.json_values import (
    Json,
    as_text,
    count,
    dig,
    json_or_text,
    objects,
    optional_text,
    texts,
    without_nulls,
)

# Past this many tokens, Anthropic expects a reply to outlast an idle connection.
_LONGEST_UNSTREAMED = 21_333
_THINKING = ("thinking", "redacted_thinking")
# A search fails with these because of what the model asked. Any other error is the server's.
_MODELS_SEARCH_ERRORS = ("invalid_tool_input", "max_uses_exceeded", "query_too_long")


class MessagesAdapter(Adapter):
    def body(self, request: TurnRequest) -> Json:
        messages = _messages(list(sendable(request.history)))
        # A card's own marker falls on the same block, and one with another lifetime would clash.
        if self.card.caching and "cache_control" not in self.card.extra:
            last_of_ours = next(each for each in reversed(messages) if each["role"] == "user")
            last_of_ours["content"][-1]["cache_control"] = {"type": "ephemeral"}
        body: Json = {
            **self.card.extra,
            "model": self.card.model_id,
            "messages": messages,
            "max_tokens": request.max_tokens,
            "stream": request.max_tokens > min(self.card.output_budget, _LONGEST_UNSTREAMED),
        }
        if self.card.system:
            body["system"] = self.card.system
        tools = [declared(function, "input_schema") for function in request.opening_functions]
        if request.web_search:
            tools.append(_search_tool(request.web_search))
        if tools:
            body["tools"] = tools
            body["tool_choice"] = {"type": "any" if request.must_call else "auto"}
        if request.forced:
            body["tool_choice"] = {"type": "tool", "name": request.forced}
        return body

    def single_body(
        self, prompt: str, system: str | None, function: Function, settings: RequestSettings
    ) -> Json:
        effort, one_call = settings.reasoning_effort, not settings.parallel_tool_calls
        return {
            "model": self.card.model_id,
            **without_nulls({"system": system, "output_config": effort and {"effort": effort}}),
            "messages": [{"role": "user", "content": [{"type": "text", "text": prompt}]}],
            "tools": [{**declared(function, "input_schema"), "strict": settings.strict}],
            "tool_choice": {"type": "auto", "disable_parallel_tool_use": one_call},
            "max_tokens": settings.max_output_tokens,
            "stream": False,
        }

    def changes(self, asked: RequestSettings) -> Changes:
        changes = effort_changes(asked)
        if asked.temperature is not None:
            changes["temperature"] = None, "not sent: this API refuses it"
        return changes

    def through_sdk(self, http: Any, key: str, base_url: str) -> Post:
        from anthropic import AsyncAnthropic
        from httpx2 import Response

        sdk = AsyncAnthropic(api_key=key, base_url=base_url, max_retries=0, http_client=http)
        return lambda body, _: sdk.post("/v1/messages", cast_to=Response, content=body)

    def from_events(self, events: list[Json]) -> Json:
        """The message as the SDK builds it, but for its calls' arguments and its usage.

        The SDK would read a number in a call that was cut off as whole, and drop a stated cost.
        """
        from anthropic.lib.streaming._messages import accumulate_event

        usage: Json = {}
        snapshot, inputs = None, defaultdict(list)
        for event in events:
            if dig(event, "delta", "type") == "input_json_delta":
                inputs[event["index"]].append(event["delta"]["partial_json"])
            elif event["type"].startswith(("message_start", "content_block")):
                sdk_event: Any = event
                snapshot = accumulate_event(
                    event=sdk_event, current_snapshot=snapshot, json_bufs={}
                )
                # The opening event's output count is a placeholder, not a total.
                usage |= (dig(event, "message", "usage") or {}) | {"output_tokens": None}
        endings = [event for event in events if event["type"] == "message_delta"]
        if snapshot is None or not endings:
            raise ValueError("the stream ended early")
        message: Json = snapshot.to_dict(warnings=False)
        for index, pieces in inputs.items():
            # Arguments that were cut off stay text, so that their complete answers can be read.
            message["content"][index]["input"] = json_or_text("".join(pieces) or "{}")
        for event in endings:
            message |= without_nulls(event["delta"])
            usage |= without_nulls(event.get("usage") or {})
        return message | {"usage": usage}

    def usage(self, body: Json) -> Usage:
        counts = body.get("usage")
        read = count(counts, "cache_read_input_tokens")
        written = count(counts, "cache_creation_input_tokens")
        return Usage(
            prompt=count(counts, "input_tokens") + read + written,
            completion=count(counts, "output_tokens"),
            reasoning=count(counts, "output_tokens_details", "thinking_tokens"),
            cache_read=read,
            cache_write=written,
            cache_write_for_an_hour=count(counts, "cache_creation", "ephemeral_1h_input_tokens"),
            searches=count(counts, "server_tool_use", "web_search_requests"),
            service_tier=optional_text(dig(counts, "service_tier")),
            speed=optional_text(dig(counts, "speed")),
            region=optional_text(dig(counts, "inference_geo")),
            stated_usd=stated_cost(counts),
        )

    def read(self, body: Json, so_far: ModelReply | None) -> Reading:
        # The server can write an empty text block, but refuses to be sent one.
        blocks = [block for block in body["content"] if block["type"] != "text" or block["text"]]
        uses = [block for block in blocks if block["type"] == "tool_use"]
        calls = tuple(
            ToolCall(
                str(use.get("id", "")), str(use.get("name", "")), as_text(use.get("input", {}))
            )
            for use in map(without_nulls, uses)
        )
        draft, text = _texts_around_the_last_search(body["content"])
        are_readable = all(u.get("name") and isinstance(u.get("input") or {}, dict) for u in uses)
        reply = ModelReply(
            finish="stop" if are_readable else "malformed_call",
            provider_finish=optional_text(body["stop_reason"]),
            text=text,
            reasoning=draft,
            calls=calls,
            searches=_searches(blocks),
            replay=blocks,
        )
        thinking = [block.get("thinking") or "" for block in blocks if block["type"] in _THINKING]
        return Reading(reply, "".join(thinking) if thinking else None, _search_error(blocks))


def _search_error(blocks: Sequence[Json]) -> str | None:
    results = [block for block in blocks if block["type"] == "web_search_tool_result"]
    codes = [optional_text(dig(result, "content", "error_code")) for result in results]
    servers = [code for code in codes if code not in _MODELS_SEARCH_ERRORS]
    return servers[0] if servers and all(servers) else None


def _texts_around_the_last_search(blocks: Sequence[Json]) -> tuple[str, str]:
    """The draft and the answer: text before the last search is a draft if more follows it."""
    before = after = ""
    for block in blocks:
        if block["type"] == "web_search_tool_result":
            before, after = before + after, ""
        elif block["type"] == "text":
            after += block["text"]
    return (before, after) if after.strip() else ("", before + after)


def _searches(blocks: Sequence[Json]) -> tuple[Search, ...]:
    """The reply's searches. Results that come a reply later than their query stand alone."""
    queries = {
        block.get("id"): texts(dig(block, "input", "query"))
        for block in blocks
        if block["type"] == "server_tool_use"
    }
    sources = {
        block.get("tool_use_id"): sources_in(objects(block.get("content")))
        for block in blocks
        if block["type"] == "web_search_tool_result"
    }
    found = tuple(Search(queries.get(i, ()), sources.get(i, ())) for i in {**queries, **sources})
    # A gateway's own search shows only in what the text cites.
    cited = sources_in(note for block in blocks for note in objects(block.get("citations")))
    return (Search((), cited),) if cited and not found else found


def _search_tool(search: WebSearch) -> Json:
    blocked = {"blocked_domains": list(search.blocked_domains)} if search.blocked_domains else {}
    return {
        "type": "web_search_20260209",
        "name": "web_search",
        "max_uses": search.max_searches,
        # Otherwise the model searches from code, which hides its queries and needs a container.
        "allowed_callers": ["direct"],
        **blocked,
    }


def _messages(history: Sequence[HistoryEntry]) -> list[Json]:
    replies = [entry for entry in history if isinstance(entry, ModelReply)]
    answered = {block.get("tool_use_id") for reply in replies for block in reply.replay}
    last_text = max(n for n, entry in enumerate(history) if isinstance(entry, UserText))
    messages: list[Json] = []
    for position, entry in enumerate(history):
        if isinstance(entry, ModelReply):
            blocks = _own_blocks(entry)
            if position < last_text:
                blocks = _without_open_searches(blocks, answered)
            messages += [{"role": "assistant", "content": blocks}] if blocks else []
        elif messages and messages[-1]["role"] == "user":
            messages[-1]["content"].append(_our_block(entry))
        else:
            messages.append({"role": "user", "content": [_our_block(entry)]})
    return messages


def _own_blocks(reply: ModelReply) -> list[Json]:
    calls = ({"id": call.id, "name": call.name} for call in reply.calls)
    return [
        block | next(calls) | {"input": block.get("input") or {}}
        if block["type"] == "tool_use"
        else block
        for block in reply.replay
    ]


def _without_open_searches(blocks: list[Json], answered: set[str]) -> list[Json]:
    """The blocks less any search that has yet to run, after which user text is refused."""
    kept = [b for b in blocks if b["type"] != "server_tool_use" or b.get("id") in answered]
    while len(kept) < len(blocks) and kept and kept[-1]["type"] in _THINKING:
        kept.pop()
    return kept


def _our_block(entry: UserText | CallResult) -> Json:
    if isinstance(entry, UserText):
        return {"type": "text", "text": entry.text}
    block = {"type": "tool_result", "tool_use_id": entry.call.id, "content": as_text(entry.result)}
    return {**block, "is_error": True} if "error" in entry.result else block
