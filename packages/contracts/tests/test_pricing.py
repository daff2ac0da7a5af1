"""What a request costs, and what a run is expected to."""

from datetime import UTC, datetime

import pytest
from attrs import evolve
from talking import (
    CHAT,
    GEMINI,
    MESSAGES,
    RESPONSES,
    add,
    answer,
    billed,
    make_task,
    on_every_path,
    play,
    start,
)

from contracts import CardError, Prices, check_ready, list_prices, load_card, preview
from contracts.simulation import Fault, Reply, StandIn

UNPRICED = evolve(CHAT, prices=None)
VECTOR = {"input_tokens": 1000, "cached_tokens": 600, "cache_write_tokens": 300}


@pytest.fixture(autouse=True)
def set_date(monkeypatch):
    """List prices change with the date, so these tests fix it."""

    def set_date(*day):
        monkeypatch.setattr("time.time", datetime(*day, tzinfo=UTC).timestamp)

    set_date(2026, 12, 15)
    return set_date


def cost_of(card, **usage):
    return play(card, [answer(card, output_tokens=100, **usage)]).record["totals"]["cost_usd"]


@pytest.mark.parametrize(
    ("card", "usd"),
    [(RESPONSES, 0.00207), (MESSAGES, 0.00402), (GEMINI, 0.00372), (CHAT, 0.001035)],
    ids=lambda value: getattr(value, "api", ""),
)
def test_list_price_with_cached_input(card, usd):
    """1,000 tokens in, 600 read from the cache and 300 written to it, and 100 out."""
    assert cost_of(card, **VECTOR) == pytest.approx(usd)


def test_each_request_is_priced_by_itself():
    """Two requests under the long-context threshold pay the low rate, and one over it the high."""
    usage = {"input_tokens": 272_000, "output_tokens": 100}
    played = play(RESPONSES, [add(**usage), answer(RESPONSES, **usage)])
    assert played.result.spent_usd == pytest.approx(2 * 0.545)
    assert cost_of(RESPONSES, input_tokens=272_001) == pytest.approx(1.088004 + 0.0015)


def test_a_request_is_priced_at_its_own_time(set_date, tmp_path):
    """A later start, after the price doubled, does not price earlier replies again."""
    options = {"journal": tmp_path / "journal"}
    usage = {"input_tokens": 1000, "output_tokens": 100}
    with StandIn([add(**usage), Fault("no_credit"), answer(GEMINI, **usage)]) as server:
        set_date(2026, 11, 30)
        start(server, GEMINI, **options)
        set_date(2026, 12, 1)
        record = start(server, GEMINI, **options).transcripts[0].to_record()
    assert [turn["total_cost_usd"] for turn in record["turns"]] == pytest.approx([0.003, 0.006])


def test_the_worst_case_allows_for_a_coming_rise(set_date):
    """A request that is reserved just before midnight may be sent just after."""
    after = preview(GEMINI, [make_task()]).reserve_usd
    set_date(2026, 11, 30, 23, 59)
    assert preview(GEMINI, [make_task()]).reserve_usd == after


@pytest.mark.parametrize(
    ("card", "extra", "usd"),
    [
        (RESPONSES, {"service_tier": "priority"}, 0.00414),
        (RESPONSES, {"service_tier": "flex"}, 0.001035),
        (MESSAGES, {"speed": "fast"}, 0.00804),
    ],
)
def test_a_tier_on_the_card_changes_the_price(card, extra, usd):
    """genai-prices does not read it from the body by itself."""
    assert cost_of(evolve(card, extra=extra), **VECTOR) == pytest.approx(usd)


def test_the_tier_that_served_the_request_is_the_one_charged():
    """An account can default to priority, which only the response shows."""
    usage, thought = {"input_tokens": 1000, "output_tokens": 100}, {"type": "reasoning"}
    body = {"id": "resp_1", "output": [thought], "usage": usage, "service_tier": "priority"}
    played = play(RESPONSES, [Fault(status=200, body=body), answer(RESPONSES)])
    assert played.record["turns"][0]["total_cost_usd"] == pytest.approx(0.006)


def test_a_known_host_has_its_own_prices():
    """A compatible server's model is looked up under that provider, not under OpenAI."""
    card = evolve(UNPRICED, model_id="deepseek-chat")
    assert list_prices(card) is None
    assert list_prices(evolve(card, base_url="https://api.deepseek.com/v1")).output > 0
    assert list_prices(load_card("gpt-5.6-sol")) == Prices(
        input=5, output=30, cache_read=0.5, cache_write=6.25
    )


@on_every_path
def test_a_reply_without_usage_counts_at_its_worst(card):
    """It is marked as estimated, and its token counts are unknown rather than zero."""
    played = play(card, [answer(card, reports_usage=False, output_tokens=card.output_budget)])
    (turn,) = played.record["turns"]
    assert (turn["cost_estimated"], turn["prompt_tokens"]) == (True, None)
    assert 1 < turn["total_cost_usd"] / billed(played.server, card) < 1.15


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 0, "completion_tokens": 0},
        {"prompt_tokens": 10},
        {"prompt_tokens": "ten", "completion_tokens": -1},
        {"prompt_tokens": 5, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 6}},
    ],
)
def test_impossible_usage_is_no_usage(usage):
    """Zeros or contradictions from a server are not taken for a free reply."""
    body = {"choices": [{"message": {"content": "Hm."}}], "usage": usage}
    played = play(CHAT, [Fault(status=200, body=body), answer(CHAT)])
    assert played.record["totals"]["estimated_cost_usd"] > 16_384 * 5 / 1e6


def test_a_model_without_a_price_runs_only_without_a_budget():
    """Its cost is unknown, never zero."""
    with StandIn([answer(UNPRICED)]) as server:
        with pytest.raises(CardError, match="No price is known for compatible"):
            start(server, UNPRICED)
        with pytest.raises(CardError, match="No price"):
            check_ready(server.card(UNPRICED), budget_usd=1)
        assert server.requests == []
        result = start(server, UNPRICED, budget_usd=None)
    assert result.spent_usd is result.transcripts[0].to_record()["totals"]["cost_usd"] is None
    assert preview(UNPRICED, [make_task()]).likely_usd is None


def test_a_free_model_runs_on_a_budget_of_nothing():
    """Prices of zero are prices."""
    card = evolve(CHAT, prices=Prices(input=0, output=0))
    assert play(card, [answer(card)], budget_usd=0).status == "complete"


@on_every_path
def test_the_preview_is_what_is_sent(card):
    """It needs no key, and its bytes are those of the first request."""
    shown = preview(card, [make_task()])
    assert shown.bodies == {"one": play(card, [answer(card)]).requests[0].raw}
    assert 0 < shown.likely_usd < shown.worst_usd


def test_the_previewed_worst_covers_the_dearest_conversation():
    """Thirteen turns, each cut off and then filling the ceiling, come close to it."""
    card = evolve(CHAT, output_budget=1000, output_ceiling=4000)
    turn = [Reply(finish="length", cached_tokens=0), Reply("word" * 3990, cached_tokens=0)]
    played = play(card, turn * 13, [task := make_task(tools=())])
    assert 0.5 < billed(played.server, card) / preview(card, [task]).worst_usd <= 1
