"""When a p is a finding: Holm's correction, and ranks that rest on it."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

LEVEL = 0.05
# Scores that differ by less are equal but for floating point.
SAME = 1e-12


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p raised so that, at 5%, there is a 5% chance at most of any false finding among all."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for done, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - done) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def fewest_households(comparisons: int = 1) -> int:
    """The fewest households on which any test can pass: fewer coins fall alike too often."""
    return math.ceil(math.log2(2 * comparisons / LEVEL))


def shared_ranks(scores: Mapping[str, float], beats: Collection[tuple[str, str]]) -> dict[str, int]:
    """One more than the number shown to be better, and never worse than an equal or lower score's.

    `beats` holds each pair of a name and one that it is shown to be better than.
    """
    beaten = Counter(loser for _, loser in beats)
    return {
        name: 1 + min(beaten[other] for other in scores if scores[other] <= own + SAME)
        for name, own in scores.items()
    }
