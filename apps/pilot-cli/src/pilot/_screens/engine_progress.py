"""What the engine is busy with, in any command: a passing line on a terminal, lines in a log."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.file_proxy import FileProxy

from pilot._screens.terminal import seconds_silent, status, warn

LONGEST_SILENCE_SECONDS = 5.0


class _Shower(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        facts = vars(record)
        if record.levelno > logging.INFO:
            warn(f"warning: {record.getMessage()}")
            return
        # A command's own bar has taken the terminal, and stands still only while the engine loads.
        has_bar = isinstance(sys.stderr, FileProxy)
        if not has_bar and sys.stderr.isatty():
            status(record.getMessage())
        elif min(facts["seconds"], seconds_silent()) >= LONGEST_SILENCE_SECONDS and (
            facts["loading"] or not has_bar
        ):
            warn(record.getMessage())


@contextmanager
def engine_progress() -> Iterator[None]:
    """Shows the bridge's progress and its warnings. This does not import it."""
    bridge, progress = map(logging.getLogger, ("engine_bridge", "engine_bridge.progress"))
    shower, level, propagates = _Shower(), progress.level, bridge.propagate
    progress.setLevel(logging.INFO)
    # An SDK may give the root logger a handler, which would print everything again.
    bridge.propagate = False
    bridge.addHandler(shower)
    try:
        yield
    finally:
        bridge.removeHandler(shower)
        bridge.propagate = propagates
        progress.setLevel(level)
        status("")
