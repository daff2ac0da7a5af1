"""When an answer counts as right, and what it earns under each of PolicyBench's metrics."""

import math

TOLERANCE_USD = 1.0
# In binary floating point 2.14 - 1.14 is a shade over 1, and the tolerance is inclusive.
FLOAT_SLACK = 1e-9

EXACT = "exact"
METRIC_WORDS = {
    EXACT: "by exact match",
    "within1pct": "by answers within 1%",
    "continuous": "by the continuous metric",
}


def hits(answer: float | None, reference: float, *, binary: bool = False) -> bool:
    """An amount hits within $1, inclusive; a binary only as exactly 0 or 1; no answer never."""
    if answer is None:
        return False
    if binary:
        return answer in (0, 1) and answer == reference
    return abs(answer - reference) <= TOLERANCE_USD + FLOAT_SLACK


def is_right(
    answer: float | None, reference: float, accepted: float | None, *, binary: bool
) -> bool:
    """Whether it hits the reference, or the second value that a ruling has `accepted`."""
    values = (reference,) if accepted is None else (reference, accepted)
    return any(hits(answer, each, binary=binary) for each in values)


def credit(metric: str, answer: float | None, reference: float, *, binary: bool) -> float:
    """What an answer earns, from 0 to 1."""
    if answer is None or not math.isfinite(answer):
        return 0.0
    if binary or metric == EXACT:
        return float(hits(answer, reference, binary=binary))
    error, size = abs(answer - reference), abs(reference)
    if metric == "within1pct":
        return float(error <= size / 100 + FLOAT_SLACK if size else hits(answer, reference))
    return max(0.0, 1 - error / size) if size else float(answer == 0)
