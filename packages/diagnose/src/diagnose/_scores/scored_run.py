"""Scoring a run. Nothing here writes a file or loads the engine."""

import functools

import attrs

from diagnose._records.record import RunError
from diagnose._runs.asked import asked_of, scored_outputs
from diagnose._runs.board import Board, renames_since
from diagnose._runs.run import Run, RunOrPath, run_on, with_absent_as_misses
from diagnose._scores.pairing import Pairing, asked_of_both, baseline_answers
from diagnose._scores.scoring import score_asked
from diagnose._scores.summarizing import summarize
from diagnose._scores.summary import ScoreSummary


@attrs.frozen(kw_only=True)
class ScoredRun(Pairing):
    """A run's `score` over its `records`, beside the same model's without tools.

    `baseline_score` and `paired_score` are the baseline's and the run's on what both were asked.
    """

    @functools.cached_property
    def summary(self) -> ScoreSummary:
        """All that `pilot score` says, with its intervals and caveats."""
        return summarize(self)


def score_run(
    run: RunOrPath,
    board: Board,
    *,
    baseline: RunOrPath | None = None,
    complete_only: bool = False,
    absent_as_miss: bool = False,
) -> ScoredRun:
    """Score a run, or a run's directory, on its board or on an upgrade of it. Raises `RunError`.

    `baseline` is a run of the same model in arm `none`; by default, the board's frozen answers of
    that model. `complete_only` keeps only finished households, which selects on the outcome.
    `absent_as_miss` is PolicyBench's rule: all of the board that was not answered is a miss.
    """
    if complete_only and absent_as_miss:
        raise RunError("--complete-only leaves out what --absent-as-miss counts. Give one of them.")
    run = run_on(board, run)
    if absent_as_miss:
        run = with_absent_as_misses(run, board)
    records = tuple(r for r in run.standing if r.status == "complete" or not complete_only)
    if not records:
        raise RunError(f"{run.path} has no household to score, only: {_statuses(run)}.")
    if renames := renames_since(board, run.board_identity):
        records = tuple(attrs.evolve(record, renames=renames) for record in records)
    asked = asked_of(records, scored_outputs(board), absent_as_miss=run.absent_as_miss)
    score = score_asked(run.answers, asked, board)
    if not score.households:
        raise RunError(f"The board gives no weight to any scored output of {run.path}.")

    other = None if baseline is None else run_on(board, baseline)
    before = baseline_answers(run, other, board)
    both = asked_of_both(run, asked, other, before, board)
    baseline_score = score_asked(before, both, board)
    paired = score if both == asked else score_asked(run.answers, both, board)
    if other and not paired.households:
        raise RunError(f"{other.path} and {run.path} share no scored household.")
    return ScoredRun(
        run=run,
        board=board,
        records=tuple(record for record in records if record.scenario_id in asked),
        complete_only=complete_only,
        score=score,
        baseline_run=other,
        baseline_score=baseline_score if paired.households else None,
        paired_score=paired if paired.households else None,
    )


def _statuses(run: Run) -> str:
    return ", ".join(sorted({record.status for record in run.records}))
