"""A model's rates for each way of being served, and the request fields that pin them.

A card's own prices are for the service that the card asks for. Where a reply was served in a
dearer way, they rise as the listed prices of that model do.
"""

import time
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from contracts._cards.access import base_url, home_of
from contracts._cards.card import ModelCard, Prices, vendor_of
from contracts._cards.rules import spelling_free
from contracts._cards.vendors import VENDORS
from contracts._conversation.messages import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

HOUR = 3600
# Servers' words for service that costs no more than the standard one.
_NO_DEARER = (
    *("auto", "default", "standard", "standard_only", "unspecified", "traffic_type_unspecified"),
    *("on_demand", "on_demand_flex", "on_demand_offpeak", "provisioned_throughput"),
    *("flex", "batch"),
)
_ANY_REGION = (None, "global", "not_available")
_REGIONAL_SURCHARGE = 1.1
# What priority usually costs. It stands in for a tier with no price, at which a capped run stops.
_UNPRICED_SURCHARGE = 2.0
# US dollars for a search, where genai-prices has no fee.
SEARCH_FEES = {"responses": 0.01, "messages": 0.01, "gemini": 0.014, "chat": 0.0}
# Gemini before 3 charges once for a prompt, however many searches it makes.
_ONE_FEE_A_PROMPT = ("gemini-1.", "gemini-2.")
_FEE_OF_A_PROMPT = 0.035


class Service(NamedTuple):
    """How a request is served. None is whatever the card asks for."""

    tier: str | None = None
    speed: str | None = None
    region: str | None = None


