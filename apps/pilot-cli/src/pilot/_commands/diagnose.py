import sys
from pathlib import Path
from typing import cast

from rich.console import Console
from rich.progress import Progress

from diagnose import (
    joint_results_folder,
    last_baseline,
    read_readings,
    write_diagnoses,
    write_diagnosis,
)
from diagnose.report import diagnosis_screen
from engine_bridge import Board
from pilot._boards import open_calculator
from pilot._commands.readers import open_readers, show_readers
from pilot._errors import FAULT_FOUND, UsageError
from pilot._options import (
    AsJson,
    BoardOption,
    Models,
    NoCache,
    NoReaderBudget,
    OutDir,
    Predictions,
    ReaderBudget,
    ReaderOption,
    ReformOption,
)
from pilot._results.opening import open_models, open_scored
from pilot._run.directory import RunDirectory
from pilot._screens.results import warn_of_records
from pilot._screens.terminal import print_json, say, warn, width


def diagnose(
    out_dir: OutDir,
    *,
    board: BoardOption = None,
    baseline: Path | None = None,
    predictions: Predictions = None,
    models: Models = None,
    readings: Path | None = None,
    reader: ReaderOption = None,
    budget_usd: ReaderBudget = None,
    no_budget: NoReaderBudget = False,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Explain every miss of a run or a predictions file, and rank their causes.

    Parameters
    ----------
    baseline
        A run of the same model with `--arm none`, for the arm1 columns. By default, the one that
        the run was last scored with, or else the board's predictions.csv.
    readings
        A file of anyone's readings, in the layout of readings.jsonl, for the engine to check.
    """
    if baseline and predictions:
        raise UsageError("--baseline goes with a run. To set models side by side: `pilot compare`.")
    readers = open_readers(reader, out_dir, budget_usd, no_budget=no_budget)
    if together := open_models(out_dir, board, predictions, models):
        runs = list(together.runs)
        folder = joint_results_folder(out_dir, runs)
    else:
        directory = RunDirectory(out_dir)
        opened, reform = directory.board(board), directory.reform(reform)
        baseline = baseline or last_baseline(directory.path, opened)
        runs = [open_scored(directory, opened, baseline=baseline)]
        folder = runs[0].results_folder
    given = readings and read_readings(readings, model=runs[0].label * (len(runs) == 1))
    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    engine = open_calculator(cast(Board, runs[0].board), reform=reform, no_cache=no_cache)
    with engine as calculator, bar:
        task = bar.add_task("Diagnosing households", total=None)
        diagnosis = write_diagnoses(
            runs,
            calculator,
            progress=lambda done, of: bar.update(task, completed=done, total=of),
            readings=given.readings if given else (),
            readers=readers,
        ).summary
    if together:
        write_diagnosis(folder, diagnosis, runs)
    if as_json:
        print_json(diagnosis.as_json())
    else:
        say(diagnosis_screen(diagnosis, width(), board_households=len(runs[0].board.households)))
        say(f"Wrote diagnosis.json, misses.csv, parts.csv and their evidence in {folder}")
    refusals = given.refusals(diagnosis.readings) if given else []
    for refusal in refusals:
        warn(f"refused: {readings}, {refusal}")
    edited = [message for run in runs for message in run.edited]
    status = warn_of_records(diagnosis.damaged, edited, diagnosis.undiagnosed)
    unread = show_readers(readers)
    return FAULT_FOUND if refusals else status or unread
