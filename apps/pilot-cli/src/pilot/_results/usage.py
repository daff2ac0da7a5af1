"""Tokens, time and money, by household and in all."""

import statistics
from collections.abc import Mapping, Sequence

import attrs

from diagnose import Record
from pilot._results.run_records import RunRecords
from pilot._results.scored_run import ScoredRun
from pilot._screens.figures import known_total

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
MEASURES = (
    *(f"arm2_{name}" for name in _ARM2_TOTALS),
    "arm2_wall_seconds",
    *(f"arm1_{name}" for name in _ARM1_TOTALS),
)


@attrs.frozen
class Spread:
    total: float
    mean: float
    median: float
    max: float


def usage_by_household(run: ScoredRun) -> list[dict[str, float | None]]:
    """The value of each of MEASURES, for each scored record in turn."""
    arm1 = _arm1_usage(run)
    return [
        {
            **{f"arm2_{name}": getattr(record.totals, name) for name in _ARM2_TOTALS},
            "arm2_wall_seconds": record.wall_seconds,
            **{f"arm1_{name}": arm1.get(record.scenario_id, {}).get(name) for name in _ARM1_TOTALS},
        }
        for record in run.records
    ]


def summarize_usage(run: ScoredRun) -> dict[str, Spread | int | None]:
    """Each measure over its arm's households; None where any of them lacks it."""
    rows = usage_by_household(run)
    paired = run.baseline.answers if run.baseline else {}
    covered = {
        "arm1": [row for row, r in zip(rows, run.records, strict=True) if r.scenario_id in paired],
        "arm2": rows,
    }
    spreads = {name: _spread([row[name] for row in covered[name[:4]]]) for name in MEASURES}
    return {**spreads, "arm2_cap_hit_households": sum(record.cap_hit for record in run.records)}


def recorded_spend(run: RunRecords) -> float | None:
    """What every record cost, with abandoned attempts and households that still wait."""
    # A household that never started has no totals, and cost nothing.
    costs = [t.cost_usd for t in run.attempts if t.cost_usd is not None or t.model_turns]
    return known_total(costs) if costs else None


def _arm1_usage(run: ScoredRun) -> Mapping[str, Mapping[str, float | None]]:
    if run.baseline is None or run.baseline.run is None:
        return {}
    return {record.scenario_id: _as_arm1(record) for record in run.baseline.run.standing}


def _as_arm1(record: Record) -> dict[str, float | None]:
    totals = attrs.asdict(record.totals)
    return totals | {"seconds": record.totals.model_seconds}


def _spread(values: Sequence[float | None]) -> Spread | None:
    total = known_total(values)
    if total is None or not values:
        return None
    known = [value for value in values if value is not None]
    return Spread(total, total / len(known), statistics.median(known), max(known))
