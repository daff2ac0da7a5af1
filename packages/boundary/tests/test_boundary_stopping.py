"""Budgets, faults, kills and refusals to start."""

import asyncio
import errno
import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from attrs import evolve
from boundary_helpers import CARDS, contents, exact, records, run, verified

import boundary
from boundary._evidence import writer
from contracts import ContractsError, ModelCard, Prices
from contracts.simulation import Fault, Reply, StandIn

PRICES = Prices(input=5, output=30)
PRICED = evolve(CARDS["responses"], prices=PRICES)
THREE = boundary.reference_protocol(pairs=3)


def stopped(folder, script, protocol=THREE, *, card=PRICED, **options):
    with StandIn(script) as server, pytest.raises(boundary.RunIncomplete) as caught:
        asyncio.run(boundary.run_protocol(protocol, folder, card=server.card(card), **options))
    assert boundary.verify(folder).status == "incomplete"
    return str(caught.value), server


@pytest.mark.parametrize("api", CARDS)
def test_a_failed_trial_is_recorded_and_never_retried(out, api):
    """Each fault takes one request, a redirect included, and the run goes on to verify."""
    kinds = ["rate_limit", "redirect", "drop", "garbage", "overloaded", "bad_request"]
    _, server = run(out, [Fault(kind) for kind in kinds], THREE, card=CARDS[api])
    assert len(server.requests) == 6
    assert [(row["classification"], row["cost_estimated"]) for row in records(out)] == [
        ("http_error", False),
        ("http_error", False),
        ("transport_error", True),
        ("unreadable", True),
        ("http_error", False),
        ("http_error", False),
    ]
    report = boundary.verify(out)
    assert (report.summary.groups[0].counted, report.lines[-5][:15]) == (0, "LOST_TRIALS=6/6")


def test_a_run_that_loses_every_trial_stops(out):
    message, server = stopped(out, lambda r: Fault("bad_request"), boundary.reference_protocol())
    assert (len(server.requests), "last 10 were all lost" in message) == (10, True)


def test_a_gateway_that_gives_up_is_charged_at_the_worst_case(out):
    """The model may have gone on generating behind it."""
    _, server = stopped(out, lambda r: Fault(status=504, body="Timeout"), budget_usd=0.2)
    assert len(server.requests) == 2
    assert all(row["cost_estimated"] for row in records(out))


def test_a_stated_cost_counts_and_raises_later_reservations(out):
    """At the card's prices all six would fit, and a third at $0.40 would pass the cap."""

    def dear(request):
        usage = {"prompt_tokens": 100, "completion_tokens": 100, "cost": 0.4}
        choice = {"finish_reason": "stop", "message": {"content": ""}}
        return Fault(status=200, body=json.dumps({"choices": [choice], "usage": usage}))

    _, server = stopped(out, dear, card=CARDS["chat"], budget_usd=1)
    assert 0.4 * len(server.requests) <= 1
    assert {row["cost_usd"] for row in records(out)} == {"0.40000000"}


def test_a_price_above_the_list_is_learned_before_requests_go_side_by_side(out):
    """Eight requests at $0.40 would pass the cap."""

    def dear(request):
        usage = {"prompt_tokens": 100, "completion_tokens": 1, "cost": 0.4}
        choice = {"finish_reason": "stop", "message": {"content": ""}}
        return Fault(status=200, body=json.dumps({"choices": [choice], "usage": usage}))

    _, server = stopped(out, dear, card=CARDS["chat"], budget_usd=1, workers=8)
    assert 0.4 * len(server.requests) <= 1


def test_a_stop_keeps_the_replies_in_flight(out):
    """It comes while three requests are unanswered, and no fourth is sent."""

    async def stopping():
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        all_sent = threading.Barrier(3, action=lambda: loop.call_soon_threadsafe(stop.set))

        def script(request):
            all_sent.wait(timeout=10)
            return exact(request)

        with StandIn(script) as server:
            card = server.card(PRICED)
            await boundary.run_protocol(
                THREE, out, card=card, budget_usd=None, workers=3, stop=stop
            )

    with pytest.raises(boundary.RunIncomplete, match=r"after 3 of 6 trials.*asked to stop"):
        asyncio.run(stopping())
    assert boundary.verify(out).lines[-2:] == ("TRIALS_RECORDED=3/6", "ARTIFACT_INCOMPLETE")


