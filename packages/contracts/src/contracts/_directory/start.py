"""One start of a run or a study in its folder. A run is a study of one cell, kept flat."""

import asyncio
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from attrs import asdict, evolve, fields_dict, frozen

from contracts._directory.cell_start import CellStart, CellSummary, unless_already
from contracts._directory.contents import dropped_cells, known_cells, spend_of
from contracts._directory.files import FORMAT, claimed, remove_drafts, write_json
from contracts._directory.forecast import Forecast, forecast
from contracts._directory.places import CELLS, HERE, STUDY_FILE, CellRecord, Places
from contracts._directory.run import RunDirectory
from contracts._errors import ContractsError
from contracts._run.cell import Cell, stamp_of
from contracts._run.running import check_cells
from contracts._run.scheduler import Scheduler
from contracts._run.throttle import Rate

_MOST_OPEN_FILES = 10_240
_GROWTH_BETWEEN_WRITES = 0.01


@frozen(kw_only=True)
class Summary:
    """How a start ended. The fields are `StudyResult`'s, and the spend is all of the folder's."""

    cells: tuple[CellSummary, ...]
    spent_usd: float | None
    budget_usd: float | None
    stopped: str | None
    needed_budget_usd: float | None

    @property
    def conversations(self) -> int:
        return sum(cell.households for cell in self.cells)

    @property
    def remaining(self) -> int:
        return sum(len(cell.remaining) for cell in self.cells)

    @property
    def reasons(self) -> list[str]:
        """Each reason for stopping early, once, with the cells that it held up."""
        labels: dict[str, dict[str, None]] = {}
        for cell in self.cells:
            if cell.stopped and cell.stopped != self.stopped:
                labels.setdefault(cell.stopped, {})[cell.label] = None
        own = [f"{', '.join(held)} stopped. {reason}" for reason, held in labels.items()]
        return [*own, self.stopped] if self.stopped else own

    def as_json(self) -> dict[str, Any]:
        """The whole start in brief. Each cell's own `as_json` has more."""
        brief = (*fields_dict(CellRecord), "households", "statuses", "stopped")
        cells = [
            {name: getattr(cell, name) for name in brief}
            | {"remaining": len(cell.remaining), **cell.more}
            for cell in self.cells
        ]
        counts = {"conversations": self.conversations, "remaining": self.remaining}
        return {"format": FORMAT, **asdict(self, recurse=False), **counts, "cells": cells}


