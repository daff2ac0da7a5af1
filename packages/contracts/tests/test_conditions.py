"""An answer tool that is only offered, and outputs that are asked a few at a time."""

import json

import pytest
from attrs import evolve
from talking import (
    ANSWERS,
    CHAT,
    add,
    answer,
    billed,
    make_task,
    on_every_api,
    on_every_path,
    outputs,
    play,
    start,
)

from contracts import (
    CardError,
    ContractsError,
    Question,
    Task,
    parts_of,
    preview,
    read_journal,
)
from contracts.simulation import Fault, Reply, StandIn

VALUES = {"a": 1, "b": 2, "c": 3, "d": 4, "e": 5}
LISTED = "".join(f"- {key}: what {key} is\n" for key in VALUES)


def offered(card):
    return evolve(card, contract="tool", tool_choice="auto")


def in_twos(card):
    return evolve(card, outputs_at_a_time=2)


def five(name="one", **changes):
    prompt = f"Task {name}.\n\nOutputs:\n{LISTED}\nBe brief."
    return make_task(name, prompt=prompt, questions=map(Question, VALUES), **changes)


def asked(request):
    return [key for key in VALUES if f"- {key}:" in request.prompt]


def answering(card):
    def script(request):
        own = {key: VALUES[key] for key in asked(request)}
        return add() if request.turn == 0 else answer(card, own)

    return script


def choice(body):
    given = body.get("tool_choice") or body["toolConfig"]["functionCallingConfig"]["mode"]
    return (given if isinstance(given, str) else given["type"]).lower()


@on_every_api
@pytest.mark.parametrize("tools", [True, False])
def test_an_offered_tool_is_never_forced(card, tools):
    """Not at first, not after words alone, and not after a reminder."""
    card = offered(card)
    script = [Reply("Let me think."), answer(card, {"total": 3}), answer(card, {"is_odd": 1})]
    played = play(card, script, [make_task() if tools else make_task(tools=[])])

    assert [choice(request.body) for request in played.requests] == ["auto"] * 3
    assert all("submit_outputs" in request.tools for request in played.requests)
    assert (played.status, played.record["predictions"]) == ("complete", ANSWERS)
    assert [turn["kind"] for turn in played.record["turns"]] == ["open", "open", "repair"]


@on_every_api
def test_an_answer_in_the_text_counts_and_the_last_word_wins(card):
    card = offered(card)
    draft = outputs({"total": 9, "is_odd": 0})
    assert play(card, [Reply(outputs(ANSWERS))]).record["predictions"] == ANSWERS
    assert play(card, [evolve(answer(card), text=draft)]).record["predictions"] == ANSWERS


def test_a_draft_that_is_cut_off_is_no_answer():
    card = offered(evolve(CHAT, output_budget=100, output_ceiling=100))
    played = play(card, [Reply(f"Perhaps {outputs(ANSWERS)} but wait " + "hmm " * 900)])
    assert (played.status, played.record["predictions"]) == ("truncated", None)


@pytest.mark.parametrize(
    "fields",
    [{"tool_choice": "auto", "contract": "json"}, {"tool_choice": "any"}, {"outputs_at_a_time": 0}],
)
def test_a_setting_that_means_nothing_is_refused(fields):
    with pytest.raises(CardError, match=next(iter(fields))):
        evolve(CHAT, **fields)


@on_every_path
def test_the_parts_make_one_record(card):
    """Each is a new conversation that is asked only its outputs, and all are billed once."""
    card = in_twos(card)
    played = play(card, answering(card), [five()])
    record = played.record

    openings = [asked(request) for request in played.requests if request.turn == 0]
    assert openings == [part["variables"] for part in record["parts"]]
    assert openings == [["a", "b"], ["c", "d"], ["e"]]
    assert "what a is" not in json.dumps(played.requests[-1].body)
    assert (record["status"], record["predictions"]) == ("complete", VALUES)
    assert [turn["index"] for turn in record["turns"]] == [*range(6)]
    assert sum(part["messages"] for part in record["parts"]) == len(record["messages"])
    assert record["totals"]["cost_usd"] == pytest.approx(billed(played.server, card))


