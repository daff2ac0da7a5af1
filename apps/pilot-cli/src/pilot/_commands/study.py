"""`pilot study`: many models, arms and repeats from one file."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import attrs
from cyclopts import App, Parameter

from pilot._boards import open_calculator
from pilot._errors import FINE, HOUSEHOLDS_REMAIN, UsageError
from pilot._options import AllowUnboundedSearch, AsJson, BoardOption, NoCache, ReformOption, Without
from pilot._results.diagnosing import engine_diagnoser
from pilot._results.scoring import require_outside_boards
from pilot._results.study import report_study, study_board
from pilot._run.claim import claim_directory
from pilot._run.running import prepare
from pilot._run.settings import Problems
from pilot._run.study import planning
from pilot._run.study.directory import find_study
from pilot._run.study.dry_run import look_ahead
from pilot._run.study.file import read_study_file
from pilot._run.study.running import start_study
from pilot._screens.comparison import show_findings
from pilot._screens.study_run import show_study_ahead, show_study_summary, warnings_of
from pilot._screens.terminal import print_json, warn
from pilot._simulation import simulated_together

app = App(name="study", help="Run many models, arms and repeats under one budget.")


@app.command
def run(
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
    problems, subject = Problems(), f"The study {file}"
    study = read_study_file(file, problems, cache=not no_cache)
    stored = find_study(out_dir)
    terms = planning.Terms(
        budget_usd=planning.budget_of(study, out_dir, stored),
        reform=reform,
        allow_drift=allow_drift,
        allow_unbounded_search=allow_unbounded_search,
        simulated=simulate,
    )
    planning.check_models(study, terms, problems, needs_key=not (dry_run or simulate))
    with problems.at("--out-dir"):
        require_outside_boards(out_dir / "cells")
        planning.require_same_study(out_dir, stored, study.board, simulated=simulate)
    problems.refuse(subject)
    plans = planning.plan_cells(study, out_dir, terms)
    with ExitStack() as stack:
        calculator = stack.enter_context(
            open_calculator(study.board, reform=reform, no_cache=no_cache)
        )
        if simulate and not dry_run:
            plans = stack.enter_context(simulated_together(plans))
        starts = planning.open_cells(plans, calculator, out_dir, stored, problems)
        retired = planning.retired_cells(plans, out_dir, stored)
        planning.check_spend_is_known(starts, retired, problems)
        problems.refuse(subject)
        if dry_run:
            planning.check_models(study, terms, problems, needs_key=not simulate)
            for problem in problems.found:
                warn(f"warning: {problem}")
            ahead = look_ahead(study, out_dir, starts, retired)
            print_json(attrs.asdict(ahead)) if as_json else show_study_ahead(ahead)
            return FINE
        prepare(starts, calculator)
        stack.enter_context(claim_directory(out_dir, "pilot study run"))
        if find_study(out_dir) != stored:
            raise UsageError(f"Another start has just changed {out_dir}. Give the command again.")
        summary = start_study(study, out_dir, starts, retired)
    print_json(attrs.asdict(summary)) if as_json else show_study_summary(summary, out_dir)
    for warning in warnings_of(summary):
        warn(warning)
    if summary.remaining or summary.stopped:
        return summary.signal_status or HOUSEHOLDS_REMAIN
    return FINE


@app.command
def report(
    directory: Path,
    /,
    *,
    board: BoardOption = None,
    without: Without = None,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Say what a study found, and write its report.html and one for each cell.

    It sends nothing to any model, and loads the engine only for misses not yet diagnosed.

    Parameters
    ----------
    directory
        The `--out-dir` of `pilot study run`.
    """
    opened = study_board(directory, board)
    with engine_diagnoser(opened, reform=reform, no_cache=no_cache) as diagnoser:
        findings = report_study(directory, opened, diagnoser, without or ())
    print_json(findings.as_json()) if as_json else show_findings(findings)
    return findings.warn_of_gaps()
