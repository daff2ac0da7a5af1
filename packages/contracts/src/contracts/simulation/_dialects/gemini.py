"""Gemini generateContent."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from attrs import evolve

from contracts.simulation._dialects.common import (
    Json,
    Passage,
    Received,
    canonical,
    new_id,
    require,
    text_of,
)
from contracts.simulation._dialects.schemas import check_gemini_forcing, check_gemini_parameters
from contracts.simulation._script import Bill, Reply, Request, arguments_object
from contracts.simulation._traits import traits

_REASONS = {
    "stop": "STOP",
    "length": "MAX_TOKENS",
    "refusal": "SAFETY",
    "malformed": "MALFORMED_FUNCTION_CALL",
}
_MISCOUNT = "The number of function response parts must equal that of function call parts."


class Gemini:
    def __init__(self, *, silent_miscounts: bool) -> None:
        self._silent_miscounts = silent_miscounts

    def read(self, request: Request) -> Received:
        body, model = request.body, request.model
        contents = body["contents"]
        _check_contents(contents)
        _check_signatures(contents, model)
        mistake = _pairing_mistake(contents)
        require(mistake != _MISCOUNT or self._silent_miscounts, _MISCOUNT)
        _check_thinking(_get(body, "generationConfig", "thinkingConfig") or {}, model)
        schemas = dict(_declarations(body))
        required, forced = _read_tool_config(body, schemas)
        searches = any(_get(tool, "googleSearch") is not None for tool in body.get("tools") or ())
        message = (
            "Enable include_server_side_tool_invocations to use built-in tools with functions."
        )
        require(not (searches and schemas) or _shows_invocations(body), message)
        entries = [entry for content in contents for entry in _entries(content)]
        request = evolve(
            request,
            system=text_of(_get(body, "systemInstruction", "parts")) or None,
            schemas=schemas,
            required=required,
            forced=forced,
            max_tokens=_get(body, "generationConfig", "maxOutputTokens") or 0,
            web_search=searches,
        )
        return Received(request, entries, len(entries), mistake)

    def write(self, reply: Reply, bill: Bill) -> Json:
        response: Json = {"responseId": new_id(""), "modelVersion": bill.request.model}
        if reply.reports_usage:
            response["usageMetadata"] = _usage(bill)
        if reply.finish == "blocked":
            return response | {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
        if reply.finish == "absent":
            return response
        candidate: Json = {"index": 0, "finishReason": _REASONS.get(reply.finish, reply.finish)}
        if reply.finish not in ("refusal", "malformed"):
            parts = list(_parts(reply, bill.request.model))
            if _shows_invocations(bill.request.body):
                parts = [*_invocations(reply), *parts]
            if reply.searches and not reply.calls:
                candidate["groundingMetadata"] = _grounding(reply)
            candidate["content"] = {"role": "model", "parts": parts} if parts else {"role": "model"}
        return response | {"candidates": [candidate]}

    def stream(self, body: Json) -> list[Json]:
        return [body]


def _get(node: Any, *path: str) -> Any:
    """A nested field, each step spelled in camelCase or snake_case, or None."""
    for name in path:
        if node is None:
            return None
        node = node[name] if name in node else node.get(re.sub("([A-Z])", r"_\1", name).lower())
    return node


def _all(content: Json, kind: str) -> list[Json]:
    return [found for part in content["parts"] if (found := _get(part, kind)) is not None]


def _signature(model: str, call: Json) -> bytes:
    # The first bytes put "+" and "/" in the base64, which the SDK sends back as "-" and "_".
    bound = canonical([model, call.get("id"), call.get("name")])
    return b"\xfb\xff\xbf" + hashlib.sha256(bound).digest()


def _check_contents(contents: Sequence[Json]) -> None:
    require(contents, "contents is not specified")
    for content in contents:
        require(content.get("role", "user") in ("user", "model"), "Use a valid role: user, model.")
        require(content.get("parts"), "contents.parts must not be empty.")
        texts = [part for part in content["parts"] if "text" in part]
        blank = [part for part in texts if not part["text"] and not _get(part, "thoughtSignature")]
        require(not blank, "A text part must not be empty.")
        responses = _all(content, "functionResponse")
        require(not (texts and responses), "Function responses cannot share a content with text.")
        objects = all(isinstance(response["response"], dict) for response in responses)
        require(objects, "Invalid value at function_response.response: expected an object.")
    require(contents[-1].get("role") != "model", "Ending with a model turn is not supported.")


def _check_signatures(contents: Sequence[Json], model: str) -> None:
    """Only the turn since the last user text is checked, and only each step's first call."""
    for position in reversed(range(len(contents))):
        content = contents[position]
        if content.get("role") != "model" and _all(content, "text"):
            return
        part = next((part for part in content["parts"] if _get(part, "functionCall")), None)
        if part is not None:
            call, given = _get(part, "functionCall"), _get(part, "thoughtSignature")
            require(given, f"Call {call['name']}, position {position}: missing thought_signature.")
            intact = base64.urlsafe_b64decode(given + "==") == _signature(model, call)
            require(intact, "Corrupted thought signature.")


