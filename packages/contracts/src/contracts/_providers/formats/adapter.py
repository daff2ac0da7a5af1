"""The interface of a wire format, and what the formats share.

An adapter writes and reads JSON itself, and its vendor's SDK carries it and reads streams. So a
reply goes back to its provider as it came, and a request's size is known before it is sent.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn

from attrs import evolve, frozen

from contracts._cards.card import ModelCard
from contracts._cards.rates import standard_tier, with_price_ceiling
from contracts._conversation.messages import (
    CallResult,
    Function,
    HistoryEntry,
    ModelReply,
    Source,
    ToolCall,
    TurnRequest,
    Usage,
)
from contracts._providers.common import (
    Json,
    amount,
    as_bytes,
    count,
    dig,
    load,
    optional_text,
    texts,
)
from contracts._providers.formats.streams import events_in, is_stream
from contracts._providers.reasoning import split_reasoning


@frozen(kw_only=True)
class RequestSettings:
    """How a single request asks to be answered. None leaves a setting to the server."""

    max_output_tokens: int
    reasoning_effort: str | None = None
    temperature: float | None = None
    parallel_tool_calls: bool = True
    strict: bool = False


# By setting: the value that an API takes in its place, and why.
Changes = dict[str, tuple[Any, str]]
_OPENING_EVENTS = ("ping", "message_start")
# Sends a body, to be answered within so many seconds.
Post = Callable[[bytes, float], Awaitable[object]]


@frozen
class Reading:
    """A reply as its format gives it, with what else `verdict.judge` needs to know."""

    reply: ModelReply
    # Reasoning that the server kept apart: empty if it is hidden, None if there is no sign of any.
    thoughts: str | None = None
    # The server's error, if searches were made and every one failed.
    search_error: str | None = None
    # The server's own words on how the reply ended.
    remark: str | None = None
    gives_no_endings: bool = False


class FailureInReply(Exception):
    """An error, or an ending that is not the model's, that came with status 200."""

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
    def single_body(
        self, prompt: str, system: str | None, function: Function, settings: RequestSettings
    ) -> Json:
        """A request that stands alone, stores nothing, and offers the function without forcing."""

    @abstractmethod
    def usage(self, body: Json) -> Usage:
        """The counts as they came, with 0 for a missing one. The sender judges them."""

    @abstractmethod
    def read(self, body: Json, usage: Usage, so_far: ModelReply | None) -> Reading:
        """The reply, joined to the one that it continues. A body of another shape raises."""

    @abstractmethod
    def through_sdk(self, http: Any, key: str, base_url: str) -> Post:
        """A way to send bodies with the vendor's SDK, over the given HTTP client."""

    @abstractmethod
    def from_events(self, events: list[Json]) -> Json:
        """The body that the server would have sent in place of a stream."""

    def key_header(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"}

    def changes(self, asked: RequestSettings) -> Changes:
        return {}

    def extra(self) -> Json:
        return dict(self.card.extra)

    def encode(self, request: TurnRequest) -> bytes:
        body = standard_tier(self.card) | self.body(request)
        return as_bytes(with_price_ceiling(self.card, body))

    def decode(self, raw: bytes, so_far: ModelReply | None = None) -> Reading:
        body = self.from_events(_without_errors(events_in(raw))) if is_stream(raw) else load(raw)
        usage = self.usage(body)
        if body.get("error"):
            raise FailureInReply(body, usage)
        reading = self.read(body, usage, so_far)
        return evolve(reading, reply=_without_reasoning(reading.reply))

    def unseen_tokens(self, request: TurnRequest) -> int:
        """The most input tokens that the request's bytes do not show: reasoning sent back."""
        replies = (entry for entry in request.history if isinstance(entry, ModelReply))
        return sum(reply.usage.completion for reply in (*replies, *request.hops) if reply.usage)


def _without_errors(events: list[Json]) -> list[Json]:
    for position, event in enumerate(events):
        if event.get("error") or event.get("type") == "error":
            begun = any(each.get("type") not in _OPENING_EVENTS for each in events[:position])
            raise FailureInReply(event.get("error") or event, begun=begun)
    return events


def _without_reasoning(reply: ModelReply) -> ModelReply:
    """vLLM without a reasoning parser gives a forced call the whole text as its arguments."""
    left, text = split_reasoning(reply.text)
    splits = [split_reasoning(call.arguments) for call in reply.calls]
    reasoning = left + "".join(found for found, _ in splits)
    if not reasoning:
        return reply
    calls = (evolve(c, arguments=rest) for c, (_, rest) in zip(reply.calls, splits, strict=True))
    return evolve(reply, text=text, calls=tuple(calls), reasoning=reply.reasoning + reasoning)


def not_the_models(code: str, message: str, usage: Usage | None) -> NoReturn:
    raise FailureInReply({"code": code, "message": message}, usage, begun=True)


def sources_in(pages: Iterable[object], url: str = "url") -> tuple[Source, ...]:
    """The pages that have an address, each once."""
    titles = {at: str(dig(page, "title") or "") for page in pages for at in texts(dig(page, url))}
    return tuple(Source(*each) for each in titles.items())


def raw_post(client: Any, path: str) -> Post:
    """Sends a body's bytes with OpenAI's SDK or Anthropic's, which have the same shape."""
    import httpx2

    return lambda body, _: client.post(path, cast_to=httpx2.Response, content=body)


def openai_post(http: Any, key: str, base_url: str, path: str) -> Post:
    from openai import AsyncOpenAI

    client = AsyncOpenAI(api_key=key, base_url=base_url, max_retries=0, http_client=http)
    return raw_post(client, path)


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


def declared(function: Function, schema_field: str = "parameters") -> Json:
    return {
        "name": function.name,
        "description": function.description,
        schema_field: function.parameters,
    }


def effort_changes(asked: RequestSettings) -> Changes:
    """For the APIs on which reasoning cannot be switched off."""
    effort = asked.reasoning_effort
    is_off = effort in ("none", "minimal")
    return {"reasoning_effort": ("low", f"low is sent, in place of {effort}")} if is_off else {}


def stated_cost(counts: Any) -> float | None:
    """OpenRouter's figure, with the bill of a user's own key beside it; xAI's; Perplexity's."""
    own_key = isinstance(counts, Mapping) and counts.get("is_byok") is True
    upstream = amount(counts, "cost_details", "upstream_inference_cost") if own_key else 0
    ticks = amount(counts, "cost_in_usd_ticks") / 1e10
    return (
        max(amount(counts, "cost") + upstream, ticks, amount(counts, "cost", "total_cost")) or None
    )


def openai_usage(body: Json, prompt: str, completion: str) -> Usage:
    counts = body.get("usage")
    places = (counts, dig(counts, f"{prompt}_details"))

    def cached(*paths: str) -> int:
        """Gateways give one count under several names, so the largest stands for all."""
        return max(count(place, *path.split(".")) for place in places for path in paths)

    hits = cached("cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
    writes = cached("cache_write_tokens", "cache_creation_tokens", "cache_creation_input_tokens")
    read = count(counts, prompt)
    # A gateway that keeps Anthropic's names may also keep its cached tokens out of the input.
    if hits + writes > read and cached("cache_read_input_tokens", "cache_creation_input_tokens"):
        read += hits + writes
    written = count(counts, completion)
    reasoning = count(counts, f"{completion}_details", "reasoning_tokens")
    return Usage(
        prompt=read,
        # xAI and others count reasoning beside the output, not in it.
        completion=max(
            written + reasoning if reasoning > written else written,
            count(counts, "total_tokens") - read,
        ),
        reasoning=reasoning,
        cache_read=hits,
        cache_write=writes,
        cache_write_for_an_hour=cached(
            "cache_creation.ephemeral_1h_input_tokens",
            "cache_creation_token_details.ephemeral_1h_input_tokens",
        ),
        service_tier=optional_text(body.get("service_tier")),
        stated_usd=stated_cost(counts),
    )


def openai_single_fields(card: ModelCard, settings: RequestSettings) -> Json:
    fields = {
        "model": card.model_id,
        "tool_choice": "auto",
        "parallel_tool_calls": settings.parallel_tool_calls,
        "stream": False,
        "store": False,
    }
    return fields | ({} if settings.temperature is None else {"temperature": settings.temperature})