def fill_disk(monkeypatch, *, at):
    """From the first write to a file of that name, every write is cut short and fails."""
    store, full = writer._store, []

    def store_until_full(path, data):
        if full or at in path.as_posix():
            full.append(store(path, data[: len(data) // 2]))
            raise OSError(errno.ENOSPC, "No space left on device")
        store(path, data)

    monkeypatch.setattr(writer, "_store", store_until_full)


@pytest.mark.parametrize(
    ("at", "stored", "sent"),
    [
        ("requests/000003", 2, 2),
        ("responses/000003", 2, 3),
        ("receipts/000003", 2, 3),
        ("summary.json", 6, 6),
    ],
)
def test_a_full_disk_stops_the_run(out, monkeypatch, at, stored, sent):
    """Nothing more is bought, and only what is on the disk is reported as stored."""
    fill_disk(monkeypatch, at=at)
    message, server = stopped(out, exact)
    assert re.search(f"after {stored} of 6 trials.*No space left", message)
    assert (boundary.verify(out).summary.trials, len(server.requests)) == (stored, sent)
    assert message.endswith("could not be stored: 3.") == (sent > stored)


def test_no_request_is_sent_without_room_for_its_reply(out, monkeypatch):
    rooms, open_room = [], writer.tempfile.TemporaryFile

    def room_for_two(**place):
        if len(rooms) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        rooms.append(open_room(**place))
        return rooms[-1]

    monkeypatch.setattr(writer.tempfile, "TemporaryFile", room_for_two)
    message, server = stopped(out, exact, workers=4, budget_usd=None)
    assert (len(server.requests), boundary.verify(out).summary.trials) == (2, 2)
    assert "No space left" in message
    assert all(room.closed for room in rooms)


def test_a_disk_that_is_full_at_the_start_leaves_no_folder(out, monkeypatch):
    fill_disk(monkeypatch, at="verify.py")
    with pytest.raises(OSError, match="No space left"):
        run(out, [])
    assert not out.exists()


def test_a_request_that_hangs_is_a_transport_error(out):
    """It may have been billed, so it counts at its worst case."""
    card = evolve(PRICED, timeout_seconds=0.2)
    summary, _ = run(out, lambda r: Fault("hang"), boundary.reference_protocol(pairs=1), card=card)
    assert [row["classification"] for row in records(out)] == ["transport_error"] * 2
    assert float(summary.cost_usd) > 2 * 1000 * PRICES.output / 1e6


@pytest.mark.parametrize("api", CARDS)
@pytest.mark.parametrize("kind", ["bad_key", "no_credit", "unknown_model"])
def test_a_bad_key_or_no_credit_stops_the_run(out, api, kind):
    """That trial is the last, and is recorded."""
    message, server = stopped(out, [Reply(), Fault(kind)], card=CARDS[api])
    assert (len(server.requests), records(out)[-1]["classification"]) == (2, "http_error")
    assert "after 2 of 6 trials" in message


@pytest.mark.parametrize("workers", [1, 8])
@pytest.mark.parametrize("dear", [Reply(output_tokens=1000), Fault("drop")])
def test_the_budget_is_hard(out, workers, dear):
    """Replies at the limit, or lost after billing, never pass the cap; its advice would do."""
    protocol = boundary.reference_protocol(pairs=5)
    message, server = stopped(out, lambda request: dear, protocol, budget_usd=0.2, workers=workers)
    assert 0.05 < sum(bill.cost_usd(PRICES) for bill in server.bills) <= 0.2
    assert len(records(out)) == len(server.requests)
    advised = float(re.search(r"needs a budget of \$(\d+\.\d+)", message)[1])
    again, _ = run(out / "again", lambda request: dear, protocol, card=PRICED, budget_usd=advised)
    assert again.trials == 10


def test_what_a_cheap_reply_did_not_use_is_released(out):
    """A cap with room for one worst case at a time sees a run through, with many workers too."""
    summary, _ = run(out, exact, THREE, card=PRICED, budget_usd=0.11, workers=4)
    assert summary.exact_pairs == 3


def test_replies_out_of_order_keep_the_schedules_chain(out):
    """The first request is answered last, and the evidence verifies."""
    others = threading.Semaphore(0)

    def script(request):
        if request.raw == (out / "requests/000001.json").read_bytes():
            assert all(others.acquire(timeout=20) for _ in range(5))
            return evolve(exact(request), delay=0.1)
        others.release()
        return exact(request)

    summary, _ = run(out, script, THREE, workers=3, budget_usd=None)
    assert (summary.exact_pairs, boundary.verify(out).summary) == (3, summary)


def test_a_killed_run_is_incomplete(out):
    """Killed with its fourth request in flight, it has stored that request and three trials."""
    seen = []

    def script(request):
        seen.append(request)
        if len(seen) == 4:
            child.kill()
        return exact(request)

    program = (
        "import asyncio, sys, boundary, contracts;"
        "card = contracts.ModelCard(name='gpt-5.6-sol', api='responses', base_url=sys.argv[2]);"
        "asyncio.run(boundary.run_protocol(boundary.reference_protocol(), sys.argv[1], card=card))"
    )
    with StandIn(script) as server:
        child = subprocess.Popen([sys.executable, "-c", program, out, f"{server.url}/v1"])
        child.wait(timeout=120)
    assert (out / "requests/000004.json").read_bytes() == seen[3].raw
    assert not (out / "summary.json").exists()
    assert boundary.verify(out).lines[-2:] == ("TRIALS_RECORDED=3/50", "ARTIFACT_INCOMPLETE")


def test_a_run_cut_short_at_any_file_is_incomplete(out, monkeypatch):
    """From the first request to the last rename, no moment looks finished or tampered with."""
    statuses, rename = [], Path.replace

    def check_then_rename(draft, final):
        if (out / "event_chain.jsonl").exists():
            statuses.append(boundary.verify(out).status)
        return rename(draft, final)

    monkeypatch.setattr(Path, "replace", check_then_rename)
    run(out, exact, boundary.reference_protocol(pairs=1))
    assert statuses == ["incomplete"] * 11


@pytest.mark.parametrize("status", [200, 500])
def test_a_response_that_echoes_the_key_is_withheld(out, monkeypatch, status):
    """Its receipt says so, it is never silence, and the folder verifies with a warning."""
    key = "a-key-for-this-test"
    body = json.dumps({"id": key, "status": "completed", "output": []})
    with StandIn(lambda request: Fault(status=status, body=body)) as server:
        monkeypatch.setenv("OPENAI_API_KEY", key)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        asyncio.run(boundary.run_protocol(THREE, out))
    assert not any(key.encode() in data for data in contents(out).values())
    expected = (True, "withheld" if status == 200 else "http_error")
    assert {(row["withheld"], row["classification"]) for row in records(out)} == {expected}
    report = boundary.verify(out)
    assert (report.status, len(report.warnings)) == ("verified", 6)


def test_no_password_or_home_folder_is_stored(out):
    """The replies still count, and two users' models stay two models."""

    def served(model, text=""):
        choice = {"finish_reason": "stop", "message": {"content": text}}
        return Fault(status=200, body=json.dumps({"model": model, "choices": [choice]}))

    error = r"No http://me:hunter2@db/x in C:\Users\Ann Lee\app or file:///Users/ann/app"
    script = [
        served("/home/zoë/m.gguf"),
        served("/home/zoë/m.gguf", "See\n/home/ann/notes."),
        served("/home/ann/m.gguf"),
        Fault(status=500, body=json.dumps({"error": error}).replace("/", r"\/")),
    ]
    summary = verified(out, script, boundary.reference_protocol(pairs=2), card=CARDS["chat"])
    stored = b" ".join(data for name, data in contents(out).items() if name != "verify.py")
    assert not re.search(rb"(?i)hunter2|\bann\b|\blee\b|zo\\u00eb", stored)
    assert (len(summary.served_models), summary.lost) == (2, 2)
    assert all(row["concealed"] for row in records(out))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget_usd": 0.01}, "does not cover one request"),
        ({"budget_usd": float("nan")}, "number of dollars"),
        ({"workers": 0}, "workers"),
        ({"simulate": "perfect"}, "exact, off-by-one"),
        ({"card": ModelCard(name="local", api="chat")}, "No price is known"),
        ({"card": evolve(PRICED, output_budget=500, output_ceiling=500)}, "at most 500"),
        ({"card": evolve(PRICED, model_id="/models/mine.gguf")}, "absolute path"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(out, options, message):
    """No folder is made and no request is sent."""
    with pytest.raises(boundary.BoundaryError, match=message):
        run(out, [], **options)
    assert not out.exists()


def test_a_missing_key_leaves_no_folder(out):
    """So the same command works once the key is set."""
    with pytest.raises(ContractsError, match="OPENAI_API_KEY"):
        asyncio.run(boundary.run_protocol(THREE, out))
    assert not out.exists()


def test_a_path_that_exists_is_refused(evidence, tmp_path):
    """Evidence, an empty folder and a broken link are all left as they are."""
    before = contents(evidence)
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "nothing")
    for path in (evidence, tmp_path / "empty", tmp_path / "link"):
        with pytest.raises(boundary.BoundaryError, match="exists"):
            run(path, [])
    assert contents(evidence) == before


def test_a_model_with_no_price_runs_with_the_budget_off(out):
    """Its cost is unknown, not zero."""
    summary, _ = run(out, exact, THREE, card=ModelCard(name="local", api="chat"), budget_usd=None)
    assert (summary.cost_usd, boundary.verify(out).summary) == (None, summary)
