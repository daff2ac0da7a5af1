"""A command's work, stopped politely by a signal."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from pilot._run.stop import Stop
from pilot._screens.terminal import warn

T = TypeVar("T")


def run_politely(
    work: Callable[[asyncio.Event], Awaitable[T]], *, advice: str
) -> tuple[T, int | None]:
    """The work's result, and the exit status to give if a signal asked it to stop."""
    stop = Stop(warn, advice)
    return stop.run(work(stop)), stop.exit_status
