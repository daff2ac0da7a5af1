"""The calculator's side of the engine's processes (`host` is the other)."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from engine_bridge._engine.jobs import Setup, receive, send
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
CLOSED = "The calculator is closed."


class WorkerLost(Exception):
    def __init__(self, *, timed_out: bool) -> None:
        self.timed_out = timed_out


class Worker:
    """A process with the engine loaded, which runs one function at a time."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._pid: int = receive(incoming)
        self._timed_out = False

    def run(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], timeout: float | None
    ) -> Any:
        """`function(system, *arguments)`. After `WorkerLost` the worker is of no more use."""
        timer = threading.Timer(timeout or threading.TIMEOUT_MAX, self._kill)
        timer.daemon = True
        timer.start()
        try:
            send(self._outgoing, (function, arguments))
            result, failure = receive(self._incoming)
        except (EOFError, OSError):
            raise WorkerLost(timed_out=self._timed_out) from None
        finally:
            timer.cancel()
        if self._timed_out:
            raise WorkerLost(timed_out=True)
        if failure is not None:
            raise EngineError(failure)
        return result

    def _kill(self) -> None:
        self._timed_out = True
        with suppress(OSError):
            os.kill(self._pid, getattr(signal, "SIGKILL", signal.SIGTERM))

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
            failure = "its process ended while loading, as when memory runs out"
        if failure is not None:
            self.stop()
            raise EngineError(f"The engine could not start: {failure}")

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
        self._setup = setup
        self._forks = CAN_FORK
        self._hosts: list[_Host] = []
        self._failure: str | None = None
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
                raise EngineError(self._failure or "The engine could not start a worker.") from None

    def _load(self) -> _Host:
        with self._listing:
            if self._failure is not None:
                raise EngineError(self._failure)
            host = _Host(forks=self._forks)
            self._hosts.append(host)
        try:
            host.load(self._setup)
        except EngineError as error:
            self._failure = self._failure or str(error)
            raise EngineError(self._failure) from None
        return host

    def close(self) -> None:
        with self._listing:
            self._failure = CLOSED
        for host in self._hosts:
            host.stop()
