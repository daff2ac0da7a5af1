"""Top-5 recall and speed of `find_variables`, beside `difflib`.

    python benchmarks/recall.py [--misses] [--every N]

The queries in recall_queries.csv are model-labelled. Tune only on the part called `tuning`.
"""

import argparse
import csv
import difflib
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from _shared import machine

from engine_bridge import Calculator, Guide

TOP = 5
FRESH_PROCESSES = 5
FIRST_SEARCH = """
import json, time
from engine_bridge import Calculator, Guide
start = time.perf_counter()
Guide(Calculator()).find_variables({"query": "child care expenses"})
print(json.dumps(time.perf_counter() - start))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true", help="list what find_variables missed")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth query")
    options = parser.parse_args()
    with Path(__file__).with_name("recall_queries.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[:: options.every]
    # On an empty cache this starts the engine, which is gone again before anything is timed.
    with Calculator() as calculator:
        names = list(calculator.catalogue())
        Guide(calculator).find_variables({"query": "age"})
    if unknown := {name for row in rows for name in row["answers"].split()} - set(names):
        raise SystemExit(f"This engine lacks the answers {', '.join(sorted(unknown))}.")
    guide = Guide(Calculator())

    def find_variables(query: str) -> list[str]:
        found = guide.find_variables({"query": query, "limit": TOP})
        return [variable["name"] for variable in found["variables"]]

    def close_matches(query: str) -> list[str]:
        # Spelled as a name and with no cutoff, which is difflib at its best.
        return difflib.get_close_matches("_".join(query.lower().split()), names, TOP, cutoff=0)

    print(f"{len(rows)} model-labelled queries, {len(names):,} variables; {machine()}")
    ours, our_times = measure(find_variables, rows)
    theirs, their_times = measure(close_matches, rows)
    print_recall(rows, ours, theirs)
    for name, seconds in (("find_variables", our_times), ("difflib", their_times)):
        median, slowest = statistics.median(seconds), max(seconds)
        print(f"{name}: median {median * 1000:.1f} ms, slowest {slowest * 1000:.1f} ms")
    print(f"ratio of medians: {statistics.median(their_times) / statistics.median(our_times):.0f}x")
    print(f"first search of a process, opening the cached index: {first_search() * 1000:.1f} ms")
    if options.misses:
        for row, hit in zip(rows, ours, strict=True):
            if not hit:
                print(f"missed ({row['part']}) {row['query']!r}: {find_variables(row['query'])}")


def measure(search, rows: list[dict[str, str]]) -> tuple[list[bool], list[float]]:
    search("age")
    hits, seconds = [], []
    for row in rows:
        start = time.perf_counter()
        found = search(row["query"])
        seconds.append(time.perf_counter() - start)
        hits.append(not set(found).isdisjoint(row["answers"].split()))
    return hits, seconds


def print_recall(rows: list[dict[str, str]], ours: list[bool], theirs: list[bool]) -> None:
    print(f"{'part':10}{'kind':8}{'queries':>8}{'find_variables':>16}{'difflib':>9}")
    for part in sorted({row["part"] for row in rows}):
        for kind in ("plain", "guess", "both"):
            at = [
                index
                for index, row in enumerate(rows)
                if row["part"] == part and kind in (row["kind"], "both")
            ]
            found, baseline = (sum(hits[index] for index in at) for hits in (ours, theirs))
            print(f"{part:10}{kind:8}{len(at):8}{found:16}{baseline:9}")


def first_search() -> float:
    command = [sys.executable, "-c", FIRST_SEARCH]
    return statistics.median(
        json.loads(subprocess.check_output(command)) for _ in range(FRESH_PROCESSES)
    )


if __name__ == "__main__":
    main()
