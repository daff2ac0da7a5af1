"""Running many tasks at once under one budget: those of one model, or of a study's many cells."""

import asyncio
import math
import os
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from attrs import frozen

from contracts._cards.access import api_key, base_url, header_values
from contracts._cards.card import ModelCard
from contracts._cards.prices import require_pricing
from contracts._conversation.tasks import Limits, Task, WebSearch
from contracts._errors import CardError, ContractsError
from contracts._run.cell import DEFAULT_LIMITS, Cell, RunResult
from contracts._run.journal.file import open_journal
from contracts._run.journal.replay import Replay
from contracts._run.journal.transcript import Transcript
from contracts._run.scheduler import OpenCell, Scheduler
from contracts._run.throttle import Rate


@frozen(kw_only=True)
class StudyResult:
    """How a start of a study ended.

    Attributes
    ----------
    cells
        Each cell's result, in the order given. A cell's `stopped` may be its provider's alone.
    spent_usd
        Over all cells and starts; None if a model has no price.
    stopped
        Why the whole study stopped early, if it did.
    needed_budget_usd
        If the budget stopped it: a budget at which it would go on.
    """

    cells: tuple[RunResult, ...]
    spent_usd: float | None
    stopped: str | None
    needed_budget_usd: float | None


def check_ready(
    card: ModelCard,
    *,
    budget_usd: float | None,
    web_search: WebSearch | None = None,
    needs_key: bool = True,
) -> None:
    """Raise what `run_tasks` would for a missing key or price, or a budget that cannot be held.

    With `needs_key` off, the environment's key, address and headers are not looked at.
    """
    _check_amount("The budget", budget_usd)
    if needs_key:
        base_url(card)
        api_key(card)
        header_values(card)
    if web_search and card.api == "chat":
        raise CardError(
            f"{card.name} speaks Chat Completions, which has no web search. Only Responses, "
            "Messages and Gemini have."
        )
    if budget_usd is not None:
        require_pricing(card, web_search)


def check_cells(cells: Sequence[Cell], budget_usd: float | None) -> None:
    for cell in cells:
        _check_amount("The reserve", cell.reserve_usd)
    asked = ((cell.card, task.web_search) for cell in cells for task in cell.tasks)
    for card, web_search in dict.fromkeys([*((cell.card, None) for cell in cells), *asked]):
        check_ready(card, budget_usd=budget_usd, web_search=web_search)


def _check_amount(name: str, usd: float | None) -> None:
    if usd is not None and not 0 <= usd < math.inf:
        raise ContractsError(f"{name} must be an amount in US dollars, 0 or more, not {usd}.")


async def run_tasks(
    card: ModelCard,
    tasks: Iterable[Task],
    *,
    budget_usd: float | None,
    journal: str | os.PathLike[str] | None = None,
    reserve_usd: float | None = None,
    workers: int = 8,
    limits: Limits = DEFAULT_LIMITS,
    on_transcript: Callable[[Transcript], object] | None = None,
    on_progress: Callable[[float | None], object] | None = None,
    stop: asyncio.Event | None = None,
    record_fields: Mapping[str, Any] | None = None,
) -> RunResult:
    """Hold each task's conversation with the card's model.

    What can be known beforehand raises `ContractsError` before any request. A bad key, no credit,
    an unknown model, a full disk or a spent budget ends the run with `RunResult.stopped`.

    Parameters
    ----------
    budget_usd
        A hard cap over all starts with this journal. None switches it off.
    journal
        A file that takes every reply and result as it arrives. The same call with the same file
        goes on in mid-conversation.
    reserve_usd
        What must be free for a task to start; by default, three first requests at their worst.
    workers
        Conversations at once.
    on_transcript
        Called for each task that ends, and first for each whose outcome stands in the journal.
    on_progress
        Called with the spend so far, at the start and after each request.
    stop
        Set it to send nothing more and await the replies in flight. Cancelling is safe too, but
        gives those replies up and counts them at their worst case.
    record_fields
        JSON values that head every record, such as the run's ``arm``. The journal keeps them.
    """
    cell = Cell(
        card=card,
        tasks=tasks,
        journal=journal,
        limits=limits,
        reserve_usd=reserve_usd,
        record_fields=record_fields or {},
        on_transcript=on_transcript,
    )
    rates = {cell.provider: Rate(workers=workers)}
    result = await run_study(
        [cell], budget_usd=budget_usd, rates=rates, on_progress=on_progress, stop=stop
    )
    return result.cells[0]


async def run_study(
    cells: Iterable[Cell],
    *,
    budget_usd: float | None,
    rates: Mapping[str, Rate] | None = None,
    seed: int | None = None,
    spent_elsewhere_usd: float = 0.0,
    on_progress: Callable[[float | None], object] | None = None,
    stop: asyncio.Event | None = None,
) -> StudyResult:
    """Run many cells under one hard cap, task by task across the cells, providers side by side.

    It does for each cell what `run_tasks` does. A provider's fault stops only the cells that meet
    it; the budget, a full disk, a tool's `RunStopped` and `stop` end them all.

    Parameters
    ----------
    budget_usd
        A hard cap over all starts with these cells' journals. None switches it off.
    rates
        By `Cell.provider`. One that is not named gets the default `Rate`.
    seed
        Shuffles the task ids, the same way at every start. None keeps the order given.
    spent_elsewhere_usd
        Counts toward the cap, as the spend of cells that are no longer run should.
    """
    cells = tuple(cells)
    _check_amount("The spend elsewhere", spent_elsewhere_usd)
    check_cells(cells, budget_usd)
    order = list(dict.fromkeys(task.id for cell in cells for task in cell.tasks))
    if seed is not None:
        # Each id has a place of its own, so that adding tasks does not reorder the others.
        order.sort(key=lambda name: random.Random(f"{seed} {name}").random())
    with ExitStack() as journals:
        scheduler = Scheduler(
            [_open(cell, journals, is_capped=budget_usd is not None) for cell in cells],
            budget_usd=budget_usd,
            spent_elsewhere_usd=spent_elsewhere_usd,
            rates=rates or {},
            on_progress=on_progress,
        )
        scheduler.connect()
        results = await scheduler.complete(order, stop or asyncio.Event())
    return StudyResult(
        cells=tuple(results),
        spent_usd=scheduler.spent_usd,
        stopped=scheduler.why_stopped,
        needed_budget_usd=scheduler.needed_budget_usd,
    )


def _open(cell: Cell, journals: ExitStack, *, is_capped: bool) -> OpenCell:
    path = None if cell.journal is None else Path(cell.journal)
    journal, events = journals.enter_context(open_journal(path))
    opened = OpenCell(cell, journal, Replay(events, cell.tasks))
    if is_capped and opened.replay.spent_usd is None:
        raise ContractsError(
            "The journal holds requests that had no price, so a budget cannot be held. "
            "Switch the budget off, or start in a new place."
        )
    return opened
