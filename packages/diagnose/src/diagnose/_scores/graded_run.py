"""A run's answers on a board, and its baseline's. Scoring, ranking and comparing all start here."""

import functools
from collections.abc import Mapping
from typing import Self

import attrs

from diagnose._records.record import STANDING, Record, RunError
from diagnose._runs.asked import Asked, asked_of, asked_of_all, count_outputs
from diagnose._runs.blanks import status_of_blank
from diagnose._runs.board import Board, renames_since
from diagnose._runs.run import Run, RunOrPath, run_on, with_absent_as_misses
from diagnose._scores.conduct.searches import Contamination, contamination_of
from diagnose._scores.scoring import Graded, Scorer


@attrs.frozen(kw_only=True, eq=False)
class GradedRun(Graded):
    """A run's answers. `records` are those of the households that are scored."""

    run: Run
    records: tuple[Record, ...] = attrs.field(repr=False)
    complete_only: bool

    @classmethod
    def of(
        cls, source: RunOrPath, scorer: Scorer, *, absent_as_miss: bool, complete_only: bool = False
    ) -> Self:
        if complete_only and absent_as_miss:
            raise RunError("--complete-only leaves out what --absent-as-miss counts. Give one.")
        run = run_on(scorer.board, source)
        if absent_as_miss:
            run = with_absent_as_misses(run, scorer.board)
        records = [each for each in run.standing if each.status == "complete" or not complete_only]
        if renames := renames_since(scorer.board, run.board_identity):
            records = [attrs.evolve(record, renames=renames) for record in records]
        asked = asked_of(records, scorer.everything, absent_as_miss=run.absent_as_miss)
        scored = tuple(record for record in records if record.scenario_id in asked)
        return cls(scorer, run.answers, asked, run=run, records=scored, complete_only=complete_only)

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
    def rescored(self) -> bool:
        """Whether the run was made on another board, which asked the same."""
        return self.run.board_identity not in (None, self.board.identity)

    @functools.cached_property
    def absent_rows(self) -> int:
        """How many of the board's scored outputs a predictions file lacks for this run."""
        if not (self.run.imported or self.run.absent_as_miss):
            return 0
        everything = self.scorer.everything
        return count_outputs(everything) - count_outputs(asked_of(self.run.standing, everything))

    def records_of(self, part: Asked) -> list[Record]:
        return [record for record in self.records if record.scenario_id in part]

    def contamination(self, part: Asked) -> Contamination | None:
        return contamination_of(self.records_of(part), self.households(part))


@attrs.frozen(kw_only=True, eq=False)
class Baseline(Graded):
    """The same model's answers without tools, of which `asked` is what the run was asked too.

    `run` is None, and there are no `records`, where they are the board's frozen answers.
    """

    run: Run | None = None
    records: tuple[Record, ...] = attrs.field(default=(), repr=False)


def frozen_baseline(own: GradedRun) -> Baseline | None:
    """The board's frozen answers of the run's model, if they share anything of weight with it."""
    # A predictions file is often the board's own, and would be set against itself.
    if own.run.imported:
        return None
    frozen = frozen_answers(own.run.model, own.scorer)
    both = own.asked if own.run.absent_as_miss else asked_of_all(own.asked, frozen.asked)
    is_shared = frozen.answers and own.households(both)
    return Baseline(own.scorer, frozen.answers, both) if is_shared else None


def run_as_baseline(own: GradedRun, source: RunOrPath) -> Baseline:
    run, other = own.run, run_on(own.board, source)
    if (other.path.resolve(), other.label) == (run.path.resolve(), run.label):
        raise RunError(f"{other.path} cannot be its own baseline.")
    if (other.model, other.arm) != (run.model, "none"):
        raise RunError(
            f"A baseline is a run of {run.model} with --arm none, and {other.path} holds "
            f"{other.label}. To put other runs side by side, use `pilot compare`."
        )
    both = own.asked if run.absent_as_miss else asked_of(other.standing, own.asked)
    if not (other.answers and own.households(both)):
        raise RunError(f"{other.path} and {run.path} share no scored household.")
    records = tuple(record for record in other.standing if record.scenario_id in own.asked)
    return Baseline(own.scorer, other.answers, both, run=other, records=records)


def frozen_answers(model: str, scorer: Scorer) -> Graded:
    """What a board keeps of a model's answers without tools. `asked` has excluded outputs too."""
    board = scorer.board
    answers = board.predictions(model) if hasattr(board, "predictions") else {}
    errors = board.prediction_errors(model) if hasattr(board, "prediction_errors") else {}
    asked = {id: frozenset(own) - _never_replied(errors.get(id, {})) for id, own in answers.items()}
    return Graded(scorer, answers, asked)


def _never_replied(errors: Mapping[str, str]) -> set[str]:
    return {key for key, error in errors.items() if status_of_blank(error) not in STANDING}
