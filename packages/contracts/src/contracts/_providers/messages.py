"""Anthropic Messages.

A thinking block is signed together with the system prompt, the tools and every earlier message,
so none of those may change in a conversation. Only the cache breakpoint moves.
"""

from itertools import groupby

from contracts._conversation.messages import (
    CallResult,
    Finish,
    HistoryEntry,
    ModelReply,
    ToolCall,
    TurnRequest,
    Usage,
    UserText,
)
from contracts._providers.common import (
    Adapter,
    Json,
    as_text,
    believable,
    count,
    load_response,
    optional_text,
    without_nulls,
)
from contracts._providers.message_stream import is_stream, message_from_stream

# Past this many tokens, Anthropic expects a reply to outlast an idle connection.
_LONGEST_UNSTREAMED = 21_333
_FINISHES: dict[str | None, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
    "schema_enforcement_failed": "malformed_call",
}


class MessagesAdapter(Adapter):
    def body(self, request: TurnRequest) -> Json:
        messages: list[Json] = [
            {"role": role, "content": [block for entry in entries for block in _blocks(entry)]}
            for role, entries in groupby(request.history, _role)
        ]
        if self.card.caching:
            messages[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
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
        if request.opening_functions:
            body["tools"] = [
                {"name": f.name, "description": f.description, "input_schema": f.parameters}
                for f in request.opening_functions
            ]
            body["tool_choice"] = {"type": "any" if request.must_call else "auto"}
        if request.forced:
            body["tool_choice"] = {"type": "tool", "name": request.forced}
        return body

    def decode(self, raw: bytes, max_tokens: int) -> ModelReply:
        return self.reply(message_from_stream(raw) if is_stream(raw) else load_response(raw))

    def reply(self, body: Json) -> ModelReply:
        # The server can write a blank text block, but refuses to be sent one.
        blocks = [
            without_nulls(block)
            for block in body["content"]
            if block["type"] != "text" or block["text"].strip()
        ]
        calls = tuple(
            ToolCall(str(block["id"]), block["name"], as_text(block.get("input", {})))
            for block in blocks
            if block["type"] == "tool_use"
        )
        reason = optional_text(body["stop_reason"])
        finish = _FINISHES.get(reason, "stop")
        if finish == "stop" and not all(isinstance(b.get("input", {}), dict) for b in blocks):
            finish = "malformed_call"
        return ModelReply(
            finish=finish,
            provider_finish=reason,
            text="".join(block["text"] for block in body["content"] if block["type"] == "text"),
            calls=calls,
            response_id=optional_text(body.get("id")),
            model=optional_text(body.get("model")),
            usage=believable(_usage(body.get("usage")), has_output=bool(blocks)),
            replay=blocks,
        )


def _usage(counts: object) -> Usage:
    read = count(counts, "cache_read_input_tokens")
    written = count(counts, "cache_creation_input_tokens")
    return Usage(
        prompt=count(counts, "input_tokens") + read + written,
        completion=count(counts, "output_tokens"),
        reasoning=count(counts, "output_tokens_details", "thinking_tokens"),
        cache_read=read,
        cache_write=written,
        cache_write_for_an_hour=count(counts, "cache_creation", "ephemeral_1h_input_tokens"),
    )


def _role(entry: HistoryEntry) -> str:
    return "assistant" if isinstance(entry, ModelReply) else "user"


def _blocks(entry: HistoryEntry) -> list[Json]:
    match entry:
        case UserText(text):
            return [{"type": "text", "text": text}]
        case CallResult(call, result):
            block = {"type": "tool_result", "tool_use_id": call.id, "content": as_text(result)}
            return [{**block, "is_error": True} if "error" in result else block]
        case ModelReply():
            return list(entry.replay)
