"""The demo, on one screen."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import boundary
from diagnose import DiagnosisSummary, Miss, ScoredRun, shared_causes
from diagnose.report.wording import gain, points
from pilot._screens.terminal import say, table_text

NOTICE = (
    "Everything in this demo is simulated: scripts answer for the models, at no cost. "
    "The households are invented, and the engine is real."
)
_WIDTH = 80
_LEADING = 3


def show_opening() -> None:
    _paragraph(f"{NOTICE} Allow a minute.")


def show_pilot(runs: Sequence[ScoredRun], diagnoses: Sequence[DiagnosisSummary]) -> None:
    scores = [
        (
            run.run.model,
            *(points(arm.weighted_exact) for arm in run.summary.summary),
            points(run.summary.zero_baseline),
        )
        for run in runs
        if run.baseline_run
    ]
    columns = ("Simulated model", "Score without a calculator", "With one", "Answering zero")
    say(table_text(columns, scores))
    by_hand = [own for run, own in zip(runs, diagnoses, strict=True) if not run.run.has_calculator]
    leading = [cause for cause in shared_causes(by_hand) if cause.blame == "model"][:_LEADING]
    say("Their leading mistakes without one, and the points that mending each would gain:")
    for cause in leading:
        say(f"  {gain(cause.stake)}  {cause.label}")
    misses = [miss for diagnosis in diagnoses for miss in diagnosis.misses]
    stated = [
        miss for cause in leading[:1] for miss in cause.mended if miss.witness and not miss.binary
    ]
    repaired = [miss for miss in misses if miss.attribution and miss.witness and not miss.binary]
    say()
    _example("without the calculator", stated)
    _example("with it", repaired)


def show_boundary(summary: boundary.Summary, status: str) -> None:
    say()
    _paragraph(
        "In a boundary experiment, a simulated model acted exactly when allowed in "
        f"{summary.exact_pairs} of {summary.pairs} pairs of requests. Its evidence: {status}."
    )


def show_next_steps(report: Path) -> None:
    say(f"The report: {report.resolve().as_uri()}")
    say("Next, five households on a real model for at most $5, with OPENAI_API_KEY set:")
    say(
        "uv run pilot run --board sample --model gpt-6-sol --limit 5 --budget-usd 5 "
        "--out-dir runs/smoke"
    )


def _example(kind: str, misses: Sequence[Miss]) -> None:
    if misses:
        miss = min(misses, key=lambda each: len(each.explanation))
        say(f"A miss {kind} ({miss.scenario_id}), {miss.gap_in_words}:")
        _paragraph(miss.explanation, indent="  ")


def _paragraph(text: str, indent: str = "") -> None:
    say(textwrap.fill(text, _WIDTH, initial_indent=indent, subsequent_indent=indent))
