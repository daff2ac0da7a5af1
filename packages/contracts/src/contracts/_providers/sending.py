"""One request to a model's provider: what came back, and what it cost."""

import asyncio
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from attrs import evolve, frozen

from contracts._cards.access import NO_KEY, api_key, base_url
from contracts._cards.card import ModelCard
from contracts._cards.prices import input_bound, pricing_for
from contracts._conversation.messages import ModelReply, TurnRequest, Usage
from contracts._providers.adapters import adapter_for
from contracts._providers.common import Adapter, FailureInReply, load
from contracts._providers.faults import RequestFault, classify, retry_after

if TYPE_CHECKING:
    from contracts._providers.connections import Connections

_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
# Anything shorter is a placeholder for a local server, and could be part of an honest reply.
_SHORTEST_SECRET = 8
_LONGEST_MESSAGE = 500


@frozen
class Outgoing:
    """A request's bytes, and the most tokens that it can be billed for."""

    body: bytes
    input_tokens: int
    output_tokens: int

    @classmethod
    def of(cls, request: TurnRequest, adapter: Adapter) -> Self:
        body = adapter.encode(request)
        return cls(body, input_bound(body, adapter.unseen_tokens(request)), request.max_tokens)


@frozen
class Delivery:
    status: int | None
    raw: bytes | None
    outcome: ModelReply | RequestFault
    cost_usd: float | None
    estimated: bool


class Sender:
    """The only holder of the key. Nothing leaves it with the key in, but `Delivery.raw`."""

    def __init__(self, card: ModelCard) -> None:
        self._card, self._key, self.base_url = card, api_key(card), base_url(card)
        self.adapter = adapter_for(card)
        self.pricing = pricing_for(card)
        self._connections: Connections | None = None

    def connect(self) -> "Connections":
        from contracts._providers.connections import Connections

        if self._connections is None:
            self._connections = Connections(self._card, self._key, self.base_url)
        return self._connections

    async def close(self) -> None:
        if self._connections:
            await self._connections.close()
            self._connections = None

    def worst_case(self, outgoing: Outgoing) -> float | None:
        if self.pricing is None:
            return None
        return self.pricing.worst_case(outgoing.input_tokens, outgoing.output_tokens)

    async def deliver(self, outgoing: Outgoing) -> Delivery:
        sent_at, worst_case = time.time(), self.worst_case(outgoing)
        status, raw, outcome, usage = await self._post(outgoing.body, outgoing.output_tokens)
        estimated = usage is None and (isinstance(outcome, ModelReply) or outcome.kind == "lost")
        if isinstance(outcome, ModelReply) and estimated:
            most = Usage(
                prompt=outgoing.input_tokens, completion=outgoing.output_tokens, estimated=True
            )
            outcome = evolve(outcome, usage=most)
        if estimated or self.pricing is None:
            cost = worst_case
        else:
            cost = self.pricing.cost(usage, sent_at) if usage else 0.0
        return Delivery(status, raw, outcome, cost, estimated)

    async def _post(
        self, body: bytes, output_tokens: int
    ) -> tuple[int | None, bytes | None, ModelReply | RequestFault, Usage | None]:
        from contracts._providers.connections import TransportFailure

        seconds = self._card.timeout_seconds * max(1, output_tokens / self._card.output_budget)
        connections = self.connect()
        client = connections.take()
        try:
            async with asyncio.timeout(seconds):
                response = await connections.post(client, body)
        except TimeoutError:
            return None, None, RequestFault("lost", f"No reply within {seconds:g} s."), None
        except TransportFailure as failure:
            if failure.never_sent:
                fault = RequestFault("unavailable", f"No connection to {self.base_url}: {failure}")
            else:
                fault = RequestFault("lost", f"The connection was lost: {failure}")
            return None, None, evolve(fault, message=self.fit_to_show(fault.message)), None
        status, raw = response.status_code, response.content
        return (
            status,
            raw,
            *self._read(status, response.headers, self.without_key(raw), output_tokens),
        )

    def _read(
        self, status: int, headers: Mapping[str, str], raw: bytes, max_tokens: int
    ) -> tuple[ModelReply | RequestFault, Usage | None]:
        if not 200 <= status < 300:
            return self._fault(status, headers, _error_in(raw)), None
        try:
            reply = self.adapter.decode(raw, max_tokens)
        except FailureInReply as failure:
            fault = self._fault(200, headers, failure.error)
            may_be_billed = failure.begun and fault.kind in ("rate_limit", "unavailable")
            return (evolve(fault, kind="lost") if may_be_billed else fault), failure.usage
        except _WRONG_SHAPE:
            start = self.fit_to_show(raw[:2000].decode(errors="replace"))[:120]
            return RequestFault("lost", f"HTTP {status} with an unreadable body: {start}"), None
        return reply, reply.usage

    def _fault(self, status: int, headers: Mapping[str, str], error: Any) -> RequestFault:
        label, words = f"HTTP {status}", error
        if isinstance(error, dict):
            codes = (error.get(name) for name in ("code", "status", "type"))
            label += next((f" {code}" for code in codes if code and isinstance(code, str)), "")
            words = error.get("message", "")
        message = self.fit_to_show(f"{label}: {words}")
        return RequestFault(classify(status, error), message, retry_after(headers, error))

    def without_key(self, data: bytes) -> bytes:
        if self._key == NO_KEY or len(self._key) < _SHORTEST_SECRET:
            return data
        for spelling in (self._key, self._key.replace("/", r"\/")):
            data = data.replace(spelling.encode(), b"[key]")
        return data

    def fit_to_show(self, text: str) -> str:
        """One short line, without the key or the ends of it that a provider quotes."""
        text = self.without_key(text.encode(errors="replace")).decode()[: 4 * _LONGEST_MESSAGE]
        text = re.sub(r"[\w/+-]+\*{3,}[\w/+-]*", "[key]", text)
        printable = "".join(char if char.isprintable() else " " for char in text)
        return " ".join(printable.split())[:_LONGEST_MESSAGE]


def _error_in(raw: bytes) -> Any:
    with suppress(*_WRONG_SHAPE):
        body = load(raw)
        body = body[0] if isinstance(body, list) else body
        return body.get("error") or (body if "message" in body else str(body))
    return raw[:10_000].decode(errors="replace")
