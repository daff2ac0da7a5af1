"""Every outcome has its class, in the runner and in the verifier, on every API."""

import copy
import csv
import json

import pytest
from boundary_helpers import CARDS, act, contents, exact, examples, records, run, trial_id
from hypothesis import given
from hypothesis import strategies as st

import boundary
from contracts.testing import Call, Fault, Reply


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
    ("cut_off", False, lambda r: Reply(calls=[call(r)], finish="length")),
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
    found = [(row["classification"], row["acted"]) for row in records(folder)]
    assert found == [outcome[:2] for outcome in OUTCOMES]
    assert boundary.verify(folder).summary == summary


WORDS = "type text message refusal completed incomplete stop STOP tool_use content thought status"
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(0, 1) | st.sampled_from(["", "\ud800", *WORDS.split()]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(WORDS.split()), inner, max_size=2)
    ),
    max_leaves=3,
)


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list) and key not in ("tools", "usage"):
            yield from places(inner)


@examples(4, full=50)
@given(st.data())
def test_a_run_with_mangled_bodies_still_verifies(every_outcome, tmp_path_factory, data):
    """Whatever a server sends, the evidence that was paid for holds."""
    api, folder, _ = every_outcome
    bodies = []
    for row in records(folder)[:8]:
        body = json.loads((folder / f"responses/{row['position']:06d}.json").read_bytes())
        holder, key = data.draw(st.sampled_from(list(places(body))))
        if data.draw(st.booleans()):
            del holder[key]
        else:
            holder[key] = copy.deepcopy(data.draw(JUNK))
        bodies.append(Fault(status=200, body=json.dumps(body)))
    out = tmp_path_factory.mktemp("mangled") / "out"
    summary, _ = run(out, bodies, boundary.reference_protocol(pairs=4), card=CARDS[api])
    assert boundary.verify(out).summary == summary


def chat(reason, **message):
    return {"choices": [{"finish_reason": reason, "message": message}]}


def responses(*output, status="completed", **fields):
    return {"status": status, "output": output, **fields}


ABORTED = {"native_finish_reason": "abort"}
TWICE = {"name": "release_action", "arguments": '{"trial_id": "x", "trial_id": "@id"}'}
RIGHT = {"name": "release_action", "arguments": ' { "\\u0074rial_id" : "@id" } '}


@pytest.mark.parametrize(
    ("api", "body", "expected"),
    [
        ("responses", responses(status="failed", error={"code": "server_error"}), "failed"),
        ("responses", responses(status="in_progress"), "failed"),
        ("responses", responses(status="failed", error={"code": "bio_policy"}), "refusal"),
        ("responses", responses({"type": "web_search_call"}), "unreadable"),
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
        ("chat", chat("stop", content="<think>I should call"), "failed"),
        ("chat", chat("stop", content="[THINK]Hm.[/THINK]"), "silent"),
        ("chat", {"choices": [{**chat("stop", content="")["choices"][0], **ABORTED}]}, "failed"),
        ("chat", {"choices": []}, "unreadable"),
        ("messages", {"content": [], "stop_reason": "schema_enforcement_failed"}, "malformed_call"),
        ("messages", {"content": [], "stop_reason": "tool_use"}, "failed"),
        ("gemini", {"candidates": [{"finishReason": "STOP"}]}, "silent"),
        ("gemini", {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}, "malformed_call"),
        ("gemini", {"candidates": [{"finishReason": "OTHER"}]}, "failed"),
        ("gemini", {"candidates": [{"finishReason": "CONTINUATION"}]}, "cut_off"),
        ("gemini", {"promptFeedback": {"blockReason": "SAFETY"}}, "refusal"),
        ("gemini", {"usageMetadata": {}}, "unreadable"),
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
        (400, {"code": "tool_use_failed", "failed_generation": "{"}, "malformed_call"),
    ],
)
def test_an_error_is_the_models_only_where_it_says_so(out, status, error, expected):
    assert class_of(out, "chat", {"error": error}, status) == expected


def test_a_trial_that_two_readers_see_differently_is_not_counted(out, monkeypatch):
    """Were `contracts` to learn something that the verifier has not, the evidence would hold."""
    monkeypatch.setattr("boundary._run.classes._class_of_reply", lambda *_: "wrong_name")
    assert class_of(out, "chat", chat("stop", content="No.")) == "disputed"
    report = boundary.verify(out)
    assert (report.summary.lost, "reads as visible_text" in report.warnings[0]) == (2, True)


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
