"""The paired sign-flip test, Holm's correction, and ranks that rest on them."""

import math
from collections.abc import Collection, Sequence

LEVEL = 0.05
# Scores that differ by less are equal but for floating point.
SAME = 1e-12
_FEWEST_STEPS = 4096
_STEPS_A_HOUSEHOLD = 40


def sign_flip_p(differences: Sequence[float]) -> float:
    """The two-sided chance of a sum this far from zero, were each sign the toss of a coin.

    Random flips cannot give a p below one over their number, and Holm's correction over the 1,225
    pairs of 50 models needs less. So every pattern of signs is counted, by convolution on a grid:
    a pattern is as extreme as the one seen if the sizes on its lighter side sum to no more.
    """
    import numpy as np

    sizes = [abs(each) for each in differences if abs(each) > SAME]
    lighter = min(
        math.fsum(each for each in differences if each > SAME),
        -math.fsum(each for each in differences if each < -SAME),
    )
    if not lighter:
        return min(1.0, 2 * 0.5 ** len(sizes))
    steps = max(_FEWEST_STEPS, _STEPS_A_HOUSEHOLD * len(sizes))
    # The slack outweighs the rounding of the sizes, so that a tie still counts as extreme.
    chances = np.zeros(steps + math.ceil(math.sqrt(len(sizes))) + 1)
    chances[0] = 1
    for size in sizes:
        shift = round(size / lighter * steps)
        if shift < len(chances):
            chances[shift:] += chances[: len(chances) - shift].copy()
        chances *= 0.5
    return min(1.0, 2 * float(chances.sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p raised so that, at 5%, there is a 5% chance at most of any false finding among all."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for done, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - done) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def shared_ranks(best_first: Sequence[str], beats: Collection[tuple[str, str]]) -> list[int]:
    """One more than the number shown to be better, and never worse than a lower score's rank."""
    ranks = [1 + sum((other, name) in beats for other in best_first) for name in best_first]
    return [min(ranks[place:]) for place in range(len(ranks))]
