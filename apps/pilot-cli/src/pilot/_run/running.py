"""One start: check the calculator, hold the conversations, and look back at what came of them."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from contracts import Cell, RunResult, Start, Stop, Summary, Transcript, server_of, write_whole
from diagnose import serving_note, write_searches
from engine_bridge import Calculator, Drift, measure_drift, screens
from pilot._errors import UsageError
from pilot._folders.directory import RunDirectory
from pilot._folders.folder import open_run
from pilot._run.plan import Plan
from pilot._run.refusals import checked
from pilot._run.simulation import simulated_cards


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

    def household_ended(self, cell: Cell, transcript: Transcript) -> None:
        """It ended now, or its outcome stands from an earlier start."""

    def end(self) -> None:
        """The conversations are over."""


def run_start(
    plan: Plan, watcher: Watcher, calculator: Calculator | None = None
) -> tuple[Summary, Stop]:
    """Run what is left of the study. The `Stop` says which signal ended it early, if one did."""
    study, terms, stop = plan.study, plan.terms, Stop(watcher.status)
    with checked(plan, calculator) as calculator, ExitStack() as stack:
        aimed = stack.enter_context(simulated_cards(study)) if terms.simulate else {}
        start = plan.start(
            attrs.evolve(
                cell,
                card=aimed.get(cell.card.name, cell.card),
                on_start=lambda _: _keep_board(plan),
                on_transcript=partial(watcher.household_ended, cell),
                on_end=partial(_summary_fields, plan, cell, stop),
            )
            for cell in plan.cells(calculator)
        )
        for warning in _changes(start, simulated=terms.simulate):
            watcher.warn(warning)
        if plan.uses_engine:
            name = study.board.path.name
            watcher.status(f"Checking the calculator against the references of {name}...")
            drift = measure_drift(study.board, calculator, study.households, reform=terms.reform)
            if drift.mismatches:
                watcher.warn(drift_warning(drift, is_allowed=terms.allow_drift))
        if any(task.tools for each in start.cells for task in each.due):
            calculator.warm()
        watcher.begin(start)
        stack.callback(watcher.end)
        summary = stop.run(
            start.run(rates=study.rates, seed=study.seed, on_progress=watcher.spent, stop=stop)
        )
    notes = dict.fromkeys(note for cell in summary.cells for note in cell.more.get("notes", ()))
    for warning in (*notes, *summary.reasons):
        watcher.warn(warning)
    return summary, stop


def drift_warning(drift: Drift, *, is_allowed: bool) -> str:
    """Unless it is allowed, drift refuses a run: the model would be blamed for the calculator."""
    if is_allowed:
        return f"warning: {screens.of_missed(drift)}"
    raise UsageError(
        f"{screens.of_missed(drift)} `pilot oracle` lists them all; --allow-drift runs anyway, "
        "and counts them against the model."
    )


def _changes(start: Start, *, simulated: bool) -> Iterator[str]:
    """What this start does otherwise than the last: each change once, however many cells."""
    moves = []
    for each in start.cells:
        for name, reason in each.before.reopened.items():
            yield f"{each.record.label}: {name} is taken up again. {reason}"
        card, before = each.cell.card, each.before.servers
        if each.due and before and not simulated and (server := server_of(card)) not in before:
            moves.append(
                f"warning: the server has changed. {card.name} was answered by "
                f"{' and '.join(before)}, and is now asked at {server}."
            )
    yield from dict.fromkeys(moves)


def _keep_board(plan: Plan) -> None:
    if plan.board_copy:
        for file in filter(Path.is_file, plan.study.board.path.iterdir()):
            write_whole(plan.board_copy / file.name, file.read_bytes())


def _summary_fields(
    plan: Plan, cell: Cell, stop: Stop, directory: Path, result: RunResult
) -> dict[str, Any]:
    """List the web searches, and say which model answered if it was not just the one asked."""
    notes, searches = [], cell.tasks[0].web_search
    served = {name for each in result.transcripts for name in each.served_models}
    if result.transcripts and (searches or served - {cell.card.model_id}):
        run = open_run(RunDirectory(directory))
        if searches:
            write_searches(run, directory)
        notes = list(filter(None, [serving_note(run)]))
    return {"simulated": plan.terms.simulate, "notes": notes, "signal_status": stop.exit_status}
