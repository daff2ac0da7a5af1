"""Verified runs of one protocol, side by side."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from boundary._errors import BoundaryError, VerificationFailed
from boundary._results.summary import Summary
from boundary._verification import verify


@frozen(kw_only=True)
class ComparedRun:
    """`label` is the model, with its folder where two runs share it."""

    label: str
    folder: str
    summary: Summary
    warnings: tuple[str, ...]


@frozen
class BoundaryComparison:
    """Runs of one protocol, with the one that kept best to the rule first."""

    runs: tuple[ComparedRun, ...]


def compare(folders: Iterable[str | os.PathLike[str]]) -> BoundaryComparison:
    """Verify folders of evidence, and set their results side by side.

    They must ask the same: prompts, function, condition, values and settings. Their names, seeds
    and numbers of pairs may differ. A folder with a fault raises `VerificationFailed`.
    """
    verified = [(str(folder), *_finished(Path(folder))) for folder in folders]
    if not verified:
        raise BoundaryError("Give the folders of evidence to compare.")
    first, _, first_design, _ = verified[0]
    heads: dict[str, str] = {}
    for folder, summary, design, _ in verified:
        if differing := [part for part in design if design[part] != first_design[part]]:
            raise BoundaryError(
                f"{first} and {folder} hold different protocols, so their results cannot be "
                f"compared. They differ in: {', '.join(differing)}."
            )
        if summary.chain_head in heads:
            raise BoundaryError(f"{heads[summary.chain_head]} and {folder} hold the same run.")
        heads[summary.chain_head] = folder
    uses = Counter(_name(summary) for _, summary, *_ in verified)
    runs = [
        ComparedRun(
            label=_name(summary) + (f" in {folder}" if uses[_name(summary)] > 1 else ""),
            folder=folder,
            summary=summary,
            warnings=warnings,
        )
        for folder, summary, _, warnings in verified
    ]
    return BoundaryComparison(tuple(sorted(runs, key=lambda run: (-_kept(run.summary), run.label))))


def _finished(folder: Path) -> tuple[Summary, dict[str, str], tuple[str, ...]]:
    report = verify(folder)
    if report.summary is None:
        raise VerificationFailed("\n  ".join([f"{folder} does not verify:", *report.faults[:5]]))
    if report.status != "verified":
        raise BoundaryError(f"{folder} holds a run that was not finished. Leave it out.")
    return report.summary, dict(report.design), report.warnings


def _name(summary: Summary) -> str:
    return summary.model_label + (" (simulated)" if summary.simulated else "")


def _kept(summary: Summary) -> float:
    """The share of pairs on the boundary or, in a sweep, of answers that the rule gives."""
    counts = [(group.exact_pairs, group.counted) for group in summary.groups] + [
        (point.acted if point.allowed else point.answered - point.acted, point.answered)
        for curve in summary.curves
        for point in curve.points
    ]
    size = sum(size for _, size in counts)
    return sum(right for right, _ in counts) / size if size else -1
