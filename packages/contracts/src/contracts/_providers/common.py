"""What the adapters share.

They write and read JSON themselves and use the SDKs to carry it. So a reply goes back to its
provider exactly as it came, a request's size is known before it is sent, and no time goes into
building the SDKs' models.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from contracts._cards.card import ModelCard
from contracts._conversation.messages import ModelReply, TurnRequest, Usage

Json = dict[str, Any]


class FailureInReply(Exception):
    """An error that came with status 200."""

    def __init__(self, error: Any, usage: Usage | None = None, *, begun: bool = False) -> None:
        self.error, self.usage = error, usage
        # Output had begun, so it may be billed although no usage came.
        self.begun = begun


class Adapter(ABC):
    def __init__(self, card: ModelCard) -> None:
        self.card = card

    @abstractmethod
    def body(self, request: TurnRequest) -> Json: ...

    @abstractmethod
    def reply(self, body: Json) -> ModelReply:
        """A body of another shape raises whatever its first missing part raises."""

    def encode(self, request: TurnRequest) -> bytes:
        return json.dumps(self.body(request), separators=(",", ":"), default=dict).encode()

    def decode(self, raw: bytes, max_tokens: int) -> ModelReply:
        return self.reply(load_response(raw))

    def unseen_tokens(self, request: TurnRequest) -> int:
        """The most input tokens that the request's bytes do not show: reasoning sent back."""
        replies = (entry for entry in request.history if isinstance(entry, ModelReply))
        return sum(reply.usage.completion for reply in replies if reply.usage)


def load(raw: bytes | str) -> Any:
    """NaN is read as null, since it could not be sent back or stored."""
    return json.loads(raw, parse_constant=lambda _: None)


def load_response(raw: bytes) -> Json:
    body: Json = load(raw)
    if body.get("error") and "output" not in body:
        raise FailureInReply(body["error"])
    return body


def as_text(value: Any) -> str:
    """Arguments or a result as JSON text, which some APIs hand over already parsed."""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def optional_text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def without_nulls(item: Mapping[str, Any]) -> Json:
    return {name: value for name, value in item.items() if value is not None}


def count(table: Any, *path: str) -> int:
    """The token count at that path; 0 if it is absent, null or no count."""
    for name in path:
        table = table.get(name) if isinstance(table, dict) else None
    return int(table) if type(table) in (int, float) and 0 <= table < 2**53 else 0


def believable(usage: Usage, *, has_output: bool) -> Usage | None:
    """Counts that cannot be right are no counts: they would be priced too low."""
    cached = usage.cache_read + usage.cache_write
    if not usage.prompt or cached > usage.prompt or (has_output and not usage.completion):
        return None
    return usage if usage.cache_write_for_an_hour <= usage.cache_write else None


def openai_usage(body: Json, prompt: str, completion: str, *, has_output: bool) -> Usage | None:
    counts = body.get("usage")
    usage = Usage(
        prompt=count(counts, prompt),
        # Some compatible servers count reasoning in the total alone.
        completion=max(
            count(counts, completion), count(counts, "total_tokens") - count(counts, prompt)
        ),
        reasoning=count(counts, f"{completion}_details", "reasoning_tokens"),
        cache_read=count(counts, f"{prompt}_details", "cached_tokens"),
        cache_write=count(counts, f"{prompt}_details", "cache_write_tokens"),
        service_tier=optional_text(body.get("service_tier")),
    )
    return believable(usage, has_output=has_output)
