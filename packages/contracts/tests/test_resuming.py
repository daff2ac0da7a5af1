"""A run goes on from its journal, wherever it ended, and repeats only what was in flight."""

import asyncio
import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from attrs import evolve
from talking import (
    ANSWERS,
    CHAT,
    RESPONSES,
    Adder,
    add,
    add_then_answer,
    answer,
    billed,
    make_task,
    on_every_path,
    start,
)

from contracts import RunStopped, Tool, run_tasks
from contracts.simulation import Fault, Reply, StandIn


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "run" / "journal.jsonl"


def eventful(card):
    """A cut-off reply, parallel calls, a nudge, a partial answer and its reminder."""

    def script(request):
        if request.turn == 0:
            return add(2) if request.max_tokens > card.output_budget else Reply(finish="length")
        return [Reply("Hm."), answer(card, {"total": 3}), answer(card)][request.turn - 1]

    return script


def outcome(result):
    record = result.transcripts[0].to_record()
    turns = [
        (turn["kind"], [c["result"] for c in turn.get("calls", ())]) for turn in record["turns"]
    ]
    return record["status"], record["predictions"], turns


@on_every_path
@pytest.mark.slow
def test_a_journal_cut_at_any_line_goes_on(card, journal):
    """Whole or torn, the outcome is the same, and no recorded reply or result is bought again."""
    with StandIn(eventful(card)) as server:
        unbroken = outcome(start(server, card, journal=journal))
        lines = journal.read_bytes().splitlines(keepends=True)
        for count in range(len(lines)):
            kept = b"".join(lines[:count])
            journal.write_bytes(kept + lines[count][: 20 * (count % 2 == 0)])
            adder, before = Adder(), len(server.requests)
            result = start(server, card, [make_task(tool=adder.tool)], journal=journal)
            assert outcome(result) == unbroken
            assert len(server.requests) - before == 5 - kept.count(b'"replied"')
            assert len(adder.asked) == 2 - kept.count(b'"calculated"')
            in_flight = kept.count(b'"sent"') - kept.count(b'"replied"')
            assert len(result.transcripts[0].to_record()["failed_requests"]) == in_flight
            assert start(server, card, journal=journal).spent_usd == pytest.approx(result.spent_usd)
    assert server.rejections == []


@on_every_path
def test_records_are_rebuilt_from_the_journal(card, journal):
    """A second start sends nothing, and hands over the very same record."""
    rebuilt = []
    with StandIn([Fault("drop"), add(2), answer(card)]) as server:
        first = start(server, card, journal=journal)
        start(server, card, journal=journal, on_transcript=rebuilt.append)
    assert [each.to_record() for each in rebuilt] == [first.transcripts[0].to_record()]


def test_each_thing_is_on_disk_before_it_is_acted_on(journal):
    """The server finds its request announced, and the tool finds the reply that called it."""
    seen = []

    def note_last_event():
        seen.append(json.loads(journal.read_bytes().splitlines()[-1])["event"])

    async def tool(arguments):
        return note_last_event() or {}

    def script(request):
        return note_last_event() or add_then_answer(CHAT)(request)

    with StandIn(script) as server:
        task = make_task(tool=Tool("add", "Looks.", {"type": "object"}, tool))
        start(server, CHAT, [task], journal=journal, on_transcript=lambda _: note_last_event())
    assert seen == ["sent", "replied", "sent", "ended"]


@pytest.mark.parametrize("faults", [[Fault()] * 3, [Fault("no_credit")], [Fault("bad_request")]])
def test_a_provider_error_is_taken_up_in_mid_conversation(faults, journal):
    """The paid turn is kept."""
    with StandIn([add(), *faults, answer(CHAT)]) as server:
        assert start(server, CHAT, journal=journal).remaining == ("one",)
        record = start(server, CHAT, journal=journal).transcripts[0].to_record()
    assert (record["status"], record["error"], record["prior_attempts"]) == ("complete", None, [])
    assert len(server.bills) == 2


def test_a_history_that_is_rejected_on_two_starts_is_abandoned(journal):
    """Otherwise the task could never finish."""
    script = [add(), Fault("bad_request"), Fault("bad_request"), answer(CHAT)]
    with StandIn(script) as server:
        start(server, CHAT, journal=journal)
        record = start(server, CHAT, journal=journal).transcripts[0].to_record()
    assert (record["status"], len(record["prior_attempts"])) == ("complete", 1)


@pytest.mark.parametrize("kind", ["refusal", "context_overflow"])
def test_a_verdict_that_came_as_an_error_stands(kind, journal):
    """Starting again buys no second chance."""
    with StandIn([add(), Fault(kind)]) as server:
        first, second = (start(server, CHAT, journal=journal) for _ in range(2))
    assert first == second and second.remaining == ()


def test_a_failed_tool_is_run_again_without_a_new_request(journal):
    """A tool can also stop the run."""

    async def dead(arguments):
        raise RunStopped("The engine is gone.")

    with StandIn([add(), answer(CHAT)]) as server:
        task = make_task(tool=evolve(Adder().tool, run=dead))
        first = start(server, CHAT, [task], journal=journal)
        assert (first.stopped, first.transcripts[0].status) == (
            "The engine is gone.",
            "harness_error",
        )
        assert start(server, CHAT, journal=journal).transcripts[0].predictions == ANSWERS


