"""Records are rebuilt from a journal with nothing beside it."""

import json
import shutil
from pathlib import Path

import pytest
from attrs import evolve
from talking import (
    ANSWERS,
    CHAT,
    add,
    add_then_answer,
    answer,
    billed,
    make_task,
    on_every_path,
    start,
)

from contracts import Limits, Question, Task, read_journal
from contracts.simulation import Fault, Reply, StandIn

FIRST_RELEASE = Path(__file__).with_name("journal_format_1.jsonl")


@on_every_path
def test_the_rebuilt_record_is_the_one_that_the_run_gave(card, tmp_path):
    """It says itself whose it is, and holds the caller's fields."""
    script = [Fault("drop"), add(2), Reply("Hm."), answer(card, {"total": 3}), answer(card)]
    with StandIn(script) as server:
        result = start(server, card, journal=tmp_path / "j", record_fields={"arm": "mine"})
    journal = read_journal(tmp_path / "j")
    (record,) = [each.to_record() for each in journal.transcripts]
    assert record == result.transcripts[0].to_record()
    assert (record["scenario_id"], record["model"], record["arm"]) == ("one", card.name, "mine")
    assert (journal.spent_usd, journal.budget_usd, journal.starts) == (result.spent_usd, 50, 1)


def test_only_the_line_that_ends_a_task_has_its_record(tmp_path):
    """Readers without this package check records by it."""
    with StandIn(add_then_answer(CHAT)) as server:
        result = start(server, CHAT, journal=tmp_path / "j")
        start(server, CHAT, journal=tmp_path / "j")
    *earlier, last, second_start = map(json.loads, (tmp_path / "j").read_text().splitlines())
    assert not any("record" in line for line in (*earlier, second_start))
    assert (last["event"], last["record"]) == ("ended", result.transcripts[0].to_record())
    assert last["record"]["predictions"] == ANSWERS


def test_reading_changes_nothing(tmp_path):
    """A run may be in the middle of a line. What it has not finished is told apart."""
    with StandIn(add_then_answer(CHAT)) as server:
        start(server, CHAT, journal=tmp_path / "j")
    torn = (tmp_path / "j").read_bytes().partition(b'{"event":"ended"')[0][:-30]
    (tmp_path / "j").write_bytes(torn)
    journal = read_journal(tmp_path / "j")
    assert (journal.transcripts, [each.stands for each in journal.unfinished]) == ((), [False])
    assert (tmp_path / "j").read_bytes() == torn


def test_the_first_releases_journal_needs_its_tasks():
    """A task with another hash is not taken for it, and its cost counts either way."""
    alone, other, given = (
        read_journal(FIRST_RELEASE, tasks=tasks)
        for tasks in ([], [make_task(prompt="Add 2 and 2.")], [make_task()])
    )
    assert (alone.unknown, other.unknown, given.unknown) == (("one",), ("one",), ())
    assert len(given.unfinished[0].to_record()["turns"]) == 1
    assert alone.spent_usd == given.spent_usd > 0


def test_what_the_first_release_wrongly_laid_to_the_model_is_taken_up_again(tmp_path):
    """That release wrote this journal, and all its outcomes stood. Each id says what happened."""
    journal = shutil.copy(FIRST_RELEASE.with_name("journal_format_1_misjudged.jsonl"), tmp_path)
    wrong, right = (
        ["draft", "resources", "policy", "window"],
        ["refusal", "outgrown", "silent", "sound"],
    )
    tasks = [Task(name, name, [Question("total")]) for name in wrong + right]
    card, options = evolve(CHAT, contract="json"), {"journal": journal, "limits": Limits(turns=2)}
    before = read_journal(journal, tasks=tasks)
    assert list(before.reopened) == wrong
    assert [each.task_id for each in before.transcripts if each.stands] == right
    with StandIn(lambda _: answer(card, {"total": 3})) as server:
        first, second = (start(server, card, tasks, **options) for _ in range(2))
    asked = {request.prompt: request.turn for request in server.requests}
    assert (len(server.requests), asked) == (4, dict.fromkeys(wrong, 0) | {"policy": 1})
    records = [each.to_record() for each in second.transcripts]
    assert records == [each.to_record() for each in first.transcripts]
    assert [record["predictions"] for record in records[:4]] == [{"total": 3}] * 4
    assert "draft" in records[0]["prior_attempts"][0]["error"]
    assert second.spent_usd == pytest.approx(before.spent_usd + billed(server, card))
    assert read_journal(journal, tasks=tasks).reopened == {}


def test_a_task_whose_record_could_not_be_written_is_not_done(tmp_path):
    """The next start hands it over again, and sends nothing."""

    def full_disk(_):
        raise OSError(28, "No space left on device")

    with StandIn([answer(CHAT)]) as server:
        first = start(server, CHAT, journal=tmp_path / "j", on_transcript=full_disk)
        assert (first.transcripts, first.remaining) == ((), ("one",))
        assert start(server, CHAT, journal=tmp_path / "j").remaining == ()
