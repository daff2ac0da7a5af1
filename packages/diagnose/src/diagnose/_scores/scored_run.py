"""Scoring a run. Nothing here writes a file or loads the engine."""

import functools
from pathlib import Path
from typing import Unpack

import attrs

from diagnose._records.record import RunError
from diagnose._runs.run import Run, RunOrPath
from diagnose._scores.choices import ScoringOptions
from diagnose._scores.graded_run import Baseline, GradedRun, frozen_baseline, run_as_baseline
from diagnose._scores.rescoring import rescored_folder
from diagnose._scores.scoring import Score, ScoredRow, Scorer
from diagnose._scores.summarizing import summarize
from diagnose._scores.summary import ScoreSummary
from diagnose._sources.board.folder import BoardOrPath


@attrs.frozen(kw_only=True, eq=False)
class ScoredRun(GradedRun):
    """A run's `score` over its `records`, beside the same model's without tools, if known."""

    baseline: Baseline | None = attrs.field(default=None, repr=False)

    @functools.cached_property
    def summary(self) -> ScoreSummary:
        """All that `pilot score` says, with its intervals and caveats."""
        return summarize(self, self.baseline, self.runs)

    @property
    def baseline_score(self) -> Score | None:
        """The baseline's score on what both were asked."""
        return self.baseline.score if self.baseline else None

    @property
    def baseline_run(self) -> Run | None:
        """None also where the baseline is the board's frozen answers."""
        return self.baseline.run if self.baseline else None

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
    def results_folder(self) -> Path:
        """Where results are written. Those on another board never replace the run's own."""
        return rescored_folder(self.run.path, self.board) if self.rescored else self.run.path

    def baseline_row(self, scenario_id: str, variable: str) -> ScoredRow | None:
        """The baseline's answer, or None if it was not asked."""
        return self._baseline_rows.get((scenario_id, variable))

    @functools.cached_property
    def _baseline_rows(self) -> dict[tuple[str, str], ScoredRow]:
        rows = self.baseline.score.rows if self.baseline else ()
        return {(row.scenario_id, row.variable): row for row in rows}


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
    scorer = Scorer(board, **scoring)
    own = ScoredRun.of(run, scorer, absent_as_miss=absent_as_miss, complete_only=complete_only)
    path, statuses = own.run.path, sorted({record.status for record in own.run.records})
    if not own.records and "complete" not in statuses:
        raise RunError(f"{path} has no household to score, only: {', '.join(statuses)}.")
    if not own.households(own.asked):
        raise RunError(f"No scored output of {path} has any weight.")
    before = frozen_baseline(own) if baseline is None else run_as_baseline(own, baseline)
    return attrs.evolve(own, baseline=before) if before else own
