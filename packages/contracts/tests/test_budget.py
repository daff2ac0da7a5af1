"""The budget is a hard cap, most of it can be used, and a rate limit slows the run down."""

import asyncio
import os
import random
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from attrs import evolve
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from talking import (
    CARDS,
    CHAT,
    NO_WAITING,
    RESPONSES,
    add,
    add_then_answer,
    answer,
    billed,
    make_task,
    play,
    start,
)

from contracts import ContractsError, Prices, preview, run_tasks
from contracts.simulation import Fault, Reply, StandIn


def small(card):
    """A request's worst case is about 6 cents, and 12 at the ceiling."""
    prices = Prices(input=1, output=50, cache_read=0.1, cache_write=1.25)
    return evolve(card, output_budget=1000, output_ceiling=2000, prices=prices)


def tasks(count):
    return [make_task(f"t{number}") for number in range(count)]


def hungry_model(card, seed, trouble):
    """It uses nearly all the output that it may, and sometimes is cut off or lost."""
    chance = random.Random(seed)

    def script(request):
        if chance.random() < trouble:
            cut_off, unmetered = Reply(finish="length"), add(reports_usage=False, output_tokens=999)
            return chance.choice([cut_off, unmetered, Fault("drop"), Fault("overloaded")])
        thinking = {"reasoning_tokens": request.max_tokens - chance.randrange(60, 300)}
        return add(**thinking) if request.turn < chance.randrange(5) else answer(card, **thinking)

    return script


async def crash_after(server, requests, run):
    """Cancel the run once that many more requests are with the provider."""
    running, limit = asyncio.create_task(run), len(server.requests) + requests
    while not running.done() and len(server.requests) < limit:
        await asyncio.sleep(0)
    running.cancel()
    with suppress(asyncio.CancelledError):
        await running


