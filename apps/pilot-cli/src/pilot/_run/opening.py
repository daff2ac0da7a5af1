"""The one way to open a run's or a study's folder for its results.

A study is read by its plan, which is the last start's. What the plan names and the folder lacks is
said to be unfinished, and what the folder holds beyond the plan is left out and said to be dropped.
"""

import json
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

import attrs

from contracts import CellRecord, Tally, read_directory
from diagnose import Run, known_total, read_run
from diagnose.report.wording import plural, spend
from engine_bridge import Board
from pilot._errors import UsageError
from pilot._run.directory import RunDirectory, find_study

_NAMED = 3


@attrs.frozen(kw_only=True)
class StoredCell(CellRecord):
    """A cell of an opened folder. Its records are read only when they are asked for.

    Attributes
    ----------
    answered
        The households whose outcome stands, in the plan or not.
    planned
        The households to keep, or None for all.
    replayed
        What an earlier release's journal gave. It is packed, since a study's would fill the memory.
    """

    directory: RunDirectory
    answered: frozenset[str] = attrs.field(repr=False)
    planned: frozenset[str] | None = attrs.field(repr=False)
    replayed: bytes | None = attrs.field(repr=False)

    @property
    def done(self) -> int:
        return len(self.answered if self.planned is None else self.answered & self.planned)

    def run(self) -> Run | None:
        """Its planned households, or None while none of them has a record."""
        directory = self.directory
        files = set(directory.record_paths())
        if self.planned is not None:
            files &= set(map(directory.record_path, self.planned))
        if not self.done and not files:
            return None
        if self.replayed is None:
            return read_run(directory.path, households=self.planned)
        return _replayed_run(directory, self.replayed, self.planned)


