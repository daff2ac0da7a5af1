"""Tokens, time and money, by household and in all."""

import math
import statistics
from collections.abc import Iterable, Sequence

import attrs

from diagnose._records.record import Record
from diagnose._runs.run import Run

_MEASURES = (
    "model_turns",
    "tool_calls",
    "tool_errors",
    "truncation_retries",
    "prompt_tokens",
    "cached_prompt_tokens",
    "cache_write_prompt_tokens",
    "completion_tokens",
    "reasoning_tokens",
    "cost_usd",
    "model_seconds",
    "tool_seconds",
    "wall_seconds",
)


@attrs.frozen
class Spread:
    """One measure of usage over a run's households."""

    total: float
    mean: float
    median: float
    max: float


def usage_of(record: Record) -> dict[str, float | None]:
    """A household's turns, tokens and seconds, and the price of its replies."""
    own = {"cost_usd": record.price_usd, "wall_seconds": record.wall_seconds}
    return {name: own[name] if name in own else getattr(record.totals, name) for name in _MEASURES}


def summarize_usage(records: Sequence[Record]) -> dict[str, Spread | None]:
    """Each measure over these households; None where any of them lacks it."""
    rows = [usage_of(record) for record in records]
    return {name: _spread([row[name] for row in rows]) for name in _MEASURES}


def mean_price(records: Iterable[Record]) -> float | None:
    """What a household's replies cost, over the households whose price is known."""
    known = [price for record in records if (price := record.price_usd) is not None]
    return statistics.fmean(known) if known else None


def recorded_spend(run: Run) -> float | None:
    """What every record cost, with abandoned attempts and households that still wait."""
    # A household that never started has no totals, and cost nothing.
    costs = [t.cost_usd for t in run.attempts if t.cost_usd is not None or t.model_turns]
    return known_total(costs) if costs else None


def held_spend(run: Run) -> float:
    """The part of the spend that is a worst case, held for requests whose usage never came."""
    return math.fsum(t.estimated_cost_usd + t.unsettled_cost_usd for t in run.attempts)


def known_total(values: Iterable[float | None]) -> float | None:
    """The sum, or None if any part is unknown: a part must not pass for the whole."""
    listed = list(values)
    known = [value for value in listed if value is not None]
    return math.fsum(known) if len(known) == len(listed) else None


def _spread(values: Sequence[float | None]) -> Spread | None:
    total = known_total(values)
    if total is None or not values:
        return None
    known = [value for value in values if value is not None]
    return Spread(total, total / len(known), statistics.median(known), max(known))
