"""A study's cells, scored, reported and compared."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

import attrs

from diagnose import (
    Comparison,
    Run,
    ScoredRun,
    ScoringOptions,
    joint_results_folder,
    score_answers,
    score_run,
)
from engine_bridge import Board
from pilot._errors import UsageError
from pilot._results.diagnosing import Diagnoser
from pilot._results.reporting import WrittenFindings, report_runs, write_findings
from pilot._results.selection import Selection, select
from pilot._run.opening import Folder, open_folder


def study_board(folder: Path, given: str | None) -> Board:
    return open_folder(folder).board(given)


def compare_study(
    folder: Path,
    board: Board,
    without: Sequence[str] = (),
    *,
    absent_as_miss: bool = False,
    **scoring: Unpack[ScoringOptions],
) -> Comparison:
    study = _select(folder, without)
    return study.compare(study.runs(), board, absent_as_miss=absent_as_miss, **scoring)


def report_study(
    folder: Path,
    board: Board,
    diagnoser: Diagnoser,
    without: Sequence[str] = (),
    *,
    absent_as_miss: bool = False,
    **scoring: Unpack[ScoringOptions],
) -> WrittenFindings:
    study = _select(folder, without)
    (opened,) = study.folders
    # A misspelt choice is refused here, before any miss is diagnosed.
    score_answers({}, board, **scoring)
    reported = report_runs(scored_cells(opened, board), diagnoser, (opened.name, folder))
    damaged = dict.fromkeys(message for each in reported for message in each.damaged)
    comparison = study.compare(
        (each.run for each in reported), board, absent_as_miss=absent_as_miss, **scoring
    )
    comparison = attrs.evolve(comparison, damaged_records=tuple(damaged))
    place = joint_results_folder(folder, [each.scored for each in reported])
    return write_findings(place, opened.name, comparison, reported)


def _select(folder: Path, without: Sequence[str]) -> Selection:
    study = select([folder], without)
    if not study.folders[0].is_study:
        raise UsageError(f"{folder} holds no study.json. `pilot report` is for a single run.")
    if not any(cell.done for cell in study.cells):
        raise UsageError(f"No cell of {folder} has a household to score.")
    return study


def scored_cells(folder: Folder, board: Board) -> Iterator[ScoredRun]:
    """One at a time, since the conversations of a whole study do not fit in memory."""
    baselines: dict[tuple[str, int], Run] = {}
    # A cell's own report sets it beside the same repeat of its model without tools.
    for cell in sorted(folder.cells, key=lambda cell: cell.arm != "none"):
        if (run := cell.run()) and run.standing:
            baseline = baselines.get((cell.model, cell.repeat))
            shared = baseline and _households(baseline) & _households(run)
            yield score_run(run, board, baseline=baseline if shared else None)
            if cell.arm == "none":
                baselines[cell.model, cell.repeat] = run.without_conversations()


def _households(run: Run) -> set[str]:
    return {record.scenario_id for record in run.standing}
