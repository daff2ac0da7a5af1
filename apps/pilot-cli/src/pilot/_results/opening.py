"""From the folders on a command line to the scored runs that they hold."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from contracts import read_answers
from diagnose import (
    ModelScores,
    Run,
    ScoredRun,
    ScoringOptions,
    StoredBoard,
    import_predictions,
    imported_runs,
    score_models,
    score_run,
)
from pilot._boards import open_any_board, open_board_to_score
from pilot._errors import UsageError
from pilot._run.directory import RunDirectory, descends_from
from pilot._run.opening import open_run


def open_scored(
    directory: RunDirectory,
    board: StoredBoard,
    *,
    baseline: Path | None = None,
    complete_only: bool = False,
    absent_as_miss: bool = False,
    **scoring: Unpack[ScoringOptions],
) -> ScoredRun:
    return score_run(
        open_run(directory),
        board,
        baseline=open_run(RunDirectory(baseline)) if baseline else None,
        complete_only=complete_only,
        absent_as_miss=absent_as_miss,
        **scoring,
    )


def open_models(
    folder: Path,
    board: str | None,
    predictions: Path | None = None,
    models: Sequence[str] | None = None,
    *,
    complete_only: bool = False,
    absent_as_miss: bool = False,
    any_country: bool = False,
    **scoring: Unpack[ScoringOptions],
) -> ModelScores | None:
    """The scored models of a folder of predictions, after any import. None for another folder."""
    runs: Sequence[Run | Path]
    if predictions:
        if board is None:
            raise UsageError("--predictions needs --board, the board that was answered.")
        opened = open_any_board(board) if any_country else open_board_to_score(board)
        names = [name.strip() for given in models or () for name in given.split(",")]
        wanted = list(filter(None, names)) or None
        runs = import_predictions(
            predictions, opened, folder, models=wanted, read_answers=read_answers
        )
    elif models:
        raise UsageError("--model chooses among the models of --predictions.")
    elif (folder / "study.json").exists():
        raise UsageError(
            f"{folder} is a study. Use `pilot study report`, or give one of its cells."
        )
    elif places := imported_runs(folder):
        runs, first = places, RunDirectory(places[0])
        opened = first.any_board(board) if any_country else first.board(board)
    else:
        return None
    return score_models(
        runs, opened, complete_only=complete_only, absent_as_miss=absent_as_miss, **scoring
    )


def common_board(directories: Sequence[RunDirectory], given: str | None) -> StoredBoard:
    """The given board, or else the runs' own: the newest, where one was upgraded from another."""
    on = {manifest.board.identity: each for each in directories if (manifest := each.manifest())}
    if given or len(on) < 2:
        return next(iter(on.values()), directories[0]).any_board(given)
    for board in (each.any_board() for each in on.values()):
        if all(descends_from(board, identity) for identity in on):
            return board
    (ours, first), (theirs, second), *_ = on.items()
    raise UsageError(
        f"{first.path} and {second.path} were run on different boards ({ours[:12]} and "
        f"{theirs[:12]}). If those ask the same prompts, choose one to score on with --board."
    )
