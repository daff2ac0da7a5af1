"""Terminal output, in which the words of models, boards and providers stay text."""

import errno
import io
import json
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

# `pilot --help` loads this module, and should not wait for a library.
if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn

    from engine_bridge.screens import PlainTable

# Piped output has no edge to fit, and folding a cell would split what a reader searches for.
_PIPED_WIDTH = 400
# A reader such as `head` has gone, or the terminal has. Windows says EINVAL.
_NOBODY_READS = (errno.EPIPE, errno.ECONNRESET, errno.EIO, errno.EINVAL)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _Outlet(io.FileIO):
    _has_said_so = False

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (*_NOBODY_READS, *_NO_ROOM):
                raise
            if error.errno in _NO_ROOM and self.fileno() == 1 and not self._has_said_so:
                self._has_said_so = True
                print(f"warning: output is being dropped: {error.strerror}.", file=sys.stderr)
            return len(data)


def outlive_readers() -> None:
    """Drop output that has no reader or no room, so that the work ends and gives its status."""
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
    if str(text).replace("\n", "").isprintable():
        return str(text)
    from diagnose import report

    return report.plain(text)


class _Screen:
    lock = threading.RLock()
    status_width = 0
    last_output = 0.0


def status(text: str) -> None:
    """Put a passing line on the terminal, in place of the last. Any other output erases it."""
    if text:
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


def width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH


def table_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Rows of any values, each as its text, laid out for the terminal."""
    from diagnose.report import Table

    texts = [[None if cell is None else str(cell) for cell in row] for row in rows]
    return Table(columns=columns, rows=texts).text(width())


def present(as_json: bool, content: object, parts: Iterable["str | PlainTable"]) -> None:
    """Print a command's result: its content as JSON, or else its sentences and tables."""
    if as_json:
        print_json(content)
    else:
        say("\n".join(part if isinstance(part, str) else table_text(*part) for part in parts))


def progress_bar(*columns: "ProgressColumn") -> "Progress":
    """A bar on standard error. It is off where that is no terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console, is_off = Console(stderr=True), not sys.stderr.isatty()
    return Progress(*columns, console=console, transient=True, disable=is_off)
