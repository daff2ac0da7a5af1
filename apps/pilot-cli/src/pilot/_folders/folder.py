"""The one way to open a run's or a study's folder for its results.

A study is read by its plan, which is the last start's. What the plan names and the folder lacks is
said to be unfinished, and what the folder holds beyond the plan is left out and said to be dropped.
"""

import json
import zlib
from collections.abc import Iterator
from pathlib import Path

import attrs

import diagnose
from contracts import CellRecord, Tally, read_directory
from diagnose import Run, ScoredRun, known_total, read_run, score_run
from diagnose.report.wording import listed, plural, spend
from engine_bridge import Board
from pilot._errors import UsageError
from pilot._folders.directory import RunDirectory, find_study
from pilot._folders.manifest import StudyRecord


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
        if not self.done:
            files = set(directory.record_paths())
            if self.planned is not None:
                files &= set(map(directory.record_path, self.planned))
            if not files:
                return None
        if self.replayed is None:
            return read_run(directory.path, households=self.planned)
        records, unknown = json.loads(zlib.decompress(self.replayed))
        run = read_run(directory.path, records=records, households=self.planned)
        lost = (
            f"The record of {name} is missing or is not what the journal asked, so it is left out. "
            "The run's own command writes it again, and sends nothing for it."
            for name in unknown
        )
        return attrs.evolve(run, edited=(*run.edited, *lost))


@attrs.frozen
class Folder:
    """A run or a study, opened. A run is one cell, and has no `study`.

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
    study: StudyRecord | None
    scenarios: tuple[str, ...]
    cells: tuple[StoredCell, ...]
    dropped: tuple[CellRecord, ...]
    spent_usd: float | None

    @property
    def name(self) -> str:
        return self.study.name if self.study else self.cells[0].label

    def board(self, given: str | None = None) -> Board:
        """The board that was run, or a given one, which may ask the same prompts."""
        begun = (cell.directory for cell in self.cells if cell.directory.manifest())
        directory = next(begun, None)
        if directory is None and self.study:
            raise UsageError(f"No cell of {self.path} has begun. Run the study to go on with it.")
        return (directory or self.cells[0].directory).board(given)

    def only_run(self) -> Run:
        """The run of a folder that is no study."""
        if self.study:
            raise UsageError(f"{self.path} holds a study. `pilot study report` scores its cells.")
        (cell,) = self.cells
        if run := cell.run():
            return run
        if cell.directory.has_journal:
            raise UsageError(f"{self.path} holds no records: no household has ended yet.")
        raise UsageError(f"{self.path} holds no records: households/*.json is missing.")

    def scored_cells(self, board: diagnose.Board) -> Iterator[ScoredRun]:
        """One at a time, since the conversations of a whole study do not fit in memory."""
        baselines: dict[tuple[str, int], Run] = {}
        # A cell's own report sets it beside the same repeat of its model without tools.
        for cell in sorted(self.cells, key=lambda cell: cell.arm != "none"):
            if (run := cell.run()) and run.standing:
                baseline = baselines.get((cell.model, cell.repeat))
                shared = baseline and baseline.answers.keys() & run.answers.keys()
                yield score_run(run, board, baseline=baseline if shared else None)
                if cell.arm == "none":
                    baselines[cell.model, cell.repeat] = run.without_conversations()

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence for each way in which the folder falls short of its plan, or goes past it."""
        return (*self._unfinished(), *self._dropped())

    def _unfinished(self) -> Iterator[str]:
        wanted, cells = len(self.scenarios), self.cells
        done = sum(len(cell.answered.intersection(self.scenarios)) for cell in cells)
        if done == wanted * len(cells):
            return
        if not self.study:
            yield f"The run is unfinished: {done:,} of {plural(wanted, 'household')} are done."
            return
        whole = sum(all(name in cell.answered for cell in cells) for name in self.scenarios)
        yield (
            f"The study is unfinished: {whole:,} of {plural(wanted, 'household')} are done in "
            f"every cell, and {done:,} of {plural(wanted * len(cells), 'conversation')} in all."
        )
        if empty := [cell.path for cell in cells if not cell.done]:
            yield f"Left out: {plural(len(empty), 'cell')} with no household yet ({listed(empty)})."

    def _dropped(self) -> Iterator[str]:
        answered = set[str]().union(*(cell.answered for cell in self.cells))
        if self.study and (others := sorted(answered.difference(self.scenarios))):
            yield (
                f"Left out: {plural(len(others), 'household')} answered and then dropped from the "
                f"study ({listed(others)})."
            )
        if self.dropped:
            labels = list(dict.fromkeys(cell.label for cell in self.dropped))
            cost = known_total(cell.spent_usd for cell in self.dropped)
            yield (
                f"Left out: {plural(len(self.dropped), 'cell')} run and then dropped from the "
                f"study ({listed(labels)}). The spend includes their cost ({spend(cost)})."
            )


def open_folder(path: Path) -> Folder:
    """Open a run or a study. It refuses a journal that is missing, older or another cell's."""
    if not path.is_dir():
        raise UsageError(f"{path} is not a directory.")
    contents, study, run = read_directory(path), find_study(path), RunDirectory(path)
    if study:
        scenarios = study.scenarios
    else:
        asked = (name for each in run.manifests() if run.has_journal for name in each.scenarios)
        scenarios = tuple(dict.fromkeys(asked))
    cells = tuple(_cell(path, study, *each) for each in contents.cells.items())
    spent_usd = contents.spent_usd if study or run.has_journal else None
    return Folder(path, study, scenarios, cells, contents.dropped, spent_usd)


def open_run(directory: RunDirectory) -> Run:
    """One run, as its journal tells it."""
    return open_folder(directory.path).only_run()


def _cell(folder: Path, study: StudyRecord | None, record: CellRecord, tally: Tally) -> StoredCell:
    directory, answered, packed = RunDirectory(folder / record.path), tally.standing, None
    own = {"board_identity": study.board.identity, "simulated": study.simulated} if study else {}
    if any(tally.record_fields.get(name, value) != value for name, value in own.items()):
        raise UsageError(
            f"{directory.path} is not this study's: it was run on another board, or one of "
            "the two is simulated. Put the study's own cell back."
        )
    if not tally.is_current:
        again = directory.replay()
        answered = frozenset(each.task_id for each in again.transcripts if each.stands)
        packed = zlib.compress(json.dumps([again.records, again.unknown]).encode(), 1)
    if not record.model and (manifest := directory.manifest()):
        record = attrs.evolve(record, model=manifest.model, arm=manifest.arm, label=manifest.label)
    return StoredCell(
        **attrs.asdict(record),
        directory=directory,
        answered=answered,
        planned=frozenset(study.scenarios) if study else None,
        replayed=packed,
    )
