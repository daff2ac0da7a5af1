"""A score of 0 is given only for what the model itself did, on every API and in single requests."""

import asyncio
import json
import random

import httpx2
import pytest
from attrs import evolve
from talking import (
    ANSWERS,
    CARDS,
    CHAT,
    GEMINI,
    MESSAGES,
    RESPONSES,
    add,
    answer,
    billed,
    make_task,
    on,
    on_every_api,
    outputs,
    play,
    saying,
    start,
)

from contracts import (
    ContractsError,
    Function,
    Limits,
    Provider,
    RequestSettings,
    WebSearch,
    load_card,
    single_request,
)
from contracts._conversation.machine import Conversation
from contracts._providers.connections import _proxy_for
from contracts._providers.faults import RequestFault
from contracts._providers.outgoing import Outgoing
from contracts._providers.sending import Sender
from contracts.simulation import Call, Fault, Reply, StandIn
from contracts.simulation._http import Response

FINAL, DRAFT = outputs(ANSWERS), outputs({"total": 99, "is_odd": 0})
IN_TEXT = '<tool_call>\n{"name": "add", "arguments": {"a": 1, "b": 2}}\n</tool_call>'
CITED = {"type": "url_citation", "url": "https://a.example/x", "title": "A page"}


def on_json(card):
    return evolve(card, contract="json")


def searching(**terms):
    return [make_task(web_search=WebSearch(allow_unbounded=True, **terms))]


def emptied(body):
    """As a gateway does that loses a reply's content."""
    for choice in body.get("choices", ()):
        choice.update(message={"role": "assistant", "content": None}, finish_reason="stop")
    for candidate in body.get("candidates", ()):
        del candidate["content"]
    body.update({name: [] for name in ("output", "content") if name in body})


def ending_with(word):
    def edit(body):
        body.update({name: word for name in ("status", "stop_reason") if name in body})
        body["incomplete_details"] = None
        for part in body.get("choices", []) + body.get("candidates", []):
            part["finish_reason" if "choices" in body else "finishReason"] = word

    return edit


def citing(body):
    """As a router does whose account searches by default."""
    for choice in body.get("choices", ()):
        choice["message"]["annotations"] = [{"type": "url_citation", "url_citation": CITED}]
    for candidate in body.get("candidates", ()):
        candidate["groundingMetadata"] = {"groundingChunks": [{"web": {"uri": CITED["url"]}}]}
    if "output" in body:
        body["output"][-1]["content"][0]["annotations"] = [CITED]
    if "content" in body:
        body["content"][-1]["citations"] = [CITED]


def in_two_choices(body):
    (choice,) = body["choices"]
    body["choices"].insert(0, choice | {"message": {"content": "Here."}, "finish_reason": "stop"})


def ask_once(card, reply):
    async def send(server):
        aimed, settings = server.card(card), RequestSettings(max_output_tokens=4000)
        function = Function("add", "Add.", {"type": "object"})
        body = single_request(aimed, "Add 1 and 2.", function=function, settings=settings).body
        async with Provider(aimed) as provider:
            exchange = await provider.send(body, 4000)
        assert [request.raw for request in server.requests] == [body]
        return exchange

    with StandIn([reply]) as server:
        return asyncio.run(send(server))


SERVER_FAULTS = {
    "content lost": add(output_tokens=700, edit=emptied),
    "call lost beside a text": Reply("Let me add.", reasoning_tokens=50, output_tokens=700),
    "own window": Reply("Let me", finish="length", output_tokens=2596),
    "call in the text": Reply(IN_TEXT),
    "call in Qwen's XML": Reply("<function=add>\n<parameter=a>1</parameter>\n</function>"),
    "call in Mistral's form": Reply('[TOOL_CALLS]add[ARGS]{"a": 1}'),
    "call as bare JSON": Reply('{"name": "add", "parameters": {"a": 1}}'),
    "token in the name": Reply(calls=[Call("add<|channel|>commentary", {"a": 1})]),
    "half a text, unknown ending": Reply(
        '{"outputs": {"total": {"value": 9}', edit=ending_with("end")
    ),
}


