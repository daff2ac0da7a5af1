"""What a score is worth. Most references are zero, so a score alone says little."""

from collections.abc import Mapping, Sequence

import attrs

from diagnose._runs.asked import Asked, asked_of_all, count_outputs
from diagnose._scores.hits import EXACT, METRIC_WORDS, hits
from diagnose._scores.scoring import Graded, mean_of
from diagnose._statistics.differences import household_means


@attrs.frozen(kw_only=True)
class MovedScore:
    """The `score` on just the references that a board's change of law moved.

    There is one of the `answers` for each such reference in each repeat, and `old_law_answers` of
    them are wrong now and were right under the old law.
    """

    score: float | None
    households: int
    answers: int
    old_law_answers: int


@attrs.frozen(kw_only=True)
class Worth:
    """A score from 0 to 1, with the figures to read it by, all over the same households.

    Attributes
    ----------
    score, by_metric
        By the chosen metric, and by each of PolicyBench's. The programs and weights are the same.
    score_nonzero
        On just the references that are not zero, or None if there are none.
    weighted_exact, weighted_exact_nonzero
        Those two by exact match, whichever metric was chosen.
    zero_baseline
        The `score` of answering zero, or no, to everything.
    moved
        None but on a board with a change of law.
    """

    score: float
    by_metric: Mapping[str, float]
    score_nonzero: float | None
    weighted_exact: float
    weighted_exact_nonzero: float | None
    zero_baseline: float
    moved: MovedScore | None


def worth_of(repeats: Sequence[Graded], asked: Asked) -> Worth:
    """The mean over some repeats, on a part of the board that has weight."""
    scorer = repeats[0].scorer

    def mean(part: Asked, metric: str | None = None) -> float | None:
        return mean_of(household_means([each.households(part, metric) for each in repeats]))

    by_metric = {metric: mean(asked, metric) or 0.0 for metric in METRIC_WORDS}
    nonzero, moved = asked_of_all(asked, scorer.nonzero), asked_of_all(asked, scorer.moved)
    old = {id: getattr(scorer.households[id], "old_references", {}) for id in moved}
    on_moved = MovedScore(
        score=mean(moved),
        households=len(moved),
        answers=count_outputs(moved) * len(repeats),
        old_law_answers=sum(
            hits(row.answer, old[row.scenario_id][row.variable], binary=row.binary)
            for each in repeats
            for row in each.misses(moved)
        ),
    )
    return Worth(
        score=by_metric[scorer.scoring.metric],
        by_metric=by_metric,
        score_nonzero=mean(nonzero),
        weighted_exact=by_metric[EXACT],
        weighted_exact_nonzero=mean(nonzero, EXACT),
        zero_baseline=scorer.zeros.mean(asked) or 0.0,
        moved=on_moved if moved else None,
    )
