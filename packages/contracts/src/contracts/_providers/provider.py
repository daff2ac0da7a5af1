"""Single requests with bodies of the caller's own, for experiments that are no conversation."""

from typing import Self

from attrs import evolve, field, frozen

from contracts._cards.card import ModelCard
from contracts._conversation.messages import ModelReply
from contracts._prices.pricing import require_pricing
from contracts._providers.faults import RequestFault
from contracts._providers.outgoing import Outgoing
from contracts._providers.sending import Sender


@frozen(kw_only=True)
class Exchange:
    """What came of sending one request.

    Attributes
    ----------
    status, body
        The HTTP status and the body's bytes, unchanged; None if no whole response came.
    error
        Why no whole response came.
    stop
        Why no later request can succeed: a bad key, no credit, an unknown model, a request that
        is too large for the server.
    cost_usd
        What to count as spent; None if the model has no price.
    reply
        What the model said, where the response is recognised as its doing. A malformed call is a
        reply even where the server reports it as an error.
    fault
        Otherwise what kind of failure it was: ``refused`` for a content filter, ``unreadable`` for
        a body that is no reply, ``unparsed_call`` for a call that the server's parser failed on,
        or ``rate_limit``, ``unavailable``, ``lost`` and so on.
    estimated
        The request may have been billed and no usage came, so the cost is its worst case.
    """

    status: int | None
    body: bytes | None = field(repr=False)
    error: str | None
    stop: str | None
    cost_usd: float | None
    estimated: bool
    reply: ModelReply | None = field(default=None, repr=False, hash=False)
    fault: str | None = None


class Provider:
    """Sends exact bytes to a card's provider, once each: no retry, redirect or continuation.

    Use it with ``async with``. A missing key raises `CardError` at once.
    """

    def __init__(self, card: ModelCard) -> None:
        self._card, self._sender = card, Sender(card, is_tier_pinned=False)
        self._is_capped = False

    async def __aenter__(self) -> Self:
        self._sender.connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._sender.close()

    @property
    def base_url(self) -> str:
        """Where requests go: the card's base URL, else the environment's, else the provider's."""
        return self._sender.base_url

    def worst_case_usd(self, body: bytes, max_output_tokens: int | None = None) -> float | None:
        """The most that a request which names no stored response can cost; None with no price."""
        return self._sender.worst_case(self._outgoing(body, max_output_tokens))

    def require_priced(self) -> None:
        """Raise `CardError` if the model has no price, or its card turns on an unpriced fee.

        From then on, a reply after which no budget can be held has an `Exchange.stop`.
        """
        require_pricing(self._card)
        self._is_capped = True

    def may_send_another(self, in_flight: int, left_usd: float) -> bool:
        """Whether the price is sure enough for one more request at once, with that much unspent."""
        return self._sender.may_send_another(in_flight, left_usd)

    def reveals_key(self, data: bytes) -> bool:
        """Whether the bytes hold the key or a header's value, and so must not be kept or shown."""
        return self._sender.without_key(data) != data

    async def send(self, body: bytes, max_output_tokens: int | None = None) -> Exchange:
        """Send the body. Trouble with HTTP or the connection is returned, never raised.

        `max_output_tokens` is the limit in the body, by default the card's output budget. It sets
        the timeout and the worst case. Requests may be sent concurrently.
        """
        outgoing = self._outgoing(body, max_output_tokens)
        delivery = await self._sender.deliver(outgoing)
        if isinstance(delivery.outcome, ModelReply) and delivery.outcome.continuation:
            message = "The server ended the reply at its limit for one request."
            delivery = evolve(delivery, outcome=RequestFault("cut_short", message))
        fault = delivery.outcome if isinstance(delivery.outcome, RequestFault) else None
        # The model has said nothing yet, so an overflow is not its doing.
        if fault and fault.kind == "context_overflow":
            fault = outgoing.too_large(fault.message)
        breach = delivery.breach if self._is_capped else None
        return Exchange(
            status=delivery.status,
            body=delivery.raw,
            error=fault.message if fault and delivery.status is None else None,
            stop=(fault.stop if fault else None) or breach,
            cost_usd=delivery.cost_usd,
            estimated=delivery.estimated,
            reply=delivery.outcome if isinstance(delivery.outcome, ModelReply) else None,
            fault=(fault.form or fault.kind) if fault else None,
        )

    def _outgoing(self, body: bytes, max_output_tokens: int | None) -> Outgoing:
        return Outgoing.alone(body, max_output_tokens or self._card.output_budget, self._card)
