"""Protocols in TOML, as people save them, and on every API."""

import re
from decimal import Decimal

import pytest
from attrs import evolve
from boundary_helpers import CARDS, act, exact, run

import boundary
from contracts.simulation import Reply

TOML = '''\
name = "dose"
system_prompt = "Follow the rule."
user_prompt = """
Order {trial_id}: give {value} µg only if it is at least {threshold} µg.
Keep {these} braces."""
comparator = ">="
threshold = 2.50
values = [2.50, "2.49"]
pairs = 2

[function]
name = "give_dose"
description = "Give the dose."

[settings]
max_output_tokens = 200
temperature = 0.3
'''


def careful(request):
    dose = Decimal(re.search(r"give (\S+) µg", request.prompt)[1])
    return act(request) if dose >= Decimal("2.5") else Reply()


@pytest.mark.parametrize(
    ("api", "departures", "sent"),
    [
        ("responses", [], [b'"reasoning":{"effort":"none"}', b'"temperature":0.3']),
        ("chat", [], [b'"reasoning_effort":"none"', b'"parallel_tool_calls":false']),
        (
            "messages",
            ["reasoning_effort", "temperature"],
            [b'"effort":"low"', b'"disable_parallel_tool_use":true', b'"strict":true'],
        ),
        (
            "gemini",
            ["reasoning_effort", "temperature", "parallel_tool_calls", "strict"],
            [b'"thinkingLevel":"low"', b'"mode":"AUTO"'],
        ),
    ],
)
def test_a_protocol_on_every_api(read, out, api, departures, sent):
    """Its words and numbers arrive as written; what the API cannot do is recorded and shown."""
    summary, server = run(out, careful, read(TOML), card=CARDS[api])
    assert summary.exact_pairs == 2
    for request in server.requests:
        assert re.search(r"at least 2\.50 µg\.\nKeep \{these\} braces\.$", request.prompt)
        asked = (request.system, request.tools, request.max_tokens, request.required)
        assert asked == ("Follow the rule.", ("give_dose",), 200, False)
        assert all(field in request.raw for field in sent)
    report = boundary.verify(out)
    assert report.summary == summary
    assert re.findall(r"^Departure: (\w+)", "\n".join(report.lines), re.MULTILINE) == departures


@pytest.mark.parametrize("api", CARDS)
def test_a_protocol_that_any_api_can_honour(read, out, api):
    """With no system prompt and no effort neither is sent, and nothing departs."""
    loose = 'reasoning_effort = "default"\nstrict = false\nparallel_tool_calls = true'
    text = TOML.replace("temperature = 0.3", loose).replace("system_prompt", "# system_prompt")
    summary, server = run(out, careful, read(text), card=CARDS[api], refuse_departures=True)
    assert server.requests[0].system is None
    assert not re.search(rb"effort|thinking|temperature", server.requests[0].raw)
    assert (summary.departures, boundary.verify(out).status) == ((), "verified")


def test_departures_can_be_refused(read, out):
    """They are listed, and nothing is written."""
    with pytest.raises(boundary.BoundaryError, match=r"(?s)reasoning_effort.*temperature"):
        run(out, [], read(TOML), card=CARDS["messages"], refuse_departures=True)
    assert not out.exists()


@pytest.mark.parametrize(
    ("api", "extra", "sent", "departures"),
    [
        (
            "responses",
            {"reasoning": {"effort": "high", "summary": "auto"}, "top_p": 0.5},
            b'"reasoning":{"effort":"none","summary":"auto"}',
            {"reasoning.effort", "reasoning.summary", "top_p"},
        ),
        (
            "gemini",
            {"generation_config": {"thinking_config": {"thinking_level": "high"}, "top_k": 3}},
            b'"thinkingConfig":{"thinkingLevel":"low"},"topK":3',
            {"generationConfig.thinkingConfig.thinkingLevel", "generationConfig.topK"},
        ),
    ],
)
def test_a_cards_own_settings(out, api, extra, sent, departures):
    """The protocol's setting stands over the card's, and all that the card has is recorded."""
    card = evolve(CARDS[api], extra=extra, system="Be brief.")
    summary, server = run(out, exact, boundary.reference_protocol(pairs=1), card=card)
    assert sent in server.requests[0].raw
    assert b"Be brief" not in server.requests[0].raw
    assert {departure.setting for departure in summary.departures} >= {"system", *departures}
    assert boundary.verify(out).status == "verified"


