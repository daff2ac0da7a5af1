"""Words for what is wrong with a calculation's arguments, which may hold any text at all."""

import json
from collections.abc import Collection

from engine_bridge._errors import ArgumentsError, Problem, ProblemKind
from engine_bridge._vocabulary import vocabulary

_LONGEST_QUOTE = 80
_LONGEST_NAME = 200
_NEAR_NAMES = 3
_NEAR_ENOUGH = 60
_UNKNOWN: dict[str, ProblemKind] = {"variable": "unknown_variable", "person": "membership"}


def clip(text: object, longest: int = _LONGEST_QUOTE) -> str:
    """A name, short and printable enough to stand in a message."""
    text = str(text)
    if len(text) > longest:
        text = text[:longest] + "..."
    return text if text.isprintable() else ascii(text)[1:-1]


def describe(value: object) -> str:
    if isinstance(value, str):
        return f"the string '{clip(value)}'"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    if value is None or isinstance(value, bool | int | float):
        return json.dumps(value)
    return f"a {type(value).__name__}"


def suggest(name: object, known: Collection[str]) -> str:
    """A clause that offers the nearest known names, or nothing where none is near."""
    from rapidfuzz import fuzz, process

    former = vocabulary("variables")["former"]
    if successors := [each for each in former.get(str(name), ()) if each in known]:
        return f"; the engine no longer has it: did you mean {' or '.join(successors)}?"
    near = process.extract(
        clip(name, _LONGEST_NAME),
        list(known),
        scorer=fuzz.token_sort_ratio,
        processor=lambda text: text.lower().replace("_", " "),
        limit=_NEAR_NAMES,
        score_cutoff=_NEAR_ENOUGH,
    )
    return f"; did you mean {', '.join(match[0] for match in near)}?" if near else ""


def refused(path: str, message: str, kind: ProblemKind = "other") -> ArgumentsError:
    """The error for a problem past which nothing more can be read."""
    return ArgumentsError([Problem(path, message, kind)])


class Problems:
    """Collects every problem, so that a caller can mend them all in one go."""

    SHOWN = 20

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def add(
        self, path: str, message: str, kind: ProblemKind = "other", name: str | None = None
    ) -> None:
        self.found.append(Problem(path, message, kind, name))

    def expected(self, path: str, what: str, got: object, kind: ProblemKind = "value") -> None:
        self.add(path, f"expected {what}, got {describe(got)}", kind)

    def check(self) -> None:
        """Raises `ArgumentsError` if any problem has been found."""
        if self.found:
            raise ArgumentsError(self.found)

    def unknown(self, path: str, what: str, name: object, known: Collection[str]) -> None:
        """`what` is "variable", "person" or the like."""
        # A search takes milliseconds, and one call can hold thousands of unknown names.
        near = suggest(name, known) if len(self.found) < self.SHOWN else ""
        kind = _UNKNOWN.get(what, "other")
        self.add(path, f"unknown {what} '{clip(name)}'{near}", kind, clip(name))
