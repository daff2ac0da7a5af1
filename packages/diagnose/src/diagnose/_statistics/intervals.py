"""A 95% interval for a mean that lies between known limits, which keeps its coverage at a limit.

Most households are faultless and a few lose much, so a small sample often holds none of the bad
ones. A bootstrap can only reshuffle what it has seen, and then reports 100.0 to 100.0. Here each
end allows for one household that was not seen: the worst possible one for the lower end, the best
for the upper. The households are then given random weights, uniform over all weightings, and the
end is a quantile of their weighted mean (Gaffke 2005; Learned-Miller and Thomas 2019). That mean's
distribution is taken as the beta with the same range, mean and variance. For scores of only 0 and
1 this is exact, and is the Clopper-Pearson interval.
"""

from collections.abc import Sequence

from diagnose._statistics.significance import SAME

_TAIL = 0.025


def bounded_interval(
    values: Sequence[float], lowest: float = 0.0, highest: float = 1.0
) -> tuple[float, float]:
    return _end([*values, lowest], _TAIL), _end([*values, highest], 1 - _TAIL)


def _end(values: Sequence[float], quantile: float) -> float:
    import numpy as np
    from scipy.special import betaincinv

    # Sorted, so that not even the last digit depends on the order of the households.
    rising = np.sort(values)
    low, span = float(rising[0]), float(rising[-1] - rising[0])
    if span < SAME:
        return values[-1]
    scaled = (rising - low) / span
    mean, variance = float(scaled.mean()), float(scaled.var()) / (len(values) + 1)
    size = mean * (1 - mean) / variance - 1
    return low + span * float(betaincinv(mean * size, (1 - mean) * size, quantile))
