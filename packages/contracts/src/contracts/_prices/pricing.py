"""What a request cost, and the most that one can cost.

The worst case is what makes the budget hard, so it assumes the dearest of everything that the
vendor documents: every byte a token, the output limit used up, the dearer of cached and uncached
input, the dearest price list of the coming day, and the dearest tier, region or host that the
request leaves open. What a reply shows to be dearer still raises every later worst case.
"""

import math
import time
from functools import lru_cache

from contracts._cards.access import home_of
from contracts._cards.card import CACHE_WRITE_SURCHARGE, ModelCard
from contracts._cards.vendors import VENDORS
from contracts._conversation.messages import Usage
from contracts._conversation.tasks import WebSearch
from contracts._errors import CardError
from contracts._prices.fees import fee_problems
from contracts._prices.rates import HOUR, Rates, Service, listed_model, price_ceiling, rates_for
from contracts._settings import refuse

# What a provider adds around a request: its chat template and its instructions for using tools.
_FRAMING_TOKENS = 1024
_TOKEN_STEP = 256
# Anthropic's server calls the model this often for one request, however few searches it allows.
_MESSAGES_LOOP = 10
# OpenAI limits what searches add to a call to this, whatever the model's window.
_OPENAI_SEARCH_CONTEXT = 128_000
# What is set aside for a search's results where nothing bounds them.
_TOKENS_PER_SEARCH = 20_000
# A server that has stated no usage in this many replies is not going to.
_REPLIES_WITHOUT_USAGE = 3
# A stated cost may be this far above the known price by rounding alone.
_ROUNDING = 1.01


def input_bound(body: bytes, unseen_tokens: int = 0) -> int:
    """The most tokens in a body. None is shorter than a byte."""
    # Rounded up, so that worst cases can be remembered.
    return math.ceil((len(body) + unseen_tokens + _FRAMING_TOKENS) / _TOKEN_STEP) * _TOKEN_STEP


def bounds_with_search(
    card: ModelCard, search: WebSearch, prompt: int, output: int
) -> tuple[int, int]:
    """The most input and output tokens of a request for which the server calls the model in a loop.

    Each call reads everything again, with the results so far. On Messages each has the whole
    output limit too. Where the user accepts an unbounded search, the input is an allowance.
    """
    searches = search.max_searches
    calls = _MESSAGES_LOOP if card.api == "messages" else 1 + searches
    written = output * calls if card.api == "messages" else output
    window = None if search.allow_unbounded else _search_window(card, prompt + output)
    if window:
        return prompt + (calls - 1) * window, written
    results = _TOKENS_PER_SEARCH * searches * (searches + 1) // 2
    return prompt + searches * (prompt + output) + results, written


def _search_window(card: ModelCard, conversation: int) -> int | None:
    """The most that one call can read after a search; None if nothing limits the calls or that."""
    if card.api == "gemini":
        return None
    if card.api == "responses" and home_of(card) is VENDORS["openai"]:
        return conversation + _OPENAI_SEARCH_CONTEXT
    model = listed_model(card)
    return model.context_window if model else None


