"""OpenAI Responses."""

import time
from collections.abc import Iterator, Sequence
from itertools import groupby

from attrs import evolve

from contracts.simulation._dialects import openai
from contracts.simulation._dialects.common import (
    Json,
    Passage,
    Received,
    new_id,
    require,
    text_of,
)
from contracts.simulation._dialects.schemas import with_optionals_filled
from contracts.simulation._script import (
    Bill,
    Call,
    Reply,
    Request,
    arguments_object,
    arguments_text,
)
from contracts.simulation._traits import traits

_INCOMPLETE = {"length": "max_output_tokens", "blocked": "content_filter"}
_COMPLETED = ("stop", "refusal", "malformed", "absent")
# Kept on stored reasoning items, because a chained request pays for them again as input.
_HIDDEN_TOKENS = "_hidden_tokens"


class Responses:
    def __init__(self, *, can_store: bool) -> None:
        self._can_store = can_store
        self.stored: dict[str, list[Json]] = {}

    def read(self, request: Request) -> Received:
        body, model = request.body, request.model
        openai.check_sampling(body, model, _effort(body))
        limit = body.get("max_output_tokens")
        message = "Invalid 'max_output_tokens': the minimum is 16."
        require(limit is None or limit >= 16, message, param="max_output_tokens")
        choice = body.get("tool_choice", "auto")
        forced = choice["name"] if isinstance(choice, dict) else None
        schemas = openai.read_functions(_functions(body), forced)
        self._check_chain(body)
        _check_input(_input(body))
        items = self._history(body)
        # OpenAI does not read again what it has stored.
        for item in _input(body) if traits(model).openai_reasoner else items:
            if item.get("type") == "function_call":
                openai.check_replayed_call(item, model)
        _check_pairing(items)
        entries = list(_entries(items))
        request = evolve(
            _with_its_search(request),
            system=body.get("instructions"),
            schemas=schemas,
            required=choice not in ("auto", "none"),
            forced=forced,
            max_tokens=limit or 0,
        )
        return Received(request, entries, len(entries))

    def write(self, reply: Reply, bill: Bill) -> Json:
        body = bill.request.body
        output = list(_output(reply, bill.request))
        response_id = new_id("resp_")
        if self._can_store and body.get("store") is not False:
            kept = [
                item | {_HIDDEN_TOKENS: bill.reasoning_tokens} if _is_reasoning(item) else item
                for item in output
            ]
            self.stored[response_id] = self._history(body) + kept
        completed = reply.finish in _COMPLETED
        reason = _INCOMPLETE.get(reply.finish, reply.finish)
        usage = openai.usage(bill, "input_tokens", "output_tokens")
        return envelope(bill.request, response_id) | {
            "status": "completed" if completed else "incomplete",
            "incomplete_details": None if completed else {"reason": reason},
            "output": output,
            "usage": usage if reply.reports_usage else None,
        }

    def stream(self, body: Json) -> list[Json]:
        opening: Json = body | {"status": "in_progress", "output": [], "usage": None}
        return [
            {"type": "response.created", "response": opening},
            *({"type": "response.output_item.done", "item": item} for item in body["output"]),
            {"type": f"response.{body['status']}", "response": body},
        ]

    def _check_chain(self, body: Json) -> None:
        previous, param = body.get("previous_response_id"), "previous_response_id"
        if previous is None:
            return
        require(not body.get("conversation"), f"'{param}' excludes 'conversation'.", param=param)
        message = "Previous response cannot be used in an organization with Zero Data Retention."
        require(self._can_store, message, param=param, code="unsupported_parameter")
        message = f"Previous response with id {previous!r} not found."
        require(previous in self.stored, message, param=param, code="previous_response_not_found")

    def _history(self, body: Json) -> list[Json]:
        return self.stored.get(body.get("previous_response_id", ""), []) + _input(body)


def envelope(request: Request, response_id: str) -> Json:
    return {
        "id": response_id,
        "object": "response",
        "created_at": int(time.time()),
        "model": request.model,
        "error": None,
        "output": [],
        "usage": None,
        "instructions": request.system,
        "previous_response_id": request.body.get("previous_response_id"),
        "parallel_tool_calls": request.body.get("parallel_tool_calls", True),
        "tool_choice": request.body.get("tool_choice", "auto"),
        "tools": request.body.get("tools", []),
    }


def _functions(body: Json) -> list[Json]:
    return [tool for tool in body.get("tools") or () if tool.get("type") != "web_search"]


