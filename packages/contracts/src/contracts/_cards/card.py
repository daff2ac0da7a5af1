"""Model cards: everything that differs between models, as data."""

import unicodedata
from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import urlsplit

from attrs import Factory, asdict, field, frozen

from contracts._cards import rules
from contracts._cards.vendors import MAKERS, XAI_REASONING_ALLOWANCE, Api, vendor_at
from contracts._errors import CardError
from contracts._settings import refuse, settle_fields

Contract = Literal["tool", "json"]

DEFAULT_OUTPUT_BUDGET = 16_384
# What the vendors that report cache writes charge for one, against their input rate.
CACHE_WRITE_SURCHARGE = 1.25


@frozen(kw_only=True)
class Prices:
    """US dollars per million tokens.

    Unless they are given, a cache read costs the input rate, and a cache write a quarter more.
    """

    input: rules.Dollars
    output: rules.Dollars
    cache_read: rules.Dollars = Factory(lambda self: self.input, takes_self=True)
    cache_write: rules.Dollars = Factory(
        lambda self: self.input * CACHE_WRITE_SURCHARGE, takes_self=True
    )


def _composed(name: str) -> str:
    """The name in one Unicode form, since keyboards and systems differ in how they write "è"."""
    return unicodedata.normalize("NFC", name) if isinstance(name, str) else name


def _usual_allowance(card: "ModelCard") -> int:
    """xAI's allowance for any card that reaches its models, and none for another."""
    server = vendor_at(card.base_url or "") if rules.is_base_url(card.base_url) else None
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
    tool_choice
        ``"auto"`` offers the answer's tool and never forces a call. An answer in the text counts.
    outputs_at_a_time
        Ask a task's questions so many at a time, each few in a new conversation: see `parts_of`.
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
        The most that a request costs beside its tokens, which a budget needs to know where `extra`
        holds a field that is not known to be free.
    """

    name: rules.Line = field(converter=_composed)
    api: Api
    model_id: rules.Line = Factory(lambda self: self.name, takes_self=True)
    contract: Contract = "tool"
    tool_choice: Literal["auto"] | None = None
    outputs_at_a_time: rules.Count | None = None
    output_budget: rules.OutputLimit = DEFAULT_OUTPUT_BUDGET
    output_ceiling: rules.OutputLimit = Factory(lambda self: self.output_budget, takes_self=True)
    timeout_seconds: rules.Seconds = 600
    base_url: rules.BaseUrl | None = None
    key_variable: rules.Variable | None = None
    system: rules.Text | None = None
    extra: Mapping[str, Any] = field(factory=dict, hash=False)
    prices: Prices | None = None
    store: bool = True
    caching: bool = True
    max_tokens_field: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"
    api_version: rules.ApiVersion = "v1beta"
    vendor: rules.VendorName | None = None
    headers: rules.Headers = field(factory=dict, hash=False)
    json_mode: bool = False
    reasoning_allowance: rules.Tokens = Factory(_usual_allowance, takes_self=True)
    request_fee_usd: rules.Dollars | None = None

    def __attrs_post_init__(self) -> None:
        of_fields, fields = settle_fields(self), asdict(self, recurse=False)
        problems = [*rules.card_problems(fields, known=fields), *of_fields]
        refuse(f"The card for {self.name!r}", problems, CardError)


def vendor_of(card: ModelCard) -> str:
    """Who serves the card: ``openai``, ``xai`` and so on, or else the host of its `base_url`."""
    if card.vendor or not card.base_url:
        return card.vendor or MAKERS[card.api]
    return vendor_at(card.base_url) or urlsplit(card.base_url).netloc
