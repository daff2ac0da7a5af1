"""Terminal output, in which the words of models, boards and providers stay text."""

import errno
import io
import json
import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

# Controls start escape sequences, direction marks reorder what is shown, and a lone surrogate
# cannot be encoded at all.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Piped output has no edge to fit, and folding a cell would split what a reader searches for.
_PIPED_WIDTH = 400


class _Outlet(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # A reader such as `head` has gone, or the terminal has. Windows says EINVAL.
            if error.errno not in (errno.EPIPE, errno.ECONNRESET, errno.EIO, errno.EINVAL):
                raise
            return len(data)


def outlive_readers() -> None:
    """Drop output that nobody reads any more, so that the work ends and gives its exit status."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None or stream is not getattr(sys, f"__{name}__"):
            continue
        # A model can write characters that the terminal's encoding lacks.
        stream.reconfigure(errors="backslashreplace")
        if os.name == "nt" and stream.isatty():
            continue
        outlet = io.BufferedWriter(_Outlet(stream.fileno(), "w", closefd=False))
        wrapper = io.TextIOWrapper(outlet, stream.encoding, stream.errors, line_buffering=True)
        setattr(sys, name, wrapper)


def plain(text: object) -> str:
    """The text with anything that a terminal would obey spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], str(text))


class _Screen:
    lock = threading.RLock()
    status_width = 0
    last_output = 0.0


def status(text: str) -> None:
    """Put a passing line on the terminal, in place of the last. Any other output erases it."""
    text = plain(text)[: shutil.get_terminal_size().columns - 1]
    with _Screen.lock:
        if width := max(len(text), _Screen.status_width):
            print(text.ljust(width), end="\r", file=sys.stderr, flush=True)
        _Screen.status_width = len(text)


def seconds_silent() -> float:
    return time.monotonic() - _Screen.last_output


@contextmanager
def _output() -> Iterator[None]:
    with _Screen.lock:
        if _Screen.status_width:
            status("")
        _Screen.last_output = time.monotonic()
        yield


@_output()
def say(text: object = "") -> None:
    print(plain(text), flush=True)


@_output()
def warn(text: object) -> None:
    print(plain(text), file=sys.stderr, flush=True)


@_output()
def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False), flush=True)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = "") -> None:
    if title:
        say(title)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        grid.add_column(Text(plain(column)), overflow="fold")
    for row in rows:
        grid.add_row(*(Text("" if cell is None else plain(cell)) for cell in row))
    with _output():
        Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(grid)
