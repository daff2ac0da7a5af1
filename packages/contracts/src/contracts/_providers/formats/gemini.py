"""Gemini generateContent."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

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
)


class GeminiAdapter(Adapter):
    def body(self, request: TurnRequest) -> Json:
        body: Json = dict(self.card.extra)
        settings = {**body.pop("generation_config", {}), **body.pop("generationConfig", {})}
        body["generationConfig"] = {**settings, "maxOutputTokens": request.max_tokens}
        body["contents"] = list(_contents(request.history))
        body |= _system(self.card.system)
        if request.functions:
            body["tools"] = [_declarations(request.functions)]
            body["toolConfig"] = _tool_config(request)
        if request.web_search:
            body["tools"] = [*body.get("tools", ()), {"googleSearch": {}}]
        if request.json_only:
            body["generationConfig"]["responseMimeType"] = "application/json"
        return body

    def single_body(
        self, prompt: str, system: str | None, function: Function, settings: RequestSettings
    ) -> Json:
        level = settings.reasoning_effort
        generation = {
            "maxOutputTokens": settings.max_output_tokens,
            "thinkingConfig": level and {"thinkingLevel": level},
            "temperature": settings.temperature,
        }
        return {
            **_system(system),
            "contents": [{"role": "user", "parts": [{"text": prompt}]}],
            "tools": [_declarations([function])],
            "toolConfig": {"functionCallingConfig": {"mode": "AUTO"}},
            "generationConfig": without_nulls(generation),
        }

    def changes(self, asked: RequestSettings) -> Changes:
        changes = effort_changes(asked)
        if asked.reasoning_effort == "max":
            changes["reasoning_effort"] = "high", "high is sent, in place of max"
        if asked.temperature is not None:
            changes["temperature"] = asked.temperature, "sent, but the model may ignore it"
        if not asked.parallel_tool_calls:
            changes["parallel_tool_calls"] = True, "this API cannot forbid parallel calls"
        if asked.strict:
            changes["strict"] = False, "this API does not enforce the schema under AUTO"
        return changes

    def extra(self) -> Json:
        return _in_camel_case(self.card.extra)

    def usage(self, body: Json) -> Usage:
        counts = body.get("usageMetadata")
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
            service_tier=optional_text(dig(counts, "serviceTier") or dig(counts, "trafficType")),
            searches=sum(len(search.queries) for search in _searches(_candidate(body))),
        )

    def reply(self, body: Json, usage: Usage, max_tokens: int) -> ModelReply:
        if not body.keys() & {"candidates", "promptFeedback", "usageMetadata"}:
            raise ValueError("this is not a generateContent response")
        candidate = _candidate(body)
        blocked = optional_text(dig(body, "promptFeedback", "blockReason"))
        if not (candidate or blocked):
            not_the_models("no_candidates", "The reply has no candidate.", usage)
        parts = [part for part in _parts(candidate) if part not in ({}, {"text": ""})]
        wire_calls = [part["functionCall"] for part in parts if "functionCall" in part]
        calls = tuple(
            ToolCall(str(c.get("id") or ""), str(c.get("name") or ""), as_text(c.get("args") or {}))
            for c in wire_calls
        )
        text = "".join(part.get("text") or "" for part in parts if not part.get("thought"))
        # A CONTINUATION is taken as cut off: each hop would be a request that nothing had reserved.
        reason = blocked or optional_text(candidate.get("finishReason"))
        said = candidate.get("finishMessage")
        finish = recognised(reason, usage, is_whole=looks_whole(text, calls), said=said)
        readable = all(c.get("name") and isinstance(c.get("args") or {}, dict) for c in wire_calls)
        return ModelReply(
            finish="malformed_call" if finish == "stop" and not readable else finish,
            provider_finish=reason,
            text=text,
            calls=calls,
            searches=_searches(candidate) if parts else (),
            response_id=optional_text(body.get("responseId")),
            model=optional_text(body.get("modelVersion")),
            usage=usage,
            replay=parts,
        )


def _candidate(body: Json) -> Json:
    return next(iter(objects(body.get("candidates"))), {})


def _parts(candidate: Json) -> list[Json]:
    return objects(dig(candidate, "content", "parts"))


def _searches(candidate: Json) -> tuple[Search, ...]:
    """Beside functions a search is a `toolCall` part, with no sources. Otherwise it is metadata."""
    called = [
        Search(texts(dig(part, "toolCall", "args", "queries")))
        for part in _parts(candidate)
        if dig(part, "toolCall", "toolType") == "GOOGLE_SEARCH_WEB"
    ]
    grounding = candidate.get("groundingMetadata")
    known = {query for search in called for query in search.queries}
    queries = tuple(q for q in texts(dig(grounding, "webSearchQueries")) if q not in known)
    sources = tuple(
        Source(url, str(dig(chunk, "web", "title") or ""))
        for chunk in objects(dig(grounding, "groundingChunks"))
        for url in texts(dig(chunk, "web", "uri"))
    )
    return (*called, Search(queries, sources)) if queries or sources else tuple(called)


def _system(prompt: str | None) -> Json:
    return {"systemInstruction": {"parts": [{"text": prompt}]}} if prompt else {}


def _declarations(functions: Iterable[Function]) -> Json:
    return {"functionDeclarations": [declared(f, "parametersJsonSchema") for f in functions]}


def _tool_config(request: TurnRequest) -> Json:
    calling: Json = {"mode": "ANY" if request.must_call else "AUTO"}
    if request.forced:
        calling["allowedFunctionNames"] = [request.forced]
    if not request.web_search:
        return {"functionCallingConfig": calling}
    # Search beside functions needs this switch, under which the server picks the unforced mode.
    forcing = {"functionCallingConfig": calling} if request.must_call else {}
    return {**forcing, "includeServerSideToolInvocations": True}


def _in_camel_case(fields: Mapping[str, Any]) -> Json:
    """Gemini takes either spelling, so the other one would override a setting unnoticed."""
    respelled = {}
    for written, value in fields.items():
        name = re.sub(r"_([a-z])", lambda found: found[1].upper(), written)
        nested = name.endswith("Config") and isinstance(value, Mapping)
        respelled[name] = _in_camel_case(value) if nested else value
    return respelled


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
