"""Gemini generateContent."""

from collections.abc import Iterable, Iterator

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
    FailureInReply,
    Json,
    as_text,
    believable,
    count,
    optional_text,
)

_FINISHES: dict[str | None, Finish] = {
    # A continuation is never followed: each hop would be a request that nothing had reserved.
    "CONTINUATION": "length",
    "MAX_TOKENS": "length",
    "BLOCKLIST": "content_filter",
    "ESCALATION": "content_filter",
    "LANGUAGE": "content_filter",
    "OTHER": "content_filter",
    "PROHIBITED_CONTENT": "content_filter",
    "RECITATION": "content_filter",
    "SAFETY": "content_filter",
    "SPII": "content_filter",
    "MALFORMED_FUNCTION_CALL": "malformed_call",
    "MALFORMED_RESPONSE": "malformed_call",
    "MISSING_THOUGHT_SIGNATURE": "malformed_call",
    "TOO_MANY_TOOL_CALLS": "malformed_call",
    "UNEXPECTED_TOOL_CALL": "malformed_call",
}


class GeminiAdapter(Adapter):
    def body(self, request: TurnRequest) -> Json:
        body: Json = dict(self.card.extra)
        settings = {**body.pop("generation_config", {}), **body.pop("generationConfig", {})}
        body["generationConfig"] = {**settings, "maxOutputTokens": request.max_tokens}
        body["contents"] = list(_contents(request.history))
        if self.card.system:
            body["systemInstruction"] = {"parts": [{"text": self.card.system}]}
        if request.functions:
            declarations = [
                {"name": f.name, "description": f.description, "parametersJsonSchema": f.parameters}
                for f in request.functions
            ]
            calling: Json = {"mode": "ANY" if request.must_call else "AUTO"}
            if request.forced:
                calling["allowedFunctionNames"] = [request.forced]
            body["tools"] = [{"functionDeclarations": declarations}]
            body["toolConfig"] = {"functionCallingConfig": calling}
        return body

    def reply(self, body: Json) -> ModelReply:
        if not body.keys() & {"candidates", "promptFeedback", "usageMetadata"}:
            raise ValueError("this is not a generateContent response")
        candidate: Json = next(iter(body.get("candidates") or ()), {})
        content = candidate.get("content") or {}
        parts = [part for part in content.get("parts") or () if part not in ({}, {"text": ""})]
        usage = believable(_usage(body.get("usageMetadata")), has_output=bool(parts))
        blocked = optional_text((body.get("promptFeedback") or {}).get("blockReason"))
        reason = optional_text(candidate.get("finishReason"))
        if reason == "PUP_LIMITED_DISABLED":
            raise FailureInReply({"code": reason, "message": "The account is limited."}, usage)
        calls = tuple(
            ToolCall(
                str(call.get("id") or ""), call.get("name") or "", as_text(call.get("args") or {})
            )
            for call in (part["functionCall"] for part in parts if "functionCall" in part)
        )
        finish = "content_filter" if blocked else _FINISHES.get(reason, "stop")
        if finish == "stop" and not all(call.name for call in calls):
            finish = "malformed_call"
        return ModelReply(
            finish=finish,
            provider_finish=blocked or reason,
            text="".join(part.get("text") or "" for part in parts if not part.get("thought")),
            calls=calls,
            response_id=optional_text(body.get("responseId")),
            model=optional_text(body.get("modelVersion")),
            usage=usage,
            replay=parts,
        )


def _usage(counts: object) -> Usage:
    prompt = count(counts, "promptTokenCount") + count(counts, "toolUsePromptTokenCount")
    thoughts = count(counts, "thoughtsTokenCount")
    return Usage(
        prompt=prompt,
        # Any count may be absent, and then the total may still tell.
        completion=max(
            count(counts, "candidatesTokenCount") + thoughts,
            count(counts, "totalTokenCount") - prompt,
        ),
        reasoning=thoughts,
        cache_read=count(counts, "cachedContentTokenCount"),
    )


def _contents(history: Iterable[HistoryEntry]) -> Iterator[Json]:
    """All results of a turn share one content, and user text may not join them."""
    responses: list[Json] = []
    for entry in history:
        if isinstance(entry, CallResult):
            named = {"id": entry.call.id} if entry.call.id else {}
            response = {**named, "name": entry.call.name, "response": entry.result}
            responses.append({"functionResponse": response})
            continue
        if responses:
            yield {"role": "user", "parts": responses}
            responses = []
        if isinstance(entry, UserText):
            yield {"role": "user", "parts": [{"text": entry.text}]}
        else:
            yield {"role": "model", "parts": entry.replay}
    if responses:
        yield {"role": "user", "parts": responses}
