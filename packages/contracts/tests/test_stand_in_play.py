"""How the stand-in plays a script: endings, usage, faults, and clients that misbehave."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import RemoteDisconnected

import pytest
from genai_prices import extract_usage
from stand_in_wire import APIS, TWO_CALLS, connect, following, opening, post, post_raw, start

from contracts import Prices, builtin_cards
from contracts._cards.access import NO_KEY, api_key, base_url
from contracts.simulation import Call, Fault, Reply, StandIn

LONG = "word " * 2000
PROVIDERS = {
    "responses": {"provider_id": "openai", "api_flavor": "responses"},
    "chat": {"provider_id": "openai", "api_flavor": "chat"},
    "messages": {"provider_id": "anthropic"},
    "gemini": {"provider_id": "google"},
}


def ending(api, body):
    if api == "responses":
        return (body["incomplete_details"] or {}).get("reason", body["status"])
    if api == "messages":
        return body["stop_reason"]
    if api == "chat":
        return next((choice["finish_reason"] for choice in body["choices"]), None)
    blocked = body.get("promptFeedback", {}).get("blockReason")
    return next((candidate["finishReason"] for candidate in body.get("candidates", ())), blocked)


@pytest.mark.parametrize(
    ("finish", "on_the_wire"),
    {
        "stop": ("completed", "stop", "end_turn", "STOP"),
        "length": ("max_output_tokens", "length", "max_tokens", "MAX_TOKENS"),
        "refusal": ("completed", "stop", "refusal", "SAFETY"),
        "blocked": ("content_filter", "content_filter", "refusal", "PROHIBITED_CONTENT"),
        "malformed": (
            *("completed", "tool_calls"),
            *("schema_enforcement_failed", "MALFORMED_FUNCTION_CALL"),
        ),
        "absent": ("completed", None, "end_turn", None),
        "novel": ("novel",) * 4,
    }.items(),
)
def test_endings(finish, on_the_wire):
    """Each ending takes its API's own form, and is billed."""
    with StandIn(lambda _: Reply(finish=finish)) as server:
        found = tuple(ending(api, post(server, api, opening(api))[1]) for api in APIS)
    assert (found, len(server.bills)) == (on_the_wire, 4)


@pytest.mark.parametrize("api", APIS)
def test_reported_usage_is_the_bill(api):
    """genai-prices, which knows each provider's way of counting, reads back the scripted counts."""
    counts = {"input_tokens": 1000, "cached_tokens": 600, "output_tokens": 100}
    with StandIn([Reply("Hi", cache_write_tokens=300, reasoning_tokens=98, **counts)]) as server:
        _, body = post(server, api, opening(api, model="gpt-4o" if api == "chat" else None))
    usage = extract_usage(body, **PROVIDERS[api]).usage
    written = 0 if api == "gemini" else 300
    assert (usage.input_tokens, usage.cache_read_tokens, usage.output_tokens) == (1000, 600, 100)
    assert (usage.cache_write_tokens or 0) == written
    prices = Prices(input=2, cache_read=0.2, cache_write=2.5, output=10)
    assert server.bills[0].cost_usd(prices) == pytest.approx(0.00207 if written else 0.00192)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("prompt", [LONG, "Short."], ids=["long", "short"])
def test_a_long_request_is_cached_for_the_next(api, prompt):
    """The second request reads exactly the first from the cache, unless that was too short."""
    with StandIn([TWO_CALLS, Reply("3")]) as server:
        body = opening(api, prompt)
        post(server, api, following(api, body, post(server, api, body)[1]))
    first, second = server.bills
    assert len(prompt) / 4 < first.input_tokens < second.input_tokens < len(prompt) / 4 + 100
    assert first.cached_tokens == 0
    assert second.cached_tokens == (first.input_tokens if prompt is LONG else 0)


def test_anthropic_caches_nothing_without_a_breakpoint():
    """An adapter that forgets the breakpoint pays in full."""
    with StandIn([Reply("1"), Reply("2")]) as server:
        for _ in range(2):
            post(server, "messages", opening("messages", LONG) | {"cache_control": None})
    assert [(b.cached_tokens, b.cache_write_tokens) for b in server.bills] == [(0, 0), (0, 0)]


def test_a_chained_request_pays_for_its_history():
    """Earlier input and earlier reasoning are billed again, though neither is sent again."""
    with StandIn([Reply("Hm.", reasoning_tokens=900), Reply("3")]) as server:
        _, reply = post(server, "responses", opening("responses", LONG))
        chain = {"previous_response_id": reply["id"]}
        post(server, "responses", opening("responses", "Go on.") | chain)
    assert server.bills[1].input_tokens > server.bills[0].input_tokens + 900
    assert (server.requests[1].prompt, server.requests[1].last_user_text) == (LONG, "Go on.")


def test_a_reply_is_cut_off_at_the_limit():
    """Reasoning, text and arguments use up the limit in that order, and it is never exceeded."""
    reply = Reply("x" * 20, calls=[Call("add", LONG)], reasoning_tokens=10)
    with StandIn([reply, Reply(output_tokens=999)]) as server:
        choice = post(server, "chat", opening("chat", limit=17))[1]["choices"][0]
        post(server, "chat", opening("chat", limit=17))
    assert (choice["finish_reason"], choice["message"]["content"]) == ("length", "x" * 20)
    assert choice["message"]["tool_calls"][0]["function"]["arguments"] == "word "
    assert [bill.output_tokens for bill in server.bills] == [17, 17]


