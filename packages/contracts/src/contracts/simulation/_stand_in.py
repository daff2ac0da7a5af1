"""The stand-in: it checks each request, asks the script, bills the reply and sends it."""

import json
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn, Self
from urllib.parse import unquote

from attrs import evolve

from contracts._cards.card import ModelCard, vendor_of
from contracts._cards.vendors import VENDORS, Api
from contracts.simulation._dialects.chat import Chat
from contracts.simulation._dialects.common import ApiError, Dialect, Received, event, require
from contracts.simulation._dialects.gemini import Gemini
from contracts.simulation._dialects.messages import Messages
from contracts.simulation._dialects.responses import Responses
from contracts.simulation._faults import ERRORS, LOST, error_body, key_of, lost, refused
from contracts.simulation._http import HOST, Response, Server, json_response
from contracts.simulation._meter import Meter, fit, prefix_tokens
from contracts.simulation._script import Bill, Fault, Reply, Request
from contracts.simulation._traits import traits

_PATHS: dict[str, Api] = {
    "/v1/responses": "responses",
    "/v1/chat/completions": "chat",
    "/v1/messages": "messages",
}
_GEMINI_PATH = re.compile(r"/v1(?:beta)?/models/(.+):generateContent")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_KEY = "stand-in-key"


class StandIn:
    """A server on loopback that plays a script on Responses, Chat Completions, Messages and Gemini.

    Use it as a context manager. It rejects the conversations that the real servers reject, and a
    rejected request takes nothing from the script. If the script raises or runs out, that request
    gets a 400, and leaving the block raises the error.

    Parameters
    ----------
    script
        Replies and faults, in the order that requests arrive; or a function of the `Request`,
        which is called from several threads when requests overlap.
    can_store
        False plays an OpenAI account with zero data retention, which cannot chain responses.
    silent_miscounts
        True makes Gemini answer a wrong number of function responses with an empty reply, as it
        is documented to, in place of the 400 that its users report.

    Attributes
    ----------
    requests
        Every readable request, rejected or not, in order of arrival.
    rejections
        Why each rejected request was rejected. A correct client leaves it empty.
    bills
        One for each request that was charged for, whether or not its reply arrived:
        ``request``, ``input_tokens``, ``cached_tokens``, ``cache_write_tokens``,
        ``output_tokens``, ``reasoning_tokens`` and ``cost_usd(prices)``. A token is four
        characters, and a long enough request is cached for the requests that extend it.
    """

    def __init__(
        self,
        script: Iterable[Reply | Fault] | Callable[[Request], Reply | Fault],
        *,
        can_store: bool = True,
        silent_miscounts: bool = False,
    ) -> None:
        self.requests: list[Request] = []
        self.rejections: list[str] = []
        self.bills: list[Bill] = []
        self._script = script if callable(script) else _in_order(script)
        self._script_errors: list[BaseException] = []
        self._responses = Responses(can_store=can_store)
        self._dialects: dict[Api, Dialect] = {
            "responses": self._responses,
            "chat": Chat(),
            "messages": Messages(),
            "gemini": Gemini(silent_miscounts=silent_miscounts),
        }
        self._meter = Meter()

    def __enter__(self) -> Self:
        self._server = Server(self._respond)
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.close()
        if self._script_errors:
            raise self._script_errors[0]

    @property
    def url(self) -> str:
        """The server's address, without ``/v1``."""
        return f"http://{HOST}:{self._server.port}"

    @property
    def env(self) -> dict[str, str]:
        """Environment variables that aim the built-in cards and the SDKs here, with a fake key."""
        addresses = {v.base_url_variable: self._base_url(v.card["api"]) for v in VENDORS.values()}
        return addresses | {vendor.key_variable: _KEY for vendor in VENDORS.values()}

    def card(self, card: ModelCard) -> ModelCard:
        """The card aimed here. It keeps its vendor's prices, and needs no key or header."""
        vendor = vendor_of(card) if vendor_of(card) in VENDORS else None
        url = self._base_url(card.api)
        return evolve(card, base_url=url, vendor=vendor, key_variable=None, headers={})

    def _base_url(self, api: Api) -> str:
        return self.url + ("/v1" if api in ("responses", "chat") else "")

    def forget_responses(self) -> None:
        """Let every stored response expire, so that chaining to one fails."""
        self._responses.stored.clear()

    def _respond(self, path: str, headers: Mapping[str, str], raw: bytes) -> Response:
        route = unquote(path.partition("?")[0])
        gemini = _GEMINI_PATH.fullmatch(route)
        api = "gemini" if gemini else _PATHS.get(route)
        if api is None:
            return self._reject("chat", ApiError(404, f"Invalid URL (POST {route})"))
        request = None
        try:
            body = json.loads(raw, parse_constant=_refuse_constant)
            halves = b"\\ud" in raw and _HALF_A_CHARACTER.search(
                json.dumps(body, ensure_ascii=False)
            )
            require(not halves, "The body is not valid JSON: a surrogate has no pair.")
            model = gemini[1] if gemini else body["model"]
            request = Request(api=api, model=model, path=path, headers=headers, raw=raw, body=body)
            conversation = self._read(request)
            request = _described(conversation)
        except ApiError as rejection:
            return self._reject(api, rejection)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            return self._reject(api, ApiError(400, f"The request is malformed: {error!r}"))
        finally:
            if request is not None:
                self.requests.append(request)
        return self._play(request, conversation)

    def _read(self, request: Request) -> Received:
        if not key_of(request.headers):
            raise ApiError(401, "No API key was provided.")
        conversation = self._dialects[request.api].read(request)
        model = traits(request.model)
        message = f"The output limit is above {model.output_limit}, the most for this model."
        require(conversation.request.max_tokens <= model.output_limit, message)
        overflow = ERRORS[request.api]["context_overflow"]
        fits = prefix_tokens(conversation)[-1] <= model.window
        require(fits, overflow.message, code=overflow.code)
        return conversation

    def _reject(self, api: Api, error: ApiError) -> Response:
        self.rejections.append(error.message)
        return json_response(error_body(api, error), error.status)

    def _play(self, request: Request, conversation: Received) -> Response:
        if conversation.silent_mistake:
            self.rejections.append(conversation.silent_mistake)
            return self._answer(Reply(), request, conversation)
        try:
            step = self._meter.continued(request)[0] or self._script(request)
            if isinstance(step, Reply):
                return self._answer(step, request, conversation)
            if step.kind not in LOST:
                return refused(step, request)
            dearest = Reply("This reply never arrives.", output_tokens=request.max_tokens)
            return lost(step, request, self._answer(dearest, request, conversation))
        except BaseException as error:
            self._script_errors.append(error)
            failure = ApiError(400, f"The stand-in's script failed: {error!r}")
            return json_response(error_body(request.api, failure), failure.status)

    def _answer(self, reply: Reply, request: Request, conversation: Received) -> Response:
        whole, reply = reply, fit(reply, request, self._meter.continued(request)[1])
        bill = self._meter.bill(request, conversation, reply)
        self.bills.append(bill)
        body = self._dialects[request.api].write(reply, bill)
        if reply.finish == "CONTINUATION" and request.api == "gemini":
            token = self._meter.keep_rest(whole, reply, bill)
            body["candidates"][0]["continuationToken"] = token
        if reply.model:
            body["modelVersion" if request.api == "gemini" else "model"] = reply.model
        if reply.cost_usd is not None and body.get("usage"):
            body["usage"]["cost"] = reply.cost_usd
        if reply.edit:
            reply.edit(body)
        if request.body.get("stream") or reply.streams:
            stream = b"".join(map(event, self._dialects[request.api].stream(body)))
            stream += b"data: [DONE]\n\n" if reply.streams else b""
            return Response(200, stream, "text/event-stream", delay=reply.delay)
        return evolve(json_response(body), delay=reply.delay)


def _in_order(steps: Iterable[Reply | Fault]) -> Callable[[Request], Reply | Fault]:
    remaining, lock = iter(steps), threading.Lock()

    def next_step(request: Request) -> Reply | Fault:
        with lock:
            step = next(remaining, None)
        if step is None:
            raise AssertionError(f"The script has no reply left for turn {request.turn}.")
        return step

    return next_step


def _refuse_constant(name: str) -> NoReturn:
    raise ApiError(400, f"The body is not valid JSON: {name}.")


def _described(conversation: Received) -> Request:
    """The request as a script is shown it."""

    def texts(role: str) -> list[str]:
        return [entry.text for entry in conversation.entries if entry.role == role]

    request, user = conversation.request, texts("user") or [""]
    return evolve(
        request,
        system=request.system or "\n".join(texts("system")) or None,
        prompt=user[0],
        last_user_text=user[-1],
        turn=len(texts("model")),
        tools=tuple(request.schemas),
        results=tuple(map(_parsed, texts("tool"))),
        max_tokens=request.max_tokens or traits(request.model).output_limit,
    )


def _parsed(result: str) -> Any:
    try:
        return json.loads(result)
    except ValueError:
        return result
