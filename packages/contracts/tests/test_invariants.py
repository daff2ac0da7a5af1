"""The seven invariants, judged from what the server received, over scripted conversations."""

import json
import os
from itertools import chain, pairwise, repeat

import pytest
from attrs import evolve, frozen
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from talking import ANSWERS, CARDS, Adder, add, answer, billed, make_task, outputs, saying, start

from contracts.simulation import Call, Fault, Reply, StandIn

EXPIRED = Fault("bad_request", code="previous_response_not_found")
PARTIAL = {"total": 3}
DRAFT = outputs({"total": 99, "is_odd": 0})
MALFORMED = Fault("ollama_malformed_call")
SERVER_ENDING = "insufficient_system_resource"
STEPS = {
    "calculate": lambda card: add(),
    "calculate four": lambda card: add(4),
    "calculate six": lambda card: add(6, text="All at once."),
    "bad calls": lambda card: Reply(calls=[Call("add", '{"a": '), Call("divide"), Call("add")]),
    "answer": answer,
    "part of an answer": lambda card: answer(card, PARTIAL),
    "unexplained": lambda card: saying(card, json.dumps(ANSWERS)),
    "submit and calculate": lambda card: Reply(
        outputs(PARTIAL), calls=[Call("add"), Call("submit_outputs", outputs(PARTIAL))]
    ),
    "prose": lambda card: Reply("Let me think."),
    "empty": lambda card: Reply(),
    "cut off": lambda card: add(2, finish="length"),
    "cut off thinking": lambda card: Reply(finish="length", reasoning_tokens=200_000),
    "no usage": lambda card: add(reports_usage=False),
    "rate limit": lambda card: Fault("rate_limit"),
    "server error": lambda card: Fault("server_error"),
    "dropped": lambda card: Fault("drop"),
    "expired": lambda card: EXPIRED if card.api == "responses" else Fault("garbage"),
    "answer after a draft": lambda card: (
        Reply(f"<think>{DRAFT}</think>{outputs(ANSWERS)}")
        if card.contract == "json"
        else answer(card)
    ),
    "ended by the server": lambda card: saying(card, DRAFT, finish=SERVER_ENDING),
    "malformed, as an error": lambda card: MALFORMED,
    "gateway timeout": lambda card: Fault("gateway_timeout"),
    "credit in flight": lambda card: Fault("openrouter_credit_in_flight"),
    "dearer than listed": lambda card: add(cost_usd=None if card.api == "gemini" else 0.5),
    "untrue usage": lambda card: add(input_tokens=0),
    "rejected": lambda card: Fault("unknown_argument"),
    "refusal": lambda card: Reply("No.", finish="refusal"),
}


@frozen
class Plan:
    calculations_first: int
    steps: list
    then_always: str
    with_tool: bool
    store: bool
    other_contract: bool


plans = st.builds(
    Plan,
    calculations_first=st.sampled_from([0, 0, 0, 1, 7]),
    steps=st.lists(st.sampled_from(list(STEPS)), max_size=6),
    then_always=st.sampled_from(["answer"] * 6 + ["part of an answer", "calculate", "prose"]),
    with_tool=st.sampled_from([True] * 7 + [False]),
    store=st.sampled_from([True, True, False]),
    other_contract=st.sampled_from([False, False, False, True]),
)


@pytest.mark.slow
@settings(
    max_examples=300 if os.environ.get("PILOT_FULL_TESTS") == "1" else 50,
    derandomize=True,
    deadline=None,
    report_multiple_bugs=False,
    suppress_health_check=[HealthCheck.too_slow],
)
@example(
    Plan(
        0,
        ["calculate six", "cut off", "cut off thinking"],
        "answer",
        with_tool=True,
        store=True,
        other_contract=False,
    )
)
@example(Plan(7, ["calculate four"], "calculate", with_tool=True, store=True, other_contract=False))
@given(plans)
def test_the_invariants_hold(plan):
    """Every scripted conversation keeps the seven invariants on every API."""
    for api in ("responses", "chat", "messages", "gemini"):
        card, adder = card_for(api, plan), Adder()
        names = chain(["calculate"] * plan.calculations_first, plan.steps, repeat(plan.then_always))
        played = []

        def script(request, card=card, names=names, played=played, adder=adder):
            played.append((STEPS[next(names)](card), len(adder.asked)))
            return played[-1][0]

        task = make_task(tools=[adder.tool] if plan.with_tool else [])
        with StandIn(script) as server:
            result = start(server, card, [task], budget_usd=1e6)
        record = result.transcripts[0].to_record()
        steps = [step for step, _ in played]
        check_requests(card, server.requests, steps)
        check_counts(server, steps, [ran for _, ran in played] + [len(adder.asked)], record)
        check_spend(card, server, result.spent_usd, record)
        check_contract(card, server.requests, record, plan.with_tool)
        check_blame(steps, record)
        assert server.rejections == []


