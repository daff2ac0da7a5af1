"""The interface of a wire format, and what the formats share.

An adapter writes and reads JSON itself, and its vendor's SDK carries it and reads streams. So a
reply goes back to its provider as it came, and a request's size is known before it is sent.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, NoReturn

from attrs import evolve, frozen

from contracts._cards.card import ModelCard
from contracts._conversation.messages import Function, ModelReply, Source, TurnRequest, Usage
from contracts._conversation.reasoning import split_reasoning
from contracts._prices.rates import standard_tier, with_price_ceiling
from contracts._providers.json_values import Json, amount, as_bytes, dig, load, optional_text, texts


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

    def __init__(self, error: Any, *, begun: bool = False) -> None:
        self.error = error
        # Output had begun, so it may be billed although no usage came.
        self.begun = begun


class Adapter(ABC):
    """Translates between a conversation and one wire format."""

    id_field, model_field = "id", "model"

    def __init__(self, card: ModelCard) -> None:
        self.card = card

    @abstractmethod
    def body(self, request: TurnRequest) -> Json:
        """A conversation's next request."""

    @abstractmethod
    def single_body(
        self, prompt: str, system: str | None, function: Function, settings: RequestSettings
    ) -> Json:
        """A request that stands alone, stores nothing, and offers the function without forcing."""

    @abstractmethod
    def usage(self, body: Json) -> Usage:
        """The counts as they came, with 0 for a missing one. The sender judges them."""

    @abstractmethod
    def read(self, body: Json, so_far: ModelReply | None) -> Reading:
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

    @cached_property
    def _standard_tier(self) -> Json:
        return standard_tier(self.card)

    def encode(self, request: TurnRequest) -> bytes:
        body = self._standard_tier | self.body(request)
        return as_bytes(with_price_ceiling(self.card, body))

    def body_of(self, raw: bytes) -> Any:
        """The reply's JSON. A server may stream it whether or not it was asked to."""
        is_stream = raw.lstrip().startswith((b"event:", b"data:", b"id:", b"retry:", b":"))
        return self.from_events(_events_in(raw)) if is_stream else load(raw)

    def decode(self, body: Json, usage: Usage, so_far: ModelReply | None) -> Reading:
        if body.get("error"):
            raise FailureInReply(body)
        reading = self.read(body, so_far)
        reply = evolve(
            _without_reasoning(reading.reply),
            response_id=optional_text(body.get(self.id_field)),
            model=optional_text(body.get(self.model_field)),
            provider=optional_text(body.get("provider")),
            usage=usage,
        )
        return evolve(reading, reply=reply)

    def unseen_tokens(self, request: TurnRequest) -> int:
        """The most input tokens that the request's bytes do not show: reasoning sent back."""
        replies = (entry for entry in request.history if isinstance(entry, ModelReply))
        return sum(reply.usage.completion for reply in (*replies, *request.hops) if reply.usage)


def _events_in(raw: bytes) -> list[Json]:
    """The data of each server-sent event. Gateways end any stream with OpenAI's ``[DONE]``."""
    from httpx2 import EventSource, Request, Response

    headers = {"content-type": "text/event-stream"}
    response = Response(200, headers=headers, content=raw + b"\n\n", request=Request("POST", "/"))
    data = (event.data.strip() for event in EventSource(response, max_event_size=None))
    events: list[Json] = [load(text) for text in data if text not in ("", "[DONE]")]
    for position, event in enumerate(events):
        if event.get("error") or event.get("type") == "error":
            begun = any(
                each.get("type") not in ("ping", "message_start") for each in events[:position]
            )
            raise FailureInReply(event.get("error") or event, begun=begun)
    return events


def _without_reasoning(reply: ModelReply) -> ModelReply:
    """The reply with reasoning moved out of its text, and of its calls, where vLLM can put it."""
    left, text = split_reasoning(reply.text)
    splits = [split_reasoning(call.arguments) for call in reply.calls]
    reasoning = left + "".join(found for found, _ in splits)
    if not reasoning:
        return reply
    calls = (evolve(c, arguments=rest) for c, (_, rest) in zip(reply.calls, splits, strict=True))
    return evolve(reply, text=text, calls=tuple(calls), reasoning=reply.reasoning + reasoning)


def not_the_models(code: str, message: str) -> NoReturn:
    raise FailureInReply({"code": code, "message": message}, begun=True)


def sources_in(pages: Iterable[object], url: str = "url") -> tuple[Source, ...]:
    """The pages that have an address, each once."""
    titles = {at: str(dig(page, "title") or "") for page in pages for at in texts(dig(page, url))}
    return tuple(Source(*each) for each in titles.items())


def declared(function: Function, schema_field: str = "parameters") -> Json:
    return {
        "name": function.name,
        "description": function.description,
        schema_field: function.parameters,
    }


def effort_changes(asked: RequestSettings) -> Changes:
    """The effort to send on an API where reasoning cannot be switched off."""
    effort = asked.reasoning_effort
    is_off = effort in ("none", "minimal")
    return {"reasoning_effort": ("low", f"low is sent, in place of {effort}")} if is_off else {}


def stated_cost(counts: Any) -> float | None:
    """The cost that OpenRouter (with the bill of a user's own key), xAI or Perplexity states."""
    own_key = isinstance(counts, Mapping) and counts.get("is_byok") is True
    upstream = amount(counts, "cost_details", "upstream_inference_cost") if own_key else 0
    ticks = amount(counts, "cost_in_usd_ticks") / 1e10
    return (
        max(amount(counts, "cost") + upstream, ticks, amount(counts, "cost", "total_cost")) or None
    )
