"""Each thing that can come back, in each provider's form: what is billed, and what comes next."""

import socket
import time
from email.utils import formatdate

import pytest
from attrs import evolve
from talking import (
    ANSWERS,
    CARDS,
    CHAT,
    NO_WAITING,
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

from contracts import Limits
from contracts.simulation import Fault, Reply, StandIn

APIS = ("responses", "chat", "messages", "gemini")


def forms(common, **particular):
    """Parametrize over the forms that every API has, and those of one alone."""
    pairs = [(api, form) for api in APIS for form in [*common, *particular.get(api, ())]]
    ids = [f"{api}-{getattr(f, 'code', None) or getattr(f, 'kind', f)}" for api, f in pairs]
    return pytest.mark.parametrize(("card", "form"), [(CARDS[a], f) for a, f in pairs], ids=ids)


def words(text):
    return text.split()


def assert_the_bill_is_exact(played, card):
    assert played.result.spent_usd == pytest.approx(billed(played.server, card))
    assert played.result.spent_usd > 0


@forms(
    ["stop"],
    chat=["malformed", "function_call_filter: MALFORMED_FUNCTION_CALL"],
    messages=["malformed"],
    gemini=words(
        "MALFORMED_FUNCTION_CALL UNEXPECTED_TOOL_CALL MALFORMED_RESPONSE TOO_MANY_TOOL_CALLS"
    ),
)
def test_an_empty_reply_or_malformed_call(card, form):
    """It is billed, left out of the history and nudged."""
    played = play(card, [Reply(finish=form), answer(card)])
    assert played.requests[1].turn == 0
    assert played.requests[1].last_user_text.startswith("That reply held no answer")
    assert (played.status, played.record["totals"]["model_turns"]) == ("complete", 2)
    assert_the_bill_is_exact(played, card)


@on("messages")
def test_no_call_of_a_malformed_reply_runs(card):
    """Anthropic's schema_enforcement_failed can come with calls."""
    played = play(card, [add(finish="schema_enforcement_failed"), answer(card)])
    assert (played.requests[1].results, played.record["tool_turns"]) == ((), 0)


@forms(
    ["length"],
    chat=["model_length"],
    messages=["model_context_window_exceeded"],
)
def test_cut_off_at_the_ceiling_too(card, form):
    """Both replies are billed, and the complete answers are kept."""
    cut = outputs(ANSWERS).partition('"is_odd"')[0] + '"is_odd": {"val'
    # Gemini's arguments are an object, which cannot end half way.
    text = outputs({"total": 3}) if card.api == "gemini" else cut
    played = play(card, [saying(card, text, finish=form, output_tokens=10**6)] * 2)
    assert (played.status, len(played.requests), played.result.remaining) == ("truncated", 2, ())
    assert played.record["predictions"] == {"total": 3, "is_odd": None}
    assert_the_bill_is_exact(played, card)


@forms(
    ["refusal", "blocked"],
    gemini=words("SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII LANGUAGE ESCALATION"),
    chat=["sensitive"],
)
def test_a_refusal_as_a_reply(card, form):
    """It is billed, and stands."""
    played = play(card, [Reply("I cannot.", finish=form)])
    assert (played.status, played.result.remaining) == ("refused", ())
    assert_the_bill_is_exact(played, card)


@forms(
    [Fault("refusal")],
    responses=[
        Fault("failed", code=code)
        for code in words("invalid_prompt bio_policy misalignment_policy_violation")
    ],
)
def test_a_refusal_as_an_error(card, form):
    """It is not billed, and stands."""
    played = play(card, [form])
    assert (played.status, played.result.remaining, played.result.spent_usd) == ("refused", (), 0)


@forms(
    [Fault("context_overflow")],
    chat=[
        Fault(status=400, body={"error": {"type": "exceed_context_size_error", "message": "Long"}}),
        Fault(status=400, body={"message": "This model's maximum context length is 4096 tokens."}),
    ],
)
def test_too_long_for_the_window(card, form):
    """It is not billed, stands, and keeps the answers given so far."""
    played = play(card, [answer(card, {"total": 3}), form])
    assert (played.status, played.result.remaining) == ("context_overflow", ())
    assert played.record["predictions"]["total"] == 3
    assert_the_bill_is_exact(played, card)


@forms(
    [Fault(kind) for kind in words("rate_limit overloaded server_error bad_gateway failed")],
    responses=[Fault("rate_limit", code="slow_down"), Fault("failed", code="rate_limit_exceeded")],
    chat=[Fault(status=200, body={"error": {"code": 502, "message": "Upstream failed"}})],
)
def test_a_passing_fault(card, form):
    """It is not billed. The same bytes go three times, by no retry of an SDK's own."""
    played = play(card, [form, form, answer(card)])
    assert (played.status, len({request.raw for request in played.requests})) == ("complete", 1)
    assert_the_bill_is_exact(played, card)
    played = play(card, [form] * 3)
    assert (played.status, len(played.requests)) == ("provider_error", 3)
    assert (played.result.remaining, played.result.stopped) == (("one",), None)


@on_every_api
def test_no_connection(card):
    """It is not billed, and is tried three times."""
    with StandIn([]) as server, socket.socket() as bound_but_not_listening:
        bound_but_not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound_but_not_listening.getsockname()[1]}"
        server.card = lambda card: evolve(card, base_url=url)
        result = start(server, card)
    record = result.transcripts[0].to_record()
    assert (record["status"], result.spent_usd) == ("provider_error", 0)
    assert (
        record["totals"]["failed_requests"] == 3 and url.removeprefix("http://") in record["error"]
    )


