"""Runs gathered into groups of repeats, each of which can be scored on any part of what it has."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from diagnose._comparisons.labels import group_repeats
from diagnose._records.record import RunError
from diagnose._runs.asked import Asked, asked_of_all
from diagnose._runs.run import Run, RunOrPath, read_run
from diagnose._scores.conduct.usage import known_total, mean_price
from diagnose._scores.graded_run import GradedRun
from diagnose._scores.scoring import Scorer
from diagnose._sources.importing import imported_runs
from diagnose._statistics.differences import ScoreDifference, Scores, paired_difference


@attrs.frozen(eq=False)
class Group:
    """The runs of one model and arm under equal conditions, and what all of them were `asked`."""

    label: str
    repeats: Sequence[GradedRun]
    asked: Asked

    @property
    def runs(self) -> list[Run]:
        return [each.run for each in self.repeats]

    def households(self, part: Asked, metric: str | None = None) -> list[Scores]:
        return [each.households(part, metric) for each in self.repeats]

    def price_on(self, part: Asked) -> float | None:
        """What the replies for one of these households cost, in the mean over the runs."""
        total = known_total(mean_price(each.records_of(part)) for each in self.repeats)
        return None if total is None else total / len(self.repeats)

    def against(self, other: "Group", part: Asked | None = None) -> ScoreDifference | None:
        """The difference on what both were asked, or on a part of it. None without any weight."""
        part = asked_of_all(self.asked, other.asked) if part is None else part
        ours, theirs = self.households(part), other.households(part)
        return paired_difference(self.label, ours, other.label, theirs) if ours[0] else None


def read_groups(
    sources: Iterable[RunOrPath], scorer: Scorer, *, absent_as_miss: bool = False
) -> tuple[list[Group], list[Run]]:
    """The groups, in the order of their labels; and the runs that have nothing to score."""
    found = [
        GradedRun.of(run.without_conversations(), scorer, absent_as_miss=absent_as_miss)
        for source in sources
        for run in _runs(source)
    ]
    if not found:
        raise RunError("There are no runs to compare.")
    places = Counter((each.run.path.resolve(), each.run.name) for each in found)
    (((path, _), count),) = places.most_common(1)
    if count > 1:
        raise RunError(f"{path} is given twice, and would pass for a repeat of itself.")
    found.sort(key=lambda each: (each.label, each.run.path, each.run.name))
    groups = [
        Group(label, repeats, asked_of_all(*(each.asked for each in repeats)))
        for label, repeats in sorted(group_repeats([each for each in found if each.asked]).items())
    ]
    if not groups:
        raise RunError("None of these runs has a household to score.")
    for group in groups:
        if not group.households(group.asked)[0]:
            raise RunError(
                f"The runs of {group.label} have no scored household in common, or none of any "
                f"weight: {', '.join(str(run.path) for run in group.runs)}."
            )
    return groups, [each.run for each in found if not each.asked]


def _runs(source: RunOrPath) -> Iterable[Run]:
    """A folder of imported predictions stands for all the runs in it."""
    return (
        [source]
        if isinstance(source, Run)
        else map(read_run, imported_runs(source) or [Path(source)])
    )
