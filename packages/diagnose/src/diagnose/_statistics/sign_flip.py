"""The paired sign-flip test: were each difference's sign a coin's toss, how rare is this sum?

Random flips cannot give a p below one over their number, and Holm's correction over the 1,225
pairs of 50 models needs less. So the patterns of signs are counted. A pattern is as extreme as the
one seen if the sizes on its lighter side sum to no more, and a tie counts. Ties are the usual case,
since a missed output costs the same in many households.

The count is exact where the patterns can be listed, and where the sizes are multiples of one unit.
Otherwise there are many unlike sizes, and p is within about a hundredth of itself. In that case the
sum seen is rounded along with the sizes, so that equal sizes still tie.
"""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

from diagnose._statistics.significance import SAME

if TYPE_CHECKING:
    import numpy as np

Array: TypeAlias = "np.typing.NDArray[np.float64]"

_MOST_LISTED = 2**14
_MOST_UNITS = 200_000
_FINEST_SHARE_OF_A_SIZE = 1000
_ROUNDED_STEPS = 16_384
_FEWEST_STEPS_A_SIZE = 40
_FEWEST_SMOOTH_SIZES = 200


def sign_flip_p(differences: Sequence[float]) -> float:
    """The two-sided p of the differences, whatever their order."""
    gains = [round(each, 12) for each in differences if each > SAME]
    losses = [round(-each, 12) for each in differences if each < -SAME]
    lighter = min(sorted(gains), sorted(losses), key=lambda side: (math.fsum(side), side))
    return min(1.0, 2 * _chance_of_no_more(sorted(gains + losses), lighter))


def _chance_of_no_more(sizes: Sequence[float], lighter: Sequence[float]) -> float:
    """The chance that the sizes which coins pick sum to no more than the `lighter` ones."""
    if not lighter:
        return 0.5 ** len(sizes)
    counts, limit = Counter(sizes), math.fsum(lighter)
    if halves := _listable_halves(counts):
        return _by_listing(halves, limit + SAME * len(sizes))
    unit = _common_unit(list(counts), limit / _MOST_UNITS)
    if unit is None and _is_smooth(list(counts)):
        return _by_saddlepoint(sizes, limit)
    unit = unit or limit / max(_ROUNDED_STEPS, _FEWEST_STEPS_A_SIZE * len(lighter))
    steps = [round(size / unit) for size in sizes]
    return _by_convolution(steps, sum(round(size / unit) for size in lighter))


def _listable_halves(counts: Counter[float]) -> list[dict[float, int]] | None:
    """The sizes in two groups, each with few enough sums to list. None if there are too many."""
    halves: list[dict[float, int]] = [{}, {}]
    sums = [1, 1]
    for size, count in counts.most_common():
        smaller = sums.index(min(sums))
        sums[smaller] *= count + 1
        if halves[smaller] and sums[smaller] > _MOST_LISTED:
            return None
        halves[smaller][size] = count
    return halves


def _by_listing(halves: Sequence[dict[float, int]], limit: float) -> float:
    import numpy as np

    (sums, chances), (other_sums, other_chances) = map(_every_sum, halves)
    at_most = np.concatenate([[0.0], np.cumsum(other_chances)])
    return float((chances * at_most[np.searchsorted(other_sums, limit - sums, "right")]).sum())


def _every_sum(counts: dict[float, int]) -> tuple[Array, Array]:
    """Each sum that coins can pick, in rising order, and its chance."""
    import numpy as np

    sums, chances = np.zeros(1), np.ones(1)
    for size, count in counts.items():
        sums = np.add.outer(size * np.arange(count + 1), sums).ravel()
        chances = np.outer(_binomial(count), chances).ravel()
    order = np.argsort(sums)
    return sums[order], chances[order]


@functools.lru_cache(maxsize=256)
def _binomial(coins: int) -> tuple[float, ...]:
    ways, patterns, chances = 1, 2**coins, []
    for heads in range(coins + 1):
        chances.append(ways / patterns)
        ways = ways * (coins - heads) // (heads + 1)
    return tuple(chances)


def _common_unit(rising: Sequence[float], finest: float) -> float | None:
    """The largest number of which every size is a multiple, unless it is below `finest`."""
    smallest, parts = rising[0], 1
    for size in rising:
        ratio = Fraction(size / smallest).limit_denominator(_FINEST_SHARE_OF_A_SIZE)
        parts = math.lcm(parts, ratio.denominator)
        if abs(ratio * smallest - size) > SAME * (1 + ratio) or smallest / parts < finest:
            return None
    return smallest / parts


def _by_convolution(steps: Sequence[int], limit: int) -> float:
    import numpy as np

    chances, reach = np.zeros(limit + 1), 1
    chances[0] = 1
    for step in steps:
        reach = min(reach + step, limit + 1)
        if step < reach:
            chances[step:reach] += chances[: reach - step]
        chances[:reach] *= 0.5
    return float(chances.sum())


def _is_smooth(rising: Sequence[float]) -> bool:
    """Whether the unlike sizes are enough to fill the gaps that the largest leaves between sums."""
    return len(rising) >= _FEWEST_SMOOTH_SIZES and math.hypot(*rising) >= 4 * rising[-1]


def _by_saddlepoint(sizes: Sequence[float], limit: float) -> float:
    """Lugannani and Rice's approximation, whose cost grows only as the number of sizes."""
    import numpy as np

    halves = np.array(sizes) / 2
    shortfall, deviation = math.fsum(halves) - limit, math.hypot(*halves)
    if shortfall < deviation / 100:
        # The formula divides by zero at the centre, where the normal curve is as good.
        return math.erfc(shortfall / deviation / math.sqrt(2)) / 2
    tilt, step = 0.0, math.inf
    while step > tilt * 1e-9:
        leaning = np.tanh(tilt * halves)
        variance = float((halves**2 * (1 - leaning**2)).sum())
        step = (shortfall - float((halves * leaning).sum())) / variance
        tilt += step
    cumulant = float((np.logaddexp(tilt * halves, -tilt * halves) - math.log(2)).sum())
    root = math.sqrt(2 * (tilt * shortfall - cumulant))
    density = math.exp(-(root**2) / 2) / math.sqrt(2 * math.pi)
    correction = density * (1 / (tilt * math.sqrt(variance)) - 1 / root)
    # The pattern seen is itself one of those counted.
    return max(math.erfc(root / math.sqrt(2)) / 2 + correction, 0.5 ** len(sizes))
