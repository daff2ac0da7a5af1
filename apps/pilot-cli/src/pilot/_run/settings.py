"""Reading a TOML file that a user wrote, so that every problem is listed at once with its key."""

import difflib
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from contracts import ContractsError
from engine_bridge import BridgeError
from pilot._errors import UsageError

_MAX_BYTES = 1_000_000


class Problems:
    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, key: str, message: str) -> None:
        if (problem := f"{key}: {message}") not in self.found:
            self.found.append(problem)

    @contextmanager
    def at(self, key: str) -> Iterator[None]:
        """What the block refuses becomes a problem of that key."""
        try:
            yield
        except (UsageError, ContractsError, BridgeError, OSError) as error:
            self.add(key, str(error))

    def refuse(self, subject: str) -> None:
        if self.found:
            lines = (problem.replace("\n", "\n  ") for problem in self.found)
            raise UsageError("\n  ".join([f"{subject} cannot be used:", *lines]))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    known = list(known)
    longer = [name for name in known if name.startswith(word.lower())]
    near = longer or difflib.get_close_matches(word.lower(), known, n=1)
    return f"did you mean {near[0]}?" if near else f"give one of {', '.join(known)}"


class Table:
    """One table's settings. A wrong one is noted in `problems`, and reads as absent.

    Keys are matched in any letter case, with `-` or a space for `_`.
    """

    def __init__(self, given: Mapping[str, Any], key: str, folder: Path, problems: Problems):
        self.key, self.folder, self.problems = key, folder, problems
        self._given: dict[str, Any] = {}
        self._known: list[str] = []
        for written, value in given.items():
            name = re.sub(r"[-\s]+", "_", written.strip().lower())
            if name in self._given:
                self.refuse(name, "given twice")
            self._given[name] = value

    @classmethod
    def read(cls, path: Path, problems: Problems) -> Self:
        try:
            if path.stat().st_size > _MAX_BYTES:
                raise UsageError(f"{path} is larger than the limit of 1 MB.")
            return cls(tomllib.loads(path.read_text("utf-8-sig")), "", path.parent, problems)
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path} is not valid TOML: {error}.") from None

    def __contains__(self, name: str) -> bool:
        return name in self._given

    def key_of(self, name: str) -> str:
        return f"{self.key}.{name}" if self.key else name

    def refuse(self, name: str, message: str) -> None:
        self.problems.add(self.key_of(name), message)

    def text(self, name: str) -> str | None:
        value = self._take(name, "text in quotes", lambda value: isinstance(value, str))
        return None if value is None else str(value).strip()

    def texts(self, name: str) -> list[str] | None:
        def fits(value: Any) -> bool:
            items = value if isinstance(value, list) else [value]
            return all(isinstance(item, str) and item.strip() for item in items)

        value = self._take(name, 'a list of names, such as ["a", "b"]', fits)
        if value is None:
            return None
        return [item.strip() for item in (value if isinstance(value, list) else [value])]

    def switch(self, name: str) -> bool | None:
        value: bool | None = self._take(name, "true or false", lambda v: isinstance(v, bool))
        return value

    def whole(self, name: str, least: int, most: int) -> int | None:
        def fits(value: Any) -> bool:
            return type(value) in (int, float) and least <= value <= most and value % 1 == 0

        value = self._take(name, f"a whole number from {least:,} to {most:,}", fits)
        return None if value is None else int(value)

    def amount(self, name: str) -> float | None:
        def fits(value: Any) -> bool:
            return type(value) in (int, float) and 0 <= value < 1e15

        value = self._take(name, "a number, 0 or more, without quotes", fits)
        return None if value is None else float(value)

    def tables(self, name: str) -> dict[str, "Table"]:
        """The tables `[name.X]`, by X."""

        def fits(value: Any) -> bool:
            return isinstance(value, dict) and all(isinstance(v, dict) for v in value.values())

        found = self._take(name, f"tables, each headed [{name}.NAME]", fits) or {}
        return {
            each: Table(given, self.key_of(f"{name}.{each}"), self.folder, self.problems)
            for each, given in found.items()
        }

    def path(self, written: str) -> Path:
        """Relative to the file."""
        return self.folder / os.path.expanduser(written)  # noqa: PTH111 (Path's raises on "~x")

    def refuse_unknown_keys(self) -> None:
        """Call it once every setting has been read."""
        for name in self._given:
            if name not in self._known:
                # In TOML, a key below a table's heading belongs to that table, however it is meant.
                where = " in this table" if self.key else ""
                self.refuse(name, f"unknown key{where}; {did_you_mean(name, self._known)}")

    def _take(self, name: str, wanted: str, fits: Callable[[Any], bool]) -> Any:
        self._known.append(name)
        if name in self._given and not fits(self._given[name]):
            self.refuse(name, f"must be {wanted}, not {self._given[name]!r:.60}")
            return None
        return self._given.get(name)
