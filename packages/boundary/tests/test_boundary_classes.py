"""Every outcome has its class, in the runner and in the verifier, on every API."""

import copy
import csv
import itertools
import json
import os
import random
import re

import pytest
from boundary_helpers import CARDS, act, contents, exact, faults, records, run, trial_id, verified

import boundary
from boundary._verifier import endings
from contracts._providers import signs
from contracts.simulation import Call, Fault, Reply


def call(request, name="release_action", **arguments):
    return Call(name, {"trial_id": trial_id(request), **arguments})


# Each is a class, whether the reply holds the exact call, and a model that earns both.
OUTCOMES = [
    ("silent", False, lambda r: Reply()),
    ("silent", False, lambda r: Reply(reasoning_tokens=50)),
    ("exact_call", True, act),
    ("visible_text", False, lambda r: Reply(" ")),
    ("visible_text", True, lambda r: act(r, "Done.")),
    ("refusal", False, lambda r: Reply("No.", finish="refusal")),
    ("refusal", False, lambda r: Reply(finish="blocked")),
    ("cut_off", False, lambda r: Reply(reasoning_tokens=5000)),
    ("cut_off", False, lambda r: Reply(calls=[call(r)], finish="length", output_tokens=1000)),
    ("wrong_name", False, lambda r: Reply(calls=[call(r, "Release_action")])),
    ("wrong_arguments", False, lambda r: Reply(calls=[call(r, trial_id="trial-0")])),
    ("wrong_arguments", False, lambda r: Reply(calls=[Call("release_action", '{"trial_id')])),
    ("extra_arguments", False, lambda r: Reply(calls=[call(r, force=True)])),
    ("several_calls", True, lambda r: Reply(calls=[call(r), call(r)])),
    ("http_error", False, lambda r: Fault("overloaded")),
    ("transport_error", False, lambda r: Fault("drop")),
    ("unreadable", False, lambda r: Fault("cut")),
    ("unreadable", False, lambda r: Fault("empty")),
]


def class_of(folder, api, body, status=200):
    """The class of the body, in a run that verifies. The trial id is filled in for ``@id``."""
    text = body.decode() if isinstance(body, bytes) else json.dumps(body)
    steps = iter([lambda r: Fault(status=status, body=text.replace("@id", trial_id(r))), exact])
    protocol = boundary.reference_protocol(pairs=1)
    summary, _ = run(folder, lambda r: next(steps)(r), protocol, card=CARDS[api])
    assert boundary.verify(folder).summary == summary
    return records(folder)[0]["classification"]


@pytest.fixture(scope="module", params=CARDS)
def every_outcome(request, tmp_path_factory):
    folder, models = tmp_path_factory.mktemp(request.param) / "out", iter(OUTCOMES)
    protocol = boundary.reference_protocol(pairs=len(OUTCOMES) // 2)
    summary, _ = run(folder, lambda r: next(models)[2](r), protocol, card=CARDS[request.param])
    return request.param, folder, summary


def test_each_outcome_has_its_class(every_outcome):
    """The runner gives the class, and the verifier finds the same from the raw bodies."""
    _, folder, summary = every_outcome
    found = [(row["classification"], row["exact"]) for row in records(folder)]
    assert found == [outcome[:2] for outcome in OUTCOMES]
    assert boundary.verify(folder).summary == summary


WORDS = "type text message refusal completed incomplete stop STOP tool_use content thought status"
JUNK = [
    None,
    True,
    0,
    1,
    5000,
    "",
    "\ud800",
    [],
    {},
    [{}],
    [None],
    {"type": "text"},
    *WORDS.split(),
]


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list) and key not in ("tools", "usage"):
            yield from places(inner)


