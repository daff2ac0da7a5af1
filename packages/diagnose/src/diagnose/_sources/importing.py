"""A predictions file kept as a folder of ordinary runs, one for each model.

An import is whole or absent. All of `models/` is built again in a draft, and two renames put it in
place. Whatever an interrupted import leaves behind, the next one clears away first.
"""

import hashlib
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import attrs

from diagnose._files import reading, require_outside_boards, sync_folder, write_synced
from diagnose._records.reading import load_json
from diagnose._records.record import FORMAT, Record, RunError
from diagnose._runs.board import StoredBoard
from diagnose._runs.run import Run, read_run
from diagnose._sources.board.folder import read_board
from diagnose._sources.inspect_logs import AnswerReader
from diagnose._sources.predictions import read_predictions
from diagnose._sources.rows import name_key

_MODELS, _DRAFT, _FORMER, _LOCK = "models", ".models.draft", ".models.former", ".models.lock"
_MANIFEST = "manifest-imported.json"
_SIGNS_OF_PAID_WORK = ("households", "journal.jsonl", "study.json")
_TAKEN = "{} already holds a run or a study. Give another --out-dir."
# What is made from all the models together, and is false once any of them changes.
_JOINT_RESULTS = (
    "score.json",
    "scored_rows.csv",
    "household_scores.csv",
    "comparison.html",
    "report.html",
)
_LONGEST_NAME, _LONGEST_REPEAT = 200, 40
_WRITERS = 32


def imported_runs(folder: str | os.PathLike[str]) -> list[Path]:
    """The directories of the runs that were imported into a folder. Empty if it has none."""
    folder = Path(folder)
    if (folder / _DRAFT).exists() or (folder / _FORMER).exists():
        import filelock

        with filelock.FileLock(folder / _LOCK):
            _clear_away(folder)
    return _runs_in(folder / _MODELS)


def import_predictions(
    file: str | os.PathLike[str],
    board: StoredBoard | str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    models: Iterable[str] | None = None,
    read_answers: AnswerReader | None = None,
) -> tuple[Run, ...]:
    """Keep a file's models in `folder`, and return all its runs, earlier imports among them.

    A model that was there before is replaced, with all its repeats. Raises `RunError`, and then
    changes nothing.
    """
    import filelock

    folder = Path(folder)
    require_outside_boards(folder / _MODELS)
    board = read_board(board) if isinstance(board, str | os.PathLike) else board
    runs = read_predictions(file, board, models=models, read_answers=read_answers)
    if any((folder / name).exists() for name in _SIGNS_OF_PAID_WORK):
        raise RunError(_TAKEN.format(folder))
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / _LOCK):
        _clear_away(folder)
        places = _places(folder, board)
        files, passed_over, former = {}, {}, set[Path]()
        for run in runs:
            repeats = places[name_key(run.model), run.arm]
            place = repeats.get(run.repeat, folder / _MODELS / _folder_name(run))
            files[place], passed_over[place] = _files_of(run, board, place), run.passed_over
            former.update(repeats.values())
        try:
            _replace(folder, files, former - files.keys())
        finally:
            _clear_away(folder)
        return tuple(
            attrs.evolve(read_run(place), passed_over=passed_over.get(place, ()))
            for place in _runs_in(folder / _MODELS)
        )


def _runs_in(models: Path) -> list[Path]:
    return sorted(path.parent for path in models.glob("*/households"))


def _clear_away(folder: Path) -> None:
    """Undo an import that did not finish, or tidy up after one that did."""
    if (folder / _FORMER).exists() and not (folder / _MODELS).exists():
        (folder / _FORMER).rename(folder / _MODELS)
    for name in (_DRAFT, _FORMER):
        shutil.rmtree(folder / name, ignore_errors=True)


