"""The households and repeats that a study needs, judged from the spread of runs already made."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean, variance

import attrs

from diagnose._comparisons.groups import read_groups
from diagnose._records.record import RunError
from diagnose._runs.asked import asked_of_all
from diagnose._runs.run import RunOrPath
from diagnose._scores.caveats import with_general_caveats
from diagnose._scores.conduct.usage import known_total
from diagnose._scores.scoring import Scorer
from diagnose._sources.board.folder import BoardOrPath
from diagnose._statistics.differences import Scores, household_means
from diagnose._statistics.sample_size import POWER, households_needed
from diagnose._statistics.significance import SAME
from diagnose._wording import listed, plural, points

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

    `spread` is the standard deviation of a household's difference that the sizes rest on. It is
    at least the `measured_spread`, which the runs show over their `households`.
    """

    format: int = 1
    labels: tuple[str, ...]
    simulated: bool
    difference: float
    power: float = POWER
    comparisons: int
    households: int
    spread: float
    measured_spread: float
    sizes: tuple[SampleSize, ...]
    caveats: tuple[str, ...]


def estimate_power(
    runs: Iterable[RunOrPath], board: BoardOrPath, *, difference: float, comparisons: int = 1
) -> Power:
    """Size a study from the runs of one label or two. `difference` is a share of 1."""
    if not 1e-6 <= difference <= 1 or comparisons < 1:
        raise ValueError("difference must be above 0 and at most 1, and comparisons at least 1")
    groups, _ = read_groups(runs, Scorer(board))
    labels = tuple(group.label for group in groups)
    if len(groups) > 2:
        raise RunError(f"Give runs of one or two labels. These are {listed(labels)}.")
    found = [run for group in groups for run in group.runs]
    shared = asked_of_all(*(group.asked for group in groups))
    scores = [group.households(shared) for group in groups]
    means = [household_means(own) for own in scores]
    if len(means[0]) < 2:
        raise RunError("A spread needs at least two scored households that all the runs have.")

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
    if not _differing(gaps) and noise <= SAME:
        alike = "score alike" if len(groups) == 2 else "are faultless"
        raise RunError(
            f"These runs {alike} in all {len(gaps):,} households, so they show no spread to size a "
            "study by. Give runs on more households, or harder ones."
        )
    measured = max(single, 2 * noise)
    single = max(measured, _least_variance(difference, gaps))

    costs = [group.price_on(shared) for group in groups]
    cost = known_total([costs[0], costs[-1]])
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
    notes = list(_assumptions(len(groups), bool(repeated), gaps))
    if single > measured:
        notes.append(
            f"The runs show a spread of {points(math.sqrt(measured))} points. The sizes rest on a "
            "wider one, which the difference would bring if a few households each lost much."
        )
    return Power(
        labels=labels,
        simulated=any(run.simulated for run in found),
        difference=difference,
        comparisons=comparisons,
        households=len(gaps),
        spread=math.sqrt(single),
        measured_spread=math.sqrt(measured),
        sizes=tuple(sizes),
        caveats=with_general_caveats(notes, *found),
    )


def _noise(repeats: Sequence[Scores]) -> float:
    """The variance of a household's score from one run to the next."""
    return fmean(variance(own[id] for own in repeats) for id in repeats[0])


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
        differing = plural(_differing(gaps), "household")
        yield f"The scores differ in only {differing}, so the spread is rough."
