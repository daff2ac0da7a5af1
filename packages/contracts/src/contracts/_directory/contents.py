"""What a folder holds: one run, or a study's `study.json` and a run directory for each cell.

Spend is counted by what is on the disk, and never by what the cells are called now. Every journal
counts, listed or not. `study.json` remembers the least that each cell has cost, so a cell that was
deleted or put back from an older copy counts too.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from contracts._directory.files import read_stored
from contracts._directory.places import CELLS, HERE, STUDY_FILE, CellRecord, identity, is_a_place
from contracts._directory.run import RunDirectory
from contracts._directory.traces import Traces
from contracts._errors import ContractsError
from contracts._journal.asked import converter
from contracts._journal.reading import Tally, total_cost


@frozen(kw_only=True)
class DirectoryContents:
    """What a run's or a study's folder holds.

    Attributes
    ----------
    study
        The content of ``study.json``, which is the last start's plan. A single run has none.
    cells
        Those of the plan, each with what its journal holds. A single run is one cell.
    dropped
        The cells that were paid for and are no longer in the plan.
    """

    study: Mapping[str, Any] | None = field(hash=False)
    cells: Mapping[CellRecord, Tally] = field(hash=False)
    dropped: tuple[CellRecord, ...] = ()

    @property
    def spent_usd(self) -> float | None:
        """All that the folder has cost; None if a model has no price."""
        return spend_of((*self.cells, *self.dropped))


def read_directory(path: str | os.PathLike[str]) -> DirectoryContents:
    """Open a run's or a study's folder, with no lock and no request.

    It raises `ContractsError` where a start would: for a journal that is missing, is an older copy
    or is another cell's.
    """
    folder = Path(path)
    study = read_stored(folder / STUDY_FILE)
    if study is None:
        if (folder / STUDY_FILE).exists() or _unlisted(folder, ()):
            raise ContractsError(
                f"{folder} holds no {STUDY_FILE} that can be read. Starting the study again writes "
                "it, and sends nothing for the cells that are done."
            )
        run = RunDirectory(folder)
        traces, tally = Traces(run), run.tally()
        # PolicyBench's runs, and imported ones, never had a journal.
        if run.has_journal or traces.starts:
            traces.require_in(tally)
        return DirectoryContents(study=None, cells={_record_of(tally, HERE, 1): tally})
    known, planned = known_cells(folder), len(_listed(folder, study, "cells"))
    cells = dict(_opened(folder, cell) for cell in known[:planned])
    dropped = dropped_cells(folder, known, cells)
    return DirectoryContents(study=study, cells=cells, dropped=tuple(dropped))


def last_budget(path: str | os.PathLike[str]) -> float | None:
    """The cap that last stood in a run's or a study's folder, if one ever did."""
    folder = Path(path)
    study = read_stored(folder / STUDY_FILE)
    if isinstance(stated := (study or {}).get("budget_usd"), int | float):
        return stated
    # A start with no cap leaves the one before it standing, and only the journals have that.
    # A dropped cell's may be long out of date, so the planned cells are asked first.
    known, planned = [cell.path for cell in known_cells(folder)], _listed(folder, study, "cells")
    for places in ([HERE], known[: len(planned)], known):
        caps = [RunDirectory(folder / place).tally().budget_usd for place in places]
        if stood := [cap for cap in caps if cap is not None]:
            return min(stood)
    return None


def spend_of(cells: Iterable[CellRecord]) -> float | None:
    return total_cost(cell.spent_usd for cell in cells)


def known_cells(folder: Path) -> list[CellRecord]:
    """Every cell that `study.json` lists, with the spend that it states, then any other on disk.

    A cell whose folder was renamed is found in its new place, and a spare copy of one is no cell.
    """
    study = read_stored(folder / STUDY_FILE)
    known = [*_listed(folder, study, "cells"), *_listed(folder, study, "retired_cells")]
    for place in _unlisted(folder, known):
        run = RunDirectory(folder / place)
        found = _record_of(run.tally(), place, int(place.rpartition("/")[2]))
        twin = next((cell for cell in known if identity(cell) == identity(found)), None)
        if twin and _begins_with(RunDirectory(folder / twin.path), run):
            continue
        if twin and _begins_with(run, RunDirectory(folder / twin.path)):
            known[known.index(twin)] = evolve(twin, path=place)
        else:
            known.append(found)
    return known


def _begins_with(run: RunDirectory, other: RunDirectory) -> bool:
    """Whether the run's journal holds all that the other's does."""
    if not (run.has_journal and other.has_journal):
        return not other.has_journal
    return run.journal.read_bytes().startswith(other.journal.read_bytes())


def dropped_cells(
    folder: Path, known: Sequence[CellRecord], planned: Iterable[CellRecord]
) -> list[CellRecord]:
    """Those of the known cells that are not planned and have cost something, with that cost."""
    places = {cell.path for cell in planned}
    dropped = []
    for cell in (each for each in known if each.path not in places):
        run = RunDirectory(folder / cell.path)
        spent = run.tally().spent_usd
        if spent is not None and cell.spent_usd is not None:
            spent = max(spent, cell.spent_usd)
        elif not run.has_journal:
            # An unpriced cell is stored with no spend even if it never sent a request.
            spent = None
        if spent != 0 or run.record_paths():
            dropped.append(evolve(cell, spent_usd=spent))
    return dropped


def _opened(folder: Path, cell: CellRecord) -> tuple[CellRecord, Tally]:
    run = RunDirectory(folder / cell.path)
    traces, tally = Traces(run, cell.spent_usd), run.tally()
    is_orphaned = not run.has_journal and run.record_paths()
    traces.require_in(tally, ["its records' replies"] if is_orphaned else [])
    held = _record_of(tally, cell.path, cell.repeat)
    if tally.starts and identity(held) != identity(cell):
        names = (held.label, cell.label) if held.label != cell.label else (held.model, cell.model)
        raise ContractsError(f"{run.path} holds a run of {', not '.join(names)}.")
    return evolve(cell, spent_usd=tally.spent_usd), tally


def _record_of(tally: Tally, place: str, repeat: int) -> CellRecord:
    model, arm = (str(tally.record_fields.get(name, "")) for name in ("model", "arm"))
    label = str(tally.record_fields.get("label", model))
    return CellRecord(
        model=model, arm=arm, label=label, repeat=repeat, path=place, spent_usd=tally.spent_usd
    )


def _listed(folder: Path, study: Mapping[str, Any] | None, key: str) -> list[CellRecord]:
    try:
        cells = converter().structure((study or {}).get(key, []), list[CellRecord])
    except (ExceptionGroup, TypeError):
        raise ContractsError(f"{folder / STUDY_FILE} is damaged, in its {key}.") from None
    places = [cell.path for cell in cells]
    if not all(map(is_a_place, places)) or len(set(places)) < len(places):
        raise ContractsError(f"{folder / STUDY_FILE} is damaged, in the paths of its {key}.")
    return cells


def _unlisted(folder: Path, listed: Iterable[CellRecord]) -> list[str]:
    """The places of the other journals. On macOS and Windows, two spellings are one folder."""
    spellings: dict[str, list[RunDirectory]] = {}
    for cell in listed:
        spellings.setdefault(cell.path.lower(), []).append(RunDirectory(folder / cell.path))
    places = []
    for run in map(RunDirectory, sorted((folder / CELLS).glob("*/*/*"))):
        place = run.path.relative_to(folder).as_posix()
        if is_a_place(place) and run.has_journal:
            alike = spellings.get(place.lower(), ())
            if not any(each.has_journal and each.journal.samefile(run.journal) for each in alike):
                places.append(place)
    return places
