import os
from pathlib import Path

import pytest

PROJECT_ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session")
def shared():
    """The folder with PolicyBench's real board and cases, which is not part of the project."""
    folder = Path(os.environ.get("PILOT_SHARED") or PROJECT_ROOT.parent / "shared")
    if not (folder / "cases").is_dir():
        reason = f"PolicyBench's data is not in {folder}; set PILOT_SHARED"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    return folder
