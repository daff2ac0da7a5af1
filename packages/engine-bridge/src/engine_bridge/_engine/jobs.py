"""What passes between a calculator and its engine."""

import pickle
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, TypeAlias

import attrs

from engine_bridge._calls.variables import Value

#: A function of `(system, *arguments)` for a worker to run. One whose module imports the engine is
#: given as "module:function", since the calculator's process must never import that.
Job: TypeAlias = Callable[..., Any] | str
SIMULATE = "engine_bridge._batching.simulate:simulate"
RENEWAL = "renewal"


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


@attrs.frozen(kw_only=True)
class Simulated:
    """What one Simulation gave: for each variable, a value for every row of its entity."""

    columns: dict[str, list[Value]] = attrs.field(factory=dict)
    errors: dict[str, str] = attrs.field(factory=dict)
    #: Variables that cannot be calculated in company.
    solitary: frozenset[str] = frozenset()
    #: Inputs such that they might be, among situations that agree on which of them are set.
    binding: frozenset[str] = frozenset()
    #: Why the Simulation could not be built.
    error: str | None = None
    reads: frozenset[str] = frozenset()
    #: Why less is shared than usual.
    warnings: tuple[str, ...] = ()


#: The channel on which this process answers, if it is a worker.
replies: ContextVar[IO[bytes]] = ContextVar("replies")


def renew_time_limit() -> None:
    """Says that a job begins another Simulation: the limit is for each, not for all together."""
    if channel := replies.get(None):
        send(channel, RENEWAL)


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
