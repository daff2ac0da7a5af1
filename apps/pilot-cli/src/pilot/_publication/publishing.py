"""Copies a run's or a study's sources to a new folder, and writes the rest from them."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

import attrs

from contracts import claimed, write_json, write_whole
from diagnose import Comparison, last_baseline, require_outside_boards, rescored_folder
from engine_bridge import Board, Calculator, import_board, read_board
from pilot._errors import UsageError
from pilot._publication.checksums import litter_in, write_checksums
from pilot._publication.contents import differences
from pilot._publication.deriving import Derived, derive, settle_study
from pilot._publication.layout import (
    ABOUT,
    BASELINE,
    BOARD,
    DIAGNOSIS,
    READINGS,
    About,
    this_writer,
)
from pilot._publication.privacy import Concealer
from pilot._results.diagnosing import engine_diagnoser
from pilot._results.selection import select
from pilot._run.directory import STUDY_FILE, RunDirectory
from pilot._run.manifest import BoardLocation, Manifest, read_stored
from pilot._run.opening import Folder, open_folder

_ERROR = re.compile(r'\{"event": ?"(?:failed|halted|calculated)"')


def publish(source: Path, target: Path, *, board: str | None, reform: str | None) -> Derived:
    """Write the folder, whole or not at all. `source` is only read."""
    _require_room(source, target)
    folder = open_folder(source)
    opened = folder.board(board)
    runs = _runs_of(folder, opened)
    for run in runs.values():
        run.reform(reform)
    original = _compare(source, opened)
    concealer = _concealer(runs, opened, [source, target.parent])
    with _draft_of(target) as draft:
        _copy_board(opened, draft / BOARD, concealer)
        if settle_study(source, draft):
            _copy(draft / STUDY_FILE, draft / STUDY_FILE, concealer)
        for place, run in runs.items():
            _copy_run(run, draft / place, draft / BOARD, opened, concealer)
        with Calculator() as calculator:
            about = About(writer=this_writer(), engine_version=calculator.engine_version)
        # The draft becomes the working directory, where a reform's file would not be found.
        with engine_diagnoser(opened, reform=reform and _absolute(reform)) as diagnoser:
            derived = derive(draft, about, diagnoser)
        if derived.problems:
            raise UsageError(f"{source} would not verify. {' '.join(derived.problems[:3])}")
        if any(differences(_figures(original), _figures(_compare(draft, opened)))):
            raise UsageError(
                f"The published results would differ from those of {source}. Either it is still "
                "running, or taking out its keys and local paths changes an answer."
            )
        write_checksums(draft)
    return attrs.evolve(derived, edited=original.edited_records)


def _require_room(source: Path, target: Path) -> None:
    if target.exists() and not (
        target.is_dir() and {path.name for path in target.iterdir()} <= {*litter_in(target)}
    ):
        raise UsageError(f"{target} is not empty. Give a new or empty --output.")
    if target.resolve().is_relative_to(source.resolve()):
        raise UsageError(f"{target} is inside {source}. Give an --output beside it.")
    require_outside_boards(target / ABOUT)


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """A folder that takes the target's name at the end. It replaces one that a crash left."""
    target = target.resolve()
    scratch = target.with_name(f".{target.name}.draft")
    draft = scratch / "files"
    with claimed(scratch):
        try:
            shutil.rmtree(draft, ignore_errors=True)
            yield draft
            if target.exists():
                for name in litter_in(target):
                    (target / name).unlink()
                target.rmdir()
            draft.rename(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _runs_of(folder: Folder, board: Board) -> Mapping[Path, RunDirectory]:
    """The runs to publish, by their places in the publication."""
    runs = {Path(cell.path): cell.directory for cell in folder.cells}
    if folder.is_study:
        return {place: run for place, run in runs.items() if run.has_journal}
    if baseline := last_baseline(folder.path, board):
        runs[Path(BASELINE)] = RunDirectory(baseline)
    for run in runs.values():
        if not run.has_journal:
            raise UsageError(
                f"{run.path} has no journal.jsonl, so there is nothing to check its answers "
                "against. Only what `pilot run` or `pilot study run` wrote can be published."
            )
    return runs


def _compare(folder: Path, board: Board) -> Comparison:
    selection = select([folder])
    return selection.compare(selection.runs(), board)


def _figures(found: Comparison) -> object:
    """The figures that a reader would quote, without the names, which concealing may change."""
    entrants = [
        [each.weighted_exact, *each.interval, each.rank or 0, each.households, len(each.runs)]
        for each in found.entrants
    ]
    return [found.spent_usd, sorted(entrants), sorted(each.p for each in found.differences)]


def _concealer(runs: Mapping[Path, RunDirectory], board: Board, places: list[Path]) -> Concealer:
    manifests = [manifest for run in runs.values() for manifest in run.manifests()]
    names = [(m.label, m.card.get("model_id"), m.tools, m.versions, m.scenarios) for m in manifests]
    places = [*places, board.path, *(run.path for run in runs.values())]
    return Concealer(
        variables=[
            name
            for each in manifests
            for name in (each.card.get("key_variable"), *(each.card.get("headers") or {}).values())
            if name
        ],
        places=[*map(Path.resolve, places), *(Path(each.board.path).parent for each in manifests)],
        errors="".join(line for run in runs.values() for line in _lines(run) if _ERROR.match(line)),
        public=json.dumps([names, board.prompt(board.households[0], "tool").text]),
    )


def _copy_board(board: Board, target: Path, concealer: Concealer) -> None:
    import_board(board.path, target)
    for path in sorted(target.glob("*.json")):
        _copy(path, path, concealer)
    if read_board(target).identity != board.identity:
        raise UsageError(f"The board in {board.path} holds a key or a local path in its data.")


def _copy_run(
    run: RunDirectory, target: Path, board_copy: Path, board: Board, concealer: Concealer
) -> None:
    """The journal goes last: a run under way writes it first, so it holds all that the rest do."""
    to_board = Path(os.path.relpath(board_copy, target)).as_posix()
    for path in run.stored_manifests():
        if manifest := read_stored(path, Manifest):
            moved = attrs.evolve(
                manifest,
                board=BoardLocation(manifest.board.identity, to_board, to_board),
                # Such a path knows both kinds of separator.
                reform=manifest.reform and PureWindowsPath(manifest.reform).name,
            )
            write_json(target / path.name, concealer.value(attrs.asdict(moved)))
    manifest = run.manifest()
    is_own = manifest is None or manifest.board.identity == board.identity
    diagnosis = (run.path if is_own else rescored_folder(run.path, board)) / DIAGNOSIS
    for path in filter(Path.exists, (*run.record_paths(), diagnosis)):
        _copy(path, target / path.relative_to(run.path), concealer)
    # A diagnosis that is made again would otherwise lose what a model was paid to read.
    if (readings := diagnosis.with_name(READINGS)).exists():
        lines = filter(_as_json, readings.read_text("utf-8-sig", "replace").split("\n"))
        concealed = "".join(concealer.journal_line(f"{line}\n") for line in lines)
        write_whole(target / readings.relative_to(run.path), concealed.encode())
    journal = "".join(map(concealer.journal_line, _lines(run)))
    write_whole(target / run.journal.name, journal.encode())


def _lines(run: RunDirectory) -> Iterator[str]:
    """The journal's lines, but for one that a crash tore."""
    with run.journal.open(encoding="utf-8-sig", errors="replace") as lines:
        for line in lines:
            if line.strip() and (line.endswith("\n") or _as_json(line)):
                yield line.rstrip() + "\n"


def _copy(source: Path, target: Path, concealer: Concealer) -> None:
    """Copy a JSON file. A damaged record is left behind, since the journal gives it again."""
    if content := _as_json(source.read_bytes()):
        concealed = concealer.value(content)
        text = source.read_bytes() if concealed == content else json.dumps(concealed).encode()
        write_whole(target, text)


def _as_json(text: str | bytes) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _absolute(reform: str) -> str:
    file, _, name = reform.rpartition(":")
    return f"{Path(file).resolve()}:{name}" if file else reform
