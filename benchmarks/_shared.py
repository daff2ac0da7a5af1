"""What the benchmarks have in common."""

import os
import platform
from contextlib import suppress
from pathlib import Path


def real_board() -> Path:
    """PolicyBench's board: in `PILOT_SHARED`, or else in `../shared` beside the project."""
    shared = os.environ.get("PILOT_SHARED") or Path(__file__).resolve().parents[2] / "shared"
    board = Path(shared) / "board"
    if not board.is_dir():
        raise SystemExit(f"The real board is not in {shared}; set PILOT_SHARED.")
    return board


def megabytes_of(process: int) -> float:
    """The proportional set size of the process and all its descendants, on Linux."""
    total = 0.0
    with suppress(OSError, IndexError):
        rollup = Path(f"/proc/{process}/smaps_rollup").read_text()
        total += int(rollup.split("\nPss:")[1].split()[0]) / 1024
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            total += sum(megabytes_of(int(child)) for child in children.read_text().split())
    return total


def cpu_seconds_by_process(process: int) -> dict[int, float]:
    """What the process and each of its descendants has used so far, on Linux."""
    found = {}
    with suppress(OSError):
        fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        found[process] = sum(map(int, fields[11:13])) / os.sysconf("SC_CLK_TCK")
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in children.read_text().split():
                found |= cpu_seconds_by_process(int(child))
    return found


def machine() -> str:
    return (
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, "
        f"Python {platform.python_version()}"
    )
