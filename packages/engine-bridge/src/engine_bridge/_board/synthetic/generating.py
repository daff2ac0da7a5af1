"""A fresh board, which no model can have memorised."""

import os
from pathlib import Path

from engine_bridge._board.board import Board, read_board
from engine_bridge._board.storage.files import MAX_HOUSEHOLDS
from engine_bridge._board.storage.writing import require_room, write_files
from engine_bridge._board.synthetic.contents import YEAR, board_files, with_references
from engine_bridge._board.synthetic.drawing import synthesize
from engine_bridge._board.synthetic.fairness import undetermined
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError, EngineError


def generate_board(
    path: str | os.PathLike[str], *, households: int, seed: int, cache: bool = True
) -> Board:
    """Write a board of synthetic households into a new or empty folder.

    Its references come from the installed engine. The same seed and engine give the same bytes.
    The households are plausible, but not representative of the population.
    """
    if not 1 <= households <= MAX_HOUSEHOLDS:
        raise BoardError(f"A board has 1 to {MAX_HOUSEHOLDS:,} households, not {households:,}")
    require_room(Path(path))
    with Calculator(year=YEAR, cache=cache) as calculator:
        contents = generated_files(households, seed, calculator)
    write_files(Path(path), contents)
    return read_board(path)


def generated_files(count: int, seed: int, calculator: Calculator) -> dict[str, bytes]:
    county = calculator.variable("county")
    if county is None or not county.allowed_values:
        raise EngineError(f"policyengine-us {calculator.engine_version} lists no counties")
    scenarios = synthesize(count, seed, YEAR, county.allowed_values)
    households = with_references(scenarios, calculator)
    return board_files(
        scenarios,
        households,
        undetermined(households, calculator),
        engine_version=calculator.engine_version,
        about={"origin": "generated", "seed": seed, "households": count},
    )
