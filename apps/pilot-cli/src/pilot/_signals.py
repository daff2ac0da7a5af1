"""Stopping politely: replies in flight are already paid for, so they are awaited and kept."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from typing import TypeVar

from pilot._screens.terminal import warn

T = TypeVar("T")

# Ctrl-C, `kill`, a closed terminal, Ctrl-Break on Windows, and the warnings of batch schedulers.
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK", "SIGUSR1", "SIGUSR2", "SIGXCPU")
_KILLED_BY_SIGNAL = 128


def run_politely(
    work: Callable[[asyncio.Event], Awaitable[T]],
    *,
    advice: str = "The same command goes on from here.",
) -> tuple[T, int | None]:
    """The work's result, and the exit status to give if a signal asked it to stop.

    A signal only sets the event that the work was given. Ctrl-C after that cancels the work and
    raises `KeyboardInterrupt`. No other signal does, since wrappers often pass one on twice.
    """
    received: list[int] = []

    async def main() -> T:
        stop, loop, task = asyncio.Event(), asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None

        def on_signal(number: int) -> None:
            if not received:
                stop.set()
                warn(
                    "Sending nothing more, and waiting for the replies in flight. Ctrl-C now "
                    f"gives them up and counts them at their worst case. {advice}"
                )
            elif number == signal.SIGINT:
                task.cancel()
            received.append(number)

        previous = {
            number: signal.signal(number, lambda n, _: loop.call_soon_threadsafe(on_signal, n))
            for number in _polite_signals()
        }
        try:
            return await work(stop)
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    try:
        result = asyncio.run(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    return result, _KILLED_BY_SIGNAL + received[0] if received else None


def _polite_signals() -> list[int]:
    """`nohup` means its ignoring. A shell ignores Ctrl-C in any background job, unasked."""
    numbers = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
    return [n for n in numbers if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN]
