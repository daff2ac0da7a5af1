"""OpenAI Responses, chained to the stored response or, with ``store = false``, replayed whole."""

from contracts._conversation.messages import (
    CallResult,
    Finish,
    HistoryEntry,
    ModelReply,
    ToolCall,
    TurnRequest,
    UserText,
)
from contracts._providers.common import (
    Adapter,
    FailureInReply,
    Json,
    as_text,
    count,
    load_response,
    openai_usage,
    optional_text,
    without_nulls,
)


class ResponsesAdapter(Adapter):
    def body(self, request: TurnRequest) -> Json:
        link, news = self._split_at_link(request.history)
        body: Json = {
            **self.card.extra,
            "model": self.card.model_id,
            "input": [item for entry in news for item in _items(entry)],
            "max_output_tokens": request.max_tokens,
            "store": self.card.store,
        }
        if link:
            body["previous_response_id"] = link.response_id
        # Neither instructions nor tools are inherited along a chain.
        if self.card.system:
            body["instructions"] = self.card.system
        if request.functions:
            # Without `strict`, the model fills every optional argument with 0, "" or false.
            body["tools"] = [
                {
                    "type": "function",
                    "name": function.name,
                    "description": function.description,
                    "parameters": function.parameters,
                    "strict": False,
                }
                for function in request.functions
            ]
            body["tool_choice"] = "required" if request.must_call else "auto"
        if request.forced:
            body["tool_choice"] = {"type": "function", "name": request.forced}
        return body

    def unseen_tokens(self, request: TurnRequest) -> int:
        link, _ = self._split_at_link(request.history)
        if link is None or link.usage is None:
            return super().unseen_tokens(request)
        return link.usage.prompt + link.usage.completion

    def _split_at_link(
        self, history: tuple[HistoryEntry, ...]
    ) -> tuple[ModelReply | None, tuple[HistoryEntry, ...]]:
        """The stored response to chain to, if there is one, and what the server has not seen."""
        if self.card.store:
            for position, entry in reversed(list(enumerate(history))):
                if isinstance(entry, ModelReply) and entry.response_id:
                    return entry, history[position + 1 :]
        return None, history

    def decode(self, raw: bytes, max_tokens: int) -> ModelReply:
        body = load_response(raw)
        # llama.cpp calls a reply completed even when it ran into the limit.
        never_says_so = body.get("status") == "completed" and "incomplete_details" not in body
        if never_says_so and count(body, "usage", "output_tokens") >= max_tokens:
            body["status"] = "incomplete"
        return self.reply(body)

    def reply(self, body: Json) -> ModelReply:
        usage = openai_usage(
            body, "input_tokens", "output_tokens", has_output=bool(body.get("output"))
        )
        status = body.get("status") or "completed"
        if status == "failed" or body.get("error"):
            raise FailureInReply(body.get("error") or {"code": "server_error"}, usage)
        if status not in ("completed", "incomplete"):
            raise ValueError("the response is unfinished")
        items = [without_nulls(item) for item in body["output"]]
        parts = [p for item in items if item["type"] == "message" for p in item.get("content", ())]
        calls = tuple(
            ToolCall(str(item.get("call_id", "")), item.get("name", ""), as_text(item["arguments"]))
            for item in items
            if item["type"] == "function_call"
        )
        reason = (body.get("incomplete_details") or {}).get("reason")
        finish: Finish = "stop"
        if reason == "content_filter" or any(part["type"] == "refusal" for part in parts):
            finish = "content_filter"
        elif status == "incomplete":
            finish = "length"
        elif not all(call.id and call.name for call in calls):
            finish = "malformed_call"
        return ModelReply(
            finish=finish,
            provider_finish=optional_text(reason) or status,
            text="".join(part.get("text") or part.get("refusal") or "" for part in parts),
            calls=calls,
            response_id=optional_text(body.get("id")),
            model=optional_text(body.get("model")),
            usage=usage,
            replay=_replayable(items),
        )


def _replayable(items: list[Json]) -> list[Json]:
    """The server refuses a reasoning item that has a status, or that nothing follows."""
    while items and items[-1]["type"] == "reasoning":
        items.pop()
    for item in items:
        if item["type"] == "reasoning":
            item.pop("status", None)
    return items


def _items(entry: HistoryEntry) -> list[Json]:
    match entry:
        case UserText(text):
            return [{"role": "user", "content": text}]
        case CallResult(call, result):
            return [{"type": "function_call_output", "call_id": call.id, "output": as_text(result)}]
        case ModelReply():
            return list(entry.replay)