class Rates:
    """The prices of one card's requests."""

    def __init__(self, card: ModelCard, listed: "ModelInfo | None") -> None:
        self._card, self._listed = card, listed
        self._own = card.prices and _as_list(card.prices)
        named = {spelling_free(name): str(value).lower() for name, value in card.extra.items()}
        self.asked = Service(*map(named.get, ("servicetier", "speed", "inferencegeo")))
        variants = (listed and listed.price_variants) or ()
        self._variants = [(spelling_free(k), v) for each in variants for k, v in each.when.items()]
        self._list_at = lru_cache(maxsize=256)(self._list_at)  # type: ignore[method-assign]

    def lists(self, field: str, value: str) -> bool:
        """Whether the listed prices allow for a request field with that value."""
        return value in _NO_DEARER or (field, value) in self._variants

    def unpriced(self, served: Service) -> str | None:
        """The tier or speed of that service which has no price, if it has one."""
        for field, value, asked in zip(("servicetier", "speed"), served, self.asked, strict=False):
            if value and not self.lists(field, value) and not (self._own and value == asked):
                return value
        return None

    def possible(self, *, is_tier_pinned: bool) -> set[Service]:
        """The services that an account's own defaults can give a request."""
        is_free_to_choose = self.asked.tier == "auto" or not (is_tier_pinned or self.asked.tier)
        services = {Service()}
        if is_free_to_choose and self._card.api in ("responses", "chat"):
            services |= {Service(tier) for name, tier in self._variants if name == "servicetier"}
        if self._card.api == "messages" and not self.asked.region:
            services.add(Service(region="us"))
        return services

    def of_tokens(self, usage: Usage, at: float, served: Service) -> float:
        """What those tokens cost at that Unix time."""
        factor = _UNPRICED_SURCHARGE if self.unpriced(served) else 1.0
        is_regional = (served.region or self.asked.region) not in _ANY_REGION
        if is_regional and not (self._own and self.asked.region not in _ANY_REGION):
            factor *= _REGIONAL_SURCHARGE
        as_served = self._list_at(int(at // 60), served)
        if not self._own:
            return factor * _price(as_served, usage)
        as_asked = self._list_at(int(at // 60), Service())
        if as_served != as_asked and (usual := _price(as_asked, usage)):
            factor *= max(1.0, _price(as_served, usage) / usual)
        return factor * _price(self._own, usage)

    def of_fees(self, searches: int, at: float) -> float:
        """What a request with that many searches costs beside its tokens."""
        card, fee = self._card, SEARCH_FEES[self._card.api]
        if card.model_id.removeprefix("models/").startswith(_ONE_FEE_A_PROMPT):
            searches, fee = min(1, searches), _FEE_OF_A_PROMPT
        if searches and self._listed:
            listed = vars(self._list_at(int(at // 60), Service())).get("web_searches_kcount")
            fee = fee if listed is None else float(listed) / 1000
        return (card.request_fee_usd or 0.0) + searches * fee

    def changes_ahead(self, hour: int) -> list[float]:
        """A time under each price list of the coming day: a request may wait across a change."""
        times = (float((hour + ahead) * HOUR) for ahead in range(25))
        return list({repr(self._list_at(int(at // 60), Service())): at for at in times}.values())

    def _list_at(self, minute: int, served: Service) -> "ModelPrice":
        if self._listed is None:
            return self._own or _as_list(Prices(input=0, output=0))
        tier = (served.tier or self.asked.tier or "").removeprefix("on_demand_")
        context = {"service_tier": tier, "speed": served.speed or self.asked.speed or ""}
        return self._listed.get_prices(datetime.fromtimestamp(minute * 60, UTC), context)


def rates_for(card: ModelCard) -> Rates | None:
    """The card's prices, else those that genai-prices lists; None if there are none."""
    listed = listed_model(card)
    return Rates(card, listed) if card.prices or listed else None


def _as_list(prices: Prices) -> "ModelPrice":
    from genai_prices.types import ModelPrice

    names = ("input", "output", "cache_read", "cache_write")
    rates = {name: getattr(prices, name) for name in names}
    rates["cache_write_1h"] = max(2 * prices.input, prices.cache_write)
    return ModelPrice(**{f"{name}_mtok": Decimal(str(rate)) for name, rate in rates.items()})


def _price(prices: "ModelPrice", usage: Usage) -> float:
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.prompt,
        output_tokens=usage.completion,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=usage.cache_write_for_an_hour,
    )
    return float(prices.calc_price(counts)["total_price"])


def listed_model(card: ModelCard) -> "ModelInfo | None":
    """The card's model in genai-prices. An unknown host is taken for a proxy of its vendor."""
    return _find_model(base_url(card), home_of(card).price_list, card.model_id)


@lru_cache(maxsize=256)
def _find_model(url: str, price_list: str, model_id: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    snapshot = get_snapshot()
    try:
        provider = snapshot.find_provider(None, None, url)
    except LookupError:
        provider = snapshot.find_provider(None, price_list, None)
    model_id = model_id.lower().removeprefix("models/")
    model = provider.find_model(model_id, all_providers=snapshot.providers)
    # A listed model whose prices are blank is not known to be free.
    return model if model and vars(model.get_prices(datetime.now(UTC))) else None


def list_prices(card: ModelCard) -> Prices | None:
    """Today's rates for a short request, as the card gives them or genai-prices lists them."""
    if card.prices or (rates := rates_for(card)) is None:
        return card.prices
    now = time.time()
    fixed = rates.of_tokens(Usage(prompt=0, completion=0), now, Service())

    def per_million(usage: Usage) -> float:
        return round((rates.of_tokens(usage, now, Service()) - fixed) * 1000, 6)

    return Prices(
        input=per_million(Usage(prompt=1000, completion=0)),
        output=per_million(Usage(prompt=0, completion=1000)),
        cache_read=per_million(Usage(prompt=1000, completion=0, cache_read=1000)),
        cache_write=per_million(Usage(prompt=1000, completion=0, cache_write=1000)),
    )


def standard_tier(card: ModelCard) -> dict[str, str]:
    """The field that keeps an account's default from choosing a dearer tier.

    Other servers may refuse it, so it goes only to the two vendors and to proxies of OpenAI.
    Gemini has no such default.
    """
    vendor = vendor_of(card)
    if card.api == "messages":
        return {"service_tier": "standard_only"} if vendor == "anthropic" else {}
    if vendor not in VENDORS and card.api == "chat":
        of_openai = _find_model("", "openai", card.model_id)
        is_openai = of_openai is not None and of_openai is listed_model(card)
    else:
        is_openai = card.api != "gemini" and (vendor == "openai" or vendor not in VENDORS)
    return {"service_tier": "default"} if is_openai else {}


@lru_cache(maxsize=256)
def price_ceiling(card: ModelCard) -> dict[str, Any]:
    """OpenRouter's ``max_price``: the card's own, completed with its prices. Empty elsewhere.

    It is remembered, so that all the requests of a start carry the same one.
    """
    if vendor_of(card) != "openrouter" or (prices := list_prices(card)) is None:
        return {}
    given = _table(_table(card.extra, "provider"), "max_price")
    return {"prompt": prices.input, "completion": prices.output, **given}


def with_price_ceiling(card: ModelCard, fields: Mapping[str, Any]) -> dict[str, Any]:
    """A request's fields, with a router told to pass over every host that is dearer."""
    if ceiling := price_ceiling(card):
        return {**fields, "provider": {**_table(fields, "provider"), "max_price": ceiling}}
    return dict(fields)


def _table(fields: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    return found if isinstance(found := fields.get(name), Mapping) else {}
