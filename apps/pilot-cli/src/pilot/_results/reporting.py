"""Writing the report of each of several runs, and the page that sets them side by side."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

import attrs

from diagnose import (
    Comparison,
    DiagnosisSummary,
    Run,
    ScoredRun,
    StoredBoard,
    compare_runs,
    rescored_folder,
    write_parts,
    write_score,
)
from diagnose.report import Findings, Page, comparison_page, findings_of, run_report
from engine_bridge import Board
from pilot._results.diagnosing import Diagnoser

REPORT = "report.html"
# The words and the place of the page that a run's report links back to.
Parent = tuple[str, Path]


@attrs.frozen(kw_only=True)
class ReportedRun:
    """A run whose report is written. `scored` is without its conversations and its baseline."""

    scored: ScoredRun
    diagnosis: DiagnosisSummary
    weighted_exact: float
    damaged: tuple[str, ...]
    report: Path

    @property
    def run(self) -> Run:
        return self.scored.run


@attrs.frozen(kw_only=True)
class RunLink:
    """A run's entry in the JSON of its study. `report` is seen from the study's page."""

    label: str
    directory: str
    weighted_exact: float
    misses: int
    report: str


@attrs.frozen(kw_only=True)
class WrittenFindings(Findings):
    """What a study or a predictions file found, with the `path` of its page."""

    runs: tuple[RunLink, ...]
    path: str

    @property
    def page(self) -> Page:
        links = {run.directory: quote(os.fsencode(run.report)) for run in self.runs}
        return comparison_page(self, links=links)


def report_runs(
    runs: Iterable[ScoredRun], diagnoser: Diagnoser, parent: Parent | None = None
) -> list[ReportedRun]:
    """Write each run's score and report. `parent` has the name and the folder of their study."""
    reported: list[ReportedRun] = []
    by_hand = []
    for run in runs:
        write_score(run)
        # Runs without the calculator share each household's derivation, so they wait for each
        # other. The rest share little, and their conversations are too long to hold at once.
        if run.run.has_calculator:
            reported.append(_report(run, diagnoser([run])[0], parent))
        else:
            by_hand.append(run)
    if by_hand:
        diagnosed = zip(by_hand, diagnoser(by_hand), strict=True)
        reported += (_report(run, diagnosis, parent) for run, diagnosis in diagnosed)
    return sorted(reported, key=lambda each: each.run.path)


def run_page(run: ScoredRun, diagnosis: DiagnosisSummary, parent: Parent | None = None) -> Page:
    if parent is None:
        return run_report(run, diagnosis)
    name, folder = parent
    above = (rescored_folder(folder, run.board) if run.rescored else folder) / REPORT
    address = quote(os.fsencode(_seen_from(run.results_folder, above)))
    return run_report(run, diagnosis, parent=(name, address))


def compare_reported(reported: Sequence[ReportedRun], board: Board, control: str) -> Comparison:
    comparison = compare_runs((each.run for each in reported), board, control=control)
    damaged = dict.fromkeys(message for each in reported for message in each.damaged)
    return attrs.evolve(comparison, damaged_records=tuple(damaged))


def write_findings(
    folder: Path, name: str, comparison: Comparison, reported: Sequence[ReportedRun]
) -> WrittenFindings:
    diagnosed = [(each.scored, each.diagnosis) for each in reported]
    findings = findings_of(name, comparison, diagnosed)
    write_parts(folder, diagnosed)
    runs = (
        RunLink(
            label=each.run.label,
            directory=str(each.run.path),
            weighted_exact=each.weighted_exact,
            misses=len(each.diagnosis.misses),
            report=_seen_from(folder, each.report),
        )
        for each in reported
    )
    written = WrittenFindings(
        **attrs.asdict(findings, recurse=False), runs=tuple(runs), path=str(folder / REPORT)
    )
    written.page.write(written.path)
    return written


def write_comparison(path: Path, comparison: Comparison, board: StoredBoard) -> None:
    """Write the page of runs that were not diagnosed. One with no report links to its folder."""
    links = {}
    for run in (run for entrant in comparison.entrants for run in entrant.runs):
        folder = Path(run.directory)
        results = rescored_folder(folder, board) if run.rescored else folder
        report = results / REPORT
        address = _seen_from(path.parent, report if report.is_file() else folder)
        links[run.directory] = quote(os.fsencode(address))
    comparison_page(comparison, links=links).write(path)


def _report(run: ScoredRun, diagnosis: DiagnosisSummary, parent: Parent | None) -> ReportedRun:
    path, light = run.results_folder / REPORT, run.run.without_conversations()
    run_page(run, diagnosis, parent).write(path)
    return ReportedRun(
        scored=attrs.evolve(run, run=light, records=light.standing, baseline=None),
        diagnosis=diagnosis,
        weighted_exact=run.summary.of_run.weighted_exact,
        damaged=tuple(dict.fromkeys([*run.damaged, *diagnosis.damaged])),
        report=path,
    )


def _seen_from(folder: Path, path: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
