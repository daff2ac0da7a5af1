"""From the folders on a command line to the scored runs that they hold."""

from collections.abc import Sequence
from pathlib import Path

from diagnose import (
    ModelScores,
    ScoredRun,
    import_predictions,
    imported_runs,
    score_models,
    score_run,
)
from engine_bridge import Board
from pilot._boards import open_board
from pilot._errors import UsageError
from pilot._run.directory import RunDirectory
from pilot._run.opening import open_run


def open_scored(
    directory: RunDirectory,
    board: Board,
    *,
    baseline: Path | None = None,
    complete_only: bool = False,
    absent_as_miss: bool = False,
) -> ScoredRun:
    return score_run(
        open_run(directory),
        board,
        baseline=open_run(RunDirectory(baseline)) if baseline else None,
        complete_only=complete_only,
        absent_as_miss=absent_as_miss,
    )


def open_models(
    folder: Path,
    board: str | None,
    predictions: Path | None = None,
    models: Sequence[str] | None = None,
    *,
    complete_only: bool = False,
    absent_as_miss: bool = False,
) -> ModelScores | None:
    """The scored models of a folder of predictions, after any import. None for another folder."""
    rules = {"complete_only": complete_only, "absent_as_miss": absent_as_miss}
    if predictions:
        if board is None:
            raise UsageError("--predictions needs --board, the board that was answered.")
        opened = open_board(board)
        names = [name.strip() for given in models or () for name in given.split(",")]
        wanted = list(filter(None, names)) or None
        runs = import_predictions(predictions, opened, folder, models=wanted)
        return score_models(runs, opened, **rules)
    if models:
        raise UsageError("--model chooses among the models of --predictions.")
    if (folder / "study.json").exists():
        raise UsageError(
            f"{folder} is a study. Use `pilot study report`, or give one of its cells."
        )
    if places := imported_runs(folder):
        return score_models(places, common_board(list(map(RunDirectory, places)), board), **rules)
    return None


def common_board(directories: Sequence[RunDirectory], given: str | None) -> Board:
    """The given board, or else the runs' own: the newest, where one was upgraded from another."""
    on = {manifest.board.identity: each for each in directories if (manifest := each.manifest())}
    if len(on) < 2:
        return next(iter(on.values()), directories[0]).board(given)
    for board in [open_board(given)] if given else (each.board() for each in on.values()):
        if all(identity == board.identity or board.ancestor(identity) for identity in on):
            return board
    (ours, first), (theirs, second), *_ = on.items()
    raise UsageError(
        f"{first.path} and {second.path} were run on different boards "
        f"({ours[:12]} and {theirs[:12]}), so their scores do not compare."
    )
