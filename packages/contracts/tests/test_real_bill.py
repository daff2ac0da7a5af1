"""The cap holds against what the provider really bills, and a server gets only what is its own."""

import asyncio
import gzip
import json
import socket

import pytest
from attrs import evolve
from talking import (
    ANSWERS,
    CHAT,
    GEMINI,
    MESSAGES,
    RESPONSES,
    add,
    answer,
    billed,
    make_task,
    on,
    on_every_api,
    outputs,
    play,
    start,
)

from contracts import CardError, ModelCard, Prices, check_ready, load_card, preview, run_tasks
from contracts.simulation import Fault, StandIn
from contracts.simulation._http import Response, Server

LONG = make_task(prompt="Add 1 and 2. " * 400)
FREE = evolve(CHAT, prices=Prices(input=0, output=0))


def tasks(count):
    return [make_task(str(number)) for number in range(count)]


@pytest.mark.parametrize(("stated", "counted"), [(0.05, 0.05), (0.0001, 0.0015)])
def test_the_larger_of_the_stated_and_the_listed_cost_counts(stated, counted):
    """1,000 tokens in and 100 out are $0.0015 on this card."""
    reply = answer(CHAT, cost_usd=stated, input_tokens=1000, output_tokens=100)
    assert play(CHAT, [reply]).result.spent_usd == pytest.approx(counted)


@pytest.mark.parametrize("card", [CHAT, FREE], ids=["too cheap", "free"])
def test_a_stated_cost_raises_later_reservations_over_restarts(card, tmp_path):
    """Replies of $0.30, reserved at $0.09 or nothing, stop at a cap of $1, and stay stopped."""
    reply = answer(card, cost_usd=0.3, output_tokens=card.output_budget)
    options = {"budget_usd": 1, "reserve_usd": 0, "workers": 1, "journal": tmp_path / "journal"}
    with StandIn(lambda request: reply) as server:
        results = [start(server, card, tasks(10), **options) for _ in range(2)]
    assert billed(server, card) == pytest.approx(0.9) == results[1].spent_usd


@pytest.mark.parametrize(
    "figures",
    [
        {"cost_in_usd_ticks": 500_000_000},
        {"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.04}},
        {"cost": 0.05, "cost_details": {"upstream_inference_cost": 0.04}},
        {"cost": {"total_cost": 0.05}},
    ],
)
def test_other_ways_to_state_a_cost(figures):
    """xAI's, OpenRouter's with a user's own key and without, and Perplexity's."""
    usage = {"prompt_tokens": 100, "completion_tokens": 9, **figures}
    body = {"choices": [{"finish_reason": "stop", "message": {"content": "Hm."}}], "usage": usage}
    played = play(CHAT, [Fault(status=200, body=body), answer(CHAT)])
    assert played.record["turns"][0]["total_cost_usd"] == pytest.approx(0.05)


def test_input_that_a_gateway_adds_raises_later_reservations():
    """Each reply costs $0.30 for a prompt that no request shows."""
    script = [answer(CHAT, input_tokens=300_000)] * 10
    played = play(CHAT, script, tasks(10), budget_usd=1, reserve_usd=0, workers=1)
    assert 0.5 < billed(played.server, CHAT) <= 1


def test_reasoning_beyond_the_limit_is_within_the_worst_case():
    """xAI bills it apart from the output, and the run goes on under its cap."""
    card = load_card("xai/grok-4.5")
    played = play(card, [answer(card, reasoning_tokens=100_000)] * 9, tasks(9), budget_usd=4)
    assert 1 < billed(played.server, card) == pytest.approx(played.result.spent_usd)
    assert billed(played.server, card) <= 4 and "budget of $4.00" in played.result.stopped
    by_hand = ModelCard(name="grok-4.5", api="chat", base_url="https://api.x.ai/v1")
    assert preview(by_hand, [LONG]).reserve_usd == preview(card, [LONG]).reserve_usd


@on_every_api
@pytest.mark.parametrize(
    "counts", [{"input_tokens": 12}, {"input_tokens": 10**9}, {"output_tokens": 1}]
)
def test_usage_that_cannot_be_true_of_the_request(card, counts):
    """It counts at the worst case, and is marked."""
    played = play(card, [answer(card, {"total": 3, "is_odd": 1, "x" * 400: 0}, **counts)], [LONG])
    (turn,) = played.record["turns"]
    assert turn["cost_estimated"] and turn["prompt_tokens"] is None
    assert turn["total_cost_usd"] == pytest.approx(preview(card, [LONG]).reserve_usd / 3)


@on("chat", "gemini")
def test_a_reply_has_a_size_limit(card):
    """Reading stops, and the request counts as lost."""
    (failure,) = play(card, [Fault("oversized"), answer(card)]).record["failed_requests"]
    assert failure["unsettled"] and "limit of 7,276,800 bytes" in failure["error"]


@pytest.mark.parametrize(
    ("card", "extra", "remedy"),
    [
        (CHAT, {"web_search_options": {}}, {"request_fee_usd": 0.05}),
        (CHAT, {"plugins": [{"id": "web"}]}, {"request_fee_usd": 0.05}),
        (CHAT, {"search_parameters": {"mode": "auto"}}, {"request_fee_usd": 0.05}),
        (RESPONSES, {"prompt_cache_options": {"ttl": "12h"}}, {"prices": CHAT.prices}),
        (RESPONSES, {"service_tier": "scale"}, {"prices": CHAT.prices}),
        (MESSAGES, {"speed": "ultra"}, {"prices": CHAT.prices}),
        (CHAT, {"deep_research": True}, {"request_fee_usd": 0}),
        (GEMINI, {"generationConfig": {"routingConfig": {}}}, {"request_fee_usd": 0}),
    ],
)
def test_an_unpriced_fee_is_refused_under_a_budget(card, extra, remedy):
    """The message names the field and the remedy, and without a budget the card runs."""
    card = evolve(card, extra=extra, base_url="http://127.0.0.1:9")
    with pytest.raises(CardError, match=rf"extra\.{next(iter(extra))}.*{next(iter(remedy))}"):
        check_ready(card, budget_usd=1)
    check_ready(card, budget_usd=None)
    check_ready(evolve(card, **remedy), budget_usd=1)


def test_what_is_switched_off_or_free_needs_no_price():
    """Nor does a user's own name in the metadata."""
    off = [{"id": "web", "enabled": False}]
    extra = {"plugins": off, "enable_search": False, "metadata": {"prompt": "v2"}, "seed": 1}
    assert play(evolve(CHAT, extra=extra), [answer(CHAT)]).status == "complete"


def test_a_fee_on_the_card_is_counted_and_reserved():
    """For each request."""
    card = evolve(CHAT, request_fee_usd=0.05)
    played = play(card, [add(), answer(card)])
    assert played.result.spent_usd == pytest.approx(billed(played.server, card) + 0.1)
    assert preview(card, [LONG]).reserve_usd == pytest.approx(
        preview(CHAT, [LONG]).reserve_usd + 0.15
    )


def test_a_cards_own_cache_marker_replaces_ours():
    """Two lifetimes on one block are refused by the server; caching = false sends none."""
    card = evolve(MESSAGES, extra={"cache_control": {"type": "ephemeral", "ttl": "1h"}})
    assert play(card, [answer(card)]).requests[0].raw.count(b"cache_control") == 1
    assert (
        b"cache_control"
        not in play(evolve(MESSAGES, caching=False), [answer(card)]).requests[0].raw
    )


@pytest.fixture
def headers_in_the_environment(monkeypatch):
    for maker in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(
            f"{maker}_CUSTOM_HEADERS", "X-Team: private\nAuthorization: Bearer private"
        )
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, "private")


