"""Replaces keys, passwords and local paths in a run's files, so that they can be published.

A run keeps its own key out of its journal. This is for what came in by other ways: an error that
names a file, a card's `[extra]`, another key that a server echoed.

Each private text gets a numbered mark of its own, the same wherever it stands. Two served models
whose names are paths therefore stay two, and a record still restates its journal.
"""

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from contracts._directory.files import write_whole
from contracts._directory.run import RunDirectory

_SHORTEST_SECRET = 8
_ERROR = re.compile(r'\{"event": ?"(?:failed|halted|calculated)"')
_SECRET_VARIABLE = re.compile(r"(API_KEY|_TOKEN|CUSTOM_HEADERS|^OPENAI_(ORG|PROJECT)_ID)$")
# A key has a long unbroken run of letters and digits, which the name of a model lacks.
_KEY = r"\b(?:(?:sk|xai)-(?=[\w-]*[A-Za-z0-9]{20})[\w-]+|gsk_\w{20,}|hf_\w{30,}|AIza[\w-]{35})"
_BEARER = r"(?<=Bearer )[\w.~+/-]{20,}"
_LOGIN = r"(?<=://)[^\s/\"\\]+(?=@)"
_IN_QUERY = "|".join(
    rf"(?i:(?<=[?&_-]{name}=))[^\s&#\"'\\]+"
    for name in ("key", "apikey", "token", "password", "secret", "sig", "signature")
)

# JSON within a string spells a new line with a letter, which would hide the start of a path.
_START = r"(?:(?<![\w.:/~-])|(?<=\\n)|(?<=file://))"
_SEPARATOR = r"(?:/|\\+)"
_FOLDER = r"(?:/[\w.@+~-]+)"
_ON_WINDOWS = rf"[A-Za-z]:(?:{_SEPARATOR}[\w.@+~-]+)"
_HOMES = rf"(?:(?:/mnt/[a-z])?/(?:home|Users)/|[A-Za-z]:{_SEPARATOR}Users{_SEPARATOR})"
# A person's name may have spaces, where a further folder shows its end.
_ANYONES_HOME = rf"{_HOMES}(?:[\w.'-]+(?: [\w.'-]+){{1,3}}(?={_SEPARATOR}\w)|[\w.-]+)"
_IN_A_HOME = rf"~(?:[A-Za-z_][\w.-]*)?{_FOLDER}+"
_ANY_PATH = re.compile(
    rf"{_START}(?!/v1|/api/|/chat/)(?:{_FOLDER}{{2,}}|{_ON_WINDOWS}{{2,}}|{_IN_A_HOME})"
)


class Concealer:
    """Conceals the texts of a JSON value, and leaves its keys and numbers as they are.

    `public` is text that is published on purpose, such as the models' names: a variable that
    happens to hold a word of it is no secret. Any path in `errors` is private, since the run may
    be of another machine.
    """

    def __init__(
        self, *, variables: Iterable[str], places: Iterable[Path], errors: str, public: str
    ) -> None:
        names = {*variables, *filter(_SECRET_VARIABLE.search, os.environ)}
        values = (os.environ.get(name, "").strip() for name in names)
        secrets = [each for each in values if len(each) >= _SHORTEST_SECRET and each not in public]
        folders = {Path.home(), Path.cwd(), Path(sys.prefix), Path(tempfile.gettempdir()), *places}
        roots = [str(each) for each in folders if each.is_absolute() and each.name]
        roots += [path.rstrip(".") for path in _ANY_PATH.findall(errors)]
        key = "|".join([*_spellings(secrets), _KEY, _BEARER, _LOGIN, _IN_QUERY])
        root = "|".join([*_spellings(roots), _ANYONES_HOME])
        path = rf"{_START}(?:{root})(?![\w-]|\.\w)(?:(?:/|\\+(?!n\b))[\w.@+~-]*[\w@+~-])*"
        self._private = re.compile(f"(?P<key>{key})|(?P<path>{path})")
        self._marks: dict[str, dict[str, str]] = {"key": {}, "path": {}}

    @classmethod
    def of(cls, runs: Sequence[RunDirectory], *, places: Iterable[Path], public: str) -> Self:
        """For the files of these runs: it knows their cards' variables, folders and errors."""
        cards = [each.get("card", {}) for run in runs for each in run.stored_manifests().values()]
        keys = (card.get("key_variable") for card in cards)
        headers = (name for card in cards for name in (card.get("headers") or {}).values())
        lines = (line for run in runs for line in _lines(run.journal))
        return cls(
            variables=filter(None, [*keys, *headers]),
            places=[*places, *(run.path.resolve() for run in runs)],
            errors="\n".join(filter(_ERROR.match, lines)),
            public=public,
        )

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._private.sub(self._mark, value)
        if isinstance(value, dict):
            return {key: self.value(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(each) for each in value]
        return value

    def copy(self, source: Path, target: Path) -> None:
        """Copy a file of JSON or of JSON lines, but for a file or a line that a crash damaged."""
        if source.suffix == ".jsonl":
            lines = (self._json(line, separators=(",", ":")) for line in _lines(source))
            write_whole(target, b"".join(line + b"\n" for line in lines if line))
        elif content := self._json(source.read_bytes()):
            write_whole(target, content)

    def _json(self, text: str | bytes, separators: tuple[str, str] | None = None) -> bytes | None:
        """The text concealed, and to the byte if it holds nothing private. None if damaged."""
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            return None
        if (concealed := self.value(value)) != value:
            text = json.dumps(concealed, separators=separators)
        return text.encode() if isinstance(text, str) else text

    def _mark(self, found: re.Match[str]) -> str:
        kind = str(found.lastgroup)
        marks = self._marks[kind]
        return marks.setdefault(re.sub(r"\\+", "/", found[0]), f"[{kind} {len(marks) + 1}]")


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        yield from map(str.rstrip, lines)


def _spellings(texts: Iterable[str]) -> list[str]:
    """Patterns for these texts, longest first, with a backslash escaped any number of times."""
    longest_first = sorted(set(texts), key=lambda text: (-len(text), text))
    return [r"\\+".join(map(re.escape, re.split(r"\\+", text))) for text in longest_first]
