"""Models in the order of their scores, on a board and on what rulings would make of it."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import attrs

from diagnose._comparisons.groups import read_groups
from diagnose._runs.asked import Asked, asked_of, asked_of_all
from diagnose._runs.board import Answers, Board
from diagnose._runs.run import Run, RunOrPath
from diagnose._scores.graded_run import frozen_answers
from diagnose._scores.hits import hits
from diagnose._scores.scoring import Graded, Scorer
from diagnose._statistics.significance import SAME, fewest_households
from diagnose._wording import plural


@attrs.frozen
class Standing:
    """A score as a share of 1, and one more than the number of higher scores.

    Either is None where the answers are too few to give it.
    """

    score: float | None
    rank: int | None


@attrs.frozen(kw_only=True)
class Leaderboard:
    """Each label's `answers`, one set for each repeat, and the outputs that it is scored on.

    `ranked` says that those are the same for all.
    """

    answers: Mapping[str, Sequence[Answers]]
    asked: Mapping[str, Asked]
    ranked: bool
    damaged: Sequence[str]

    @property
    def note(self) -> str:
        if not self.ranked:
            return "The models share too few households to rank. Each is scored on its own."
        households = len(next(iter(self.asked.values()), ()))
        return (
            f"Scores are on the {plural(households, 'household')} that every model was asked. A "
            "rank is the order of the scores: `pilot compare` says which differences are real."
        )

    def standings(self, board: Board) -> dict[str, Standing]:
        """Best first, on any board that asks the same questions."""
        scorer, scores = Scorer(board), {}
        for label, repeats in self.answers.items():
            asked = asked_of_all(self.asked[label], scorer.everything)
            own = [Graded(scorer, answers, asked).households(asked).values() for answers in repeats]
            scores[label] = fmean(map(fmean, own)) if all(own) else None

        def rank(own: float | None) -> int | None:
            if own is None or not self.ranked:
                return None
            return 1 + sum(other is not None and other > own + SAME for other in scores.values())

        found = {label: Standing(own, rank(own)) for label, own in scores.items()}
        return dict(sorted(found.items(), key=lambda item: (item[1].rank or 0, item[0])))

    def giving(self, scenario_id: str, key: str, value: float | None, binary: bool) -> list[str]:
        """The labels whose answer hits this value, with a count where only some repeats do."""
        found = []
        for label, repeats in self.answers.items():
            given = (answers.get(scenario_id, {}).get(key) for answers in repeats)
            if value is not None and (n := sum(hits(each, value, binary=binary) for each in given)):
                found.append(label if n == len(repeats) else f"{label} ({n} of {len(repeats)})")
        return found


def read_leaderboard(runs: Iterable[RunOrPath], board: Board) -> Leaderboard:
    """The runs, and each of the board's frozen models that was asked all that they share."""
    runs = [each.without_conversations() if isinstance(each, Run) else each for each in runs]
    scorer = Scorer(board)
    groups = read_groups(runs, scorer)[0] if runs else []
    # With the excluded outputs, since a ruling may bring one back.
    whole = {each.id: frozenset(each.references) for each in board.households}
    answers: dict[str, Sequence[Answers]] = {g.label: [r.answers for r in g.runs] for g in groups}
    asked = {g.label: asked_of_all(*(asked_of(r.standing, whole) for r in g.runs)) for g in groups}
    needed = asked_of_all(*(each.asked for each in groups)) if groups else {}
    for model in getattr(board, "prediction_models", ()):
        frozen = frozen_answers(model, scorer)
        if asked_of_all(needed, frozen.asked) == needed:
            label = f"{model} (frozen)" if groups else model
            answers[label], asked[label] = [frozen.answers], asked_of_all(whole, frozen.asked)
    shared = asked_of_all(whole, *asked.values())
    ranked = len(shared) >= fewest_households() or all(own == shared for own in asked.values())
    return Leaderboard(
        answers=answers,
        asked=dict.fromkeys(asked, shared) if ranked else asked,
        ranked=ranked,
        damaged=[message for group in groups for run in group.runs for message in run.damaged],
    )
