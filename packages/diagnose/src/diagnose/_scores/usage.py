"""Tokens, time and money, by household and in all."""

import math
import statistics
from collections.abc import Iterable, Sequence

import attrs

from diagnose._records.record import Record
from diagnose._runs.run import Run

_ARM2_TOTALS = (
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
)
_ARM1_TOTALS = ("prompt_tokens", "completion_tokens", "reasoning_tokens", "cost_usd", "seconds")
_MEASURES = (
    *(f"arm2_{name}" for name in _ARM2_TOTALS),
    "arm2_wall_seconds",
    *(f"arm1_{name}" for name in _ARM1_TOTALS),
)


@attrs.frozen
class Spread:
    """One measure of usage over a run's households."""

    total: float
    mean: float
    median: float
    max: float


def usage_by_household(
    records: Sequence[Record], baseline: Run | None
) -> list[dict[str, float | None]]:
    arm1 = {r.scenario_id: _as_arm1(r) for r in baseline.standing} if baseline else {}
    return [
        {
            **{f"arm2_{name}": getattr(record.totals, name) for name in _ARM2_TOTALS},
            "arm2_wall_seconds": record.wall_seconds,
            **{f"arm1_{name}": arm1.get(record.scenario_id, {}).get(name) for name in _ARM1_TOTALS},
        }
        for record in records
    ]


def summarize_usage(
    records: Sequence[Record], baseline: Run | None
) -> dict[str, Spread | int | None]:
    """Each measure over its arm's households; None where any of them lacks it."""
    rows = usage_by_household(records, baseline)
    paired = {record.scenario_id for record in baseline.standing} if baseline else set()
    covered = {
        "arm1": [row for row, r in zip(rows, records, strict=True) if r.scenario_id in paired],
        "arm2": rows,
    }
    spreads = {name: _spread([row[name] for row in covered[name[:4]]]) for name in _MEASURES}
    return {**spreads, "arm2_cap_hit_households": sum(record.cap_hit for record in records)}


def recorded_spend(run: Run) -> float | None:
    """What every record cost, with abandoned attempts and households that still wait."""
    # A household that never started has no totals, and cost nothing.
    costs = [t.cost_usd for t in run.attempts if t.cost_usd is not None or t.model_turns]
    return known_total(costs) if costs else None


def known_total(values: Iterable[float | None]) -> float | None:
    """The sum, or None if any part is unknown: a part must not pass for the whole."""
    listed = list(values)
    known = [value for value in listed if value is not None]
    return math.fsum(known) if len(known) == len(listed) else None


def _as_arm1(record: Record) -> dict[str, float | None]:
    totals = attrs.asdict(record.totals)
    return totals | {"seconds": record.totals.model_seconds}


def _spread(values: Sequence[float | None]) -> Spread | None:
    total = known_total(values)
    if total is None or not values:
        return None
    known = [value for value in values if value is not None]
    return Spread(total, total / len(known), statistics.median(known), max(known))
