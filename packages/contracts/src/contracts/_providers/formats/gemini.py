"""Gemini generateContent."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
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
from contracts._providers.formats.adapter import (
    Adapter,
    Changes,
    Post,
    Reading,
    RequestSettings,
    declared,
    effort_changes,
    not_the_models,
    sources_in,
)
from contracts._providers.json_values import (
    Json,
    as_text,
    count,
    dig,
    load,
    objects,
    optional_text,
    texts,
    without_nulls,
)


class GeminiAdapter(Adapter):
    id_field, model_field = "responseId", "modelVersion"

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
        if request.hops:
            body["continuationToken"] = request.hops[-1].continuation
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

    def encode(self, request: TurnRequest) -> bytes:
        """The bytes as the SDK will write them, so that a preview shows what is sent."""
        body = load(super().encode(request))
        return json.dumps(dict.fromkeys(("contents", "generationConfig")) | body).encode()

    def key_header(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key}

    def through_sdk(self, http: Any, key: str, base_url: str) -> Post:
        """Sends each body as `extra_body`, since the SDK's types refuse fields that they lack."""
        from google.genai import client, types

        options = types.HttpOptions(
            base_url=base_url, api_version=self.card.api_version, httpx_async_client=http
        )
        sdk = client.Client(
            vertexai=False,
            api_key=key,
            http_options=options,
            debug_config=client.DebugConfig(client_mode=None),
        )

        async def post(body: bytes, seconds: float) -> object:
            config = types.GenerateContentConfig(
                http_options=types.HttpOptions(
                    extra_body=load(body), timeout=math.ceil(seconds * 1000)
                ),
                should_return_http_response=True,
                # Each hop is a request that the budget has to reserve.
                automatic_continuation=False,
                automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            )
            model = self.card.model_id
            return await sdk.aio.models.generate_content(model=model, contents="-", config=config)

        return post

    def from_events(self, events: list[Json]) -> Json:
        """The last event, which has the totals, with the parts of them all."""
        return events[-1] | {"candidates": [c for e in events for c in e.get("candidates", ())]}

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

    def read(self, body: Json, so_far: ModelReply | None) -> Reading:
        if not body.keys() & {"candidates", "promptFeedback", "usageMetadata"}:
            raise ValueError("this is not a generateContent response")
        candidate = _candidate(body)
        blocked = optional_text(dig(body, "promptFeedback", "blockReason"))
        if not (candidate or blocked):
            not_the_models("no_candidates", "The reply has no candidate.")
        parts = [*so_far.replay] if so_far else []
        parts += [part for part in _parts(candidate) if part not in ({}, {"text": ""})]
        wire_calls = [part["functionCall"] for part in parts if "functionCall" in part]
        calls = tuple(
            ToolCall(str(c.get("id") or ""), str(c.get("name") or ""), as_text(c.get("args") or {}))
            for c in wire_calls
        )
        text = "".join(part.get("text") or "" for part in parts if not part.get("thought"))
        reason = blocked or optional_text(candidate.get("finishReason"))
        readable = all(c.get("name") and isinstance(c.get("args") or {}, dict) for c in wire_calls)
        reply = ModelReply(
            finish="stop" if readable else "malformed_call",
            provider_finish=reason,
            text=text,
            calls=calls,
            searches=_searches(candidate) if parts else (),
            replay=parts,
            continuation=optional_text(candidate.get("continuationToken"))
            if reason == "CONTINUATION"
            else None,
        )
        thoughts = "".join(part.get("text") or "" for part in parts if part.get("thought"))
        remark = optional_text(candidate.get("finishMessage"))
        return Reading(reply, thoughts or None, _search_error(candidate), remark)


def _candidate(body: Json) -> Json:
    """The candidates as one, since only one was asked for."""
    candidates = objects(body.get("candidates"))
    fields = {name: value for each in candidates for name, value in each.items()}
    parts = [part for each in candidates for part in _parts(each)]
    return fields | {"content": {"parts": parts}} if fields else {}


def _search_error(candidate: Json) -> str | None:
    results = [part["toolResponse"] for part in _parts(candidate) if "toolResponse" in part]
    errors = [dig(result, "response", "error") for result in results]
    return as_text(errors[0]) if errors and all(errors) else None


def _parts(candidate: Json) -> list[Json]:
    return objects(dig(candidate, "content", "parts"))


def _searches(candidate: Json) -> tuple[Search, ...]:
    """The searches: `toolCall` parts with no sources beside functions, and otherwise metadata."""
    called = [
        Search(texts(dig(part, "toolCall", "args", "queries")))
        for part in _parts(candidate)
        if dig(part, "toolCall", "toolType") == "GOOGLE_SEARCH_WEB"
    ]
    grounding = candidate.get("groundingMetadata")
    known = {query for search in called for query in search.queries}
    queries = tuple(q for q in texts(dig(grounding, "webSearchQueries")) if q not in known)
    chunks = objects(dig(grounding, "groundingChunks"))
    sources = sources_in((chunk.get("web") for chunk in chunks), "uri")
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
    """The fields in our spelling, since one in the other could override ours unnoticed."""
    respelled = {}
    for written, value in fields.items():
        name = re.sub(r"_([a-z])", lambda found: found[1].upper(), written)
        nested = name.endswith("Config") and isinstance(value, Mapping)
        respelled[name] = _in_camel_case(value) if nested else value
    return respelled


def _contents(history: Iterable[HistoryEntry]) -> Iterator[Json]:
    """The history as contents. A turn's results share one, which user text may not join."""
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
