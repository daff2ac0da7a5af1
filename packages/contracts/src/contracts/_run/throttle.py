"""Fewer requests at once while the provider is rate-limiting."""

import asyncio
import time
from contextlib import suppress


async def pause(seconds: float, stop: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await stop.wait()


class Throttle:
    """A rate limit halves the requests in flight, and each full round of replies adds one back."""

    def __init__(self, workers: int, stop: asyncio.Event) -> None:
        self._workers, self._stop = workers, stop
        self._allowed = float(workers)
        self._in_flight = 0
        self._halved_at = self._closed_until = -float("inf")
        self._freed = asyncio.Event()

    async def enter(self) -> None:
        while not self._stop.is_set():
            if (wait := self._closed_until - time.monotonic()) > 0:
                await pause(wait, self._stop)
            elif self._in_flight >= int(self._allowed):
                await self._freed.wait()
            else:
                break
        self._in_flight += 1

    def leave(self) -> None:
        self._in_flight -= 1
        self._freed.set()
        self._freed.clear()

    def note_reply(self) -> None:
        self._allowed = min(self._workers, self._allowed + 1 / self._allowed)

    def note_rate_limit(self, sent_at: float, retry_after: float | None) -> None:
        """Call it before `leave`. The provider's wait holds for every task, as its limit does."""
        now = time.monotonic()
        self._closed_until = max(self._closed_until, now + (retry_after or 0))
        # Requests that were already under way tell nothing about the new level.
        if sent_at > self._halved_at:
            self._allowed = max(1.0, min(self._allowed, self._in_flight) / 2)
            self._halved_at = now
