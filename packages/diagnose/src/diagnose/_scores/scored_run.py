"""A run beside its baseline, both scored. Nothing here writes a file or loads the engine."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from diagnose._records.record import Record, RunError
from diagnose._runs.board import Answered, Answers, Board, ancestor_of, renames_since
from diagnose._runs.run import Run, RunOrPath, run_on
from diagnose._scores.scoring import Score, ScoredRow, score_answers
from diagnose._scores.usage import usage_by_household

if TYPE_CHECKING:
    from diagnose._scores.summary import ScoreSummary


@attrs.frozen(kw_only=True)
class ScoredRun:
    """A run's `score` over its `records`, beside the same model's without tools.

    `baseline_score` covers those of the records that the baseline has too, and is None if there is
    no baseline. `baseline_run` is None as well where the baseline is the board's frozen answers.
    """

    run: Run
    board: Board = attrs.field(repr=False)
    records: tuple[Record, ...] = attrs.field(repr=False)
    complete_only: bool
    score: Score = attrs.field(repr=False)
    baseline_run: Run | None
    baseline_score: Score | None = attrs.field(repr=False)

    @property
    def label(self) -> str:
        return self.run.label

    @property
    def baseline_label(self) -> str:
        """The model's bare name, unless the run itself bears that name."""
        return self.run.model + " (baseline)" * (self.label == self.run.model)

    @property
    def runs(self) -> tuple[Run, ...]:
        """The run, and its baseline where that is a run too."""
        return (self.run, self.baseline_run) if self.baseline_run else (self.run,)

    @property
    def simulated(self) -> bool:
        return any(run.simulated for run in self.runs)

    @property
    def damaged(self) -> tuple[str, ...]:
        return tuple(message for run in self.runs for message in run.damaged)

    @property
    def edited(self) -> tuple[str, ...]:
        return tuple(message for run in self.runs for message in run.edited)

    @property
    def rescored(self) -> bool:
        """Whether the run was made on a board that this one was upgraded from."""
        return ancestor_of(self.board, self.run.board_identity) is not None

    @property
    def results_folder(self) -> Path:
        """Where results are written. Those on an upgraded board never replace the run's own."""
        own = self.run.path
        return own / "rescored" / self.board.identity[:12] if self.rescored else own

    @functools.cached_property
    def summary(self) -> "ScoreSummary":
        """All that `pilot score` says, with its intervals and caveats."""
        from diagnose._scores.summary import summarize

        return summarize(self)

    @property
    def usage_by_household(self) -> list[dict[str, float | None]]:
        """Turns, tokens, cost and seconds for each of `records`, by the names of score.json."""
        return usage_by_household(self.records, self.baseline_run)

    def baseline_row(self, scenario_id: str, variable: str) -> ScoredRow | None:
        return self._baseline_rows.get((scenario_id, variable))

    @functools.cached_property
    def _baseline_rows(self) -> dict[tuple[str, str], ScoredRow]:
        rows = self.baseline_score.rows if self.baseline_score else ()
        return {(row.scenario_id, row.variable): row for row in rows}


def score_run(
    run: RunOrPath,
    board: Board,
    *,
    baseline: RunOrPath | None = None,
    complete_only: bool = False,
) -> ScoredRun:
    """Score a run, or a run's directory, on its board or on an upgrade of it. Raises `RunError`.

    `baseline` is a run of the same model in arm `none`; by default, the board's frozen answers of
    that model. `complete_only` keeps only finished households, which selects on the outcome.
    """
    run = run_on(board, run)
    records = tuple(r for r in run.standing if r.status == "complete" or not complete_only)
    if not records:
        statuses = ", ".join(sorted({record.status for record in run.records}))
        raise RunError(f"{run.path} has no household to score, only: {statuses}.")
    if renames := renames_since(board, run.board_identity):
        records = tuple(attrs.evolve(record, renames=renames) for record in records)
    answers = {record.scenario_id: record.predictions for record in records}
    score = score_answers(answers, board)
    if not score.households:
        raise RunError(f"The board gives no weight to any scored output of {run.path}.")

    other = None if baseline is None else run_on(board, baseline)
    before = _baseline_answers(run, other, board)
    paired = score_answers({id: own for id, own in before.items() if id in answers}, board)
    if other and not paired.households:
        raise RunError(f"{other.path} and {run.path} share no scored household.")
    return ScoredRun(
        run=run,
        board=board,
        records=records,
        complete_only=complete_only,
        score=score,
        baseline_run=other,
        baseline_score=paired if paired.households else None,
    )


def _baseline_answers(run: Run, other: Run | None, board: Board) -> Answers:
    if other is None:
        # A predictions file is often the board's own, and would be set against itself.
        if run.imported or not isinstance(board, Answered):
            return {}
        return board.predictions(run.model)
    if other.path.resolve() == run.path.resolve():
        raise RunError(f"{other.path} cannot be its own baseline.")
    if (other.model, other.arm) != (run.model, "none"):
        raise RunError(
            f"A baseline is a run of {run.model} with --arm none, and {other.path} holds "
            f"{other.label}. To put other runs side by side, use `pilot compare`."
        )
    return {record.scenario_id: record.predictions for record in other.standing}
