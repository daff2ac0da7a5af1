"""How often a search would give an answer that nobody gave."""

from bisect import bisect_left
from collections.abc import Iterable

from diagnose._explanations.tokens import grain, rounding_of
from diagnose._scores.hits import TOLERANCE_USD

#: A hypothesis with a greater chance is no finding.
GREATEST_CHANCE = 0.05
_GREATEST_IF_ONLY_NEAR = 0.01
_NEAREST, _FARTHEST = 0.03, 0.30
_FARTHEST_IN_GAP = 0.75


def chance(results: Iterable[float], answer: float, result: float, start: float) -> float:
    """How often a search with these results comes as near to a decoy as `result` is to the answer.

    Decoys lie to either side of the answer. One set is 3% to 30% of the answer away. The other is
    spread by the answer's distance from `start`, the result without any slip, because the results
    of small slips crowd there. The worse of the two counts.
    """
    within = max(abs(result - answer), _exactly(answer))
    ordered = sorted(each for each in results if abs(each - answer) > within)
    shares = []
    for scale, farthest in ((answer, _FARTHEST), (answer - start, _FARTHEST_IN_GAP)):
        near, far = abs(scale) * _NEAREST, abs(scale) * farthest
        # The match itself is one more sign of how thickly results lie here.
        covered = 2 * within + sum(
            _covered(ordered, within, *sorted((answer + side * near, answer + side * far)))
            for side in (1, -1)
        )
        if far:
            shares.append(min(1.0, covered / (2 * (far - near))))
    return max(shares, default=1.0)


def is_finding(luck: float, result: float, answer: float) -> bool:
    """A slip that was really made usually gives the answer to its last digit. One that only comes
    within a dollar has to be much less likely by luck."""
    is_exact = abs(result - answer) <= _exactly(answer)
    return luck <= (GREATEST_CHANCE if is_exact else _GREATEST_IF_ONLY_NEAR)


def _exactly(answer: float) -> float:
    """Half of the answer's last place, and what the engine's single precision adds."""
    return (
        min(grain(answer) / 2, max(TOLERANCE_USD, rounding_of(answer))) + 0.005 + abs(answer) * 1e-6
    )


def _covered(ordered: list[float], within: float, low: float, high: float) -> float:
    """The length of the amounts from `low` to `high` that lie `within` of a result."""
    length = 0.0
    for result in ordered[bisect_left(ordered, low - within) :]:
        if result - within >= high or low >= high:
            break
        length += max(0.0, min(result + within, high) - max(result - within, low))
        low = max(low, result + within)
    return length
