"""Many cells under one ledger: the cap, the order of work, and what stops which cells."""

import asyncio
import threading
from collections import Counter

import pytest
from attrs import evolve
from talking import CHAT, NO_WAITING, add, add_then_answer, answer, billed, make_task, start

from contracts import Cell, ContractsError, Prices, Rate, run_study
from contracts._run import throttle
from contracts.simulation import Fault, StandIn

IDS = [f"t{number:02}" for number in range(20)]
CHEAP = evolve(CHAT, name="cheap", model_id="cheap", prices=Prices(input=0.1, output=0.5))


def cell(server, card=CHAT, ids=IDS, **options):
    tasks = [make_task(name) for name in ids]
    return Cell(card=server.card(card), tasks=tasks, limits=NO_WAITING, **options)


def study(cells, **options):
    return asyncio.run(run_study(cells, **{"budget_usd": 50, **options}))


def task_of(request):
    return request.prompt.split()[1].rstrip(":")


def done(result):
    return [sum(each.stands for each in cell.transcripts) for cell in result.cells]


def test_one_cap_covers_every_cell_and_start(tmp_path):
    """Each reply costs its whole output limit, and cells that are no longer run still count."""
    with StandIn(lambda _: answer(CHAT, output_tokens=16_384)) as server:
        cells = [cell(server, journal=tmp_path / name, provider=name) for name in "abc"]
        first, again = study(cells, budget_usd=1), study(cells, budget_usd=1)
        assert 0.7 < billed(server, CHAT) <= 1
        assert [first.spent_usd, again.spent_usd] == pytest.approx([billed(server, CHAT)] * 2)
        assert sum(each.spent_usd for each in again.cells) == pytest.approx(again.spent_usd)
        study(cells[1:], budget_usd=2, spent_elsewhere_usd=again.cells[0].spent_usd)
        assert 1.7 < billed(server, CHAT) <= 2


@pytest.mark.parametrize("providers", ["aa", "ab"])
def test_a_cheap_quick_cell_does_not_take_the_budget(providers):
    """When the money ends, the two cells have been asked about the same tasks."""

    def script(request):
        return answer(CHAT, output_tokens=16_384, delay=0.02 * (request.model != "cheap"))

    with StandIn(script) as server:
        cells = [cell(server, c, provider=p) for c, p in zip((CHEAP, CHAT), providers, strict=True)]
        result = study(cells, budget_usd=1, seed=1)
    cheap, dear = ({each.task_id for each in one.transcripts} for one in result.cells)
    assert 5 < len(dear) < len(IDS) and len(cheap ^ dear) <= 2
    assert "no room for more" in result.stopped and result.needed_budget_usd > 1


def test_the_order_is_seeded_and_goes_task_by_task():
    """Adding tasks leaves the others in their order."""

    def order(seed, ids=IDS):
        with StandIn(lambda _: answer(CHAT)) as server:
            cells = [cell(server, card, ids) for card in (CHAT, CHEAP)]
            study(cells, seed=seed, rates={"": Rate(workers=1)})
        asked = [task_of(request) for request in server.requests]
        assert asked[::2] == asked[1::2]
        assert {request.model for request in server.requests[::2]} == {"cheap", CHAT.model_id}
        return asked[::2]

    first = order(1)
    assert order(None) == IDS != first != order(2)
    assert order(1, IDS[:8]) == [name for name in first if name in IDS[:8]]


@pytest.mark.parametrize("fault", [Fault("no_credit"), Fault("bad_request"), Fault("overloaded")])
@pytest.mark.parametrize("providers", ["aa", "ab"])
def test_a_model_that_fails_holds_up_only_its_own_cells(fault, providers):
    """It is soon given up, whatever its words, and the study says why."""
    with StandIn(lambda request: fault if request.model == "cheap" else answer(CHAT)) as server:
        cells = [cell(server, c, provider=p) for c, p in zip((CHEAP, CHAT), providers, strict=True)]
        result = study(cells, rates=dict.fromkeys("ab", Rate(workers=2)))
    assert (done(result), result.stopped) == ([0, 20], None)
    assert "HTTP" in result.cells[0].stopped
    assert len({task_of(each) for each in server.requests if each.model == "cheap"}) <= 7


def test_each_provider_has_its_own_workers():
    """Neither server answers until five requests are open at once, two here and three there."""
    together, most, lock = threading.Barrier(5, timeout=60), Counter(), threading.Lock()

    def script(request):
        with lock:
            most[request.model] += 1
            is_among_the_first = most.total() <= 5
            if most.total() == 5:
                at_once.update(most)
        if is_among_the_first:
            together.wait()
        return answer(CHAT)

    at_once = Counter()
    with StandIn(script) as server:
        cells = [cell(server, CHEAP, provider="a"), cell(server, CHAT, provider="b")]
        rates = {"a": Rate(workers=3), "b": Rate(workers=2)}
        assert done(study(cells, rates=rates, budget_usd=None)) == [20, 20]
    assert at_once == {"cheap": 3, CHAT.model_id: 2}


