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
import random
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import attrs
from _shared import machine, real_board
from study import measure
from working_cases import Worksheet, plant_worksheets, write_predictions

from diagnose import Miss, Record, Run, diagnose_runs, hits, read_predictions, score_run
from diagnose._explanations.path import Path as Steps
from diagnose._working.reading.explanations import read_explanation
from diagnose._working.reading.vocabulary import Vocabulary
from engine_bridge import Board, Calculator, Household, read_board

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


def real_answers() -> tuple[list[Run], Board]:
    folder = real_board().parent / "cases" / "may" / "today"
    board = read_board(folder)
    return list(read_predictions(folder / "predictions.csv", board)), board


def half_of(miss: Miss) -> str:
    return HALVES[zlib.crc32(miss.scenario_id.encode()) % 2]


def answers() -> None:
    runs, board = real_answers()
    silent = [
        attrs.evolve(run, records=tuple(attrs.evolve(r, explanations={}) for r in run.records))
        for run in runs
    ]
    for title, given in (("With explanations", runs), ("Without them (baseline)", silent)):
        print(title)
        amounts = [miss for miss in misses_of(given, board) if not miss.binary]
        for half in (*HALVES, "all"):
            found = Counter(m.finding for m in amounts if half in ("all", half_of(m)))
            shares = (f"{f} {share(found[f], found.total())}" for f in ("reproduced", "located"))
            print(f"  {half}: {', '.join(shares)}")
        located = [miss for miss in amounts if miss.finding == "located"]
        rests = [abs(m.marking.remainder / m.gap) for m in located if m.marking.steps]
        print(
            f"  Located by wrong figures: {len(rests)}; remainder under half of the gap:", end=" "
        )
        print(sum(rest < 0.5 for rest in rests), flush=True)


def figures(count: int, seed: int) -> None:
    """Print figures with the text round them, for someone to judge one by one."""
    runs, board = real_answers()
    records = [(run.label, record) for run in runs for record in run.records]

    def read(household: Household, calculator: Calculator) -> Iterator[str]:
        wrong = [
            (label, output, record.explanations.get(output.key, ""))
            for label, record in records
            for output in household.outputs
            if record.scenario_id == household.id
            and (answer := record.predictions.get(output.key)) is not None
            and not hits(answer, household.references[output.key], binary=output.binary)
        ]
        for label, output, explanation in wrong:
            steps = Steps(calculator.why(household.situation, output.variables[0], output.person))
            text = " ".join(explanation.split())
            names = Vocabulary(steps, household.state, output.person)
            claims = read_explanation(explanation, names, household)
            # A right zero is no figure of a finding, and would be too easy.
            for claim in (claim for claim in claims if claim.value or steps.value(claim.variable)):
                at = text.find(claim.quote.partition(" ... ")[0])
                yield (
                    f"{label} {household.id} {output.key}\n"
                    f"  {claim.label}, {claim.member or 'all'}:"
                    f" {claim.value}\n  {text[max(at - 120, 0) : at + len(claim.quote) + 160]}"
                )

    with Calculator.for_board(board) as calculator:
        found = [figure for each in board.households for figure in read(each, calculator)]
    print(f"{len(found)} figures were read.")
    for number, figure in enumerate(random.Random(seed).sample(found, count), 1):
        print(f"{number}. {figure}")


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
    parser.add_argument("what", choices=["worksheets", "answers", "figures", "speed"])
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
        "answers": answers,
        "figures": lambda: figures(options.count, options.seed),
        "speed": lambda: speed(options.households, not options.no_baseline),
    }[options.what]()


if __name__ == "__main__":
    main()
