"""Anthropic's event stream, folded into the message that an unstreamed request would give."""

from collections import defaultdict
from typing import Any

from contracts._providers.common import Json, load, without_nulls
from contracts._providers.formats.adapter import FailureInReply

_GROWING_FIELDS = ("text", "thinking", "signature", "partial_json")


def is_stream(raw: bytes) -> bool:
    return raw.lstrip().startswith((b"event:", b"data:", b":"))


def message_from_stream(raw: bytes) -> Json:
    message: Json = {}
    blocks: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    for event in (load(line[5:]) for line in raw.splitlines() if line.startswith(b"data:")):
        match event["type"]:
            case "error":
                raise FailureInReply(event["error"], begun=bool(blocks))
            case "message_start":
                message = event["message"]
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                for name in event["delta"].keys() & _GROWING_FIELDS:
                    pieces[event["index"], name].append(event["delta"][name])
            case "message_delta":
                message.update(event["delta"])
                # The opening event's output count is a placeholder, not a total.
                opening = {**(message.get("usage") or {}), "output_tokens": None}
                message["usage"] = opening | without_nulls(event.get("usage") or {})
    if not message.get("stop_reason"):
        raise ValueError("the stream ended early")
    return {**message, "content": _joined(blocks, pieces)}


def _joined(blocks: dict[int, Json], pieces: dict[tuple[int, str], list[str]]) -> list[Json]:
    for (index, name), parts in pieces.items():
        if name == "partial_json":
            blocks[index]["input"] = _arguments("".join(parts))
        else:
            blocks[index][name] = (blocks[index].get(name) or "") + "".join(parts)
    return list(blocks.values())


def _arguments(text: str) -> Any:
    """Arguments that were cut off stay text, so that their complete answers can be read."""
    try:
        return load(text or "{}")
    except ValueError:
        return text
