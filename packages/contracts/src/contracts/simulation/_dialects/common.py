"""What the four APIs have in common: each reads a request into a conversation, or rejects it."""

import json
import re
import secrets
from collections.abc import Sequence
from typing import Any, Literal, Protocol

from attrs import define, frozen

from contracts.simulation._script import Bill, Reply, Request

Json = dict[str, Any]


@define
class ApiError(Exception):
    """A server's error. It is raised where the real server would not take a request."""

    status: int
    message: str
    code: str | None = None
    param: str | None = None


def require(
    condition: object, message: str, *, param: str | None = None, code: str | None = None
) -> None:
    if not condition:
        raise ApiError(400, message, code, param)


@frozen
class Passage:
    """A message's text, one whole reply, or one tool result."""

    role: Literal["system", "user", "model", "tool"]
    text: str
    hidden_tokens: int = 0


@frozen
class Received:
    """A request as the server understands it, with any stored conversation behind it."""

    request: Request
    entries: Sequence[Passage]
    # How many entries the cache may hold. None: the request asks for no caching.
    cacheable: int | None
    # A mistake that the server answers with an empty reply, not with an error.
    silent_mistake: str | None = None


class Dialect(Protocol):
    def read(self, request: Request) -> Received:
        """The request with its settings read, and its conversation."""

    def write(self, reply: Reply, bill: Bill) -> Json: ...

    def stream(self, body: Json) -> list[Json]:
        """The events in which that body is streamed."""


def event(data: Json) -> bytes:
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def new_id(prefix: str) -> str:
    """Random, so that one stand-in never mistakes another's id for its own."""
    return prefix + secrets.token_hex(12)


def text_of(content: str | Sequence[Json] | None) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content or ())


def canonical(value: object) -> bytes:
    return json.dumps(value, sort_keys=True).encode()


def require_tool_name(name: str, param: str) -> None:
    require(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), f"Invalid value for {param}.", param=param)
