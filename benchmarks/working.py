"""Measure the checker of answers that were worked out by hand.

    python benchmarks/working.py worksheets [--cases 500] [--keep FILE]
    python benchmarks/working.py placebos [--draws 10] [--part built-on|held-out]
    python benchmarks/working.py published [--draws 40]
    python benchmarks/working.py speed [--households 10] [--release af0eb66]

README.md gives the methods and the figures.
"""

import argparse
import json
import math
import os
import random
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs
from _shared import machine, real_board
from real_answers import CASES, SETS, SUBMITTED, is_held_out, rows_of
from speed import measure
from working_cases import Worksheet, plant_worksheets, write_predictions

from diagnose import Miss, Record, Run, diagnose_runs, hits, score_run
from engine_bridge import Board, Calculator, read_board


@attrs.frozen
class Answer:
    scenario_id: str
    key: str
    value: float
    words: str = ""
    lines: dict[str, float] = attrs.Factory(dict)


def misses_of(answers: Sequence[Answer], board: Board) -> dict[int, Miss]:
    """Each answer is a model's own, so that a household may have any number. By their places."""
    runs = []
    for number, answer in enumerate(answers):
        record = Record(
            scenario_id=answer.scenario_id,
            status="complete",
            model=str(number),
            arm="worksheet" if answer.lines else "none",
            predictions={
                **board.household(answer.scenario_id).references,
                answer.key: answer.value,
            },
            explanations={answer.key: answer.words},
            lines={answer.key: answer.lines},
        )
        runs.append(score_run(Run(path=Path(str(number)), records=(record,)), board))
    with Calculator.for_board(board) as calculator:
        found = diagnose_runs(runs, calculator).runs
    misses = ((n, m) for n, run in enumerate(found) for own in run.households for m in own.misses)
    return {number: miss for number, miss in misses if miss.finding}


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
    marked = misses_of(
        [Answer(c.scenario_id, c.key, c.answer, lines=c.lines) for c in cases], board
    )
    right, kinds = Counter[tuple[str, str]](), Counter[str]()
    for number, case in enumerate(cases):
        methods = {
            "errors carried forward": [
                f.variable for f in marked[number].marking.figures if f.wrong
            ],
            "every line unlike the reference's": case.unlike_reference,
            "the first such line": case.unlike_reference[:1],
        }
        for kind in (case.kind, "all"):
            kinds[kind] += 1
            right.update((m, kind) for m, steps in methods.items() if {*steps} == {*case.planted})
        if {*methods["errors carried forward"]} != {*case.planted}:
            print(f"Wrong: {case}\n  {marked[number].explanation}")
    for method in methods:
        print(method, *(f"\n  {k}: {share(right[method, k], kinds[k])}" for k in sorted(kinds)))
    print("Findings:", dict(Counter(miss.finding for miss in marked.values())))


def wrong_answers(file: Path, board: Board) -> Iterator[Answer]:
    for row in rows_of(file):
        answer = row["prediction"] and Answer(
            row["scenario_id"],
            row["variable"],
            float(row["prediction"]),
            row.get("explanation", ""),
        )
        if answer and kind_of(answer, board):
            yield answer


def kind_of(answer: Answer, board: Board) -> str:
    """Empty unless it is a miss."""
    household = board.household(answer.scenario_id)
    output = next((each for each in household.outputs if each.key == answer.key), None)
    if output is None or answer.key in household.excluded:
        return ""
    if hits(answer.value, household.references[answer.key], binary=output.binary):
        return ""
    return "yeses and noes" if output.binary else "amounts" if answer.value else "zeros"


def moved(answer: Answer, rng: random.Random) -> Answer:
    """By 3% to 30%, and written to the dollar if it was: that is harder."""
    factor = 1 + rng.choice((1, -1)) * rng.uniform(0.03, 0.30)
    value = round(answer.value * factor, 2 if answer.value % 1 else 0)
    return attrs.evolve(
        answer, value=value, words=SUBMITTED.sub(f"value = {value:.10g}", answer.words)
    )


