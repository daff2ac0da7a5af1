"""An answer's optional lines are kept, and change nothing else."""

import json

from talking import CHAT, make_task, on_every_api, play, saying

from contracts import Question

TASK = make_task(questions=[Question("total", lines={"first": "The first number", "second": ""})])


def entry(card, value=3, **fields):
    given = {"value": value, "explanation": f"value = {value}", **fields}
    return saying(card, json.dumps({"outputs": {"total": given}}))


@on_every_api
def test_lines_are_kept_if_they_are_asked_for_and_numbers(card):
    """A wrong or a missing one costs no reminder."""
    played = play(card, [entry(card, lines={"first": "$1", "second": "two", "third": 3})], [TASK])
    assert (played.status, played.record["lines"]) == ("complete", {"total": {"first": 1}})
    assert play(card, [entry(card)], [TASK]).record["lines"] == {}


def test_the_schema_offers_lines_and_requires_none():
    """A task without lines has none in its record."""
    played = play(CHAT, [entry(CHAT)], [TASK])
    schema = played.requests[0].schemas["submit_outputs"]["properties"]["outputs"]["properties"]
    assert schema["total"]["required"] == ["value", "explanation"]
    assert "required" not in schema["total"]["properties"]["lines"]
    plain = make_task(questions=[Question("total")])
    assert "lines" not in play(CHAT, [entry(CHAT, lines={"first": 1})], [plain]).record


def test_lines_belong_to_the_value_that_stands():
    """Those of a value that the model has replaced are left out."""
    script = [entry(CHAT, 4, explanation="", lines={"first": 2}), entry(CHAT)]
    record = play(CHAT, script, [TASK]).record
    assert (record["predictions"], record["lines"]) == ({"total": 3}, {})
