"""PolicyEngine as a fast calculator, and boards of households."""

from engine_bridge._board.board import Board, read_board
from engine_bridge._board.households import Household
from engine_bridge._board.outputs import Output
from engine_bridge._board.prompts import Prompt
from engine_bridge._errors import BoardError, BridgeError, EngineError

__all__ = [
    "Board",
    "BoardError",
    "BridgeError",
    "EngineError",
    "Household",
    "Output",
    "Prompt",
    "read_board",
]
