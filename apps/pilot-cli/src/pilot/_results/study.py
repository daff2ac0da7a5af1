"""A study's cells, scored, reported and compared."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from diagnose import Run, ScoredRun, score_run
from engine_bridge import Board
from pilot._errors import UsageError
from pilot._results.diagnosing import Diagnoser
from pilot._results.findings import Findings
from pilot._results.opening import (
    common_board,
    is_named,
    open_with_spend,
    require_used,
    rescored_folder,
)
from pilot._results.reporting import compare_reported, report_runs, write_findings
from pilot._run.directory import RunDirectory
from pilot._run.study.directory import CellRecord, StudyRecord, known_total, read_study
from pilot._screens.figures import plural

_NAMED = 3


def study_board(folder: Path, given: str | None) -> Board:
    cells = read_study(folder).cells
    begun = [each for cell in cells if (each := RunDirectory(folder / cell.path)).has_journal]
    if not begun:
        raise UsageError(f"No cell of {folder} has begun. `pilot study run` goes on with it.")
    return common_board(begun, given)


def report_study(
    folder: Path, board: Board, diagnoser: Diagnoser, without: Sequence[str] = ()
) -> Findings:
    study = read_study(folder)
    cells = _Cells(folder, study, board, without)
    reported = report_runs(cells.scored(), diagnoser)
    if not reported:
        raise UsageError(f"No cell of {folder} has a household to score.")
    comparison = compare_reported(reported, board, study.control)
    notes = (*cells.notes({each.run.arm for each in reported}), *comparison.caveats)
    comparison = attrs.evolve(comparison, spent_usd=known_total(cells.spent), caveats=notes)
    if board.identity != study.board.identity:
        folder = rescored_folder(folder, board.identity)
    return write_findings(folder, study.name, comparison, reported)


@attrs.define
class _Cells:
    """Opens the cells one at a time, and keeps count of what they cost and which are empty."""

    folder: Path
    study: StudyRecord
    board: Board
    without: Sequence[str]
    spent: list[float | None] = attrs.Factory(list)
    _empty: list[CellRecord] = attrs.Factory(list)

    def scored(self) -> Iterator[ScoredRun]:
        study = self.study
        left_out = {
            cell: is_named(self.without, self.folder / cell.path, cell.label, cell.model, cell.arm)
            for cell in study.cells
        }
        require_used(self.without, set().union(*left_out.values()))
        self.spent += [cell.spent_usd for cell in study.retired_cells]
        baselines: dict[tuple[str, int], Run] = {}
        # A cell's own report sets it beside the same repeat of its model without tools.
        for cell in sorted(study.cells, key=lambda cell: cell.arm != "none"):
            run = self._open(cell)
            if left_out[cell]:
                continue
            if run is None:
                self._empty.append(cell)
                continue
            baseline = baselines.get((cell.model, cell.repeat))
            shared = baseline and _households(baseline) & _households(run)
            yield score_run(run, self.board, baseline=baseline if shared else None)
            if cell.arm == "none":
                baselines[cell.model, cell.repeat] = run.without_conversations()

    def notes(self, arms: set[str]) -> Iterator[str]:
        if self._empty:
            named = ", ".join(cell.path for cell in self._empty[:_NAMED])
            yield (
                f"Left out: {plural(len(self._empty), 'cell')} with no household to score, such as "
                f"{named}. `pilot study run` goes on with them."
            )
        if self.study.control not in arms:
            yield f"The control arm {self.study.control} has no run here, so no arm is tested."

    def _open(self, cell: CellRecord) -> Run | None:
        directory = RunDirectory(self.folder / cell.path)
        if not directory.has_journal:
            if directory.record_paths() or cell.spent_usd:
                raise UsageError(f"{directory.journal} is missing. Put it back from a copy.")
            return None
        # After a crash study.json is behind the journals, and so are the records.
        run, spent = open_with_spend(directory)
        self.spent.append(spent)
        return run if run and run.standing else None


def _households(run: Run) -> set[str]:
    return {record.scenario_id for record in run.standing}
