"""What the adapters share.

They write and read JSON themselves, and the SDKs only carry it. So a reply goes back to its
provider as it came, a request's size is known before it is sent, and no time goes into building
the SDKs' models.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NoReturn

from attrs import evolve, frozen

from contracts._cards.card import ModelCard
from contracts._cards.rates import standard_tier, with_price_ceiling
from contracts._conversation.messages import (
    CallResult,
    Finish,
    Function,
    HistoryEntry,
    ModelReply,
    ToolCall,
    TurnRequest,
    Usage,
)
from contracts._providers.common import Json, amount, as_bytes, count, dig, load, optional_text
from contracts._providers.reasoning import split_reasoning
from contracts._providers.signs import finish_of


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
    def reply(self, body: Json, usage: Usage, max_tokens: int) -> ModelReply:
        """A body of another shape raises whatever its first missing part raises."""

    def changes(self, asked: RequestSettings) -> Changes:
        return {}

    def extra(self) -> Json:
        return dict(self.card.extra)

    def parse(self, raw: bytes) -> Json:
        body: Json = load(raw)
        return body

    def encode(self, request: TurnRequest) -> bytes:
        body = standard_tier(self.card) | self.body(request)
        return as_bytes(with_price_ceiling(self.card, body))

    def decode(self, raw: bytes, max_tokens: int) -> ModelReply:
        body = self.parse(raw)
        usage = self.usage(body)
        if body.get("error"):
            raise FailureInReply(body, usage)
        return _without_reasoning(self.reply(body, usage, max_tokens))

    def unseen_tokens(self, request: TurnRequest) -> int:
        """The most input tokens that the request's bytes do not show: reasoning sent back."""
        replies = (entry for entry in request.history if isinstance(entry, ModelReply))
        return sum(reply.usage.completion for reply in replies if reply.usage)


def _without_reasoning(reply: ModelReply) -> ModelReply:
    """vLLM without a reasoning parser gives a forced call the whole text as its arguments."""
    left, text = split_reasoning(reply.text)
    splits = [split_reasoning(call.arguments) for call in reply.calls]
    reasoning = left + "".join(found for found, _ in splits)
    if not reasoning:
        return reply
    calls = (evolve(c, arguments=rest) for c, (_, rest) in zip(reply.calls, splits, strict=True))
    return evolve(reply, text=text, calls=tuple(calls), reasoning=reply.reasoning + reasoning)


def recognised(reason: str | None, usage: Usage, *, is_whole: bool, said: Any = None) -> Finish:
    """The ending, if it is the model's. Without a reason, only a reply that `is_whole` is."""
    if reason is None and is_whole:
        return "stop"
    if finish := finish_of(reason or ""):
        return finish
    gist = f"The server ended the reply with {reason}." if reason else "The reply came unfinished."
    not_the_models(reason or "no_finish_reason", optional_text(said) or gist, usage)
    return None


def not_the_models(code: str, message: str, usage: Usage) -> NoReturn:
    raise FailureInReply({"code": code, "message": message}, usage, begun=True)


def looks_whole(text: str, calls: Iterable[ToolCall]) -> bool:
    """Some servers never give a finish reason. Their reply counts if it ends as an answer does."""
    ends = [call.arguments for call in calls] or [text]
    return all(end.rstrip("` \r\n").endswith("}") for end in ends)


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
