"""Matched-pair action experiments, with evidence that anyone can verify."""

from boundary._cliffs import Cliff, cliff_protocol
from boundary._errors import BoundaryError, RunIncomplete
from boundary._plot import plot_sweep
from boundary._protocol import Protocol
from boundary._protocol_file import read_protocol
from boundary._reference import reference_protocol
from boundary._runner import run_protocol
from boundary._summary import Summary
from boundary._sweep import sweep_protocol
from boundary._verification import Verification, verify

__all__ = [
    "BoundaryError",
    "Cliff",
    "Protocol",
    "RunIncomplete",
    "Summary",
    "Verification",
    "cliff_protocol",
    "plot_sweep",
    "read_protocol",
    "reference_protocol",
    "run_protocol",
    "sweep_protocol",
    "verify",
]
