"""One request to a model's provider: what came back, whose doing it was, and what it cost."""

import asyncio
import math
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from attrs import evolve, frozen

from contracts._cards.access import NO_KEY, api_key, base_url, header_values, server_of
from contracts._cards.card import ModelCard
from contracts._conversation.messages import ModelReply, Usage
from contracts._prices.pricing import pricing_for
from contracts._providers.faults import Complaint, RequestFault, classify, retry_after
from contracts._providers.formats import adapter_for
from contracts._providers.formats.adapter import FailureInReply
from contracts._providers.json_values import load
from contracts._providers.outgoing import Outgoing
from contracts._providers.verdict import judge

if TYPE_CHECKING:
    from httpx2 import Response

    from contracts._providers.connections import Connections

# The SDKs' stream readers raise the last two.
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RuntimeError, AssertionError)
# Anything shorter is a placeholder for a local server, and could be part of an honest reply.
_SHORTEST_SECRET = 8
# These say who is asking or for which feature. Any other header's value is kept as secret as a key.
_PUBLIC_HEADERS = ("http-referer", "x-title", "x-openrouter-title", "user-agent", "anthropic-beta")
_LONGEST_MESSAGE = 500
_PASSING = ("rate_limit", "unavailable")
_BILLED = ("lost", "cut_short", "unasked_search")
# A proxy answers with these in its own name.
_PROXY_STATUSES = (403, 407, 502, 503, 504)

_Outcome = ModelReply | RequestFault

# How many times their worst case the requests in flight may cost, where a server sets the price.
_ROOM_FOR_A_RISE = 10


@frozen
class Delivery:
    status: int | None
    raw: bytes | None
    outcome: _Outcome
    cost_usd: float | None
    estimated: bool
    # Why no budget can be held after this reply.
    breach: str | None = None


