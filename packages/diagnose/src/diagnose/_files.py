"""Naming what is wrong with a file that is read, and writing one whole or not at all."""

import glob
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from diagnose._records.record import RunError
from diagnose._text import csv_text


@contextmanager
def reading(where: object) -> Iterator[None]:
    """Whatever is missing or of the wrong shape in what is read here becomes a `RunError`."""
    try:
        yield
    except KeyError as error:
        raise RunError(f"{where} is damaged: it lacks {error}.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise RunError(f"{where} cannot be read: {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise RunError(f"{where} is damaged: {error}") from None


def write_text(path: Path, text: str) -> None:
    """Write a draft, sync it, and only then give it the name, so a power cut leaves old or new."""
    # A model can write half of a surrogate pair, which UTF-8 cannot hold.
    content = text.encode(errors="backslashreplace")
    for abandoned in path.parent.glob(f".{glob.escape(path.name)}.*.draft"):
        abandoned.unlink(missing_ok=True)
    if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        write_synced(draft, content)
        # If the draft is gone, another process has since begun to write this file.
        with suppress(FileNotFoundError):
            draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


def write_csv(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Sequence[object] | Mapping[str, object]],
    /,
    *,
    simulated: bool = False,
    **on_every_row: object,
) -> None:
    """Write a CSV file, with a column for each further keyword whose value is not empty or false.

    Rows get pasted elsewhere, so what is true of them all, such as `simulated`, stands on each.
    """
    same = {name: own for name, own in (on_every_row | {"simulated": simulated}).items() if own}
    cells = ([row[name] for name in columns] if isinstance(row, Mapping) else row for row in rows)
    lines = ([*row, *same.values()] for row in cells) if same else cells
    write_text(path, csv_text([[*columns, *same]]) + csv_text(lines))


def write_synced(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(path: Path) -> None:
    """Make a folder's new names last. Windows and some network drives cannot."""
    with suppress(OSError):
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def require_outside_boards(path: Path) -> None:
    """Refuse a path inside a board, where nothing is ever written. Raises `RunError`."""
    for folder in path.resolve().parents:
        if (folder / "scenarios.csv").exists() and (folder / "reference_outputs.csv").exists():
            raise RunError(f"{path} is inside the board {folder}, where nothing is ever written.")