def _pairing_mistake(contents: Sequence[Json]) -> str | None:
    calls: list[Json] = []
    previous_role = "model"
    for content in contents:
        responses = _all(content, "functionResponse")
        require(calls or not responses, "A function response turn must follow a call turn.")
        if len(responses) != len(calls):
            return _MISCOUNT
        if {(r.get("id"), r.get("name")) for r in responses} != {
            (call.get("id"), call["name"]) for call in calls
        }:
            return "A function response does not have its call's id and name."
        calls = _all(content, "functionCall")
        message = "A function call turn must follow a user turn or a function response turn."
        require(not calls or previous_role == "user", message)
        previous_role = content.get("role", "user")
    return None


def _check_thinking(config: Json, model: str) -> None:
    level = _get(config, "thinkingLevel")
    if level and traits(model).always_thinks:
        require(level.lower() in ("low", "medium", "high"), f"Unsupported thinking level {level}.")
        require(_get(config, "thinkingBudget") is None, "Give a thinking level or a budget.")


def _declarations(body: Json) -> Iterator[tuple[str, Json]]:
    for tool in body.get("tools") or ():
        for function in _get(tool, "functionDeclarations") or ():
            check_gemini_parameters(function.get("parameters", {}))
            schema = _get(function, "parametersJsonSchema") or function.get("parameters", {})
            yield function["name"], schema


def _read_tool_config(body: Json, schemas: Json) -> tuple[bool, str | None]:
    config = _get(body, "toolConfig", "functionCallingConfig")
    mode, allowed = _get(config, "mode"), _get(config, "allowedFunctionNames") or []
    if allowed:
        require(mode in ("ANY", "VALIDATED"), "allowed_function_names needs the mode ANY.")
        require(set(allowed) <= set(schemas), "allowed_function_names has an undeclared function.")
    if mode != "ANY":
        return False, None
    for schema in schemas.values():
        check_gemini_forcing(schema)
    return True, allowed[0] if len(allowed) == 1 else None


def _entries(content: Json) -> Iterator[Passage]:
    if content.get("role") == "model":
        calls = [json.dumps(call.get("args")) for call in _all(content, "functionCall")]
        yield Passage("model", text_of(content["parts"]) + "".join(calls))
    elif responses := _all(content, "functionResponse"):
        yield from (Passage("tool", json.dumps(_unwrapped(r["response"]))) for r in responses)
    else:
        yield Passage("user", text_of(content["parts"]))


def _unwrapped(response: Json) -> Json:
    """A result without the ``output`` or ``error`` that Gemini's convention puts around it."""
    inner = response.get("output", response.get("error"))
    return inner if len(response) == 1 and isinstance(inner, dict) else response


def _shows_invocations(body: Json) -> bool:
    return bool(_get(body, "toolConfig", "includeServerSideToolInvocations"))


def _invocations(reply: Reply) -> Iterator[Json]:
    """A search beside functions shows its queries and none of its results."""
    if reply.searches:
        named = {"id": new_id(""), "toolType": "GOOGLE_SEARCH_WEB"}
        yield {"toolCall": {**named, "args": {"queries": list(reply.searches)}}}
        yield {"toolResponse": {**named, "response": {"search_suggestions": "<div></div>"}}}


def _grounding(reply: Reply) -> Json:
    urls = [url for found in reply.searches.values() for url in found]
    chunks = [{"web": {"uri": url, "title": urlsplit(url).hostname}} for url in urls]
    return {"webSearchQueries": list(reply.searches), "groundingChunks": chunks}


def _parts(reply: Reply, model: str) -> Iterator[Json]:
    if reply.text:
        yield {"text": reply.text}
    for position, call in enumerate(reply.calls):
        function = {"id": new_id("call-"), "name": call.name, "args": arguments_object(call)}
        part: Json = {"functionCall": function}
        if position == 0:
            part["thoughtSignature"] = base64.b64encode(_signature(model, function)).decode()
        yield part


def _usage(bill: Bill) -> Json:
    counts = {
        "promptTokenCount": bill.input_tokens,
        "cachedContentTokenCount": bill.cached_tokens,
        "candidatesTokenCount": bill.output_tokens - bill.reasoning_tokens,
        "thoughtsTokenCount": bill.reasoning_tokens,
        "totalTokenCount": bill.input_tokens + bill.output_tokens,
    }
    return {name: count for name, count in counts.items() if count}
