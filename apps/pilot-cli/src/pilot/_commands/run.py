"""`pilot run` and `pilot study`: ask models about a board's households."""

import math
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

from contracts import Rate, load_card, vendor_of
from pilot._boards import SAMPLE, open_board
from pilot._commands.readers import open_readers, show_readers
from pilot._errors import FINE, HOUSEHOLDS_REMAIN, UsageError
from pilot._options import (
    AbsentAsMiss,
    AllowUnboundedSearch,
    AsJson,
    BoardOption,
    Metric,
    NoCache,
    NoReaderBudget,
    OutDir,
    Programs,
    ReaderBudget,
    ReaderOption,
    ReformOption,
    Weights,
    Without,
)
from pilot._results.diagnosing import engine_diagnoser
from pilot._results.study import report_study, study_board
from pilot._run.arm_file import load_arm
from pilot._run.design import Design, Terms, choose_households
from pilot._run.dry_run import dry_run as look_ahead
from pilot._run.plan import title_of
from pilot._run.running import run_start
from pilot._run.study_file import read_study_file
from pilot._screens import study_run as screen
from pilot._screens.results import show_findings, warn_of_gaps
from pilot._screens.run_progress import RunProgress
from pilot._screens.terminal import print_json, warn

_AtLeastOne = Parameter(validator=validators.Number(gte=1))

study = App(name="study", help="Run many models, arms and repeats under one budget.")


def run(
    *,
    board: str,
    model: str,
    out_dir: OutDir,
    arm: str = "pe",
    scenarios: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    limit: Annotated[int | None, _AtLeastOne] = None,
    workers: Annotated[int, _AtLeastOne] = 8,
    budget_usd: float | None = None,
    no_budget: bool = False,
    reserve_usd: float | None = None,
    reform: ReformOption = None,
    allow_drift: bool = False,
    allow_unbounded_search: AllowUnboundedSearch = False,
    dry_run: bool = False,
    simulate: bool = False,
    no_cache: NoCache = False,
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
    allow_drift
        Run even if the calculator does not give the board's references.
    dry_run
        Show what would be sent and what it might cost, and send nothing.
    simulate
        Rehearse with a scripted model on loopback. It needs no key, and marks the run simulated.
    """
    for flag, usd in (("--budget-usd", budget_usd), ("--reserve-usd", reserve_usd)):
        if usd is not None and no_budget:
            raise UsageError(f"Give {flag} or --no-budget, not both.")
        if usd is not None and not 0 <= usd < math.inf:
            raise UsageError(f"{flag} must be an amount in US dollars, 0 or more, not {usd}.")
    card, chosen_arm = load_card(model), load_arm(arm)
    opened = open_board(board, cache=not no_cache)
    one_cell = Design(
        name=card.name + chosen_arm.label_ending,
        board=opened,
        households=choose_households(opened, scenarios, limit),
        models=[card],
        arms=[chosen_arm],
        seed=None,
        budget_usd=budget_usd,
        no_budget=no_budget,
        reserve_usd=reserve_usd,
        rates={vendor_of(card): Rate(workers=workers)},
        keep_board=board == SAMPLE,
    )
    terms = Terms(
        folder=out_dir,
        flat=True,
        dry_run=dry_run,
        simulate=simulate,
        reform=reform,
        allow_drift=allow_drift,
        allow_unbounded_search=allow_unbounded_search,
        cache=not no_cache,
    )
    return _start(one_cell, terms, as_json=as_json)


@study.command(name="run")
def run_study(
    file: Path,
    /,
    *,
    out_dir: Annotated[Path, Parameter(help="The study's directory.")],
    dry_run: bool = False,
    simulate: bool = False,
    reform: ReformOption = None,
    allow_drift: bool = False,
    allow_unbounded_search: AllowUnboundedSearch = False,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Run every cell of a study file, under one hard budget.

    The same command goes on where the last one stopped, and buys only what the file has gained.
    It exits 3 while conversations remain.

    Parameters
    ----------
    file
        A study, in TOML.
    dry_run
        Show each cell's cost and the smallest effect that could be detected, and send nothing.
    simulate
        Rehearse with scripted models on loopback. It needs no key, and marks the study simulated.
    allow_drift
        Run even if the calculator does not give the board's references.
    """
    terms = Terms(
        folder=out_dir,
        dry_run=dry_run,
        simulate=simulate,
        reform=reform,
        allow_drift=allow_drift,
        allow_unbounded_search=allow_unbounded_search,
        cache=not no_cache,
    )
    return _start(Design(**read_study_file(file, terms)), terms, as_json=as_json)


@study.command(name="report")
def report_on_study(
    directory: Path,
    /,
    *,
    board: BoardOption = None,
    without: Without = None,
    absent_as_miss: AbsentAsMiss = False,
    metric: Metric = "exact",
    programs: Programs = None,
    weights: Weights = None,
    reader: ReaderOption = None,
    budget_usd: ReaderBudget = None,
    no_budget: NoReaderBudget = False,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Say what a study found, and write its report.html and one for each cell.

    It loads the engine only for misses not yet diagnosed, and asks no model but `--reader`.

    Parameters
    ----------
    directory
        The `--out-dir` of `pilot study run`.
    """
    opened = study_board(directory, board)
    readers = open_readers(reader, directory, budget_usd, no_budget=no_budget)
    with engine_diagnoser(opened, reform=reform, no_cache=no_cache, readers=readers) as diagnoser:
        findings = report_study(
            directory,
            opened,
            diagnoser,
            without or (),
            absent_as_miss=absent_as_miss,
            metric=metric,
            programs=programs,
            weights=weights,
        )
    print_json(findings.as_json()) if as_json else show_findings(findings)
    unread = show_readers(readers)
    return warn_of_gaps(findings) or unread


def _start(design: Design, terms: Terms, *, as_json: bool) -> int:
    if terms.dry_run:
        ahead = look_ahead(design, terms)
        for warning in ahead.warnings:
            warn(f"warning: {warning}")
        if as_json:
            print_json(screen.dry_run_json(ahead, terms))
        else:
            screen.show_dry_run(ahead, terms)
        return FINE
    title = title_of(design.name, simulated=terms.simulate)
    summary, stop = run_start(design, terms, RunProgress(title))
    if as_json:
        print_json(screen.summary_json(design.name, summary, terms))
    else:
        screen.show_summary(title, summary, terms)
    if summary.remaining or summary.stopped:
        return stop.exit_status or HOUSEHOLDS_REMAIN
    return FINE
