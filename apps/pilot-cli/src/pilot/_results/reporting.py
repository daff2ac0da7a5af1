"""The report of each of several runs, and what they come to together."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import attrs

from diagnose import (
    CauseRow,
    Comparison,
    DiagnosisSummary,
    Run,
    ScoredRun,
    SuspectReference,
    compare_runs,
)
from engine_bridge import Board
from pilot._pages.rendering import write_page
from pilot._pages.report import write_report
from pilot._results.diagnosing import Diagnoser
from pilot._results.opening import warn_of_records
from pilot._results.scoring import write_score


@attrs.frozen(kw_only=True)
class ReportedRun:
    """`run` is without its conversations."""

    run: Run
    weighted_exact: float
    misses: int
    causes: tuple[CauseRow, ...]
    suspects: tuple[SuspectReference, ...]
    damaged: tuple[str, ...]
    undiagnosed: tuple[str, ...]
    report: Path


@attrs.frozen(kw_only=True)
class SharedCause:
    """`score_cost` is its mean over the runs of `arm`, from 0 to 1."""

    arm: str
    label: str
    blame: str
    models: int
    misses: int
    score_cost: float


@attrs.frozen(kw_only=True)
class RunLink:
    """`report` is seen from the page that links to it."""

    label: str
    directory: str
    weighted_exact: float
    misses: int
    report: str


@attrs.frozen(kw_only=True)
class Findings:
    """What a study or a predictions file found. `causes` are dearest first; `path` is its page."""

    name: str
    comparison: Comparison
    causes: tuple[SharedCause, ...]
    suspects: tuple[SuspectReference, ...]
    undiagnosed: tuple[str, ...]
    runs: tuple[RunLink, ...]
    path: str

    def as_json(self) -> dict[str, Any]:
        content = attrs.asdict(self)
        return {**content.pop("comparison"), **content}

    def warn_of_gaps(self) -> int:
        compared = self.comparison
        return warn_of_records(compared.damaged_records, compared.edited_records, self.undiagnosed)


def report_runs(runs: Iterable[ScoredRun], diagnoser: Diagnoser) -> list[ReportedRun]:
    """Write each run's score and report."""
    reported: list[ReportedRun] = []
    by_hand = []
    for run in runs:
        write_score(run)
        # Runs without the calculator share each household's derivation, so they wait for each
        # other. The rest share little, and their conversations are too long to hold at once.
        if run.run.has_calculator:
            reported += map(_report, [run], diagnoser([run]))
        else:
            by_hand.append(run)
    if by_hand:
        reported += map(_report, by_hand, diagnoser(by_hand))
    return sorted(reported, key=lambda each: each.run.path)


def compare_reported(reported: Sequence[ReportedRun], board: Board, control: str) -> Comparison:
    comparison = compare_runs((each.run for each in reported), board, control=control)
    damaged = dict.fromkeys(message for each in reported for message in each.damaged)
    return attrs.evolve(comparison, damaged_records=tuple(damaged))


def write_findings(
    folder: Path, name: str, comparison: Comparison, reported: Sequence[ReportedRun]
) -> Findings:
    page = folder / "report.html"
    suspects = {(s.scenario_id, s.variable): s for each in reported for s in each.suspects}
    findings = Findings(
        name=name,
        comparison=comparison,
        causes=_shared_causes(reported),
        suspects=tuple(suspects[where] for where in sorted(suspects)),
        undiagnosed=tuple(
            f"{each.run.path}: {gap}" for each in reported for gap in each.undiagnosed
        ),
        runs=tuple(
            RunLink(
                label=each.run.label,
                directory=str(each.run.path),
                weighted_exact=each.weighted_exact,
                misses=each.misses,
                report=Path(os.path.relpath(each.report, folder)).as_posix(),
            )
            for each in reported
        ),
        path=str(page),
    )
    write_page(page, "comparison.html", comparison=comparison, findings=findings)
    return findings


def _report(run: ScoredRun, diagnosis: DiagnosisSummary) -> ReportedRun:
    return ReportedRun(
        run=run.run.without_conversations(),
        weighted_exact=run.summary.summary[-1].weighted_exact,
        misses=len(diagnosis.misses),
        causes=diagnosis.causes,
        suspects=diagnosis.suspects,
        damaged=tuple(dict.fromkeys([*run.damaged, *diagnosis.damaged])),
        undiagnosed=diagnosis.undiagnosed,
        report=write_report(run, run.summary, attrs.asdict(diagnosis)),
    )


def _shared_causes(reported: Sequence[ReportedRun]) -> tuple[SharedCause, ...]:
    """Arm by arm: a slip by hand and a wrong input to the tool are not costs of one score."""
    found = defaultdict(list)
    for each in reported:
        for cause in each.causes:
            found[each.run.arm, cause.cause, cause.blame].append((each.run.model, cause))
    causes = [
        SharedCause(
            arm=arm,
            label=max((cause for _, cause in own), key=lambda cause: cause.misses).label,
            blame=blame,
            models=len({model for model, _ in own}),
            misses=sum(cause.misses for _, cause in own),
            score_cost=math.fsum(cause.score_cost for _, cause in own)
            / sum(each.run.arm == arm for each in reported),
        )
        for (arm, _, blame), own in found.items()
    ]
    return tuple(sorted(causes, key=lambda cause: (-cause.score_cost, cause.label)))
