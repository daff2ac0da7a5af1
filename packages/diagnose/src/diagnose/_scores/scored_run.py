"""Scoring a run. Nothing here writes a file or loads the engine."""

import functools
from typing import Unpack

import attrs

from diagnose._records.record import RunError
from diagnose._runs.asked import asked_of
from diagnose._runs.board import renames_since
from diagnose._runs.run import Run, RunOrPath, run_on, with_absent_as_misses
from diagnose._scores.choices import ScoringOptions
from diagnose._scores.pairing import Pairing, asked_of_both, baseline_answers
from diagnose._scores.scoring import Scorer
from diagnose._scores.summarizing import summarize
from diagnose._scores.summary import ScoreSummary
from diagnose._sources.board.folder import BoardOrPath, as_board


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
    board: BoardOrPath,
    *,
    baseline: RunOrPath | None = None,
    complete_only: bool = False,
    absent_as_miss: bool = False,
    **scoring: Unpack[ScoringOptions],
) -> ScoredRun:
    """Score a run, or a run's directory, on any board that asks its prompts. Raises `RunError`.

    `baseline` is a run of the same model in arm `none`; by default, the board's frozen answers of
    that model. `complete_only` keeps only finished households, which selects on the outcome.
    `absent_as_miss` is PolicyBench's rule: all of the board that was not answered is a miss.
    `metric`, `programs` and `weights` are those of `ScoringOptions`.
    """
    scorer = Scorer.of(as_board(board), **scoring)
    return score_with(scorer, run, baseline, complete_only, absent_as_miss)


def score_with(
    scorer: Scorer,
    run: RunOrPath,
    baseline: RunOrPath | None,
    complete_only: bool,
    absent_as_miss: bool,
) -> ScoredRun:
    board = scorer.board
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
    asked = asked_of(records, scorer.everything, absent_as_miss=run.absent_as_miss)
    score = scorer.score(run.answers, asked)
    if not score.households:
        raise RunError(f"No scored output of {run.path} has any weight.")

    other = None if baseline is None else run_on(board, baseline)
    before = baseline_answers(run, other, board)
    both = asked_of_both(run, asked, other, before, board)
    baseline_score = scorer.score(before, both)
    paired = score if both == asked else scorer.score(run.answers, both)
    if other and not paired.households:
        raise RunError(f"{other.path} and {run.path} share no scored household.")
    return ScoredRun(
        run=run,
        scorer=scorer,
        records=tuple(record for record in records if record.scenario_id in asked),
        complete_only=complete_only,
        score=score,
        baseline_run=other,
        baseline_score=baseline_score if paired.households else None,
        paired_score=paired if paired.households else None,
    )


def _statuses(run: Run) -> str:
    return ", ".join(sorted({record.status for record in run.records}))
