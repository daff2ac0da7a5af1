"""The runs in some folders, less those that `--without` names, compared by the folders' plans."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Unpack

import attrs

from diagnose import (
    Comparison,
    Run,
    ScoringOptions,
    StoredBoard,
    compare_runs,
    imported_runs,
    known_total,
)
from pilot._errors import UsageError
from pilot._results.opening import common_board
from pilot._run.opening import Folder, StoredCell, open_folder


@attrs.frozen
class Selection:
    """Opened `folders` with only the cells that are kept, and the names that left others out."""

    folders: Sequence[Folder]
    notes: Sequence[str]
    omitted: Sequence[str]

    @property
    def cells(self) -> list[StoredCell]:
        return [cell for folder in self.folders for cell in folder.cells]

    def board(self, given: str | None) -> StoredBoard:
        return common_board([cell.directory for cell in self.cells], given)

    def runs(self) -> Iterator[Run]:
        """One at a time, since the conversations of a whole study do not fit in memory."""
        for folder in self.folders:
            if folder.is_study:
                yield from (run for cell in folder.cells if (run := cell.run()) and run.standing)
            else:
                yield folder.only_run()

    def compare(
        self,
        runs: Iterable[Run],
        board: StoredBoard,
        control: str | None = None,
        *,
        absent_as_miss: bool = False,
        **scoring: Unpack[ScoringOptions],
    ) -> Comparison:
        """Compare these runs of the selection, and say where they fall short of their plans."""
        studies = [folder for folder in self.folders if folder.is_study]
        planned = {study.control for study in studies}
        control = control or (planned.pop() if len(planned) == 1 else "none")
        notes = list(self.notes)
        if studies and not any(cell.arm == control and cell.done for cell in self.cells):
            notes.append(f"The control arm {control} has no run here, so no arm is tested.")
        sizes = [len(folder.scenarios) for folder in self.folders if folder.scenarios]
        comparison = compare_runs(
            runs,
            board,
            control=control,
            absent_as_miss=absent_as_miss,
            planned_households=min(sizes, default=None),
            omitted=self.omitted,
            notes=notes,
            **scoring,
        )
        # A journal also knows what was spent on conversations that have no record.
        spent = known_total(folder.spent_usd for folder in self.folders)
        return comparison if spent is None else attrs.evolve(comparison, spent_usd=spent)


def select(paths: Sequence[Path], without: Sequence[str] = ()) -> Selection:
    """Open runs, studies and folders of predictions, less each directory, label, model or arm."""
    if evidence := [path for path in paths if (path / "protocol" / "protocol.json").exists()]:
        raise UsageError(
            f"{evidence[0]} holds a boundary experiment, not a run. Use `pilot boundary compare`."
        )
    used: set[str] = set()

    def is_left_out(path: Path, *names: str) -> bool:
        own = {each for each in without if each in names or Path(each).resolve() == path.resolve()}
        used.update(own)
        return bool(own)

    folders: list[Folder] = []
    notes: list[str] = []
    places = [place for path in paths for place in imported_runs(path) or [path]]
    # By its path first, so that a run which cannot be read can still be left out.
    for folder in (open_folder(place) for place in places if not is_left_out(place)):
        cells = [
            cell
            for cell in folder.cells
            if not (without and is_left_out(cell.directory.path, *_names_of(cell, folder)))
        ]
        if cells:
            folders.append(_with_only(folder, cells))
            own = folders[-1].notes
            notes += [f"{folder.path}: {note}" for note in own] if len(places) > 1 else own
    if unused := [name for name in without if name not in used]:
        raise UsageError(f"--without {unused[0]} is no run's directory, label, model or arm.")
    if not folders:
        raise UsageError("--without leaves no run.")
    return Selection(folders, sorted(notes) if len(places) > 1 else notes, without)


def _names_of(cell: StoredCell, folder: Folder) -> tuple[str, ...]:
    # A run may have no manifest, so its records say whose it is.
    named = cell if folder.is_study else folder.only_run()
    return named.label, named.model, named.arm


def _with_only(folder: Folder, cells: Sequence[StoredCell]) -> Folder:
    if len(cells) == len(folder.cells):
        return folder
    spent = known_total(cell.spent_usd for cell in (*cells, *folder.dropped))
    return attrs.evolve(folder, cells=tuple(cells), spent_usd=spent)
