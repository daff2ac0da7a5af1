"""`pilot models` and `pilot check`: find a model, and try its card before paying for a board."""

import asyncio
from datetime import UTC, datetime

from attrs import asdict

from contracts import (
    ModelCard,
    builtin_cards,
    cards_for,
    check_card,
    list_prices,
    load_card,
    vendor_of,
)
from pilot._errors import FAULT_FOUND, FINE
from pilot._options import AsJson
from pilot._screens.terminal import present, print_json, say, table_text

_COLUMNS = ("Model", "API", "Contract", "Limit", "Input", "Read", "Write", "Output")
_MOST_ROWS = 60


def models(*cards: str, as_json: AsJson = False) -> None:
    """List or search the models, with today's prices.

    Parameters
    ----------
    cards
        Built-in names, vendor/model or TOML cards to show, or a word to search for in the models
        of all six vendors. By default, the built-in cards.
    """
    found = [pair for typed in cards for pair in cards_for(typed).items()]
    found = found or [(card.name, card) for card in builtin_cards()]
    if as_json:
        print_json([_described(name, card) for name, card in found])
        return
    say(table_text(_COLUMNS, [_row(name, card) for name, card in found[:_MOST_ROWS]]))
    if len(found) > _MOST_ROWS:
        say(f"{len(found) - _MOST_ROWS:,} more: search more narrowly, or use --json.")
    say("\nLimit: output tokens for an ordinary request. --json shows every field.")
    say(f"Prices: US dollars per million tokens on {datetime.now(UTC):%Y-%m-%d}, from the card or")
    say("genai-prices. Read and Write are the cache's. Very long requests can cost more.")
    if not cards:
        say("\nName any other model of openai, anthropic, google, xai, deepseek or openrouter as")
        say("vendor/model. To search them all: pilot models deepseek")
    say("\nNone has been tried on its real provider. Before a run: pilot check --model MODEL")


def check(
    *, model: str, budget_usd: float = 1.0, no_budget: bool = False, as_json: AsJson = False
) -> int:
    """Try a model's card on its provider, for cents.

    One tiny conversation, without the engine, shows whether tool calls, forcing, chaining, caching
    and usage behave as the card says. The exit status is 1 if any does not.

    Parameters
    ----------
    model
        A built-in name, vendor/model, or the path of a TOML card.
    budget_usd
        A hard cap. It has to hold a request's worst case, far more than the check usually costs.
    no_budget
        Switch the cap off, as a model with no price needs.
    """
    card = load_card(model)
    result = asyncio.run(check_card(card, budget_usd=None if no_budget else budget_usd))
    rows = [(each.subject, each.verdict, each.detail) for each in result.findings]
    cost = "Its cost is unknown" if result.cost_usd is None else f"It cost ${result.cost_usd:.4f}"
    verdict = f"\n{card.name} {'passed' if result.passed else 'failed'} the check. {cost}."
    content = {"model": card.name, "passed": result.passed, **asdict(result)}
    present(as_json, content, [(("Check", "Result", "Detail"), rows), verdict])
    return FINE if result.passed else FAULT_FOUND


def _described(name: str, card: ModelCard) -> dict[str, object]:
    prices = list_prices(card)
    return asdict(card) | {
        "model": name,
        "served_by": vendor_of(card),
        "prices": prices and asdict(prices),
    }


def _row(name: str, card: ModelCard) -> list[str]:
    tokens, prices = str(card.output_budget), list_prices(card)
    if prices is None:
        return [name, card.api, card.contract, tokens, *["unknown"] * 4]
    rates = (prices.input, prices.cache_read, prices.cache_write, prices.output)
    return [name, card.api, card.contract, tokens, *(f"{rate:g}" for rate in rates)]
