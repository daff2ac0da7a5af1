"""Work in a copy of an engine's process, for a core that would otherwise stand idle."""

import os
import pickle
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from engine_bridge._engine.jobs import CAN_FORK, replies
from engine_bridge._engine.packing import dumps

Item = TypeVar("Item", bound=Hashable)
T = TypeVar("T")
# A copy costs about half of a Simulation.
_WORTH_A_COPY = 4


def in_a_child(work: Callable[[], None]) -> int:
    """Does the work in a copy of this process, and returns the copy's id at once."""
    if (child := os.fork()) == 0:
        try:
            work()
        finally:
            os._exit(0)
    return child


def in_another_process(work: Callable[[], dict[Any, Any]]) -> Callable[[], dict[Any, Any]]:
    """Starts the work, and returns what waits for its result. That is empty if the work failed."""
    receiving, sending = os.pipe()

    def work_and_send() -> None:
        # The calculator knows that a process has ended by its channel, which no copy may hold.
        replies.set(None)
        os.closerange(3, sending)
        os.closerange(sending + 1, os.sysconf("SC_OPEN_MAX"))
        with os.fdopen(sending, "wb") as pipe:
            pipe.write(dumps(work()))

    child = in_a_child(work_and_send)
    os.close(sending)

    @cache
    def result() -> dict[Any, Any]:
        with os.fdopen(receiving, "rb") as pipe:
            content = pipe.read()
        os.waitpid(child, 0)
        with suppress(EOFError, pickle.UnpicklingError):
            return dict(pickle.loads(content))
        return {}

    return result


def on_two_cores(work: Callable[[Item], T], items: Sequence[Item]) -> list[T]:
    """`map`, with every other item done by a copy. What the copy fails to do is done here."""
    done: dict[Item, T] = {}
    if CAN_FORK and len(items) >= _WORTH_A_COPY:
        theirs = in_another_process(lambda: {item: work(item) for item in items[1::2]})
        done = {item: work(item) for item in items[::2]} | theirs()
    return [done[item] if item in done else work(item) for item in items]
