"""Gathering what is wrong with a study or an arm, so that it can all be said at once."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from contracts import ContractsError
from engine_bridge import BridgeError
from pilot._errors import UsageError


class Problems:
    """Each problem is `key: message`. Flags have no key, and name themselves in the message."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, key: str, message: str) -> None:
        line = " ".join(map(str.strip, message.splitlines()))
        if (problem := f"{key}: {line}" if key else line) not in self.found:
            self.found.append(problem)

    @contextmanager
    def at(self, key: str) -> Iterator[None]:
        """What the block refuses becomes a problem of that key."""
        try:
            yield
        except (UsageError, ContractsError, BridgeError, OSError) as error:
            self.add(key, str(error))

    def refuse(self, subject: str) -> None:
        if len(self.found) == 1:
            raise UsageError(self.found[0])
        if self.found:
            raise UsageError("\n  ".join([f"{subject} cannot be used:", *self.found]))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    known = list(known)
    longer = [name for name in known if name.startswith(word.lower())]
    near = longer or difflib.get_close_matches(word.lower(), known, n=1)
    return f"did you mean {near[0]}?" if near else f"give one of {', '.join(known)}"
