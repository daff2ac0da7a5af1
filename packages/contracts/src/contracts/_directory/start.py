"""One start of a run or a study in its folder. A run is a study of one cell, kept flat."""

import asyncio
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from contracts._directory.cell_start import CellStart, CellSummary
from contracts._directory.contents import (
    STUDY_FILE,
    dropped_cells,
    known_cells,
    spend_of,
    write_study,
)
from contracts._directory.files import claimed, remove_drafts
from contracts._directory.places import CELLS, HERE, CellRecord, Places
from contracts._directory.run import RunDirectory
from contracts._errors import ContractsError
from contracts._run.cell import Cell
from contracts._run.running import check_cells, run_study
from contracts._run.throttle import Rate

_MOST_OPEN_FILES = 10_240
_GROWTH_BETWEEN_WRITES = 1.01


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
            self._write_least_spent()
            _allow_many_open_files()
            name = None if self._study is None else self._study.get("name", self.folder.name)
            result = await run_study(
                [each.kept(self.budget_usd, name, self._on_spend) for each in self.cells],
                budget_usd=self.budget_usd,
                rates=rates,
                seed=seed,
                spent_elsewhere_usd=sum(cell.spent_usd or 0 for cell in self.dropped),
                on_progress=on_progress,
                stop=stop,
            )
            ends = [
                each.end(end, self.budget_usd, interrupted=stop is not None and stop.is_set())
                for each, end in zip(self.cells, result.cells, strict=True)
            ]
            try:
                self._write_study(
                    [
                        evolve(each.record, spent_usd=end.spent_usd)
                        for each, end in zip(self.cells, ends, strict=True)
                    ]
                )
            except OSError:
                # A full disk has stopped the study already, and that message is the one to read.
                if not result.stopped:
                    raise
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
        if self._study is None:
            return [CellStart(cells[0], self.folder, _record_of(cells[0]))]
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
                opened[place] = CellStart(cell, self.folder, record)
            except ContractsError as error:
                problems.append(f"{place}: {error}")
        if problems:
            raise ContractsError("\n  ".join([f"{self.folder} cannot go on:", *problems]))
        return list(opened.values())

    def _state(self) -> object:
        """Something that any other start in the folder changes."""
        folder = self.folder
        files = [*folder.glob(STUDY_FILE), *folder.glob("journal.jsonl")]
        files += folder.glob(f"{CELLS}/*/*/*/journal.jsonl")
        return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in files}

    def _least_spent_usd(self) -> float:
        return sum(each.least_spent.spent_usd or 0 for each in self.cells)

    def _on_spend(self) -> None:
        """Keep study.json up with the journals, in case a cell is deleted after a kill."""
        if self._least_spent_usd() > self._written_usd * _GROWTH_BETWEEN_WRITES:
            self._write_least_spent()

    def _write_least_spent(self) -> None:
        self._write_study([each.least_spent for each in self.cells])
        self._written_usd = self._least_spent_usd()

    def _write_study(self, cells: Sequence[CellRecord]) -> None:
        if self._study is not None:
            tasks = dict.fromkeys(task.id for each in self.cells for task in each.cell.tasks)
            plan = {**self._study, "budget_usd": self.budget_usd, "scenarios": list(tasks)}
            write_study(self.folder, plan, cells, self.dropped)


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
