"""Times every command and each library's main calls, on two sizes of input, beside a release.

The method is in README.md, and the rows are in `speed_rows.py`. Every model is simulated.
"""

import argparse
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from _shared import cpu_seconds_of, machine, megabytes_of
from speed_rows import ROWS, Row

PROJECT = Path(__file__).resolve().parents[1]
BY_NAME = {row.name: row for row in ROWS}
LARGE = 10
# Noise and a cache's warming allow a cost to pass its input's growth by this much.
GROWTH_ALLOWED = 1.5
LEAST_SECONDS, LEAST_MEGABYTES, MOST_IMPORT_SECONDS = 0.1, 20, 1.0


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    import_seconds: float


class Failed(Exception):
    pass


class Side:
    """This checkout or a release, with the folder that each of its rows has left."""

    def __init__(self, python: Path, work: Path, environment: dict[str, str]) -> None:
        self.python, self.work, self.environment = python, work, environment

    def run(self, row: Row, scale: int) -> Cost:
        earlier = self._left_by(BY_NAME[row.after], scale) if row.after else None
        # Every row runs at one path, since a run's manifest names its board's.
        here = self.work / "here"
        shutil.rmtree(here, ignore_errors=True)
        if earlier:
            skipped = shutil.ignore_patterns("cache") if row.is_cold else None
            shutil.copytree(earlier, here, ignore=skipped)
        here.mkdir(parents=True, exist_ok=True)
        kind, *arguments = row.command.format(n=(row.size or 0) * scale).split()
        script = ["-m", "pilot"] if kind == "pilot" else [PROJECT / "benchmarks/speed_calls.py"]
        command = [self.python, "-X", "importtime", *script, *arguments]
        cost = measure(command, here, self.environment | {"PILOT_CACHE_DIR": str(here / "cache")})
        if any(other.after == row.name for other in ROWS):
            shutil.rmtree(self._folder(row, scale), ignore_errors=True)
            here.rename(self._folder(row, scale))
        return cost

    def _folder(self, row: Row, scale: int) -> Path:
        return self.work / f"{row.name} x{scale}"

    def _left_by(self, row: Row, scale: int) -> Path:
        if not self._folder(row, scale).is_dir():
            print(f"(preparing {self.work.name}: {row.name} x{scale})", file=sys.stderr)
            self.run(row, scale)
        return self._folder(row, scale)


def measure(command: list[str | Path], folder: Path, environment: dict[str, str]) -> Cost:
    peak, seen, ended = 0.0, 0.0, threading.Event()

    def watch_memory() -> None:
        nonlocal peak, seen
        while not ended.wait(0.5):
            peak = max(peak, megabytes_of(process.pid))
            seen = max(seen, cpu_seconds_of(process.pid))

    with tempfile.TemporaryFile("w+", errors="replace") as log:
        began = time.monotonic()
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = subprocess.Popen(command, cwd=folder, env=environment, **streams)
        threading.Thread(target=watch_memory, daemon=True).start()
        _, status, used = os.wait4(process.pid, 0)
        seconds, process.returncode = time.monotonic() - began, os.waitstatus_to_exitcode(status)
        ended.set()
        log.seek(0)
        said = log.read()
    if process.returncode:
        lines = [line for line in said.splitlines() if line and not line.startswith("import time")]
        raise Failed(f"exit status {process.returncode}: {' '.join(lines[-2:])[-200:]}")
    # The engine's workers are not waited for, so their time is not the command's own.
    cpu = max(seen, used.ru_utime + used.ru_stime)
    imports = sum(map(int, re.findall(r"import time: +(\d+) ", said))) / 1e6
    # Imports are timed by the clock, which on a busy machine runs on while the process waits.
    return Cost(seconds, cpu, max(peak, used.ru_maxrss / 1024), imports * min(1, cpu / seconds))


def flags(row: Row, costs: list[Cost]) -> list[str]:
    """What a row's costs, on the small input and perhaps the large, show to be wrong."""
    found = []
    imports = min(cost.import_seconds for cost in costs)
    is_command = "." not in row.name
    if is_command and not row.engine and imports > MOST_IMPORT_SECONDS:
        found.append(f"{imports:.1f} s of imports")
    if len(costs) == 2:
        # Imports do not grow, and would hide the growth of the rest.
        work = [max(LEAST_SECONDS, cost.cpu_seconds - cost.import_seconds) for cost in costs]
        memory = [max(LEAST_MEGABYTES, cost.megabytes) for cost in costs]
        for name, (small, large) in (("CPU time", work), ("memory", memory)):
            if large > small * LARGE * GROWTH_ALLOWED:
                found.append(f"{name} grows {large / small:.0f} times for {LARGE} times the input")
    return found


