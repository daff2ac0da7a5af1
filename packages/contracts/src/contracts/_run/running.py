"""Running many tasks at once under one budget: those of one model, or of a study's many cells."""

import asyncio
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from contracts._cards.access import api_key, base_url, header_values
from contracts._cards.card import ModelCard
from contracts._conversation.tasks import Limits, Task, WebSearch
from contracts._errors import CardError, ContractsError
from contracts._journal.transcript import Transcript
from contracts._prices.pricing import require_pricing
from contracts._run.cell import DEFAULT_LIMITS, Cell, Resumed, RunResult, StudyResult
from contracts._run.scheduler import Scheduler
from contracts._run.throttle import Rate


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
    scheduler = Scheduler(budget_usd, spent_elsewhere_usd, rates or {}, on_progress)
    return await scheduler.run(list(map(Resumed, cells)), seed, stop)
