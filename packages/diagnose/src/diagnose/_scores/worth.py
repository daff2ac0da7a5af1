"""What a score is worth. Most references are zero, so a score alone says little."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import attrs

from diagnose._runs.asked import Asked, count_outputs
from diagnose._runs.board import Answers, ScoredHousehold
from diagnose._scores.hits import hits
from diagnose._scores.metrics import EXACT, METRIC_WORDS
from diagnose._scores.scoring import Scorer, mean_of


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


def worth_of(repeats: Sequence[Answers], asked: Asked, scorer: Scorer) -> Worth:
    """The mean over some repeats' answers, on a part of the board that has weight."""

    def mean(part: Asked, metric: str | None = None) -> float | None:
        scores = [scorer.households(answers, part, metric) for answers in repeats]
        return mean_of([fmean([own[id] for own in scores]) for id in scores[0]])

    by_metric = {metric: mean(asked, metric) or 0.0 for metric in METRIC_WORDS}
    nonzero = scorer.narrowed(asked, lambda each: filter(each.references.get, each.references))
    moved = scorer.narrowed(asked, _old_references)
    return Worth(
        score=by_metric[scorer.scoring.metric],
        by_metric=by_metric,
        score_nonzero=mean(nonzero),
        weighted_exact=by_metric[EXACT],
        weighted_exact_nonzero=mean(nonzero, EXACT),
        zero_baseline=zero_baseline(asked, scorer) or 0.0,
        moved=MovedScore(
            score=mean(moved),
            households=len(moved),
            answers=count_outputs(moved) * len(repeats),
            old_law_answers=sum(_old_law_answers(answers, moved, scorer) for answers in repeats),
        )
        if moved
        else None,
    )


def zero_baseline(asked: Asked, scorer: Scorer) -> float | None:
    zeros = {id: dict.fromkeys(keys, 0.0) for id, keys in asked.items()}
    return mean_of(scorer.households(zeros, asked).values())


def _old_references(household: ScoredHousehold) -> Mapping[str, float]:
    return getattr(household, "old_references", {})


def _old_law_answers(answers: Answers, moved: Asked, scorer: Scorer) -> int:
    return sum(
        hits(
            row.answer,
            _old_references(scorer.by_id[row.scenario_id])[row.variable],
            binary=row.binary,
        )
        for row in scorer.score(answers, moved).rows
        if not row.hit
    )