@attrs.frozen(kw_only=True)
class Folder:
    """A run or a study, opened. A run is one cell.

    Attributes
    ----------
    scenarios
        The households that were to be asked. It is empty for a run with no manifest.
    cells, dropped
        The cells of the plan, and those that were paid for and then taken out of it.
    spent_usd
        All that the folder has ever cost; None if a model has no price, or there is no journal.
    """

    path: Path
    name: str
    is_study: bool
    control: str
    simulated: bool
    scenarios: tuple[str, ...]
    cells: tuple[StoredCell, ...]
    dropped: tuple[CellRecord, ...]
    spent_usd: float | None

    def board(self, given: str | None = None) -> Board:
        """The board that was run, or a given one, which may ask the same prompts."""
        begun = (cell.directory for cell in self.cells if cell.directory.manifest())
        directory = next(begun, None)
        if directory is None and self.is_study:
            raise UsageError(f"No cell of {self.path} has begun. Run the study to go on with it.")
        return (directory or self.cells[0].directory).board(given)

    def only_run(self) -> Run:
        """The run of a folder that is no study."""
        if self.is_study:
            raise UsageError(f"{self.path} holds a study. `pilot study report` scores its cells.")
        (cell,) = self.cells
        if run := cell.run():
            return run
        if cell.directory.has_journal:
            raise UsageError(f"{self.path} holds no records: no household has ended yet.")
        raise UsageError(f"{self.path} holds no records: households/*.json is missing.")

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence for each way in which the folder falls short of its plan, or goes past it."""
        return (*self._unfinished(), *self._dropped())

    def _unfinished(self) -> Iterator[str]:
        wanted, cells = len(self.scenarios), self.cells
        done = sum(len(cell.answered.intersection(self.scenarios)) for cell in cells)
        if done == wanted * len(cells):
            return
        if not self.is_study:
            yield f"The run is unfinished: {done:,} of {plural(wanted, 'household')} are done."
            return
        whole = sum(all(name in cell.answered for cell in cells) for name in self.scenarios)
        yield (
            f"The study is unfinished: {whole:,} of {plural(wanted, 'household')} are done in "
            f"every cell, and {done:,} of {plural(wanted * len(cells), 'conversation')} in all."
        )
        if empty := [cell.path for cell in cells if not cell.done]:
            yield f"Left out: {plural(len(empty), 'cell')} with no household yet ({_some(empty)})."

    def _dropped(self) -> Iterator[str]:
        answered = set[str]().union(*(cell.answered for cell in self.cells))
        if self.is_study and (others := sorted(answered.difference(self.scenarios))):
            yield (
                f"Left out: {plural(len(others), 'household')} answered and then dropped from the "
                f"study ({_some(others)})."
            )
        if self.dropped:
            labels = dict.fromkeys(cell.label for cell in self.dropped)
            cost = known_total(cell.spent_usd for cell in self.dropped)
            yield (
                f"Left out: {plural(len(self.dropped), 'cell')} run and then dropped from the "
                f"study ({_some(labels)}). The spend includes their cost ({spend(cost)})."
            )


def open_folder(path: Path) -> Folder:
    """Open a run or a study. It refuses a journal that is missing, older or another cell's."""
    if not path.is_dir():
        raise UsageError(f"{path} is not a directory.")
    contents, study = read_directory(path), find_study(path)
    planned = frozenset(study.scenarios) if study else None
    cells = tuple(_cell(path, *each, planned) for each in contents.cells.items())
    if study is None:
        manifests, has_journal = cells[0].directory.manifests(), cells[0].directory.has_journal
        asked = (name for each in manifests if has_journal for name in each.scenarios)
        return Folder(
            path=path,
            name=cells[0].label or path.name,
            is_study=False,
            control="none",
            simulated=any(each.simulated for each in manifests),
            scenarios=tuple(dict.fromkeys(asked)),
            cells=cells,
            dropped=(),
            spent_usd=contents.spent_usd if has_journal else None,
        )
    own = {"board_identity": study.board.identity, "simulated": study.simulated}
    for cell, tally in contents.cells.items():
        if any(tally.record_fields.get(name, value) != value for name, value in own.items()):
            raise UsageError(
                f"{path / cell.path} is not this study's: it was run on another board, or one of "
                "the two is simulated. Put the study's own cell back."
            )
    return Folder(
        path=path,
        name=study.name,
        is_study=True,
        control=study.control,
        simulated=study.simulated,
        scenarios=study.scenarios,
        cells=cells,
        dropped=contents.dropped,
        spent_usd=contents.spent_usd,
    )


def open_run(directory: RunDirectory) -> Run:
    """One run, as its journal tells it."""
    return open_folder(directory.path).only_run()


def _cell(
    folder: Path, record: CellRecord, tally: Tally, planned: frozenset[str] | None
) -> StoredCell:
    directory, answered = RunDirectory(folder / record.path), tally.standing
    packed = None
    if not tally.is_current:
        again = directory.replay()
        answered = frozenset(each.task_id for each in again.journal.transcripts if each.stands)
        packed = zlib.compress(json.dumps([again.records, again.journal.unknown]).encode(), 1)
    if not record.model and (manifest := directory.manifest()):
        record = attrs.evolve(record, model=manifest.model, arm=manifest.arm, label=manifest.label)
    return StoredCell(
        **attrs.asdict(record),
        directory=directory,
        answered=answered,
        planned=planned,
        replayed=packed,
    )


def _replayed_run(
    directory: RunDirectory, packed: bytes, households: Collection[str] | None
) -> Run:
    records, unknown = json.loads(zlib.decompress(packed))
    run = read_run(directory.path, records=records, households=households)
    lost = (
        f"The record of {name} is missing or is not what the journal asked, so it is left out. "
        "The run's own command writes it again, and sends nothing for it."
        for name in unknown
    )
    return attrs.evolve(run, edited=(*run.edited, *lost))


def _some(names: Collection[str]) -> str:
    shown = ", ".join(list(names)[:_NAMED])
    return f"{shown} and {len(names) - _NAMED:,} more" if len(names) > _NAMED else shown
