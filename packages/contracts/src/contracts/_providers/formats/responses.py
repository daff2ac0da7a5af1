"""OpenAI Responses, chained to the stored response or, with ``store = false``, replayed whole."""

from collections.abc import Iterable

from attrs import evolve

from contracts._cards.card import vendor_of
from contracts._conversation.messages import (
    CallResult,
    Finish,
    Function,
    HistoryEntry,
    ModelReply,
    Search,
    ToolCall,
    TurnRequest,
    Usage,
    UserText,
)
from contracts._conversation.tasks import WebSearch
from contracts._providers.formats.adapter import (
    FailureInReply,
    Reading,
    RequestSettings,
    declared,
    not_the_models,
    sources_in,
)
from contracts._providers.formats.calls import is_object, sendable
from contracts._providers.formats.openai import OpenAIAdapter, openai_usage
from contracts._providers.json_values import (
    Json,
    as_text,
    dig,
    objects,
    optional_text,
    texts,
    without_nulls,
)
from contracts._providers.signs import ending_of

_History = tuple[HistoryEntry, ...]
_SOURCES = "web_search_call.action.sources"


class ResponsesAdapter(OpenAIAdapter):
    path = "/responses"

    def body(self, request: TurnRequest) -> Json:
        link, news = self._split_at_link(request.history)
        body: Json = {
            **self.card.extra,
            "model": self.card.model_id,
            "input": [i for entry in sendable(news) for i in _items(entry)],
            "max_output_tokens": request.max_tokens,
            "store": self.card.store,
            "stream": False,
        }
        if link:
            body["previous_response_id"] = link.response_id
        # Neither instructions nor tools are inherited along a chain.
        if self.card.system:
            body["instructions"] = self.card.system
        # Without `strict`, the model fills every optional argument with 0, "" or false.
        tools = [_tool(function, strict=False) for function in request.functions]
        if search := request.web_search:
            tools.append(_search_tool(search))
            body["max_tool_calls"] = search.max_searches
            body["include"] = list(dict.fromkeys([*body.get("include", ()), _SOURCES]))
        if tools:
            body["tools"] = tools
            body["tool_choice"] = "required" if request.must_call else "auto"
        if request.forced:
            body["tool_choice"] = {"type": "function", "name": request.forced}
        if request.json_only:
            body["text"] = {**body.get("text", {}), "format": {"type": "json_object"}}
        return body

    def single_body(
        self, prompt: str, system: str | None, function: Function, settings: RequestSettings
    ) -> Json:
        effort = settings.reasoning_effort
        return {
            **self.single_fields(settings),
            **without_nulls({"instructions": system, "reasoning": effort and {"effort": effort}}),
            "input": [{"role": "user", "content": prompt}],
            "tools": [_tool(function, strict=settings.strict)],
            "max_output_tokens": settings.max_output_tokens,
        }

    def unseen_tokens(self, request: TurnRequest) -> int:
        link, _ = self._split_at_link(request.history)
        if link is None or link.usage is None:
            return super().unseen_tokens(request)
        return link.usage.prompt + link.usage.completion

    def _split_at_link(self, history: _History) -> tuple[ModelReply | None, _History]:
        """The stored response to chain to, if there is one, and what the server has not seen."""
        if self.card.store:
            for position, entry in reversed(list(enumerate(history))):
                if isinstance(entry, ModelReply) and self._can_chain_to(entry):
                    return entry, history[position + 1 :]
        return None, history

    def _can_chain_to(self, reply: ModelReply) -> bool:
        """Whether to chain to it. Only OpenAI's server can go on from broken arguments."""
        is_sound = all(is_object(call.arguments) for call in reply.calls)
        return bool(reply.response_id) and (is_sound or vendor_of(self.card) == "openai")

    def usage(self, body: Json) -> Usage:
        # The price list does not say which actions are free, so each one counts as a search.
        searches = len(_of_type(objects(body.get("output")), "web_search_call"))
        return evolve(openai_usage(body, "input_tokens", "output_tokens"), searches=searches)

    def from_events(self, events: list[Json]) -> Json:
        """The response in the last event, with its output put back where a gateway left it out."""
        response: Json = [event["response"] for event in events if "response" in event][-1]
        items = [event["item"] for event in _of_type(events, "response.output_item.done")]
        return response | {"output": response.get("output") or items}

    def read(self, body: Json, so_far: ModelReply | None) -> Reading:
        if body.get("status") == "failed":
            raise FailureInReply({"code": "server_error"})
        items = [without_nulls(item) for item in body["output"]]
        calls = tuple(
            ToolCall(
                str(item.get("call_id", "")),
                str(item.get("name", "")),
                as_text(item.get("arguments", "{}")),
            )
            for item in _of_type(items, "function_call")
        )
        messages = _of_type(items, "message")
        finish: Finish = "stop"
        if _of_type(_parts(messages), "refusal"):
            finish = "content_filter"
        elif not all(call.id and call.name for call in calls):
            finish = "malformed_call"
        # Commentary before a final answer can hold a draft of it.
        final = [each for each in messages if each.get("phase") != "commentary"] or messages
        reply = ModelReply(
            finish=finish,
            provider_finish=_reason(body),
            text=_text(final),
            reasoning=_text(each for each in messages if each not in final),
            calls=calls,
            searches=_searches(items),
            replay=_replayable([*items]),
        )
        return Reading(reply, _thoughts(items), _search_error(items))


