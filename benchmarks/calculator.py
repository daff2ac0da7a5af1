"""The calculator beside one Simulation a call, on the real board. Linux only.

    python benchmarks/calculator.py [--ten-thousand]

docs/performance.md gives the method and the figures.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs
from _shared import machine, real_board
from calculator_workloads import Calculating, different_households, output_variables, variants

from contracts.simulation import StandIn
from engine_bridge import Board, Calculator, read_board

BASELINES = Path(__file__).with_name("calculator_baselines")
PILOT = (sys.executable, "-m", "pilot")


@attrs.define
class Measure:
    seconds: float = 0
    megabytes: float = 0


def proportional_megabytes(pid: int) -> float:
    """The PSS of a process and its descendants, which counts each shared page once."""
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        lists = (path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
        return own * 1024 / 1e6 + sum(
            proportional_megabytes(int(c)) for c in " ".join(lists).split()
        )
    return 0


@contextmanager
def measured(*, memory: bool = False) -> Iterator[Measure]:
    measure, done = Measure(), threading.Event()

    def watch() -> None:
        while memory and not done.wait(0.5):
            measure.megabytes = max(measure.megabytes, proportional_megabytes(os.getpid()))

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    yield measure
    measure.seconds = time.perf_counter() - start
    done.set()


def row(work: str, baseline: float, ours: float) -> None:
    print(f"{work}: {ours:.2f} s against {baseline:.1f} s, {baseline / ours:.1f}x", flush=True)


def plain_loop(board: Board, groups: dict[str, list[dict]]) -> dict:
    job = {
        "conventions": board.conventions,
        "groups": groups,
        "variables": output_variables(board),
        "period": str(board.year),
    }
    command = [sys.executable, BASELINES / "plain_engine.py"]
    return json.loads(subprocess.check_output(command, input=json.dumps(job), text=True))


def start_up(board: Board) -> float:
    with measured() as start, Calculator.for_board(board) as calculator:
        calculator._in_engine(bool)
    return start.seconds


def on_a_new_engine(board: Board, situations: list[dict]) -> tuple[Measure, list[dict]]:
    with Calculator.for_board(board) as calculator:
        calculator.catalogue()
        calculator._in_engine(bool)
        with measured(memory=True) as measure:
            found = calculator.evaluate(situations, output_variables(board))
    if any(each.error or each.errors for each in found):
        raise SystemExit("A calculation failed.")
    return measure, [{k: list(by.values()) for k, by in each.values.items()} for each in found]


def library_rows(
    board: Board, groups: dict[str, list[dict]], plain: dict, sizes: list[int]
) -> None:
    for start in ("first start", "second start"):
        row(start, plain["import"]["seconds"], start_up(board))
    seconds = {}
    for name, situations in groups.items():
        measure, values = on_a_new_engine(board, situations)
        if values != plain[name]["values"]:
            raise SystemExit(f"{name}: the values differ from the baseline's.")
        row(f"{name}, identical values", plain[name]["seconds"], measure.seconds)
        seconds[name] = measure.seconds
    for size in sizes:
        measure, _ = on_a_new_engine(board, different_households(board, size))
        print(
            f"{size:,} households: {measure.seconds:.1f} s, "
            f"{measure.seconds / seconds['the board']:.1f} times the board's; "
            f"{measure.megabytes:,.0f} MB",
            flush=True,
        )


def command_seconds(*command: object, env: dict[str, str] | None = None) -> float:
    with measured() as measure:
        done = subprocess.run(
            list(map(str, command)), env=os.environ | (env or {}), capture_output=True, text=True
        )
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
    return measure.seconds


def live_run(board: Board, program: tuple, out_dir: Path) -> tuple[float, dict]:
    model = Calculating(board)
    flags = ("--board", board.path, "--model", "gpt-6-sol", "--workers", 32, "--no-budget")
    with StandIn(model) as server:
        seconds = command_seconds(*program, "run", *flags, "--out-dir", out_dir, env=server.env)
    return seconds, model.results


def command_rows(board: Board, plain: dict, scratch: Path) -> None:
    baseline = plain["import"]["seconds"] + plain["the board"]["seconds"]
    for work in ("pilot oracle, empty cache", "pilot oracle again"):
        flags = ("--board", board.path, "--out-dir", scratch / "oracle")
        row(work, baseline, command_seconds(*PILOT, "oracle", *flags))
    two_engines = (sys.executable, BASELINES / "pilot_on_two_engines.py")
    slow, expected = live_run(board, two_engines, scratch / "baseline")
    fast, results = live_run(board, PILOT, scratch / "run")
    if results != expected or len(results) != len(board.households):
        raise SystemExit("The run's tool results differ from the baseline's.")
    row("a run, identical tool results", slow, fast)


def main() -> None:
    parser = argparse.ArgumentParser(description="Benchmark the calculator.")
    parser.add_argument("--ten-thousand", action="store_true", help="also 10,000 households")
    sizes = [1_000, 10_000] if parser.parse_args().ten_thousand else [1_000]
    print(machine(), flush=True)
    board = read_board(real_board())
    groups = {
        "the board": [each.situation for each in board.households],
        "256 variants": variants(board, 256),
    }
    plain = plain_loop(board, groups)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PILOT_CACHE_DIR"] = f"{scratch}/library-cache"
        library_rows(board, groups, plain, sizes)
        os.environ["PILOT_CACHE_DIR"] = f"{scratch}/command-cache"
        command_rows(board, plain, Path(scratch))


if __name__ == "__main__":
    main()
