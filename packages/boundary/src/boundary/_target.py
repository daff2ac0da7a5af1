"""A protocol fitted to one model's API, and the bytes of each request."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from attrs import evolve, frozen

from boundary._errors import BoundaryError
from boundary._protocol import Protocol, Settings
from contracts import ModelCard

_PARAMETERS = {
    "type": "object",
    "properties": {"trial_id": {"type": "string"}},
    "required": ["trial_id"],
    "additionalProperties": False,
}
_NO_EFFORT = ("none", "minimal")


@frozen(kw_only=True)
class Departure:
    """One way in which the requests are not what the protocol asks."""

    setting: str
    detail: str


@frozen(kw_only=True)
class Target:
    """What is really sent, and to which model."""

    api: str
    model_id: str
    api_version: str | None
    max_tokens_field: str
    settings: Settings
    extra: Mapping[str, Any]
    departures: tuple[Departure, ...]


def fit(protocol: Protocol, card: ModelCard) -> Target:
    """Raises `BoundaryError` for what cannot even be recorded as a departure."""
    if protocol.settings.max_output_tokens > card.output_ceiling:
        raise BoundaryError(
            f"The protocol allows {protocol.settings.max_output_tokens} output tokens, and "
            f"{card.name} at most {card.output_ceiling}. Lower max_output_tokens."
        )
    settings, departures = _nearest_settings(protocol.settings, card.api)
    target = Target(
        api=card.api,
        model_id=card.model_id,
        api_version=card.api_version if card.api == "gemini" else None,
        max_tokens_field=card.max_tokens_field,
        settings=settings,
        extra=_in_camel_case(card.extra) if card.api == "gemini" else card.extra,
        departures=(),
    )
    if card.system:
        departures.append(Departure(setting="system", detail="the card's prompt is not sent"))
    departures += _extra_departures(_BODIES[card.api](protocol, target, ""), target.extra, "")
    return evolve(target, departures=tuple(departures))


def request_body(protocol: Protocol, target: Target, prompt: str) -> bytes:
    body = _merged(_BODIES[target.api](protocol, target, prompt), target.extra)
    return json.dumps(body, sort_keys=True, separators=(",", ":")).encode()


def _nearest_settings(asked: Settings, api: str) -> tuple[Settings, list[Departure]]:
    changes: dict[str, tuple[Any, str]] = {}
    if api in ("messages", "gemini") and asked.reasoning_effort in _NO_EFFORT:
        changes["reasoning_effort"] = "low", f"low is sent, in place of {asked.reasoning_effort}"
    if api == "messages" and asked.temperature != "default":
        changes["temperature"] = "default", "not sent: this API refuses it"
    if api == "gemini":
        if asked.reasoning_effort == "max":
            changes["reasoning_effort"] = "high", "high is sent, in place of max"
        if asked.temperature != "default":
            changes["temperature"] = asked.temperature, "sent, but the model may ignore it"
        if not asked.parallel_tool_calls:
            changes["parallel_tool_calls"] = True, "this API cannot forbid parallel calls"
        if asked.strict:
            changes["strict"] = False, "this API does not enforce the schema under AUTO"
    settings = evolve(asked, **{name: value for name, (value, _) in changes.items()})
    return settings, [Departure(setting=name, detail=why) for name, (_, why) in changes.items()]


def _in_camel_case(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Gemini takes either spelling, so the other one would override the protocol unnoticed."""
    respelled = {}
    for written, value in fields.items():
        name = re.sub(r"_([a-z])", lambda found: found[1].upper(), written)
        nested = name.endswith("Config") and isinstance(value, Mapping)
        respelled[name] = _in_camel_case(value) if nested else value
    return respelled


def _extra_departures(
    body: Mapping[str, Any], extra: Mapping[str, Any], at: str
) -> list[Departure]:
    found = []
    for name, value in extra.items():
        if name not in body:
            found.append(Departure(setting=at + name, detail="added by the model's card"))
        elif isinstance(value, Mapping) and isinstance(body[name], Mapping):
            found += _extra_departures(body[name], value, f"{at}{name}.")
        elif value != body[name]:
            detail = "the protocol's value is sent, not the card's"
            found.append(Departure(setting=at + name, detail=detail))
    return found