def _reason(body: Json) -> str:
    status = str(body.get("status") or "completed")
    reason = optional_text(dig(body, "incomplete_details", "reason"))
    if reason and not ending_of(reason):
        not_the_models(reason, f"The server ended the reply with {reason}.")
    # Some servers leave out the usual reason. The usage will show whether it was that.
    return reason or ("max_output_tokens" if status == "incomplete" else status)


def _thoughts(items: list[Json]) -> str | None:
    shown = [part for part in _parts(items) if part.get("type") == "reasoning_text"]
    if shown or _of_type(items, "reasoning"):
        return "".join(part.get("text") or "" for part in shown)
    return None


def _search_error(items: list[Json]) -> str | None:
    calls = _of_type(items, "web_search_call")
    searches = [call for call in calls if dig(call, "action", "type") in (None, "search")]
    have_failed = searches and all(search.get("status") == "failed" for search in searches)
    return "the status failed" if have_failed else None


def _of_type(items: Iterable[Json], kind: str) -> list[Json]:
    return [item for item in items if item.get("type") == kind]


def _parts(messages: Iterable[Json]) -> list[Json]:
    return [part for message in messages for part in message.get("content", ())]


def _text(messages: Iterable[Json]) -> str:
    said = (part for part in _parts(messages) if part["type"] != "reasoning_text")
    return "".join(part.get("text") or part.get("refusal") or "" for part in said)


def _searches(items: list[Json]) -> tuple[Search, ...]:
    searches = []
    for item in _of_type(items, "web_search_call"):
        action = item.get("action")
        queries = texts(dig(action, "queries")) or texts(dig(action, "query"))
        pages = [action, *objects(dig(action, "sources")), *objects(item.get("results"))]
        searches.append(Search(queries, sources_in(pages)))
    # A server that ignores `include` still names the pages that the answer cites.
    cited = [
        note
        for part in _parts(_of_type(items, "message"))
        for note in objects(part.get("annotations"))
    ]
    known = {source.url for search in searches for source in search.sources}
    others = tuple(source for source in sources_in(cited) if source.url not in known)
    return (*searches, Search((), others)) if others else tuple(searches)


def _tool(function: Function, *, strict: bool) -> Json:
    return {"type": "function", **declared(function), "strict": strict}


def _search_tool(search: WebSearch) -> Json:
    # The SDK's type lists only allowed_domains; PolicyBench has run with blocked_domains.
    blocked = {"filters": {"blocked_domains": list(search.blocked_domains)}}
    return {"type": "web_search", **(blocked if search.blocked_domains else {})}


def _replayable(items: list[Json]) -> list[Json]:
    """The items as the server takes them back: reasoning has no status, and is never last."""
    while items and items[-1]["type"] == "reasoning":
        items.pop()
    for item in _of_type(items, "reasoning"):
        item.pop("status", None)
    return items


def _items(entry: HistoryEntry) -> list[Json]:
    match entry:
        case UserText(text):
            return [{"role": "user", "content": text}]
        case CallResult(call, result):
            return [{"type": "function_call_output", "call_id": call.id, "output": as_text(result)}]
        case ModelReply():
            calls = (
                {"call_id": c.id, "name": c.name, "arguments": c.arguments} for c in entry.calls
            )
            return [i | next(calls) if i["type"] == "function_call" else i for i in entry.replay]