def _with_its_search(request: Request) -> Request:
    for tool in request.body.get("tools") or ():
        if tool.get("type") == "web_search":
            blocked = tuple(tool.get("filters", {}).get("blocked_domains", ()))
            require(not any("/" in domain for domain in blocked), "Invalid domain.", param="tools")
            limit = request.body.get("max_tool_calls")
            return evolve(request, web_search=True, max_searches=limit, blocked_domains=blocked)
    return request


def _effort(body: Json) -> str | None:
    effort: str | None = (body.get("reasoning") or {}).get("effort")
    return effort


def _input(body: Json) -> list[Json]:
    given = body["input"]
    return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)


def _is_reasoning(item: Json) -> bool:
    return item.get("type") == "reasoning"


def _role(item: Json) -> str:
    kind = item.get("type", "message")
    if kind == "message":
        return "model" if item["role"] == "assistant" else str(item["role"])
    return "tool" if kind == "function_call_output" else "model"


def _check_input(items: Sequence[Json]) -> None:
    for position, item in enumerate(items):
        if _is_reasoning(item):
            param = f"input[{position}].status"
            require("status" not in item, f"Unknown parameter: '{param}'.", param=param)
            following = items[position + 1 : position + 2]
            message = f"Reasoning item {item.get('id')!r} lacks its required following item."
            require(following and _role(following[0]) == "model", message, param="input")


def _check_pairing(items: Sequence[Json]) -> None:
    ids = [item["id"] for item in items if item.get("id")]
    require(len(ids) == len(set(ids)), "Duplicate item found with the same id.", param="input")
    waiting: list[str] = []
    for item in items:
        if item.get("type") == "function_call":
            waiting.append(item["call_id"])
        elif item.get("type") == "function_call_output":
            message = f"No tool call found for the output with call_id {item['call_id']}."
            require(item["call_id"] in waiting, message, param="input")
            waiting.remove(item["call_id"])
    require(not waiting, f"No tool output found for function call {waiting[:1]}.", param="input")


def _entries(items: Sequence[Json]) -> Iterator[Passage]:
    for role, run in groupby(items, _role):
        group = list(run)
        if role == "model":
            text = "".join(text_of(i.get("content")) + i.get("arguments", "") for i in group)
            yield Passage("model", text, sum(item.get(_HIDDEN_TOKENS, 0) for item in group))
        elif role == "tool":
            yield from (Passage("tool", text_of(item["output"])) for item in group)
        elif role == "user":
            yield from (Passage("user", text_of(item["content"])) for item in group)
        else:
            yield from (Passage("system", text_of(item["content"])) for item in group)


def _output(reply: Reply, request: Request) -> Iterator[Json]:
    if reply.finish in ("malformed", "absent"):
        reply = evolve(reply, text="", calls=())
    thinks = traits(request.model).always_thinks and _effort(request.body) != "none"
    if reply.reasoning_tokens or (thinks and (reply.text or reply.calls)):
        yield {
            "type": "reasoning",
            "id": new_id("rs_"),
            "summary": [],
            "encrypted_content": new_id("gAAAA"),
        }
    for query, urls in reply.searches.items():
        action: Json = {"type": "search", "query": query, "queries": [query]}
        if "web_search_call.action.sources" in request.body.get("include", ()):
            action["sources"] = [{"type": "url", "url": url} for url in urls]
        yield {
            "type": "web_search_call",
            "id": new_id("ws_"),
            "status": "completed",
            "action": action,
        }
    status = "completed" if reply.finish in _COMPLETED else "incomplete"
    if reply.finish == "refusal":
        yield _message({"type": "refusal", "refusal": reply.text or "I can't help."}, status)
    elif reply.text:
        yield _message({"type": "output_text", "text": reply.text, "annotations": []}, status)
    for call in reply.calls:
        yield {
            "type": "function_call",
            "id": new_id("fc_"),
            "call_id": new_id("call_"),
            "name": call.name,
            "arguments": arguments_text(_as_decoded(call, request)),
            "status": status,
        }


def _message(part: Json, status: str) -> Json:
    return {
        "type": "message",
        "id": new_id("msg_"),
        "role": "assistant",
        "status": status,
        "phase": "final_answer",
        "content": [part],
    }


def _as_decoded(call: Call, request: Request) -> Call:
    """A tool that does not say ``strict`` is made strict, and its optional fields are filled."""
    for tool in _functions(request.body):
        if tool["name"] == call.name and tool.get("strict") is None and arguments_object(call):
            schema = tool.get("parameters", {})
            return Call(call.name, with_optionals_filled(arguments_object(call), schema))
    return call