def _merged(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """The body with the card's further fields. Where both have one, the protocol's stands."""
    merged = {**extra, **body}
    for name in body.keys() & extra.keys():
        if isinstance(body[name], Mapping) and isinstance(extra[name], Mapping):
            merged[name] = _merged(body[name], extra[name])
    return merged


def _optional(settings: Settings, effort_field: Callable[[str], dict[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if settings.reasoning_effort != "default":
        fields |= effort_field(settings.reasoning_effort)
    if settings.temperature != "default":
        fields["temperature"] = float(settings.temperature)
    return fields


def _declaration(protocol: Protocol, schema_field: str) -> dict[str, Any]:
    function = protocol.function
    return {"name": function.name, "description": function.description, schema_field: _PARAMETERS}


def _openai_fields(target: Target) -> dict[str, Any]:
    return {
        "model": target.model_id,
        "tool_choice": "auto",
        "parallel_tool_calls": target.settings.parallel_tool_calls,
        "stream": False,
        "store": False,
    }


def _responses_body(protocol: Protocol, target: Target, prompt: str) -> dict[str, Any]:
    function = {**_declaration(protocol, "parameters"), "strict": target.settings.strict}
    return {
        **_openai_fields(target),
        **({"instructions": protocol.system_prompt} if protocol.system_prompt else {}),
        "input": [{"role": "user", "content": prompt}],
        "tools": [{"type": "function", **function}],
        "max_output_tokens": target.settings.max_output_tokens,
        **_optional(target.settings, lambda effort: {"reasoning": {"effort": effort}}),
    }


def _chat_body(protocol: Protocol, target: Target, prompt: str) -> dict[str, Any]:
    function = {**_declaration(protocol, "parameters"), "strict": target.settings.strict}
    system = [{"role": "system", "content": protocol.system_prompt}]
    return {
        **_openai_fields(target),
        "messages": [
            *(system if protocol.system_prompt else []),
            {"role": "user", "content": prompt},
        ],
        "tools": [{"type": "function", "function": function}],
        target.max_tokens_field: target.settings.max_output_tokens,
        **_optional(target.settings, lambda effort: {"reasoning_effort": effort}),
    }


def _messages_body(protocol: Protocol, target: Target, prompt: str) -> dict[str, Any]:
    settings = target.settings
    return {
        "model": target.model_id,
        **({"system": protocol.system_prompt} if protocol.system_prompt else {}),
        "messages": [{"role": "user", "content": [{"type": "text", "text": prompt}]}],
        "tools": [{**_declaration(protocol, "input_schema"), "strict": settings.strict}],
        "tool_choice": {
            "type": "auto",
            "disable_parallel_tool_use": not settings.parallel_tool_calls,
        },
        "max_tokens": settings.max_output_tokens,
        "stream": False,
        **_optional(settings, lambda effort: {"output_config": {"effort": effort}}),
    }


def _gemini_body(protocol: Protocol, target: Target, prompt: str) -> dict[str, Any]:
    system = {"systemInstruction": {"parts": [{"text": protocol.system_prompt}]}}
    return {
        **(system if protocol.system_prompt else {}),
        "contents": [{"role": "user", "parts": [{"text": prompt}]}],
        "tools": [{"functionDeclarations": [_declaration(protocol, "parametersJsonSchema")]}],
        "toolConfig": {"functionCallingConfig": {"mode": "AUTO"}},
        "generationConfig": {
            "maxOutputTokens": target.settings.max_output_tokens,
            **_optional(
                target.settings, lambda level: {"thinkingConfig": {"thinkingLevel": level}}
            ),
        },
    }


_BODIES = {
    "responses": _responses_body,
    "chat": _chat_body,
    "messages": _messages_body,
    "gemini": _gemini_body,
}
