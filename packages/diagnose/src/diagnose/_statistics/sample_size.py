"""How many households the sign-flip test needs, by the normal approximation.

The test's own yardstick is the mean square of the differences, not their variance, so the
difference sought enters on both sides. That matters for skewed scores, where a small mean
difference is a large one in a few households.
"""

import math
from statistics import NormalDist

from diagnose._statistics.significance import LEVEL, fewest_households

POWER = 0.8
# With no runs to go by: the standard deviation of a household's difference between two arms, half
# of whose variance is taken to be a model's own noise, which repeats average away.
_ASSUMED_SPREAD = 0.12


def households_needed(difference: float, variance: float, comparisons: int = 1) -> int:
    """For an 80% chance of finding `difference`, at the strictest step of Holm's correction."""
    level, z = LEVEL / comparisons, NormalDist().inv_cdf
    noise = z(1 - level / 2) * math.sqrt(variance + difference**2) + z(POWER) * math.sqrt(variance)
    return max(math.ceil((noise / difference) ** 2), fewest_households(comparisons))


def detectable_difference(
    households: int, *, repeats: int = 1, comparisons: int = 1, spread: float = _ASSUMED_SPREAD
) -> float:
    """The smallest difference in score, as a share of 1, that is found four times in five.

    `spread` is the standard deviation of one household's difference between two single runs. The
    result is 1 where the households are too few to show anything.
    """
    variance = spread**2 * (1 + 1 / repeats) / 2
    low, high = 0.0, 1.0
    while high - low > 1e-5:
        middle = (low + high) / 2
        enough = households_needed(middle, variance, max(1, comparisons)) <= households
        low, high = (low, middle) if enough else (middle, high)
    return high
