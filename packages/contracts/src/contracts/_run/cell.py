"""A cell: one model's tasks and their journal. A run is one cell, and a study is many."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import field, frozen

from contracts._cards.card import ModelCard
from contracts._conversation.tasks import Limits, Task, refuse_repeats
from contracts._journal.events import Ended, TaskEvent
from contracts._journal.file import encode
from contracts._journal.progress import Progress
from contracts._journal.reading import read_events
from contracts._journal.transcript import Transcript, record_of, transcript_of
from contracts._run.replay import JournalContents, Replay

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
        return Resumed(self).before


class Resumed:
    """A cell, brought to where its journal left it. Making one refuses what could not go on.

    It takes no lock, so a start has to see that it `is_current` once it holds the journal's.
    """

    def __init__(self, cell: Cell) -> None:
        self.cell, self.path = cell, None if cell.journal is None else Path(cell.journal)
        self._stamp = stamp_of(self.path)
        self.record_fields = json.loads(encode({"model": cell.card.name, **cell.record_fields}))
        events = list(read_events(self.path)) if self.path and self._stamp else []
        replay = Replay(events, cell.tasks)
        self.before, self.begun = replay.contents(self.record_fields), replay.progress
        self.tasks = replay.resume(cell.card, cell.limits)
        # Of the tasks whose last line in the journal is not their record as it now reads.
        last = {each.task: each for each in events if isinstance(each, TaskEvent)}
        endings = (self.ending_of(each) for each in self.begun.values() if each.status)
        self.endings = [each for each in endings if each != last[each.task]]

    @property
    def is_current(self) -> bool:
        return stamp_of(self.path) == self._stamp

    def ending_of(self, progress: Progress) -> Ended:
        record = record_of(transcript_of(progress, self.record_fields))
        return Ended(task=progress.task.id, record=record)


def stamp_of(path: Path | None) -> tuple[int, int] | None:
    """What changes whenever the file does. It is None for an absent or an empty one."""
    with suppress(OSError):
        if path and (stat := path.stat()).st_size:
            return stat.st_size, stat.st_mtime_ns
    return None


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
