"""One set of household scores against another."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TypeVar

import attrs

from diagnose._statistics.intervals import bounded_interval
from diagnose._statistics.significance import LEVEL, SAME, holm, sign_flip_p


@attrs.frozen(kw_only=True)
class ScoreDifference:
    """The score of `label` minus that of `against`, from -1 to 1, paired by household.

    `interval` is its 95% interval and `p` the sign-flip test's. `p_holm` is `p` corrected for the
    other differences that it is listed with.
    """

    label: str
    against: str
    difference: float
    interval: tuple[float, float]
    p: float
    p_holm: float
    households_better: int
    households_worse: int

    @property
    def significant(self) -> bool:
        return self.p_holm <= LEVEL


_Kind = TypeVar("_Kind", bound=ScoreDifference)


def paired_difference(
    label: str, scores: Mapping[str, float], against: str, others: Mapping[str, float]
) -> ScoreDifference:
    gains = [scores[id] - others[id] for id in sorted(others)]
    p = sign_flip_p(gains)
    return ScoreDifference(
        label=label,
        against=against,
        difference=fmean(gains),
        interval=bounded_interval(gains, -1, 1),
        p=p,
        p_holm=p,
        households_better=sum(gain > SAME for gain in gains),
        households_worse=sum(gain < -SAME for gain in gains),
    )


def corrected(family: Sequence[_Kind]) -> tuple[_Kind, ...]:
    adjusted = holm([each.p for each in family])
    return tuple(attrs.evolve(each, p_holm=p) for each, p in zip(family, adjusted, strict=True))
