"""Writing runs' reports into their folders, and the page that sets them side by side."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import attrs

from diagnose._comparisons.comparison import Comparison, compare_runs
from diagnose._diagnoses.summary import DiagnosisSummary
from diagnose._diagnoses.tables import write_parts
from diagnose._records.reading import load_json
from diagnose._records.record import RunError
from diagnose._runs.board import Board
from diagnose._runs.run import Run
from diagnose._scores.files import joint_results_folder, write_score
from diagnose._scores.rescoring import rescored_folder
from diagnose._scores.scored_run import ScoredRun
from diagnose.report._comparison.findings import Findings, findings_of
from diagnose.report._comparison.page import comparison_page
from diagnose.report._pages.page import Page
from diagnose.report._run.page import run_report

REPORT = "report.html"
ALL_MODELS = "All models"

Diagnoser = Callable[[Sequence[ScoredRun]], Sequence[DiagnosisSummary]]


@attrs.frozen(kw_only=True)
class RunLink:
    """One of the runs of `Reports`. Its `report` is seen from their joint page."""

    label: str
    directory: str
    weighted_exact: float
    misses: int
    report: str


@attrs.frozen
class Reports:
    """Runs whose reports are written, and what they found together. `path` is their page's."""

    findings: Findings
    runs: tuple[RunLink, ...]
    path: Path

    @property
    def page(self) -> Page:
        links = {run.directory: _address(run.report) for run in self.runs}
        return comparison_page(self.findings, links=links)

    def as_json(self) -> dict[str, Any]:
        links = {"runs": list(map(attrs.asdict, self.runs)), "path": str(self.path)}
        return self.findings.as_json() | links


def write_report(
    run: ScoredRun, diagnosis: DiagnosisSummary, parent: tuple[str, Path] | None = None
) -> Page:
    """Write a run's score and report.html.

    It links to the `parent`, which is the name and the folder of a study. By default that is the
    study or the predictions that the run lies in, if they have a page.
    """
    link = None
    if parent := parent or _page_above(run.run.path):
        name, folder = parent
        above = (rescored_folder(folder, run.board) if run.rescored else folder) / REPORT
        link = name, _address(_seen_from(run.results_folder, above))
    write_score(run)
    page = run_report(run, diagnosis, parent=link)
    page.write(run.results_folder / REPORT)
    return page


def write_reports(
    folder: Path,
    name: str,
    runs: Iterable[ScoredRun],
    diagnoser: Diagnoser,
    *,
    compare: Callable[[Iterable[Run], Board], Comparison] = compare_runs,
    linked_as: str | None = None,
) -> Reports:
    """Diagnose and report each run, and compare them. Their joint page is left to be written.

    A run's report links back to it by its `name`, or by the words `linked_as`.
    """
    diagnosed, scores = [], {}
    for run, diagnosis in _diagnosed(runs, diagnoser):
        write_report(run, diagnosis, (linked_as or name, folder))
        scores[run.run.path] = run.summary.of_run.weighted_exact
        diagnosed.append((_lightened(run), diagnosis))
    if not diagnosed:
        raise RunError(f"No run of {name} has a household to score.")
    diagnosed.sort(key=lambda each: each[0].run.path)
    damaged = (each for run, own in diagnosed for each in (*run.damaged, *own.damaged))
    scored = [run for run, _ in diagnosed]
    comparison = attrs.evolve(
        compare((each.run for each in scored), scored[0].board),
        damaged_records=tuple(dict.fromkeys(damaged)),
    )
    place = joint_results_folder(folder, scored)
    write_parts(place, diagnosed)
    links = (
        RunLink(
            label=run.label,
            directory=str(run.run.path),
            weighted_exact=scores[run.run.path],
            misses=len(diagnosis.misses),
            report=_seen_from(place, run.results_folder / REPORT),
        )
        for run, diagnosis in diagnosed
    )
    return Reports(findings_of(name, comparison, diagnosed), tuple(links), place / REPORT)


def write_comparison(path: Path, comparison: Comparison, board: Board) -> None:
    """Write the page of runs that were not diagnosed. One with no report links to its folder."""
    links = {}
    for run in (run for entrant in comparison.entrants for run in entrant.runs):
        folder = Path(run.directory)
        report = (rescored_folder(folder, board) if run.rescored else folder) / REPORT
        target = report if report.is_file() else folder
        links[run.directory] = _address(_seen_from(path.parent, target))
    comparison_page(comparison, links=links).write(path)


def _page_above(run: Path) -> tuple[str, Path] | None:
    folders = run.resolve().parents
    for folder in (each for each in folders[:4] if (each / REPORT).is_file()):
        if folder / "cells" in folders:
            with suppress(OSError, ValueError, KeyError):
                return str(load_json(folder / "study.json", 1)["name"]), folder
        if folder / "models" == folders[0]:
            return ALL_MODELS, folder
    return None


def _diagnosed(
    runs: Iterable[ScoredRun], diagnoser: Diagnoser
) -> Iterator[tuple[ScoredRun, DiagnosisSummary]]:
    """Runs without the calculator share each household's derivation, so they wait for each other.

    The rest share little, and their conversations are too long to hold at once.
    """
    by_hand = []
    for run in runs:
        if run.run.has_calculator:
            yield run, diagnoser([run])[0]
        else:
            by_hand.append(run)
    if by_hand:
        yield from zip(by_hand, diagnoser(by_hand), strict=True)


def _lightened(scored: ScoredRun) -> ScoredRun:
    run = scored.run.without_conversations()
    return attrs.evolve(scored, run=run, records=run.standing, baseline=None)


def _seen_from(folder: Path, path: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def _address(path: str) -> str:
    return quote(os.fsencode(path))