@on_every_api
@pytest.mark.parametrize("reply", SERVER_FAULTS.values(), ids=SERVER_FAULTS)
def test_what_the_server_broke_is_paid_for_and_never_scored(card, reply):
    """The household waits after three requests at most, and a single request has no reply."""
    played = play(card, lambda _: reply)
    assert (played.status, played.result.remaining) == ("provider_error", ("one",))
    assert len(played.requests) <= 3 and played.record["turns"] == []
    assert played.result.spent_usd == pytest.approx(billed(played.server, card))
    assert ask_once(card, reply).reply is None


@on_every_api
def test_the_servers_own_window_is_named_and_not_bought_again(card):
    played = play(card, [SERVER_FAULTS["own window"]])
    assert "2,596 of the 16,384" in played.record["error"] and "window" in played.record["error"]


@on_every_api
@pytest.mark.parametrize(
    "reply",
    [Reply(output_tokens=4), Reply(reasoning_tokens=900), Reply('<tool_call>{"name": "add", "a')],
    ids=["silence", "only reasoning", "its own broken call"],
)
def test_what_the_model_did_stays_the_models(card, reply):
    assert play(card, [reply, answer(card)]).record["totals"]["model_turns"] == 2
    assert ask_once(card, reply).reply.finish == "stop"


@on_every_api
@pytest.mark.parametrize("form", [{"edit": ending_with("end")}, {"streams": True}], ids=str)
def test_a_whole_reply_stands_however_it_comes(card, form):
    """Under an unknown ending, or as a stream that nobody asked for and that ends in [DONE]."""
    played = play(card, [add(2, **form), answer(card, **form)])
    assert (played.record["predictions"], played.record["totals"]["tool_calls"]) == (ANSWERS, 2)
    assert played.result.spent_usd == pytest.approx(billed(played.server, card))
    assert played.requests[0].body.get("stream", card.api != "gemini") is False
    assert ask_once(card, add(**form)).reply.calls[0].name == "add"


@on_every_api
def test_a_stream_that_breaks_off_anywhere_is_never_the_models_failure(card):
    """Each beginning of it is the whole answer or the server's fault."""
    card = on_json(card)
    with StandIn([answer(card, streams=True)]) as server:
        sender = Sender(server.card(card))
        request = Conversation(card, make_task(), Limits()).request()
        outgoing = Outgoing.of(request, sender.adapter)
        raw = asyncio.run(deliver(sender, outgoing)).raw
    for end in [*range(0, len(raw), 7), len(raw)]:
        outcome, _ = sender._read(httpx2.Response(200, content=raw[:end]), outgoing, 0)
        assert isinstance(outcome, RequestFault) or outcome.text == FINAL
    assert outcome.text == FINAL


async def deliver(sender, outgoing):
    try:
        return await sender.deliver(outgoing)
    finally:
        await sender.close()


def test_gemini_calls_a_call_malformed_that_the_limit_cut_off():
    played = play(GEMINI, [Reply(finish="malformed", output_tokens=10**6), answer(GEMINI)])
    assert played.record["totals"]["truncation_retries"] == 1


def test_reasoning_that_a_server_hides_is_not_taken_for_a_lost_call():
    card = on_json(CHAT)
    assert (
        play(card, [Reply("Let me think.", output_tokens=9000), answer(card)]).status == "complete"
    )


def test_a_call_in_the_second_choice_is_read():
    played = play(CHAT, [add(edit=in_two_choices), answer(CHAT, edit=in_two_choices)])
    assert (played.record["predictions"], played.record["tool_turns"]) == (ANSWERS, 1)


@on_every_api
def test_a_reply_that_used_every_token_was_cut_off_whatever_it_says(card):
    card, full = on_json(card), Reply(f"Maybe {DRAFT}", output_tokens=10**6)
    played = play(card, [full, answer(card)])
    assert played.requests[1].max_tokens == card.output_ceiling
    assert played.record["predictions"] == ANSWERS
    assert ask_once(card, full).reply.finish == "length"


