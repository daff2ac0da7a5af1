"""How long a large report takes to open in Chromium, beside the same page built all at load.

The run is simulated and is a hard case: the real board's households over and over, every one with
two misses and a conversation of eight calculations, seven of them refused.

    python benchmarks/report_opening.py [--households 1000] [--opens 5]
"""

import argparse
import csv
import itertools
import json
import re
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from _shared import machine, real_board
from playwright.sync_api import sync_playwright

from engine_bridge import Calculator, read_board
from pilot._cli import main as pilot

PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
MISSED = ("payroll_tax", "federal_income_tax_before_refundable_credits")


def write_board(folder, board, copies):
    """`copies` takes each new id to the household of `board` that it repeats."""
    folder.mkdir()
    shutil.copyfile(board.path / "conventions.json", folder / "conventions.json")
    with (board.path / "scenarios.csv").open(encoding="utf-8", newline="") as file:
        facts = {
            row["scenario_id"]: json.loads(row["scenario_json"]) for row in csv.DictReader(file)
        }
    tables = {
        "scenarios.csv": [("scenario_id", "scenario_json")]
        + [(id, json.dumps(facts[h.id] | {"id": id})) for id, h in copies.items()],
        "reference_outputs.csv": [("scenario_id", "variable", "value")]
        + [(id, *row) for id, h in copies.items() for row in h.references.items()],
    }
    for name, rows in tables.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)


def conversations(board, households):
    """For each household, a record in which the head's wages were entered $20,000 too high."""
    calls = []
    for household in households:
        situation = json.loads(json.dumps(household.situation))
        next(iter(situation["people"].values()))["employment_income"][str(board.year)] += 20_000
        variables = sorted({output.variables[0] for output in household.outputs})
        calls.append(json.dumps({"situation": json.dumps(situation), "variables": variables}))
    with Calculator.for_board(board) as calculator:
        results = calculator.call_many(calls)
        refusals = calculator.call_many(call.replace("state_code", "stat_code") for call in calls)
    for household, call, result, refusal in zip(households, calls, results, refusals, strict=True):
        values = {name: entry["values"] for name, entry in result["results"].items()}
        wrong = {o.key: o.read(values) for o in household.outputs if o.key in MISSED}
        answers = {**household.references, **wrong}
        explanations = {key: f"From the calculator. value = {answers[key]}" for key in answers}
        made = [
            {"name": "calculate_household", "arguments": call, "result": each}
            for each in [*[refusal] * 7, result]
        ]
        made.append({"name": "submit_outputs", "arguments": json.dumps({"outputs": explanations})})
        yield {
            "model": "simulated",
            "simulated": True,
            "status": "complete",
            "predictions": answers,
            "explanations": explanations,
            "turns": [{"index": n, "calls": [each]} for n, each in enumerate(made)],
            "messages": [{"role": "user", "content": board.prompt(household, "tool").text}],
        }


def write_report(folder, count, distinct):
    board = read_board(real_board())
    households = board.households[: min(count, distinct)]
    ids = [f"household_{number:05}" for number in range(count)]
    write_board(folder / "board", board, dict(zip(ids, itertools.cycle(households), strict=False)))
    (folder / "run/households").mkdir(parents=True)
    for id, record in zip(ids, itertools.cycle(conversations(board, households)), strict=False):
        (folder / f"run/households/{id}.json").write_text(json.dumps(record | {"scenario_id": id}))
    if pilot(["report", "--out-dir", str(folder / "run"), "--board", str(folder / "board")]):
        raise SystemExit("The report could not be written.")
    return folder / "run/report.html"


def built_at_load(report):
    """The same page with what each miss opens to as ordinary hidden markup."""
    stored = re.compile(r'<script type="text/html"(.*?)</script>', re.DOTALL)
    path = report.with_name("eager.html")
    path.write_text(stored.sub(r"<div hidden\1</div>", report.read_text("utf-8")), "utf-8")
    return path


def seconds_to_open(browser, path):
    """From navigation, in a fresh tab, until the script has run and a frame is painted."""
    page = browser.new_page()
    started = time.perf_counter()
    page.goto(path.as_uri(), timeout=0)
    page.evaluate(PAINTED)
    elapsed = time.perf_counter() - started
    page.close()
    return elapsed


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--households", type=int, default=1000)
    parser.add_argument("--distinct", type=int, default=10, help="households that are repeated")
    parser.add_argument("--opens", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        report = write_report(Path(scratch), options.households, options.distinct)
        pages = (report, built_at_load(report))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        times = [[seconds_to_open(browser, page) for page in pages] for _ in range(options.opens)]
        ours, eager = map(statistics.median, zip(*times, strict=True))
        print(f"{machine()}, Chromium {browser.version}; {report.stat().st_size / 1e6:.0f} MB")
        print(f"report.html         {ours:5.2f} s (median of {options.opens})")
        print(f"all built at load   {eager:5.2f} s ({eager / ours:.1f} times as long)")


if __name__ == "__main__":
    main()
