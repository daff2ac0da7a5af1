"""Which journals are taken up, and which are refused before a cent is spent."""

import shutil
from pathlib import Path

import pytest
from attrs import evolve
from talking import ANSWERS, CHAT, add, add_then_answer, answer, make_task, start

from contracts import ContractsError, Limits, Question, Task, Tool
from contracts.simulation import Fault, StandIn


@pytest.fixture
def server():
    with StandIn(add_then_answer(CHAT)) as server:
        yield server


@pytest.fixture
def journal(server, tmp_path):
    """The journal of one finished task."""
    start(server, CHAT, journal=tmp_path / "journal")
    server.requests.clear()
    return tmp_path / "journal"


def assert_refused(message, server, journal, card=CHAT, tasks=None, **options):
    before = journal.read_bytes()
    with pytest.raises(ContractsError, match=message):
        start(server, card, tasks, journal=journal, **options)
    assert (server.requests, journal.read_bytes()) == ([], before)


def test_a_journal_of_format_1_goes_on(server, tmp_path):
    """The stored file ends with a request in flight. Every later release must take it up."""
    journal = shutil.copy(Path(__file__).with_name("journal_format_1.jsonl"), tmp_path)
    (transcript,) = start(server, CHAT, journal=journal).transcripts
    assert transcript.predictions == ANSWERS
    assert [request.results for request in server.requests] == [({"sum": 3},)]
    assert transcript.to_record()["totals"]["unsettled_cost_usd"] > 0.08


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
        lambda data: data.rstrip(),
        lambda data: data + b"\0" * 100,
    ],
    ids=["crlf", "bom", "blank lines", "no final newline", "zeros after a power cut"],
)
def test_a_resaved_journal_reads_the_same(resave, server, journal):
    """It also stays readable after more is appended."""
    journal.write_bytes(resave(journal.read_bytes()))
    for _ in range(2):
        assert start(server, CHAT, journal=journal).transcripts[0].predictions == ANSWERS
    assert server.requests == []


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.replace(b'"format": 2', b'"format": 3'), "format 3.*Upgrade"),
        (lambda data: data.replace(b'"replied"', b'"repl', 1), "Line 5 .* is damaged"),
        (lambda data: data.replace(b'"cost_usd"', b'"cost"', 1), "Line 5 .* is damaged"),
        (lambda data: data.replace(b'"cost_usd":', b'"cost_usd":-', 1), "Line 5 .* is damaged"),
        (lambda data: data + data.splitlines(keepends=True)[-2], "repeated or out of order"),
        (lambda data: data.decode().encode("utf-16"), "not a journal in UTF-8"),
        (lambda data: b"my notes, with no newline", "not a journal"),
    ],
)
def test_a_damaged_journal_is_refused_and_left_alone(damage, message, server, journal):
    """Guessing would lose track of what was spent."""
    journal.write_bytes(damage(journal.read_bytes()))
    assert_refused(message, server, journal)


@pytest.mark.parametrize(
    "change", [{"model_id": "other"}, {"system": "Hurry."}, {"extra": {"seed": 1}}]
)
def test_another_card_is_refused(change, server, journal):
    """One journal holds one experiment, even if a start asks for other tasks."""
    card = evolve(CHAT, **change)
    assert_refused(f"another {next(iter(change))}", server, journal, card, [make_task("two")])


def test_other_limits_or_questions_are_refused(server, journal):
    """Replies to one question must not be passed off as replies to another."""
    assert_refused("another turns", server, journal, limits=Limits(turns=5))
    for change in ({"prompt": "Add 2 and 2."}, {"notice": ""}, {"tools": ()}):
        assert_refused("another prompt", server, journal, tasks=[make_task(**change)])


def test_a_card_can_be_put_right_before_its_first_reply(tmp_path):
    """A mistyped model id does not spoil the journal."""
    with StandIn([Fault("unknown_model"), answer(CHAT)]) as server:
        start(server, evolve(CHAT, model_id="typo"), journal=tmp_path / "journal")
        for _ in range(2):
            assert start(server, CHAT, journal=tmp_path / "journal").remaining == ()


def test_unpriced_spend_cannot_come_under_a_budget(server, tmp_path):
    """The cap would leave out what was spent before the card had prices."""
    start(server, evolve(CHAT, prices=None), journal=tmp_path / "journal", budget_usd=None)
    server.requests.clear()
    assert_refused("had no price", server, tmp_path / "journal")


def test_a_second_run_on_the_journal_is_refused(tmp_path):
    """Two writers would each spend the whole budget."""

    def script(request):
        with pytest.raises(ContractsError, match="Another run is writing"):
            start(server, CHAT, journal=tmp_path / "journal")
        return add() if request.turn == 0 else answer(CHAT)

    with StandIn(script) as server:
        assert start(server, CHAT, journal=tmp_path / "journal").remaining == ()


def test_a_folder_is_no_journal(server, tmp_path):
    """The message names the path."""
    with pytest.raises(ContractsError, match="Cannot open the journal"):
        start(server, CHAT, journal=tmp_path)


@pytest.mark.parametrize(
    "build",
    [
        lambda: Task("a", " ", [Question("x")]),
        lambda: Task("a", "Well?", []),
        lambda: Task(1, "Well?", [Question("x")]),
        lambda: Task("a", "Well?", [Question("x"), Question("x")]),
        lambda: Tool("two words", "", {}, None),
        lambda: Tool("submit_outputs", "", {}, None),
        lambda: Limits(tries=0),
        lambda: Limits(backoff_seconds=float("nan")),
    ],
)
def test_a_senseless_task_is_refused_when_it_is_made(build):
    """Not by the provider, in the middle of a run."""
    with pytest.raises(ContractsError):
        build()


def test_tasks_need_distinct_ids(server):
    """The journal tells them apart by id."""
    with pytest.raises(ContractsError, match=r"repeated: \['one'\]"):
        start(server, CHAT, [make_task(), make_task()])
