"""Mends a model's calls so that a server takes them back in the history."""

import json
import re
from collections.abc import Iterable, Iterator

from attrs import evolve

from contracts._conversation.messages import CallResult, HistoryEntry, ModelReply, ToolCall


def sendable(history: Iterable[HistoryEntry]) -> Iterator[HistoryEntry]:
    """The history with every call as a server takes it back; the record keeps what was written.

    Servers hand over calls that they then refuse in every later request (vllm-project/vllm#43995):
    arguments that are no JSON object, a name that could not be declared, an id that is repeated.
    """
    ids: set[str] = set()
    waiting: Iterator[ToolCall] = iter(())
    for entry in history:
        if isinstance(entry, ModelReply) and entry.calls:
            calls = tuple(_mended(call, ids) for call in entry.calls)
            waiting = iter(calls)
            yield entry if calls == entry.calls else evolve(entry, calls=calls)
        elif isinstance(entry, CallResult):
            yield CallResult(next(waiting, entry.call), entry.result)
        else:
            yield entry


def _mended(call: ToolCall, ids: set[str]) -> ToolCall:
    # Nine letters and digits, which is all that Mistral takes.
    call_id = call.id if call.id and call.id not in ids else f"call{len(ids):05}"
    ids.add(call_id)
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64]
    return ToolCall(call_id, name, call.arguments if is_object(call.arguments) else "{}")


def is_object(text: str) -> bool:
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return False
    return isinstance(value, dict)
