"""`pilot models`: model cards and their prices."""

from datetime import UTC, datetime

from attrs import asdict

from contracts import ModelCard, Prices, builtin_cards, list_prices, load_card
from pilot._errors import FINE
from pilot._options import AsJson
from pilot._screens.terminal import print_json, say, table

_COLUMNS = ("Model", "API", "Contract", "Limit", "Input", "Read", "Write", "Output")


def models(*cards: str, as_json: AsJson = False) -> int:
    """List model cards and today's prices.

    Parameters
    ----------
    cards
        Built-in names or TOML cards to show, in place of all the built-in cards.
    """
    listed = [(card, list_prices(card)) for card in [*map(load_card, cards)] or builtin_cards()]
    if as_json:
        print_json(
            [asdict(card) | {"prices": prices and asdict(prices)} for card, prices in listed]
        )
        return FINE
    table(_COLUMNS, [_row(card, prices) for card, prices in listed])
    say("\nLimit: output tokens for an ordinary request. --json shows every field.")
    say(f"Prices: US dollars per million tokens on {datetime.now(UTC):%Y-%m-%d}, from the card or")
    say("genai-prices. Read and Write are the cache's. Very long requests can cost more.")
    return FINE


def _row(card: ModelCard, prices: Prices | None) -> list[str]:
    tokens = str(card.output_budget)
    if prices is None:
        return [card.name, card.api, card.contract, tokens, *["unknown"] * 4]
    rates = (prices.input, prices.cache_read, prices.cache_write, prices.output)
    return [card.name, card.api, card.contract, tokens, *(f"{rate:g}" for rate in rates)]