@pytest.mark.slow
@settings(
    max_examples=100 if os.environ.get("PILOT_FULL_TESTS") == "1" else 12,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
@given(
    path=st.sampled_from(list(CARDS)),
    budget=st.floats(1.5, 3),
    workers=st.sampled_from([1, 3, 8, 64]),
    reserve=st.sampled_from([None, 0, 0.1]),
    crashes=st.lists(st.integers(1, 6), max_size=2),
    trouble=st.sampled_from([0, 0.1, 0.4]),
    seed=st.integers(0, 99),
)
def test_the_bill_never_exceeds_the_budget(path, budget, workers, reserve, crashes, trouble, seed):
    """At any concurrency and over starts that die with requests in flight; and most is used."""
    card, work = small(CARDS[path]), tasks(80)
    with (
        tempfile.TemporaryDirectory() as folder,
        StandIn(hungry_model(card, seed, trouble)) as server,
    ):
        options = {
            "budget_usd": budget,
            "journal": Path(folder, "journal"),
            "workers": workers,
            "reserve_usd": reserve,
            "limits": NO_WAITING,
        }
        for requests in crashes:
            asyncio.run(
                crash_after(server, requests, run_tasks(server.card(card), work, **options))
            )
        result = start(server, card, work, **options)
    assert billed(server, card) <= result.spent_usd + 1e-9 and result.spent_usd <= budget
    assert result.needed_budget_usd > budget
    assert budget - result.spent_usd < max(0.13, preview(card, work).reserve_usd)
    # A request given up just before it left is counted, yet never billed.
    if not crashes:
        assert billed(server, card) > 0.8 * budget


def test_a_chain_is_reserved_with_what_the_server_remembers():
    """Earlier reasoning is billed as input, though no byte of the request shows it."""
    card = evolve(RESPONSES, prices=Prices(input=100, output=1))
    played = play(card, add_then_answer(card, 7, reasoning_tokens=16_000), budget_usd=8)
    assert played.status == "budget_stop"
    assert 4 < billed(played.server, card) <= 8


def test_the_printed_cap_lets_the_run_go_on(tmp_path):
    """Raising the budget to it, again and again, finishes the work and repeats no request."""
    card, options = small(CHAT), {"journal": tmp_path / "journal"}
    with StandIn(add_then_answer(card, 5, reasoning_tokens=900)) as server:
        result = start(server, card, tasks(2), budget_usd=0, **options)
        assert (server.requests, result.transcripts) == ([], ())
        while result.remaining:
            assert f"${result.needed_budget_usd:.2f} would let it go on" in result.stopped
            before = len(server.requests)
            result = start(server, card, tasks(2), budget_usd=result.needed_budget_usd, **options)
            assert len(server.requests) > before
    assert (len(server.requests), result.stopped) == (12, None)


def test_tasks_wait_for_room_and_none_is_stranded():
    """A budget with room for two reserves at a time still finishes ten cheap tasks."""
    card = small(CHAT)
    played = play(card, add_then_answer(card), tasks(10), budget_usd=0.4, workers=10)
    assert [each.status for each in played.result.transcripts] == ["complete"] * 10


def test_the_reserve_keeps_money_for_conversations_under_way():
    """With it a tight budget finishes what it starts; without, it is spread over openings."""
    card = small(CHAT)
    script = add_then_answer(card, 2, reasoning_tokens=900)
    statuses = {}
    for reserve in (None, 0):
        played = play(card, script, tasks(20), budget_usd=1, workers=20, reserve_usd=reserve)
        statuses[reserve] = [each.status for each in played.result.transcripts]
    assert set(statuses[None]) == {"complete"} and len(statuses[None]) >= 6
    assert statuses[0].count("budget_stop") > 6


def test_a_retry_that_can_never_fit_does_not_hold_up_the_others():
    """The cut-off task stops, and the cap that is printed covers its request at the ceiling."""

    def script(request):
        return Reply(finish="length") if "t0" in request.prompt else answer(RESPONSES)

    result = play(RESPONSES, script, tasks(3), budget_usd=1).result
    assert [each.status for each in result.transcripts] == ["budget_stop", "complete", "complete"]
    assert result.needed_budget_usd > result.spent_usd + 1.28


def test_spend_on_other_tasks_of_the_journal_counts(tmp_path):
    """The cap is for the journal, whichever tasks a start asks for."""
    card, options = small(CHAT), {"journal": tmp_path / "journal", "budget_usd": 0.2}
    with StandIn(add_then_answer(card, reasoning_tokens=900)) as server:
        first = start(server, card, [make_task("a")], **options)
        second = start(server, card, [make_task("b")], **options)
    assert (second.remaining, second.spent_usd) == (("b",), first.spent_usd)


@pytest.mark.parametrize(
    "options",
    [
        {"budget_usd": -1},
        {"budget_usd": float("nan")},
        {"budget_usd": float("inf")},
        {"reserve_usd": float("nan")},
        {"workers": 0},
    ],
)
def test_a_senseless_amount_is_refused(options):
    """NaN in particular would pass every comparison and switch the cap off."""
    with pytest.raises(ContractsError, match="must be"):
        play(CHAT, [], **options)


def test_a_rate_limit_lowers_the_requests_at_once():
    """A provider that takes 4 at a time refuses few of 16 workers' requests, and all finish."""
    room, refused = threading.Semaphore(4), []

    def script(request):
        if not room.acquire(blocking=False):
            refused.append(request)
            return Fault("rate_limit", retry_after=0)
        time.sleep(0.05)
        room.release()
        return add() if request.turn < 2 else answer(CHAT)

    played = play(CHAT, script, tasks(16), workers=16, limits=evolve(NO_WAITING, tries=10))
    assert played.result.remaining == ()
    assert 0 < len(refused) < 36


def test_retry_after_holds_for_every_task():
    """The limit is the account's, so no other task walks into it meanwhile."""
    times = []

    def script(request):
        times.append(time.monotonic())
        return Fault("rate_limit", retry_after=0.2) if len(times) == 1 else answer(CHAT)

    played = play(CHAT, script, tasks(2), workers=1, limits=evolve(NO_WAITING, tries=1))
    assert played.result.remaining == ("t0",)
    assert times[1] - times[0] >= 0.2


def test_a_server_that_ignores_the_output_limit_stops_the_run():
    """No reservation can hold against it. What it billed is counted in full."""
    usage = {"prompt_tokens": 100, "completion_tokens": 50_000}
    body = {"choices": [{"message": {"content": "On and on."}}], "usage": usage}
    result = play(CHAT, [Fault(status=200, body=body)]).result
    assert "50,000 output tokens where the limit was 16,384" in result.stopped
    assert result.spent_usd == pytest.approx(0.2501)
