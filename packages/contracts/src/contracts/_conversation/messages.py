"""What passes between the conversation and an adapter, in no provider's dialect."""

from collections.abc import Mapping
from typing import Any, Literal

from attrs import frozen

from contracts._conversation.tasks import WebSearch

Finish = Literal["stop", "length", "content_filter", "malformed_call", "paused"]


@frozen(kw_only=True)
class Usage:
    """One request's tokens. `prompt` includes the cached ones, and `completion` the reasoning."""

    prompt: int
    completion: int
    reasoning: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_for_an_hour: int = 0
    # How the server says that it served the request. Each can change the price.
    service_tier: str | None = None
    speed: str | None = None
    region: str | None = None
    # The provider gave no usable counts, so these are the most that they can have been.
    estimated: bool = False
    searches: int = 0
    # What the server itself says that the request cost.
    stated_usd: float | None = None
    # Input beyond the most that was foreseen, as when a gateway adds a prompt of its own.
    unforeseen: int = 0


@frozen
class ToolCall:
    id: str
    name: str
    arguments: str


@frozen
class Source:
    url: str
    title: str = ""


@frozen
class Search:
    """One use of the provider's web search. Opening a page has a source and no query."""

    queries: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()


@frozen(kw_only=True)
class ModelReply:
    """What a model said, in no provider's dialect.

    Attributes
    ----------
    finish, provider_finish
        How it ended, and the server's own word for that.
    text, reasoning
        Its text, and apart from that any reasoning that the server had left in it.
    calls
        Each has an ``id``, a ``name`` and its ``arguments`` as the model wrote them.
    model, provider
        The model that the server says answered and, behind a router, the company that ran it.
    usage
        Its ``prompt`` and ``completion`` tokens, among other counts.
    """

    finish: Finish = "stop"
    provider_finish: str | None = None
    text: str = ""
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    searches: tuple[Search, ...] = ()
    response_id: str | None = None
    model: str | None = None
    provider: str | None = None
    usage: Usage | None = None
    # The reply in its API's own form, signatures and all, for the adapter to send back.
    replay: Any = None
    # The token with which the same request makes the server go on with this reply.
    continuation: str | None = None


@frozen
class UserText:
    text: str


@frozen
class CallResult:
    call: ToolCall
    result: Mapping[str, Any]


HistoryEntry = UserText | ModelReply | CallResult


@frozen
class Function:
    """A function as a model is told of it. `parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: Mapping[str, Any]


@frozen(kw_only=True)
class TurnRequest:
    """The next request of a conversation, for an adapter to write."""

    history: tuple[HistoryEntry, ...]
    functions: tuple[Function, ...]
    # Those of the first request, for an API that forbids changing them in mid-conversation.
    opening_functions: tuple[Function, ...]
    must_call: bool
    forced: str | None
    max_tokens: int
    json_only: bool = False
    web_search: WebSearch | None = None
    # The reply so far, after each request that the server ended with a continuation.
    hops: tuple[ModelReply, ...] = ()
