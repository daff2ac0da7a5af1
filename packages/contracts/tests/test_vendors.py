"""Models that need no card: vendor/model, the built-in cards, and searching them."""

import pytest
from talking import answer, start

from contracts import (
    CardError,
    ModelCard,
    Prices,
    builtin_cards,
    find_models,
    is_same_model,
    list_prices,
    load_card,
    vendor_of,
)
from contracts._cards.access import base_url, key_variable
from contracts.simulation import StandIn

VENDORS = {
    "openai/gpt-6-luna": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic/claude-haiku-5.5": ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "google/gemini-3.5-flash": ("https://generativelanguage.googleapis.com", "GEMINI_API_KEY"),
    "xai/grok-4.5": ("https://api.x.ai/v1", "XAI_API_KEY"),
    "deepseek/deepseek-v4-pro": ("https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    "openrouter/minimax/minimax-m3": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
}


@pytest.mark.parametrize("model", VENDORS)
def test_a_vendors_model_runs_with_its_own_address_key_and_price(model, monkeypatch):
    """Its base URL variable aims it elsewhere, and no other vendor's key will do."""
    card, (address, key) = load_card(model), VENDORS[model]
    assert (base_url(card), key_variable(card)) == (address, key)
    assert vendor_of(card) == model.partition("/")[0]
    with StandIn([answer(card)]) as server:
        assert list_prices(server.card(card)) == list_prices(card)
        server.card = lambda card: card
        for name in server.env.keys() - {key}:
            monkeypatch.setenv(name, server.env[name])
        with pytest.raises(CardError, match=key):
            start(server, card)
        monkeypatch.setenv(key, "its-own-key")
        result = start(server, card)
    assert (result.remaining, server.rejections) == ((), []) and result.spent_usd > 0
    assert "its-own-key" in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("openai/gpt-6-sol", "gpt-6-sol"),
        (" Anthropic/Claude-Opus-5.5", "claude-opus-5.5"),
        ("anthropic/claude-haiku-4-5", "claude-haiku-4.5"),
        ("anthropic/claude-opus-4-8", "claude-opus-4.8"),
        ("openrouter/moonshotai/kimi-k3", "kimi-k3"),
        ("deepseek/deepseek-v4-pro-0813", "deepseek-v4-pro-0813"),
        ("openrouter/openai/gpt-6-sol", "openrouter/openai/gpt-6-sol"),
    ],
)
def test_one_model_has_one_name(typed, name):
    """However it is typed; through a router it is another condition."""
    assert load_card(typed).name == name


def test_the_boards_slow_and_unforceable_models():
    """Every built-in card has a price, so that it can run under a budget."""
    cards = {card.name: card for card in builtin_cards()}
    assert [cards[n].timeout_seconds for n in ("kimi-k3", "qwen3.8-max", "glm-5.3")] == [
        1200,
        2400,
        2400,
    ]
    assert {cards[n].contract for n in ("claude-sonnet-5.5", "kimi-k3", "muse-wonder")} == {"json"}
    assert load_card("openrouter/anthropic/claude-opus-5.5").contract == "json"
    assert all(list_prices(card).output > 0 for card in cards.values())


def test_a_card_file_can_start_from_a_vendors_model(tmp_path):
    """It gives only what differs."""
    path = tmp_path / "card.toml"
    path.write_text('vendor = "OpenRouter"\nmodel_id = "moonshotai/kimi-k3"\noutput_ceiling = 9000')
    card = load_card(path)
    assert (card.api, card.contract, card.output_budget, card.timeout_seconds) == (
        "chat",
        "json",
        9000,
        1200,
    )


@pytest.mark.parametrize(
    ("fields", "gist"),
    [
        ({"headers": {"X-Key": "sk-live-secret"}}, "headers.X-Key: expected the name of an env"),
        ({"headers": {"Host": "HOST"}}, "the connection sets this header"),
        ({"json_mode": True}, 'needs contract = "json"'),
        ({"vendor": "acme"}, "vendor: expected one of"),
        ({"prices": {"input": 1}}, "prices.output: missing"),
    ],
)
def test_a_wrong_field_is_named(fields, gist):
    """A value that may be a secret is not shown."""
    with pytest.raises(CardError, match=gist) as raised:
        ModelCard(name="new", api="chat", **fields)
    assert "secret" not in str(raised.value)


def test_prices_may_be_a_mapping():
    """As they are in TOML."""
    card = ModelCard(name="new", api="chat", prices={"input": 1, "output": 2})
    assert list_prices(card) == Prices(input=1, output=2)


def test_searching_finds_names_that_load():
    """Built-in cards come first, and every word has to be there."""
    found = find_models("DeepSeek v4")
    assert next(iter(found)) == "deepseek-v4-pro-0813" and "deepseek/deepseek-v4-pro" in found
    assert all(load_card(name) == card for name, card in found.items())
    assert find_models("deepseek grok") == {}


@pytest.mark.parametrize(
    ("asked", "served", "same"),
    [
        ("gpt-6-sol", "gpt-6-sol-2026-09-22", True),
        ("claude-haiku-4-5", "anthropic/claude-haiku-4.5", True),
        ("models/gemini-4-argon", "gemini-4-argon-001", True),
        ("gpt-6-sol", "gpt-6-sol-mini", False),
        ("gpt-6-sol", "gpt-6-luna", False),
        ("deepseek-v4-pro-0813", "deepseek-v4-pro-1101", False),
    ],
)
def test_a_dated_snapshot_is_the_same_model(asked, served, same):
    """Unless another snapshot was asked for."""
    assert is_same_model(asked, served) is same
