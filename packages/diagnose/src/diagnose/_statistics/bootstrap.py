"""PolicyBench's bootstrap: households drawn again with replacement, the same for both arms."""

from collections.abc import Mapping
from statistics import fmean

import attrs

from diagnose._statistics.significance import SAME

DRAWS = 10_000
SEED = 20261014
# Draws are made in blocks that fit the processor's cache; the generator's stream is the same.
_INDICES_AT_ONCE = 65_536


@attrs.frozen(kw_only=True)
class Bootstrap:
    """PolicyBench's means and 95% intervals. Without a baseline, its fields are None."""

    households: int
    draws: int = DRAWS
    seed: int = SEED
    baseline_mean: float | None = None
    mean: float
    difference: float | None = None
    baseline_interval: tuple[float, float] | None = None
    interval: tuple[float, float]
    difference_interval: tuple[float, float] | None = None
    households_better: int | None = None
    households_worse: int | None = None
    households_same: int | None = None


def paired_bootstrap(
    scores: Mapping[str, float], *, baseline: Mapping[str, float] | None = None
) -> Bootstrap:
    """Intervals for the mean of household scores, and for its gain over a baseline's."""
    if not scores:
        raise ValueError("there are no household scores to resample")
    if baseline is not None and baseline.keys() != scores.keys():
        unpaired = sorted(baseline.keys() ^ scores.keys())
        raise ValueError(f"only one arm has a score for {', '.join(unpaired[:5])}")

    ids = sorted(scores)
    own = [scores[scenario_id] for scenario_id in ids]
    if baseline is None:
        (interval,) = _intervals([own])
        return Bootstrap(households=len(ids), mean=fmean(own), interval=interval)

    earlier = [baseline[scenario_id] for scenario_id in ids]
    gains = [after - before for before, after in zip(earlier, own, strict=True)]
    baseline_interval, interval, difference_interval = _intervals([earlier, own, gains])
    return Bootstrap(
        households=len(ids),
        baseline_mean=fmean(earlier),
        mean=fmean(own),
        difference=fmean(gains),
        baseline_interval=baseline_interval,
        interval=interval,
        difference_interval=difference_interval,
        households_better=sum(gain > SAME for gain in gains),
        households_worse=sum(gain < -SAME for gain in gains),
        households_same=sum(abs(gain) <= SAME for gain in gains),
    )


def _intervals(series: list[list[float]]) -> list[tuple[float, float]]:
    import numpy as np

    values = np.array(series)
    count = values.shape[1]
    generator = np.random.default_rng(SEED)
    block = max(1, _INDICES_AT_ONCE // count)
    means = np.empty((len(series), DRAWS))
    for start in range(0, DRAWS, block):
        drawn = generator.integers(0, count, size=(min(block, DRAWS - start), count))
        means[:, start : start + block] = [row.take(drawn).mean(axis=1) for row in values]
    return [(float(low), float(high)) for low, high in np.percentile(means, [2.5, 97.5], axis=1).T]
