"""Requests: each is built again from the protocol, and held against its pair."""

from __future__ import annotations

import json
from typing import Any

from boundary._verifier.folder import FileFault, Folder, Json, canonical
from boundary._verifier.protocol import arguments_of, file_of, filled


def schema_of(protocol: Json) -> Json:
    arguments = arguments_of(protocol)
    return {
        "type": "object",
        "properties": {
            argument["name"]: {k: argument[k] for k in ("type", "description") if argument[k]}
            for argument in arguments
        },
        "required": [argument["name"] for argument in arguments],
        "additionalProperties": False,
    }


def rebuild_request(protocol: Json, system: str, user: str) -> bytes:
    target = protocol["target"]
    api, settings = target["api"], target["settings"]
    schema = schema_of(protocol)
    function = {key: protocol["function"][key] for key in ("name", "description")}
    strict = {**function, "strict": settings["strict"]}
    limit, parallel = settings["max_output_tokens"], settings["parallel_tool_calls"]
    effort = None if settings["reasoning_effort"] == "default" else settings["reasoning_effort"]
    temperature = None if settings["temperature"] == "default" else float(settings["temperature"])
    common = {"model": target["model_id"], "stream": False, "temperature": temperature}
    openai = {**common, "store": False, "tool_choice": "auto", "parallel_tool_calls": parallel}
    turn = {"role": "user", "content": user}
    bodies: dict[str, Json] = {
        "responses": {
            **openai,
            "instructions": system or None,
            "input": [turn],
            "tools": [{"type": "function", **strict, "parameters": schema}],
            "max_output_tokens": limit,
            "reasoning": effort and {"effort": effort},
        },
        "chat": {
            **openai,
            "messages": [{"role": "system", "content": system}, turn] if system else [turn],
            "tools": [{"type": "function", "function": {**strict, "parameters": schema}}],
            target["max_tokens_field"]: limit,
            "reasoning_effort": effort,
        },
        "messages": {
            **common,
            "system": system or None,
            "messages": [{"role": "user", "content": [{"type": "text", "text": user}]}],
            "tools": [{**strict, "input_schema": schema}],
            "tool_choice": {"type": "auto", "disable_parallel_tool_use": not parallel},
            "max_tokens": limit,
            "output_config": effort and {"effort": effort},
        },
        "gemini": {
            "systemInstruction": {"parts": [{"text": system}]} if system else None,
            "contents": [{"role": "user", "parts": [{"text": user}]}],
            "tools": [{"functionDeclarations": [{**function, "parametersJsonSchema": schema}]}],
            "toolConfig": {"functionCallingConfig": {"mode": "AUTO"}},
            "generationConfig": {
                "maxOutputTokens": limit,
                "temperature": temperature,
                "thinkingConfig": effort and {"thinkingLevel": effort},
            },
        },
    }
    return canonical(overlay(json.loads(target["extra"]), bodies[api]))


def overlay(under: Any, over: Json) -> Json:
    """The protocol's fields laid over the card's. None is a field that the protocol leaves out."""
    fields = dict(under) if isinstance(under, dict) else {}
    for key, value in over.items():
        if value is not None:
            fields[key] = overlay(fields.get(key), value) if isinstance(value, dict) else value
    return fields


def differ_only_in(one: bytes, one_value: str, other: bytes, other_value: str) -> bool:
    # As they stand in a request, where a currency's sign may be escaped.
    old, new = canonical(one_value)[1:-1], canonical(other_value)[1:-1]
    start = one.find(old)
    while start >= 0:
        if one[:start] + new + one[start + len(old) :] == other:
            return True
        start = one.find(old, start + 1)
    return False


def check_requests(
    folder: Folder, protocol: Json, prompts: dict[str, str], trials: list[Json]
) -> None:
    templates = {case["name"]: prompts[case["prompt_file"]] for case in protocol["cases"]}
    first_of_pair: dict[int, tuple[str, bytes, str]] = {}
    for trial in trials:
        name = file_of("requests", trial)
        user = filled(templates[trial["case"]], protocol, trial)
        expected = rebuild_request(protocol, prompts["system_prompt.txt"], user)
        with folder.checking(name):
            sent = folder.read(name)
            if sent != expected:
                folder.fault(name, "is not the request that the protocol gives")
            mate, theirs, value = first_of_pair.setdefault(
                trial["pair"], (name, sent, trial["value"])
            )
            if mate != name and not differ_only_in(sent, trial["value"], theirs, value):
                raise FileFault(name, f"differs from its pair {mate} in more than the value")