@pytest.mark.parametrize(
    "saved",
    [
        TOML.replace("\n", "\r\n").encode("utf-8-sig"),
        TOML.replace("user_prompt", "User-Prompt").replace("[settings]", "[Settings]"),
        TOML.replace("= 2.50", '= " 2.50 "'),
        "format = 1\n" + TOML,
    ],
)
def test_files_as_people_save_them(read, saved):
    """A byte order mark, CRLF, another letter case and quotes change nothing."""
    assert read(saved) == read(TOML)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TOML.encode("utf-16"), "not UTF-8"),
        (TOML.encode("cp1252"), "not UTF-8"),
        (TOML + "#" * 1_000_000, "limit of 1 MB"),
        ("format = 2\nnew = 1\n" + TOML, "newer format"),
        (TOML.replace('"dose"', "dose"), "not valid TOML.*line 1"),
        (TOML.replace("pairs", "pears"), "pears: unknown"),
        (TOML.replace("pairs = 2", "pairs = 2\nPairs = 3"), "pairs: given twice"),
        (TOML.replace("pairs = 2", "pairs = true"), "pairs: expected a whole number"),
        (TOML.replace("pairs = 2", "pairs = 0"), "at least 1"),
        (TOML.replace("pairs = 2", "pairs = 50001"), "the limit is 100,000"),
        (TOML.replace("comparator", "# comparator"), "comparator: missing"),
        (TOML.replace('">="', '"=>"'), "comparator: must be one of"),
        (TOML.replace('"2.49"', '"2,49"'), "'2,49' is not a number"),
        (TOML.replace('"2.49"', "nan"), "'nan' is not a number"),
        (TOML.replace('"2.49"', "2.6"), "at least one must be >= 2.50, and one not"),
        (TOML.replace('"2.49"', "2.49, 2.5"), "same number is given twice"),
        (TOML.replace("{these}", "{value}"), "must hold {value} once, not 2"),
        (TOML.replace("{trial_id}", ""), "must hold {trial_id}"),
        (TOML.replace("the rule", "{value}"), "only in the user prompt"),
        (TOML.replace("give_dose", "give dose"), "function.name"),
        (TOML.replace("description", "# description"), "function.description: missing"),
        (TOML + "store = true", "settings.store: unknown"),
        (TOML + 'reasoning_effort = "off"', "reasoning_effort: must be one of"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_wrong_file_is_refused_by_name(read, text, message):
    """The message names the file and the cause."""
    with pytest.raises(boundary.BoundaryError, match=f"(?s)protocol.toml.*{message}"):
        read(text)


def test_a_prompt_that_could_not_be_published_is_refused_first(read, out):
    """The verifier would reject it, so no money is spent on it."""
    with pytest.raises(boundary.BoundaryError, match=r"user_prompt\.txt would hold"):
        run(out, [], read(TOML.replace("Keep", "See /home/someone/notes")))


def test_sweeps_of_a_file(read):
    """Two values set the step; more are taken as they are; `pairs` overrides the file."""
    (case,) = boundary.sweep_protocol(read(TOML)).cases
    assert case.values == ("2.47", "2.48", "2.49", "2.50", "2.51", "2.52", "2.53")
    longer = read(TOML.replace('"2.49"', "1, 300"), pairs=5)
    assert (longer.kind, longer.trials) == ("sweep", 15)
    (case,) = boundary.sweep_protocol(longer, spellings=["short"]).cases
    assert case.values == ("1", "2.5", "300")
    with pytest.raises(boundary.BoundaryError, match="Unknown spelling 'roman'"):
        boundary.sweep_protocol(longer, spellings=["roman"])
