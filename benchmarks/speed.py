"""Times every command and each library's main calls, on two sizes of input, beside a release.

The method is in README.md, and the rows are in `speed_rows.py`. Every model is simulated.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from _shared import cpu_seconds_by_process, machine, megabytes_of
from speed_rows import ROWS, Row

CALLS = Path(__file__).resolve().with_name("speed_calls.py")
BY_NAME = {row.name: row for row in ROWS}
LARGE = 10
# Noise and a cache's warming allow a cost to pass its input's growth by this much.
GROWTH_ALLOWED = 1.5
LEAST_SECONDS, LEAST_MEGABYTES, MOST_IMPORT_SECONDS = 0.1, 20, 1.0
SAMPLE_SECONDS = 0.25
# Python logs each import once in a process, and not again in the processes forked from it.
IMPORT = re.compile(r"import time: +(\d+) \| +\d+ \| +(\S+)")
ENGINE_MODULE = "policyengine_us.entities"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    import_seconds: float
    engine_loads: int


class Failed(Exception):
    pass


class Side:
    """This checkout or a release, with the folder that each of its rows has left."""

    def __init__(self, python: Path, work: Path, environment: dict[str, str], limit: float) -> None:
        self.python, self.work, self.limit = python, work, limit
        # Every row runs at one path, since a run's manifest names its board's.
        self.here = work / "here"
        own = {"PILOT_CACHE_DIR": str(self.here / "cache"), "PYTHONPROFILEIMPORTTIME": "1"}
        self.environment = environment | own
        self.failed: set[Path] = set()

    def run(self, row: Row, scale: int) -> Cost:
        earlier = self._left_by(BY_NAME[row.after], scale) if row.after else None
        shutil.rmtree(self.here, ignore_errors=True)
        self.here.mkdir(parents=True)
        if earlier:
            shutil.copytree(earlier, self.here, dirs_exist_ok=True)
        kind, *arguments = row.command.format(n=(row.size or 0) * scale).split()
        command = [self.python, *(["-m", "pilot"] if kind == "pilot" else [CALLS]), *arguments]
        folder = self._folder(row, scale)
        try:
            cost = measure(command, self.here, self.environment, self.limit)
        except Failed:
            self.failed.add(folder)
            raise
        if any(other.after == row.name for other in ROWS):
            shutil.rmtree(folder, ignore_errors=True)
            self.here.rename(folder)
        return cost

    def _folder(self, row: Row, scale: int) -> Path:
        return self.work / (f"{row.name} x{scale}" if row.size else row.name)

    def _left_by(self, row: Row, scale: int) -> Path:
        folder = self._folder(row, scale)
        if folder in self.failed:
            raise Failed(f"it needs the row {row.name!r}, which failed")
        if not folder.is_dir():
            self.run(row, scale)
        return folder


def measure(
    command: list[str | Path], folder: Path, environment: dict[str, str], limit: float
) -> Cost:
    peak, ended = 0.0, threading.Event()
    # Nobody waits for the engine's workers, so their time is sampled while they live.
    cpu_seen: dict[int, float] = {}

    def watch() -> None:
        nonlocal peak
        while not ended.wait(SAMPLE_SECONDS):
            peak = max(peak, megabytes_of(process.pid))
            cpu_seen.update(cpu_seconds_by_process(process.pid))
            if time.monotonic() - began > limit:
                process.kill()

    with tempfile.TemporaryFile("a+", errors="replace") as log:
        began = time.monotonic()
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = subprocess.Popen(command, cwd=folder, env=environment, **streams)
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        seconds = time.monotonic() - began
        ended.set()
        watcher.join()
        if process.returncode is None:
            cpu_seen.update(cpu_seconds_by_process(process.pid))
            _, status, used = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        said = log.read()
    if seconds > limit:
        raise Failed(f"it was stopped after {limit:g} s")
    if process.returncode:
        lines = [line for line in said.splitlines() if line and not line.startswith("import time")]
        raise Failed(f"exit status {process.returncode}: {' '.join(lines[-3:])[-300:]}")
    cpu = max(sum(cpu_seen.values()), used.ru_utime + used.ru_stime)
    imports = IMPORT.findall(said)
    # Imports are timed by the clock, which on a busy machine runs on while the process waits.
    importing = sum(int(micro) for micro, _ in imports) / 1e6 * min(1, cpu / seconds)
    # A command may start the engine ahead of need, and end before that has loaded.
    began_loading = any(module.startswith("policyengine") for _, module in imports)
    loads = max(int(began_loading), sum(module == ENGINE_MODULE for _, module in imports))
    return Cost(seconds, cpu, max(peak, used.ru_maxrss / 1024), importing, loads)


def flags(row: Row, costs: list[Cost]) -> list[str]:
    """What a row's costs, on the small input and perhaps the large, show to be wrong."""
    found = []
    loads = max(cost.engine_loads for cost in costs)
    if loads > (1 if row.engine else 0):
        found.append(f"engine loads: {loads}")
    imports = min(cost.import_seconds for cost in costs)
    if row.command.startswith("pilot") and not loads and imports > MOST_IMPORT_SECONDS:
        found.append(f"{imports:.1f} s of imports")
    # A load that only the large input needs is a step, and says nothing of growth.
    if len(costs) == 2 and costs[0].engine_loads == costs[1].engine_loads:
        # Imports do not grow, and would hide the growth of the rest.
        work = [max(LEAST_SECONDS, cost.cpu_seconds - cost.import_seconds) for cost in costs]
        memory = [max(LEAST_MEGABYTES, cost.megabytes) for cost in costs]
        for name, (small, large) in (("CPU time", work), ("memory", memory)):
            if large > small * LARGE * GROWTH_ALLOWED:
                found.append(f"{name} grows {large / small:.0f} times for {LARGE} times the input")
    return found


