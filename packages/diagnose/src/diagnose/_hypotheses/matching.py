"""When a calculation gives an answer, and how often it would give one that nobody gave."""

import math
from bisect import bisect_left
from collections.abc import Iterable

from diagnose._scores.hits import FLOAT_SLACK, TOLERANCE_USD

#: A hypothesis with a greater chance is no finding.
GREATEST_CHANCE = 0.05
# An answer of 3,000 may well be exact, so it stands for less than every amount from 2,500 to 3,500.
_WIDEST_SHARE = 0.005
_NEAREST, _FARTHEST = 0.03, 0.30
_DECOYS_A_SIDE = 400


def grain(answer: float) -> float:
    """The last place to which the answer is written: 0.01 for 12.34, and 100 for 3,400."""
    cents = round(abs(answer) * 100)
    return next((10**place / 100 for place in range(5, 0, -1) if cents % 10**place == 0), 0.01)


def leeway(answer: float) -> float:
    """How far from an amount a result may lie: the hit rule, or the amount's own rounding."""
    return max(TOLERANCE_USD, min(grain(answer) / 2, abs(answer) * _WIDEST_SHARE))


def gives(result: float, answer: float) -> bool:
    return abs(result - answer) <= leeway(answer) + FLOAT_SLACK


def chance(results: Iterable[float], answer: float, within: float) -> float:
    """The share of decoys that lie `within` of one of the results of a search.

    The decoys are amounts from 3% to 30% to either side of the answer. They are not rounded as it
    is: a round answer would have only a few such neighbours, and has a wider `within` instead.
    """
    ordered = [*sorted(results), math.inf]
    stride = (_FARTHEST - _NEAREST) / _DECOYS_A_SIDE
    moves = (_NEAREST + stride * (n + 0.5) for n in range(_DECOYS_A_SIDE))
    decoys = [answer * (1 + side * move) for move in moves for side in (1, -1)]
    matched = sum(ordered[bisect_left(ordered, each - within)] <= each + within for each in decoys)
    return matched / len(decoys)
