"""Copy a run's or a study's sources to a new folder, and write the rest from them."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

import attrs

from diagnose import last_baseline, require_outside_boards
from engine_bridge import Board, Calculator, import_board, read_board
from pilot._errors import UsageError
from pilot._files import write_json, write_text
from pilot._publication.checksums import write_checksums
from pilot._publication.deriving import Derived, derive, rewrite_records, write_results
from pilot._publication.layout import (
    ABOUT,
    BASELINE,
    BOARD,
    About,
    diagnoses_in,
    runs_in,
    this_writer,
)
from pilot._publication.privacy import Concealer
from pilot._results.diagnosing import engine_diagnoser
from pilot._results.study import study_board
from pilot._run.directory import RunDirectory
from pilot._run.manifest import BoardLocation, Manifest, read_stored
from pilot._run.study.directory import STUDY_FILE, find_study
from pilot._screens.terminal import warn


def publish(source: Path, target: Path, *, board: str | None, reform: str | None) -> Derived:
    """The folder appears whole or not at all, and `source` is only read."""
    _require_room(source, target)
    runs = _runs_of(source)
    opened = study_board(source, board) if find_study(source) else runs[Path()].board(board)
    for run in runs.values():
        run.reform(reform)
    concealer = Concealer(
        (manifest for run in runs.values() for manifest in run.manifests()),
        [source, target.parent, opened.path, *(run.path for run in runs.values())],
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
        draft = Path(scratch, "draft").resolve()
        _copy_board(opened, draft / BOARD, concealer)
        _copy_study(source, draft, concealer)
        for place, run in runs.items():
            _copy_run(run, draft / place, draft / BOARD, opened, concealer)
        about = About(
            writer=this_writer(),
            engine_version=_diagnose(draft, reform),
            concealed=concealer.count,
        )
        derived = derive(draft, about)
        if derived.problems:
            raise UsageError(f"{source} would not verify. {' '.join(derived.problems[:3])}")
        write_json(draft / ABOUT, attrs.asdict(about))
        # Git on Windows would otherwise change line ends, and with them every checksum.
        write_text(draft / ".gitattributes", "* -text\n")
        write_checksums(draft)
        if target.exists():
            target.rmdir()
        draft.rename(target)
    return derived


def _require_room(source: Path, target: Path) -> None:
    if not source.is_dir():
        raise UsageError(f"{source} is not a directory.")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} is not empty. Give a new or empty --output.")
    if target.resolve().is_relative_to(source.resolve()):
        raise UsageError(f"{target} is inside {source}. Give an --output beside it.")
    require_outside_boards(target / ABOUT)


def _runs_of(source: Path) -> Mapping[Path, RunDirectory]:
    """By their places in the publication."""
    if find_study(source):
        return {run.path.relative_to(source): run for run in runs_in(source)}
    runs = {Path(): RunDirectory(source)}
    if baseline := last_baseline(runs[Path()]):
        runs[Path(BASELINE)] = RunDirectory(baseline)
    for run in runs.values():
        if not run.has_journal:
            raise UsageError(
                f"{run.path} has no journal.jsonl, so there is nothing to check its answers "
                "against. Only what `pilot run` or `pilot study run` wrote can be published."
            )
    return runs


def _copy_board(board: Board, target: Path, concealer: Concealer) -> None:
    import_board(board.path, target)
    for path in target.glob("*.json"):
        _copy(path, path, concealer)
    if read_board(target).identity != board.identity:
        raise UsageError(f"The board in {board.path} holds a key or a local path in its data.")


def _copy_study(source: Path, draft: Path, concealer: Concealer) -> None:
    if study := find_study(source):
        moved = attrs.evolve(study, board=BoardLocation(study.board.identity, BOARD, BOARD))
        write_json(draft / STUDY_FILE, attrs.asdict(moved))
        _copy(draft / STUDY_FILE, draft / STUDY_FILE, concealer)


def _copy_run(
    run: RunDirectory, target: Path, board_copy: Path, board: Board, concealer: Concealer
) -> None:
    """The journal goes last: a run under way writes it first, so it holds all that the rest do."""
    to_board = Path(os.path.relpath(board_copy, target)).as_posix()
    for path in run.path.glob("manifest-*.json"):
        if manifest := read_stored(path, Manifest):
            moved = attrs.evolve(
                manifest,
                board=BoardLocation(manifest.board.identity, to_board, to_board),
                # Such a path knows both kinds of separator.
                reform=manifest.reform and PureWindowsPath(manifest.reform).name,
            )
            write_json(target / path.name, attrs.asdict(moved))
            _copy(target / path.name, target / path.name, concealer)
    for path in (*run.record_paths(), *_diagnosis_on(board, run)):
        _copy(path, target / path.relative_to(run.path), concealer)
    with run.journal.open(encoding="utf-8", errors="surrogateescape", newline="\n") as lines:
        whole = (concealer.journal_line(line) for line in lines if line.endswith("\n"))
        write_text(target / run.journal.name, "".join(whole))


def _diagnosis_on(board: Board, run: RunDirectory) -> list[Path]:
    manifest = run.manifest()
    own = manifest is None or manifest.board.identity == board.identity
    folder = run.path if own else run.path / "rescored" / board.identity[:12]
    return [path for path in diagnoses_in(run) if path.parent == folder]


def _copy(source: Path, target: Path, concealer: Concealer) -> None:
    write_text(target, concealer.text(source.read_text(encoding="utf-8", errors="replace")))


def _diagnose(draft: Path, reform: str | None) -> str:
    """Bring the diagnoses up to date with the journals, and return the engine's version."""
    departures: list[str] = []
    list(rewrite_records(draft, departures))
    for message in departures:
        warn(f"warning: {message.replace(f'{draft}{os.sep}', '')}")
    board = read_board(draft / BOARD)
    with engine_diagnoser(board, reform=reform) as diagnoser:
        write_results(draft, board, diagnoser)
    with Calculator() as calculator:
        return calculator.engine_version
