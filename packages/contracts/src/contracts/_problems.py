"""Gathers what is wrong with some settings, so that it can all be said at once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from contracts._errors import ContractsError


class Problems:
    """Each problem is `key: message`. Flags have no key, and name themselves in the message.

    `refuse` raises `error`, and `at` also catches any of the `others`.
    """

    def __init__(self, error: type[Exception] = ContractsError, *others: type[Exception]) -> None:
        self.found: list[str] = []
        self._error = error
        self._caught: tuple[type[Exception], ...] = (error, *others, ContractsError, OSError)

    def add(self, key: str, message: str) -> None:
        line = " ".join(map(str.strip, message.splitlines()))
        if (problem := f"{key}: {line}" if key else line) not in self.found:
            self.found.append(problem)

    @contextmanager
    def at(self, key: str) -> Iterator[None]:
        """What the block refuses becomes a problem of that key."""
        try:
            yield
        except self._caught as error:
            self.add(key, str(error))

    def refuse(self, subject: str) -> None:
        if len(self.found) == 1:
            raise self._error(self.found[0])
        if self.found:
            raise self._error("\n  ".join([f"{subject} cannot be used:", *self.found]))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    known = list(known)
    longer = [name for name in known if name.startswith(word.lower())]
    near = longer or get_close_matches(word.lower(), known, n=1)
    return f"did you mean {near[0]}?" if near else f"give one of {', '.join(known)}"
