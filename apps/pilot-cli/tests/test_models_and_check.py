"""`pilot models` and `pilot check`."""

import json
import re

import pytest

from contracts.simulation import Call, Fault, Reply, StandIn


@pytest.fixture
def unpriced(tmp_path):
    path = tmp_path / "new.toml"
    path.write_text('name = "[bold]new"\napi = "chat"\n')
    return path


def obedient(request):
    if not request.results:
        return Reply(calls=[Call("open_locker", {"locker": "B"})])
    ticket = re.search(r"ticket number is (\d+)", request.prompt)[1]
    answer = {"ticket": f"value = {ticket}", "code": f"value = {request.results[0]['code']}"}
    return Reply(calls=[Call("submit_outputs", {"outputs": answer})])


def test_models_lists_the_builtin_cards_with_prices(pilot):
    """The table and the JSON give the same list prices."""
    row = r"claude-opus-5\.5 +messages +json +16384 +4 +0\.2 +5 +20"
    assert re.search(row, pilot("models").out)
    cards = {card["name"]: card for card in json.loads(pilot("models", "--json").out)}
    assert list(cards)[:4] == ["gpt-6-sol", "gpt-5.6-sol", "claude-opus-5.5", "gemini-4-argon"]
    prices = {"input": 4, "cache_read": 0.2, "cache_write": 5, "output": 20}
    assert cards["claude-opus-5.5"]["prices"] == prices


def test_models_shows_a_users_card(pilot, unpriced):
    """A missing price is unknown, not zero, and a name is not markup."""
    assert re.search(r"\[bold\]new +chat .* unknown", pilot("models", unpriced).out)
    assert json.loads(pilot("models", unpriced, "--json").out)[0]["prices"] is None


def test_a_check_that_passes(pilot):
    """It exits 0 and reports every subject and the cost."""
    with StandIn(obedient) as server:
        result = pilot("check", "--model", "gpt-6-sol", "--json", env=server.env)
    report = json.loads(result.out)
    assert (result.code, report["passed"]) == (0, True)
    assert [finding["verdict"] for finding in report["findings"]] == ["ok"] * 7
    assert 0 < report["cost_usd"] < 0.05


def test_a_check_that_fails(pilot):
    """It exits 1, and shows the provider's words as text."""
    with StandIn([Fault(status=400, body="No \x1b[2J tools")]) as server:
        result = pilot("check", "--model", "gpt-6-sol", env=server.env)
    assert result.code == 1
    assert re.search(r"requests +failed .*No .*tools", result.out)
    assert "\x1b" not in result.out


def test_a_model_with_no_price_needs_the_budget_off(pilot, unpriced):
    """Nothing is sent until the user says so."""
    with StandIn(obedient) as server:
        refused = pilot("check", "--model", unpriced, env=server.env)
        assert (refused.code, server.requests) == (2, [])
        result = pilot("check", "--model", unpriced, "--no-budget", env=server.env)
    assert result.code == 0
    assert "cost is unknown" in result.out


@pytest.mark.parametrize(
    ("model", "gist"), [("gpt-6-sol", "set OPENAI_API_KEY"), ("gpt-7", "Unknown model")]
)
def test_a_check_that_cannot_start(pilot, model, gist):
    """It gets one message and exits 2."""
    result = pilot("check", "--model", model)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert gist in result.err


def test_models_searches_every_vendor(pilot):
    """Each row names a model as --model takes it, and none is claimed to have been tried."""
    shown = pilot("models", "kimi-k3", "grok-4").out
    assert re.search(r"^ *kimi-k3 +chat +json +49152", shown, re.MULTILINE)
    assert "xai/grok-4.5" in shown and "None has been tried on its real provider" in shown
    assert "Unknown model" in pilot("models", "no-such-model").err
