"""The calculator's side of the engine's processes (`host` is the other)."""

import atexit
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, ClassVar

import attrs

from engine_bridge._cache.identity import version
from engine_bridge._engine.jobs import CAN_FORK, RENEWAL, Job, Setup, receive, send
from engine_bridge._engine.progress import Progress
from engine_bridge._engine.snapshot import SnapshotError
from engine_bridge._errors import EngineError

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
_IDLE_SECONDS = 30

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


def _spawn(*passed: int) -> "subprocess.Popen[bytes]":
    program = "from engine_bridge._engine.host import main; main()"
    return subprocess.Popen(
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


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


def _load(incoming: Any, outgoing: Any, message: object) -> None:
    try:
        send(outgoing, message)
        failure = receive(incoming)
        if failure is None:
            send(outgoing, None)
            return
    except (EOFError, OSError, ValueError):
        failure = EngineError("its process ended while loading, as when memory runs out")
    if isinstance(failure, SnapshotError):
        raise failure
    kind: Any = failure.kind if failure.kind in ("convention", "reform") else "start"
    raise EngineError(f"The engine could not start: {failure}", kind=kind, path=failure.path)


class _Import:
    """A process that has imported the engine, and forks a host for each calculator.

    It stays for a while after its last calculator has closed, so that a command which uses several
    in turn, even under different laws, imports the engine once.
    """

    running: ClassVar[dict[object, "_Import"]] = {}
    lock = threading.RLock()

    def __init__(self, setup: Setup) -> None:
        self.requests, theirs = socket.socketpair()
        with theirs:
            self._process = _spawn(theirs.fileno())
        self.has_loaded = False
        self._users = 0
        self._idle_since = time.monotonic()
        atexit.register(self.stop)
        with suppress(OSError):
            send(self._process.stdin, setup)  # type: ignore[arg-type]

    @classmethod
    def join(cls, setup: Setup) -> "_Import":
        key = os.getpid(), setup.cache, setup.snapshot
        with cls.lock:
            if key not in cls.running or cls.running[key]._process.poll() is not None:
                cls.running[key] = cls(setup)
            cls.running[key]._users += 1
            return cls.running[key]

    def leave(self) -> None:
        with self.lock:
            self._users -= 1
            self._idle_since = time.monotonic()
        timer = threading.Timer(_IDLE_SECONDS, self._stop_if_idle)
        timer.daemon = True
        # Python starts no thread once it is ending, and then `stop` is about to run anyway.
        with suppress(RuntimeError):
            timer.start()

    def _stop_if_idle(self) -> None:
        with self.lock:
            if not self._users and time.monotonic() - self._idle_since >= _IDLE_SECONDS:
                self.stop()

    def stop(self) -> None:
        """Its hosts go on. A snapshot that is still being written is waited for."""
        with self.lock:
            if self.has_loaded and (pipe := self._process.stdout) and not pipe.closed:
                pipe.read()
            self.requests.close()
            _end(self._process)


class _ForkedHost:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._import = setup, _Import.join(setup)
        self._channel, channel = socket.socketpair()
        self._requests, requests = socket.socketpair()
        with channel, requests, suppress(OSError):
            socket.send_fds(self._import.requests, [b"h"], [channel.fileno(), requests.fileno()])
        self._streams = self._channel.makefile("rb"), self._channel.makefile("wb")
        self._stopped = False

    def load(self) -> None:
        try:
            _load(*self._streams, (self._setup, os.environ | _ONE_THREAD, Path.cwd(), sys.path))
        except EngineError as error:
            if error.kind not in ("convention", "reform") and not self._stopped:
                self._import.stop()
            raise
        self._import.has_loaded = True

    def worker(self) -> Worker:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                socket.send_fds(self._requests, [b"w"], [theirs.fileno()])
            return Worker(ours.makefile("rb"), ours.makefile("wb"))

    def stop(self) -> None:
        with _Import.lock:
            if self._stopped:
                return
            self._stopped = True
        for channel in (self._channel, self._requests):
            with channel, suppress(OSError):
                channel.shutdown(socket.SHUT_RDWR)
        self._import.leave()


class _SpawnedHost:
    """Where there is no fork: a process that imports the engine, and is its only worker."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._process = setup, _spawn()

    def load(self) -> None:
        _load(self._process.stdout, self._process.stdin, self._setup)

    def worker(self) -> Worker:
        return Worker(self._process.stdout, self._process.stdin)  # type: ignore[arg-type]

    def stop(self) -> None:
        _end(self._process)


_Host = _ForkedHost | _SpawnedHost


class Engine:
    """Hands out workers, loading the engine when the first is wanted."""

    def __init__(self, setup: Setup) -> None:
        self._scratch = None if setup.cache else TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self._scratch.name) if self._scratch else setup.cache
        self.setup = attrs.evolve(setup, findings=folder)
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
            host = (_ForkedHost if self._forks else _SpawnedHost)(self.setup)
            self._hosts.append(host)
        try:
            with self.progress.loading(f"Loading policyengine-us {version('policyengine-us')}"):
                host.load()
        except SnapshotError as error:
            host.stop()
            log.warning("The engine starts slowly, without its snapshot: %s.", error)
            self.setup = attrs.evolve(self.setup, snapshot=False)
            return self._load()
        except EngineError as error:
            host.stop()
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
