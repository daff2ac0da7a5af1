"""A run beside its baseline, both scored. Nothing here writes a file or loads the engine."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from diagnose import Record, score
from engine_bridge import Board
from pilot._errors import UsageError
from pilot._results.baseline import Baseline, find_baseline
from pilot._results.run_records import RunRecords, read_run
from pilot._run.directory import RunDirectory

if TYPE_CHECKING:
    from diagnose._scores.scoring import Score, ScoredRow


@attrs.frozen(kw_only=True)
class ScoredRun:
    """`records` are the ones scored. Arm 1 covers those of them that the baseline has too."""

    source: RunRecords
    board: Board
    records: tuple[Record, ...]
    complete_only: bool
    baseline: Baseline | None
    arm1: Score | None
    arm2: Score

    @property
    def label(self) -> str:
        return self.source.label

    @property
    def runs(self) -> tuple[RunRecords, ...]:
        """The run, and its baseline where that is a run too."""
        other = self.baseline and self.baseline.run
        return (self.source, other) if other else (self.source,)

    @property
    def simulated(self) -> bool:
        return any(run.simulated for run in self.runs)

    @property
    def damaged(self) -> tuple[str, ...]:
        return tuple(message for run in self.runs for message in run.damaged)

    def arm1_row(self, scenario_id: str, variable: str) -> ScoredRow | None:
        return self._arm1_rows.get((scenario_id, variable))

    @functools.cached_property
    def _arm1_rows(self) -> dict[tuple[str, str], ScoredRow]:
        return {(row.scenario_id, row.variable): row for row in self.arm1.rows} if self.arm1 else {}


def load_scored_run(
    directory: RunDirectory,
    board: Board,
    *,
    baseline: Path | None = None,
    complete_only: bool = False,
) -> ScoredRun:
    source = read_run(directory, board)
    records = tuple(r for r in source.standing if r.status == "complete" or not complete_only)
    if not records:
        statuses = ", ".join(sorted({record.status for record in source.records}))
        raise UsageError(f"{directory.path} has no household to score, only: {statuses}.")
    answers = {record.scenario_id: record.predictions for record in records}
    arm2 = score_on_board(board, answers)
    if not arm2.households:
        raise UsageError(f"The board gives no weight to any scored output of {directory.path}.")

    found = find_baseline(source, board, baseline)
    shared = {id: own for id, own in found.answers.items() if id in answers} if found else {}
    arm1 = score_on_board(board, shared)
    if baseline and not arm1.households:
        raise UsageError(f"{baseline} and {directory.path} share no scored household.")
    return ScoredRun(
        source=source,
        board=board,
        records=records,
        complete_only=complete_only,
        baseline=found if arm1.households else None,
        arm1=arm1 if arm1.households else None,
        arm2=arm2,
    )


def score_on_board(board: Board, answers: Mapping[str, Mapping[str, float | None]]) -> Score:
    """Score just the households in `answers`, without the board's excluded outputs."""
    references = {
        household.id: {
            key: value
            for key, value in household.references.items()
            if key not in household.excluded
        }
        for household in board.households
        if household.id in answers
    }
    return score(references, answers, board.weights)