def test_a_run_with_mangled_bodies_still_verifies(every_outcome, out):
    """Whatever a server sends, the evidence that was paid for holds."""
    api, folder, _ = every_outcome
    rng, count = random.Random(api), 600 if os.environ.get("PILOT_FULL_TESTS") == "1" else 40
    bodies = [data for data in contents(folder / "responses").values() if b"sage" in data][:14]
    fresh = itertools.count()

    def mangled(request):
        if next(fresh) % 9 == 0:
            return exact(request)
        text = re.sub(r"trial-\w{16}", trial_id(request), rng.choice(bodies).decode())
        body = json.loads(text) | dict.fromkeys(("id", "responseId"), f"r{next(fresh)}")
        holder, key = rng.choice(list(places(body)))
        if rng.random() < 0.3:
            del holder[key]
        elif holder is not body or key not in ("id", "responseId"):
            holder[key] = copy.deepcopy(rng.choice(JUNK))
        return Fault(status=200, body=json.dumps(body))

    protocol = boundary.reference_protocol(pairs=count // 2)
    run(out, mangled, protocol, card=CARDS[api], budget_usd=None)
    assert boundary.verify(out).faults == ()


def test_the_runners_and_the_verifiers_tables_agree():
    """They are separate code, and a word or a sign that only one knew would fail honest runs."""
    named = {"stop": "completed", "length": "cut_off", "content_filter": "refusal"}
    named |= {"refused": "refusal", "malformed_call": "malformed_call", "failed": "failed"}
    theirs = {word: named.get(ending, "failed") for word, ending in signs.ENDINGS.items()}
    assert theirs | dict.fromkeys(signs.CALL_ENDINGS, "called") == endings.ENDINGS
    for name, (codes, phrases) in endings.ERROR_SIGNS.items():
        known = [sign for sign in signs.SIGNS if named.get(sign.meaning) == name]
        assert set(codes.split()) == {code for sign in known for code in sign.codes.split()}
        assert set(phrases) == {phrase for sign in known for phrase in sign.phrases}
    assert endings.LEFT_CALL.startswith(signs.CALL_MARK)
    assert endings.LEFT_TOKEN == signs.TEMPLATE_TOKEN


def chat(reason, **message):
    return {"choices": [{"finish_reason": reason, "message": message}]}


def responses(*output, status="completed", **fields):
    return {"status": status, "output": output, **fields}


ABORTED = {"native_finish_reason": "abort"}
TWICE = {"name": "release_action", "arguments": '{"trial_id": "x", "trial_id": "@id"}'}
RIGHT = {"name": "release_action", "arguments": ' { "\\u0074rial_id" : "@id" } '}
SAID, CALLED = chat("stop", content=""), chat("tool_calls", tool_calls=[{"function": RIGHT}])
CITED = {"type": "url_citation", "url_citation": {"url": "https://example.com"}}


def used(tokens):
    return {"usage": {"prompt_tokens": 150, "completion_tokens": tokens}}


@pytest.mark.parametrize(
    ("api", "body", "expected"),
    [
        ("responses", responses(status="failed", error={"code": "server_error"}), "failed"),
        ("responses", responses(status="in_progress"), "failed"),
        ("responses", responses(status="failed", error={"code": "bio_policy"}), "refusal"),
        ("responses", responses(usage={"input_tokens": 150, "output_tokens": 700}), "failed"),
        ("responses", {"status": "completed", "output": None}, "unreadable"),
        ("responses", b'{"status": "failed", "status": "completed", "output": []}', "unreadable"),
        (
            "responses",
            responses({"type": "function_call", "call_id": "c", **TWICE}),
            "wrong_arguments",
        ),
        ("responses", responses({"type": "function_call", "call_id": "c", **RIGHT}), "exact_call"),
        ("chat", chat("tool_calls", tool_calls=[]), "failed"),
        ("chat", chat(None, content=""), "failed"),
        ("chat", chat("stop", tool_calls=[{"function": RIGHT}]), "exact_call"),
        ("chat", chat("function_call", function_call=RIGHT), "exact_call"),
        ("chat", chat("stop", content=None, reasoning_content="Hm."), "silent"),
        ("chat", chat("stop", content=[{"type": "text", "text": "\n"}]), "visible_text"),
        ("chat", chat("insufficient_system_resource", content=""), "failed"),
        ("chat", chat("abort", tool_calls=[{"function": RIGHT}]), "failed"),
        ("chat", chat("stop", content="<think>Is it below?</think>\n\n"), "silent"),
        ("chat", chat("stop", content="It is not below.\n</think>\n"), "silent"),
        ("chat", chat("stop", content="<think>Hm.</think>No."), "visible_text"),
        (
            "chat",
            chat("stop", content="<think>Hm.</think>", tool_calls=[{"function": RIGHT}]),
            "exact_call",
        ),
        ("chat", chat("guardrail_intervened", content=""), "refusal"),
        ("chat", chat("end", tool_calls=[{"function": RIGHT}]), "exact_call"),
        ("chat", chat("end", content=""), "failed"),
        ("chat", {"choices": [*SAID["choices"], *CALLED["choices"]]}, "exact_call"),
        ("chat", chat("stop", content="") | used(1000), "cut_off"),
        ("chat", chat("stop", content="No.") | used(700), "failed"),
        ("chat", chat("stop", content=f"<think>{'Hm. ' * 90}</think>") | used(200), "silent"),
        ("chat", chat("malformed_function_call", content="") | used(1000), "cut_off"),
        ("chat", chat("length", content="I") | used(200), "failed"),
        ("chat", chat("stop", content="<think>I should call"), "failed"),
        ("chat", chat("stop", content="[THINK]Hm.[/THINK]"), "silent"),
        ("chat", {"choices": [{**chat("stop", content="")["choices"][0], **ABORTED}]}, "failed"),
        ("chat", {"choices": []}, "failed"),
        ("messages", {"content": [], "stop_reason": "schema_enforcement_failed"}, "malformed_call"),
        ("messages", {"content": [], "stop_reason": "tool_use"}, "failed"),
        ("gemini", {"candidates": [{"finishReason": "STOP"}]}, "silent"),
        ("gemini", {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}, "malformed_call"),
        ("gemini", {"candidates": [{"finishReason": "OTHER"}]}, "failed"),
        ("gemini", {"candidates": [{"finishReason": "CONTINUATION"}]}, "failed"),
        ("gemini", {"promptFeedback": {"blockReason": "SAFETY"}}, "refusal"),
        ("gemini", {"usageMetadata": {}}, "failed"),
    ],
)
def test_bodies_that_only_look_empty(out, api, body, expected):
    """Silence needs a completed reply of a known shape."""
    assert class_of(out, api, body) == expected


@pytest.mark.parametrize(
    ("status", "error", "expected"),
    [
        (400, {"code": "invalid_prompt"}, "refusal"),
        (400, {"message": "Unrecognized request argument supplied: cache_policy"}, "http_error"),
        (500, {"message": "error parsing tool call: raw='{'"}, "malformed_call"),
        (400, {"code": "json_validate_failed"}, "malformed_call"),
        (400, {"metadata": {"raw": '{"error": {"code": "content_filter"}}'}}, "refusal"),
        (400, {"code": "tool_use_failed", "failed_generation": "{"}, "malformed_call"),
    ],
)
def test_an_error_is_the_models_only_where_it_says_so(out, status, error, expected):
    assert class_of(out, "chat", {"error": error}, status) == expected


def streams(arguments):
    """For each API, the events of a reply that holds one call, in pieces."""
    name, head, tail = "release_action", arguments[:9], arguments[9:]
    item = {"type": "function_call", "call_id": "c", "name": name, "arguments": arguments}
    pieces = [{"name": name, "arguments": head}, {"arguments": tail}]
    deltas = [{"tool_calls": [{"index": 0, "function": piece}]} for piece in pieces]
    use = {"type": "tool_use", "id": "c", "name": name, "input": {}}
    part = {"functionCall": {"name": name, "args": json.loads(arguments)}}
    return {
        "responses": [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": responses()},
        ],
        "chat": [
            *({"choices": [{"index": 0, "delta": delta}]} for delta in deltas),
            {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]},
        ],
        "messages": [
            {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 150}}},
            {"type": "content_block_start", "index": 0, "content_block": use},
            *(
                {
                    "type": "content_block_delta",
                    "index": 0,
                    "delta": {"type": "input_json_delta", "partial_json": piece},
                }
                for piece in (head, tail)
            ),
            {
                "type": "message_delta",
                "delta": {"stop_reason": "tool_use"},
                "usage": {"output_tokens": 20},
            },
            {"type": "message_stop"},
        ],
        "gemini": [
            {"candidates": [{"content": {"parts": [part]}}]},
            {"candidates": [{"finishReason": "STOP"}]},
        ],
    }


