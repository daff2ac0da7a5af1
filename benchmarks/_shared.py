"""What the benchmarks have in common."""

import os
import platform
from pathlib import Path


def real_board() -> Path:
    """PolicyBench's board: in `PILOT_SHARED`, or else in `../shared` beside the project."""
    shared = os.environ.get("PILOT_SHARED") or Path(__file__).resolve().parents[2] / "shared"
    board = Path(shared) / "board"
    if not board.is_dir():
        raise SystemExit(f"The real board is not in {shared}; set PILOT_SHARED.")
    return board


def machine() -> str:
    return (
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, "
        f"Python {platform.python_version()}"
    )