def test_a_tool_that_dies_with_the_run_is_not_the_models_error(journal):
    """A scheduler signals every process of a job at once, the tool's too."""

    async def interrupted(card):
        stop = asyncio.Event()

        async def killed(arguments):
            stop.set()
            await asyncio.sleep(0)
            await asyncio.sleep(0)
            return {"error": "crash"}

        task = make_task(tool=evolve(Adder().tool, run=killed))
        return await run_tasks(card, [task], budget_usd=5, journal=journal, stop=stop)

    with StandIn([add(), answer(CHAT)]) as server:
        assert asyncio.run(interrupted(server.card(CHAT))).remaining == ("one",)
        start(server, CHAT, journal=journal)
    assert server.requests[-1].results == ({"sum": 3},)


def test_an_expired_response_starts_the_task_again(journal):
    """What the abandoned attempt cost stays spent."""
    with StandIn([add(), Fault("no_credit"), add(), answer(RESPONSES)]) as server:
        first = start(server, RESPONSES, journal=journal)
        server.forget_responses()
        result = start(server, RESPONSES, journal=journal)
    record = result.transcripts[0].to_record()
    (prior,) = record["prior_attempts"]
    assert (record["status"], prior["status"]) == ("complete", "provider_error")
    assert prior["totals"]["cost_usd"] == first.spent_usd > 0
    assert result.spent_usd == pytest.approx(billed(server, RESPONSES))
    assert result.transcripts[0].cost_usd == pytest.approx(result.spent_usd)


def test_a_server_that_always_forgets_does_not_drain_the_budget():
    """A task starts again once in a start, then ends with advice."""
    gone = Fault("bad_request", code="previous_response_not_found")
    with StandIn([add(), gone] * 2) as server:
        (transcript,) = start(server, RESPONSES).transcripts
    assert transcript.status == "provider_error" and "store = false" in transcript.error


@pytest.mark.parametrize("gently", [True, False])
def test_an_interruption(gently, journal):
    """Stopping awaits the reply in flight; cancelling counts it at its worst and asks again."""
    arrived, released = threading.Event(), threading.Event()

    def script(request):
        if request.turn == 1:
            arrived.set()
            released.wait(10)
        return add_then_answer(CHAT, 2)(request)

    async def interrupted(card):
        stop = asyncio.Event()
        run = run_tasks(card, [make_task()], budget_usd=5, journal=journal, stop=stop)
        running = asyncio.create_task(run)
        await asyncio.to_thread(arrived.wait, 10)
        stop.set() if gently else running.cancel()
        await asyncio.sleep(0.01)
        released.set()
        return (await asyncio.gather(running, return_exceptions=True))[0]

    with StandIn(script) as server:
        first = asyncio.run(interrupted(server.card(CHAT)))
        assert len(server.requests) == 2
        record = start(server, CHAT, journal=journal).transcripts[0].to_record()
    assert first.remaining == ("one",) if gently else isinstance(first, asyncio.CancelledError)
    assert (record["status"], len(server.requests)) == ("complete", 3 if gently else 4)
    assert (record["totals"]["unsettled_cost_usd"] > 0) != gently


CHILD = """
import asyncio, resource, sys
from attrs import evolve
from talking import CHAT, make_task
from contracts import run_tasks
url, journal, room = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_FSIZE, (int(room), int(room)))
tasks = [make_task(name) for name in "abcdef"]
run = run_tasks(evolve(CHAT, base_url=url), tasks, budget_usd=5, journal=journal, workers=2)
print(asyncio.run(run).stopped)
"""


def child(server, journal, room):
    command = [sys.executable, "-B", "-c", CHILD, f"{server.url}/v1", journal, str(room)]
    return subprocess.Popen(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, text=True)


def finish(server, journal):
    result = start(server, CHAT, [make_task(name) for name in "abcdef"], journal=journal)
    assert [each.predictions for each in result.transcripts] == [ANSWERS] * 6
    assert result.spent_usd >= billed(server, CHAT) - 1e-9


def test_a_killed_process(journal):
    """SIGKILL frees the lock, and at most the two requests in flight are repeated."""

    def script(request):
        if len(server.requests) >= 5 and process.returncode is None:
            process.kill()
        return add_then_answer(CHAT)(request)

    with StandIn(script) as server:
        process = child(server, journal, 10**9)
        process.communicate()
        assert process.returncode == -signal.SIGKILL
        finish(server, journal)
    assert 12 < len(server.requests) <= 14


def test_a_full_disk(journal):
    """Nothing goes out whose reply has no room, and the run goes on given room."""
    with StandIn(add_then_answer(CHAT)) as server:
        said, _ = child(server, journal, 4000).communicate()
        assert said.startswith(f"Cannot write the journal {journal}: File too large.")
        assert server.requests == []
        finish(server, journal)
    assert len(server.requests) == 12


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyError("bug")])
def test_a_failing_callback_loses_no_reply(error, journal):
    """A record that cannot be written stops the run; any other error is raised at the end."""

    def write_record(transcript):
        raise error

    def script(request):
        return answer(CHAT, delay=0.3 if "Task b" in request.prompt else 0.1)

    tasks = [make_task(name) for name in "abc"]
    with StandIn(script) as server:
        try:
            options = {"workers": 2, "budget_usd": None, "on_transcript": write_record}
            result = start(server, CHAT, tasks, journal=journal, **options)
        except KeyError as raised:
            assert raised is error
        else:
            assert "No space left on device" in result.stopped
        assert len(server.requests) == 2
        assert start(server, CHAT, tasks, journal=journal).remaining == ()
    assert len(server.requests) == 3
