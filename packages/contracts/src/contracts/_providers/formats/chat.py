"""OpenAI Chat Completions, as compatible servers speak it too."""

from typing import Any
from uuid import uuid4

from contracts._conversation.messages import (
    CallResult,
    Finish,
    Function,
    HistoryEntry,
    ModelReply,
    ToolCall,
    TurnRequest,
    Usage,
    UserText,
)
from contracts._providers.common import Json, as_text, optional_text, without_nulls
from contracts._providers.formats.adapter import (
    Adapter,
    FailureInReply,
    RequestSettings,
    declared,
    looks_whole,
    not_the_models,
    openai_single_fields,
    openai_usage,
    recognised,
    sendable,
)
from contracts._providers.signs import SERVER_ENDINGS, finish_of


class ChatAdapter(Adapter):
    def body(self, request: TurnRequest) -> Json:
        body: Json = {
            **self.card.extra,
            "model": self.card.model_id,
            "messages": [*_system(self.card.system), *map(_message, sendable(request.history))],
            self.card.max_tokens_field: request.max_tokens,
        }
        if request.functions:
            body["tools"] = [_tool(function, strict=False) for function in request.functions]
            body["tool_choice"] = "required" if request.must_call else "auto"
        if request.forced:
            body["tool_choice"] = {"type": "function", "function": {"name": request.forced}}
        if request.json_only:
            body["response_format"] = {"type": "json_object"}
        return body

    def single_body(
        self, prompt: str, system: str | None, function: Function, settings: RequestSettings
    ) -> Json:
        return {
            **openai_single_fields(self.card, settings),
            "messages": [*_system(system), {"role": "user", "content": prompt}],
            "tools": [_tool(function, strict=settings.strict)],
            self.card.max_tokens_field: settings.max_output_tokens,
            **without_nulls({"reasoning_effort": settings.reasoning_effort}),
        }

    def usage(self, body: Json) -> Usage:
        return openai_usage(body, "prompt_tokens", "completion_tokens")

    def reply(self, body: Json, usage: Usage, max_tokens: int) -> ModelReply:
        if not body["choices"]:
            not_the_models("no_choices", as_text(body), usage)
        choice: Json = body["choices"][0]
        # Fields that we do not know stay in: some servers want their reasoning back.
        message = without_nulls(choice.get("message") or {})
        message.pop("annotations", None)
        # The calls decide, not the finish reason: servers give "stop" with calls and the reverse.
        older = [{"function": call} for call in [message.pop("function_call", None)] if call]
        if wire_calls := [_completed(call) for call in message.pop("tool_calls", ()) or older]:
            message["tool_calls"] = wire_calls
        calls = tuple(
            ToolCall(
                call["id"], str(call["function"].get("name", "")), call["function"]["arguments"]
            )
            for call in wire_calls
        )
        text = _text(message.get("content", "")) or _text(message.get("refusal", ""))
        reason, finish = _ending(choice, usage, text, calls)
        # vLLM says "tool_calls" of a call that the limit cut off (vllm-project/vllm#47761).
        is_full = usage.completion >= max_tokens + self.card.reasoning_allowance
        if finish == "stop" and calls and is_full and not looks_whole(text, calls):
            finish = "length"
        return ModelReply(
            finish="content_filter" if message.get("refusal") else finish,
            provider_finish=reason,
            text=text,
            calls=calls,
            response_id=optional_text(body.get("id")),
            model=optional_text(body.get("model")),
            usage=usage,
            replay={"content": None, **message, "role": "assistant"},
        )


def _ending(
    choice: Json, usage: Usage, text: str, calls: tuple[ToolCall, ...]
) -> tuple[str | None, Finish]:
    reason = optional_text(choice.get("finish_reason"))
    # OpenRouter's own word for an ending can hide that of the server behind it.
    native = optional_text(choice.get("native_finish_reason")) or ""
    if native.lower() in SERVER_ENDINGS or finish_of(native) not in (None, "stop"):
        reason = native
    if choice.get("error") and finish_of(reason or "") in (None, "stop"):
        raise FailureInReply(choice["error"], usage, begun=True)
    never_says = "finish_reason" not in choice and bool(text or calls)
    finish = recognised(reason, usage, is_whole=never_says or looks_whole(text, calls))
    if finish == "stop" and not choice.get("message"):
        not_the_models("no_message", as_text(choice), usage)
    lost_its_call = reason == "tool_calls" and not (calls or text)
    if finish == "stop" and (lost_its_call or not all(call.name for call in calls)):
        return reason, "malformed_call"
    return reason, finish


def _completed(call: Json) -> Json:
    """Some servers give a call no id, or its arguments as an object."""
    function = without_nulls(call.get("function") or {})
    return {
        **without_nulls(call),
        "type": "function",
        "id": optional_text(call.get("id")) or f"call_{uuid4().hex}",
        "function": {**function, "arguments": as_text(function.get("arguments", "{}"))},
    }


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")


def _system(prompt: str | None) -> list[Json]:
    return [{"role": "system", "content": prompt}] if prompt else []


def _tool(function: Function, *, strict: bool) -> Json:
    return {"type": "function", "function": {**declared(function), "strict": strict}}


def _message(entry: HistoryEntry) -> Json:
    match entry:
        case UserText(text):
            return {"role": "user", "content": text}
        case CallResult(call, result):
            return {"role": "tool", "tool_call_id": call.id, "content": as_text(result)}
        case ModelReply():
            calls = [
                {
                    **wire,
                    "id": call.id,
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for wire, call in zip(entry.replay.get("tool_calls", ()), entry.calls, strict=False)
            ]
            return {**entry.replay, "tool_calls": calls} if calls else dict(entry.replay)
