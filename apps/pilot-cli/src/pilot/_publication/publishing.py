"""Copies a run's or a study's sources to a new folder, and writes the rest from them."""

import json
import os
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import attrs

from contracts import Concealer, SealedFolder, read_stored_as, write_json
from diagnose import Comparison, last_baseline, require_outside_boards, rescored_folder
from diagnose.report import mismatches
from engine_bridge import Board, Calculator, import_board, read_board
from pilot._errors import UsageError
from pilot._folders.directory import STUDY_FILE, RunDirectory
from pilot._folders.folder import Folder, open_folder
from pilot._folders.manifest import BoardLocation, Manifest
from pilot._publication.deriving import Derived, derive, settled_study
from pilot._publication.layout import ABOUT, BOARD, DIAGNOSIS, About, published_cells, this_writer
from pilot._results.diagnosing import engine_diagnoser
from pilot._results.selection import Selection


def publish(
    source: Path, target: Path, *, board: str | None, reform: str | None
) -> tuple[Derived, Sequence[str]]:
    """Write the folder, whole or not at all. Also returns what was edited in `source`'s records."""
    _require_room(source, target)
    folder = open_folder(source)
    opened = folder.board(board)
    cells = published_cells(folder, last_baseline(source, opened))
    runs = {place: cell.directory for place, cell in cells.items()}
    for run in runs.values():
        run.reform(reform)
    original = _compare(folder, opened)
    concealer = _concealer(list(runs.values()), opened, [source, target.parent])
    with SealedFolder(target).draft() as draft:
        copy = _copy_board(opened, draft / BOARD, concealer)
        if study := settled_study(folder):
            write_json(draft / STUDY_FILE, concealer.value(study))
        for place, run in runs.items():
            _copy_run(run, draft / place, copy.path, opened, concealer)
        with Calculator() as calculator:
            about = About(writer=this_writer(), engine_version=calculator.engine_version)
        # The draft becomes the working directory, where a reform's file would not be found.
        with engine_diagnoser(opened, reform=reform and _absolute(reform)) as diagnoser:
            derived = derive(draft, copy, about, diagnoser)
        if derived.problems:
            raise UsageError(f"{source} would not verify. {' '.join(derived.problems[:3])}")
        if any(mismatches(_figures(original), _figures(_compare(open_folder(draft), opened)))):
            raise UsageError(
                f"The published results would differ from those of {source}. Either it is still "
                "running, or taking out its keys and local paths changes an answer."
            )
    return derived, original.edited_records


def _require_room(source: Path, target: Path) -> None:
    litter = {target / name for name in SealedFolder(target).litter()}
    if target.exists() and not (target.is_dir() and set(target.iterdir()) <= litter):
        raise UsageError(f"{target} is not empty. Give a new or empty --output.")
    if target.resolve().is_relative_to(source.resolve()):
        raise UsageError(f"{target} is inside {source}. Give an --output beside it.")
    require_outside_boards(target / ABOUT)


def _compare(folder: Folder, board: Board) -> Comparison:
    selection = Selection([folder])
    return selection.compare(selection.runs(), board)


def _figures(found: Comparison) -> object:
    """The figures that a reader would quote, without the names, which concealing may change."""
    entrants = [
        [each.weighted_exact, *each.interval, each.rank or 0, each.households, len(each.runs)]
        for each in found.entrants
    ]
    return [found.spent_usd, sorted(entrants), sorted(each.p for each in found.differences)]


def _concealer(runs: Sequence[RunDirectory], board: Board, places: list[Path]) -> Concealer:
    manifests = [manifest for run in runs for manifest in run.manifests()]
    names = [(m.label, m.card.get("model_id"), m.tools, m.versions, m.scenarios) for m in manifests]
    boards = (Path(each.board.path).parent for each in manifests)
    return Concealer.of(
        runs,
        places=[*map(Path.resolve, places), board.path, *boards],
        public=json.dumps([names, board.prompt(board.households[0], "tool").text]),
    )


def _copy_board(board: Board, target: Path, concealer: Concealer) -> Board:
    import_board(board.path, target)
    for path in sorted(target.glob("*.json")):
        concealer.copy(path, path)
    if (copy := read_board(target)).identity != board.identity:
        raise UsageError(f"The board in {board.path} holds a key or a local path in its data.")
    return copy


def _copy_run(
    run: RunDirectory, target: Path, board_copy: Path, board: Board, concealer: Concealer
) -> None:
    to_board = Path(os.path.relpath(board_copy, target)).as_posix()
    for path in run.stored_manifests():
        if manifest := read_stored_as(path, Manifest):
            moved = attrs.evolve(
                manifest,
                board=BoardLocation(manifest.board.identity, to_board, to_board),
                # Such a path knows both kinds of separator.
                reform=manifest.reform and PureWindowsPath(manifest.reform).name,
            )
            write_json(target / path.name, concealer.value(attrs.asdict(moved)))
    manifest = run.manifest()
    is_own = manifest is None or manifest.board.identity == board.identity
    results = run.path if is_own else rescored_folder(run.path, board)
    # Without the readings, a diagnosis that is made again would lose what a model was paid for.
    # The journal goes last: a run under way writes it first, so it holds all that the rest do.
    sources = (*run.record_paths(), results / DIAGNOSIS, results / "readings.jsonl", run.journal)
    for path in filter(Path.exists, sources):
        concealer.copy(path, target / path.relative_to(run.path))


def _absolute(reform: str) -> str:
    file, _, name = reform.rpartition(":")
    return f"{Path(file).resolve()}:{name}" if file else reform
