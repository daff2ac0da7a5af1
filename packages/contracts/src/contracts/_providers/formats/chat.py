"""OpenAI Chat Completions, as compatible servers speak it too."""

from typing import Any
from uuid import uuid4

from contracts._conversation.messages import (
    CallResult,
    Finish,
    Function,
    HistoryEntry,
    ModelReply,
    Search,
    ToolCall,
    TurnRequest,
    Usage,
    UserText,
)
from contracts._providers.formats.adapter import (
    FailureInReply,
    Reading,
    RequestSettings,
    declared,
    not_the_models,
    sources_in,
)
from contracts._providers.formats.calls import sendable
from contracts._providers.formats.openai import OpenAIAdapter, openai_usage
from contracts._providers.json_values import (
    Json,
    as_text,
    objects,
    optional_text,
    texts,
    without_nulls,
)
from contracts._providers.signs import ending_of


class ChatAdapter(OpenAIAdapter):
    path = "/chat/completions"

    def body(self, request: TurnRequest) -> Json:
        body: Json = {
            **self.card.extra,
            "model": self.card.model_id,
            "messages": [*_system(self.card.system), *map(_message, sendable(request.history))],
            self.card.max_tokens_field: request.max_tokens,
            "stream": False,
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
            **self.single_fields(settings),
            "messages": [*_system(system), {"role": "user", "content": prompt}],
            "tools": [_tool(function, strict=settings.strict)],
            self.card.max_tokens_field: settings.max_output_tokens,
            **without_nulls({"reasoning_effort": settings.reasoning_effort}),
        }

    def usage(self, body: Json) -> Usage:
        return openai_usage(body, "prompt_tokens", "completion_tokens")

    def from_events(self, events: list[Json]) -> Json:
        from openai.lib.streaming.chat import ChatCompletionStreamState
        from openai.types.chat import ChatCompletionChunk

        state: ChatCompletionStreamState[None] = ChatCompletionStreamState()
        for event in events:
            if event.get("choices"):
                state.handle_chunk(ChatCompletionChunk.construct(**event))
        whole = state.current_completion_snapshot.to_dict(warnings=False)
        # The usage comes in an event of its own, and a router's fields in any.
        fields = {name: value for event in events for name, value in without_nulls(event).items()}
        # A stream that never gave an ending has broken off.
        choices = [{"finish_reason": None} | choice for choice in objects(whole["choices"])]
        return fields | {"choices": choices}

    def read(self, body: Json, so_far: ModelReply | None) -> Reading:
        if not (choices := body["choices"]):
            not_the_models("no_choices", as_text(body))
        reason, message = _reason(choices), _one_message(choices)
        if not message and ending_of(reason or "") == "stop":
            not_the_models("no_message", as_text(choices))
        cited = [note.get("url_citation", note) for note in objects(message.pop("annotations", []))]
        cited += [{"url": url} for url in texts(body.get("citations"))]
        sources = sources_in([*cited, *objects(body.get("search_results"))])
        calls = tuple(
            ToolCall(
                call["id"], str(call["function"].get("name", "")), call["function"]["arguments"]
            )
            for call in message.get("tool_calls", ())
        )
        text = _text(message.get("content", "")) or _text(message.get("refusal", ""))
        finish: Finish = "stop" if all(call.name for call in calls) else "malformed_call"
        reply = ModelReply(
            finish="content_filter" if message.get("refusal") else finish,
            provider_finish=reason,
            text=text,
            calls=calls,
            searches=(Search((), sources),) if sources else (),
            replay={"content": None, **message, "role": "assistant"},
        )
        never_says = not any("finish_reason" in choice for choice in choices)
        return Reading(
            reply, _thoughts(message), gives_no_endings=never_says and bool(text or calls)
        )


def _reason(choices: list[Json]) -> str | None:
    """The word for the ending. Any that tells of trouble comes before an ordinary one."""
    own = [word for choice in choices for word in texts(choice.get("finish_reason"))]
    # OpenRouter's own word for an ending can hide that of the server behind it.
    native = [word for choice in choices for word in texts(choice.get("native_finish_reason"))]
    troubles = [word for word in native + own if ending_of(word) not in (None, "stop")]
    reason = next(iter(troubles + own[-1:]), None)
    for choice in choices:
        if choice.get("error") and ending_of(reason or "") in (None, "stop", "failed"):
            raise FailureInReply(choice["error"], begun=True)
    return reason


def _one_message(choices: list[Json]) -> Json:
    """The choices as one message, since only one was asked for (HKUDS/nanobot#1555).

    Fields that we do not know stay in: some servers want their reasoning back.
    """
    parts = [without_nulls(choice.get("message") or {}) for choice in choices]
    message = {name: value for part in parts for name, value in part.items()}
    if len(parts) > 1:
        said = dict.fromkeys(_text(part.get("content", "")) for part in parts)
        message["content"] = "\n".join(filter(None, said))
    older = [{"function": call} for call in [message.pop("function_call", None)] if call]
    calls: list[Json] = []
    for part in parts:
        calls += [call for call in part.get("tool_calls", ()) if call not in calls]
    message.pop("tool_calls", None)
    if calls or older:
        message["tool_calls"] = [_completed(call) for call in calls or older]
    return message


def _thoughts(message: Json) -> str | None:
    fields = [message.get(name) for name in ("reasoning_content", "reasoning", "reasoning_details")]
    # Mistral gives its reasoning as a part of the content.
    fields += [part for part in objects(message.get("content")) if part["type"] != "text"]
    return next((optional_text(field) or "" for field in fields if field), None)


def _completed(call: Json) -> Json:
    """The call with an id and with its arguments as text, which not every server gives."""
    function = without_nulls(call.get("function") or {})
    return {
        **without_nulls(call | {"index": None}),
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
