"""One set of household scores against another."""

from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import TypeVar

import attrs

from diagnose._statistics.intervals import bounded_interval
from diagnose._statistics.sign_flip import sign_flip_p
from diagnose._statistics.significance import LEVEL, SAME, holm

# Each household's score in one run.
Scores = Mapping[str, float]

_INTERVAL_REACHES_ZERO = (
    "An interval can reach zero although p is small: p shows that the two differ in these "
    "households, and the interval also allows for rare large losses that they did not show."
)
_TEST_DOES_NOT_PASS = (
    "An interval can lie clear of zero although its test does not pass: intervals are not "
    "corrected for the number of comparisons, and the corrected p decides."
)


@attrs.frozen(kw_only=True)
class ScoreDifference:
    """The `score` of `label` minus that of `against`, on the `households` that both were asked.

    `interval` is its 95% interval and `p` the sign-flip test's. `p_holm` is `p` corrected for the
    other differences that it is listed with.
    """

    label: str
    against: str
    households: int
    score: float
    against_score: float
    difference: float
    interval: tuple[float, float]
    p: float
    p_holm: float
    households_better: int
    households_worse: int

    @property
    def significant(self) -> bool:
        return self.p_holm <= LEVEL

    @property
    def ahead_and_behind(self) -> tuple[str, str]:
        return (self.label, self.against) if self.difference > 0 else (self.against, self.label)

    @property
    def disagreement(self) -> str | None:
        """Why the test and the interval seem to contradict each other, or None if they agree."""
        reaches_zero = self.interval[0] <= 0 <= self.interval[1]
        if self.significant != reaches_zero:
            return None
        return _INTERVAL_REACHES_ZERO if reaches_zero else _TEST_DOES_NOT_PASS


_Kind = TypeVar("_Kind", bound=ScoreDifference)


def paired_difference(
    label: str, repeats: Sequence[Scores], against: str, others: Sequence[Scores]
) -> ScoreDifference:
    """The difference between two sets of repeats, all of which have the same households."""
    ids = sorted(repeats[0])
    ours, theirs = ([[run[id] for id in ids] for run in side] for side in (repeats, others))
    gains, p = _gains(ours, theirs), p_of_repeats(ours, theirs)
    return ScoreDifference(
        label=label,
        against=against,
        households=len(ids),
        score=fmean(_means(ours)),
        against_score=fmean(_means(theirs)),
        difference=fmean(gains),
        interval=bounded_interval(gains, -1, 1),
        p=p,
        p_holm=p,
        households_better=sum(gain > SAME for gain in gains),
        households_worse=sum(gain < -SAME for gain in gains),
    )


def p_of_repeats(ours: Sequence[Sequence[float]], theirs: Sequence[Sequence[float]]) -> float:
    """The sign-flip test's p on each household's mean over the repeats of either side.

    The test takes a gain to be as likely as a loss. With more repeats on one side that is not so,
    even between equal models: a mean of many runs loses a little often, and a single run much but
    seldom. So the difference must then also show, in the median, between equally many repeats.
    """
    fewer, more = sorted((ours, theirs), key=len)
    p = sign_flip_p(_gains(ours, theirs))
    if len(fewer) == len(more):
        return p
    # Sorted, so that the repeats which are taken together do not depend on the order given.
    ring = sorted(map(list, more)) * 2
    windows = (ring[start : start + len(fewer)] for start in range(len(more)))
    return max(p, median(sign_flip_p(_gains(fewer, window)) for window in windows))


def household_means(repeats: Sequence[Scores]) -> Sequence[float]:
    """Each household's mean over the repeats, in the order of the first."""
    return _means([[run[id] for id in repeats[0]] for run in repeats])


def corrected(family: Sequence[_Kind]) -> tuple[_Kind, ...]:
    adjusted = holm([each.p for each in family])
    return tuple(attrs.evolve(each, p_holm=p) for each, p in zip(family, adjusted, strict=True))


def _means(repeats: Sequence[Sequence[float]]) -> Sequence[float]:
    return repeats[0] if len(repeats) == 1 else list(map(fmean, zip(*repeats, strict=True)))


def _gains(ours: Sequence[Sequence[float]], theirs: Sequence[Sequence[float]]) -> list[float]:
    return [a - b for a, b in zip(_means(ours), _means(theirs), strict=True)]