def time_row(row: Row, ours: Side, release: Side | None, scales: list[int]) -> list[str]:
    """Print a line for each size of input, and return the row's flags."""
    costs, failures = [], []
    for scale in scales if row.size else scales[:1]:
        line = f"{row.name:26}{row.size * scale if row.size else '':>7}"
        try:
            costs.append(cost := ours.run(row, scale))
            imports = "" if cost.engine_loads else f"{cost.import_seconds:.2f}"
            line += f"{_figures(cost)}{imports:>8} |"
            if row.is_new:
                line += "  not in the release"
            elif release:
                old = release.run(row, scale)
                line += f"{_figures(old)} |{old.seconds / cost.seconds:6.2f}"
                line += f"{old.cpu_seconds / cost.cpu_seconds:6.2f}"
        except Failed as failure:
            failures.append(f"{'the release ' if line.endswith('|') else ''}failed: {failure}")
            line += f"  {failures[-1]}"
        print(line, flush=True)
    return [*failures, *flags(row, costs)] if costs else failures


def _figures(cost: Cost) -> str:
    return f"{cost.seconds:8.2f}{cost.cpu_seconds:8.2f}{cost.megabytes:6.0f}{cost.engine_loads:6}"


def time_rows(rows: list[Row], options: argparse.Namespace, work: Path) -> list[str]:
    ours = Side(Path(sys.executable), work / "checkout", dict(os.environ), options.limit)
    release = None
    if options.release:
        python = options.release.resolve() / ".venv/bin/python"
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        release = Side(python, work / "release", environment, options.limit)
    scales = [options.times] if options.small else [options.times, options.times * LARGE]
    print(f"Simulated models; {machine()}; load {os.getloadavg()[0]:.1f}")
    figures = f"{'wall s':>8}{'CPU s':>8}{'MB':>6}{'loads':>6}"
    print(f"{'':33}{'this checkout':^36} |{'the release':^28} | times as fast")
    print(
        f"{'':26}{'size':>7}{figures}{'imports':>8} |{figures} |{'wall':>6}{'CPU':>6}", flush=True
    )
    return [f"{row.name}: {flag}" for row in rows for flag in time_row(row, ours, release, scales)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--release", type=Path, help="a checkout of the release, with its own .venv")
    add("--only", nargs="+", default=["*"], metavar="ROW", help="names, or patterns: 'boundary*'")
    add("--no-engine", action="store_true", help="only the rows that load no engine")
    add("--list", action="store_true", help="name the rows, and time nothing")
    add("--small", action="store_true", help="leave out the large inputs")
    add("--times", type=int, default=1, help="make both inputs this many times as large")
    add("--limit", type=float, default=180, help="the seconds after which a command is stopped")
    add("--work", type=Path, help="a folder that keeps the inputs for the next selection")
    options = parser.parse_args()
    if options.release and not (options.release / ".venv/bin/python").exists():
        parser.error(f"{options.release} has no .venv: run `uv sync` in it")
    rows = [row for row in ROWS if row.is_timed and not (options.no_engine and row.engine)]
    if unknown := [name for name in options.only if not any(fnmatch(r.name, name) for r in rows)]:
        parser.error(f"no row is named {unknown[0]!r}; --list names them")
    rows = [row for row in rows if any(fnmatch(row.name, name) for name in options.only)]
    if options.list:
        print(*(f"{row.name:26}{row.command}" for row in rows), sep="\n")
        return 0
    began = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="speed-") as scratch:
        found = time_rows(rows, options, Path(options.work or scratch).resolve())
    print(f"\nThe whole took {(time.monotonic() - began) / 60:.1f} minutes.")
    print(*found or ["Nothing is flagged."], sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
