"""What scoring needs from a board. `engine_bridge.Board` satisfies it as it is."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol, runtime_checkable

# {scenario id: {output: value, or None for no answer}}
Answers = Mapping[str, Mapping[str, float | None]]


class ScoredOutput(Protocol):
    @property
    def key(self) -> str: ...

    @property
    def binary(self) -> bool: ...

    @property
    def group(self) -> str:
        """The program under which it is weighted."""


class ScoredHousehold(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def outputs(self) -> Sequence[ScoredOutput]: ...

    @property
    def references(self) -> Mapping[str, float]: ...

    @property
    def excluded(self) -> Collection[str]: ...


class Board(Protocol):
    """Households with their references, and the weight of each program."""

    @property
    def identity(self) -> str:
        """What a run's manifest calls the board."""

    @property
    def households(self) -> Sequence[ScoredHousehold]: ...

    @property
    def weights(self) -> Mapping[str, float]: ...


@runtime_checkable
class Answered(Protocol):
    """A board that keeps the answers which models gave without tools."""

    def predictions(self, model: str, /) -> Answers: ...


class Ancestor(Protocol):
    @property
    def references(self) -> Mapping[str, Mapping[str, float]]: ...


@runtime_checkable
class Upgraded(Protocol):
    """A board that knows those it was made from: the same questions, with earlier references."""

    def ancestor(self, identity: str, /) -> Ancestor | None: ...


def ancestor_of(board: Board, identity: str | None) -> Ancestor | None:
    if identity in (None, board.identity) or not isinstance(board, Upgraded):
        return None
    return board.ancestor(str(identity))
