import asyncio
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import boundary
from contracts import load_card, write_whole
from diagnose import ScoredRun, current_diagnoses, score_run, stored_diagnoses
from diagnose.report import write_reports
from engine_bridge import Board, Calculator, read_board, write_sample_board
from pilot._boundary.screen import figure
from pilot._errors import FAULT_FOUND, FINE, UsageError
from pilot._folders.directory import RunDirectory
from pilot._folders.folder import open_run
from pilot._run.arms import ARMS
from pilot._run.design import Design, Terms
from pilot._run.plan import Plan
from pilot._run.running import Watcher, run_start
from pilot._screens import demo as screen
from pilot._screens.results import warn_of_gaps

_NAME = "The demo"
_MODELS = ("gpt-6-sol", "claude-opus-5.5", "gemini-4-argon")
_SLOW_TO_IMPORT = ("anthropic", "google.genai", "jinja2", "scipy.optimize")


def demo(*, out_dir: Path | None = None) -> int:
    """Run the whole job on simulated models, with no key.

    Parameters
    ----------
    out_dir
        A new or empty folder. By default `pilot-demo`, with a number added if that is taken.
    """
    folder = out_dir or _unused(Path("pilot-demo"))
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty. Give a new or empty --out-dir.")
    screen.show_opening()
    write_whole(folder / "SIMULATED.txt", f"{screen.NOTICE}\n".encode())
    with Calculator() as calculator:
        # What needs no engine is done while the engine loads.
        calculator.warm()
        summary, status = _experiment(folder)
        for name in _SLOW_TO_IMPORT:
            import_module(name)
        write_sample_board(folder / "sample-board", calculator=calculator)
        board = read_board(folder / "sample-board")
        runs = _ask(folder, board, calculator)
        diagnoses = current_diagnoses(runs, calculator)
    reports = write_reports(folder / "simulated-comparison", _NAME, runs, stored_diagnoses)
    reports.page.write(reports.path)
    screen.show_pilot(runs, diagnoses)
    screen.show_boundary(summary, status)
    screen.show_next_steps(reports.path)
    return warn_of_gaps(reports) or (FINE if status == "verified" else FAULT_FOUND)


def _experiment(folder: Path) -> tuple[boundary.Summary, str]:
    """Run a boundary experiment, and verify its evidence."""
    evidence = folder / "simulated-boundary"
    experiment = boundary.run_protocol(boundary.reference_protocol(), evidence, simulate="exact")
    summary = asyncio.run(experiment)
    write_whole(folder / "simulated-boundary.svg", figure(summary).encode())
    status = boundary.verify(evidence).status
    return summary, status


def _ask(folder: Path, board: Board, calculator: Calculator) -> Sequence[ScoredRun]:
    """Each model without the calculator, and then with it beside that baseline."""
    paths = {(m, arm): folder / f"simulated-{m}-{arm}" for m in _MODELS for arm in ("none", "pe")}
    for (model, arm), path in paths.items():
        cell = Design(board=board, models=[load_card(model)], arms=[ARMS[arm]], seed=None)
        plan = Plan(cell, path, Terms(simulate=True), flat=True)
        (ended,) = run_start(plan, Watcher(), calculator)[0].cells
        if ended.remaining:
            cause = ended.stopped or next(iter(ended.errors.values()), "")
            raise UsageError(f"The simulated run of {ended.label} did not finish. {cause}")
    runs = {cell: open_run(RunDirectory(path)) for cell, path in paths.items()}
    return [
        score_run(run, board, baseline=runs[model, "none"] if arm == "pe" else None)
        for (model, arm), run in runs.items()
    ]


def _unused(path: Path) -> Path:
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_name(f"{path.name}-{number}")
    return candidate
