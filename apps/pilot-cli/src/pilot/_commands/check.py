"""`pilot check`: try a model's card before paying for a board."""

import asyncio

from attrs import asdict

from contracts import check_card, load_card
from pilot._errors import FAULT_FOUND, FINE
from pilot._options import AsJson
from pilot._screens.terminal import print_json, say, table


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
    if as_json:
        print_json({"model": card.name, "passed": result.passed, **asdict(result)})
    else:
        rows = [(each.subject, each.verdict, each.detail) for each in result.findings]
        table(("Check", "Result", "Detail"), rows)
        cost = (
            "Its cost is unknown" if result.cost_usd is None else f"It cost ${result.cost_usd:.4f}"
        )
        say(f"\n{card.name} {'passed' if result.passed else 'failed'} the check. {cost}.")
    return FINE if result.passed else FAULT_FOUND
