"""Measure what the readers say of real models' wrong amounts.

    python benchmarks/real_answers.py measure [--part built-on|held-out]
    python benchmarks/real_answers.py measure --reader MODEL --budget-usd N [--part ...]
    python benchmarks/real_answers.py earlier --pilot COMMAND [--part ...]
    python benchmarks/real_answers.py planted [--part ...]
    python benchmarks/real_answers.py sentences [--part ...] [--count 50] [--seed 0]

README.md gives the methods and the figures.
"""

import argparse
import csv
import hashlib
import json
import os
import random
import re
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from _shared import machine, real_board

from diagnose import Miss, Reader, diagnose_runs, hits, read_predictions, score_run
from engine_bridge import Board, Calculator, read_board
from pilot import ModelReader

Row = dict[str, str]
Key = tuple[str, str, str]
CASES = real_board().parent / "cases"
# Each set's answers, and its board.
SETS = {
    "today's models": (CASES / "current", real_board()),
    "May 2026": (CASES / "may" / "today", CASES / "may" / "today"),
}
FOUND = ("reproduced", "located")
MOST_MOVED = 60
SUBMITTED = re.compile(r"(?i)(value = \$?)[\d,.]*\d(?=\W*$)")
# Each gives a figure that the working does not use.
ASIDES = (
    "At first I took the {name} to be ${value:,.0f}, but that is for another kind of household.",
    "A neighbour's {name} is ${value:,.0f}.",
    "Draft: {name} = ${value:,.0f}. Scrap that.",
)


