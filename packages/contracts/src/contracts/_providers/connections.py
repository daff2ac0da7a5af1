"""Carrying exact bytes to a server: once, with no retry and no redirect.

OpenAI's and Anthropic's SDKs do the carrying. Google's has no call that takes bytes, so a Gemini
request is posted directly. Each request in flight has a client to itself, with one connection: a
shared pool inspects every connection at every request, which at high concurrency costs more than
the request does.
"""

import socket
import ssl
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from typing import Any, cast
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import httpx2
from attrs import frozen

from contracts._cards.card import ModelCard
from contracts._cards.vendors import MAKERS
from contracts._errors import ContractsError

_Post = Callable[[bytes], Awaitable[httpx2.Response]]

# The caller sets a deadline for the whole exchange, which a slow trickle cannot get around.
_TIMEOUT = httpx2.Timeout(None, connect=20)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_FRAMING = (b"host", b"content-length", b"anthropic-version")
_OPENAI_PATHS = {"responses": "/responses", "chat": "/chat/completions"}
# Routers drop a connection that is silent for some minutes, as it is while a model reasons
# (openai/openai-python#3269). macOS calls the idle time TCP_KEEPALIVE.
_KEEPALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), value)
    for name, value in {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 60}.items()
    if hasattr(socket, name)
]


class TransportFailure(Exception):
    def __init__(self, cause: BaseException) -> None:
        super().__init__(f"{type(cause).__name__}: {cause}".removesuffix(": "))
        self.never_sent = isinstance(cause, _NEVER_SENT)


class ReplyTooLarge(httpx2.ReadError):
    pass


class _Client(httpx2.AsyncClient):
    """Hands a request straight to its transport, so that nothing is followed or remembered.

    It has the last word on the headers, and stops reading a reply larger than any true one.
    """

    most_bytes: int

    def __init__(
        self, transport: httpx2.AsyncHTTPTransport, headers: Mapping[str, str], *, only: bool
    ) -> None:
        super().__init__(transport=transport, timeout=_TIMEOUT, trust_env=False)
        self._carrier, self._ours, self._only_ours = transport, httpx2.Headers(headers), only

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        if self._only_ours:
            framing = [pair for pair in request.headers.raw if pair[0].lower() in _FRAMING]
            request.headers = httpx2.Headers([*framing, *self._ours.raw], "ascii")
        else:
            request.headers.update(self._ours)
        response = await self._carrier.handle_async_request(request)
        body = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > self.most_bytes:
                    raise ReplyTooLarge(f"it passed the limit of {self.most_bytes:,} bytes")
        finally:
            await response.aclose()
        waits = [
            pair for pair in response.headers.raw if pair[0].lower().startswith(b"retry-after")
        ]
        return httpx2.Response(
            response.status_code, headers=waits, content=bytes(body), request=request
        )


@frozen
class _Connection:
    http: _Client
    post: _Post


class Connections:
    def __init__(
        self, card: ModelCard, key: str, base_url: str, headers: Mapping[str, str]
    ) -> None:
        self._card, self._key, self._base_url = card, key, base_url
        # The SDKs add headers from OPENAI_ORG_ID, ANTHROPIC_CUSTOM_HEADERS and the like. Those are
        # meant for the maker's own server; any other gets only what the card names.
        self._is_foreign = bool(card.base_url) or card.vendor not in (None, MAKERS[card.api])
        self._headers = self._own_headers() | {name.lower(): v for name, v in headers.items()}
        self._proxy = _proxy_for(base_url)
        self._clients: list[_Client] = []
        self._idle = [self._connect()]

    def take(self) -> _Connection:
        """A client for one `post`. Making one can take a while, so it precedes the deadline."""
        return self._idle.pop() if self._idle else self._connect()

    async def post(self, connection: _Connection, body: bytes, most_bytes: int) -> httpx2.Response:
        connection.http.most_bytes = most_bytes
        try:
            return await connection.post(body)
        except (httpx2.HTTPError, ssl.SSLError) as error:
            raise TransportFailure(error) from None
        finally:
            self._idle.append(connection)

    async def close(self) -> None:
        self._idle.clear()
        while self._clients:
            await self._clients.pop().aclose()

    def _own_headers(self) -> dict[str, str]:
        plain = {
            "content-type": "application/json",
            "accept": "application/json",
            "user-agent": "policybench-contracts",
        }
        if self._card.api == "gemini":
            return {**plain, "x-goog-api-key": self._key}
        return {**plain, "authorization": f"Bearer {self._key}"} if self._is_foreign else {}

    def _connect(self) -> _Connection:
        try:
            transport = httpx2.AsyncHTTPTransport(
                verify=_tls(), proxy=self._proxy, socket_options=_KEEPALIVE
            )
        except (ImportError, ValueError, httpx2.InvalidURL):
            # The cause is left out, since a proxy's address can hold a password.
            raise ContractsError(
                "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used. Give an http:// "
                "address; a SOCKS proxy needs the socksio package."
            ) from None
        http = _Client(transport, self._headers, only=self._is_foreign)
        self._clients.append(http)
        return _Connection(http, self._through(http))

    def _through(self, http: _Client) -> _Post:
        card = self._card
        if card.api == "gemini":
            is_whole = card.model_id.startswith(("models/", "tunedModels/"))
            model = quote(card.model_id if is_whole else f"models/{card.model_id}")
            url = f"{self._base_url}/{card.api_version}/{model}:generateContent"
            return lambda body: http.post(url, content=body)
        settings: dict[str, Any] = {
            "api_key": self._key,
            "base_url": self._base_url,
            "max_retries": 0,
            "timeout": _TIMEOUT,
            "http_client": http,
        }
        if card.api == "messages":
            import anthropic

            return _raw_post(anthropic, anthropic.AsyncAnthropic(**settings), "/v1/messages")
        import openai

        return _raw_post(openai, openai.AsyncOpenAI(**settings), _OPENAI_PATHS[card.api])


def _raw_post(sdk: Any, client: Any, path: str) -> _Post:
    """OpenAI's SDK and Anthropic's have the same shape."""

    async def post(body: bytes) -> httpx2.Response:
        try:
            response = await client.post(path, cast_to=httpx2.Response, content=body)
        except sdk.APIStatusError as error:
            response = error.response
        except sdk.APIConnectionError as error:
            raise TransportFailure(error.__cause__ or error) from None
        return cast(httpx2.Response, response)

    return post


def _proxy_for(base_url: str) -> str | None:
    """A transport of our own does not read the environment. No proxy can reach this machine."""
    url = httpx2.URL(base_url)
    if url.host in _THIS_MACHINE or proxy_bypass(url.netloc.decode()):
        return None
    proxy = getproxies().get(url.scheme) or getproxies().get("all")
    return proxy if proxy is None or "://" in proxy else f"http://{proxy}"


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