def dealt(answer: Answer, hosts: Sequence[str], board: Board) -> Iterator[Answer]:
    """The answer and its explanation, for each of these other households where it is a miss."""
    others = (attrs.evolve(answer, scenario_id=id) for id in hosts if id != answer.scenario_id)
    return (other for other in others if kind_of(other, board))


def is_charged(miss: Miss) -> bool:
    """That an answer is off its working is true of one that was moved, and accuses no rule."""
    return miss.blame == "model" and bool(miss.kind) and miss.follows != "no"


def placebos(draws: int, part: str) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for folder, board_path in SETS.values():
        board, rng = read_board(board_path), random.Random(0)
        real = list(wrong_answers(folder / "predictions.csv", board))
        real = [each for each in real if is_held_out(each.scenario_id) == (part == "held-out")]
        hosts = sorted({answer.scenario_id for answer in real})
        trials = [(f"real {kind_of(each, board)}", each) for each in real]
        for answer in real:
            kind, others = kind_of(answer, board), list(dealt(answer, hosts, board))
            trials += [(f"dealt {kind}", o) for o in rng.sample(others, min(draws, len(others)))]
            if kind == "amounts":
                trials += [("moved amounts", moved(answer, rng)) for _ in range(draws)]
        for number, miss in misses_of([answer for _, answer in trials], board).items():
            name, answer = trials[number]
            counts[name][miss.finding if is_charged(miss) else "nothing"] += 1
            if is_charged(miss) and not name.startswith("real"):
                print(f"{name}, {miss.id}: {answer.words[-300:]}\n  {miss.explanation}")
    for name, found in sorted(counts.items()):
        shares = (
            f"{each} {share(found[each], found.total())}" for each in ("reproduced", "located")
        )
        print(f"{name}: {', '.join(shares)}")


def published(draws: int) -> None:
    """Answers with no explanation, which only the search can explain."""
    board, rng = read_board(real_board()), random.Random(0)
    real = list(wrong_answers(CASES / "published_wrong_answers.csv", board))
    decoys = [moved(answer, rng) for answer in real if answer.value for _ in range(draws)]
    found = misses_of([*real, *decoys], board)
    explained = [number < len(real) for number, miss in found.items() if is_charged(miss)]
    print(*(f"{m.id}: {m.explanation}" for n, m in found.items() if n < len(real)), sep="\n")
    print("Reproduced:", share(sum(explained), len(real)))
    print("Placebo:", share(explained.count(False), len(found) - len(real)))


def speed(households: int, release: Path | None) -> None:
    board, models = real_board(), 30
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        count = write_predictions(folder / "predictions.csv", read_board(board), models, households)
        print(f"{count:,} misses of {models} models in {households} households, with no cache")
        sides = {"This checkout": (Path(sys.executable), dict(os.environ))}
        if release:
            environment = {
                name: value for name, value in os.environ.items() if name != "PYTHONPATH"
            }
            sides["The release"] = release.resolve() / ".venv/bin/python", environment
        for name, (python, environment) in sides.items():
            command = [python, "-m", "pilot", "diagnose", "--board", board, "--no-cache"]
            command += ["--predictions", "predictions.csv", "--out-dir", name]
            seconds, cpu, megabytes, *_ = measure(command, folder, environment, math.inf)
            load = os.getloadavg()[0]
            print(
                f"{name}: {seconds:.0f} s, {cpu:.0f} s of CPU, {megabytes:.0f} MB, load {load:.1f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["worksheets", "placebos", "published", "speed"])
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--keep", type=Path, help="a file of planted worksheets, made if absent")
    parser.add_argument("--draws", type=int)
    parser.add_argument("--part", choices=["built-on", "held-out"], default="built-on")
    parser.add_argument("--households", type=int, default=10, help="100 gives 7,000 misses")
    parser.add_argument("--release", type=Path, help="a checkout with its own .venv")
    options = parser.parse_args()
    print(machine(), flush=True)
    {
        "worksheets": lambda: worksheets(options.cases, options.keep),
        "placebos": lambda: placebos(options.draws or 10, options.part),
        "published": lambda: published(options.draws or 40),
        "speed": lambda: speed(options.households, options.release),
    }[options.what]()


if __name__ == "__main__":
    main()