def card_for(api, plan):
    card = evolve(CARDS[api], store=plan.store or api != "responses")
    if not plan.other_contract:
        return card
    if api == "messages":
        return evolve(card, contract="tool", model_id="claude-sonnet-4-5")
    return evolve(card, contract="json")


def is_kept(step):
    return isinstance(step, Reply) and step.finish == "stop" and bool(step.text or step.calls)


def is_the_servers(step):
    return step.finish == SERVER_ENDING if isinstance(step, Reply) else step is not MALFORMED


def since_the_last_reply(request):
    """What follows the model's last reply in the body: each result's call id, or None for text."""
    body, found = request.body, []
    for item in body.get("input") or body.get("messages") or body["contents"]:
        if item.get("role") in ("assistant", "model") or item.get("type") == "function_call":
            found = []
            continue
        parts = item.get("parts") or (item["content"] if request.api == "messages" else [item])
        for part in parts:
            ids = (part.get(name) for name in ("call_id", "tool_call_id", "tool_use_id"))
            found.append(next(filter(None, ids), part.get("functionResponse", {}).get("id")))
    return found


def without_limit(request):
    limits = ("max_output_tokens", "max_completion_tokens", "max_tokens", "generationConfig")
    return {name: v for name, v in request.body.items() if name not in (*limits, "stream")}


def check_requests(card, requests, steps):
    """Invariants 1 to 3. A request that the server rejected has no step, and is judged too."""
    kept, cut_off = [], None
    for request, step in zip(requests, chain(steps, repeat(None)), strict=False):
        calls = len(kept[-1].calls) if kept else 0
        tail = since_the_last_reply(request)
        results, rest = tail[:calls], tail[calls:]
        assert len(set(results) - {None}) == calls, "invariant 1: a result for each call, first"
        assert not any(rest), "invariant 1: nothing but user text after the results"
        if card.api == "responses" and card.store:
            link = request.body.get("previous_response_id")
            assert request.turn == len(kept), "invariant 2: the chain holds every reply"
            assert (link is not None) == bool(kept), "invariant 2: only the first has no link"
        if cut_off:
            assert request.max_tokens == card.output_ceiling, "invariant 3: again at the ceiling"
            assert without_limit(request) == without_limit(cut_off), "invariant 3: unchanged"
        else:
            assert request.max_tokens == card.output_budget, "invariant 3: else at the budget"
        if step is EXPIRED:
            kept, cut_off = [], None
        elif step is MALFORMED:
            cut_off = None
        elif step and not is_the_servers(step):
            cut_off = request if step.finish == "length" and not cut_off else None
            kept += [step] * is_kept(step)


def check_counts(server, steps, ran_before_each, record):
    ran = [b - a for a, b in pairwise(ran_before_each)]
    attempts = [record["totals"], *(each["totals"] for each in record["prior_attempts"])]
    of_last_attempt = ran[steps.index(EXPIRED) :] if record["prior_attempts"] else ran
    assert max(ran) <= 4, "invariant 4: calculations a turn"
    assert sum(map(bool, of_last_attempt)) <= record["tool_turns"] <= 8, "invariant 4: the cap"
    assert all(totals["model_turns"] <= 13 for totals in attempts), "invariant 4: turns"
    turns = sum(totals["model_turns"] + totals["truncation_retries"] for totals in attempts)
    failed = sum(totals["failed_requests"] for totals in attempts)
    assert failed == sum(map(is_the_servers, steps)), "invariant 4: failed tries"
    assert len(server.requests) == turns + failed, "invariant 4: every request is counted"


def check_spend(card, server, spent, record):
    turns = sum(turn["total_cost_usd"] for turn in record["turns"])
    failed = sum(each["cost_usd"] for each in record["failed_requests"])
    abandoned = [each["totals"] for each in record["prior_attempts"]]
    parts = turns + failed + sum(totals["cost_usd"] for totals in abandoned)
    assert spent == pytest.approx(parts), "invariant 5: the sum of the parts"
    attempts = [record["totals"], *abandoned]
    if any(totals["unsettled_cost_usd"] or totals["estimated_cost_usd"] for totals in attempts):
        assert spent > billed(server, card), "invariant 5: no less than the bill"
    else:
        assert spent == pytest.approx(billed(server, card)), "invariant 5: the bill"


def check_contract(card, requests, record, with_tool):
    for request in requests:
        if card.contract == "json":
            assert request.tools == ("add",) * with_tool, "invariant 6: only the calculator"
            assert not request.required and not request.forced, "invariant 6: under auto"
    if record["status"] == "complete":
        assert record["predictions"] == ANSWERS, "invariant 6: every value"
        assert record["explanations"].keys() == ANSWERS.keys(), "invariant 6: every explanation"


def check_blame(steps, record):
    assert (record["predictions"] or {}).get("total") in (None, 3), "invariant 7: never a draft"
    waits = record["status"] == "provider_error"
    assert waits == is_the_servers(steps[-1]), (
        "invariant 7: it waits if the server had the last word"
    )
