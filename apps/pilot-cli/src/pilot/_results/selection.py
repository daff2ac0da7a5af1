"""The runs in some folders, less those that `--without` names, compared by the folders' plans."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import attrs

from diagnose import (
    Board,
    Comparison,
    Run,
    ScoringOptions,
    StoredBoard,
    compare_runs,
    imported_runs,
    known_total,
    score_answers,
)
from diagnose.report import Diagnoser, Reports, write_reports
from pilot._errors import UsageError
from pilot._folders.directory import descends_from
from pilot._folders.folder import Folder, StoredCell, open_folder


@attrs.frozen
class Selection:
    """Opened `folders` with only the cells that are kept, and the names that left others out."""

    folders: Sequence[Folder]
    omitted: Sequence[str] = ()

    @property
    def cells(self) -> list[StoredCell]:
        return [cell for folder in self.folders for cell in folder.cells]

    def board(self, given: str | None) -> StoredBoard:
        """The given board, or else the runs' own: the newest, where one is another's upgrade."""
        directories = [cell.directory for cell in self.cells]
        on = {own.board.identity: each for each in directories if (own := each.manifest())}
        if given or len(on) < 2:
            return next(iter(on.values()), directories[0]).any_board(given)
        for board in (each.any_board() for each in on.values()):
            if all(descends_from(board, identity) for identity in on):
                return board
        (ours, first), (theirs, second), *_ = on.items()
        raise UsageError(
            f"{first.path} and {second.path} were run on different boards ({ours[:12]} and "
            f"{theirs[:12]}). If those ask the same prompts, choose one to score on with --board."
        )

    def runs(self) -> Iterator[Run]:
        """One at a time, since the conversations of a whole study do not fit in memory."""
        for folder in self.folders:
            if folder.study:
                yield from (run for cell in folder.cells if (run := cell.run()) and run.standing)
            else:
                yield folder.only_run()

    def compare(
        self, runs: Iterable[Run], board: Board, control: str | None = None, **rules: Any
    ) -> Comparison:
        """Compare these runs of the selection, and say where they fall short of their plans."""
        folders = self.folders
        planned = {folder.study.control for folder in folders if folder.study}
        control = control or (min(planned) if len(planned) == 1 else "none")
        if len(folders) == 1:
            notes = list(folders[0].notes)
        else:
            notes = sorted(f"{folder.path}: {note}" for folder in folders for note in folder.notes)
        if planned and not any(cell.arm == control and cell.done for cell in self.cells):
            notes.append(f"The control arm {control} has no run here, so no arm is tested.")
        sizes = [len(folder.scenarios) for folder in folders if folder.scenarios]
        comparison = compare_runs(
            runs,
            board,
            control=control,
            planned_households=min(sizes, default=None),
            omitted=self.omitted,
            notes=notes,
            **rules,
        )
        # A journal also knows what was spent on conversations that have no record.
        spent = known_total(folder.spent_usd for folder in folders)
        return comparison if spent is None else attrs.evolve(comparison, spent_usd=spent)

    def report(
        self,
        board: Board,
        diagnoser: Diagnoser,
        *,
        absent_as_miss: bool = False,
        **scoring: Unpack[ScoringOptions],
    ) -> Reports:
        """Write the report of each cell of the one study that was selected."""
        (study,) = self.folders
        # A misspelt choice is refused here, before any miss is diagnosed.
        score_answers({}, board, **scoring)
        compare = partial(self.compare, absent_as_miss=absent_as_miss, **scoring)
        cells = study.scored_cells(board)
        return write_reports(study.path, study.name, cells, diagnoser, compare=compare)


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

    folders = []
    places = [place for path in paths for place in imported_runs(path) or [path]]
    # By its path first, so that a run which cannot be read can still be left out.
    for folder in (open_folder(place) for place in places if not is_left_out(place)):
        cells = tuple(
            cell
            for cell in folder.cells
            if not (without and is_left_out(cell.directory.path, *_names_of(cell, folder)))
        )
        if len(cells) == len(folder.cells):
            folders.append(folder)
        elif cells:
            spent = known_total(cell.spent_usd for cell in (*cells, *folder.dropped))
            folders.append(attrs.evolve(folder, cells=cells, spent_usd=spent))
    if unused := [name for name in without if name not in used]:
        raise UsageError(f"--without {unused[0]} is no run's directory, label, model or arm.")
    if not folders:
        raise UsageError("--without leaves no run.")
    return Selection(folders, without)


def select_study(folder: Path, without: Sequence[str] = ()) -> Selection:
    """The same for one study, which must have something to score."""
    chosen = select([folder], without)
    if not chosen.folders[0].study:
        raise UsageError(f"{folder} holds no study.json. `pilot report` is for a single run.")
    if not any(cell.done for cell in chosen.cells):
        advice = "Run the study to go on with it."
        raise UsageError(f"No cell of {folder} has a household to score. {advice}")
    return chosen


def _names_of(cell: StoredCell, folder: Folder) -> tuple[str, ...]:
    # A run may have no manifest, so its records say whose it is.
    named = cell if folder.study else folder.only_run()
    return named.label, named.model, named.arm