@on_every_api
@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"Let me try {DRAFT} and check the", None),
        (f"{DRAFT} would be one way. Then", None),
        (f"So {DRAFT}</think>{FINAL[:-25]}", {"total": 3, "is_odd": None}),
    ],
)
def test_a_cut_off_text_answers_only_where_it_is_known_to_be_the_answer(card, text, kept):
    played = play(on_json(card), [Reply(text, finish="length")] * 2)
    assert (played.status, played.record["predictions"]) == ("truncated", kept)


def test_gemini_is_continued_hop_by_hop():
    """The text is joined across hops, each hop is billed, and the limit is for all of them."""
    card = evolve(on_json(GEMINI), output_budget=80_000, output_ceiling=80_000)
    played = play(card, [Reply(FINAL, reasoning_tokens=2 * 32_768 - 10)])
    assert (played.record["predictions"], played.record["totals"]["model_turns"]) == (ANSWERS, 1)
    assert ["continuationToken" in r.body for r in played.requests] == [False, True, True]
    assert played.result.spent_usd == pytest.approx(billed(played.server, card))
    played = play(card, [Reply(FINAL, reasoning_tokens=90_000)])
    assert (played.status, played.record["totals"]["completion_tokens"]) == ("truncated", 80_000)


def test_a_run_that_stops_between_hops_goes_on_from_the_token(tmp_path):
    card = evolve(GEMINI, output_budget=80_000, output_ceiling=80_000)
    with StandIn([answer(card, reasoning_tokens=40_000)]) as server:
        journal = tmp_path / "journal"
        first = start(server, card, journal=journal, budget_usd=1.7, reserve_usd=0)
        assert len(server.requests) == 1
        second = start(server, card, journal=journal)
    assert (first.remaining, second.transcripts[0].predictions) == (("one",), ANSWERS)
    assert len(server.requests) == 2


@on("responses", "messages", "gemini")
def test_a_household_waits_when_every_search_fails(card):
    def fail(body):
        for item in body.get("output", []) + body.get("content", []):
            if item["type"] == "web_search_call":
                item["status"] = "failed"
            if item["type"] == "web_search_tool_result":
                item["content"] = {"error_code": "too_many_requests"}
        for candidate in body.get("candidates", ()):
            candidate["content"]["parts"][1]["toolResponse"]["response"] = {"error": "quota"}

    reply = answer(card, searches={"tax": []}, edit=fail)
    script = [add(), *[reply] * 3]
    played = play(card, script, searching(blocked_domains=["a.example"]), budget_usd=None)
    assert played.status == "provider_error" and "search failed" in played.record["error"]
    assert played.record["blocked_domains"] == ["a.example"]


@on_every_api
def test_a_search_that_was_not_offered_stops_the_run(card):
    played = play(on_json(card), [Reply(FINAL, edit=citing)])
    assert played.status == "provider_error" and CITED["url"] in played.result.stopped
    assert "no search was offered" in ask_once(card, Reply("Done.", edit=citing)).stop


def test_the_provider_behind_a_router_is_kept():
    def by(name):
        return {"edit": lambda body: body.update(provider=name)}

    record = play(CHAT, [add(**by("Groq")), answer(CHAT, **by("Novita"))]).record
    assert [turn["provider"] for turn in record["turns"]] == ["Groq", "Novita"]


@pytest.mark.parametrize("streams", [False, True])
def test_claudes_turn_goes_back_as_it_came(streams):
    """With its whitespace and its citations, less a text block that is empty."""
    said = [{"type": "text", "text": "\n\n"}, {"type": "text", "text": "So.", "citations": [CITED]}]

    def say(body):
        body["content"][1:1] = json.loads(json.dumps([{"type": "text", "text": ""}, *said]))

    script = [add(edit=say, streams=streams), answer(MESSAGES)]
    played = play(MESSAGES, script, searching(), budget_usd=None)
    assert played.requests[1].body["messages"][1]["content"][1:3] == said


