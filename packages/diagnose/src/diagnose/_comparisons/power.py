"""The households and repeats that a study needs, judged from the spread of runs already made."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean, variance

import attrs

from diagnose._comparisons.comparison import read_side_by_side
from diagnose._comparisons.entrants import entrant_of, household_means, score_shared
from diagnose._comparisons.labels import group_repeats
from diagnose._records.record import RunError
from diagnose._runs.board import Board
from diagnose._runs.run import RunOrPath
from diagnose._scores.caveats import caveats_of
from diagnose._scores.scoring import Score
from diagnose._scores.usage import known_total
from diagnose._statistics.sample_size import POWER, households_needed
from diagnose._statistics.significance import SAME
from diagnose._wording import listed, plural

_REPEATS = (1, 2, 3, 5)
# About what the heaviest outputs weigh in a household. It serves where the runs show no difference.
_USUAL_LOSS = 0.3
_FEW_DIFFERING = 10


@attrs.frozen(kw_only=True)
class SampleSize:
    """Enough `households` for this many `repeats` of each of two arms, and what both would cost.

    `households_at_best` is lower only where the runs had no repeats to show what repeats buy.
    """

    repeats: int
    households: int
    households_at_best: int
    cost_usd: float | None


@attrs.frozen(kw_only=True)
class Power:
    """What it takes to find `difference` with chance `power`, among so many `comparisons`.

    `spread` is the standard deviation of a household's difference that the sizes rest on, and
    `households` the number that it was measured on.
    """

    format: int = 1
    labels: tuple[str, ...]
    simulated: bool
    difference: float
    power: float = POWER
    comparisons: int
    households: int
    spread: float
    sizes: tuple[SampleSize, ...]
    caveats: tuple[str, ...]


def estimate_power(
    runs: Iterable[RunOrPath], board: Board, *, difference: float, comparisons: int = 1
) -> Power:
    """Size a study from the runs of one label or two. `difference` is a share of 1."""
    if not 1e-6 <= difference <= 1 or comparisons < 1:
        raise ValueError("difference must be above 0 and at most 1, and comparisons at least 1")
    found, shared = read_side_by_side(runs, board)
    groups = group_repeats(found)
    if len(groups) > 2:
        raise RunError(f"Give runs of one or two labels. These are {listed(list(groups))}.")
    scores = [[score_shared(run, board, shared) for run in own] for own in groups.values()]
    means = [list(household_means(own).values()) for own in scores]
    if len(means[0]) < 2:
        raise RunError("A spread needs at least two scored households.")

    repeated = [_noise(own) for own in scores if len(own) > 1]
    noise = fmean(repeated) if repeated else 0.0
    # The variance between two single runs: averaging over repeats has hidden some of the noise.
    hidden = math.fsum(noise * (1 - 1 / len(own)) for own in scores)
    if len(groups) == 2:
        gaps = [first - second for first, second in zip(*means, strict=True)]
        single = variance(gaps) + hidden
    else:
        gaps = [1 - mean for mean in means[0]]
        single = 2 * (variance(gaps) + hidden)
    single = max(single, 2 * noise, _least_variance(difference, gaps))

    costs = [
        entrant_of(label, own, scored, board).cost_per_household_usd
        for (label, own), scored in zip(groups.items(), scores, strict=True)
    ]
    cost = known_total(costs * (3 - len(costs)))
    sizes = []
    for repeats in _REPEATS:
        likely = single - 2 * noise * (1 - 1 / repeats)
        households = households_needed(difference, likely, comparisons)
        best = households_needed(difference, likely if repeated else single / repeats, comparisons)
        sizes.append(
            SampleSize(
                repeats=repeats,
                households=households,
                households_at_best=best,
                cost_usd=None if cost is None else cost * households * repeats,
            )
        )
    return Power(
        labels=tuple(groups),
        simulated=any(run.simulated for run in found),
        difference=difference,
        comparisons=comparisons,
        households=len(gaps),
        spread=math.sqrt(single),
        sizes=tuple(sizes),
        caveats=(*_assumptions(len(groups), bool(repeated), gaps), *caveats_of(*found)),
    )


def _noise(repeats: Sequence[Score]) -> float:
    """The variance of a household's score from one run to the next."""
    return fmean(variance(own.households[id] for own in repeats) for id in repeats[0].households)


def _least_variance(difference: float, gaps: Sequence[float]) -> float:
    """A difference comes from a few households that lose much, and so brings its own variance.

    Without this floor, two faultless runs would promise any finding from six households.
    """
    total = math.fsum(map(abs, gaps))
    size = math.fsum(gap**2 for gap in gaps) / total if total > SAME else 0.0
    if _differing(gaps) < _FEW_DIFFERING:
        size = max(size, _USUAL_LOSS)
    return max(0.0, difference * (size - difference))


def _differing(gaps: Sequence[float]) -> int:
    return sum(abs(gap) > SAME for gap in gaps)


def _assumptions(labels: int, repeated: bool, gaps: Sequence[float]) -> Iterable[str]:
    if labels == 1:
        yield (
            "With one label, the other arm is taken to cost the same, to vary as much, and to miss "
            "on households of its own. A run of that arm would give better figures."
        )
    if not repeated:
        yield (
            "These runs have no repeats, so what repeats buy is unknown: from nothing, which the "
            "costs assume, to the lower figure. Give two runs of one label to measure it."
        )
    if _differing(gaps) < _FEW_DIFFERING:
        yield f"The spread rests on {plural(_differing(gaps), 'household')}, so it is rough."