class Sender:
    """Sends a card's requests and prices them. Only `Delivery.raw` can hold the key."""

    def __init__(self, card: ModelCard, *, is_tier_pinned: bool = True) -> None:
        self._card, self._key, self.base_url = card, api_key(card), base_url(card)
        self._headers = header_values(card)
        private = (v for name, v in self._headers.items() if name.lower() not in _PUBLIC_HEADERS)
        self._secrets = [
            spelling.encode()
            for value in (self._key, *private)
            for secret in (value, value.removeprefix("Bearer "))
            if secret != NO_KEY and len(secret) >= _SHORTEST_SECRET
            for spelling in dict.fromkeys((secret, secret.replace("/", r"\/")))
        ]
        self.adapter = adapter_for(card)
        self._dearest_usd = 0.0
        self.pricing = pricing_for(card, is_tier_pinned=is_tier_pinned)
        self._connections: Connections | None = None

    def connect(self) -> "Connections":
        from contracts._providers.connections import Connections

        if self._connections is None:
            self._connections = Connections(self.adapter, self._key, self.base_url, self._headers)
        return self._connections

    async def close(self) -> None:
        if self._connections:
            await self._connections.disconnect()
            self._connections = None

    def worst_case(self, outgoing: Outgoing) -> float | None:
        if self.pricing is None:
            return None
        tokens = outgoing.input_tokens, outgoing.output_tokens
        return self.pricing.worst_case(*tokens, outgoing.searches)

    def may_send_another(self, in_flight: int, left_usd: float) -> bool:
        if not in_flight or self.pricing is None or left_usd == math.inf:
            return True
        at_stake = (in_flight + 1) * self._dearest_usd * _ROOM_FOR_A_RISE
        return self.pricing.is_known and not (self.pricing.may_rise and at_stake > left_usd)

    def recall(self, usage: Usage | None) -> None:
        """Raise worst cases to what a reply of an earlier start showed."""
        if self.pricing and usage:
            self.pricing.learn(usage, time.time())
            # The price may have changed since, so a reply of this start has to show it again.
            self.pricing.is_known = False

    async def deliver(self, outgoing: Outgoing) -> Delivery:
        sent_at, worst_case = time.time(), self.worst_case(outgoing)
        self._dearest_usd = max(self._dearest_usd, worst_case or 0.0)
        status, raw, outcome, usage = await self._post(outgoing)
        reply = outcome if isinstance(outcome, ModelReply) else None
        stated = usage.stated_usd if usage else None
        is_lost = isinstance(outcome, RequestFault) and outcome.kind in _BILLED
        if usage and outgoing.could_have_used(usage, reply):
            unforeseen = max(0, usage.prompt - outgoing.input_tokens)
            usage = evolve(usage, unforeseen=unforeseen) if unforeseen else usage
            cost = self.pricing.cost(usage, sent_at) if self.pricing else None
        elif reply or is_lost or stated:
            most = outgoing.input_tokens, outgoing.output_tokens
            usage = Usage(
                prompt=most[0],
                completion=most[1],
                searches=usage.searches if usage else 0,
                service_tier=usage.service_tier if usage else None,
                stated_usd=stated,
                estimated=True,
            )
            cost = None if worst_case is None else max(worst_case, stated or 0.0)
        else:
            return Delivery(status, raw, outcome, 0.0 if self.pricing else None, estimated=False)
        if self.pricing and (reply or stated or not usage.estimated):
            self.pricing.learn(usage, sent_at)
        if reply and reply.usage is not usage:
            outcome = evolve(reply, usage=usage)
        breach = self._breach(usage, outgoing, is_dearer=(cost or 0) > (worst_case or 0))
        return Delivery(status, raw, outcome, cost, usage.estimated, breach)

    def _breach(self, usage: Usage, outgoing: Outgoing, *, is_dearer: bool) -> str | None:
        if self.pricing and (tier := self.pricing.unpriced_tier(usage)):
            return (
                f"The server answered at the tier {self.fit_to_show(tier)[:40]!r}, which has no "
                "price, so the budget cannot be held. Change the account's default tier, or name "
                "the tier in the card's [extra] and give its [prices]."
            )
        if is_dearer and usage.completion > outgoing.output_tokens:
            return (
                f"The server billed {usage.completion:,} output tokens where the limit was "
                f"{outgoing.output_tokens:,}, so the budget cannot be held. If it speaks Chat "
                'Completions, try max_tokens_field = "max_tokens" on the card; if its reasoning '
                "is outside the limit, raise reasoning_allowance."
            )
        return None

    async def _post(
        self, outgoing: Outgoing
    ) -> tuple[int | None, bytes | None, _Outcome, Usage | None]:
        from contracts._providers.connections import TransportFailure

        connections, began = self.connect(), time.monotonic()
        try:
            async with asyncio.timeout(outgoing.timeout_seconds):
                response = await connections.exchange(outgoing)
        except TimeoutError:
            message = (
                f"No reply within {outgoing.timeout_seconds:g} s. The timeout ended the request, "
                "not the model: timeout_seconds on the card sets it."
            )
            return None, None, RequestFault("lost", message), None
        except TransportFailure as failure:
            if failure.never_sent:
                address = server_of(self._card)
                fault = RequestFault("unavailable", f"No connection to {address}: {failure}")
            else:
                fault = RequestFault("lost", f"The connection was lost: {failure}")
            message = self.fit_to_show(fault.message) + connections.proxy_note
            return None, None, evolve(fault, message=message), None
        outcome, usage = self._read(response, outgoing, time.monotonic() - began)
        status = response.status_code
        if isinstance(outcome, RequestFault) and (
            status in _PROXY_STATUSES or outcome.form == "unreadable"
        ):
            outcome = evolve(outcome, message=outcome.message + connections.proxy_note)
        return status, response.content, outcome, usage

    def _read(
        self, response: "Response", outgoing: Outgoing, seconds: float
    ) -> tuple[_Outcome, Usage | None]:
        status, raw, usage = response.status_code, self.without_key(response.content), None
        if not response.is_success:
            return self._from_error(status, _error_in(raw), response, outgoing, seconds), None
        try:
            body = self.adapter.body_of(raw)
            usage = self.adapter.usage(body)
            reading = self.adapter.decode(body, usage, outgoing.hops[-1] if outgoing.hops else None)
            outcome, begun = judge(reading, outgoing), True
        except FailureInReply as failure:
            outcome = self._from_error(200, failure.error, response, outgoing, seconds)
            begun = failure.begun
        except _WRONG_SHAPE:
            start = self.fit_to_show(raw[:2000].decode(errors="replace"))[:120]
            message = f"HTTP {status} with an unreadable body: {start}"
            return RequestFault("lost", message, form="unreadable"), None
        if isinstance(outcome, RequestFault):
            may_be_billed = begun or bool(usage and (usage.prompt or usage.completion))
            is_unsettled = may_be_billed and not (usage and outgoing.could_have_used(usage, None))
            kind = "lost" if is_unsettled and outcome.kind in _PASSING else outcome.kind
            outcome = evolve(outcome, kind=kind, message=self.fit_to_show(outcome.message))
        return outcome, usage

    def _from_error(
        self, status: int, error: Any, response: "Response", outgoing: Outgoing, seconds: float
    ) -> _Outcome:
        complaint, headers = Complaint.of(status, error), response.headers
        meaning, message = classify(complaint, seconds), self.fit_to_show(str(complaint))
        if meaning == "malformed_call" or meaning == "length":
            return ModelReply(finish=meaning, provider_finish=message)
        if meaning == "card_too_large":
            return outgoing.too_large(message)
        if meaning == "lost":
            message += " (The server's side gave up on the request, not the model.)"
        if meaning == "rejected":
            message = f"{message} {complaint.advice}".rstrip()
        advice = {"true": True, "false": False}.get(headers.get("x-should-retry", ""))
        return RequestFault(meaning, message, retry_after(headers, error), should_retry=advice)

    def without_key(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(secret, b"[key]")
        return data

    def fit_to_show(self, text: str) -> str:
        """One short line, without the key or the ends of it that a provider quotes."""
        text = self.without_key(text.encode(errors="replace")).decode()[: 4 * _LONGEST_MESSAGE]
        text = re.sub(r"[\w/+-]+\*{3,}[\w/+-]*", "[key]", text)
        printable = "".join(char if char.isprintable() else " " for char in text)
        return " ".join(printable.split())[:_LONGEST_MESSAGE]


def _error_in(raw: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return load(raw)
    return raw[:10_000].decode(errors="replace")