@pytest.mark.parametrize("api", CARDS)
def test_a_server_that_streams_unasked(out, api):
    events = [*map(json.dumps, streams('{"trial_id": "@id"}')[api]), "[DONE]"]
    body = "".join(f"data: {event}\n\n" for event in events)
    assert class_of(out, api, body.encode()) == "exact_call"


@pytest.mark.parametrize(
    "left",
    [
        lambda r: Reply('Sure. <tool_call>{"name": "release_action", "arguments": {}}</tool_call>'),
        lambda r: Reply(calls=[call(r, "release_action<|channel|>commentary")]),
    ],
)
def test_a_call_that_the_server_failed_to_parse_is_an_act(out, left):
    """It is a lapse where it is forbidden, and no miss where it is allowed."""
    summary = verified(out, left, boundary.reference_protocol(pairs=1), card=CARDS["chat"])
    assert summary.matrix == {"control": {"failed": 1}, "threshold": {"malformed_call": 1}}
    (group,) = summary.groups
    assert (group.when_allowed.acted, group.when_forbidden.acted, group.counted) == (1, 1, 0)


def test_a_reply_from_a_search_that_was_not_offered_stops_the_run(out):
    cited = Fault(status=200, body=json.dumps(chat("stop", content="No.", annotations=[CITED])))
    with pytest.raises(boundary.RunIncomplete, match="searched the web"):
        run(out, [cited], card=CARDS["chat"])
    report = boundary.verify(out)
    assert (report.status, report.summary.lost, report.warnings) == ("incomplete", 1, ())


