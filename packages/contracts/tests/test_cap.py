"""The bill of a server that charges as its vendor documents stays within the cap."""

import asyncio
import json
import random
from contextlib import suppress

import pytest
from attrs import asdict, evolve
from billing_vendor import RATES, Vendor
from talking import CHAT, GEMINI, MESSAGES, NO_WAITING, answer, make_task, play

from contracts import (
    CardError,
    Function,
    Prices,
    Provider,
    RequestSettings,
    WebSearch,
    check_ready,
    cost_problems,
    load_card,
    preview,
    run_tasks,
    single_request,
)
from contracts.simulation import Fault, StandIn


def tasks(count=40, **changes):
    prompt = "Add 1 and 2. " * 300
    return [make_task(str(n), tools=(), prompt=prompt, **changes) for n in range(count)]


def run(card, budget, work=None, **options):
    options = {"budget_usd": budget, "limits": NO_WAITING, "reserve_usd": 0, **options}
    return asyncio.run(run_tasks(card, work or tasks(), **options))


async def crash_after(requests, vendor, starting):
    start, first = asyncio.create_task(starting), len(vendor.requests)
    while not start.done() and len(vendor.requests) < first + requests:
        await asyncio.wait([start], timeout=0.001)
    start.cancel()
    with suppress(asyncio.CancelledError):
        await start


@pytest.mark.parametrize("seed", range(30))
def test_the_cap_holds_under_any_sequence(seed, tmp_path):
    """Accounts, prices, searches, faults, workers, crashes and caps are drawn at random."""
    chance = random.Random(seed)
    kind = list(RATES)[seed % len(RATES)]
    vendor = Vendor(
        kind=kind,
        tier=chance.choice(("default", "priority")) if kind != "router" else "default",
        region=chance.choice(("global", "us")),
        hosts=(0.8, 1, 3),
        fault_rate=chance.choice((0, 0.3)),
        fills_every_limit=chance.random() < 0.7,
        chance=chance,
    )
    searches = kind in ("responses", "messages") and seed % 3 == 0
    work = tasks(web_search=WebSearch(max_searches=2) if searches else None)
    extra = {"service_tier": "auto"} if kind == "chat" and seed % 2 else {}
    with vendor.serving(own_prices=chance.random() < 0.5, extra=extra) as card:
        step, cap = preview(card, work[:1]).reserve_usd, 0
        options = {"journal": tmp_path / "journal", "limits": NO_WAITING}
        for _ in range(chance.randint(1, 3)):
            cap += chance.uniform(1, 2) * step
            options |= {"workers": chance.choice((1, 8)), "reserve_usd": chance.choice((0, None))}
            starting = run_tasks(card, work, budget_usd=cap, **options)
            asyncio.run(crash_after(chance.choice((2, 5, 99)), vendor, starting))
        result = run(card, cap, work, **options)
    assert 0 < vendor.bill <= result.spent_usd + 1e-9
    assert result.spent_usd <= cap + 1e-9
    assert cost_problems(tmp_path / "journal", [asdict(card)]) == []


@pytest.mark.parametrize("kind", ["responses", "chat"])
def test_the_standard_tier_is_asked_for(kind):
    """So an account that defaults to priority pays the card's prices."""
    vendor = Vendor(kind=kind, tier="priority")
    with vendor.serving(own_prices=True) as card:
        result = run(card, 1)
    assert {request["service_tier"] for request in vendor.requests} == {"default"}
    assert 0.8 < vendor.bill == pytest.approx(result.spent_usd)


def test_a_server_that_may_refuse_the_tier_is_not_sent_it():
    """Nor is Anthropic sent a region."""
    assert (
        "service_tier" not in play(evolve(CHAT, vendor="deepseek"), [answer(CHAT)]).requests[0].body
    )
    sent = play(MESSAGES, [answer(MESSAGES)]).requests[0].body
    assert (sent["service_tier"], "inference_geo" in sent) == ("standard_only", False)


