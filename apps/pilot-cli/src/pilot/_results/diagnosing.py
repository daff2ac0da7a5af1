"""Diagnose runs, and keep the results in their directories."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import attrs
from rich.console import Console
from rich.progress import Progress

from diagnose import DiagnosisSummary, ScoredRun, diagnose_runs, diagnosis_tables, read_diagnosis
from engine_bridge import Board, Calculator
from pilot._boards import open_calculator
from pilot._files import write_json, write_text
from pilot._results.opening import results_folder, warn_of_records
from pilot._results.scoring import require_outside_boards, write_table
from pilot._run.directory import RunDirectory

_FILE = "diagnosis.json"

Diagnoser = Callable[[Sequence[ScoredRun]], Sequence[DiagnosisSummary]]


@contextmanager
def engine_diagnoser(
    board: Board, *, reform: str | None = None, no_cache: bool = False
) -> Iterator[Diagnoser]:
    """Gives runs' current diagnoses, on one engine that loads only for a stale one."""
    with open_calculator(board, reform=reform, no_cache=no_cache) as calculator:

        def diagnose(runs: Sequence[ScoredRun]) -> Sequence[DiagnosisSummary]:
            for run in runs:
                RunDirectory(run.run.path).reform(reform)
            if no_cache:
                write_diagnoses(runs, calculator)
            return current_diagnoses(runs, calculator)

        yield diagnose


def stored_diagnoser(runs: Sequence[ScoredRun]) -> Sequence[DiagnosisSummary]:
    """Takes each run's diagnosis.json at its word, and writes its tables again from it."""
    summaries = [read_diagnosis(_path(run)) for run in runs]
    for run, summary in zip(runs, summaries, strict=True):
        _write(results_folder(run), summary, [run])
    return summaries


def write_diagnoses(
    runs: Sequence[ScoredRun], calculator: Calculator, together: Path | None = None
) -> DiagnosisSummary:
    """Each run's files in its own directory, and those of all the runs in `together`."""
    for run in runs:
        require_outside_boards(results_folder(run) / _FILE)
    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with bar:
        task = bar.add_task("Diagnosing households", total=None)
        found = diagnose_runs(
            runs, calculator, progress=lambda done, of: bar.update(task, completed=done, total=of)
        )
    for each in found.runs:
        _write(results_folder(each.scored), each.summary, [each.scored])
    if together:
        _write(together, found.summary, runs)
    return found.summary


def current_diagnoses(runs: Sequence[ScoredRun], calculator: Calculator) -> list[DiagnosisSummary]:
    """Each run's stored diagnosis, made again if its records, board, engine or reform changed."""
    stored = [_stored(run) for run in runs]
    stale = [
        run
        for run, summary in zip(runs, stored, strict=True)
        if not (summary and summary.holds_for(run, calculator))
    ]
    if stale:
        write_diagnoses(stale, calculator)
    return [
        summary
        if summary and not any(run is each for each in stale)
        else read_diagnosis(_path(run))
        for run, summary in zip(runs, stored, strict=True)
    ]


def warn_of_gaps(diagnosis: DiagnosisSummary, edited: Sequence[str] = ()) -> int:
    """Name each household that was not diagnosed, and return the exit status."""
    return warn_of_records(diagnosis.damaged, edited, diagnosis.undiagnosed)


def _path(run: ScoredRun) -> Path:
    return results_folder(run) / _FILE


def _stored(run: ScoredRun) -> DiagnosisSummary | None:
    return read_diagnosis(_path(run)) if _path(run).exists() else None


def _write(folder: Path, summary: DiagnosisSummary, runs: Sequence[ScoredRun]) -> None:
    for name, (columns, rows) in diagnosis_tables(summary, runs).items():
        write_table(folder / name, columns, rows, simulated=summary.simulated)
    witnesses = (json.dumps(miss.witness) + "\n" for miss in summary.misses if miss.witness)
    write_text(folder / "witnesses.jsonl", "".join(witnesses))
    write_json(folder / _FILE, attrs.asdict(summary))
