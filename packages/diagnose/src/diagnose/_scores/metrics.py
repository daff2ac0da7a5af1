"""PolicyBench's three metrics: the credit, from 0 to 1, that an answer earns."""

import math
from collections.abc import Callable

from diagnose._scores.hits import FLOAT_SLACK, hits

EXACT = "exact"
METRIC_WORDS = {
    EXACT: "by exact match",
    "within1pct": "by answers within 1%",
    "continuous": "by the continuous metric",
}


def credit(metric: str, answer: float | None, reference: float, *, binary: bool) -> float:
    if answer is None or not math.isfinite(answer):
        return 0.0
    if binary:
        return float(hits(answer, reference, binary=True))
    return float(_OF_AMOUNTS[metric](answer, reference))


def _within_one_percent(answer: float, reference: float) -> float:
    if reference == 0:
        return hits(answer, reference)
    return abs(answer - reference) <= abs(reference) / 100 + FLOAT_SLACK


def _closeness(answer: float, reference: float) -> float:
    if reference == 0:
        return answer == 0
    return max(0.0, 1 - abs(answer - reference) / abs(reference))


_OF_AMOUNTS: dict[str, Callable[[float, float], float]] = {
    EXACT: hits,
    "within1pct": _within_one_percent,
    "continuous": _closeness,
}
