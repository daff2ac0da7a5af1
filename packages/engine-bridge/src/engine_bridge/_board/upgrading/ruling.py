"""Writing a new board that holds rulings."""

import os
from pathlib import Path

from engine_bridge._board.board import Board, read_board
from engine_bridge._board.importing.copying import portable_files
from engine_bridge._board.rulings.trial import Rulings, try_rulings
from engine_bridge._board.storage.writing import require_room
from engine_bridge._board.upgrading.succession import Upgrade, write_successor
from engine_bridge._calculator import Calculator


def rule_board(
    board: Board | str | os.PathLike[str],
    rulings: Rulings,
    path: str | os.PathLike[str],
    *,
    reform: str | None = None,
    cache: bool = True,
) -> Upgrade:
    """Write the board with these rulings decided into the new or empty folder `path`.

    It keeps the rulings that the board already holds, unless one of these has the same name.
    `BoardError` is as for `try_rulings`. If anything fails, nothing is written.
    """
    require_room(Path(path))
    parent = board if isinstance(board, Board) else read_board(board, cache=cache)
    with Calculator.for_board(parent, reform=reform, cache=cache) as calculator:
        tried = try_rulings(parent, rulings, calculator, decided=True)
        return write_successor(
            parent,
            Path(path),
            portable_files(parent),
            tried.as_decided(),
            calculator,
            origin="ruled",
            moves=tried.moves,
        )
