import math
import shlex
from contextlib import nullcontext
from typing import Annotated

import attrs
from cyclopts import Parameter, validators

from contracts import check_ready, load_card, read_journal
from pilot._boards import SAMPLE, open_board, open_calculator
from pilot._errors import FINE, HOUSEHOLDS_REMAIN, UsageError
from pilot._options import AllowUnboundedSearch, AsJson, NoCache, OutDir, ReformOption
from pilot._results.scoring import require_outside_boards
from pilot._run.arm_file import load_arm, require_prompts
from pilot._run.claim import require_same_run
from pilot._run.directory import RunDirectory
from pilot._run.dry_run import show_dry_run
from pilot._run.plan import DEFAULT_BUDGET_USD, SAMPLE_COPY, Plan, choose_households
from pilot._run.running import RunSummary, start_run
from pilot._screens.figures import counted, plural
from pilot._screens.run_progress import spent_of_budget
from pilot._screens.terminal import print_json, say, warn
from pilot._simulation import simulated

_AtLeastOne = Parameter(validator=validators.Number(gte=1))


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
        `pe` has the calculator and `none` has no tool. docs/studies.md describes the other built-in
        arms, and how to write one as a TOML file, whose path goes here.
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
    directory = RunDirectory(out_dir)
    budget = _budget(directory, budget_usd, reserve_usd, no_budget=no_budget)
    card, chosen_arm = load_card(model), load_arm(arm)
    if not dry_run:
        search = chosen_arm.search(allow_unbounded=allow_unbounded_search)
        check_ready(card, budget_usd=budget, web_search=search, needs_key=not simulate)
    require_outside_boards(out_dir / "households")
    opened = open_board(board, cache=not no_cache)
    # Scoring reads these, and a fault in them is cheaper to hear of now.
    opened.predictions(card.name)
    plan = Plan(
        directory=directory,
        board=opened,
        households=choose_households(opened, scenarios, limit),
        card=card,
        arm=chosen_arm,
        budget_usd=budget,
        reserve_usd=reserve_usd,
        workers=workers,
        reform=reform,
        allow_drift=allow_drift,
        allow_unbounded_search=allow_unbounded_search,
        simulated=simulate,
        board_copy=out_dir / SAMPLE_COPY if board == SAMPLE else None,
    )
    require_prompts(plan.arm, plan.households)
    require_same_run(plan)
    with open_calculator(opened, reform=reform, no_cache=no_cache) as calculator:
        if dry_run:
            show_dry_run(plan, calculator, as_json=as_json)
            return FINE
        with simulated(plan) if simulate else nullcontext(plan) as plan:
            summary = start_run(plan, calculator)
    if as_json:
        print_json(attrs.asdict(summary))
    else:
        _print_summary(plan, summary)
    for note in summary.notes:
        warn(note)
    if summary.stopped:
        warn(summary.stopped)
    if summary.remaining or summary.stopped:
        return summary.signal_status or HOUSEHOLDS_REMAIN
    return FINE


def _budget(
    directory: RunDirectory, given: float | None, reserve: float | None, *, no_budget: bool
) -> float | None:
    for flag, usd in (("--budget-usd", given), ("--reserve-usd", reserve)):
        if usd is not None and no_budget:
            raise UsageError(f"Give {flag} or --no-budget, not both.")
        if usd is not None and not 0 <= usd < math.inf:
            raise UsageError(f"{flag} must be an amount in US dollars, 0 or more, not {usd}.")
    if no_budget:
        return None
    if given is not None:
        return given
    if (manifest := directory.manifest()) and manifest.study:
        raise UsageError(
            f"{directory.path} is a cell of the study {manifest.study}, whose budget covers all "
            "its cells. Go on with `pilot study run`, or give this cell its own --budget-usd."
        )
    last = read_journal(directory.journal).budget_usd if directory.has_journal else None
    return DEFAULT_BUDGET_USD if last is None else last


def _print_summary(plan: Plan, summary: RunSummary) -> None:
    done = summary.households - len(summary.remaining)
    statuses = f" ({counted(summary.statuses)})" if summary.statuses else ""
    say(
        f"{plan.title}: {done:,} of {plural(summary.households, 'household')} done{statuses}; "
        f"{spent_of_budget(summary.spent_usd, summary.budget_usd)}."
    )
    if summary.needed_budget_usd:
        say(f"To go on, run the same command with --budget-usd {summary.needed_budget_usd:.2f}")
    elif summary.remaining or summary.stopped:
        say("To go on, run the same command again.")
    else:
        say(f"Next: pilot report --out-dir {shlex.quote(str(plan.directory.path))}")