def _places(folder: Path, board: StoredBoard) -> dict[tuple[str, str], dict[str | None, Path]]:
    """Where each repeat of each model that was imported before is kept."""
    places: dict[tuple[str, str], dict[str | None, Path]] = defaultdict(dict)
    for place in _runs_in(folder / _MODELS):
        if not (place / _MANIFEST).exists():
            raise RunError(_TAKEN.format(folder))
        with reading(place / _MANIFEST):
            manifest = load_json(place / _MANIFEST)
            own = places[name_key(manifest["model"]), manifest["arm"]]
            own[manifest.get("imported_repeat")] = place
            if manifest["board"]["identity"] != board.identity:
                raise RunError(f"{folder} holds answers to another board. Give another --out-dir.")
    return places


def _folder_name(run: Run) -> str:
    # No name of a model gives an unquoted @, so its arms and repeats never meet another's folder.
    arm = [] if run.arm == "none" else [run.arm]
    repeat = [f"repeat-{_safe(run.repeat, _LONGEST_REPEAT)}"] if run.repeat else []
    return "@".join([_safe(run.model, _LONGEST_NAME), *arm, *repeat])


def _safe(text: str, longest: int) -> str:
    name = quote(text, safe="+")
    if name.startswith("."):
        name = "%2E" + name[1:]
    if len(name) > longest:
        name = f"{name[: longest // 4]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    return name


def _files_of(run: Run, board: StoredBoard, place: Path) -> dict[str, bytes]:
    origin = place.resolve()
    same_drive = board.path.anchor == origin.anchor
    seen = Path(os.path.relpath(board.path, origin)) if same_drive else board.path
    manifest = {
        "model": run.model,
        "arm": run.arm,
        "label": run.label,
        "simulated": run.simulated,
        "board": {
            "identity": board.identity,
            "path": str(board.path),
            "relative_path": seen.as_posix(),
        },
        "prompt_source": "imported",
    } | ({"imported_repeat": run.repeat} if run.repeat else {})
    contents = {_MANIFEST: manifest} | {
        f"households/{quote(record.scenario_id, safe='')}.json": _as_json(record)
        for record in run.records
    }
    return {
        name: json.dumps({"format": FORMAT} | content, allow_nan=False).encode() + b"\n"
        for name, content in contents.items()
    }


def _as_json(record: Record) -> dict[str, object]:
    fields = attrs.asdict(record, recurse=False)
    return fields | {"label": record.label, "totals": attrs.asdict(record.totals)}


def _replace(
    folder: Path, runs: Mapping[Path, Mapping[str, bytes]], dropped: Collection[Path]
) -> None:
    changed = {place: files for place, files in runs.items() if not _holds(place, files)}
    if not changed and not dropped:
        return
    models, draft = folder / _MODELS, folder / _DRAFT

    def replaced(parent: str, names: Sequence[str]) -> list[str]:
        return [
            name for name in names if (path := Path(parent, name)) in changed or path in dropped
        ]

    if models.exists():
        shutil.copytree(models, draft, ignore=replaced, copy_function=_copy_synced)
    # The time goes in waiting for the disk, which can make many files last at once.
    with ThreadPoolExecutor(_WRITERS) as pool:
        for place, files in changed.items():
            (draft / place.name / "households").mkdir(parents=True)
            list(pool.map(write_synced, (draft / place.name / n for n in files), files.values()))
            sync_folder(draft / place.name / "households")
    for name in _JOINT_RESULTS:
        (folder / name).unlink(missing_ok=True)
    if models.exists():
        models.rename(folder / _FORMER)
    draft.rename(models)
    sync_folder(folder)


def _copy_synced(source: str, target: str) -> None:
    write_synced(Path(target), Path(source).read_bytes())


def _holds(place: Path, files: Mapping[str, bytes]) -> bool:
    """Whether a run is there already, in which case its diagnosis is worth keeping."""
    there = [*place.glob(_MANIFEST), *place.glob("households/*.json")]
    return {path.relative_to(place).as_posix(): path.read_bytes() for path in there} == files
