"""What Anthropic's server demands of a Messages request."""

import hashlib
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from contracts.simulation._dialects.common import (
    ApiError,
    Json,
    canonical,
    require,
    require_tool_name,
)
from contracts.simulation._dialects.schemas import check_anthropic_strict
from contracts.simulation._traits import traits

_MOST_BREAKPOINTS = 4


def blocks_of(content: str | Sequence[Json] | None) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return list(content or ())


def turns_of(body: Json) -> list[tuple[str, list[Json]]]:
    """The messages as the server reads them, with neighbours of one role merged."""
    return [
        (role, [block for message in run for block in blocks_of(message["content"])])
        for role, run in groupby(body["messages"], lambda message: message["role"])
    ]


def signatures(body: Json) -> list[str]:
    """The signature of thinking at each position, the last being that of the coming reply.

    It binds the system prompt, the tools and every earlier message, but no cache breakpoint.
    """
    running = hashlib.sha256(canonical([_unmarked(body.get(part)) for part in ("system", "tools")]))
    found = [running.hexdigest()]
    for message in body["messages"]:
        running.update(canonical([message["role"], _unmarked(message["content"])]))
        found.append(running.hexdigest())
    return found


def _unmarked(blocks: Any) -> Any:
    if not isinstance(blocks, list):
        return blocks
    return [{k: v for k, v in block.items() if k != "cache_control"} for block in blocks]


def check_request(body: Json, model: str) -> None:
    if model.startswith("claude-") and "." in model:
        raise ApiError(404, f"model: {model}")
    require("max_tokens" in body, "max_tokens: Field required")
    for name in ("temperature", "top_p", "top_k"):
        require(name not in body, f"{name}: Extra inputs are not permitted")
    _check_tools(body, model)
    _check_thinking_settings(body, model)
    _check_blocks(body)
    _check_breakpoints(body)
    _check_pairing(turns_of(body))
    _check_replayed_thinking(body, model)


def is_forcing(body: Json) -> bool:
    return (body.get("tool_choice") or {}).get("type") in ("any", "tool")


def is_search(tool: Json) -> bool:
    return str(tool.get("type")).startswith("web_search_")


def open_searches(body: Json) -> list[str]:
    """The ids of the searches that were asked for and have not run."""
    blocks = [block for _, turn in turns_of(body) for block in turn]
    answered = {block.get("tool_use_id") for block in blocks}
    return [b["id"] for b in blocks if b["type"] == "server_tool_use" and b["id"] not in answered]


def thinks(body: Json, model: str) -> bool:
    return traits(model).always_thinks or _thinking_type(body) in ("enabled", "adaptive")


def _thinking_type(body: Json) -> str | None:
    kind: str | None = (body.get("thinking") or {}).get("type")
    return kind


def _check_tools(body: Json, model: str) -> None:
    tools = body.get("tools") or ()
    for tool in tools:
        require_tool_name(tool["name"], "tools.name")
        require("input_schema" in tool or is_search(tool), "tools.input_schema: Field required")
        if tool.get("strict"):
            check_anthropic_strict(tool["name"], tool["input_schema"])
    choice = body.get("tool_choice")
    require(choice is None or tools, "tool_choice may only be given with tools")
    if choice and choice["type"] == "tool":
        known = choice["name"] in [tool["name"] for tool in tools]
        require(known, f"Tool {choice['name']!r} not found in provided tools")
    message = 'tool_choice: type "tool" and "any" are not supported for this model.'
    require(traits(model).can_be_forced or not is_forcing(body), message)


def _check_thinking_settings(body: Json, model: str) -> None:
    kind = _thinking_type(body)
    if traits(model).always_thinks:
        require(
            kind in (None, "adaptive"), f"thinking.type.{kind} is not supported for this model."
        )
    elif kind == "enabled":
        budget = body["thinking"]["budget_tokens"]
        require(1024 <= budget < body["max_tokens"], "thinking.budget_tokens: invalid budget")
        require(not is_forcing(body), "Thinking may not be enabled when tool_choice forces a tool.")


def _check_blocks(body: Json) -> None:
    messages = body["messages"]
    require(messages, "messages: at least one message is required")
    last, waiting = messages[-1], open_searches(body)
    has_text = any(block["type"] == "text" for block in blocks_of(last["content"]))
    interrupts = waiting and last["role"] == "user" and has_text
    require(not interrupts, f"server_tool_use was found without its result block: {waiting}")
    is_paused = any(is_search(tool) for tool in body.get("tools") or ())
    require(last["role"] == "user" or is_paused, "This model does not support assistant prefill.")
    for position, message in enumerate(messages):
        where = f"messages.{position}"
        require(message["role"] in ("user", "assistant"), f"{where}: unexpected role")
        require(message["content"], f"{where}: all messages must have non-empty content")
        for block in blocks_of(message["content"]):
            if block["type"] == "text":
                require(block["text"], f"{where}: text content blocks must be non-empty")
            elif block["type"] == "thinking":
                require("cache_control" not in block, f"{where}.cache_control: extra input")
            elif block["type"] == "tool_use":
                require(isinstance(block["input"], dict), f"{where}.input: expected an object")
            elif block["type"] == "tool_result":
                empty_error = block.get("is_error") and not block.get("content")
                require(not empty_error, f"{where}: content cannot be empty if is_error is true")
                both = block.keys() >= {"is_error", "status"}
                require(not both, f"{where}: is_error and status are not allowed together")


def _check_breakpoints(body: Json) -> None:
    blocks = [block for _, turn in turns_of(body) for block in turn]
    holders = [body, *(body.get("tools") or ()), *blocks_of(body.get("system")), *blocks]
    found = sum(bool(holder.get("cache_control")) for holder in holders)
    message = f"At most {_MOST_BREAKPOINTS} blocks may have cache_control. Found {found}."
    require(found <= _MOST_BREAKPOINTS, message)
    own, last = body.get("cache_control"), blocks[-1].get("cache_control")
    clash = own and last and own.get("ttl", "5m") != last.get("ttl", "5m")
    require(not clash, "cache_control: the last block already has a marker with another ttl.")


def _check_pairing(turns: Sequence[tuple[str, list[Json]]]) -> None:
    seen: list[str] = []
    waiting: list[str] = []
    for role, blocks in turns:
        if role == "assistant":
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            seen += waiting
            require(len(seen) == len(set(seen)), "tool_use ids must be unique")
            continue
        for block in blocks:
            if block["type"] == "tool_result":
                message = f"unexpected or repeated tool_use_id {block['tool_use_id']!r}"
                require(block["tool_use_id"] in waiting, message)
                waiting.remove(block["tool_use_id"])
            elif waiting:
                break
        message = f"tool_use ids were found without tool_result blocks immediately after: {waiting}"
        require(not waiting, message)


def _check_replayed_thinking(body: Json, model: str) -> None:
    for message, signature in zip(body["messages"], signatures(body), strict=False):
        blocks = blocks_of(message["content"])
        for position, block in enumerate(blocks):
            if block["type"] == "thinking":
                untouched = position == 0 and block["thinking"] == ""
                require(untouched, "thinking blocks cannot be modified")
                problem = "Invalid signature: the block is bound to a different conversation."
                require(block["signature"] == signature, problem)
        if thinks(body, model) and any(block["type"] == "tool_use" for block in blocks):
            require(blocks[0]["type"] == "thinking", "Expected a thinking block before tool_use.")
