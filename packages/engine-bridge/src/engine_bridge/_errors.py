"""The bridge's exceptions. Each message is fit to show a user as it stands."""

from collections.abc import Iterable


class BridgeError(Exception):
    """Anything that the bridge refuses or cannot do."""


class BoardError(BridgeError):
    """A board's files are missing, damaged or contradict each other."""


class EngineError(BridgeError):
    """The engine could not start, or could not do what was asked of it."""


class ArgumentsError(BridgeError, ValueError):
    """A calculation's arguments are invalid. `problems` lists every fault, each with its path."""

    def __init__(self, problems: Iterable[str]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "; ".join(self.problems)
