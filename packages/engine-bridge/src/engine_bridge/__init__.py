"""PolicyEngine as a fast calculator, and boards of households."""

from engine_bridge._board.audit.audit import Audit, Question, audit_board
from engine_bridge._board.audit.files import question_rows, write_audit
from engine_bridge._board.board import Board
from engine_bridge._board.building.build import BuiltBoard, OpenQuestion, build_board
from engine_bridge._board.cliffs.cliff import EligibilityCliff
from engine_bridge._board.cliffs.search import find_cliffs
from engine_bridge._board.derivation import DerivedReference, derive_reference, derive_references
from engine_bridge._board.households import Household, Ruled
from engine_bridge._board.importing.copying import import_board
from engine_bridge._board.law.file import read_law
from engine_bridge._board.law.unstated import require_stated_law
from engine_bridge._board.opening import read_board
from engine_bridge._board.oracle import Drift, Reproduction, measure_drift, reproduce
from engine_bridge._board.outputs import Output
from engine_bridge._board.prompts import render_facts
from engine_bridge._board.reading.prompts import Prompt, read_prompt_file
from engine_bridge._board.reading.provenance import Ancestor
from engine_bridge._board.reading.rulings import Ruling, read_rulings
from engine_bridge._board.rulings.trial import TriedRulings, try_rulings
from engine_bridge._board.storage.writing import require_room
from engine_bridge._board.synthetic.generating import generate_board
from engine_bridge._board.synthetic.sample import sample_board, write_sample_board
from engine_bridge._board.upgrading.succession import Change, Upgrade, rule_board
from engine_bridge._board.upgrading.upgrade import upgrade_board
from engine_bridge._calculator import Calculator
from engine_bridge._calls.arguments import read_calls
from engine_bridge._calls.call import Evaluation, NormalCall
from engine_bridge._calls.change_of_law import ChangeOfLaw, ParameterChange
from engine_bridge._calls.variables import VariableInfo
from engine_bridge._derivations.derivation import Derivation
from engine_bridge._derivations.lines import Line
from engine_bridge._derivations.steps import Parameter, Step, Threshold
from engine_bridge._doubts.finding import Doubt
from engine_bridge._errors import (
    ArgumentsError,
    BoardError,
    BridgeError,
    EngineError,
    OtherCountryError,
    Problem,
)
from engine_bridge._guide.guide import Guide
from engine_bridge._guide.old_law import OldLaw
from engine_bridge._mcp import serve_mcp

__all__ = [
    "Ancestor",
    "ArgumentsError",
    "Audit",
    "Board",
    "BoardError",
    "BridgeError",
    "BuiltBoard",
    "Calculator",
    "Change",
    "ChangeOfLaw",
    "Derivation",
    "DerivedReference",
    "Doubt",
    "Drift",
    "EligibilityCliff",
    "EngineError",
    "Evaluation",
    "Guide",
    "Household",
    "Line",
    "NormalCall",
    "OldLaw",
    "OpenQuestion",
    "OtherCountryError",
    "Output",
    "Parameter",
    "ParameterChange",
    "Problem",
    "Prompt",
    "Question",
    "Reproduction",
    "Ruled",
    "Ruling",
    "Step",
    "Threshold",
    "TriedRulings",
    "Upgrade",
    "VariableInfo",
    "audit_board",
    "build_board",
    "derive_reference",
    "derive_references",
    "find_cliffs",
    "generate_board",
    "import_board",
    "measure_drift",
    "question_rows",
    "read_board",
    "read_calls",
    "read_law",
    "read_prompt_file",
    "read_rulings",
    "render_facts",
    "reproduce",
    "require_room",
    "require_stated_law",
    "rule_board",
    "sample_board",
    "serve_mcp",
    "try_rulings",
    "upgrade_board",
    "write_audit",
    "write_sample_board",
]
