"""What a request cost, and the most that one can cost."""

import math
import time
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from contracts._cards.access import base_url
from contracts._cards.card import Api, ModelCard, Prices
from contracts._conversation.messages import Usage
from contracts._errors import CardError

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

# What a provider adds around a request: its chat template and its instructions for using tools.
_FRAMING_TOKENS = 1024
_TOKEN_STEP = 256
_HOUR = 3600
_MAKERS: dict[Api, str] = {
    "responses": "openai",
    "chat": "openai",
    "messages": "anthropic",
    "gemini": "google",
}
_PRICED_FIELDS = {"service_tier": "service_tier", "serviceTier": "service_tier", "speed": "speed"}


def input_bound(body: bytes, unseen_tokens: int = 0) -> int:
    """No token is shorter than a byte. Rounded up, so that worst cases can be remembered."""
    return math.ceil((len(body) + unseen_tokens + _FRAMING_TOKENS) / _TOKEN_STEP) * _TOKEN_STEP


class Pricing:
    def __init__(self, card: ModelCard, model: "ModelInfo") -> None:
        self._model, self.context_window = model, model.context_window
        self._context = {
            name: str(card.extra[field]).lower()
            for field, name in _PRICED_FIELDS.items()
            if field in card.extra
        }
        self._caches_for_an_hour = "'1h'" in str(card.extra.get("cache_control"))
        # An account can default to a dearer tier than the card asks for. Replies reveal it.
        self._tiers: frozenset[str | None] = frozenset([None])
        self._worst_case = lru_cache(maxsize=1024)(self._worst_case)  # type: ignore[method-assign]
        self._lists_ahead = lru_cache(maxsize=1)(self._lists_ahead)  # type: ignore[method-assign]

    def cost(self, usage: Usage, at: float) -> float:
        """The price of one request made at that Unix time. Tiers make summed usage cost more."""
        self._tiers |= {usage.service_tier}
        return _price(self._price_list(at, usage.service_tier), usage)

    def worst_case(self, input_tokens: int, output_tokens: int) -> float:
        return self._worst_case(input_tokens, output_tokens, int(time.time() // _HOUR), self._tiers)

    def _worst_case(
        self, prompt: int, completion: int, hour: int, tiers: frozenset[str | None]
    ) -> float:
        plain = Usage(prompt=prompt, completion=completion)
        written = Usage(
            prompt=prompt,
            completion=completion,
            cache_write=prompt,
            cache_write_for_an_hour=prompt if self._caches_for_an_hour else 0,
        )
        read = Usage(prompt=prompt, completion=completion, cache_read=prompt)
        lists = self._lists_ahead(hour, tiers)
        return max(_price(prices, usage) for prices in lists for usage in (plain, written, read))

    def _lists_ahead(self, hour: int, tiers: frozenset[str | None]) -> list["ModelPrice"]:
        """Every price list of the coming day: a request may wait across a change of price."""
        lists: list[ModelPrice] = []
        for ahead in range(25):
            for tier in tiers:
                if (prices := self._price_list((hour + ahead) * _HOUR, tier)) not in lists:
                    lists.append(prices)
        return lists

    def _price_list(self, at: float, tier: str | None) -> "ModelPrice":
        context = {**self._context, "service_tier": tier} if tier else self._context
        return self._model.get_prices(datetime.fromtimestamp(at, UTC), context)


def _price(prices: "ModelPrice", usage: Usage) -> float:
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.prompt,
        output_tokens=usage.completion,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=usage.cache_write_for_an_hour or None,
    )
    return float(prices.calc_price(counts)["total_price"])


def pricing_for(card: ModelCard) -> Pricing | None:
    """The card's prices, else those that genai-prices lists; None if there are none."""
    model = _priced_by_card(card) or listed_model(card)
    return None if model is None else Pricing(card, model)


def require_pricing(card: ModelCard) -> Pricing:
    if pricing := pricing_for(card):
        return pricing
    raise CardError(
        f"No price is known for {card.name}, so a budget cannot be held. Add [prices] with input "
        "and output to its card (0 for a local model), or switch the budget off."
    )


def _priced_by_card(card: ModelCard) -> "ModelInfo | None":
    from genai_prices.types import ClauseEquals, ModelInfo, ModelPrice

    if card.prices is None:
        return None
    names = ("input", "output", "cache_read", "cache_write")
    rates = {f"{name}_mtok": Decimal(str(getattr(card.prices, name))) for name in names}
    return ModelInfo(card.model_id, ClauseEquals(card.model_id), prices=ModelPrice(**rates))


def listed_model(card: ModelCard) -> "ModelInfo | None":
    """A known host has its own prices. Any other is taken for a proxy of the API's maker."""
    from genai_prices.data_snapshot import get_snapshot

    snapshot = get_snapshot()
    try:
        provider = snapshot.find_provider(None, None, base_url(card))
    except LookupError:
        provider = snapshot.find_provider(None, _MAKERS[card.api], None)
    model_id = card.model_id.lower().removeprefix("models/")
    model = provider.find_model(model_id, all_providers=snapshot.providers)
    # A listed model whose prices are blank is not known to be free.
    return model if model and vars(model.get_prices(datetime.now(UTC))) else None


def list_prices(card: ModelCard) -> Prices | None:
    """Today's rates for a short request, as the card gives them or genai-prices lists them."""
    if card.prices or (pricing := pricing_for(card)) is None:
        return card.prices
    now = time.time()

    def per_million(usage: Usage) -> float:
        return round(pricing.cost(usage, now) * 1000, 6)

    return Prices(
        input=per_million(Usage(prompt=1000, completion=0)),
        output=per_million(Usage(prompt=0, completion=1000)),
        cache_read=per_million(Usage(prompt=1000, completion=0, cache_read=1000)),
        cache_write=per_million(Usage(prompt=1000, completion=0, cache_write=1000)),
    )
