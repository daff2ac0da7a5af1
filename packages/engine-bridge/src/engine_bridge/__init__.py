"""PolicyEngine as a fast calculator, and boards of households."""

from engine_bridge._board.board import Board, read_board
from engine_bridge._board.generating import generate_board
from engine_bridge._board.households import Household
from engine_bridge._board.importing import import_board
from engine_bridge._board.oracle import Reproduction, reproduce
from engine_bridge._board.outputs import Output
from engine_bridge._board.prompts import Prompt
from engine_bridge._board.sample import write_sample_board
from engine_bridge._calculator import Calculator
from engine_bridge._cliffs.cliff import Cliff
from engine_bridge._cliffs.search import find_cliffs
from engine_bridge._errors import ArgumentsError, BoardError, BridgeError, EngineError, Problem
from engine_bridge._evaluation import Evaluation, NormalCall
from engine_bridge._guide.guide import Guide
from engine_bridge._variables import VariableInfo

__all__ = [
    "ArgumentsError",
    "Board",
    "BoardError",
    "BridgeError",
    "Calculator",
    "Cliff",
    "EngineError",
    "Evaluation",
    "Guide",
    "Household",
    "NormalCall",
    "Output",
    "Problem",
    "Prompt",
    "Reproduction",
    "VariableInfo",
    "find_cliffs",
    "generate_board",
    "import_board",
    "read_board",
    "reproduce",
    "write_sample_board",
]
