import subprocess
import sys

import pytest

PROGRAM = """
import diagnose
import engine_bridge
from diagnose import _protocols

def fits(calculator: engine_bridge.Calculator, household: engine_bridge.Household) -> None:
    a: diagnose.Household = household
    b: diagnose.Evaluator = calculator
    c: _protocols.Tracing = calculator
    d: _protocols.Describing = calculator
    e: _protocols.Normalizing = calculator
    reviewing: _protocols.Reviewing = calculator
    doubting: _protocols.Doubting = calculator
    deriving: _protocols.Deriving = calculator
    # If the imports went untyped, this ignore would be unused, and that is an error.
    f: diagnose.Evaluator = household  # type: ignore[assignment]
"""


@pytest.mark.slow
def test_the_bridge_satisfies_the_protocols(tmp_path):
    """mypy accepts the bridge's objects wherever diagnosis asks for its own protocols."""
    command = [sys.executable, "-m", "mypy", "--strict", "-c", PROGRAM]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout + checked.stderr
