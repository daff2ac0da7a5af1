"""`pilot models`: find models, with their cards and prices."""

from datetime import UTC, datetime
from pathlib import Path

from attrs import asdict

from contracts import (
    CardError,
    ModelCard,
    Prices,
    builtin_cards,
    find_models,
    list_prices,
    load_card,
    vendor_of,
)
from pilot._errors import FINE
from pilot._options import AsJson
from pilot._screens.terminal import print_json, say, table

_COLUMNS = ("Model", "API", "Contract", "Limit", "Input", "Read", "Write", "Output")
_MOST_ROWS = 60


def models(*cards: str, as_json: AsJson = False) -> int:
    """List or search the models, with today's prices.

    Parameters
    ----------
    cards
        Built-in names, vendor/model or TOML cards to show, or a word to search for in the models
        of all six vendors. By default, the built-in cards.
    """
    found = [pair for typed in cards for pair in _shown_for(typed)]
    found = found or [(card.name, card) for card in builtin_cards()]
    if as_json:
        print_json([_described(name, card) for name, card in found])
        return FINE
    table(_COLUMNS, [_row(name, card, list_prices(card)) for name, card in found[:_MOST_ROWS]])
    if len(found) > _MOST_ROWS:
        say(f"{len(found) - _MOST_ROWS:,} more: search more narrowly, or use --json.")
    say("\nLimit: output tokens for an ordinary request. --json shows every field.")
    say(f"Prices: US dollars per million tokens on {datetime.now(UTC):%Y-%m-%d}, from the card or")
    say("genai-prices. Read and Write are the cache's. Very long requests can cost more.")
    if not cards:
        say("\nName any other model of openai, anthropic, google, xai, deepseek or openrouter as")
        say("vendor/model. To search them all: pilot models deepseek")
    say("\nNone has been tried on its real provider. Before a run: pilot check --model MODEL")
    return FINE


def _shown_for(typed: str) -> list[tuple[str, ModelCard]]:
    try:
        card = load_card(typed)
    except CardError:
        is_file = typed.lower().endswith(".toml") or Path(typed).is_file()
        if is_file or not (found := find_models(typed)):
            raise
        return list(found.items())
    is_by_vendor = "/" in typed and not Path(typed).expanduser().is_file()
    return [(typed if is_by_vendor and card not in builtin_cards() else card.name, card)]


def _described(name: str, card: ModelCard) -> dict[str, object]:
    prices = list_prices(card)
    return asdict(card) | {
        "model": name,
        "served_by": vendor_of(card),
        "prices": prices and asdict(prices),
    }


def _row(name: str, card: ModelCard, prices: Prices | None) -> list[str]:
    tokens = str(card.output_budget)
    if prices is None:
        return [name, card.api, card.contract, tokens, *["unknown"] * 4]
    rates = (prices.input, prices.cache_read, prices.cache_write, prices.output)
    return [name, card.api, card.contract, tokens, *(f"{rate:g}" for rate in rates)]
