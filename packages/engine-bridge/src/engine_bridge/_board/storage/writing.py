"""Writing a folder of files: whole, or not at all."""

import io
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import attrs

from engine_bridge._board.storage import files
from engine_bridge._errors import BoardError

#: Each file's bytes, or the file to copy where that may be too large to hold.
Contents = Mapping[str, bytes | Path]


def json_bytes(value: object) -> bytes:
    return (json.dumps(value, indent=1, allow_nan=False, default=attrs.asdict) + "\n").encode()


def require_room(folder: Path) -> None:
    """Refuse a place for a new board that is inside a board, or is not empty."""
    for above in (folder.resolve(), *folder.resolve().parents):
        if (above / files.SCENARIOS).exists() and (above / files.REFERENCES).exists():
            raise BoardError(f"{folder} is inside the board {above}, where nothing is ever written")
    _require_empty(folder)


def _require_empty(folder: Path) -> None:
    """The draft that a killed writer left behind does not count."""
    if folder.exists() and (
        not folder.is_dir() or any(not each.match(".*.draft") for each in folder.iterdir())
    ):
        raise BoardError(f"{folder} already holds something: give a new or empty folder")


def write_files(folder: Path, contents: Contents) -> None:
    """Write a board into a new or empty folder, or leave the same board where it is."""
    if folder.is_dir() and all(
        (folder / name).is_file() and (folder / name).read_bytes() == content
        for name, content in contents.items()
    ):
        return
    _require_empty(folder)
    # A new folder appears in one step. One that exists may be a shell's working directory or a
    # mount, so it stays, and gets its scenarios last: no folder is a board without them.
    existing = folder.exists()
    draft = (folder if existing else folder.parent) / f".{folder.name}.{os.getpid()}.draft"
    try:
        draft.mkdir(parents=True)
        for name, content in contents.items():
            _write(draft / name, content)
        if existing:
            for name in sorted(contents, key=files.SCENARIOS.__eq__):
                (draft / name).replace(folder / name)
        else:
            draft.rename(folder)
    except BaseException:
        for name in contents if existing else ():
            with suppress(OSError):
                (folder / name).unlink()
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write(path: Path, content: bytes | Path) -> None:
    source = content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
    with source, path.open("wb") as target:
        shutil.copyfileobj(source, target)
        target.flush()
        # Otherwise a power cut could leave the folder in its place with empty files.
        os.fsync(target.fileno())
