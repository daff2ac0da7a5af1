"""The bridge's exceptions. Each message is fit to show a user as it stands."""

from collections.abc import Iterable
from typing import Literal

import attrs

ProblemKind = Literal[
    "unknown_variable", "wrong_entity", "malformed_json", "period", "membership", "value", "other"
]


@attrs.frozen
class Problem:
    """One fault of a call's arguments. `name` is the name that is unknown or misplaced."""

    path: str
    message: str
    kind: ProblemKind = "other"
    name: str | None = None

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


class BridgeError(Exception):
    """Anything that the bridge refuses or cannot do."""


class BoardError(BridgeError):
    """A board's files are missing, damaged or contradict each other."""


class OtherCountryError(BoardError):
    """The board is not of the United States, and so the engine cannot serve it."""


class EngineError(BridgeError):
    """The engine could not start, or could not do what was asked of it.

    `kind` is "convention" or "reform" where one does not fit the engine, and `path` is then the
    parameter or the file. It is "start" where the engine cannot load for another reason, and
    "closed" after `Calculator.close`. The other kinds are those of an `Evaluation`.
    """

    def __init__(
        self,
        *message: object,
        kind: Literal[
            "start", "convention", "reform", "closed", "engine", "timeout", "crash", "machine"
        ] = "engine",
        path: str | None = None,
    ) -> None:
        super().__init__(*message)
        self.kind = kind
        self.path = path


class ArgumentsError(BridgeError, ValueError):
    """A calculation's arguments are invalid.

    `details` holds every fault with its kind and path, and `problems` the same in words.
    """

    def __init__(self, problems: Iterable[Problem | str]) -> None:
        self.details = tuple(Problem("", p) if isinstance(p, str) else p for p in problems)
        self.problems = tuple(map(str, self.details))
        super().__init__(self.details)

    def __str__(self) -> str:
        return "; ".join(self.problems)