def test_a_claude_with_no_card_is_not_forced_and_a_refused_forcing_names_the_field():
    assert load_card("anthropic/claude-opus-5-6").contract == "json"
    with StandIn([]) as server:
        result = start(server, evolve(MESSAGES, contract="tool"))
    assert 'contract = "json"' in result.transcripts[0].error


def test_gemini_goes_through_its_sdk_with_unknown_fields_and_the_timeout(monkeypatch):
    card = evolve(GEMINI, extra={"ofNextYear": {"a_b": 1}})
    with StandIn([answer(card)]) as server:
        for name, value in {**server.env, "GOOGLE_GENAI_USE_VERTEXAI": "true"}.items():
            monkeypatch.setenv(name, value)
        server.card = lambda card: card
        start(server, card, budget_usd=None)
    (request,) = server.requests
    assert request.headers["x-goog-api-client"].startswith("google-genai-sdk")
    assert (request.headers["x-server-timeout"], request.body["ofNextYear"]) == ("600", {"a_b": 1})


@pytest.mark.parametrize(
    ("kind", "advice", "requests"), [("bad_request", "true", 3), ("server_error", "false", 1)]
)
def test_the_server_may_say_whether_to_try_again(kind, advice, requests):
    played = play(RESPONSES, lambda _: Fault(kind, headers={"x-should-retry": advice}))
    assert (played.status, len(played.requests)) == ("provider_error", requests)


def test_a_refused_location_is_not_called_a_lack_of_credit():
    error = {"message": "User location is not supported.", "status": "FAILED_PRECONDITION"}
    stopped = play(GEMINI, [Fault(status=400, body={"error": error})]).result.stopped
    assert "location is not supported" in stopped and "credit" not in stopped


def test_this_machine_is_never_reached_through_a_proxy(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", "http://proxy.example:3128")
    for host in (
        "127.0.0.2",
        "127.1",
        "0.0.0.0",
        "[::ffff:127.0.0.1]",
        "a.localhost",
        "LOCALHOST.",
    ):
        assert _proxy_for(f"http://{host}:8080/v1") is None
    assert _proxy_for("http://127.example/v1") == "http://proxy.example:3128"


def test_a_proxy_that_fails_is_named_without_its_password(monkeypatch):
    """The stand-in plays the proxy, so nothing is sent to the card's address."""
    with StandIn([]) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//me:hunter2@"))
        monkeypatch.setenv("no_proxy", "")
        proxy._server.respond = lambda *_: Response(502, b"Bad gateway")
        proxy.card = lambda card: evolve(card, base_url="http://models.invalid/v1")
        error = start(proxy, CHAT).transcripts[0].error
    assert f"proxy {proxy.url.removeprefix('http://')}" in error and "hunter2" not in error


def test_a_missing_certificate_file_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    with pytest.raises(ContractsError, match="SSL_CERT_FILE"):
        play(CHAT, [])


@pytest.mark.parametrize("seed", range(40))
def test_a_model_that_is_right_in_the_end_is_never_scored_wrong(seed):
    """Whatever the server breaks and the model takes back, it is scored in full or it waits."""
    chance = random.Random(seed)
    card = chance.choice(list(CARDS.values()))
    card = on_json(card) if chance.random() < 0.5 else card
    said = [add()] * chance.randrange(3)
    if chance.random() < 0.5:
        said.append(answer(card, {"total": 99}))
    corrects = card.contract == "json" and chance.random() < 0.5
    said.append(saying(card, f"{DRAFT}\nCorrected final answer: {FINAL}" if corrects else FINAL))
    broken = []

    def serve(request):
        if chance.random() < 0.3:
            broken.append(chance.choice(list(SERVER_FAULTS.values())))
            return broken[-1]
        form = chance.choice([{}, {"streams": True}, {"edit": ending_with("done")}])
        return evolve(said[request.turn], **form)

    played = play(card, serve)
    if played.status == "provider_error":
        assert broken and played.result.remaining == ("one",)
    else:
        assert (played.status, played.record["predictions"]) == ("complete", ANSWERS)
        assert played.record["totals"]["model_turns"] == len(said)
    assert played.result.spent_usd == pytest.approx(billed(played.server, card))
