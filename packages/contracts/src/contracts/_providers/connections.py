"""Carrying exact bytes through the official SDKs: once, with no retry and no redirect.

Each request in flight has a client to itself, with one connection. A shared pool inspects every
connection at every request, which at high concurrency costs more than the request does.
"""

import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from typing import Any, cast

import httpx2

from contracts._cards.card import ModelCard
from contracts._errors import ContractsError

_Post = Callable[[bytes], Awaitable[httpx2.Response]]

# The caller sets a deadline for the whole exchange, which a slow trickle cannot get around.
_TIMEOUT = httpx2.Timeout(None, connect=20)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_OPENAI_PATHS = {"responses": "/responses", "chat": "/chat/completions"}


class TransportFailure(Exception):
    def __init__(self, cause: BaseException) -> None:
        super().__init__(f"{type(cause).__name__}: {cause}".removesuffix(": "))
        self.never_sent = isinstance(cause, _NEVER_SENT)


class Connections:
    def __init__(self, card: ModelCard, key: str, base_url: str) -> None:
        self._card, self._key, self._base_url = card, key, base_url
        self._clients: list[httpx2.AsyncClient] = []
        self._idle: list[_Post] = [self._connect()]

    def take(self) -> _Post:
        """A client for one `post`. Making one can take a while, so it precedes the deadline."""
        return self._idle.pop() if self._idle else self._connect()

    async def post(self, client: _Post, body: bytes) -> httpx2.Response:
        try:
            return await client(body)
        except (httpx2.HTTPError, ssl.SSLError) as error:
            raise TransportFailure(error) from None
        finally:
            self._idle.append(client)

    async def close(self) -> None:
        self._idle.clear()
        while self._clients:
            await self._clients.pop().aclose()

    def _connect(self) -> _Post:
        kind = _VerbatimClient if self._card.api == "gemini" else httpx2.AsyncClient
        # A proxy in the environment cannot reach a server on this machine.
        remote = httpx2.URL(self._base_url).host not in _THIS_MACHINE
        try:
            http = kind(verify=_tls(), timeout=_TIMEOUT, follow_redirects=False, trust_env=remote)
        except (ImportError, ValueError, httpx2.InvalidURL):
            # The cause is left out, since a proxy's address can hold a password.
            raise ContractsError(
                "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used. Give an http:// "
                "address; a SOCKS proxy needs the socksio package."
            ) from None
        self._clients.append(http)
        if isinstance(http, _VerbatimClient):
            return self._through_google(http)
        settings: dict[str, Any] = {
            "api_key": self._key,
            "base_url": self._base_url,
            "max_retries": 0,
            "timeout": _TIMEOUT,
            "http_client": http,
        }
        if self._card.api == "messages":
            import anthropic

            return _raw_post(anthropic, anthropic.AsyncAnthropic(**settings), "/v1/messages")
        import openai

        return _raw_post(openai, openai.AsyncOpenAI(**settings), _OPENAI_PATHS[self._card.api])

    def _through_google(self, http: "_VerbatimClient") -> _Post:
        from google import genai
        from google.genai import types

        options = types.HttpOptions(
            base_url=self._base_url,
            api_version=self._card.api_version,
            httpx_async_client=http,
            # Without these the SDK loads the certificate store three more times.
            client_args={"verify": _tls(), "trust_env": False},
            async_client_args={"verify": _tls(), "ssl": _tls()},
        )
        client = genai.Client(api_key=self._key, vertexai=False, http_options=options)
        config = types.GenerateContentConfig(
            automatic_continuation=False,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )

        async def post(body: bytes) -> httpx2.Response:
            http.body = body
            with suppress(_Answered):
                await client.aio.models.generate_content(
                    model=self._card.model_id, contents="-", config=config
                )
            return http.response

        return post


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


class _Answered(Exception):
    """Leaves Google's SDK as soon as the response is in, before it parses or follows anything."""


class _VerbatimClient(httpx2.AsyncClient):
    """Google's SDK has no public call that takes bytes.

    It builds the address and headers for a placeholder, and the real body goes in here.
    """

    body: bytes
    response: httpx2.Response

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        del request.headers["content-length"]
        real = self.build_request("POST", request.url, headers=request.headers, content=self.body)
        self.response = await super().send(real)
        raise _Answered


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
