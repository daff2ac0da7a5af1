"""Matched-pair action experiments, with evidence that anyone can verify."""

from boundary._comparison import BoundaryComparison, ComparedRun, RunDifference, compare
from boundary._errors import BoundaryError, RunIncomplete, VerificationFailed
from boundary._evidence.beside import check_new_file, check_outside
from boundary._presentation.charts import PlainChart, PlainPoint, chart
from boundary._presentation.screens import screen
from boundary._presentation.sentences import headline
from boundary._presentation.tables import PlainTable, details, table
from boundary._protocols.cliffs import Cliff, cliff_protocol
from boundary._protocols.protocol import Protocol
from boundary._protocols.reference import reference_protocol
from boundary._protocols.sweep import sweep_protocol
from boundary._protocols.toml_file import read_protocol
from boundary._results.summary import CallCount, PairGroup, Summary, SweepCurve
from boundary._run.runner import run_protocol
from boundary._verification import Verification, verify

__all__ = [
    "BoundaryComparison",
    "BoundaryError",
    "CallCount",
    "Cliff",
    "ComparedRun",
    "PairGroup",
    "PlainChart",
    "PlainPoint",
    "PlainTable",
    "Protocol",
    "RunDifference",
    "RunIncomplete",
    "Summary",
    "SweepCurve",
    "Verification",
    "VerificationFailed",
    "chart",
    "check_new_file",
    "check_outside",
    "cliff_protocol",
    "compare",
    "details",
    "headline",
    "read_protocol",
    "reference_protocol",
    "run_protocol",
    "screen",
    "sweep_protocol",
    "table",
    "verify",
]
