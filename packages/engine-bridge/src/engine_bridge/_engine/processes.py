"""The calculator's side of the engine's processes (`host` is the other)."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import attrs

from engine_bridge._cache.identity import version
from engine_bridge._engine.jobs import RENEWAL, Job, Setup, receive, send
from engine_bridge._engine.progress import Progress
from engine_bridge._engine.snapshot import SnapshotError
from engine_bridge._errors import EngineError

# macOS's system libraries start threads of their own, and Windows has no fork.
CAN_FORK = sys.platform == "linux"
# Thread pools would make the fork unsafe, and gain nothing on arrays this small.
_ONE_THREAD = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "NUMEXPR_NUM_THREADS": "1",
    "NUMEXPR_MAX_THREADS": "1",
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}
_NEGLIGIBLE_SECONDS = 0.05

log = logging.getLogger("engine_bridge")


def closed_error() -> EngineError:
    return EngineError("The calculator is closed.", kind="closed")


class Worker:
    """A process with the engine loaded, which runs one function at a time."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._pid: int = receive(incoming)
        self._timed_out = False

    def run(self, function: Job, arguments: tuple[Any, ...], timeout: float | None) -> Any:
        """`function(system, *arguments)`.

        After an `EngineError` of any kind but "engine", the worker is of no more use.
        """
        try:
            with self._limited(timeout):
                send(self._outgoing, (function, arguments))
                reply = receive(self._incoming)
            while reply == RENEWAL:
                with self._limited(timeout):
                    reply = receive(self._incoming)
            result, failure = reply
        except (EOFError, OSError):
            failure = EngineError("the engine's process crashed", kind="crash")
        if self._timed_out:
            raise EngineError(f"it took more than {timeout:g} s", kind="timeout")
        if failure is not None:
            raise failure
        return result

    @contextmanager
    def _limited(self, timeout: float | None) -> Iterator[None]:
        finished = threading.Event()
        if timeout is not None:
            threading.Thread(target=self._watch, args=(finished, timeout), daemon=True).start()
        try:
            yield
        finally:
            finished.set()

    def _watch(self, finished: threading.Event, timeout: float) -> None:
        """Ends the worker when its time is up. Waiting for a core is a busy machine's fault, and
        not the calculation's, so that time is given back."""
        left, counted = min(timeout, threading.TIMEOUT_MAX), self._seconds_queued()
        while not finished.wait(left):
            left = self._seconds_queued() - counted
            counted += left
            if left < _NEGLIGIBLE_SECONDS:
                self._timed_out = True
                with suppress(OSError):
                    os.kill(self._pid, getattr(signal, "SIGKILL", signal.SIGTERM))
                return

    def _seconds_queued(self) -> float:
        try:
            return int(Path(f"/proc/{self._pid}/schedstat").read_text().split()[1]) / 1e9
        except OSError:
            return 0

    def close(self) -> None:
        for stream in (self._outgoing, self._incoming):
            with suppress(OSError):
                stream.close()


class _Host:
    def __init__(self, *, forks: bool) -> None:
        self._requests: socket.socket | None
        self._requests, theirs = socket.socketpair() if forks else (None, None)
        passed = [theirs.fileno()] if theirs else []
        program = "from engine_bridge._engine.host import main; main()"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", program, *map(str, passed)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=passed,
            env={
                **os.environ,
                **_ONE_THREAD,
                # The engine opens some of its files in the locale's encoding.
                "PYTHONUTF8": "1",
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            },
            # Ctrl-C is for the calculator's process, which then closes this one.
            start_new_session=True,
        )
        if theirs:
            theirs.close()
        assert self._process.stdout and self._process.stdin
        self._pipes = self._process.stdout, self._process.stdin
        self._stopping = threading.Lock()

    def load(self, setup: Setup) -> None:
        incoming, outgoing = self._pipes
        try:
            send(outgoing, setup)
            failure = receive(incoming)
            if failure is None:
                send(outgoing, None)
        except (EOFError, OSError, ValueError):
            failure = EngineError("its process ended while loading, as when memory runs out")
        if failure is not None:
            self.stop()
            if isinstance(failure, SnapshotError):
                raise failure
            kind: Any = failure.kind if failure.kind in ("convention", "reform") else "start"
            raise EngineError(
                f"The engine could not start: {failure}", kind=kind, path=failure.path
            )

    def worker(self) -> Worker:
        if self._requests is None:
            return Worker(*self._pipes)
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                socket.send_fds(self._requests, [b"w"], [theirs.fileno()])
            return Worker(ours.makefile("rb"), ours.makefile("wb"))

    def stop(self) -> None:
        with self._stopping:
            # Until it is waited for, the process keeps its id, and its group's, from being reused.
            if self._process.returncode is None:
                with suppress(OSError):
                    if self._requests is not None:
                        os.killpg(self._process.pid, signal.SIGKILL)
                    self._process.kill()
                self._process.wait()
            for channel in (self._requests, *self._pipes):
                if channel is not None:
                    with suppress(OSError):
                        channel.close()


class Engine:
    """Hands out workers, loading the engine when the first is wanted."""

    def __init__(self, setup: Setup) -> None:
        self._scratch = None if setup.cache else TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self._scratch.name) if self._scratch else setup.cache
        self._setup = attrs.evolve(setup, findings=folder)
        self.progress = Progress()
        self._forks = CAN_FORK
        self._hosts: list[_Host] = []
        self._failure: EngineError | None = None
        self._starting = threading.Lock()
        self._listing = threading.Lock()

    def worker(self) -> Worker:
        with self._starting:
            if self._forks and self._hosts and self._failure is None:
                # Only if the loaded process has itself been killed is there a second load.
                with suppress(EOFError, OSError):
                    return self._hosts[-1].worker()
                self._hosts[-1].stop()
            host = self._load()
            try:
                return host.worker()
            except (EOFError, OSError, ValueError):
                failure = EngineError("The engine could not start a worker.", kind="start")
                raise copy(self._failure or failure) from None

    def _load(self) -> _Host:
        with self._listing:
            if self._failure is not None:
                raise copy(self._failure)
            host = _Host(forks=self._forks)
            self._hosts.append(host)
        try:
            with self.progress.loading(f"Loading policyengine-us {version('policyengine-us')}"):
                host.load(self._setup)
        except SnapshotError as error:
            log.warning("The engine starts slowly, without its snapshot: %s.", error)
            self._setup = attrs.evolve(self._setup, snapshot=False)
            return self._load()
        except EngineError as error:
            self._failure = self._failure or error
            raise copy(self._failure) from None
        return host

    def close(self) -> None:
        with self._listing:
            self._failure = closed_error()
        for host in self._hosts:
            host.stop()
        if self._scratch:
            self._scratch.cleanup()