class Pricing:
    """One card's costs and worst cases, with what its replies have shown.

    Attributes
    ----------
    is_known
        Whether the latest reply was priced as foreseen. Until then one request goes at a time.
    may_rise
        Whether the server names its own price for each reply, under no ceiling of ours.
    """

    def __init__(self, card: ModelCard, rates: Rates, *, is_tier_pinned: bool) -> None:
        self._rates, self._ceiling = rates, price_ceiling(card)
        self._services = frozenset(rates.possible(is_tier_pinned=is_tier_pinned))
        self._caches_for_an_hour = "'1h'" in str(card.extra.get("cache_control"))
        self._markup, self._least_per_token, self._unforeseen = 1.0, 0.0, 0
        self._worst_tokens = lru_cache(maxsize=1024)(self._worst_tokens)  # type: ignore[method-assign]
        self._changes_ahead = lru_cache(maxsize=1)(rates.changes_ahead)
        self._replies_without_usage = 0
        self.is_known = self.may_rise = False

    def cost(self, usage: Usage, at: float) -> float:
        """The price of one request made at that Unix time. Tiers make summed usage cost more."""
        return max(self._listed_cost(usage, at), usage.stated_usd or 0.0)

    def unpriced_tier(self, usage: Usage) -> str | None:
        """The tier that served the request, if it has no price."""
        return self._rates.unpriced(_service(usage))

    def learn(self, usage: Usage, at: float) -> None:
        """Raise later worst cases to what this reply shows."""
        sample = _TOKEN_STEP, _TOKEN_STEP
        before = self.worst_case(*sample)
        self._services |= {_service(usage)}
        self.may_rise |= bool(usage.stated_usd) and not self._ceiling
        self._unforeseen = max(self._unforeseen, usage.unforeseen)
        if usage.stated_usd and (listed := self._listed_cost(usage, at)):
            self._markup = max(self._markup, usage.stated_usd / listed)
        elif usage.stated_usd:
            per_token = usage.stated_usd / (usage.prompt + usage.completion)
            self._least_per_token = max(self._least_per_token, per_token)
        if self.worst_case(*sample) > before * _ROUNDING:
            self.is_known = False
        elif not usage.estimated:
            self.is_known = True
        else:
            self._replies_without_usage += 1
            self.is_known |= self._replies_without_usage >= _REPLIES_WITHOUT_USAGE

    def worst_case(self, input_tokens: int, output_tokens: int, searches: int = 0) -> float:
        """The most that a request within those bounds can cost."""
        prompt, now = input_tokens + self._unforeseen, time.time()
        tokens = self._worst_tokens(prompt, output_tokens, int(now // HOUR), self._services)
        fees = self._rates.of_fees(searches, now)
        return max(
            (tokens + fees) * self._markup,
            (prompt + output_tokens) * self._least_per_token,
            self._at_the_ceiling(prompt, output_tokens) + fees,
        )

    def _listed_cost(self, usage: Usage, at: float) -> float:
        tokens = self._rates.of_tokens(usage, at, _service(usage))
        return tokens + self._rates.of_fees(usage.searches, at)

    def _at_the_ceiling(self, prompt: int, completion: int) -> float:
        if not self._ceiling:
            return 0.0
        per_prompt, per_completion, per_request = (
            float(self._ceiling.get(name, 0)) for name in ("prompt", "completion", "request")
        )
        tokens = prompt * per_prompt * CACHE_WRITE_SURCHARGE + completion * per_completion
        return tokens / 1e6 + per_request

    def _worst_tokens(
        self, prompt: int, completion: int, hour: int, services: frozenset[Service]
    ) -> float:
        plain = Usage(prompt=prompt, completion=completion)
        written = Usage(
            prompt=prompt,
            completion=completion,
            cache_write=prompt,
            cache_write_for_an_hour=prompt if self._caches_for_an_hour else 0,
        )
        read = Usage(prompt=prompt, completion=completion, cache_read=prompt)
        return max(
            self._rates.of_tokens(usage, at, service)
            for at in self._changes_ahead(hour)
            for service in services
            for usage in (plain, written, read)
        )


def _service(usage: Usage) -> Service:
    named = usage.service_tier, usage.speed, usage.region
    return Service(*(name and name.lower() for name in named))


def pricing_for(card: ModelCard, *, is_tier_pinned: bool = True) -> Pricing | None:
    """The card's pricing; None if it has no price.

    `is_tier_pinned` says that the requests carry `standard_tier`.
    """
    rates = rates_for(card)
    return Pricing(card, rates, is_tier_pinned=is_tier_pinned) if rates else None


def require_pricing(card: ModelCard, web_search: WebSearch | None = None) -> None:
    """Raise `CardError` unless every request of the card has a worst case."""
    if (rates := rates_for(card)) is None:
        raise CardError(
            f"No price is known for {card.name}, so a budget cannot be held. Add [prices] with "
            "input and output to its card (0 for a local model), or switch the budget off."
        )
    problems = fee_problems(card, rates.lists)
    refuse(f"Under a budget, the card for {card.name}", problems, CardError)
    if web_search and not web_search.allow_unbounded and not _search_window(card, 0):
        why = "Gemini takes no limit on its searches"
        if card.api != "gemini":
            why = "Only a model's window limits the results of a search, and this one's is unknown"
        raise CardError(
            f"{why}, so the budget is not a hard cap for {card.name} with web search. Accept that "
            "with --allow-unbounded-search (in Python, WebSearch(allow_unbounded=True))."
        )