@pytest.mark.parametrize("api", APIS)
def test_usage_can_be_withheld(api):
    """The reply is billed all the same."""
    with StandIn([Reply("Hi", reports_usage=False)]) as server:
        _, body = post(server, api, opening(api))
    assert not body.get("usage")
    assert not body.get("usageMetadata")
    assert server.bills[0].output_tokens == 1


@pytest.mark.parametrize(
    ("kind", "statuses"),
    {
        "rate_limit": [429] * 4,
        "overloaded": [503, 503, 529, 503],
        "failed": [200, 500, 529, 500],
        "bad_gateway": [502] * 4,
        "bad_key": [401, 401, 401, 400],
        "unknown_model": [404] * 4,
        "no_credit": [429, 429, 400, 402],
        "spend_limit": [429] * 4,
        "context_overflow": [400] * 4,
        "redirect": [307] * 4,
    }.items(),
)
def test_a_refused_request_costs_nothing(kind, statuses):
    """Each fault has its provider's status, and is neither billed nor held against the client."""
    with StandIn(lambda _: Fault(kind)) as server:
        assert [post_raw(server, api, opening(api))[0] for api in APIS] == statuses
    assert (server.bills, server.rejections) == ([], [])


def test_retry_after_is_a_header_except_on_gemini():
    """Gemini puts the delay in the body."""
    with StandIn(lambda _: Fault("rate_limit", retry_after=1.5)) as server:
        assert post_raw(server, "chat", opening("chat"))[1]["retry-after"] == "1.5"
        _, headers, body = post_raw(server, "gemini", opening("gemini"))
    assert "retry-after" not in headers
    assert json.loads(body)["error"]["details"][-1]["retryDelay"] == "1.5s"


def test_an_exact_fault():
    """A status, body and headers are sent as given."""
    with StandIn([Fault(status=418, body="No.", headers={"x-why": "tea"})]) as server:
        status, headers, body = post_raw(server, "chat", opening("chat"))
    assert (status, headers["x-why"], body) == (418, "tea", b"No.")


@pytest.mark.parametrize(
    ("kind", "symptom"),
    [
        ("hang", TimeoutError),
        ("drop", RemoteDisconnected),
        ("garbage", json.JSONDecodeError),
        ("cut", json.JSONDecodeError),
        ("empty", KeyError),
    ],
)
def test_a_lost_reply_is_billed_at_the_limit(kind, symptom):
    """The client learns nothing of its cost, and the cost is the most that it could be."""
    with StandIn([Fault(kind)]) as server:
        connection = connect(server)
        start(connection, "chat", opening("chat", limit=777))
        wait_for(lambda: server.bills)
        connection.sock.settimeout(0.05 if kind == "hang" else 30)
        with pytest.raises(symptom):
            json.load(connection.getresponse())["usage"]
        connection.close()
    assert server.bills[0].output_tokens == 777


def wait_for(condition):
    for _ in range(3000):
        if condition():
            return
        threading.Event().wait(0.01)
    raise AssertionError("It never happened.")


def test_64_requests_at_once():
    """None is answered until all have arrived, so they really overlap."""
    everyone = threading.Barrier(64, timeout=30)

    def echo(request):
        everyone.wait()
        return Reply(request.prompt)

    with StandIn(echo) as server, ThreadPoolExecutor(64) as pool:
        replies = list(pool.map(lambda n: post(server, "chat", opening("chat", str(n))), range(64)))
    assert [int(body["choices"][0]["message"]["content"]) for _, body in replies] == [*range(64)]
    assert len({body["id"] for _, body in replies}) == 64


def test_clients_that_vanish(capfd):
    """Half a request is ignored, a whole one is billed, and the server goes on in silence."""
    with StandIn([Reply(LONG, delay=0.05), Reply(delay=600), Reply("Still here.")]) as server:
        halfway = connect(server)
        halfway.request("POST", "/v1/chat/completions", b"{", {"content-length": "99"})
        halfway.close()
        for billed in (1, 2):
            gone = connect(server)
            start(gone, "chat", opening("chat"))
            wait_for(lambda billed=billed: len(server.bills) == billed)
            gone.close()
        _, body = post(server, "chat", opening("chat"))
    assert body["choices"][0]["message"]["content"] == "Still here."
    assert (len(server.requests), server.rejections, capfd.readouterr().err) == (3, [], "")


@pytest.mark.parametrize(
    ("script", "error"),
    [([], AssertionError), ([Fault("typo")], ValueError), (lambda _: 1 / 0, ZeroDivisionError)],
)
def test_a_broken_script_fails_the_test(script, error):
    """It cannot pass for a provider's fault."""
    with pytest.raises(error), StandIn(script) as server:
        post(server, "chat", opening("chat"))


@pytest.mark.parametrize("card", builtin_cards(), ids=lambda card: card.name)
def test_cards_are_aimed_at_the_stand_in(card, monkeypatch):
    """By `card`, which then reads no real key, or by `env`."""
    with StandIn([]) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        assert base_url(card) == base_url(server.card(card))
        assert base_url(card).startswith(server.url)
        assert (api_key(card), api_key(server.card(card))) == ("stand-in-key", NO_KEY)
