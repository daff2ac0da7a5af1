"""The calculator beside one Simulation a call, on the real board. Linux only.

    python benchmarks/calculator.py [--households N...] [--only library|oracle] [--sample N]

benchmarks/README.md gives the method and the figures.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import attrs
from _shared import machine, real_board
from calculator_workloads import Calculating, different_households, output_variables, variants

from contracts.simulation import StandIn
from engine_bridge import Board, Calculator, read_board
from engine_bridge._cache.store import Store
from engine_bridge._engine.processes import _Import

BASELINES = Path(__file__).with_name("calculator_baselines")
PILOT = (sys.executable, "-m", "pilot")


@attrs.define
class Measure:
    seconds: float = 0
    cpu_seconds: float = 0
    megabytes: float = 0


def family(pid: int) -> Iterator[Path]:
    """The folders in /proc of a process and its descendants."""
    yield Path(f"/proc/{pid}")
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from family(int(child))


def megabytes() -> float:
    """The PSS of all our processes, which counts each shared page once."""
    kilobytes = 0
    for process in family(os.getpid()):
        with suppress(OSError, IndexError):
            kilobytes += int((process / "smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return kilobytes * 1024 / 1e6


def cpu_seconds() -> float:
    """Of all our living processes."""
    fields = [
        (each / "stat").read_text().rpartition(") ")[2].split() for each in family(os.getpid())
    ]
    return sum(int(own[11]) + int(own[12]) for own in fields) / os.sysconf("SC_CLK_TCK")


@contextmanager
def measured(*, memory: bool = False) -> Iterator[Measure]:
    measure, done = Measure(), threading.Event()

    def watch() -> None:
        while memory and not done.wait(0.5):
            measure.megabytes = max(measure.megabytes, megabytes())

    threading.Thread(target=watch, daemon=True).start()
    start, cpu = time.perf_counter(), cpu_seconds()
    yield measure
    measure.seconds, measure.cpu_seconds = time.perf_counter() - start, cpu_seconds() - cpu
    done.set()


def row(work: str, baseline: Measure, ours: Measure) -> None:
    def compare(theirs: float, own: float) -> str:
        return f"{own:.2f} s against {theirs:.1f} s, {theirs / own:.1f}x"

    cpu = f"; CPU {compare(baseline.cpu_seconds, ours.cpu_seconds)}" if baseline.cpu_seconds else ""
    print(f"{work}: {compare(baseline.seconds, ours.seconds)}{cpu}", flush=True)


@attrs.frozen
class Plain:
    """What the plain engine took for a group, and its values for every `stride`th situation."""

    measure: Measure
    stride: int = 1
    values: list[dict] = attrs.field(factory=list)


def plain_loop(board: Board, groups: dict[str, list[dict]], sample: int | None) -> dict[str, Plain]:
    strides = {name: max(1, len(all_) // (sample or len(all_))) for name, all_ in groups.items()}
    job = {
        "conventions": board.conventions,
        "groups": {name: situations[:: strides[name]] for name, situations in groups.items()},
        "variables": output_variables(board),
        "period": str(board.year),
    }
    command = [sys.executable, BASELINES / "plain_engine.py"]
    found = json.loads(subprocess.check_output(command, input=json.dumps(job), text=True))
    plain = {"import": Plain(Measure(*found["import"]))}
    for name, situations in groups.items():
        times, values = found[name]
        # The median leaves out the engine's first look at each parameter, which is paid only once.
        left_out = len(situations) - len(values)
        totals = (sum(own) + left_out * statistics.median(own) for own in zip(*times, strict=True))
        plain[name] = Plain(Measure(*totals), strides[name], values)
    return plain


def on_a_new_engine(
    board: Board, situations: list[dict], *, keep_results: bool = True, memory: bool = False
) -> tuple[Measure, Measure, list[dict]]:
    """What the start and the calculation took, and the values."""
    for imported in _Import.running.values():
        imported.stop()
    with Calculator.for_board(board) as calculator:
        with measured() as start:
            calculator._in_engine(bool)
        calculator.catalogue()
        if not keep_results:
            calculator._store = Store(None)
        with measured(memory=memory) as measure:
            found = calculator.evaluate(situations, output_variables(board))
    if any(each.error or each.errors for each in found):
        raise SystemExit("A calculation failed.")
    values = [{k: list(by.values()) for k, by in each.values.items()} for each in found]
    return start, measure, values


def library_rows(
    board: Board, groups: dict[str, list[dict]], plain: dict[str, Plain], sizes: list[int]
) -> None:
    # In the first two rounds the engine is new to the cache, and its batches are checked.
    rounds = [(name, first) for first in (True, False) for name in groups]
    starts = ["first start", "second start", "a later start"]
    measures = {}
    for name, first in rounds:
        start, measures[name], values = on_a_new_engine(board, groups[name], keep_results=not first)
        if values[:: plain[name].stride] != plain[name].values:
            raise SystemExit(f"{name}: the values differ from the baseline's.")
        if starts:
            row(starts.pop(0), plain["import"].measure, start)
        work = f"{name}{', first seen' * first}, {len(plain[name].values)} identical"
        row(work, plain[name].measure, measures[name])
    for size in sizes:
        _, measure, _ = on_a_new_engine(board, different_households(board, size), memory=True)
        print(
            f"{size:,} households: {measure.seconds:.1f} s, "
            f"{measure.seconds / measures['the board'].seconds:.1f} times the board's; "
            f"CPU {measure.cpu_seconds:.1f} s; {measure.megabytes:,.0f} MB",
            flush=True,
        )


def timed(*command: object, env: dict[str, str] | None = None) -> Measure:
    with measured() as measure:
        done = subprocess.run(
            list(map(str, command)), env=os.environ | (env or {}), capture_output=True, text=True
        )
    # Status 1 is a finding, such as references that another release of the engine does not give.
    if done.returncode not in (0, 1):
        raise SystemExit(done.stdout + done.stderr)
    return measure


def live_run(board: Board, program: tuple, out_dir: Path) -> tuple[Measure, dict]:
    model = Calculating(board)
    flags = ("--board", board.path, "--model", "gpt-6-sol", "--workers", 32, "--no-budget")
    with StandIn(model) as server:
        measure = timed(*program, "run", *flags, "--out-dir", out_dir, env=server.env)
    return Measure(measure.seconds), model.results


def oracle_rows(board: Board, plain: dict[str, Plain], scratch: Path) -> None:
    baseline = Measure(plain["import"].measure.seconds + plain["the board"].measure.seconds)
    for work in ("pilot oracle, empty cache", "pilot oracle again"):
        flags = ("--board", board.path, "--out-dir", scratch / "oracle")
        row(work, baseline, timed(*PILOT, "oracle", *flags))


def run_row(board: Board, scratch: Path) -> None:
    two_engines = (sys.executable, BASELINES / "pilot_on_two_engines.py")
    slow, expected = live_run(board, two_engines, scratch / "baseline")
    fast, results = live_run(board, PILOT, scratch / "run")
    if results != expected or len(results) != len(board.households):
        raise SystemExit("The run's tool results differ from the baseline's.")
    row("a run, identical tool results", slow, fast)


def main() -> None:
    parser = argparse.ArgumentParser(description="Benchmark the calculator.")
    parser.add_argument("--households", type=int, nargs="*", default=[1_000], help="sizes to try")
    parser.add_argument("--only", choices=["library", "oracle"], help="leave out the other rows")
    parser.add_argument("--sample", type=int, help="time the baseline on about N of each group")
    options = parser.parse_args()
    print(f"{machine()}, policyengine-us {version('policyengine-us')}", flush=True)
    board = read_board(real_board())
    groups = {"the board": [each.situation for each in board.households]}
    if options.only != "oracle":
        groups["256 variants"] = variants(board, 256)
    plain = plain_loop(board, groups, options.sample)
    with tempfile.TemporaryDirectory() as scratch:
        if options.only != "oracle":
            os.environ["PILOT_CACHE_DIR"] = f"{scratch}/library-cache"
            library_rows(board, groups, plain, options.households)
        if options.only != "library":
            os.environ["PILOT_CACHE_DIR"] = f"{scratch}/command-cache"
            oracle_rows(board, plain, Path(scratch))
        if options.only is None:
            run_row(board, Path(scratch))
    print(f"load average {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
