"""A run's score and its baseline's, paired on what both were asked."""

import functools
from collections.abc import Mapping
from pathlib import Path

import attrs

from diagnose._records.record import STANDING, Record, RunError
from diagnose._runs.asked import Asked, asked_of, asked_of_all
from diagnose._runs.blanks import status_of_blank
from diagnose._runs.board import Answered, AnsweredWithErrors, Answers, Board
from diagnose._runs.run import Run
from diagnose._scores.scoring import Score, ScoredRow, Scorer


@attrs.frozen(kw_only=True)
class Pairing:
    """A run's `score` over its `records`, beside the same model's without tools.

    `baseline_score` and `paired_score` are the baseline's and the run's on what both were asked,
    and are None if there is no baseline. `baseline_run` is None as well where the baseline is the
    board's frozen answers.
    """

    run: Run
    scorer: Scorer = attrs.field(repr=False)
    records: tuple[Record, ...] = attrs.field(repr=False)
    complete_only: bool
    score: Score = attrs.field(repr=False)
    baseline_run: Run | None
    baseline_score: Score | None = attrs.field(repr=False)
    paired_score: Score | None = attrs.field(default=None, repr=False)

    @property
    def board(self) -> Board:
        return self.scorer.board

    @property
    def label(self) -> str:
        return self.run.label

    @property
    def baseline_label(self) -> str:
        """The model's bare name, unless the run itself bears that name."""
        model = self.run.model
        return f"{model} (baseline)" if self.label == model else model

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
        """Whether the run was made on another board, which asked the same."""
        return self.run.board_identity not in (None, self.board.identity)

    @property
    def results_folder(self) -> Path:
        """Where results are written. Those on another board never replace the run's own."""
        return rescored_folder(self.run.path, self.board) if self.rescored else self.run.path

    def baseline_row(self, scenario_id: str, variable: str) -> ScoredRow | None:
        """The baseline's answer, or None if it was not asked."""
        return self._baseline_rows.get((scenario_id, variable))

    @functools.cached_property
    def _baseline_rows(self) -> dict[tuple[str, str], ScoredRow]:
        rows = self.baseline_score.rows if self.baseline_score else ()
        return {(row.scenario_id, row.variable): row for row in rows}


def rescored_folder(folder: Path, board: Board) -> Path:
    """Where a folder's results on another board are kept."""
    return folder / "rescored" / board.identity[:12]


def baseline_answers(run: Run, other: Run | None, board: Board) -> Answers:
    """The answers of the baseline: the run `other`, or else the board's frozen ones."""
    if other is None:
        # A predictions file is often the board's own, and would be set against itself.
        if run.imported or not isinstance(board, Answered):
            return {}
        return board.predictions(run.model)
    if (other.path.resolve(), other.label) == (run.path.resolve(), run.label):
        raise RunError(f"{other.path} cannot be its own baseline.")
    if (other.model, other.arm) != (run.model, "none"):
        raise RunError(
            f"A baseline is a run of {run.model} with --arm none, and {other.path} holds "
            f"{other.label}. To put other runs side by side, use `pilot compare`."
        )
    return other.answers


def asked_of_both(
    run: Run, asked: Asked, other: Run | None, before: Answers, board: Board
) -> Asked:
    """The part of what the run was `asked` that its baseline was asked too."""
    if run.absent_as_miss:
        return asked if before else {}
    if other:
        return asked_of(other.standing, asked)
    return asked_of_all(asked, asked_of_frozen(run.model, before, board))


def asked_of_frozen(model: str, answers: Answers, board: Board) -> Asked:
    errors = board.prediction_errors(model) if isinstance(board, AnsweredWithErrors) else {}
    return {id: frozenset(own) - _never_replied(errors.get(id, {})) for id, own in answers.items()}


def _never_replied(errors: Mapping[str, str]) -> set[str]:
    return {key for key, error in errors.items() if status_of_blank(error) not in STANDING}
