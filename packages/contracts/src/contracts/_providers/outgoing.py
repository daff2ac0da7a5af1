"""A request's bytes and its bounds: what it can be billed for, and what its usage can be."""

import re
from typing import Self

from attrs import frozen

from contracts._cards.card import ModelCard
from contracts._conversation.messages import (
    CallResult,
    HistoryEntry,
    ModelReply,
    TurnRequest,
    Usage,
    UserText,
)
from contracts._prices.pricing import bounds_with_search, input_bound
from contracts._providers.faults import RequestFault
from contracts._providers.formats.adapter import Adapter
from contracts._providers.json_values import as_bytes, as_text

# No tokenizer comes near this on real text, so a count below it cannot be true.
_MOST_CHARACTERS_PER_TOKEN = 100
# A gateway can add a prompt of its own and a server can overrun the limit, but not by this much.
_MOST_UNFORESEEN_TOKENS = 500_000
# A server that searches may read this many times as much, where nothing bounds its results.
_MOST_CALLS = 20
_SEARCH_TIMEOUT_SECONDS = 900


@frozen(kw_only=True)
class Outgoing:
    body: bytes
    # The most that can be billed.
    input_tokens: int
    output_tokens: int
    searches: int = 0
    # The output limit in the body.
    max_tokens: int
    least_input_tokens: int
    timeout_seconds: float
    # What a user lowers if that limit is too large for the server.
    limit_field: str
    # The names of the functions offered, and whether one has to be called.
    functions: tuple[str, ...]
    must_call: bool = False
    # A reply that is cut off will not be asked for again with more room.
    is_last_chance: bool = True
    # The server's reasoning does not count toward the output limit.
    reasons_beyond_limit: bool = False
    hops: tuple[ModelReply, ...] = ()
    # The caller keeps these very bytes as the record of what was sent.
    is_evidence: bool = False

    @classmethod
    def of(cls, request: TurnRequest, adapter: Adapter) -> Self:
        card, body = adapter.card, adapter.encode(request)
        searches = request.web_search.max_searches if request.web_search else 0
        most = input_bound(body, adapter.unseen_tokens(request))
        output = request.max_tokens + card.reasoning_allowance
        seconds = _timeout(card, request.max_tokens)
        if request.web_search:
            known = min(most, _from_usage(request) or most)
            most, output = bounds_with_search(card, request.web_search, known, output)
            seconds = max(seconds, _SEARCH_TIMEOUT_SECONDS)
        at_ceiling = request.max_tokens > card.output_budget
        ours = sum(len(entry.text) for entry in request.history if isinstance(entry, UserText))
        return cls(
            body=body,
            input_tokens=most,
            output_tokens=output,
            searches=searches,
            max_tokens=request.max_tokens,
            least_input_tokens=ours // _MOST_CHARACTERS_PER_TOKEN,
            timeout_seconds=seconds,
            limit_field="output_ceiling" if at_ceiling else "output_budget",
            functions=tuple(function.name for function in request.functions),
            must_call=request.must_call,
            is_last_chance=request.max_tokens >= card.output_ceiling,
            reasons_beyond_limit=card.reasoning_allowance > 0,
            hops=request.hops,
        )

    @classmethod
    def alone(cls, body: bytes, max_tokens: int, card: ModelCard) -> Self:
        return cls(
            body=body,
            input_tokens=input_bound(body),
            output_tokens=max_tokens + card.reasoning_allowance,
            max_tokens=max_tokens,
            least_input_tokens=len(body) // _MOST_CHARACTERS_PER_TOKEN,
            timeout_seconds=_timeout(card, max_tokens),
            limit_field="the output limit",
            functions=tuple(re.findall(r'"name":\s*"([\w-]+)"', body.decode(errors="replace"))),
            reasons_beyond_limit=card.reasoning_allowance > 0,
            is_evidence=True,
        )

    def written(self, usage: Usage) -> int:
        """The tokens that count toward the output limit, with those of the earlier hops."""
        earlier = (hop.usage for hop in self.hops if hop.usage and not hop.usage.estimated)
        outside = usage.reasoning if self.reasons_beyond_limit else 0
        return usage.completion - outside + sum(each.completion for each in earlier)

    def too_large(self, message: str) -> RequestFault:
        advice = f"Lower {self.limit_field} (now {self.max_tokens:,}), then start again."
        return RequestFault("card_too_large", f"{advice} {message}")

    def could_have_used(self, usage: Usage, reply: ModelReply | None) -> bool:
        """Whether the counts can be true. Most false ones would be priced too low."""
        written = len(reply.text + reply.reasoning) if reply else 0
        written += sum(len(call.arguments) for call in reply.calls) if reply else 0
        written = 0 if self.hops else written
        has_output = bool(written or (reply and reply.finish == "length"))
        least_output = max(has_output, written // _MOST_CHARACTERS_PER_TOKEN)
        calls = 1 + max(usage.searches, _MOST_CALLS if self.searches else 0)
        return (
            max(1, self.least_input_tokens) <= usage.prompt
            and least_output <= usage.completion
            and usage.prompt <= self.input_tokens + _MOST_UNFORESEEN_TOKENS * calls
            and usage.completion <= self.output_tokens + _MOST_UNFORESEEN_TOKENS
            and usage.cache_read + usage.cache_write <= usage.prompt
            and usage.cache_write_for_an_hour <= usage.cache_write
        )


def _timeout(card: ModelCard, max_tokens: int) -> float:
    return card.timeout_seconds * max(1, max_tokens / card.output_budget)


def _from_usage(request: TurnRequest) -> int | None:
    """A bound from the last reply's counts. Search results go back encrypted, in far more bytes."""
    since: list[HistoryEntry] = []
    for entry in reversed(request.history):
        if isinstance(entry, ModelReply):
            news = [as_text(e.result) if isinstance(e, CallResult) else repr(e) for e in since]
            known = entry.usage
            return input_bound(as_bytes(news), known.prompt + known.completion) if known else None
        since.append(entry)
    return None
