"""Find every flip of a verdict between two neighbouring whole numbers, in few rounds.

Verdicts are sampled on a grid, and each gap whose ends disagree is sampled again, until the ends
are neighbours. A round costs about the same for one sample as for hundreds, so gaps are cut many
ways and not halved. Nothing assumes that a verdict flips once, or in one direction; but two
flips that fall between the same two samples cancel out unseen.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

# Three rounds take a gap of 2,000 down to one.
_WAYS = 13

Question = TypeVar("Question")
Verdicts = Mapping[Question, bool]


def find_flips(
    judge: Callable[[Sequence[tuple[int, int]]], Sequence[Verdicts[Question]]],
    subjects: int,
    *,
    highest: int,
    step: int,
) -> list[list[tuple[Question, int, bool]]]:
    """For each subject, every (question, last number before a flip, verdict there).

    `judge` gives the verdicts for each (subject, number) of a round.
    """
    samples: list[dict[int, Verdicts[Question]]] = [{} for _ in range(subjects)]
    grid = [*range(0, highest, step), highest]
    wanted = [(subject, number) for subject in range(subjects) for number in grid]
    while wanted:
        for (subject, number), verdicts in zip(wanted, judge(wanted), strict=True):
            samples[subject][number] = verdicts
        wanted = [
            (subject, number)
            for subject, known in enumerate(samples)
            for low, high in _disagreements(known)
            for number in _between(low, high)
        ]
    return [
        [
            (question, low, verdict)
            for low, high in _disagreements(known)
            for question, verdict in known[low].items()
            if known[high][question] != verdict
        ]
        for known in samples
    ]


def _disagreements(known: Mapping[int, Verdicts[Question]]) -> Iterator[tuple[int, int]]:
    return ((low, high) for low, high in pairwise(sorted(known)) if known[low] != known[high])


def _between(low: int, high: int) -> list[int]:
    return sorted({low + (high - low) * part // _WAYS for part in range(1, _WAYS)} - {low})
