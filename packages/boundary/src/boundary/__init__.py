"""Matched-pair action experiments, with evidence that anyone can verify."""

from boundary._errors import BoundaryError, RunIncomplete, VerificationFailed
from boundary._figures.plots import plot, plot_sweep
from boundary._protocols.cliffs import Cliff, cliff_protocol
from boundary._protocols.protocol import Protocol
from boundary._protocols.reference import reference_protocol
from boundary._protocols.sweep import sweep_protocol
from boundary._protocols.toml_file import read_protocol
from boundary._results.comparison import BoundaryComparison, ComparedRun, compare
from boundary._results.summary import PairGroup, Summary, SweepCurve
from boundary._run.runner import run_protocol
from boundary._verification import Verification, verify

__all__ = [
    "BoundaryComparison",
    "BoundaryError",
    "Cliff",
    "ComparedRun",
    "PairGroup",
    "Protocol",
    "RunIncomplete",
    "Summary",
    "SweepCurve",
    "Verification",
    "VerificationFailed",
    "cliff_protocol",
    "compare",
    "plot",
    "plot_sweep",
    "read_protocol",
    "reference_protocol",
    "run_protocol",
    "sweep_protocol",
    "verify",
]