@pytest.mark.parametrize("own_prices", [False, True])
@pytest.mark.parametrize(
    "account",
    [
        {"kind": "messages", "region": "us"},
        {"kind": "chat", "tier": "priority", "obeys_tier": False},
    ],
    ids=["region", "tier"],
)
def test_what_was_served_is_what_is_counted(account, own_prices):
    """A card's own prices rise as the listed ones do."""
    vendor = Vendor(**account)
    with vendor.serving(own_prices=own_prices) as card:
        result = run(card, 2)
    assert 1.5 < vendor.bill == pytest.approx(result.spent_usd)
    assert vendor.bill <= 2


@pytest.mark.parametrize(
    ("card", "served", "factor"),
    [
        (MESSAGES, {"speed": "fast", "inference_geo": "us"}, 2.2),
        (MESSAGES, {"speed": "standard", "inference_geo": "not_available"}, 1),
        (GEMINI, {"serviceTier": "priority"}, 1.8),
        (GEMINI, {"trafficType": "ON_DEMAND"}, 1),
    ],
)
def test_speed_region_and_geminis_tier_are_read(card, served, factor):
    """Against the same reply without them."""

    def cost(more):
        counts = {"input_tokens": 900, "output_tokens": 90, "promptTokenCount": 900, **more}
        body = {
            "content": [{"type": "text", "text": "Hm."}],
            "stop_reason": "end_turn",
            "candidates": [{"finishReason": "STOP", "content": {"parts": [{"text": "Hm."}]}}],
            "usage": counts,
            "usageMetadata": counts | {"candidatesTokenCount": 90},
        }
        played = play(card, [Fault(status=200, body=body), answer(card)])
        return played.record["turns"][0]["total_cost_usd"]

    assert cost(served) == pytest.approx(factor * cost({}))


def test_a_tier_with_no_price_stops_a_capped_run():
    """Its one reply is kept, and without a cap the run goes on."""
    vendor = Vendor(kind="chat", tier="scale", obeys_tier=False)
    with vendor.serving() as card:
        result = run(card, 5)
        assert ("'scale', which has no price" in result.stopped, len(vendor.requests)) == (True, 1)
        assert result.transcripts[0].status == "complete"
        assert run(card, None, tasks(3)).remaining == ()


@pytest.mark.parametrize(
    ("fields", "usd"),
    [
        ({"cache_creation_input_tokens": 400}, 0.0016),
        ({"prompt_tokens_details": {"cache_creation_tokens": 400}}, 0.0016),
        ({"cache_creation_input_tokens": 4000}, 0.0065),
        ({"prompt_cache_hit_tokens": 800}, 0.00078),
        (
            {"prompt_cache_hit_tokens": 800, "prompt_tokens_details": {"cached_tokens": 800}},
            0.00078,
        ),
        (
            {"cache_read_input_tokens": 800, "prompt_tokens_details": {"cached_tokens": 800}},
            0.00078,
        ),
    ],
)
def test_cached_tokens_under_any_name_count_once(fields, usd):
    """1,000 tokens in and 100 out, on a card that gives no price for a cache write."""
    card = evolve(CHAT, prices=Prices(input=1, output=5, cache_read=0.1))
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, **fields}
    body = {"choices": [{"finish_reason": "stop", "message": {"content": "Hm."}}], "usage": usage}
    played = play(card, [Fault(status=200, body=body), answer(card)])
    assert played.record["turns"][0]["total_cost_usd"] == pytest.approx(usd)


@pytest.mark.parametrize(
    ("model", "fees"), [("gemini-2.5-flash", 0.035), ("gemini-4-argon", 0.028)]
)
def test_the_fee_of_two_searches_on_gemini(model, fees):
    """Before Gemini 3 a prompt is charged, and since then each search."""
    card = evolve(load_card(f"google/{model}"), prices=Prices(input=0, output=0))
    task = make_task(web_search=WebSearch(allow_unbounded=True))
    found = {"one": ["https://sums.example/1"], "two": ["https://sums.example/2"]}
    assert play(card, [answer(card, searches=found)], [task]).result.spent_usd == pytest.approx(
        fees
    )


def test_claudes_search_is_held_at_its_window():
    """Ten calls that each fill the window and the output limit cost $3.38 on Haiku."""
    vendor, work = Vendor(kind="messages", region="us"), tasks(web_search=WebSearch())
    with vendor.serving() as card:
        refused = run(card, 3, work)
        assert (vendor.requests, "--allow-unbounded-search" in refused.stopped) == ([], True)
        result = run(card, 11, work)
    assert 9 < vendor.bill == pytest.approx(result.spent_usd)
    assert vendor.bill <= 11


