"""Words for what is wrong with a calculation's arguments, which may hold any text at all."""

import json
from collections.abc import Collection

_LONGEST_QUOTE = 80
_NEAR_NAMES = 3
_NEAR_ENOUGH = 60


def clip(text: object) -> str:
    """A name, short and printable enough to stand in a message."""
    text = str(text)
    if len(text) > _LONGEST_QUOTE:
        text = text[:_LONGEST_QUOTE] + "..."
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

    near = process.extract(
        clip(name),
        list(known),
        scorer=fuzz.token_sort_ratio,
        processor=lambda text: text.lower().replace("_", " "),
        limit=_NEAR_NAMES,
        score_cutoff=_NEAR_ENOUGH,
    )
    return f"; did you mean {', '.join(match[0] for match in near)}?" if near else ""


class Problems:
    """Collects every problem, so that a caller can mend them all in one go."""

    SHOWN = 20

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, path: str, message: str) -> None:
        self.found.append(f"{path}: {message}")

    def unknown(self, path: str, kind: str, name: object, known: Collection[str]) -> None:
        # A search takes milliseconds, and one call can hold thousands of unknown names.
        near = suggest(name, known) if len(self.found) < self.SHOWN else ""
        self.add(path, f"unknown {kind} '{clip(name)}'{near}")
