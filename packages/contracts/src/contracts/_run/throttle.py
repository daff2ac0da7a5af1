"""A provider's pace: the rate that it was given, and fewer requests while it is rate-limiting."""

import asyncio
import math
import time
from contextlib import suppress
from typing import Annotated

from attrs import frozen

from contracts._errors import ContractsError
from contracts._providers.sending import Sender
from contracts._run.ledger import Ledger
from contracts._settings import Rule

# What a file of settings may give.
_WORKERS = Rule(lambda n: 1 <= n <= 1_024, "a whole number from 1 to 1,024")
_PACE = Rule(lambda n: n > 0, "a number above 0; leave it out for no limit")


@frozen(kw_only=True)
class Rate:
    """How hard a provider may be worked.

    Attributes
    ----------
    workers
        Conversations at once.
    requests_per_minute
        Requests are spaced evenly to stay within it. None sets no limit.
    """

    workers: Annotated[int, _WORKERS] = 8
    requests_per_minute: Annotated[float, _PACE] | None = None

    def __attrs_post_init__(self) -> None:
        if self.workers < 1:
            raise ContractsError(f"The number of workers must be at least 1, not {self.workers}.")
        if self.requests_per_minute is not None and not self.requests_per_minute > 0:
            raise ContractsError(
                f"The requests per minute must be above 0, not {self.requests_per_minute}."
            )


async def pause(seconds: float, stop: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await stop.wait()


class PriceGate:
    """Lets one request of a card go at a time, for as long as its price is in doubt.

    A server can state a cost above the list price. Were several requests in flight then, each
    would cost more than was held for it. Use it with ``with``, around a request, while it is open.
    """

    def __init__(self, sender: Sender, ledger: Ledger) -> None:
        self.sender, self._ledger, self._in_flight = sender, ledger, 0
        self._freed = asyncio.Event()

    @property
    def is_open(self) -> bool:
        return self.sender.may_send_another(self._in_flight, self._ledger.left_usd)

    async def wait(self) -> None:
        while not self.is_open:
            await self._freed.wait()

    def __enter__(self) -> None:
        self._in_flight += 1

    def __exit__(self, *_: object) -> None:
        self._in_flight -= 1
        self._freed.set()
        self._freed.clear()


class Throttle:
    """A rate limit halves the requests in flight, and each full round of replies adds one back."""

    def __init__(self, rate: Rate) -> None:
        self._workers = rate.workers
        self._gap = 60 / (rate.requests_per_minute or math.inf)
        self._allowed = float(rate.workers)
        self._in_flight = 0
        self._halved_at = self._closed_until = -math.inf
        self._is_failing = False
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    @property
    def is_held_up(self) -> bool:
        """Whether the provider's rate or its faults, not its replies, now set the pace."""
        return self._is_failing or self._queue.locked()

    async def enter(self, stop: asyncio.Event) -> None:
        async with self._queue:
            while not stop.is_set():
                if (wait := self._closed_until - time.monotonic()) > 0:
                    await pause(wait, stop)
                elif self._in_flight >= int(self._allowed):
                    await self._freed.wait()
                else:
                    self._closed_until = time.monotonic() + self._gap
                    break
            self._in_flight += 1

    def leave(self) -> None:
        self._in_flight -= 1
        self._freed.set()
        self._freed.clear()

    def note_reply(self) -> None:
        self._is_failing = False
        self._allowed = min(self._workers, self._allowed + 1 / self._allowed)

    def note_failure(self) -> None:
        self._is_failing = True

    def note_rate_limit(self, sent_at: float, retry_after: float | None) -> None:
        """Call it before `leave`. The provider's wait holds for every task, as its limit does."""
        now = time.monotonic()
        self._closed_until = max(self._closed_until, now + (retry_after or 0))
        # Requests that were already under way tell nothing about the new level.
        if sent_at > self._halved_at:
            self._allowed = max(1.0, min(self._allowed, self._in_flight) / 2)
            self._halved_at = now
