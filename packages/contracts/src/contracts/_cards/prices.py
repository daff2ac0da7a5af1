"""What a request cost, and the most that one can cost.

The worst case is what makes the budget hard, so it assumes the dearest of everything: every byte a
token, the output limit used up, the dearer of cached and uncached input, and the dearest price list
of the coming day. What a reply shows to be dearer still raises every later worst case.
"""

import math
import time
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from attrs import evolve

from contracts._cards.access import base_url, home_of
from contracts._cards.card import ModelCard, Prices
from contracts._cards.fees import PRICED_FIELDS, SEARCH_FEES, fee_problems
from contracts._cards.rules import refuse
from contracts._conversation.messages import Usage
from contracts._conversation.tasks import WebSearch
from contracts._errors import CardError

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

# What a provider adds around a request: its chat template and its instructions for using tools.
_FRAMING_TOKENS = 1024
_TOKEN_STEP = 256
_HOUR = 3600
# No provider bounds the size of a search's results. This is a generous allowance.
_TOKENS_PER_SEARCH = 20_000


def input_bound(body: bytes, unseen_tokens: int = 0) -> int:
    """No token is shorter than a byte. Rounded up, so that worst cases can be remembered."""
    return math.ceil((len(body) + unseen_tokens + _FRAMING_TOKENS) / _TOKEN_STEP) * _TOKEN_STEP


def input_with_searches(input_tokens: int, output_tokens: int, searches: int) -> int:
    """After each search the server reads everything again, with all the results so far."""
    results = _TOKENS_PER_SEARCH * searches * (searches + 1) // 2
    return input_tokens + searches * (input_tokens + output_tokens) + results


class Pricing:
    def __init__(self, card: ModelCard, model: "ModelInfo") -> None:
        self._model, self.context_window = model, model.context_window
        self._context = {
            name: str(card.extra[field]).lower()
            for field, name in PRICED_FIELDS.items()
            if field in card.extra
        }
        self._caches_for_an_hour = "'1h'" in str(card.extra.get("cache_control"))
        # An account can default to a dearer tier than the card asks for. Replies reveal it.
        self._tiers: frozenset[str | None] = frozenset([None])
        self._search_fee, self._request_fee = SEARCH_FEES[card.api], card.request_fee_usd or 0.0
        self._markup, self._least_per_token, self._unforeseen = 1.0, 0.0, 0
        self._worst_case = lru_cache(maxsize=1024)(self._worst_case)  # type: ignore[method-assign]
        self._lists_ahead = lru_cache(maxsize=1)(self._lists_ahead)  # type: ignore[method-assign]

    def cost(self, usage: Usage, at: float) -> float:
        """The price of one request made at that Unix time. Tiers make summed usage cost more."""
        return max(self._listed_cost(usage, at), usage.stated_usd or 0.0)

    def learn(self, usage: Usage, at: float) -> None:
        """Raise later worst cases to what this reply shows."""
        self._tiers |= {usage.service_tier}
        self._unforeseen = max(self._unforeseen, usage.unforeseen)
        if not usage.stated_usd:
            return
        if listed := self._listed_cost(usage, at):
            self._markup = max(self._markup, usage.stated_usd / listed)
        else:
            per_token = usage.stated_usd / (usage.prompt + usage.completion)
            self._least_per_token = max(self._least_per_token, per_token)

    def worst_case(self, input_tokens: int, output_tokens: int, searches: int = 0) -> float:
        prompt, hour = input_tokens + self._unforeseen, int(time.time() // _HOUR)
        listed = self._worst_case(prompt, output_tokens, hour, self._tiers) + self._fees(searches)
        return max(listed * self._markup, (prompt + output_tokens) * self._least_per_token)

    def _listed_cost(self, usage: Usage, at: float) -> float:
        return _price(self._price_list(at, usage.service_tier), usage) + self._fees(usage.searches)

    def _fees(self, searches: int) -> float:
        return self._request_fee + searches * self._search_fee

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


def require_pricing(card: ModelCard, web_search: WebSearch | None = None) -> None:
    """Raise `CardError` unless every request of the card has a worst case."""
    model = _priced_by_card(card) or listed_model(card)
    if model is None:
        raise CardError(
            f"No price is known for {card.name}, so a budget cannot be held. Add [prices] with "
            "input and output to its card (0 for a local model), or switch the budget off."
        )
    variants = [variant.when for variant in model.price_variants or ()]
    refuse(f"Under a budget, the card for {card.name}", list(fee_problems(card, variants)))
    if web_search and card.api == "gemini" and not web_search.allow_unbounded:
        raise CardError(
            f"Gemini takes no limit on its searches, so the budget is not a hard cap for "
            f"{card.name} with web search. Accept that with --allow-unbounded-search "
            "(in Python, WebSearch(allow_unbounded=True))."
        )


def _priced_by_card(card: ModelCard) -> "ModelInfo | None":
    from genai_prices.types import ClauseEquals, ModelInfo, ModelPrice

    if card.prices is None:
        return None
    names = ("input", "output", "cache_read", "cache_write")
    rates = {f"{name}_mtok": Decimal(str(getattr(card.prices, name))) for name in names}
    return ModelInfo(card.model_id, ClauseEquals(card.model_id), prices=ModelPrice(**rates))


def listed_model(card: ModelCard) -> "ModelInfo | None":
    """A known host has its own prices. Any other is taken for a proxy of the card's vendor."""
    from genai_prices.data_snapshot import get_snapshot

    snapshot = get_snapshot()
    try:
        provider = snapshot.find_provider(None, None, base_url(card))
    except LookupError:
        provider = snapshot.find_provider(None, home_of(card).price_list, None)
    model_id = card.model_id.lower().removeprefix("models/")
    model = provider.find_model(model_id, all_providers=snapshot.providers)
    # A listed model whose prices are blank is not known to be free.
    return model if model and vars(model.get_prices(datetime.now(UTC))) else None


def list_prices(card: ModelCard) -> Prices | None:
    """Today's rates for a short request, as the card gives them or genai-prices lists them."""
    if card.prices or (pricing := pricing_for(evolve(card, request_fee_usd=None))) is None:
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
