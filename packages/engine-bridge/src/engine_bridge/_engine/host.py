"""The engine's processes.

One process imports the engine. For each calculator it forks a *host*, which applies that
calculator's law and forks its workers. Where there is no fork, one process is all three.

Nothing here outlives the calculator's process, however that ends: at every moment each process
is reading from a pipe or socket that only the calculator holds open, and leaves when it closes.
"""

import gc
import os
import pickle
import pkgutil
import queue
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NoReturn

from engine_bridge._engine.forks import in_a_child
from engine_bridge._engine.jobs import receive_bytes, replies, send
from engine_bridge._engine.loading import apply_law, import_engine
from engine_bridge._errors import EngineError

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_STACK_WORDS = 2**19


def main() -> None:
    # CPython takes and frees a 16 KB block whenever its frames cross the end of one, which the
    # engine's deep recursion does 100,000 times a Simulation. One huge frame opens a huge block.
    _serve.__code__ = _serve.__code__.replace(co_stacksize=_STACK_WORDS)
    _serve()


def _serve() -> NoReturn:
    incoming = os.fdopen(os.dup(0), "rb")
    outgoing = os.fdopen(os.dup(1), "wb")
    # Whatever the engine or a reform prints must reach neither this channel nor a user's output.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    warnings.simplefilter("ignore")
    # The engine is millions of objects that never die: collecting only walks them again and again.
    gc.disable()
    setup = pickle.loads(_next_or_exit(incoming))
    if len(sys.argv) == 1:
        system = _load(lambda: apply_law(import_engine(setup), setup), incoming, outgoing)
        _work(system, incoming, outgoing)
    threading.Thread(target=_next_or_exit, args=(incoming,), daemon=True).start()

    def aside(work: Callable[[], None]) -> None:
        def while_the_calculator_lives() -> None:
            # The thread above did not come along, and took the lock of `incoming` with it.
            unlocked = os.fdopen(os.dup(incoming.fileno()), "rb")
            threading.Thread(target=_next_or_exit, args=(unlocked,), daemon=True).start()
            work()

        in_a_child(while_the_calculator_lives)

    try:
        imported = import_engine(setup, aside)
    except BaseException as error:
        imported = _explain(error)
    # The calculator waits for the end of this pipe, which only a child that is still at work holds.
    outgoing.close()
    gc.freeze()
    _host(imported, *_fork_on_request(int(sys.argv[1])))


def _host(imported: Any, channel: int, requests: int) -> NoReturn:
    os.setsid()
    incoming, outgoing = _streams(channel)
    setup, environment, folder, sys.path[:] = pickle.loads(_next_or_exit(incoming))

    def load() -> Any:
        if isinstance(imported, EngineError):
            raise imported
        # A reform runs as if the engine had been started for it.
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)
        return apply_law(imported, setup)

    system = _load(load, incoming, outgoing)
    _work(system, *_streams(*_fork_on_request(requests)))


def _load(load: Callable[[], Any], incoming: IO[bytes], outgoing: IO[bytes]) -> Any:
    # The calculator acknowledges the load, which ends this thread.
    watch = threading.Thread(target=_next_or_exit, args=(incoming,), daemon=True)
    watch.start()
    try:
        system = load()
    except BaseException as error:
        _reply(outgoing, _explain(error))
        os._exit(1)
    gc.freeze()
    _reply(outgoing, None)
    watch.join()
    return system


def _fork_on_request(descriptor: int) -> list[int]:
    """Returns only in a new child, with the channels that were sent for it."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=descriptor) as requests, suppress(OSError):
        while channels := socket.recv_fds(requests, 1, 2)[1]:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return channels
            for channel in channels:
                os.close(channel)
    # A worker stuck in native code cannot notice that its channel has closed.
    os.killpg(0, signal.SIGKILL)
    os._exit(0)


def _streams(channel: int) -> tuple[IO[bytes], IO[bytes]]:
    return os.fdopen(channel, "rb"), os.fdopen(os.dup(channel), "wb")


def _work(system: Any, incoming: IO[bytes], outgoing: IO[bytes]) -> NoReturn:
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        while True:
            jobs.put(_next_or_exit(incoming))

    try:
        threading.Thread(target=listen, daemon=True).start()
        # Formulas leave cycles behind. The loaded engine is frozen, so collecting them is quick.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 1000)
        gc.enable()
        replies.set(outgoing)
        _reply(outgoing, os.getpid())
        while True:
            job = jobs.get()
            try:
                function, arguments = pickle.loads(job)
                if isinstance(function, str):
                    function = pkgutil.resolve_name(function)
                _reply(outgoing, (function(system, *arguments), None))
            except Exception as error:
                _reply(outgoing, (None, _explain(error)))
            gc.collect()
    finally:
        os._exit(1)


def _next_or_exit(incoming: IO[bytes]) -> bytes:
    try:
        return receive_bytes(incoming)
    except EOFError:
        os._exit(0)


def _reply(outgoing: IO[bytes], message: object) -> None:
    try:
        send(outgoing, message)
    except OSError:
        os._exit(0)


def _explain(error: BaseException) -> EngineError:
    # Any other exception may be of the engine's own classes, which would import it on arrival.
    if isinstance(error, EngineError):
        return error
    message = f"{type(error).__name__}: {error}"
    if isinstance(error, MemoryError | OSError):
        return EngineError(message, kind="machine")
    return EngineError(message)
