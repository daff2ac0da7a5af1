"""Verified runs of one rule, ranked and tested against each other.

Each request is fresh, so two runs are independent samples, and Fisher's exact test compares their
headline counts. The first run is only known once the results are in, so every two runs are tested,
and Holm's method corrects for their number.
"""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path

from attrs import frozen

from boundary._errors import BoundaryError, VerificationFailed
from boundary._results.statistics import fisher, holm
from boundary._results.summary import Summary
from boundary._verification import verify

_RULE_AND_TRIALS = ("condition", "values", "kind")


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


@frozen
class _Verified:
    folder: str
    endpoint: str
    summary: Summary
    design: Mapping[str, str]
    warnings: tuple[str, ...]


def compare(folders: Iterable[str | os.PathLike[str]]) -> BoundaryComparison:
    """Verify folders of evidence, and test their results against each other.

    They must have the same rule and values. Protocols that differ in their prompts, function or
    settings are compared as conditions. A folder with a fault raises `VerificationFailed`.
    """
    verified = [_finished(Path(folder)) for folder in folders]
    if not verified:
        raise BoundaryError("Give the folders of evidence to compare.")
    _require_comparable(verified)
    strict = all(each.summary.asks_the_reference for each in verified)

    def rank(run: ComparedRun) -> tuple[float, float, str]:
        return -_share(run.summary, strict), -_share(run.summary, True), run.label

    runs = sorted(_labelled(verified), key=rank)
    differing = [part for part in verified[0].design if len({v.design[part] for v in verified}) > 1]
    return BoundaryComparison(tuple(runs), _differences(runs, strict), tuple(differing))


def _finished(folder: Path) -> _Verified:
    report = verify(folder)
    if report.summary is None:
        raise VerificationFailed("\n  ".join([f"{folder} does not verify:", *report.faults[:5]]))
    if report.status != "verified":
        raise BoundaryError(f"{folder} holds a run that was not finished. Leave it out.")
    name = folder.as_posix()
    return _Verified(name, report.endpoint, report.summary, report.design, report.warnings)


def _require_comparable(verified: Sequence[_Verified]) -> None:
    first = verified[0]
    folders: dict[str, str] = {}
    for each in verified:
        if parts := [part for part in _RULE_AND_TRIALS if each.design[part] != first.design[part]]:
            raise BoundaryError(
                f"{first.folder} and {each.folder} do not test one rule at the same values, so "
                f"their results cannot be compared. They differ in: {', '.join(parts)}."
            )
        if (head := each.summary.chain_head) in folders:
            raise BoundaryError(f"{folders[head]} and {each.folder} hold the same run.")
        folders[head] = each.folder


def _labelled(verified: Sequence[_Verified]) -> list[ComparedRun]:
    conditions = _conditions(verified)
    names = []
    for each, condition in zip(verified, conditions, strict=True):
        name = each.summary.model_label
        if each.summary.simulated:
            name += " (simulated)"
        names.append(name if condition is None else f"{name} under {condition}")
    uses = Counter(names)
    return [
        ComparedRun(
            label=name if uses[name] == 1 else f"{name}, run {each.summary.chain_head[:8]}",
            condition=condition,
            folder=each.folder,
            endpoint=each.endpoint,
            summary=each.summary,
            warnings=each.warnings,
        )
        for each, condition, name in zip(verified, conditions, names, strict=True)
    ]


def _conditions(verified: Sequence[_Verified]) -> Sequence[str | None]:
    """Each run's protocol by its name, numbered where different protocols share one."""
    designs = [tuple(sorted(each.design.items())) for each in verified]
    if len(set(designs)) == 1:
        return [None] * len(verified)
    named = sorted(zip((each.summary.name for each in verified), designs, strict=True))
    first_names = {design: name for name, design in reversed(named)}
    conditions = []
    for design in designs:
        name = first_names[design]
        namesakes = sorted(other for other in first_names if first_names[other] == name)
        conditions.append(name if len(namesakes) == 1 else f"{name} {namesakes.index(design) + 1}")
    return conditions


def _counts(summary: Summary, strict: bool) -> dict[str, tuple[int, int]]:
    """The headline's count and its size, for each group of pairs or spelling of a sweep."""
    return {
        **{g.name: (g.exact_pairs if strict else g.right_pairs, g.counted) for g in summary.groups},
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
