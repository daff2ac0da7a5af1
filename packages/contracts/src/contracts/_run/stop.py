"""Stopping politely: replies in flight are already paid for, so they are awaited and kept."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

# Ctrl-C, `kill`, a closed terminal, Ctrl-Break on Windows, and the warnings of batch schedulers.
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK", "SIGUSR1", "SIGUSR2", "SIGXCPU")
_KILLED_BY_SIGNAL = 128
_ADVICE = "The same command goes on from here."
# On Windows, a wait without a limit does not hear Ctrl-C.
_LISTEN_SECONDS = 0.2


class Stop(asyncio.Event):
    """An event that the first signal sets while `run` is at work. `signal` is its number.

    Give it to the work as `stop`. `tell` then hears what happens, with the `advice` on going on.
    Ctrl-C after that cancels the work and raises `KeyboardInterrupt`. No other signal does, since
    wrappers often pass one on twice.
    """

    def __init__(self, tell: Callable[[str], object], advice: str = _ADVICE) -> None:
        super().__init__()
        self._tell, self._advice = tell, advice
        self.signal: int | None = None

    @property
    def exit_status(self) -> int | None:
        return None if self.signal is None else _KILLED_BY_SIGNAL + self.signal

    def run(self, work: Awaitable[T]) -> T:
        """The work's result. It has a thread of its own, since a notebook's already has a loop."""
        loop = asyncio.new_event_loop()
        task = asyncio.ensure_future(work, loop=loop)

        def in_thread() -> T:
            with asyncio.Runner(loop_factory=lambda: loop):
                return loop.run_until_complete(task)

        def on_signal(number: int, _frame: object) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(self._hear, number, task)

        with _handling_signals(on_signal), ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(in_thread)
            while not outcome.done():
                wait([outcome], _LISTEN_SECONDS)
        if task.cancelled():
            raise KeyboardInterrupt
        return outcome.result()

    def pass_on(self) -> None:
        """The replies are safe, so the signal may now do what it would have done."""
        if self.signal:
            signal.raise_signal(self.signal)

    def _hear(self, number: int, task: "asyncio.Future[T]") -> None:
        if self.signal is None:
            self.signal = number
            self.set()
            self._tell(
                "Sending nothing more, and waiting for the replies in flight. Ctrl-C now "
                f"gives them up and counts them at their worst case. {self._advice}"
            )
        elif number == signal.SIGINT:
            task.cancel()


@contextmanager
def _handling_signals(handler: Callable[[int, object], None]) -> Iterator[None]:
    """`nohup` means its ignoring. A shell ignores Ctrl-C in any background job, unasked."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in _NAMES if is_main and hasattr(signal, name)]
    previous = {
        number: signal.signal(number, handler)
        for number in numbers
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
