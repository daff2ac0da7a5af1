"""From the directories on a command line to the runs that they hold."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import attrs

from diagnose import Comparison, Run, ScoredRun, compare_runs, score_run
from engine_bridge import Board
from pilot._boards import open_board
from pilot._errors import FAULT_FOUND, FINE, UsageError
from pilot._run.directory import RunDirectory
from pilot._run.opening import Folder, open_folder, open_run
from pilot._screens.terminal import warn


def open_scored(
    directory: RunDirectory,
    board: Board,
    *,
    baseline: Path | None = None,
    complete_only: bool = False,
) -> ScoredRun:
    run, other = open_run(directory), open_run(RunDirectory(baseline)) if baseline else None
    return score_run(run, board, baseline=other, complete_only=complete_only)


def results_folder(scored: ScoredRun) -> Path:
    """Where results are written. Those on an upgraded board never replace the run's own."""
    own = scored.run.path
    return rescored_folder(own, scored.board.identity) if scored.rescored else own


def rescored_folder(folder: Path, board_identity: str) -> Path:
    return folder / "rescored" / board_identity[:12]


def runs_within(folder: Path) -> list[RunDirectory]:
    """The runs of a study or of an imported predictions file. None if the folder is neither."""
    found = [*folder.glob("models/*/households"), *folder.glob("cells/*/*/*/households")]
    return [RunDirectory(path.parent) for path in sorted(found)]


def find_folders(paths: Sequence[Path]) -> list[Folder]:
    """Each run or study, and for an imported predictions file each of its models' runs."""
    if evidence := [path for path in paths if (path / "protocol" / "protocol.json").exists()]:
        raise UsageError(
            f"{evidence[0]} holds a boundary experiment, not a run. Use `pilot boundary compare`."
        )
    imported = {path: sorted(path.glob("models/*/households")) for path in paths}
    places = (place for path in paths for place in [p.parent for p in imported[path]] or [path])
    return list(map(open_folder, places))


def directories_of(folders: Sequence[Folder]) -> list[RunDirectory]:
    return [cell.directory for folder in folders for cell in folder.cells]


def common_board(directories: Sequence[RunDirectory], given: str | None) -> Board:
    """The given board, or else the runs' own: the newest, where one was upgraded from another."""
    on = {manifest.board.identity: each for each in directories if (manifest := each.manifest())}
    if len(on) < 2:
        return next(iter(on.values()), directories[0]).board(given)
    for board in [open_board(given)] if given else (each.board() for each in on.values()):
        if all(identity == board.identity or board.ancestor(identity) for identity in on):
            return board
    (ours, first), (theirs, second), *_ = on.items()
    raise UsageError(
        f"{first.path} and {second.path} were run on different boards "
        f"({ours[:12]} and {theirs[:12]}), so their scores do not compare."
    )


def compare_directories(
    folders: Sequence[Folder], board: Board, control: str | None, without: Sequence[str]
) -> Comparison:
    comparison = compare_runs(runs_of(folders, without), board, control=control or "none")
    arms = sorted({entrant.arm for entrant in comparison.entrants})
    if control and control not in arms:
        raise UsageError(f"No run is of the control arm {control}. The arms are {', '.join(arms)}.")
    several = len(folders) > 1
    notes = [f"{each.path}: {note}" if several else note for each in folders for note in each.notes]
    return attrs.evolve(comparison, caveats=(*notes, *comparison.caveats))


def runs_of(folders: Sequence[Folder], without: Sequence[str] = ()) -> Iterator[Run]:
    """One at a time, since the conversations of a whole study do not fit in memory."""
    used: set[str] = set()
    for folder in folders:
        for cell in folder.cells:
            # By its path alone, so that a run which cannot be read can still be left out.
            if not (names := is_named(without, cell.directory.path)):
                run = cell.run() if folder.is_study else folder.only_run()
                names = is_named(without, run.path, run.label, run.model, run.arm) if run else set()
                if run and not names and (run.standing or not folder.is_study):
                    yield run
            used |= names
    require_used(without, used)


def is_named(without: Sequence[str], path: Path, *names: str) -> set[str]:
    """Those of `--without` that mean the run in `path`, which also goes by `names`."""
    return {each for each in without if each in names or Path(each).resolve() == path.resolve()}


def require_used(without: Sequence[str], used: Collection[str]) -> None:
    if unused := [name for name in without if name not in used]:
        raise UsageError(f"--without {unused[0]} is no run's directory, label, model or arm.")


def warn_of_records(
    damaged: Sequence[str], edited: Sequence[str], undiagnosed: Sequence[str] = ()
) -> int:
    """Name each record that was not taken as it stands, and return the exit status."""
    for message in damaged:
        warn(f"skipped: {message}")
    for message in edited:
        warn(f"warning: {message}")
    for message in undiagnosed:
        warn(f"not diagnosed: {message}. Run the command again.")
    return FAULT_FOUND if damaged or edited or undiagnosed else FINE
