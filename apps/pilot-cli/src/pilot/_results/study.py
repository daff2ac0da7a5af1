"""A study's cells, scored, reported and compared."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from diagnose import Comparison, Run, ScoredRun, compare_runs, score_run
from engine_bridge import Board
from pilot._errors import UsageError
from pilot._results.diagnosing import Diagnoser
from pilot._results.findings import Findings
from pilot._results.opening import is_named, require_used, rescored_folder, runs_of
from pilot._results.reporting import compare_reported, report_runs, write_findings
from pilot._run.opening import Folder, open_folder


def study_board(folder: Path, given: str | None) -> Board:
    return open_folder(folder).board(given)


def compare_study(folder: Path, board: Board, without: Sequence[str] = ()) -> Comparison:
    opened = _open_study(folder)
    runs = [run.without_conversations() for run in runs_of([opened], without)]
    if not runs:
        raise UsageError(f"No cell of {folder} has a household to score.")
    return _by_the_plan(compare_runs(runs, board, control=opened.control), opened)


def report_study(
    folder: Path, board: Board, diagnoser: Diagnoser, without: Sequence[str] = ()
) -> Findings:
    opened = _open_study(folder)
    reported = report_runs(scored_cells(opened, board, without), diagnoser)
    if not reported:
        raise UsageError(f"No cell of {folder} has a household to score.")
    comparison = _by_the_plan(compare_reported(reported, board, opened.control), opened)
    if reported[0].scored.rescored:
        folder = rescored_folder(folder, board.identity)
    return write_findings(folder, opened.name, comparison, reported)


def _open_study(folder: Path) -> Folder:
    if not (opened := open_folder(folder)).is_study:
        raise UsageError(f"{folder} holds no study.json. `pilot report` is for a single run.")
    return opened


def _by_the_plan(comparison: Comparison, study: Folder) -> Comparison:
    """The comparison, with all that the study has cost and where it falls short of its plan."""
    notes = list(study.notes)
    if all(entrant.arm != study.control for entrant in comparison.entrants):
        notes.append(f"The control arm {study.control} has no run here, so no arm is tested.")
    caveats = (*notes, *comparison.caveats)
    return attrs.evolve(comparison, spent_usd=study.spent_usd, caveats=caveats)


def scored_cells(folder: Folder, board: Board, without: Sequence[str] = ()) -> Iterator[ScoredRun]:
    """One at a time, since the conversations of a whole study do not fit in memory."""
    left_out = [
        is_named(without, cell.directory.path, cell.label, cell.model, cell.arm)
        for cell in folder.cells
    ]
    require_used(without, set().union(*left_out))
    kept = [cell for cell, names in zip(folder.cells, left_out, strict=True) if not names]
    baselines: dict[tuple[str, int], Run] = {}
    # A cell's own report sets it beside the same repeat of its model without tools.
    for cell in sorted(kept, key=lambda cell: cell.arm != "none"):
        if (run := cell.run()) and run.standing:
            baseline = baselines.get((cell.model, cell.repeat))
            shared = baseline and _households(baseline) & _households(run)
            yield score_run(run, board, baseline=baseline if shared else None)
            if cell.arm == "none":
                baselines[cell.model, cell.repeat] = run.without_conversations()


def _households(run: Run) -> set[str]:
    return {record.scenario_id for record in run.standing}
