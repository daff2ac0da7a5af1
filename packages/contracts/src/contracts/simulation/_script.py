"""What a script is shown, and what it answers. Nothing here depends on the API in use."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import field, frozen

from contracts._cards.card import Prices
from contracts._cards.vendors import Api
from contracts._prices.rates import SEARCH_FEES


@frozen
class Call:
    """A tool call. Arguments given as a string are sent as they are, so they may be broken.

    Messages and Gemini carry arguments as an object, and send ``{}`` for a string that is none.
    """

    name: str
    arguments: Mapping[str, Any] | str = field(factory=dict)


def arguments_text(call: Call) -> str:
    return call.arguments if isinstance(call.arguments, str) else json.dumps(dict(call.arguments))


def arguments_object(call: Call) -> dict[str, Any]:
    try:
        arguments = json.loads(arguments_text(call))
    except ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}


@frozen
class Reply:
    """What the model says. With no text and no calls it is a completed, empty reply.

    A reply that does not fit the request's output limit is cut off there. On Gemini, one that
    passes the model's limit for a request is served in hops, which take nothing from the script.

    Attributes
    ----------
    finish
        ``"stop"``, ``"length"`` (cut off), ``"refusal"``, ``"blocked"`` (by a safety filter),
        ``"malformed"`` (a call that the server could not read), ``"paused"`` (on Messages, before
        its last search has run) or ``"absent"`` (no candidate or choice at all), each in the API's
        own form. Any other word is sent as the finish reason.
    searches
        The web searches made, as each query with its results' addresses. The request has to offer
        search. Blocked domains, and searches past the request's limit, are left out.
    model
        The model that the server names, by default the one asked for.
    cost_usd
        What is billed in place of the list price. The usage states it, as OpenRouter's does.
    reasoning_tokens
        Hidden output. It counts toward the limit.
    input_tokens, output_tokens, cached_tokens, cache_write_tokens
        Used in place of the stand-in's own counts. Input includes the cache; output includes
        reasoning, and never exceeds the limit.
    reports_usage
        False leaves usage out of the response. The reply is billed all the same.
    delay
        Seconds between billing the reply and sending it.
    streams
        True streams the reply whatever the request says, and ends with ``[DONE]`` as gateways do.
    edit
        Changes the response's JSON in place before it is sent, to play a faulty server or gateway.
    """

    text: str = ""
    calls: Sequence[Call] = field(default=(), kw_only=True)
    finish: str = field(default="stop", kw_only=True)
    reasoning_tokens: int = field(default=0, kw_only=True)
    input_tokens: int | None = field(default=None, kw_only=True)
    output_tokens: int | None = field(default=None, kw_only=True)
    cached_tokens: int | None = field(default=None, kw_only=True)
    cache_write_tokens: int | None = field(default=None, kw_only=True)
    reports_usage: bool = field(default=True, kw_only=True)
    delay: float = field(default=0, kw_only=True)
    searches: Mapping[str, Sequence[str]] = field(factory=dict, kw_only=True, hash=False)
    model: str | None = field(default=None, kw_only=True)
    cost_usd: float | None = field(default=None, kw_only=True)
    streams: bool = field(default=False, kw_only=True)
    edit: Callable[[dict[str, Any]], object] | None = field(default=None, kw_only=True)


@frozen
class Fault:
    """A failure in place of a reply: a kind, in the API's own form, or an exact status and body.

    Attributes
    ----------
    kind
        Passing: ``rate_limit``, ``overloaded``, ``server_error``,
        ``bad_gateway`` (an HTML page), ``failed`` (an error under HTTP 200 where the API has
        one: a failed response, an error event in a stream).
        Fatal: ``bad_key`` (it echoes the key), ``forbidden``, ``unknown_model``, ``no_credit``,
        ``spend_limit``, ``payment_required``.
        For this request: ``context_overflow``, ``refusal``, ``bad_request``, ``redirect``.
        Lost, and billed at the whole output limit: ``hang``, ``drop`` (the connection closes),
        ``garbage`` (HTML), ``cut`` (half a body or stream), ``empty`` (``{}``),
        ``oversized`` (50 MB), ``gateway_timeout`` (a 504).
        As one server reports it, on any API: ``ollama_malformed_call``, ``groq_malformed_call``,
        ``llama_cpp_malformed_call``, ``vllm_small_window``, ``deepseek_output_limit``,
        ``unknown_argument``, ``deepseek_filter``, ``moonshot_filter``, ``xai_filter``,
        ``openrouter_filter``, ``openrouter_credit_in_flight``, ``gemini_spending_cap``,
        ``xai_bad_key``, ``xai_no_credit``, ``moonshot_no_credit``, ``groq_daily_limit``,
        ``anthropic_on_hold``.
    code
        Replaces the provider's error code.
    retry_after
        Seconds, as a header or, on Gemini, in the body.
    status, body, headers
        Replace those of the kind.
    """

    kind: str = "server_error"
    code: str | None = field(default=None, kw_only=True)
    retry_after: float | None = field(default=None, kw_only=True)
    status: int | None = field(default=None, kw_only=True)
    body: Mapping[str, Any] | str | None = field(default=None, kw_only=True)
    headers: Mapping[str, str] = field(factory=dict, kw_only=True)
    delay: float = field(default=0, kw_only=True)


@frozen(kw_only=True)
class Request:
    """One request, with the conversation behind it, whether that was sent again or chained.

    Attributes
    ----------
    path, headers, raw, body
        As received. Header names are in lower case.
    system, prompt, last_user_text
        The system prompt in effect, and the first and the latest user text.
    turn
        How many of the model's replies the conversation holds.
    tools, schemas
        The names of the tools offered, and the parameters of each.
    required, forced
        Whether some tool must be called, and the one that is forced by name.
    results
        Every tool result so far, parsed where it is JSON.
    max_tokens
        The output limit.
    web_search, max_searches, blocked_domains
        Whether the provider's search is offered, and on what terms.
    """

    api: Api
    model: str
    path: str
    headers: Mapping[str, str] = field(repr=False)
    raw: bytes = field(repr=False)
    body: dict[str, Any] = field(repr=False)
    system: str | None = None
    prompt: str = ""
    last_user_text: str = ""
    turn: int = 0
    tools: tuple[str, ...] = ()
    schemas: Mapping[str, Any] = field(factory=dict, repr=False)
    required: bool = False
    forced: str | None = None
    results: tuple[Any, ...] = ()
    max_tokens: int = 0
    web_search: bool = False
    max_searches: int | None = None
    blocked_domains: tuple[str, ...] = ()


@frozen(kw_only=True)
class Bill:
    """What one request was charged for. Input includes the cache; output includes reasoning."""

    request: Request = field(repr=False)
    input_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    output_tokens: int
    reasoning_tokens: int
    searches: int = 0
    stated_usd: float | None = None

    def cost_usd(self, prices: Prices) -> float:
        """The charge at flat prices, with the fees for its searches."""
        if self.stated_usd is not None:
            return self.stated_usd
        uncached = self.input_tokens - self.cached_tokens - self.cache_write_tokens
        return (
            uncached * prices.input
            + self.cached_tokens * prices.cache_read
            + self.cache_write_tokens * prices.cache_write
            + self.output_tokens * prices.output
        ) / 1_000_000 + self.searches * SEARCH_FEES[self.request.api]