def build_release(commit: str, folder: Path) -> Path:
    """The commit's files, with an environment of their own."""
    if not (folder / "built").exists():
        git = subprocess.run(["git", "archive", commit], cwd=PROJECT, stdout=subprocess.PIPE)
        if git.returncode:
            raise SystemExit(f"--release {commit} is neither a folder nor a commit.")
        with tarfile.open(fileobj=io.BytesIO(git.stdout)) as files:
            files.extractall(folder, filter="data")
        own = {"VIRTUAL_ENV": "", "UV_PROJECT_ENVIRONMENT": str(folder / ".venv")}
        sync = ["uv", "sync", "--quiet", "--compile-bytecode", "--python", sys.executable]
        subprocess.run(sync, cwd=folder, env=os.environ | own, check=True)
        (folder / "built").touch()
    return folder


def time_row(row: Row, ours: Side, release: Side | None, times: int) -> list[str]:
    """Print a line for each size of input, and return the row's flags."""
    costs = []
    for scale in (times, times * LARGE) if row.size else (times,):
        start = f"{row.name:26}{row.size * scale if row.size else '':>6}"
        try:
            costs.append(cost := ours.run(row, scale))
        except Failed as failure:
            print(f"{start}  failed", flush=True)
            return [f"failed with {failure}"]
        line = f"{start}{_figures(cost)}{cost.import_seconds:8.2f}"
        try:
            if old := release and release.run(row, scale):
                line += f" |{_figures(old)}{old.seconds / cost.seconds:7.2f}"
                line += f"{old.cpu_seconds / cost.cpu_seconds:7.2f}"
        except Failed as failure:
            line += " |  not in the release" if row.is_new else f" |  failed with {failure}"
        print(line, flush=True)
    return flags(row, costs)


def _figures(cost: Cost) -> str:
    return f"{cost.seconds:8.2f}{cost.cpu_seconds:8.2f}{cost.megabytes:7.0f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", default=["*"], help="names of rows, or patterns such as 'boundary*'")
    add("--list", action="store_true", help="name the rows, and time nothing")
    add("--no-engine", action="store_true", help="only the rows that need no engine")
    add("--release", default="af0eb66", help="a commit, a checkout with its .venv, or 'none'")
    add("--times", type=int, default=1, help="make both inputs this many times as large")
    add("--work", type=Path, default=PROJECT / ".speed", help="where inputs are kept between runs")
    options = parser.parse_args()
    rows = [row for row in ROWS if row.is_timed and not (options.no_engine and row.engine)]
    if unknown := [name for name in options.rows if not any(fnmatch(r.name, name) for r in rows)]:
        parser.error(f"no row is named {unknown[0]!r}; --list names them")
    rows = [row for row in rows if any(fnmatch(row.name, name) for name in options.rows)]
    if options.list:
        print(*(f"{row.name:26}{row.command}" for row in rows), sep="\n")
        return 0

    work, release = options.work.resolve(), None
    ours = Side(Path(sys.executable), work / "checkout", dict(os.environ))
    if options.release != "none":
        source = Path(options.release).resolve()
        if not source.is_dir():
            source = build_release(options.release, work / f"source-{source.name}")
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        release = Side(source / ".venv/bin/python", work / f"release-{source.name}", environment)

    print(f"Simulated models; {machine()}; load {os.getloadavg()[0]:.1f}")
    figures = f"{'wall s':>8}{'CPU s':>8}{'MB':>7}"
    print(f"{'':32}{'this checkout':>23}{'':8} |{'the release':>23}{'times as fast':>14}")
    print(f"{'':26}{'size':>6}{figures}{'imports':>8} |{figures}{'wall':>7}{'CPU':>7}")
    found = [
        f"{r.name}: {flag}" for r in rows for flag in time_row(r, ours, release, options.times)
    ]
    print("", *found or ["Nothing is flagged."], sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
