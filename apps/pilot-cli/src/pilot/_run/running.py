"""One start: check the calculator, hold the conversations, and look back at what came of them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import attrs

from contracts import Cell, RunResult, Start, Summary, Transcript, server_of, write_whole
from diagnose import serving_note, write_searches
from engine_bridge import Calculator, measure_drift, require_stated_law
from pilot._boards import open_calculator, require_no_drift
from pilot._run.design import Design, Terms
from pilot._run.directory import RunDirectory
from pilot._run.opening import open_run
from pilot._run.plan import Plan
from pilot._run.planning import budget_of, open_start, plan_cells
from pilot._run.simulation import simulated_together
from pilot._run.stop import Stop


class Watcher:
    """Is told how a start goes. This one keeps the warnings and shows nothing."""

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    def status(self, text: str) -> None:
        """What the start is busy with."""

    def begin(self, start: Start) -> None:
        """The conversations are about to begin."""

    def spent(self, usd: float | None) -> None:
        """The folder's spend so far."""

    def household_ended(self, plan: Plan, transcript: Transcript) -> None:
        """It ended now, or its outcome stands from an earlier start."""

    def end(self) -> None:
        """The conversations are over."""


def run_start(
    study: Design, terms: Terms, watcher: Watcher, calculator: Calculator | None = None
) -> tuple[Summary, Stop]:
    """Run what is left of the study. The `Stop` says which signal ended it early, if one did."""
    budget_usd, stop = budget_of(study, terms), Stop(watcher.status)
    plans = plan_cells(study, terms, budget_usd)

    def watch(plan: Plan, cell: Cell) -> Cell:
        return attrs.evolve(
            cell,
            on_start=lambda _: _keep_board(plan),
            on_transcript=lambda transcript: watcher.household_ended(plan, transcript),
            on_end=lambda path, result: _summary_fields(plan, RunDirectory(path), result, stop),
        )

    with ExitStack() as stack:
        calculator = calculator or stack.enter_context(
            open_calculator(study.board, reform=terms.reform, no_cache=not terms.cache)
        )
        require_stated_law(
            study.board, calculator, study.households, reform=terms.reform, cache=terms.cache
        )
        if terms.simulate:
            plans = stack.enter_context(simulated_together(plans))
        start = open_start(plans, calculator, budget_usd, watch)
        for warning in _changes(start, simulated=terms.simulate):
            watcher.warn(warning)
        _prepare_calculator(start, plans, calculator, watcher)
        watcher.begin(start)
        stack.callback(watcher.end)
        summary = stop.run(
            start.run(rates=study.rates, seed=study.seed, on_progress=watcher.spent, stop=stop)
        )
    for warning in _warnings_of(summary):
        watcher.warn(warning)
    return summary, stop


def _changes(start: Start, *, simulated: bool) -> Iterator[str]:
    """What this start does otherwise than the last: each change once, however many cells."""
    moves: dict[str, None] = {}
    for each in start.cells:
        for name, reason in each.before.reopened.items():
            yield f"{each.record.label}: {name} is taken up again. {reason}"
        card, before = each.cell.card, each.before.servers
        if each.due and before and not simulated and (server := server_of(card)) not in before:
            moves[
                f"warning: the server has changed. {card.name} was answered by "
                f"{' and '.join(before)}, and is now asked at {server}."
            ] = None
    yield from moves


def _prepare_calculator(
    start: Start, plans: Sequence[Plan], calculator: Calculator, watcher: Watcher
) -> None:
    """Check that the calculator gives the board's references, and start it."""
    using = [
        (plan, each) for plan, each in zip(plans, start.cells, strict=True) if plan.arm.uses_engine
    ]
    if not using:
        return
    plan = using[0][0]
    watcher.status(f"Checking the calculator against the references of {plan.board.path.name}...")
    if plan.terms.allow_drift:
        drift = measure_drift(
            plan.board, calculator, plan.study.households, reform=plan.terms.reform
        )
        if drift.mismatches:
            watcher.warn(
                f"warning: the calculator misses {len(drift.mismatches):,} of "
                f"{len(drift.scored):,} references. {drift.likely_cause}"
            )
    else:
        require_no_drift(plan.board, calculator, plan.study.households, reform=plan.terms.reform)
    if any(each.due for _, each in using):
        calculator.warm()


def _keep_board(plan: Plan) -> None:
    if plan.board_copy:
        for file in filter(Path.is_file, plan.board.path.iterdir()):
            write_whole(plan.board_copy / file.name, file.read_bytes())


def _summary_fields(
    plan: Plan, directory: RunDirectory, result: RunResult, stop: Stop
) -> dict[str, Any]:
    """List the web searches, and say which model answered if it was not just the one asked."""
    notes = []
    served = {name for each in result.transcripts for name in each.served_models}
    if result.transcripts and (plan.arm.web_search or served - {plan.card.model_id}):
        run = open_run(directory)
        if plan.arm.web_search:
            write_searches(run, directory.path)
        notes = list(filter(None, [serving_note(run)]))
    return {"simulated": plan.terms.simulate, "notes": notes, "signal_status": stop.exit_status}


def _warnings_of(summary: Summary) -> list[str]:
    """Each cell's notes, then each reason for stopping once, with the cells that it held up."""
    labels: dict[str, dict[str, None]] = {}
    for cell in summary.cells:
        if cell.stopped and cell.stopped != summary.stopped:
            labels.setdefault(cell.stopped, {})[cell.label] = None
    own = list(dict.fromkeys(note for cell in summary.cells for note in cell.more.get("notes", ())))
    own += [f"{', '.join(held)} stopped. {reason}" for reason, held in labels.items()]
    return [*own, summary.stopped] if summary.stopped else own
