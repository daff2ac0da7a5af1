"""Counts tokens, keeps the prompt cache, and cuts a reply off at the output limit."""

import hashlib
from itertools import accumulate, islice
from urllib.parse import urlsplit

from attrs import evolve

from contracts.simulation._dialects.common import Received, canonical, new_id
from contracts.simulation._script import Bill, Call, Reply, Request, arguments_text
from contracts.simulation._traits import traits

_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_ENTRY = 3
_TOKENS_PER_SEARCH = 5_000
_SHORTEST_CACHED = {"responses": 1024, "chat": 1024, "messages": 512, "gemini": 1024}


def _tokens(text: str) -> int:
    return -(-len(text) // _CHARACTERS_PER_TOKEN)


def _preamble(conversation: Received) -> bytes:
    return canonical([conversation.request.system, dict(conversation.request.schemas)])


def prefix_tokens(conversation: Received) -> list[int]:
    """The size of the input up to each entry, starting with that of the system prompt and tools."""
    sizes = (_tokens(e.text) + e.hidden_tokens + _TOKENS_PER_ENTRY for e in conversation.entries)
    return list(accumulate(sizes, initial=_tokens(_preamble(conversation).decode())))


def _reply_tokens(reply: Reply) -> int:
    calls = sum(_tokens(call.name + arguments_text(call)) for call in reply.calls)
    return reply.reasoning_tokens + _tokens(reply.text) + calls


def _output_limit(request: Request, reply: Reply, written: int) -> int:
    if traits(request.model).reasons_beyond_limit:
        return request.max_tokens + reply.reasoning_tokens
    pause = traits(request.model).continues_after if request.api == "gemini" else None
    return min(request.max_tokens - written, pause or request.max_tokens)


def fit(reply: Reply, request: Request, written: int) -> Reply:
    """The part of the reply that the model had room to write, after `written` in earlier hops."""
    limit = _output_limit(request, reply, written)
    if reply.searches:
        reply = evolve(reply, searches=_allowed_searches(reply, request))
    if _reply_tokens(reply) <= limit:
        return reply
    reasoning = min(reply.reasoning_tokens, limit)
    room = (limit - reasoning) * _CHARACTERS_PER_TOKEN
    text = reply.text[:room]
    room -= len(text)
    calls = []
    for call in reply.calls:
        room -= len(call.name)
        if room > 0:
            calls.append(Call(call.name, arguments_text(call)[:room]))
        room -= len(arguments_text(call))
    finish = "length" if written + limit >= request.max_tokens else "CONTINUATION"
    # A call is handed over whole, in the hop that ends it.
    calls = calls if finish == "length" else []
    return evolve(reply, text=text, calls=calls, finish=finish, reasoning_tokens=reasoning)


def _allowed_searches(reply: Reply, request: Request) -> dict[str, list[str]]:
    if not request.web_search:
        raise ValueError("The reply searches the web, and the request offers no search.")
    blocked = tuple(f".{domain}" for domain in request.blocked_domains)
    return {
        query: [url for url in urls if not f".{urlsplit(url).hostname}".endswith(blocked)]
        for query, urls in islice(reply.searches.items(), request.max_searches)
    }


class Meter:
    def __init__(self) -> None:
        self._cached_prefixes: set[bytes] = set()
        self._unfinished: dict[str, tuple[Reply, int]] = {}

    def keep_rest(self, whole: Reply, sent: Reply, bill: Bill) -> str:
        """The token that continues a reply of which only a part was sent."""
        rest = evolve(
            whole,
            text=whole.text[len(sent.text) :],
            reasoning_tokens=whole.reasoning_tokens - sent.reasoning_tokens,
            finish="stop" if whole.finish == "CONTINUATION" else whole.finish,
        )
        token = new_id("")
        self._unfinished[token] = rest, self.continued(bill.request)[1] + bill.output_tokens
        return token

    def continued(self, request: Request) -> tuple[Reply | None, int]:
        """What is left of the reply that the request continues, and the tokens that it has used."""
        token = request.body.get("continuationToken")
        return self._unfinished[token] if token else (None, 0)

    def bill(self, request: Request, conversation: Received, reply: Reply) -> Bill:
        sizes = prefix_tokens(conversation)
        read, written = self._use_cache(conversation, sizes)
        searches, earlier = len(reply.searches), self.continued(request)[1]
        total = _given(reply.input_tokens, sizes[-1] + earlier + searches * _TOKENS_PER_SEARCH)
        read = min(_given(reply.cached_tokens, read), total)
        written = 0 if request.api == "gemini" else _given(reply.cache_write_tokens, written)
        limit = _output_limit(request, reply, earlier)
        ran_out = reply.finish in ("length", "CONTINUATION")
        output = min(_given(reply.output_tokens, limit if ran_out else _reply_tokens(reply)), limit)
        return Bill(
            request=request,
            input_tokens=total,
            cached_tokens=read,
            cache_write_tokens=min(written, total - read),
            output_tokens=output,
            reasoning_tokens=min(reply.reasoning_tokens, output),
            searches=searches,
            stated_usd=reply.cost_usd,
        )

    def _use_cache(self, conversation: Received, sizes: list[int]) -> tuple[int, int]:
        """Tokens read and written. What is read is the longest prefix that a request once left."""
        request, end = conversation.request, conversation.cacheable
        if end is None or sizes[end] < _SHORTEST_CACHED[request.api]:
            return 0, 0
        running = hashlib.sha256(canonical([request.api, request.model]) + _preamble(conversation))
        prefixes = [running.digest()]
        for entry in conversation.entries[:end]:
            running.update(canonical([entry.role, entry.text]))
            prefixes.append(running.digest())
        hits = [sizes[n] for n, prefix in enumerate(prefixes) if prefix in self._cached_prefixes]
        self._cached_prefixes.add(prefixes[-1])
        read = max(hits, default=0)
        return read, sizes[end] - read


def _given(scripted: int | None, counted: int) -> int:
    return counted if scripted is None else scripted
