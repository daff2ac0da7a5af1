"""Runs gathered into groups of repeats, each of which can be scored on any part of what it has."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from diagnose._comparisons.labels import group_repeats
from diagnose._records.record import Record, RunError
from diagnose._runs.asked import Asked, asked_of, asked_of_all
from diagnose._runs.run import Run, RunOrPath, run_on, with_absent_as_misses
from diagnose._scores.conduct.usage import known_total, mean_price
from diagnose._scores.scoring import Score, Scorer
from diagnose._sources.importing import imported_runs
from diagnose._statistics.differences import ScoreDifference, Scores, paired_difference


@attrs.frozen(kw_only=True, eq=False)
class Group:
    """The `runs` of one model and arm under equal conditions, and what all of them were `asked`."""

    label: str
    runs: Sequence[Run]
    asked: Asked
    scorer: Scorer
    _parts: dict[tuple[str, frozenset[str]], list[float | None]] = attrs.field(
        init=False, factory=dict
    )

    @functools.cached_property
    def own_scores(self) -> list[Score]:
        return [self.scorer.score(run.answers, self.asked) for run in self.runs]

    def scores_on(self, asked: Asked) -> list[Score]:
        """Each run's score, with its rows, on a part of what the group was asked."""
        if asked == self.asked:
            return self.own_scores
        return [self.scorer.score(run.answers, asked) for run in self.runs]

    def households_on(self, asked: Asked) -> Sequence[Scores]:
        """The household scores of `scores_on`, quickly enough to be asked for every pair."""
        if asked == self.asked:
            return [score.households for score in self.own_scores]
        found: list[dict[str, float]] = [{} for _ in self.runs]
        for id, keys in asked.items():
            for own, score in zip(found, self._household(id, keys), strict=True):
                if score is not None:
                    own[id] = score
        return found

    def records_of(self, households: Iterable[str]) -> list[list[Record]]:
        """Each run's records of these households."""
        wanted = set(households)
        return [[r for r in run.standing if r.scenario_id in wanted] for run in self.runs]

    def price_on(self, households: Iterable[str]) -> float | None:
        """What the replies for one of these households cost, in the mean over the runs."""
        total = known_total(map(mean_price, self.records_of(households)))
        return None if total is None else total / len(self.runs)

    def _household(self, id: str, keys: frozenset[str]) -> list[float | None]:
        if (id, keys) not in self._parts:
            self._parts[id, keys] = [self.scorer.household(r.answers, id, keys) for r in self.runs]
        return self._parts[id, keys]


def read_groups(
    sources: Iterable[RunOrPath], scorer: Scorer, *, absent_as_miss: bool = False
) -> tuple[list[Group], list[Run]]:
    """The groups, in the order of their labels; and the runs that have nothing to score."""
    board = scorer.board
    runs = [run_on(board, each).without_conversations() for one in sources for each in _runs(one)]
    if not runs:
        raise RunError("There are no runs to compare.")
    places = Counter((run.path.resolve(), run.name) for run in runs)
    (((path, _), count),) = places.most_common(1)
    if count > 1:
        raise RunError(f"{path} is given twice, and would pass for a repeat of itself.")
    runs.sort(key=lambda run: (run.label, run.path, run.name))
    if absent_as_miss:
        runs = [with_absent_as_misses(run, board) for run in runs]

    def asked(run: Run) -> Asked:
        return asked_of(run.standing, scorer.everything, absent_as_miss=run.absent_as_miss)

    groups = [
        Group(
            label=label,
            runs=repeats,
            asked=asked_of_all(*map(asked, repeats)),
            scorer=scorer,
        )
        for label, repeats in sorted(group_repeats([run for run in runs if asked(run)]).items())
    ]
    for group in groups:
        if not group.own_scores[0].households:
            paths = ", ".join(str(run.path) for run in group.runs)
            raise RunError(
                f"The runs of {group.label} have no scored household in common, "
                f"or none of any weight: {paths}."
            )
    if not groups:
        raise RunError("None of these runs has a household to score.")
    return groups, [run for run in runs if not asked(run)]


def difference_on(asked: Asked, ours: Group, theirs: Group) -> ScoreDifference | None:
    """One group against another on a part of what both were asked. None if it has no weight."""
    scores, others = ours.households_on(asked), theirs.households_on(asked)
    return paired_difference(ours.label, scores, theirs.label, others) if scores[0] else None


def _runs(source: RunOrPath) -> Sequence[RunOrPath]:
    """A folder of imported predictions stands for all the runs in it."""
    return [source] if isinstance(source, Run) else imported_runs(source) or [Path(source)]