@forms([Fault(kind) for kind in words("drop garbage cut empty gateway_timeout")])
def test_a_lost_reply(card, form):
    """It counts at its worst case, marked unsettled, and is tried again."""
    played = play(card, [form, answer(card)])
    (failure,) = played.record["failed_requests"]
    assert played.status == "complete" and failure["unsettled"]
    assert played.record["totals"]["unsettled_cost_usd"] == failure["cost_usd"]
    assert 1 < played.result.spent_usd / billed(played.server, card) < 1.15
    assert play(card, [form] * 3).status == "provider_error"


@on_every_api
def test_a_timeout(card):
    """It counts at its worst case and is tried again, with more time at the ceiling."""
    card = evolve(card, timeout_seconds=0.05, output_ceiling=2 * card.output_budget)
    played = play(card, lambda request: Fault("hang"), limits=evolve(NO_WAITING, tries=2))
    assert played.status == "provider_error"
    assert [each["unsettled"] for each in played.record["failed_requests"]] == [True, True]
    assert "within 0.05 s" in played.record["error"] and "timeout_seconds" in played.record["error"]


def test_the_timeout_grows_with_the_output_limit():
    """A request at a ceiling of 100 times the budget may take longer than the card's timeout."""
    card = evolve(CHAT, timeout_seconds=0.5, output_budget=100, output_ceiling=10_000)
    played = play(card, [Reply(finish="length"), answer(card, delay=0.6)])
    assert (played.status, played.record["failed_requests"]) == ("complete", [])


OPENAI_LIMITS = [
    Fault("spend_limit", code=code)
    for code in words(
        "credit_balance_exhausted organization_usage_limit_exceeded "
        "organization_spend_limit_exceeded api_key_spend_limit_exceeded"
    )
]


@forms(
    [
        Fault(kind)
        for kind in words("bad_key forbidden unknown_model no_credit spend_limit payment_required")
    ],
    responses=OPENAI_LIMITS,
    chat=OPENAI_LIMITS,
    messages=[
        Fault("spend_limit", code="contract_spend_limit_reached"),
        Fault(status=400, body={"error": {"message": "You have reached your API usage limits."}}),
    ],
)
def test_a_fault_that_stops_the_run(card, form):
    """Nothing is billed or tried again, and no other task starts."""
    played = play(card, [form], [make_task("one"), make_task("two")], workers=1)
    assert (len(played.requests), played.result.spent_usd) == (1, 0)
    assert (played.status, played.result.remaining) == ("provider_error", ("one", "two"))
    reason = {"bad_key": "key", "forbidden": "key", "unknown_model": "model"}.get(
        form.kind, "credit"
    )
    assert reason in played.result.stopped.partition(".")[0]


@on("gemini")
def test_a_limited_account_stops_the_run(card):
    """Gemini says so in a reply, which is billed."""
    played = play(card, [Reply(finish="PUP_LIMITED_DISABLED")])
    assert played.result.stopped and played.status == "provider_error"
    assert_the_bill_is_exact(played, card)


@forms(
    [Fault("bad_request"), Fault("bad_request", status=422), Fault("redirect")],
    responses=[
        Fault(
            status=400,
            body={
                "error": {"message": "Unknown parameter: 'cache_policy'.", "param": "cache_policy"}
            },
        )
    ],
)
def test_any_other_rejection(card, form):
    """It is not billed, tried again or followed, and the other tasks go on."""
    played = play(card, [form, answer(card)], [make_task("one"), make_task("two")], workers=1)
    assert [each.status for each in played.result.transcripts] == ["provider_error", "complete"]
    assert (played.result.remaining, played.result.stopped) == (("one",), None)


def test_replies_in_flight_are_kept_when_the_run_stops():
    """One task's fatal fault does not waste another's paid reply."""

    def script(request):
        return Fault("no_credit", delay=0.1) if "two" in request.prompt else answer(CHAT, delay=0.3)

    played = play(CHAT, script, [make_task("one"), make_task("two")])
    assert (played.status, played.result.remaining) == ("complete", ("two",))


def arrivals(steps, times):
    remaining = iter(steps)
    return lambda request: times.append(time.monotonic()) or next(remaining)


@forms(
    [Fault("rate_limit", retry_after=0.15)],
    responses=[Fault("overloaded", headers={"retry-after-ms": "150"})],
)
def test_retry_after_is_obeyed(card, form):
    """The provider's wait is kept, from a header or from Gemini's body."""
    times = []
    play(card, arrivals([form, answer(card)], times))
    assert times[1] - times[0] >= 0.15


def test_backoff_grows():
    """Without a named wait, the second is four times the first."""
    times = []
    script = arrivals([Fault(), Fault(), answer(CHAT)], times)
    play(CHAT, script, limits=Limits(backoff_seconds=0.05))
    assert times[1] - times[0] >= 0.05 and times[2] - times[1] >= 0.2


@pytest.mark.parametrize("as_date", [False, True])
def test_a_very_long_wait_stops_the_run(as_date):
    """A run does not sit silent for an hour, whether that is given in seconds or as a date."""
    wait = formatdate(time.time() + 3610, usegmt=True) if as_date else "3600"
    played = play(RESPONSES, [Fault("rate_limit", headers={"retry-after": wait})])
    assert "60 minutes" in played.result.stopped
