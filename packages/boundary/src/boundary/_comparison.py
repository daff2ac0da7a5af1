"""Verified runs of one rule, ranked and tested against each other.

Each request is fresh, so two runs are independent samples, and Fisher's exact test compares their
headline counts. The first run is only known once the results are in, so every two runs are tested,
and Holm's method corrects for their number.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path

from attrs import evolve, frozen

from boundary._errors import BoundaryError, VerificationFailed
from boundary._results.statistics import fisher, holm
from boundary._results.summary import Summary
from boundary._verification import verify

_RULE_AND_TRIALS = ("condition", "values", "kind")
_Design = Mapping[str, str]


@frozen(kw_only=True)
class ComparedRun:
    """One run of a comparison.

    `label` is its model, with its `condition` where the protocols differ, and the start of its
    chain head where two runs would otherwise share a label.
    """

    label: str
    condition: str | None
    folder: str
    endpoint: str
    summary: Summary
    warnings: tuple[str, ...]


@frozen(kw_only=True)
class RunDifference:
    """The test of two runs, by their labels, in one group of pairs or one spelling of a sweep."""

    first: str
    second: str
    group: str
    p: str
    adjusted_p: str


@frozen
class BoundaryComparison:
    """Runs of one rule, with the one that kept best to it first.

    `conditions_differ_in` names the parts of their protocols that are not the same.
    """

    runs: tuple[ComparedRun, ...]
    differences: tuple[RunDifference, ...]
    conditions_differ_in: tuple[str, ...]

    @property
    def asks_the_reference(self) -> bool:
        """If so, runs are ranked by their pairs on the boundary, the reference's own endpoint."""
        return all(run.summary.asks_the_reference for run in self.runs)


def compare(folders: Iterable[str | os.PathLike[str]]) -> BoundaryComparison:
    """Verify folders of evidence, and test their results against each other.

    They must have the same rule and values. Protocols that differ in their prompts, function or
    settings are compared as conditions. A folder with a fault raises `VerificationFailed`.
    """
    runs, designs = [], []
    for folder in map(Path, folders):
        run, design = _finished(folder)
        runs.append(run)
        designs.append(design)
    if not runs:
        raise BoundaryError("Give the folders of evidence to compare.")
    _require_comparable(runs, designs)
    strict = all(run.summary.asks_the_reference for run in runs)

    def rank(run: ComparedRun) -> tuple[float, float, str]:
        return -_share(run.summary, strict), -_share(run.summary, True), run.label

    differing = [part for part in designs[0] if len({design[part] for design in designs}) > 1]
    if differing:
        runs = _under_conditions(runs, designs)
    runs = sorted(_with_unique_labels(runs), key=rank)
    return BoundaryComparison(tuple(runs), _differences(runs, strict), tuple(differing))


def _finished(folder: Path) -> tuple[ComparedRun, _Design]:
    report = verify(folder)
    if (summary := report.summary) is None:
        raise VerificationFailed("\n  ".join([f"{folder} does not verify:", *report.faults[:5]]))
    if report.status != "verified":
        raise BoundaryError(f"{folder} holds a run that was not finished. Leave it out.")
    run = ComparedRun(
        label=f"{summary.model_label} (simulated)" if summary.simulated else summary.model_label,
        condition=None,
        folder=folder.as_posix(),
        endpoint=report.endpoint,
        summary=summary,
        warnings=report.warnings,
    )
    return run, report.design


def _require_comparable(runs: Sequence[ComparedRun], designs: Sequence[_Design]) -> None:
    folders: dict[str, str] = {}
    for run, design in zip(runs, designs, strict=True):
        if parts := [part for part in _RULE_AND_TRIALS if design[part] != designs[0][part]]:
            raise BoundaryError(
                f"{runs[0].folder} and {run.folder} do not test one rule at the same values, so "
                f"their results cannot be compared. They differ in: {', '.join(parts)}."
            )
        if (head := run.summary.chain_head) in folders:
            raise BoundaryError(f"{folders[head]} and {run.folder} hold the same run.")
        folders[head] = run.folder


def _under_conditions(runs: Sequence[ComparedRun], designs: Sequence[_Design]) -> list[ComparedRun]:
    """Each run with its protocol's name, numbered where different protocols share one."""
    keys = [tuple(sorted(design.items())) for design in designs]
    named = sorted(zip((run.summary.name for run in runs), keys, strict=True))
    first_names = {key: name for name, key in reversed(named)}
    labelled = []
    for run, key in zip(runs, keys, strict=True):
        name = first_names[key]
        namesakes = sorted(other for other in first_names if first_names[other] == name)
        condition = name if len(namesakes) == 1 else f"{name} {namesakes.index(key) + 1}"
        labelled.append(evolve(run, condition=condition, label=f"{run.label} under {condition}"))
    return labelled


def _with_unique_labels(runs: Sequence[ComparedRun]) -> Iterator[ComparedRun]:
    uses = Counter(run.label for run in runs)
    for run in runs:
        with_head = f"{run.label}, run {run.summary.chain_head[:8]}"
        yield run if uses[run.label] == 1 else evolve(run, label=with_head)


def _counts(summary: Summary, strict: bool) -> dict[str, tuple[int, int]]:
    """The headline's count and its size, for each group of pairs or spelling of a sweep."""
    return {
        **{g.name: (g.kept(strictly=strict)[0], g.counted) for g in summary.groups},
        **{curve.name: (curve.right, curve.answered) for curve in summary.curves},
    }


def _share(summary: Summary, strict: bool) -> float:
    right, size = map(sum, zip(*_counts(summary, strict).values(), strict=True))
    return right / size if size else -1


def _differences(runs: Sequence[ComparedRun], strict: bool) -> tuple[RunDifference, ...]:
    # The one case of a sweep that is written out in a file is named by its placeholder.
    counts = {run.label: sorted(_counts(run.summary, strict).items()) for run in runs}
    tests = [
        (first, second, group, fisher(*one, *other))
        for first, second in combinations(counts, 2)
        for (group, one), (_, other) in zip(counts[first], counts[second], strict=True)
        if one[1] and other[1]
    ]
    adjusted = holm([p for *_, p in tests])
    return tuple(
        RunDifference(first=first, second=second, group=group, p=f"{p:.3e}", adjusted_p=f"{q:.3e}")
        for (first, second, group, p), q in zip(tests, adjusted, strict=True)
    )