def test_an_answer_to_another_parts_output_is_not_read():
    card = in_twos(CHAT)
    wrong = dict.fromkeys(VALUES, 99)

    def script(request):
        return answer(card, wrong | {key: VALUES[key] for key in asked(request)})

    assert play(card, script, [five()]).record["predictions"] == VALUES


@on_every_api
@pytest.mark.parametrize("refusal", [Reply(finish="refusal"), Fault("deepseek_filter")])
@pytest.mark.parametrize("key", ["a", "e"])
def test_a_refused_part_costs_only_its_own_outputs(card, refusal, key, tmp_path):
    card, journal = in_twos(card), tmp_path / "journal"
    with StandIn(lambda r: refusal if key in asked(r) else answering(card)(r)) as server:
        (transcript,) = start(server, card, [five()], journal=journal).transcripts

    assert transcript.status == "refused"
    assert set(VALUES) - set(transcript.predictions) == ({"a", "b"} if key == "a" else {"e"})
    assert read_journal(journal).transcripts[0].to_record() == transcript.to_record()


@on_every_path
def test_a_stopped_run_goes_on_in_the_part_where_it_stopped(card, tmp_path):
    """A fault of the server's in one part scores nothing, and buys no earlier part again."""
    card, journal = in_twos(card), tmp_path / "journal"
    faults = [Fault("bad_request")] * 2

    def script(request):
        return faults.pop() if faults and "c" in asked(request) else answering(card)(request)

    with StandIn(script) as server:
        for _ in range(2):
            assert start(server, card, [five()], journal=journal).remaining == ("one",)
        (transcript,) = start(server, card, [five()], journal=journal).transcripts

    assert (transcript.status, transcript.predictions) == ("complete", VALUES)
    assert sum("a" in asked(request) for request in server.requests) == 2


def test_the_cap_holds_over_parts(tmp_path):
    card, journal = evolve(CHAT, outputs_at_a_time=1, output_ceiling=16_384), tmp_path / "journal"

    def script(request):
        return evolve(answering(card)(request), reasoning_tokens=15_000)

    with StandIn(script) as server:
        first = start(server, card, [five()], journal=journal, budget_usd=0.4)
        assert billed(server, card) <= 0.4
        assert not first.transcripts[0].stands
        second = start(server, card, [five()], journal=journal)

    assert (second.transcripts[0].predictions, len(server.requests)) == (VALUES, 10)


@pytest.mark.parametrize("change", [offered, in_twos])
@pytest.mark.parametrize("order", [1, -1])
def test_a_condition_cannot_change_in_a_paid_run(change, order, tmp_path):
    first, second = [CHAT, change(CHAT)][::order]
    with StandIn(answering(CHAT)) as server:
        start(server, first, [five()], journal=tmp_path / "journal")
        with pytest.raises(ContractsError, match=r"another (tool_choice|outputs_at_a_time)"):
            start(server, second, [five(), five("two")], journal=tmp_path / "journal")


def test_a_preview_prices_every_part():
    whole, split = (preview(card, [five()]) for card in (CHAT, in_twos(CHAT)))
    assert split.likely_usd == pytest.approx(3 * whole.likely_usd, rel=0.05)
    assert b"what b is" in split.bodies["one"]
    assert b"what c is" not in split.bodies["one"]


def test_only_the_list_and_its_example_are_cut():
    """A fact that is named like an output stays."""
    example = 'Like {"outputs": {"%s": 1}}'
    task = Task("t", f"- a: $5\n\n{LISTED}\n{example % 'a'}", map(Question, VALUES))
    *_, last = parts_of(in_twos(CHAT), task)
    assert last.prompt == f"- a: $5\n\n- e: what e is\n\n{example % 'e'}"


def test_a_prompt_with_no_list_is_told_which_outputs_to_give():
    *_, last = parts_of(in_twos(CHAT), Task("t", "Give them all.", map(Question, VALUES)))
    assert last.prompt.startswith("Give them all.\n\nGive only these outputs")
    assert last.prompt.endswith(": e.")