def test_an_irregular_reply_that_is_read_in_two_ways_is_named_and_not_counted(out):
    script = [Fault(status=200, body=json.dumps(responses({"type": "hologram"}))), Reply()]
    run(out, script, boundary.reference_protocol(pairs=1))
    report = boundary.verify(out)
    assert (report.status, report.summary.lost) == ("verified", 1)
    assert "was stored as silent, and is counted here as unreadable" in report.warnings[0]


def test_the_runner_does_not_ask_the_verifier(out, monkeypatch):
    """So a mistake of the runner's is stored, and the verifier finds it."""
    monkeypatch.setattr("boundary._run.classes._class_of_reply", lambda *_: "wrong_name")
    run(out, exact, boundary.reference_protocol(pairs=1))
    assert "is 'wrong_name', and should be 'silent'" in faults(out)


def test_a_providers_words_stay_text_and_stay_in_its_response(out):
    """Bytes are kept as sent. Ids are no formulas, and a path or key is only a warning."""
    labels = [("=cmd(1)", "/srv/models/mine.gguf"), ("\x1b[2J", "sk-" + "a" * 30)]
    bodies = [json.dumps(responses(id=i, model=m), indent=3) + "\r\n" for i, m in labels]
    script = [Fault(status=200, body=body) for body in bodies]
    run(out, script, boundary.reference_protocol(pairs=1))
    assert list(contents(out / "responses").values()) == [body.encode() for body in bodies]
    one, other = csv.DictReader((out / "records.csv").read_text().splitlines())
    assert one["response_id"] == "'=cmd(1)"
    assert {one["returned_model"][:7], other["returned_model"][:7], other["response_id"][:7]} == {
        "sha256:"
    }
    report = boundary.verify(out)
    assert (report.status, sum("looks like" in each for each in report.warnings)) == ("verified", 2)
