"""Measure the marking of answers that were worked out by hand.

    python benchmarks/working.py worksheets [--cases 500] [--keep FILE]
    python benchmarks/working.py answers
    python benchmarks/working.py figures [--count 100] [--seed 0]
    python benchmarks/working.py speed [--households 100] [--no-baseline]

README.md gives the methods and the figures.
"""

import argparse
import json
import os
import tempfile
from collections import Counter
from pathlib import Path

import attrs
from _shared import machine, real_board
from study import measure
from working_cases import Worksheet, plant_worksheets, write_predictions

from diagnose import Miss, Record, Run, diagnose_runs, score_run
from engine_bridge import Board, Calculator, read_board

# The reader was built on the explanations of the first half of the households.
HALVES = ("first half", "second half")


def misses_of(runs: list[Run], board: Board) -> list[Miss]:
    with Calculator.for_board(board) as calculator:
        found = diagnose_runs([score_run(run, board) for run in runs], calculator)
    return [miss for miss in found.summary.misses if miss.finding]


def share(count: int, of: int) -> str:
    return f"{count} of {of} ({count / max(of, 1):.1%})"


def planted(board: Board, count: int, kept: Path) -> list[Worksheet]:
    """Planting takes a Simulation a case, so each is kept as it is made."""
    with kept.open("a+", encoding="utf-8") as file:
        file.seek(0)
        cases = [Worksheet(**json.loads(line)) for line in file]
        more = plant_worksheets(board, cases[-1].seed + 1 if cases else 0)
        while len(cases) < count:
            cases.append(next(more))
            print(json.dumps(attrs.asdict(cases[-1])), file=file, flush=True)
    return cases[:count]


def worksheets(count: int, keep: Path | None) -> None:
    board = read_board(real_board())
    with tempfile.TemporaryDirectory() as scratch:
        cases = planted(board, count, keep or Path(scratch) / "cases.jsonl")
    runs = [
        Run(
            path=Path(str(number)),
            records=(
                Record(
                    scenario_id=case.scenario_id,
                    status="complete",
                    model=str(number),
                    arm="worksheet",
                    predictions={
                        **board.household(case.scenario_id).references,
                        case.key: case.answer,
                    },
                    lines={case.key: case.lines},
                ),
            ),
        )
        for number, case in enumerate(cases)
    ]
    marked = {int(miss.model.partition("+")[0]): miss for miss in misses_of(runs, board)}
    right, kinds = Counter[tuple[str, str]](), Counter[str]()
    for number, case in enumerate(cases):
        methods = {
            "errors carried forward": [step.variable for step in marked[number].marking.steps],
            "every line unlike the reference's": case.unlike_reference,
            "the first such line": case.unlike_reference[:1],
        }
        for kind in (case.kind, "all"):
            kinds[kind] += 1
            right.update((m, kind) for m, steps in methods.items() if {*steps} == {*case.planted})
        if {*methods["errors carried forward"]} != {*case.planted}:
            print(f"Wrong: {case}\n  {marked[number].marking.steps}")
    for method in methods:
        print(method, *(f"\n  {k}: {share(right[method, k], kinds[k])}" for k in sorted(kinds)))
    print("Findings:", dict(Counter(miss.finding for miss in marked.values())))


def speed(households: int, baseline: bool) -> None:
    board, models = real_board(), 30
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        count = write_predictions(folder / "predictions.csv", read_board(board), models, households)
        print(f"{count:,} misses of {models} models in {households} households, with no cache")
        command = ("diagnose", "--board", board, "--predictions", "predictions.csv", "--no-cache")
        cost = measure(folder, *command, "--out-dir", "all")
        print(f"Together: {cost}, load {os.getloadavg()[0]:.1f}", flush=True)
        if baseline:
            one = measure(folder, *command, "--out-dir", "one", "--model", "model-0")
            print(f"One model alone: {one}, load {os.getloadavg()[0]:.1f}")
            print(f"{models * one.cpu_seconds / cost.cpu_seconds:.1f} times as fast as one by one")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["worksheets", "speed"])
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--keep", type=Path, help="a file of planted worksheets, made if absent")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--households", type=int, default=100)
    parser.add_argument("--no-baseline", action="store_true")
    options = parser.parse_args()
    print(machine(), flush=True)
    {
        "worksheets": lambda: worksheets(options.cases, options.keep),
        "speed": lambda: speed(options.households, not options.no_baseline),
    }[options.what]()


if __name__ == "__main__":
    main()
