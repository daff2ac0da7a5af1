"""`check_card` passes a provider that behaves as the card says, and names each way one does not."""

import asyncio
import json
import re

import pytest
from attrs import evolve

from contracts import CardError, ModelCard, Prices, RunStopped, builtin_cards, check_card, load_card
from contracts.simulation import Call, Fault, Reply, StandIn

GPT = load_card("gpt-6-sol")
CHAT = ModelCard(name="new", api="chat", prices=Prices(input=1, output=2))


def obedient(request, **wrong):
    if not request.results:
        return Reply(calls=[Call("open_locker", {"locker": "B"})])
    ticket = int(re.search(r"ticket number is (\d+)", request.prompt)[1])
    values = {"ticket": ticket, "code": request.results[0]["code"]} | wrong
    answer = {
        "outputs": {k: {"value": v, "explanation": f"value = {v}"} for k, v in values.items()}
    }
    if "submit_outputs" in request.tools:
        return Reply(calls=[Call("submit_outputs", answer)])
    return Reply(json.dumps(answer))


def changed(**fields):
    return lambda request: evolve(obedient(request), **fields)


def check(card, script, **options):
    with StandIn(script) as server:
        return asyncio.run(check_card(server.card(card), **options)), server


def with_verdict(result, verdict):
    return {each.subject: each.detail for each in result.findings if each.verdict == verdict}


@pytest.mark.parametrize(
    "card",
    [*builtin_cards(), CHAT, evolve(GPT, name="stateless", store=False)],
    ids=lambda card: card.name,
)
def test_a_true_card_passes_for_cents(card):
    """It takes two requests, and only forcing under the JSON contract goes untested."""
    result, server = check(card, obedient, budget_usd=2)
    assert result.passed
    assert list(with_verdict(result, "untested")) == ["forcing"] * (card.contract == "json")
    assert (len(server.requests), server.rejections) == (2, [])
    assert 0 < result.cost_usd < 0.1


@pytest.mark.parametrize(
    ("card", "script", "failed", "gist"),
    [
        (GPT, lambda r: Reply("ready") if r.turn == 1 else obedient(r), ["forcing"], '"json"'),
        (CHAT, lambda _: Reply("Hello."), ["tool calls", "forcing", "answer"], "did not call"),
        (
            CHAT,
            lambda r: obedient(r) if r.results else Reply(calls=[Call("open_locker")]),
            ["tool calls"],
            "without its argument",
        ),
        (GPT, lambda r: obedient(r, ticket=1), ["chaining"], "ticket. Try store = false"),
        (CHAT, lambda r: obedient(r, code=1), ["chaining"], "give back the code"),
        (GPT, changed(cached_tokens=0), ["caching"], "caching = false"),
        (CHAT, changed(reports_usage=False), ["usage"], "worst case"),
        (CHAT, changed(input_tokens=2048), ["usage"], "drops input"),
        (CHAT, changed(finish="length"), ["tool calls", "answer"], "output_ceiling"),
        (evolve(load_card("claude-opus-5.5"), contract="tool"), [], ["requests"], '"json"'),
        (evolve(GPT, api="chat"), [], ["requests"], 'Try api = "responses"'),
        (evolve(GPT, output_budget=128_001, output_ceiling=128_001), [], ["requests"], "128000"),
    ],
)
def test_each_departure_is_named(card, script, failed, gist):
    """Just the findings that it touches fail, and they say what to change."""
    result, _ = check(card, script, budget_usd=5)
    failures = with_verdict(result, "failed")
    assert not result.passed
    assert list(failures) == failed
    assert gist in " ".join(failures.values())


def test_a_server_that_ignores_the_output_limit():
    """That would break the budget, so it fails."""
    body = {
        "choices": [{"message": {"content": "Hello."}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 5000, "completion_tokens": 20_000},
    }
    result, _ = check(CHAT, lambda _: Fault(status=200, body=body))
    assert "max_tokens_field" in with_verdict(result, "failed")["usage"]


def test_a_card_that_expects_no_cache_sends_a_short_prompt():
    """It then fits a small local model's window."""
    result, server = check(evolve(CHAT, caching=False), obedient)
    assert result.passed
    assert server.bills[0].input_tokens < 500


def test_an_account_that_cannot_chain():
    """The message names the field to change."""
    with StandIn(obedient, can_store=False) as server, pytest.raises(RunStopped, match="store = f"):
        asyncio.run(check_card(server.card(GPT)))


@pytest.mark.parametrize(
    ("card", "script", "budget", "error", "gist"),
    [
        (GPT, [Fault("bad_key")], 1, RunStopped, "refused the key"),
        (GPT, [], 0.01, RunStopped, "would let it go on"),
        (evolve(CHAT, prices=None), [], 1, CardError, "No price"),
    ],
)
def test_what_stops_a_run_stops_a_check(card, script, budget, error, gist):
    """There are no findings then, only the one message."""
    with pytest.raises(error, match=gist):
        check(card, script, budget_usd=budget)


@pytest.mark.parametrize("budget_usd", [1, 0.05], ids=["tried again", "no room to try again"])
def test_a_timeout_is_named_with_its_field(budget_usd):
    """Nothing is held against the model."""
    card = evolve(CHAT, timeout_seconds=0.05, caching=False)
    result, _ = check(card, lambda request: Fault("hang"), budget_usd=budget_usd)
    (detail,) = with_verdict(result, "failed").values()
    assert "The timeout ended the request, not the model: timeout_seconds" in detail


def test_another_served_model_is_named():
    """Its dated snapshot is not."""
    other, dated = (check(CHAT, changed(model=name))[0] for name in ("old", "new-2026-10-01"))
    assert "not the card's new" in with_verdict(other, "ok")["requests"]
    assert "not the card's" not in with_verdict(dated, "ok")["requests"]
