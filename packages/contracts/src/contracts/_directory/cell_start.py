"""One start in one cell's directory: what refuses it, and the files that it writes there."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from attrs import asdict, evolve, field, frozen

from contracts._cards.access import server_of
from contracts._conversation.tasks import Task
from contracts._directory.files import FORMAT, remove_drafts, write_json
from contracts._directory.places import CellRecord, one_form
from contracts._directory.run import RunDirectory, read_record
from contracts._directory.traces import Traces, replies_lost
from contracts._errors import ContractsError
from contracts._journal.spare import Spare
from contracts._journal.transcript import Transcript, record_of
from contracts._run.cell import Cell, Resumed, RunResult


@frozen(kw_only=True)
class CellSummary(CellRecord):
    """How a start ended in one cell. The fields that it shares with `RunResult` mean the same.

    Attributes
    ----------
    households
        How many tasks the cell has.
    statuses, errors
        The count of each status, and by task id the error that ended it.
    more
        What the cell's `on_end` added.
    """

    budget_usd: float | None
    households: int
    statuses: Mapping[str, int] = field(hash=False)
    errors: Mapping[str, str] = field(hash=False)
    remaining: tuple[str, ...]
    stopped: str | None
    interrupted: bool
    needed_budget_usd: float | None
    more: Mapping[str, Any] = field(factory=dict, hash=False)

    def as_json(self) -> dict[str, Any]:
        """The content of the start's ``run-summary-<time>.json``."""
        left_out = ("model", "arm", "repeat", "path", "more")
        own = {name: value for name, value in asdict(self).items() if name not in left_out}
        return {"format": FORMAT, **own, **self.more}


class CellStart:
    """A cell and its directory. Making one refuses what would mix two runs or buy a reply again.

    Attributes
    ----------
    record
        The cell's names and place, with its spend before this start.
    least_spent_usd
        A spend that no later reading of the journal can fall below.
    before
        What its journal holds so far.
    """

    def __init__(
        self,
        cell: Cell,
        folder: Path,
        record: CellRecord,
        *,
        budget_usd: float | None,
        study: str | None,
        on_spend: Callable[[float], object],
    ) -> None:
        self.directory = directory = RunDirectory(folder / record.path)
        self._given, self._on_spend = cell, on_spend
        self._budget_usd, self._study = budget_usd, study
        self._stamp: str | None = None
        self.cell = evolve(
            cell,
            journal=directory.journal,
            record_fields={**cell.record_fields, **cell.conditions},
            on_start=self._write_manifest,
            on_transcript=self._write_record,
        )
        stored = directory.stored_records()
        if stored and not directory.has_journal and not record.spent_usd:
            raise ContractsError(
                f"{directory.path} holds records without their journal, so a run there would "
                "overwrite them and forget their cost. Put the journal back, or use a new folder."
            )
        traces = Traces(directory, record.spent_usd)
        # Other conditions make other tasks, which the replay refuses without naming the cause.
        has_turns = any(each.get("turns") for each in stored.values())
        self._require_same(directory.last_manifest(), is_paid=has_turns)
        self.resumed = Resumed(self.cell)
        self.before = before = self.resumed.before
        is_paid = bool(before.spent_usd) or any(each.stands for each in before.transcripts)
        # A power cut can leave no manifest, and the first release's journal has no fields.
        heading = before.record_fields or next(filter(None, stored.values()), {})
        self._require_same(heading, is_paid=is_paid)
        traces.require_in(before, replies_lost(before, stored))
        self._costs = {e.task_id: e.cost_usd for e in (*before.transcripts, *before.unfinished)}
        self.record = evolve(record, spent_usd=before.spent_usd)
        # Replies that a full disk left beside the journal count at their worst until it has them.
        self._is_settled = not Spare(directory.journal).kept()
        self.least_spent_usd = before.spent_usd if self._is_settled else record.spent_usd

    @property
    def due(self) -> list[Task]:
        """The tasks that are still to be asked."""
        standing = {each.task_id for each in self.before.transcripts if each.stands}
        return [task for task in self.cell.tasks if task.id not in standing]

    def _require_same(self, held: Mapping[str, Any], *, is_paid: bool) -> None:
        path, model = self.directory.path, self.cell.card.name
        if one_form(str(held.get("model", model))) != one_form(model):
            raise ContractsError(
                f"{path} holds a run of {held['model']}, not {model}. Use a new folder."
            )
        as_stored = json.loads(json.dumps(dict(self.cell.conditions)))
        if is_paid and (changed := list(_changed(held, as_stored))):
            raise ContractsError(
                f"{path} holds replies from a run with other {', '.join(changed)}. "
                "Go back to that, or give what has changed a new name and place."
            )

    def _write_manifest(self, start: int) -> None:
        cell, path = self.cell, self.directory.path
        for pattern in ("manifest-*", "run-summary-*"):
            remove_drafts(path, pattern)
        remove_drafts(path / "households", "*")
        if self._given.on_start:
            self._given.on_start(start)
        self._stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
        tools = {tool.name: tool for task in cell.tasks for tool in task.tools}.values()
        manifest = {
            "format": FORMAT,
            "model": cell.card.name,
            **cell.record_fields,
            **(cell.describe(path) if cell.describe else {}),
            "scenarios": [task.id for task in cell.tasks],
            "card": asdict(cell.card),
            "server": server_of(cell.card),
            "tools": [
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                for tool in tools
            ],
            "limits": asdict(cell.limits),
            "budget_usd": self._budget_usd,
            "start": start,
            "study": self._study,
        }
        write_json(path / f"manifest-{self._stamp}.json", manifest)

    def _write_record(self, transcript: Transcript) -> None:
        path, record = self.directory.record_path(transcript.task_id), record_of(transcript)
        # Python reads JSON far faster than it indents it, and most starts change few records.
        if read_record(path) != record:
            write_json(path, record)
        if self._is_settled and self.least_spent_usd is not None:
            added = (transcript.cost_usd or 0) - (self._costs.get(transcript.task_id) or 0)
            self.least_spent_usd += added
            self._on_spend(added)
        if self._given.on_transcript:
            self._given.on_transcript(transcript)

    def end(self, result: RunResult, *, interrupted: bool) -> CellSummary:
        """Write the summary of the start."""
        self.least_spent_usd = result.spent_usd
        summary = CellSummary(
            **asdict(evolve(self.record, spent_usd=result.spent_usd)),
            budget_usd=self._budget_usd,
            households=len(self.cell.tasks),
            statuses=dict(Counter(each.status for each in result.transcripts).most_common()),
            errors={each.task_id: each.error for each in result.transcripts if each.error},
            remaining=result.remaining,
            stopped=result.stopped,
            interrupted=interrupted,
            needed_budget_usd=result.needed_budget_usd,
        )
        with unless_already(summary.stopped):
            if self.cell.on_end:
                summary = evolve(summary, more=self.cell.on_end(self.directory.path, result))
            if self._stamp:
                path = self.directory.path / f"run-summary-{self._stamp}.json"
                write_json(path, summary.as_json())
        return summary


def unless_already(stopped: str | None) -> AbstractContextManager[None]:
    """Lets a last write fail where a full disk has stopped the run: that is the message to read."""
    return suppress(OSError) if stopped else nullcontext()


def _changed(held: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    """The names of the conditions that differ. One that was not stored cannot."""
    for name, value in now.items():
        was = held.get(name, value)
        if isinstance(was, Mapping) and isinstance(value, Mapping):
            yield from _changed(was, value)
        elif was != value:
            yield name
