"""The engine as the source of a report's diagnoses."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from diagnose import DiagnosisSummary, Reader, ScoredRun, current_diagnoses, write_diagnoses
from diagnose.report import Diagnoser
from engine_bridge import Board
from pilot._boards import open_calculator
from pilot._folders.directory import RunDirectory


@contextmanager
def engine_diagnoser(
    board: Board,
    *,
    reform: str | None = None,
    no_cache: bool = False,
    readers: Sequence[Reader] = (),
) -> Iterator[Diagnoser]:
    """Give runs' current diagnoses, on one engine that loads only for a stale one."""
    with open_calculator(board, reform=reform, no_cache=no_cache) as calculator:

        def diagnose(runs: Sequence[ScoredRun]) -> Sequence[DiagnosisSummary]:
            for run in runs:
                RunDirectory(run.run.path).reform(reform)
            if no_cache:
                made = write_diagnoses(runs, calculator, readers=readers)
                return [each.summary for each in made.runs]
            return current_diagnoses(runs, calculator, readers=readers)

        yield diagnose
