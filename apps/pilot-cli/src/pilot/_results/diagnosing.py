"""Where a report gets its runs' diagnoses: from the engine, or from the stored files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import attrs

from diagnose import (
    DiagnosisSummary,
    Reader,
    ScoredRun,
    current_diagnoses,
    read_diagnosis,
    write_diagnoses,
    write_diagnosis,
)
from diagnose.report import Diagnoser
from engine_bridge import Board
from pilot._boards import open_calculator
from pilot._run.directory import RunDirectory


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


def stored_diagnoser(runs: Sequence[ScoredRun]) -> Sequence[DiagnosisSummary]:
    """Take each run's diagnosis.json at its word, and write its tables again from it."""
    summaries = list(map(_stored, runs))
    for run, summary in zip(runs, summaries, strict=True):
        write_diagnosis(run.results_folder, summary, [run])
    return summaries


def _stored(run: ScoredRun) -> DiagnosisSummary:
    """A household that this release has reopened is no longer scored, whatever was said of it."""
    summary = read_diagnosis(run.results_folder / "diagnosis.json")
    kept = tuple(each for each in summary.diagnoses if each.scenario_id not in run.run.reopened)
    if len(kept) == len(summary.diagnoses):
        return summary
    # The causes and the suspects were worked out over all the households.
    return attrs.evolve(summary, diagnoses=kept, causes=(), suspects=())
