from pathlib import Path

from contracts import load_card
from engine_bridge import Board, Calculator, read_board, write_sample_board
from pilot._boards import open_calculator
from pilot._commands import boundary
from pilot._commands.report import report
from pilot._errors import UsageError
from pilot._files import write_text
from pilot._results.diagnosing import write_diagnoses
from pilot._results.opening import open_scored
from pilot._results.scoring import write_score
from pilot._run.arms import ARMS
from pilot._run.directory import RunDirectory
from pilot._run.plan import Plan
from pilot._run.running import start_run
from pilot._screens.diagnosis import show_diagnosis
from pilot._screens.score import print_score
from pilot._screens.terminal import say
from pilot._simulation import simulated

_MODELS = ("gpt-6-sol", "claude-opus-5.5", "gemini-4-argon")
_MISSES_SHOWN = 4
_NOTICE = (
    "Everything in this demo is simulated: scripted models on loopback answer in place of the "
    "real ones, and no money is spent. The households are invented; the engine is real."
)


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
    say(_NOTICE)
    say("Calculating the sample board's references. The engine's first start takes a minute...")
    write_sample_board(folder / "sample-board")
    write_text(folder / "SIMULATED.txt", _NOTICE + "\n")
    board = read_board(folder / "sample-board")
    with open_calculator(board) as calculator:
        runs = [_pilot(folder, board, calculator, model) for model in _MODELS]

    _heading("A boundary experiment, simulated")
    evidence = folder / "simulated-boundary"
    status = boundary.run(output=evidence, simulate=True) or boundary.verify(evidence)

    _heading("Reports of the simulated runs")
    for run in runs:
        status = report(run) or status
    say(f"Open {(runs[0] / 'report.html').resolve().as_uri()}")

    _heading("A real run: five households, at most $5, with your key in OPENAI_API_KEY")
    say(
        "uv run pilot run --board sample --model gpt-6-sol --limit 5 --budget-usd 5 "
        "--out-dir runs/smoke"
    )
    return status


def _pilot(folder: Path, board: Board, calculator: Calculator, model: str) -> Path:
    """One model without and with the tool, scored and diagnosed. Returns the second run."""
    _heading(f"{model}, simulated")
    baseline = _run(folder, board, calculator, model, "none")
    directory = _run(folder, board, calculator, model, "pe")
    scored = open_scored(directory, board, baseline=baseline.path)
    summary = write_score(scored)
    print_score(summary)
    say()
    diagnosis = write_diagnoses([scored], calculator)
    show_diagnosis(diagnosis, limit=_MISSES_SHOWN)
    if model == _MODELS[-1]:
        say("\n" + "\n".join(summary.caveats))
    return directory.path


def _run(folder: Path, board: Board, calculator: Calculator, model: str, arm: str) -> RunDirectory:
    plan = Plan(
        directory=RunDirectory(folder / f"simulated-{model}-{arm}"),
        board=board,
        households=board.households,
        card=load_card(model),
        arm=ARMS[arm],
        budget_usd=50,
        workers=len(board.households),
    )
    with simulated(plan) as plan:
        summary = start_run(plan, calculator)
    if summary.remaining:
        cause = summary.stopped or next(iter(summary.errors.values()), "")
        raise UsageError(f"The run of {plan.title} did not finish. {cause}")
    return plan.directory


def _unused(path: Path) -> Path:
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_name(f"{path.name}-{number}")
    return candidate


def _heading(text: str) -> None:
    say(f"\n== {text}\n")