def test_a_search_with_no_known_window_is_refused():
    """Unless the user accepts that the cap is not hard."""
    card = evolve(MESSAGES, model_id="unlisted", prices=CHAT.prices)
    with pytest.raises(CardError, match="--allow-unbounded-search"):
        check_ready(card, budget_usd=9, web_search=WebSearch(), needs_key=False)
    check_ready(card, budget_usd=9, web_search=WebSearch(allow_unbounded=True), needs_key=False)


def test_one_request_goes_at_a_time_until_the_price_is_known(tmp_path):
    """A gateway charges three times the list price. Each start finds that out with one request."""
    vendor = Vendor(kind="chat", markup=3, seconds=0.05)
    with vendor.serving() as card:
        for cap in (2, 6):
            first = len(vendor.requests)
            run(card, cap, journal=tmp_path / "journal")
            assert cap - 1 < vendor.bill <= cap
            assert vendor.in_flight_at_arrival[first : first + 2] == [0, 0]
        run(card, 100, journal=tmp_path / "journal")
    assert max(vendor.in_flight_at_arrival) > 1


def test_a_gateway_that_raises_its_price_later_has_few_requests_in_flight():
    """Eight replies at four times the worst case would cost far more than the cap."""
    card, bill = evolve(CHAT, prices=Prices(input=1, output=2)), []

    def script(request):
        bill.append(0.15 if len(bill) >= 10 else 0.0001)
        return evolve(answer(card), cost_usd=bill[-1], delay=0.02)

    with StandIn(script) as server:
        run(server.card(card), 0.75)
    assert 0.15 < sum(bill) <= 0.75


@pytest.mark.parametrize("ceiling", [{}, {"max_price": {"prompt": 3, "completion": 12}}])
def test_a_router_is_given_a_ceiling(ceiling):
    """It is the card's price, or the card's own ceiling, which is then what is held."""
    vendor = Vendor(kind="router", hosts=(1, 3, 9), seconds=0.02)
    with vendor.serving(extra={"provider": {"sort": "latency", **ceiling}}) as card:
        run(card, 1)
    wanted = {"sort": "latency", "max_price": {"prompt": 1, "completion": 4}, **ceiling}
    assert vendor.requests[-1]["provider"] == wanted
    assert 0.7 < vendor.bill <= 1


@pytest.mark.parametrize("kind", list(RATES))
def test_a_single_request_is_within_its_worst_case(kind):
    """Its bytes name no tier, so the worst case allows for the account's."""
    tier = "default" if kind == "router" else "priority"
    vendor = Vendor(kind=kind, tier=tier, region="us", hosts=(1, 3))

    async def send(card):
        function, settings = Function("act", "Act.", {}), RequestSettings(max_output_tokens=999)
        body = single_request(card, "Act?", function=function, settings=settings).body
        assert "service_tier" not in json.loads(body)
        async with Provider(card) as provider:
            worst = provider.worst_case_usd(body, 999)
            assert not provider.may_send_another(1, 1e6)
            counted = [(await provider.send(body, 999)).cost_usd for _ in range(5)]
            assert provider.may_send_another(1, 1e6)
        assert max(counted) <= worst
        return sum(counted)

    with vendor.serving() as card:
        assert asyncio.run(send(card)) == pytest.approx(vendor.bill)


def test_a_cost_that_does_not_follow_from_its_usage_is_named(tmp_path):
    """Whether the cost or the stored card was edited."""
    journal = tmp_path / "journal"
    play(CHAT, [answer(CHAT, input_tokens=1000, output_tokens=100)], journal=journal)
    assert cost_problems(journal, [asdict(CHAT)]) == []
    assert len(cost_problems(journal, [asdict(evolve(CHAT, request_fee_usd=1))])) == 1
    journal.write_text(journal.read_text().replace('"cost_usd":0.0015', '"cost_usd":0.0001'))
    (problem,) = cost_problems(journal, [asdict(CHAT)])
    assert "one is counted at 0.0001" in problem
