"""Model cards: everything that differs between models, as data."""

from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import urlsplit

from attrs import Factory, asdict, field, frozen

from contracts._cards.rules import card_problems, is_base_url, price_problems, refuse
from contracts._cards.vendors import MAKERS, XAI_REASONING_ALLOWANCE, Api, vendor_at

Contract = Literal["tool", "json"]

DEFAULT_OUTPUT_BUDGET = 16_384


@frozen(kw_only=True)
class Prices:
    """US dollars per million tokens. Cache reads and writes cost the input rate unless given."""

    input: float
    output: float
    cache_read: float = Factory(lambda self: self.input, takes_self=True)
    cache_write: float = Factory(lambda self: self.input, takes_self=True)


def _as_prices(given: Prices | Mapping[str, float] | None) -> Prices | None:
    if not isinstance(given, Mapping):
        return given
    refuse("The card", list(price_problems(given)))
    return Prices(**given)


def _usual_allowance(card: "ModelCard") -> int:
    """A card that is written by hand for xAI's server, or for Grok on a router, needs it too."""
    server = vendor_at(card.base_url or "") if is_base_url(card.base_url) else None
    is_xai = "xai" in (card.vendor, server) or str(card.model_id).startswith("x-ai/")
    return XAI_REASONING_ALLOWANCE if is_xai else 0


@frozen(kw_only=True)
class ModelCard:
    """How to talk to one model. A wrong field raises `CardError`.

    Attributes
    ----------
    name
        What records and labels call the model.
    api
        OpenAI Responses, OpenAI Chat Completions, Anthropic Messages or Gemini.
    model_id
        The provider's id for it; by default, the name.
    contract
        ``"tool"``: the answer is a forced call. ``"json"``: it is the reply's text.
    output_budget, output_ceiling
        Output tokens for an ordinary request, and for the one retry of a reply that was cut off.
    timeout_seconds
        For a request at the ordinary budget.
    base_url
        By default the vendor's base URL variable, or else its own server.
    key_variable
        The environment variable that holds the key. By default it is the vendor's, except
        that a card with a `base_url` sends no key: one provider's key must not reach another.
    system
        A system prompt.
    extra
        Further fields of each request body, spelled as on the wire.
    prices
        Used in place of those that genai-prices lists. A mapping of its fields serves too.
    store
        Responses only. False replays the whole conversation and asks the server to keep nothing.
    caching
        Whether the server caches. False leaves out the cache marker on Messages, and `preview`
        and `check_card` then expect no cache reads.
    max_tokens_field
        Chat Completions only: the name under which the server takes the output limit.
    api_version
        Gemini only.
    vendor
        Whose address, key variable and prices are the defaults: ``openai``, ``anthropic``,
        ``google``, ``xai``, ``deepseek`` or ``openrouter``. By default, the API's maker.
    headers
        Further headers, each with the name of the environment variable that holds its value.
    json_mode
        Under the JSON contract, ask the server for valid JSON whenever no tool can be called.
    reasoning_allowance
        Tokens that the server may bill beyond the output limit. They are part of the worst case.
    request_fee_usd
        The most that a request costs beside its tokens, where `extra` turns on something paid.
    """

    name: str
    api: Api
    model_id: str = Factory(lambda self: self.name, takes_self=True)
    contract: Contract = "tool"
    output_budget: int = DEFAULT_OUTPUT_BUDGET
    output_ceiling: int = Factory(lambda self: self.output_budget, takes_self=True)
    timeout_seconds: float = 300
    base_url: str | None = None
    key_variable: str | None = None
    system: str | None = None
    extra: Mapping[str, Any] = field(factory=dict, hash=False)
    prices: Prices | None = field(default=None, converter=_as_prices)
    store: bool = True
    caching: bool = True
    max_tokens_field: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"
    api_version: str = "v1beta"
    vendor: str | None = None
    headers: Mapping[str, str] = field(factory=dict, hash=False)
    json_mode: bool = False
    reasoning_allowance: int = Factory(_usual_allowance, takes_self=True)
    request_fee_usd: float | None = None

    def __attrs_post_init__(self) -> None:
        optional = ("base_url", "key_variable", "system", "prices", "vendor", "request_fee_usd")
        fields = asdict(self, filter=lambda f, value: value is not None or f.name not in optional)
        refuse(f"The card for {self.name!r}", list(card_problems(fields)))


def vendor_of(card: ModelCard) -> str:
    """Who serves the card: ``openai``, ``xai`` and so on, or else the host of its `base_url`."""
    if card.vendor or not card.base_url:
        return card.vendor or MAKERS[card.api]
    return vendor_at(card.base_url) or urlsplit(card.base_url).netloc
