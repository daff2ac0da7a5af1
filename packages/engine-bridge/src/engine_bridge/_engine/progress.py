"""Says what the engine is busy with, once a second, to the logger `engine_bridge.progress`.

Work that follows other work without a pause counts as one stretch, so that a thousand short
calculations are reported like one long one. Each record is at level INFO, and has the attributes
`seconds`, the length of the stretch so far, and `loading`.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

TICK_SECONDS = 1.0

log = logging.getLogger("engine_bridge.progress")


class Progress:
    """The work of one calculator. Threads may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._begun: Counter[str] = Counter()
        self._ended: Counter[str] = Counter()
        self._loading: str | None = None
        self._ticking = False
        self._lively = False

    @contextmanager
    def loading(self, text: str) -> Iterator[None]:
        """While the engine loads, all other work only waits, and is not shown."""
        with self._lock:
            self._loading = text
            self._wake()
        try:
            yield
        finally:
            self._loading = None

    def follow(self, doing: str, futures: Sequence[Future[Any]]) -> None:
        def end(_future: Future[Any]) -> None:
            with self._lock:
                self._ended[doing] += 1
                self._lively = True

        with self._lock:
            self._begun[doing] += len(futures)
            self._wake()
        for future in futures:
            future.add_done_callback(end)

    def _wake(self) -> None:
        if not self._ticking:
            self._ticking = True
            threading.Thread(target=self._tick, name="progress", daemon=True).start()

    def _tick(self) -> None:
        began = time.monotonic()
        while True:
            time.sleep(TICK_SECONDS)
            with self._lock:
                loading = self._loading
                text = loading or "; ".join(map(self._count, self._begun - self._ended))
                if not text and not self._lively:
                    self._begun.clear()
                    self._ended.clear()
                    self._ticking = False
                    return
                self._lively = False
            if text:
                seconds = time.monotonic() - began
                facts = {"seconds": seconds, "loading": loading is not None}
                log.info("%s (%d s)", text, seconds, extra=facts)

    def _count(self, doing: str) -> str:
        ended, begun = self._ended[doing], self._begun[doing]
        return doing if begun == 1 else f"{doing}: {ended:,} of {begun:,}"
