"""Where a report gets its runs' diagnoses: from the engine, or from the stored files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from diagnose import (
    DiagnosisSummary,
    Reader,
    ScoredRun,
    current_diagnoses,
    read_diagnosis,
    write_diagnoses,
    write_diagnosis,
)
from engine_bridge import Board
from pilot._boards import open_calculator
from pilot._run.directory import RunDirectory

Diagnoser = Callable[[Sequence[ScoredRun]], Sequence[DiagnosisSummary]]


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
                return [
                    each.summary for each in write_diagnoses(runs, calculator, readers=readers).runs
                ]
            return current_diagnoses(runs, calculator, readers=readers)

        yield diagnose


def stored_diagnoser(runs: Sequence[ScoredRun]) -> Sequence[DiagnosisSummary]:
    """Take each run's diagnosis.json at its word, and write its tables again from it."""
    summaries = [read_diagnosis(run.results_folder / "diagnosis.json") for run in runs]
    for run, summary in zip(runs, summaries, strict=True):
        write_diagnosis(run.results_folder, summary, [run])
    return summaries
