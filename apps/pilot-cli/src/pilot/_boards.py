"""From the `--board`, `--reform` and `--no-cache` flags to the bridge's objects."""

import atexit
import shutil
import tempfile
from pathlib import Path

from engine_bridge import Board, Calculator, read_board, write_sample_board
from pilot._screens.terminal import warn

SAMPLE = "sample"


def open_board(name_or_path: str | Path, *, cache: bool = True) -> Board:
    """A board's folder, or the sample with the references of the installed engine."""
    if name_or_path != SAMPLE:
        board = read_board(Path(name_or_path))
        for warning in board.warnings:
            warn(f"warning: {warning}")
        return board
    scratch = Path(tempfile.mkdtemp(prefix="pilot-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    write_sample_board(scratch / SAMPLE, cache=cache)
    return read_board(scratch / SAMPLE)


def open_calculator(
    board: Board | None, *, reform: str | None = None, no_cache: bool = False
) -> Calculator:
    if board is None:
        return Calculator(reform=reform, cache=not no_cache)
    return Calculator.for_board(board, reform=reform, cache=not no_cache)