def headers_sent(card, monkeypatch, *, by_environment):
    with StandIn([answer(card)]) as server:
        if by_environment:
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            server.card = lambda card: card
        assert start(server, card).remaining == ()
    return server.requests[0].headers


@on_every_api
@pytest.mark.usefixtures("headers_in_the_environment")
def test_a_cards_own_server_gets_nothing_from_the_environment(card, monkeypatch):
    """The SDKs would add the organisation, the project and any custom header."""
    assert "private" not in str(headers_sent(card, monkeypatch, by_environment=False))


@pytest.mark.usefixtures("headers_in_the_environment")
def test_only_the_maker_gets_its_own_variables(monkeypatch):
    """Another vendor that speaks the maker's API does not."""
    own = headers_sent(RESPONSES, monkeypatch, by_environment=True)
    other = headers_sent(load_card("deepseek/deepseek-v4-pro"), monkeypatch, by_environment=True)
    assert own["openai-organization"] == "private" and "private" not in str(other)


@on_every_api
def test_a_header_takes_its_value_from_the_environment(card, monkeypatch, tmp_path):
    """It is needed before the start, and kept out of the journal when a server echoes it."""
    with StandIn([Fault(status=400, body="No team token-of-the-team")]) as server:
        card = evolve(server.card(card), headers={"X-Team": "TEAM_TOKEN"})
        server.card = lambda card: card
        with pytest.raises(CardError, match="set TEAM_TOKEN"):
            check_ready(card, budget_usd=1)
        monkeypatch.setenv("TEAM_TOKEN", "token-of-the-team")
        start(server, card, journal=tmp_path / "journal")
    assert server.requests[0].headers["x-team"] == "token-of-the-team"
    assert "No team [key]" in (tmp_path / "journal").read_text()


@on_every_api
def test_connections_are_kept_alive(card, monkeypatch):
    """A router would drop one that is silent while the model reasons."""
    options, set_option = [], socket.socket.setsockopt
    monkeypatch.setattr(
        socket.socket, "setsockopt", lambda self, *o: options.append(o) or set_option(self, *o)
    )
    play(card, [answer(card)])
    assert (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1) in options


def test_a_compressed_reply_is_read():
    """Real providers compress, which the stand-in does not."""
    body = {"choices": [{"finish_reason": "stop", "message": {"content": outputs(ANSWERS)}}]}
    packed = Response(
        200, gzip.compress(json.dumps(body).encode()), headers={"content-encoding": "gzip"}
    )
    server = Server(lambda *_: packed)
    try:
        card = evolve(CHAT, contract="json", base_url=f"http://127.0.0.1:{server.port}")
        result = asyncio.run(run_tasks(card, [make_task()], budget_usd=1))
    finally:
        server.close()
    assert result.transcripts[0].predictions == ANSWERS
