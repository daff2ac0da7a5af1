"""From the `--board`, `--reform` and `--no-cache` flags to the bridge's objects."""

import logging
from pathlib import Path

import diagnose
from engine_bridge import Board, Calculator, OtherCountryError, read_board, sample_board
from pilot._errors import UsageError

SAMPLE = "sample"

# The command line shows this log. In Python it is silent, and `Board.warnings` has the same.
_log = logging.getLogger("engine_bridge.board")
_log.addHandler(logging.NullHandler())


def open_board(name_or_path: str | Path, *, cache: bool = True, law: Path | None = None) -> Board:
    """A board's folder, or the sample with the references of the installed engine.

    `law` is the file of a change of law for the sample.
    """
    if name_or_path == SAMPLE:
        return sample_board(law=law, cache=cache)
    if law:
        raise UsageError("A board's folder holds its own law: see `pilot board new --law`.")
    board = read_board(Path(name_or_path), cache=cache)
    for warning in board.warnings:
        _log.warning(warning)
    return board


def open_board_to_score(name_or_path: str | Path) -> Board:
    """An earlier release could upgrade a board to a law that its prompts do not state."""
    board = open_board(name_or_path)
    board.require_scorable()
    return board


def open_any_board(name_or_path: str | Path) -> diagnose.StoredBoard:
    """A board of any country, for the commands that need no engine."""
    try:
        return open_board_to_score(name_or_path)
    except OtherCountryError:
        return diagnose.read_board(name_or_path)


def open_calculator(
    board: Board | None, *, reform: str | None = None, no_cache: bool = False
) -> Calculator:
    if board is None:
        return Calculator(reform=reform, cache=not no_cache)
    return Calculator.for_board(board, reform=reform, cache=not no_cache)
