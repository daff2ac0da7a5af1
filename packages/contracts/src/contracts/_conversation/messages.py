"""What passes between the conversation and an adapter, in no provider's dialect."""

from collections.abc import Mapping
from typing import Any, Literal

from attrs import frozen

Finish = Literal["stop", "length", "content_filter", "malformed_call"]
TurnKind = Literal["open", "forced_answer", "repair"]


@frozen(kw_only=True)
class Usage:
    """One request's tokens. `prompt` includes the cached ones, and `completion` the reasoning."""

    prompt: int
    completion: int
    reasoning: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_for_an_hour: int = 0
    service_tier: str | None = None
    # The provider gave no usable counts, so these are the most that they can have been.
    estimated: bool = False


@frozen
class ToolCall:
    id: str
    name: str
    arguments: str


@frozen(kw_only=True)
class ModelReply:
    finish: Finish = "stop"
    provider_finish: str | None = None
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    response_id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    # The reply in its API's own form, signatures and all, for the adapter to send back.
    replay: Any = None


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
    name: str
    description: str
    parameters: Mapping[str, Any]


@frozen(kw_only=True)
class TurnRequest:
    index: int
    kind: TurnKind
    history: tuple[HistoryEntry, ...]
    functions: tuple[Function, ...]
    # Those of the first request, for an API that forbids changing them in mid-conversation.
    opening_functions: tuple[Function, ...]
    must_call: bool
    forced: str | None
    max_tokens: int
