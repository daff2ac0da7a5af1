"""OpenAI Chat Completions, as compatible servers speak it too."""

from typing import Any
from uuid import uuid4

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
    openai_usage,
    optional_text,
    without_nulls,
)

_FINISHES: dict[str | None, Finish] = {"length": "length", "content_filter": "content_filter"}


class ChatAdapter(Adapter):
    def body(self, request: TurnRequest) -> Json:
        system = [{"role": "system", "content": self.card.system}] if self.card.system else []
        body: Json = {
            **self.card.extra,
            "model": self.card.model_id,
            "messages": [*system, *map(_message, request.history)],
            self.card.max_tokens_field: request.max_tokens,
        }
        if request.functions:
            body["tools"] = [
                {
                    "type": "function",
                    "function": {
                        "name": function.name,
                        "description": function.description,
                        "parameters": function.parameters,
                        "strict": False,
                    },
                }
                for function in request.functions
            ]
            body["tool_choice"] = "required" if request.must_call else "auto"
        if request.forced:
            body["tool_choice"] = {"type": "function", "function": {"name": request.forced}}
        return body

    def reply(self, body: Json) -> ModelReply:
        choice: Json = next(iter(body["choices"]), {})
        # Fields that we do not know stay in: some servers want their reasoning back.
        message = without_nulls(choice.get("message") or {})
        message.pop("annotations", None)
        # The calls decide, not the finish reason: servers give "stop" with calls and the reverse.
        if wire_calls := [_completed(call) for call in message.pop("tool_calls", ())]:
            message["tool_calls"] = wire_calls
        calls = tuple(
            ToolCall(call["id"], call["function"].get("name", ""), call["function"]["arguments"])
            for call in wire_calls
        )
        text = _text(message.get("content", "")) or _text(message.get("refusal", ""))
        usage = openai_usage(
            body, "prompt_tokens", "completion_tokens", has_output=bool(text or calls)
        )
        reason = optional_text(choice.get("finish_reason"))
        if reason == "error":
            raise FailureInReply(choice.get("error") or {"code": "server_error"}, usage, begun=True)
        finish = "content_filter" if message.get("refusal") else _FINISHES.get(reason, "stop")
        if finish == "stop" and not all(call.name for call in calls):
            finish = "malformed_call"
        return ModelReply(
            finish=finish,
            provider_finish=reason,
            text=text,
            calls=calls,
            response_id=optional_text(body.get("id")),
            model=optional_text(body.get("model")),
            usage=usage,
            replay={"role": "assistant", "content": None, **message},
        )


def _completed(call: Json) -> Json:
    """Some servers give a call no id, or its arguments as an object."""
    function = without_nulls(call["function"])
    return {
        "type": "function",
        **without_nulls(call),
        "id": optional_text(call.get("id")) or f"call_{uuid4().hex}",
        "function": {**function, "arguments": as_text(function.get("arguments", "{}"))},
    }


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")


def _message(entry: HistoryEntry) -> Json:
    match entry:
        case UserText(text):
            return {"role": "user", "content": text}
        case CallResult(call, result):
            return {"role": "tool", "tool_call_id": call.id, "content": as_text(result)}
        case ModelReply():
            return dict(entry.replay)
