"""`pilot run` and `pilot study`: ask models about a board's households."""

import math
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

from contracts import Rate, load_card, vendor_of
from diagnose.report.wording import title_of
from pilot._boards import SAMPLE, open_board
from pilot._commands.misses import report_on_study
from pilot._errors import FINE, HOUSEHOLDS_REMAIN, UsageError
from pilot._options import FLATTENED, AsJson, OutDir, Words
from pilot._run.arm_file import load_arm
from pilot._run.design import Design, Terms
from pilot._run.dry_run import dry_run
from pilot._run.plan import Plan
from pilot._run.running import run_start
from pilot._run.study_file import read_study_file
from pilot._screens import study_run as screen
from pilot._screens.run_progress import RunProgress
from pilot._screens.terminal import present, warn

_AtLeastOne = Parameter(validator=validators.Number(gte=1))

study = App(name="study", help="Run many models, arms and repeats under one budget.")


def run(
    *,
    board: str,
    model: str,
    out_dir: OutDir,
    arm: str = "pe",
    scenarios: Words = None,
    limit: Annotated[int | None, _AtLeastOne] = None,
    workers: Annotated[int, _AtLeastOne] = 8,
    budget_usd: float | None = None,
    no_budget: bool = False,
    reserve_usd: float | None = None,
    terms: Annotated[Terms, FLATTENED] = Terms(),
    as_json: AsJson = False,
) -> int:
    """Ask a model about a board's households, under a hard budget.

    The same command goes on where the last one stopped. It exits 3 while households remain.

    Parameters
    ----------
    board
        A board's folder, or `sample`.
    model
        A name from `pilot models`, or the path of a TOML card.
    arm
        `pe` has the calculator and `none` has no tool. docs/first-study.md describes the other
        built-in arms, and how to write one as a TOML file, whose path goes here.
    scenarios
        Only these households.
    limit
        Only the first so many households.
    workers
        Conversations at once.
    budget_usd
        The most that all starts in this directory may spend together. By default the directory's
        last budget, or 50.
    no_budget
        Switch the budget off, as a model without a price needs.
    reserve_usd
        What must be free for a household to start. By default, three requests at their worst.
    """
    for flag, usd in (("--budget-usd", budget_usd), ("--reserve-usd", reserve_usd)):
        if usd is not None and no_budget:
            raise UsageError(f"Give {flag} or --no-budget, not both.")
        if usd is not None and not 0 <= usd < math.inf:
            raise UsageError(f"{flag} must be an amount in US dollars, 0 or more, not {usd}.")
    card, chosen_arm = load_card(model), load_arm(arm)
    opened = open_board(board, cache=not terms.no_cache)
    one_cell = Design(
        name=card.name + chosen_arm.label_ending,
        board=opened,
        households=opened.choose(scenarios, limit),
        models=[card],
        arms=[chosen_arm],
        seed=None,
        budget_usd=budget_usd,
        no_budget=no_budget,
        reserve_usd=reserve_usd,
        rates={vendor_of(card): Rate(workers=workers)},
        keep_board=board == SAMPLE,
    )
    return _start(Plan(one_cell, out_dir, terms, flat=True), as_json=as_json)


@study.command(name="run")
def run_study(
    file: Path,
    /,
    *,
    out_dir: Annotated[Path, Parameter(help="The study's directory.")],
    terms: Annotated[Terms, FLATTENED] = Terms(),
    as_json: AsJson = False,
) -> int:
    """Run every cell of a study file, under one hard budget.

    The same command goes on where the last one stopped, and buys only what the file has gained.
    It exits 3 while conversations remain.

    Parameters
    ----------
    file
        A study, in TOML.
    terms.dry_run
        Show each cell's cost and the smallest effect that could be detected, and send nothing.
    terms.simulate
        Rehearse with scripted models on loopback. It needs no key, and marks the study simulated.
    """
    return _start(Plan(Design(**read_study_file(file, terms)), out_dir, terms), as_json=as_json)


study.command(report_on_study, name="report")


def _start(plan: Plan, *, as_json: bool) -> int:
    if plan.terms.dry_run:
        ahead = dry_run(plan)
        for warning in ahead.warnings:
            warn(f"warning: {warning}")
        present(as_json, screen.dry_run_json(ahead, plan), screen.dry_run_lines(ahead, plan))
        return FINE
    title = title_of(plan.study.name, simulated=plan.terms.simulate)
    summary, stop = run_start(plan, RunProgress(title))
    present(as_json, screen.summary_json(summary, plan), screen.summary_lines(title, summary, plan))
    if summary.remaining or summary.stopped:
        return stop.exit_status or HOUSEHOLDS_REMAIN
    return FINE
