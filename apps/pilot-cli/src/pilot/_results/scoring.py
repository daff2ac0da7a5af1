"""From a command's folder and flags to its scored run, or to its scored imported models."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from contracts import read_answers
from diagnose import (
    ModelScores,
    ScoredRun,
    import_predictions,
    imported_runs,
    last_baseline,
    score_models,
    score_run,
)
from pilot._boards import open_any_board, open_board_to_score
from pilot._errors import UsageError
from pilot._folders.directory import STUDY_FILE, RunDirectory
from pilot._folders.folder import open_run


def score_folder(
    folder: Path,
    board: str | None,
    baseline: Path | None,
    *,
    to_diagnose: bool,
    predictions: Path | None = None,
    models: Sequence[str] | None = None,
    **rules: Any,
) -> ScoredRun | ModelScores:
    """Score what the folder holds, after importing any `predictions`, by the `rules` of scoring.

    What is scored `to_diagnose` needs a board of the engine's, and keeps its last baseline.
    """
    opener = open_board_to_score if to_diagnose else open_any_board
    if predictions:
        if baseline:
            advice = "To set models side by side: `pilot compare`."
            raise UsageError(f"--baseline goes with a run. {advice}")
        if board is None:
            raise UsageError("--predictions needs --board, the board that was answered.")
        opened = opener(board)
        names = [name.strip() for given in models or () for name in given.split(",")]
        wanted = list(filter(None, names)) or None
        runs = import_predictions(
            predictions, opened, folder, models=wanted, read_answers=read_answers
        )
        return score_models(runs, opened, **rules)
    if models:
        raise UsageError("--model chooses among the models of --predictions.")
    if (folder / STUDY_FILE).exists():
        advice = "Use `pilot study report`, or give one of its cells."
        raise UsageError(f"{folder} is a study. {advice}")
    if places := imported_runs(folder):
        return score_models(places, RunDirectory(places[0]).open_board(board, opener), **rules)
    directory = RunDirectory(folder)
    opened = directory.open_board(board, opener)
    if to_diagnose:
        baseline = baseline or last_baseline(folder, opened)
    run = open_run(directory)
    return score_run(run, opened, baseline=baseline and open_run(RunDirectory(baseline)), **rules)
