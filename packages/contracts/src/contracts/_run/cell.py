"""A cell: one model's tasks and their journal. A run is one cell, and a study is many."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import field, frozen

from contracts._cards.card import ModelCard
from contracts._conversation.tasks import Limits, Task, refuse_repeats
from contracts._run.journal.file import read_events
from contracts._run.journal.reading import JournalContents, contents_of
from contracts._run.journal.replay import Replay
from contracts._run.journal.transcript import Transcript

DEFAULT_LIMITS = Limits()


def _tasks(given: Iterable[Task]) -> tuple[Task, ...]:
    tasks = tuple(given)
    refuse_repeats("task id", (task.id for task in tasks))
    return tasks


@frozen(kw_only=True)
class Cell:
    """One part of a study. The fields that it shares with `run_tasks` are described there.

    Attributes
    ----------
    provider
        Any name. Cells with the same one share its `Rate`.
    on_start
        Called with the start's number, from 1, once nothing can refuse the start, the journal
        holds it, and before any request.
    conditions
        For a `Start`: JSON values that head every record and manifest, and that may not change
        once a reply has been paid for.
    repeat
        For a `Start`: tells apart the cells of a study that are otherwise the same.
    describe, on_end
        For a `Start`: given the cell's directory, they return more fields for the manifest and for
        the summary.
    """

    card: ModelCard
    tasks: tuple[Task, ...] = field(converter=_tasks)
    journal: str | os.PathLike[str] | None = None
    limits: Limits = DEFAULT_LIMITS
    reserve_usd: float | None = None
    record_fields: Mapping[str, Any] = field(factory=dict, hash=False)
    provider: str = ""
    on_start: Callable[[int], object] | None = None
    on_transcript: Callable[[Transcript], object] | None = None
    conditions: Mapping[str, Any] = field(factory=dict, hash=False)
    repeat: int = 1
    describe: Callable[[Path], Mapping[str, Any]] | None = None
    on_end: Callable[[Path, "RunResult"], Mapping[str, Any]] | None = None

    def check(self) -> JournalContents:
        """What the journal holds so far. Raises if the cell could not go on from it."""
        path = None if self.journal is None else Path(self.journal)
        replay = Replay(read_events(path) if path and path.exists() else (), self.tasks)
        contents = contents_of(replay, {"model": self.card.name, **self.record_fields})
        replay.resume(self.card, self.limits)
        return contents


@frozen(kw_only=True)
class RunResult:
    """How a start ended.

    Attributes
    ----------
    transcripts
        Of the tasks that have ended, in this start or an earlier one, in the order given. One
        that the journal or `on_transcript` could not write is left out, and is `remaining`.
    spent_usd
        Over all starts and tasks in the journal; None if the model has no price.
    remaining
        The ids of the tasks that another start would take up.
    stopped
        Why the run stopped early, if it did.
    needed_budget_usd
        If the budget stopped it: a budget at which it would go on.
    """

    transcripts: tuple[Transcript, ...]
    spent_usd: float | None
    remaining: tuple[str, ...]
    stopped: str | None
    needed_budget_usd: float | None