class Start:
    """Cells to be run in a folder, going on from whatever it holds.

    Making one writes and sends nothing. It raises `ContractsError` for all that would mix two
    experiments, buy a reply again or lose count of the spend.

    Parameters
    ----------
    budget_usd
        A hard cap over all that the folder has ever spent. None switches it off.
    study
        JSON values for ``study.json``, such as a ``name``. Each cell then has a directory of its
        own, by its model, its ``arm`` condition and its repeat. Without it there is one cell.

    Attributes
    ----------
    cells
        A `CellStart` for each cell, in the order given.
    dropped
        The cells that the folder holds and this start leaves out. Their spend counts.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        cells: Iterable[Cell],
        *,
        budget_usd: float | None,
        study: Mapping[str, Any] | None = None,
    ) -> None:
        self.folder, self.budget_usd, self._study = Path(folder), budget_usd, study
        self._written_usd = self._unwritten_usd = 0.0
        given = tuple(cells)
        self._require_same_kind(given)
        self._first_look = self._state()
        known = known_cells(self.folder)
        self.cells = self._open(given, known)
        self.dropped = dropped_cells(self.folder, known, (each.record for each in self.cells))
        records = (*(each.record for each in self.cells), *self.dropped)
        self.spent_usd = spend_of(records)
        if budget_usd is not None and self.spent_usd is None:
            unpriced = next(each.label for each in records if each.spent_usd is None)
            raise ContractsError(
                f"{unpriced} was run in {self.folder} with no price, so a budget cannot be held. "
                "Switch the budget off, or use a new folder."
            )

    def forecast(self) -> Forecast:
        """What `run` would still ask, and what that might cost."""
        return forecast(self.cells, self.spent_usd, self.budget_usd)

    async def run(
        self,
        *,
        rates: Mapping[str, Rate] | None = None,
        seed: int | None = None,
        on_progress: Callable[[float | None], object] | None = None,
        stop: asyncio.Event | None = None,
    ) -> Summary:
        """Hold the conversations and keep them in the folder. The options are `run_study`'s."""
        check_cells([each.cell for each in self.cells], self.budget_usd)
        with claimed(self.folder):
            if self._state() != self._first_look:
                raise ContractsError(f"Another start has just changed {self.folder}. Start again.")
            remove_drafts(self.folder, STUDY_FILE)
            self._write_study()
            _allow_many_open_files()
            elsewhere = sum(cell.spent_usd or 0 for cell in self.dropped)
            scheduler = Scheduler(self.budget_usd, elsewhere, rates or {}, on_progress)
            result = await scheduler.run([each.resumed for each in self.cells], seed, stop)
            ends = [
                each.end(end, interrupted=stop is not None and stop.is_set())
                for each, end in zip(self.cells, result.cells, strict=True)
            ]
            with unless_already(result.stopped):
                self._write_study()
        return Summary(
            cells=tuple(ends),
            spent_usd=spend_of((*ends, *self.dropped)),
            budget_usd=self.budget_usd,
            stopped=result.stopped,
            needed_budget_usd=result.needed_budget_usd,
        )

    def _require_same_kind(self, cells: Sequence[Cell]) -> None:
        folder, run = self.folder, RunDirectory(self.folder)
        if folder.exists() and not folder.is_dir():
            raise ContractsError(f"{folder} is a file, not a folder.")
        if self._study is not None:
            if run.has_journal or run.record_paths():
                raise ContractsError(f"{folder} holds a single run. Use a new folder.")
        elif len(cells) != 1:
            raise ContractsError(f"A run has one cell, not {len(cells)}. Give a `study`.")
        elif (folder / STUDY_FILE).exists() or any(folder.glob(f"{CELLS}/*/*/*/journal.jsonl")):
            raise ContractsError(f"{folder} holds a study. Use a new folder.")

    def _open(self, cells: Sequence[Cell], known: Sequence[CellRecord]) -> list[CellStart]:
        name = None if self._study is None else self._study.get("name", self.folder.name)
        start = partial(CellStart, budget_usd=self.budget_usd, study=name, on_spend=self._on_spend)
        if self._study is None:
            return [start(cells[0], self.folder, _record_of(cells[0]))]
        places, stated = Places(known), {cell.path: cell.spent_usd for cell in known}
        opened: dict[str, CellStart] = {}
        problems = []
        for cell in cells:
            record = _record_of(cell)
            place = places.of(record)
            record = evolve(record, path=place, spent_usd=stated.get(place))
            try:
                if place in opened:
                    raise ContractsError("Two cells have the same model, arm and repeat.")
                opened[place] = start(cell, self.folder, record)
            except ContractsError as error:
                problems.append(f"{place}: {error}")
        if problems:
            raise ContractsError("\n  ".join([f"{self.folder} cannot go on:", *problems]))
        return list(opened.values())

    def _state(self) -> object:
        """Something that any other start in the folder changes."""
        patterns = (STUDY_FILE, "journal.jsonl", f"{CELLS}/*/*/*/journal.jsonl")
        return {path: stamp_of(path) for each in patterns for path in self.folder.glob(each)}

    def _on_spend(self, added_usd: float) -> None:
        """Keep study.json up with the journals, in case a cell is deleted after a kill."""
        self._unwritten_usd += added_usd
        if self._unwritten_usd > self._written_usd * _GROWTH_BETWEEN_WRITES:
            self._write_study()

    def _write_study(self) -> None:
        if self._study is None:
            return
        cells = [evolve(each.record, spent_usd=each.least_spent_usd) for each in self.cells]
        tasks = dict.fromkeys(task.id for each in self.cells for task in each.cell.tasks)
        content = {
            "format": FORMAT,
            **self._study,
            "budget_usd": self.budget_usd,
            "scenarios": list(tasks),
            "spent_usd": spend_of((*cells, *self.dropped)),
            "cells": list(map(asdict, cells)),
            "retired_cells": list(map(asdict, self.dropped)),
        }
        write_json(self.folder / STUDY_FILE, content)
        self._written_usd, self._unwritten_usd = sum(cell.spent_usd or 0 for cell in cells), 0.0


def _record_of(cell: Cell) -> CellRecord:
    heading = {**cell.record_fields, **cell.conditions}
    return CellRecord(
        model=cell.card.name,
        arm=heading.get("arm", ""),
        label=heading.get("label", cell.card.name),
        repeat=cell.repeat,
        path=HERE,
    )


def _allow_many_open_files() -> None:
    """Every cell's journal is open at once, and macOS begins with room for only 256 files."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = _MOST_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_OPEN_FILES)
        if 0 <= soft < most:
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