def rows_of(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def key_of(row: Row) -> Key:
    return row["model"], row["scenario_id"], row["variable"]


def is_held_out(scenario_id: str) -> bool:
    return int(hashlib.sha256(scenario_id.encode()).hexdigest(), 16) % 3 == 0


def amounts_of(folder: Path, board: Board, part: str, *, right: bool = False) -> list[Row]:
    """The wrong amounts of one part of the households, or the right ones."""
    found = []
    for row in rows_of(folder / "predictions.csv"):
        if row["prediction"] and is_held_out(row["scenario_id"]) == (part == "held-out"):
            household = board.household(row["scenario_id"])
            amounts = {output.key for output in household.outputs if not output.binary}
            if row["variable"] in amounts - set(household.excluded):
                is_right = hits(float(row["prediction"]), household.references[row["variable"]])
                found += [row] * (is_right == right)
    return found


def write(rows: Sequence[Row], folder: Path) -> Path:
    with (folder / "predictions.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return folder / "predictions.csv"


def diagnosed(
    rows: Sequence[Row], board: Board, calculator: Calculator, readers: Sequence[Reader] = ()
) -> list[Miss]:
    """The miss of each row, in order."""
    with tempfile.TemporaryDirectory() as scratch:
        runs = read_predictions(write(rows, Path(scratch)), board)
        found = diagnose_runs([score_run(run, board) for run in runs], calculator, readers=readers)
    misses = {(m.model.partition("+")[0], m.scenario_id, m.key): m for m in found.summary.misses}
    return [misses[key_of(row)] for row in rows]


def share(flags: Iterable[object]) -> str:
    counted = list(map(bool, flags))
    return f"{sum(counted)} of {len(counted)} ({sum(counted) / max(len(counted), 1):.0%})"


def charges(claimed: Iterable[object], unused: Iterable[float]) -> bool:
    amounts = [abs(value) for value in claimed if isinstance(value, int | float)]
    return any(abs(a - abs(each) * n) < 1 for each in unused for a in amounts for n in (1, 12))


def charged(miss: Miss) -> list[object]:
    return [step.claimed for step in miss.marking.steps] if miss.marking else []


def not_used(label: Row) -> list[float]:
    return [float(each) for each in re.findall(r"-?[\d.]+", label["not_used"])]


def measure(part: str, readers: Sequence[Reader]) -> None:
    labels = {key_of(row): row for row in rows_of(CASES / "current" / "labels.csv")}
    for title, (folder, board_folder) in SETS.items():
        board = read_board(board_folder)
        rows = amounts_of(folder, board, part)
        silent = [row | {"model": f"{row['model']}-silent", "explanation": ""} for row in rows]
        with Calculator.for_board(board) as calculator:
            found = diagnosed([*rows, *silent], board, calculator, readers)
        misses, blind = found[: len(rows)], found[len(rows) :]
        print(f"{title}: given a kind {share(miss.kind for miss in misses)}")
        print(f"  without the explanations {share(miss.kind for miss in blind)}")
        print(f"  reproduced or located {share(m.finding in FOUND for m in misses)}")
        print(f"  follows = no {share(miss.follows == 'no' for miss in misses)}", flush=True)
        keyed = zip(misses, map(key_of, rows), strict=True)
        if (folder / "labels.csv").exists():
            against_labels([(miss, labels[key]) for miss, key in keyed if key in labels])


def against_labels(pairs: Sequence[tuple[Miss, Row]]) -> None:
    kinds = [(m.kind, f"{label['kind']} {label['other_kinds']}") for m, label in pairs if m.kind]
    follows = [(miss.follows, label["follows"]) for miss, label in pairs]
    print(f"  kind among the label's {share(own in labelled for own, labelled in kinds)}")
    commonest = max({labelled.split()[0] for _, labelled in kinds}, key=str(kinds).count)
    print(f"  always saying {commonest} {share(commonest in labelled for _, labelled in kinds)}")
    print(f"  follows = no: found {share(a == 'no' for a, b in follows if b == 'no')}", end="")
    print(f", right where said {share(b == 'no' for a, b in follows if a == 'no')}")
    unused = (charges(charged(miss), not_used(label)) for miss, label in pairs)
    print(f"  charged with a figure that is labelled as not used {share(unused)}")


def earlier(part: str, pilot: Path) -> None:
    """Another release's `pilot`, which names no kinds. Its findings are held to today's rule."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    for title, (folder, board) in SETS.items():
        with tempfile.TemporaryDirectory() as scratch:
            rows = write(amounts_of(folder, read_board(board), part), Path(scratch))
            given = ("--board", board, "--predictions", rows, "--out-dir", Path(scratch) / "out")
            subprocess.run(
                [pilot, "diagnose", *given], check=True, capture_output=True, env=environment
            )
            stored = Path(scratch).glob("out/models/*/diagnosis.json")
            misses = [m for file in stored for m in json.loads(file.read_text("utf-8"))["misses"]]
        found = (m for m in misses if m["finding"] in FOUND)
        near = [m["finding"] == FOUND[0] or abs(m["remainder"]) < abs(m["gap"]) / 4 for m in found]
        print(f"{title}: {sum(near)} of {len(misses)} reproduced or located", flush=True)


def planted(part: str) -> None:
    """Change real explanations so that the truth is known: move the answer, or add an aside."""
    folder, board_folder = SETS["May 2026"]
    board, chance = read_board(board_folder), random.Random(0)
    right = [
        row
        for row in amounts_of(folder, board, part, right=True)
        if float(row["prediction"]) > 100 and SUBMITTED.search(row["explanation"])
    ]
    moved = []
    for row in right:
        answer = round(float(row["prediction"]) * chance.choice((0.8, 0.9, 1.1, 1.25)))
        explanation = SUBMITTED.sub(rf"\g<1>{answer}", row["explanation"])
        moved.append(row | {"prediction": str(answer), "explanation": explanation})
    moved = chance.sample(moved, min(len(moved), MOST_MOVED))
    wrong = amounts_of(folder, board, part)
    with Calculator.for_board(board) as calculator:
        found = diagnosed(moved, board, calculator)
        said = share(miss.follows == "no" for miss in found)
        print(f"Right workings, with another answer: follows = no {said}", flush=True)
        asides, values = [], []
        for row, miss in zip(wrong, diagnosed(wrong, board, calculator), strict=True):
            figures = miss.marking.figures if miss.marking else ()
            named = [f for f in figures if isinstance(f.claimed, float) and f.claimed > 100]
            if named:
                figure = chance.choice(named)
                values.append(round(figure.claimed * chance.uniform(1.05, 1.3)))
                aside = chance.choice(ASIDES).format(name=figure.label, value=values[-1])
                ends = [m.end() for m in re.finditer(r"\. (?=[A-Z])", row["explanation"])]
                at, text = chance.choice([0, *ends]), row["explanation"]
                asides.append(row | {"explanation": f"{text[:at]}{aside} {text[at:]}"})
        pairs = list(zip(diagnosed(asides, board, calculator), values, strict=True))
    misled = share(charges(charged(miss), [value]) for miss, value in pairs)
    print(f"Wrong workings, with an aside: charged with it {misled}")
    print(f"  given a kind {share(miss.kind for miss, _ in pairs)}")


def sentences(part: str, count: int, seed: int) -> None:
    """Print findings beside their explanations, for someone to judge one by one."""
    found = []
    for folder, board_folder in SETS.values():
        board = read_board(board_folder)
        rows = amounts_of(folder, board, part)
        with Calculator.for_board(board) as calculator:
            found += zip(rows, diagnosed(rows, board, calculator), strict=True)
    said = [(row, miss) for row, miss in found if miss.kind or miss.follows == "no"]
    for number, (row, miss) in enumerate(
        random.Random(seed).sample(said, min(count, len(said))), 1
    ):
        print(f"{number}. {' '.join(key_of(row))}: {miss.kind}, {miss.provision}")
        print(f"  {' '.join(row['explanation'].split())}\n  >> {miss.explanation}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["measure", "earlier", "planted", "sentences"])
    parser.add_argument("--part", choices=["built-on", "held-out"], default="built-on")
    parser.add_argument(
        "--pilot", type=Path, default="pilot", help="the pilot command of another release"
    )
    parser.add_argument("--reader", help="a model, whose journal is kept in ./readers")
    parser.add_argument("--budget-usd", type=float, default=0)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    model, budget = options.reader, options.budget_usd
    readers = [ModelReader(model, ".", budget_usd=budget)] if model else []
    print(machine(), flush=True)
    {
        "measure": lambda: measure(options.part, readers),
        "earlier": lambda: earlier(options.part, options.pilot),
        "planted": lambda: planted(options.part),
        "sentences": lambda: sentences(options.part, options.count, options.seed),
    }[options.what]()


if __name__ == "__main__":
    main()
