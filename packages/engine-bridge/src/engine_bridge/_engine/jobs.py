"""What passes between a calculator and its engine."""

import pickle
import sys
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeVar

import attrs

from engine_bridge._calls.change_of_law import ChangeOfLaw

#: A function of `(system, *arguments)` for a worker to run. One whose module imports the engine is
#: given as "module:function", since the calculator's process must never import that.
Job: TypeAlias = Callable[..., Any] | str
RENEWAL = "renewal"
# macOS's system libraries start threads of their own, and Windows has no fork.
CAN_FORK = sys.platform == "linux"
T = TypeVar("T")
_LONGEST_MESSAGE = 500


@attrs.frozen(kw_only=True)
class Setup:
    """What an engine is started with."""

    conventions: Mapping[str, Any]
    reform: str | None
    year: int
    cache: Path | None
    #: The folder for `Findings`, which a calculator needs even if it has no cache.
    findings: Path | None = None
    snapshot: bool = True
    workers: int = 1
    law: ChangeOfLaw | None = None


#: The channel on which this process answers, if it is a worker.
replies: ContextVar[IO[bytes] | None] = ContextVar("replies")


def renew_time_limit() -> None:
    """Says that a job begins another Simulation: the limit is for each, not for all together."""
    if channel := replies.get(None):
        send(channel, RENEWAL)


def attempt(function: Callable[..., T], *arguments: Any) -> T | str:
    """The result, or the engine's failure in words, so that one variable's costs others nothing."""
    try:
        return function(*arguments)
    except (MemoryError, OSError):
        # The machine's trouble, which must not be cached as the situation's.
        raise
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:_LONGEST_MESSAGE]


def send(stream: IO[bytes], message: object) -> None:
    # Pickled twice, so that a message that cannot be rebuilt leaves the stream in step.
    stream.write(pickle.dumps(pickle.dumps(message)))
    stream.flush()


def receive_bytes(stream: IO[bytes]) -> bytes:
    """The next message, still pickled. Raises EOFError when the other side has gone."""
    try:
        message: bytes = pickle.load(stream)
    except (OSError, ValueError, pickle.UnpicklingError) as error:
        raise EOFError from error
    return message


def receive(stream: IO[bytes]) -> Any:
    return pickle.loads(receive_bytes(stream))
