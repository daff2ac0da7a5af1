"""Carries one request to a server through its vendor's SDK: once, with no retry and no redirect.

The SDK makes the request and hands it to our HTTP client, which keeps the response's bytes. So
nothing depends on what an SDK makes of a strange reply. Each request in flight has a transport to
itself, with one connection: a shared pool inspects every connection at every request, which at high
concurrency costs more than the request does.
"""

import os
import socket
import ssl
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from ipaddress import ip_address
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx2
from attrs import define

from contracts._cards.vendors import MAKERS
from contracts._errors import ContractsError
from contracts._providers.formats.adapter import Adapter
from contracts._providers.outgoing import Outgoing

# The caller sets a deadline for the whole exchange, which a slow trickle cannot get around.
_TIMEOUT = httpx2.Timeout(None, connect=20)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_FRAMING = (b"host", b"content-length", b"anthropic-version", b"x-server-timeout")
_PLAIN = {
    "content-type": "application/json",
    "accept": "application/json",
    "user-agent": "policybench-contracts",
}
# A reply may have this many bytes: room for search results, and for each token as a stream's event.
_REPLY_BYTES, _REPLY_BYTES_PER_TOKEN = 4_000_000, 200
# Routers drop a connection that is silent for some minutes, as it is while a model reasons
# (openai/openai-python#3269). macOS calls the idle time TCP_KEEPALIVE.
_KEEPALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), value)
    for name, value in {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 60}.items()
    if hasattr(socket, name)
]


class TransportFailure(Exception):
    def __init__(self, cause: BaseException, *, never_sent: bool) -> None:
        super().__init__(f"{type(cause).__name__}: {cause}".removesuffix(": "))
        self.never_sent = never_sent


@define
class _Trip:
    """One request on its way through an SDK, and what came of it."""

    outgoing: Outgoing
    outcome: httpx2.Response | TransportFailure | None = None


_TRIP: ContextVar[_Trip] = ContextVar("trip")


class Connections(httpx2.AsyncClient):
    """The HTTP client that the SDK is given. It has the last word on headers and on size."""

    def __init__(
        self, adapter: Adapter, key: str, base_url: str, headers: Mapping[str, str]
    ) -> None:
        card = adapter.card
        self._proxy = _proxy_for(base_url)
        self._transports: list[httpx2.AsyncHTTPTransport] = []
        self._idle = [self._new_transport()]
        super().__init__(transport=self._idle[0], timeout=_TIMEOUT, trust_env=False)
        # The SDKs add headers from OPENAI_ORG_ID, ANTHROPIC_CUSTOM_HEADERS and the like. Those are
        # meant for the maker's own server; any other gets only what the card names.
        self._is_foreign = bool(card.base_url) or card.vendor not in (None, MAKERS[card.api])
        own = _PLAIN | adapter.key_header(key) if self._is_foreign else {}
        self._our_headers = own | {name.lower(): value for name, value in headers.items()}
        self._post = adapter.through_sdk(self, key, base_url)

    @property
    def proxy_note(self) -> str:
        """A sentence that names the proxy in use, without its password; empty if there is none."""
        if self._proxy is None:
            return ""
        address = httpx2.URL(self._proxy).netloc.decode()
        return f" It went through the proxy {address} (HTTPS_PROXY, HTTP_PROXY or ALL_PROXY)."

    async def exchange(self, outgoing: Outgoing) -> httpx2.Response:
        """The response, whatever its status. Raises `TransportFailure` if none came whole."""
        trip = _Trip(outgoing)
        _TRIP.set(trip)
        try:
            await self._post(outgoing.body, outgoing.timeout_seconds)
        except Exception as error:
            # Once the request has left, an SDK's error only restates the outcome.
            trip.outcome = trip.outcome or TransportFailure(error, never_sent=True)
        if not isinstance(trip.outcome, httpx2.Response):
            raise trip.outcome or AssertionError("The SDK sent nothing.")
        return trip.outcome

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        trip = _TRIP.get()
        transport = self._idle.pop() if self._idle else self._new_transport()
        try:
            self._make_ours(request, trip.outgoing)
            response = await transport.handle_async_request(request)
            body = await _read(response, trip.outgoing.output_tokens)
        except Exception as error:
            trip.outcome = TransportFailure(error, never_sent=isinstance(error, _NEVER_SENT))
            raise
        finally:
            self._idle.append(transport)
        advice = [(name, value) for name, value in response.headers.raw if b"retry" in name.lower()]
        trip.outcome = httpx2.Response(
            response.status_code, headers=advice, content=body, request=request
        )
        return trip.outcome

    async def disconnect(self) -> None:
        while self._transports:
            await self._transports.pop().aclose()

    def _make_ours(self, request: httpx2.Request, outgoing: Outgoing) -> None:
        if self._is_foreign:
            framing = [pair for pair in request.headers.raw if pair[0].lower() in _FRAMING]
            request.headers = httpx2.Headers(framing)
        for name, value in self._our_headers.items():
            request.headers[name] = value
        request.extensions = {"timeout": _TIMEOUT.as_dict()}
        # Google's SDK spaces and orders the JSON in its own way, and evidence names the bytes.
        if outgoing.is_evidence:
            request.stream = httpx2.ByteStream(outgoing.body)
            request.headers["content-length"] = str(len(outgoing.body))

    def _new_transport(self) -> httpx2.AsyncHTTPTransport:
        context = _tls(os.environ.get("SSL_CERT_FILE"))
        try:
            transport = httpx2.AsyncHTTPTransport(
                verify=context, proxy=self._proxy, socket_options=_KEEPALIVE
            )
        except (ImportError, ValueError, httpx2.InvalidURL):
            # The cause is left out, since a proxy's address can hold a password.
            raise ContractsError(
                "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used. Give an http:// "
                "address; a SOCKS proxy needs the socksio package."
            ) from None
        self._transports.append(transport)
        return transport


async def _read(response: httpx2.Response, output_tokens: int) -> bytes:
    body, most = bytearray(), _REPLY_BYTES + _REPLY_BYTES_PER_TOKEN * output_tokens
    try:
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > most:
                raise httpx2.ReadError(f"it passed the limit of {most:,} bytes")
    finally:
        await response.aclose()
    return bytes(body)


def _proxy_for(base_url: str) -> str | None:
    """The environment's proxy for that address. No proxy can reach this machine."""
    url = httpx2.URL(base_url)
    if _is_this_machine(url.host) or proxy_bypass(url.netloc.decode()):
        return None
    proxy = getproxies().get(url.scheme) or getproxies().get("all")
    return proxy if proxy is None or "://" in proxy else f"http://{proxy}"


def _is_this_machine(host: str) -> bool:
    with suppress(OSError):
        # This reads short forms such as 127.1 too.
        host = socket.inet_ntoa(socket.inet_aton(host))
    with suppress(ValueError):
        address = ip_address(host)
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified
    return f".{host}".rstrip(".").endswith(".localhost")


@cache
def _tls(certificates: str | None) -> ssl.SSLContext:
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise ContractsError(
            f"SSL_CERT_FILE names {certificates}, from which no certificates can be read "
            f"({error.strerror}). Correct it or unset it."
        ) from None
