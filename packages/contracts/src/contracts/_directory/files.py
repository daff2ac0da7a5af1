"""Stored files, which appear whole or not at all, and the lock on the folder that holds them."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from contracts._errors import ContractsError
from contracts._journal.file import sync_folder
from contracts._settings import is_deeper_than

T = TypeVar("T")

FORMAT = 1
_MOST_LEVELS = 100


def write_whole(path: Path, content: bytes) -> None:
    """Write a draft, sync it, and only then give it the name, so a power cut leaves old or new."""
    if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def write_json(path: Path, value: Mapping[str, Any]) -> None:
    write_whole(path, json.dumps(value, indent=1, allow_nan=False).encode() + b"\n")


def remove_drafts(folder: Path, pattern: str) -> None:
    """Delete what a killed writer left of the files that match. Only the lock's holder may."""
    for draft in folder.glob(f".{pattern}.*.draft"):
        draft.unlink(missing_ok=True)


def read_stored(path: Path) -> dict[str, Any] | None:
    """The content of a stored JSON file, whose format this release has to know.

    It is None if the file is absent, if it has no format, as PolicyBench's own have none, or if it
    is what a power cut leaves of a file that was not synced.
    """
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except RecursionError:
        raise ContractsError(f"{path} is damaged: it is nested too deeply.") from None
    if not isinstance(content, dict) or not isinstance(content.get("format", FORMAT), int):
        raise ContractsError(f"{path} is damaged: it is not a JSON object with a format.")
    if content.get("format", FORMAT) > FORMAT:
        raise ContractsError(
            f"{path} has format {content['format']}, and this release reads up to {FORMAT}. "
            "Upgrade to open it."
        )
    if is_deeper_than(_MOST_LEVELS, content):
        raise ContractsError(f"{path} is damaged: it is nested more than {_MOST_LEVELS} deep.")
    return content if "format" in content else None


def read_stored_as(path: Path, kind: type[T]) -> T | None:
    """The same, as an instance of the attrs class `kind`."""
    import cattrs

    content = read_stored(path)
    try:
        return None if content is None else cattrs.structure(content, kind)
    except cattrs.BaseValidationError as error:
        problems = "; ".join(cattrs.transform_error(error))
        raise ContractsError(f"{path} is damaged: {problems}") from error
    except (ValueError, TypeError) as error:
        raise ContractsError(f"{path} is damaged: {error}") from error


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold the folder's lock, so that one process writes it at a time."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", blocking=False).acquire()
    except Timeout:
        raise ContractsError(f"Another start is writing {folder}. Wait for it to end.") from None
    with lock:
        yield
