"""How long a large report takes to open in Chromium, beside the same page built all at load.

The run is simulated and is a hard case: the real board's households over and over, every one with
two misses and a conversation of eight calculations, seven of them refused. No engine is loaded.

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

from diagnose import (
    CallEvidence,
    ComparedFact,
    Diagnosis,
    DiagnosisSummary,
    LuckCount,
    Miss,
    score_run,
)
from diagnose.report import run_report
from engine_bridge import read_board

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


def record_of(board, household):
    """Seven refused calculations, one that works, and two answers that are $1,000 off."""
    variables = sorted({output.variables[0] for output in household.outputs})
    call = json.dumps({"situation": json.dumps(household.situation), "variables": variables})
    answers = {key: value + 1000 * (key in MISSED) for key, value in household.references.items()}
    explanations = {key: f"From the calculator. value = {value}" for key, value in answers.items()}
    refusal = {"error": "validation", "problems": ["unknown variable 'stat_code'"]}
    values = {key: {"period": "2026", "values": {"unit": value}} for key, value in answers.items()}
    made = [
        {"name": "calculate_household", "arguments": call, "result": result}
        for result in [*[refusal] * 7, {"results": values}]
    ]
    made.append({"name": "submit_outputs", "arguments": json.dumps({"outputs": explanations})})
    return {
        "model": "simulated",
        "simulated": True,
        "status": "complete",
        "predictions": answers,
        "explanations": explanations,
        "turns": [{"index": n, "calls": [each]} for n, each in enumerate(made)],
        "messages": [{"role": "user", "content": board.prompt(household, "tool").text}],
    }


def made_up_diagnosis(run, copies):
    """As bulky as the engine's would be: each miss has the whole household."""
    misses = []
    for row in run.score.rows:
        if not row.credit:
            situation = copies[row.scenario_id].situation
            facts = tuple(
                ComparedFact(f"{who}.{name}", who, name, str(value), str(value), False)
                for group in situation.values()
                for who, own in group.items()
                for name, value in own.items()
            )
            misses.append(
                Miss(
                    model=run.label,
                    binary=row.binary,
                    scenario_id=row.scenario_id,
                    state="TX",
                    key=row.variable,
                    program=row.program,
                    reference=row.reference,
                    answer=row.answer,
                    category="wrong_input_mapping",
                    score_cost=row.weight / len(copies),
                    explanation="The model entered one amount wrongly. " * 4,
                    calls=CallEvidence(comparison=facts),
                )
            )
    return DiagnosisSummary(
        models=(run.label,),
        simulated=True,
        board_identity=run.board.identity,
        records_digest="",
        waiting=0,
        damaged=(),
        causes=(),
        luck=LuckCount(answers=0, households=0),
        diagnoses=tuple(
            Diagnosis(model=m.model, scenario_id=m.scenario_id, misses=(m,)) for m in misses
        ),
    )


def large_report(folder, count):
    board = read_board(real_board())
    ids = [f"household_{number:05}" for number in range(count)]
    copies = dict(zip(ids, itertools.cycle(board.households), strict=False))
    write_board(folder / "board", board, copies)
    (folder / "run/households").mkdir(parents=True)
    for id, household in copies.items():
        record = record_of(board, household) | {"scenario_id": id}
        (folder / f"run/households/{id}.json").write_text(json.dumps(record))
    run = score_run(folder / "run", read_board(folder / "board"))
    diagnosis = made_up_diagnosis(run, copies)
    print(f"{count:,} households, {len(diagnosis.misses):,} misses")
    run_report(run, diagnosis).write(folder / "report.html")
    return folder / "report.html"


def built_at_load(report):
    """The same page with what each miss and household opens to as ordinary hidden markup."""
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
    parser.add_argument("--opens", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        report = large_report(Path(scratch), options.households)
        pages = (report, built_at_load(report))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        times = [[seconds_to_open(browser, page) for page in pages] for _ in range(options.opens)]
        ours, eager = map(statistics.median, zip(*times, strict=True))
        print(f"{machine()}, Chromium {browser.version}; {report.stat().st_size / 1e6:.0f} MB")
        print(f"report.html         {ours:5.2f} s (median of {options.opens})")
        print(f"all built at load   {eager:5.2f} s ({eager / ours:.1f} times as long)")


if __name__ == "__main__":
    main()
