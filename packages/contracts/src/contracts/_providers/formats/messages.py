"""Anthropic Messages.

A thinking block is signed together with the system prompt, the tools and every earlier message,
so none of those may change in a conversation. Only the cache breakpoint moves.
"""

from collections.abc import Sequence

from contracts._conversation.messages import (
    CallResult,
    Function,
    HistoryEntry,
    ModelReply,
    Search,
    Source,
    ToolCall,
    TurnRequest,
    Usage,
    UserText,
)
from contracts._conversation.tasks import WebSearch
from contracts._providers.common import (
    Json,
    as_text,
    count,
    dig,
    objects,
    optional_text,
    texts,
    without_nulls,
)
from contracts._providers.formats.adapter import (
    Adapter,
    Changes,
    RequestSettings,
    declared,
    effort_changes,
    looks_whole,
    not_the_models,
    recognised,
    sendable,
    stated_cost,
)
from contracts._providers.formats.message_stream import is_stream, message_from_stream

# Past this many tokens, Anthropic expects a reply to outlast an idle connection.
_LONGEST_UNSTREAMED = 21_333
_THINKING = ("thinking", "redacted_thinking")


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
        }
        if request.max_tokens > min(self.card.output_budget, _LONGEST_UNSTREAMED):
            body["stream"] = True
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

    def parse(self, raw: bytes) -> Json:
        return message_from_stream(raw) if is_stream(raw) else super().parse(raw)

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

    def reply(self, body: Json, usage: Usage, max_tokens: int) -> ModelReply:
        # The server can write a blank text block, but refuses to be sent one.
        blocks = [
            without_nulls(block)
            for block in body["content"]
            if block["type"] != "text" or block["text"].strip()
        ]
        uses = [block for block in blocks if block["type"] == "tool_use"]
        calls = tuple(
            ToolCall(
                str(use.get("id", "")), str(use.get("name", "")), as_text(use.get("input", {}))
            )
            for use in uses
        )
        draft, text = _texts_around_the_last_search(body["content"])
        reason = optional_text(body["stop_reason"])
        finish = recognised(reason, usage, is_whole=looks_whole(text, calls))
        if finish == "paused" and not blocks:
            not_the_models("pause_turn", "The server paused a reply that holds nothing.", usage)
        are_readable = all(u.get("name") and isinstance(u.get("input", {}), dict) for u in uses)
        return ModelReply(
            finish="malformed_call" if finish == "stop" and not are_readable else finish,
            provider_finish=reason,
            text=text,
            reasoning=draft,
            calls=calls,
            searches=_searches(blocks),
            response_id=optional_text(body.get("id")),
            model=optional_text(body.get("model")),
            usage=usage,
            replay=blocks,
        )


def _texts_around_the_last_search(blocks: Sequence[Json]) -> tuple[str, str]:
    """What the model wrote before it had its results is no answer, if it wrote on afterwards."""
    before = after = ""
    for block in blocks:
        if block["type"] == "web_search_tool_result":
            before, after = before + after, ""
        elif block["type"] == "text":
            after += block["text"]
    return (before, after) if after.strip() else ("", before + after)


def _searches(blocks: Sequence[Json]) -> tuple[Search, ...]:
    """A search's results can come a reply later than its query, and then stand alone."""
    queries = {
        block.get("id"): texts(dig(block, "input", "query"))
        for block in blocks
        if block["type"] == "server_tool_use"
    }
    sources = {
        block.get("tool_use_id"): tuple(
            Source(str(page.get("url", "")), str(page.get("title") or ""))
            for page in objects(block.get("content"))
        )
        for block in blocks
        if block["type"] == "web_search_tool_result"
    }
    return tuple(Search(queries.get(i, ()), sources.get(i, ())) for i in {**queries, **sources})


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
    return [{"input": {}} | b | next(calls) if b["type"] == "tool_use" else b for b in reply.replay]


def _without_open_searches(blocks: list[Json], answered: set[str]) -> list[Json]:
    """The server refuses user text after a search that it has yet to run."""
    kept = [b for b in blocks if b["type"] != "server_tool_use" or b.get("id") in answered]
    while len(kept) < len(blocks) and kept and kept[-1]["type"] in _THINKING:
        kept.pop()
    return kept


def _our_block(entry: UserText | CallResult) -> Json:
    if isinstance(entry, UserText):
        return {"type": "text", "text": entry.text}
    block = {"type": "tool_result", "tool_use_id": entry.call.id, "content": as_text(entry.result)}
    return {**block, "is_error": True} if "error" in entry.result else block
