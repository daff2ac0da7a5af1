"""The report of each of several runs, and what they come to together."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from diagnose import (
    Comparison,
    DiagnosisSummary,
    Run,
    ScoredRun,
    compare_runs,
    shared_suspects,
    write_score,
)
from engine_bridge import Board
from pilot._pages.comparison import write_comparison
from pilot._pages.report.page import write_report
from pilot._results.diagnosing import Diagnoser
from pilot._results.findings import Findings, RunLink, SharedCause


@attrs.frozen(kw_only=True)
class ReportedRun:
    """`scored` is without its conversations and its baseline."""

    scored: ScoredRun
    diagnosis: DiagnosisSummary
    weighted_exact: float
    misses: int
    damaged: tuple[str, ...]
    undiagnosed: tuple[str, ...]
    report: Path

    @property
    def run(self) -> Run:
        return self.scored.run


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
    findings = Findings(
        name=name,
        comparison=comparison,
        causes=_shared_causes(reported),
        suspects=tuple(shared_suspects([(each.scored, each.diagnosis) for each in reported])),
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
    write_comparison(page, comparison, findings)
    return findings


def _report(run: ScoredRun, diagnosis: DiagnosisSummary) -> ReportedRun:
    light = run.run.without_conversations()
    return ReportedRun(
        scored=attrs.evolve(
            run, run=light, records=light.standing, baseline_run=None, baseline_score=None
        ),
        diagnosis=diagnosis,
        weighted_exact=run.summary.of_run.weighted_exact,
        misses=len(diagnosis.misses),
        damaged=tuple(dict.fromkeys([*run.damaged, *diagnosis.damaged])),
        undiagnosed=diagnosis.undiagnosed,
        report=write_report(run, diagnosis),
    )


def _shared_causes(reported: Sequence[ReportedRun]) -> tuple[SharedCause, ...]:
    """Arm by arm: a slip by hand and a wrong input to the tool are not costs of one score."""
    found = defaultdict(list)
    for each in reported:
        for cause in each.diagnosis.causes:
            found[each.run.arm, cause.name, cause.blame].append((each.run.model, cause))
    causes = [
        SharedCause(
            arm=arm,
            label=max((cause for _, cause in own), key=lambda cause: len(cause.misses)).label,
            blame=blame,
            models=len({model for model, _ in own}),
            misses=sum(len(cause.misses) for _, cause in own),
            score_cost=math.fsum(cause.score_cost for _, cause in own)
            / sum(each.run.arm == arm for each in reported),
        )
        for (arm, _, blame), own in found.items()
    ]
    return tuple(sorted(causes, key=lambda cause: (-cause.score_cost, cause.label)))
