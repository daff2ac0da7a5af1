"""What a request can be charged for beside its tokens at the listed price.

The fields come from the request types of the three SDKs, and from the documentation of OpenRouter,
xAI, Groq and Alibaba. A field that is not here is sent as it is, and taken to be free.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from contracts._cards.card import ModelCard
from contracts._cards.rules import spelling_free
from contracts._cards.vendors import Api

# US dollars for one use of the provider's own search. Chat Completions has none.
SEARCH_FEES: dict[Api, float] = {"responses": 0.01, "messages": 0.01, "gemini": 0.014, "chat": 0}

# genai-prices has other prices for some values of these, under the name given here.
PRICED_FIELDS = {"service_tier": "service_tier", "serviceTier": "service_tier", "speed": "speed"}

# These run something that is charged by use, or that adds tokens which no request shows.
_WITH_A_FEE = """
    web_search_options search_parameters search_settings enable_search web_search google_search
    plugins compound_custom mcp_servers container prompt preset image audio prediction
    reasoning.mode compaction
"""
# These charge more for the same tokens, or let another model answer.
_DEARER_TOKENS = """
    service_tier speed inference_geo prompt_cache_options.ttl models route fallbacks
"""
_FEES, _SURCHARGES = ({*map(spelling_free, s.split())} for s in (_WITH_A_FEE, _DEARER_TOKENS))
_NO_DEARER = ("off", "auto", "default", "standard", "standard_only", "on_demand", "flex", "global")


def fee_problems(card: ModelCard, priced: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """What the card turns on that its prices leave out. `priced` are the listed variants."""
    advice = "give request_fee_usd, the most that it adds to a request, or switch the budget off"
    has_fee = card.request_fee_usd is not None
    if ":online" in card.model_id and not has_fee:
        yield f"model_id: an :online model searches the web, which has a fee; {advice}"
    for path, value in _turned_on(card.extra, ""):
        names = {spelling_free(".".join(path.split(".")[-depth:])) for depth in (1, 2)}
        is_listed = {PRICED_FIELDS.get(path): str(value).lower()} in priced
        if names & _FEES and not has_fee:
            yield f"extra.{path}: this has a fee that the prices leave out; {advice}"
        elif names & _SURCHARGES and card.prices is None and not is_listed:
            yield (
                f"extra.{path}: this makes tokens dearer than listed; give [prices] that allow "
                "for it, or switch the budget off"
            )


def _turned_on(fields: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if value not in (None, False, [], {"mode": "off"}, "30m", *_NO_DEARER):
            yield f"{prefix}{name}", value
        # Below these, names are the user's own and turn nothing on.
        if isinstance(value, Mapping) and name not in ("metadata", "response_format", "text"):
            yield from _turned_on(value, f"{prefix}{name}.")