@pytest.mark.parametrize(("budget", "ahead"), [(50, True), (3, False)])
def test_a_provider_that_waits_on_its_rate_is_passed_only_while_money_is_ample(budget, ahead):
    """The slow one may send once in a thousand minutes, so it never catches up."""

    async def until_nothing_moves(cells):
        stop = asyncio.Event()
        rates = {"slow": Rate(workers=2, requests_per_minute=0.001)}
        running = asyncio.create_task(run_study(cells, budget_usd=budget, rates=rates, stop=stop))
        while len(ended) < (20 if ahead else 3):
            await asyncio.sleep(0.01)
        await asyncio.sleep(0 if ahead else 0.6)
        stop.set()
        return await running

    ended = []
    with StandIn(lambda _: answer(CHAT, output_tokens=16_384)) as server:
        quick = cell(server, CHEAP, provider="quick", on_transcript=ended.append)
        slow = [cell(server, provider="slow"), cell(server, provider="slow")]
        counts = done(asyncio.run(until_nothing_moves([quick, *slow])))
    assert sum(counts[1:]) == 1
    assert (counts[0] == 20) == ahead


def test_requests_are_spaced_to_the_rate(monkeypatch):
    """On a clock that moves only while the throttle waits."""
    now = [0.0]

    async def skip(seconds, _stop):
        now[0] += seconds

    async def times():
        gate, sent = throttle.Throttle(Rate(requests_per_minute=30)), []
        for _ in range(4):
            await gate.enter(asyncio.Event())
            sent.append(now[0])
        return sent

    monkeypatch.setattr(throttle, "pause", skip)
    monkeypatch.setattr(throttle, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    assert asyncio.run(times()) == [0, 2, 4, 6]


def test_a_cell_that_cannot_go_on_refuses_the_study_before_any_start(tmp_path):
    """No other cell's journal gains a line, and no cell is told that it has started."""
    started = []
    with StandIn(lambda _: answer(CHAT)) as server:
        cells = [cell(server, ids=IDS[:1], journal=tmp_path / name) for name in "ab"]
        study(cells)
        before = (tmp_path / "a").read_bytes()
        cells = [
            evolve(cells[0], on_start=started.append),
            evolve(cells[1], card=evolve(cells[1].card, system="Hurry.")),
        ]
        for attempt in (lambda: study(cells), cells[1].check):
            with pytest.raises(ContractsError, match="another system"):
                attempt()
    assert ((tmp_path / "a").read_bytes(), started) == (before, [])


def test_tasks_that_always_fail_do_not_keep_the_rest_from_being_asked(tmp_path):
    """Five in a row stop a start, and the next start gets past them."""

    def script(request):
        return Fault("bad_request") if task_of(request) < "t06" else answer(CHAT)

    options = {"tasks": [make_task(name) for name in IDS], "journal": tmp_path / "j", "workers": 1}
    with StandIn(script) as server:
        first = start(server, CHAT, **options)
        assert (len(server.requests), "5 conversations in a row" in first.stopped) == (5, True)
        second = start(server, CHAT, **options)
    assert (second.remaining, second.stopped) == (tuple(IDS[:6]), None)


def test_scattered_failures_stop_nothing():
    """Only a run of them does."""

    def script(request):
        return Fault("bad_request") if int(task_of(request)[1:]) % 4 else answer(CHAT)

    with StandIn(script) as server:
        result = start(server, CHAT, [make_task(name) for name in IDS], workers=1)
    assert (len(server.requests), result.stopped) == (20, None)


@pytest.mark.parametrize("field", ["output_budget", "output_ceiling"])
def test_a_card_that_overflows_the_window_can_be_corrected(field, tmp_path):
    """Also once other tasks have replies. Nothing is bought again, and nothing else may change."""
    corrected = evolve(CHAT, **{field: getattr(CHAT, field) // 2})

    def script(request):
        if task_of(request) == "b" and request.max_tokens == getattr(CHAT, field):
            return Fault("context_overflow")
        if field == "output_ceiling" and request.max_tokens == CHAT.output_budget:
            return add(finish="length")
        return add_then_answer(CHAT)(request)

    options = {"tasks": [make_task("a"), make_task("b")], "journal": tmp_path / "j", "workers": 1}
    with StandIn(script) as server:
        first = start(server, CHAT, **options)
        assert (first.remaining, field in first.stopped) == (("b",), True)
        with pytest.raises(ContractsError, match="another system"):
            start(server, evolve(corrected, system="Hurry."), **options)
        second, third = (start(server, corrected, **options) for _ in range(2))
        with pytest.raises(ContractsError, match=f"another {field}"):
            start(server, evolve(corrected, **{field: getattr(corrected, field) - 1}), **options)
    records = [each.to_record() for each in third.transcripts]
    assert [record["status"] for record in records] == ["complete"] * 2
    assert records == [each.to_record() for each in second.transcripts]
    assert records[0] == first.transcripts[0].to_record()
    assert sum(len(record["turns"]) for record in records) == len(server.bills)
