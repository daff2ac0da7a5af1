"""A saved file as values, and the places where two such values differ."""

import csv
import io
import json
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

DATA = (".json", ".jsonl", ".csv")
_ABSENT = "absent"


@attrs.frozen
class Mismatch:
    """Two values that should be one. `place` is the keys and row numbers to it, joined by `/`."""

    place: str
    stored: object
    rebuilt: object

    @property
    def is_new(self) -> bool:
        """Whether only the rebuilt file has the key."""
        return self.stored == _ABSENT


def read_values(path: Path) -> Any:
    """The content of a JSON, JSON lines or CSV file. A table is its header and rows, by column.

    Raises ValueError for a file that two readers could read in two ways.
    """
    text = path.read_bytes().decode("utf-8-sig")
    if path.suffix == ".json":
        return json.loads(text, object_pairs_hook=_once_each)
    if path.suffix == ".jsonl":
        lines = filter(None, text.split("\n"))
        return [json.loads(line, object_pairs_hook=_once_each) for line in lines]
    # A cell can hold a whole household.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    header, *rows = [*csv.reader(io.StringIO(text, newline=""))] or [[]]
    _once_each([(name, None) for name in header if name])
    if any(len(row) > len(header) for row in rows):
        raise ValueError("a row has more cells than the header")
    return [dict.fromkeys(header), *(dict(zip(header, row, strict=False)) for row in rows)]


def mismatches(stored: object, rebuilt: object, place: str = "") -> Iterator[Mismatch]:
    """Where the two differ in more than a number's last digits, which vary between machines."""
    if stored == rebuilt:
        return
    if isinstance(stored, dict) and isinstance(rebuilt, dict):
        for key in stored | rebuilt:
            pair = stored.get(key, _ABSENT), rebuilt.get(key, _ABSENT)
            yield from mismatches(*pair, f"{place}/{key}")
    elif isinstance(stored, list) and isinstance(rebuilt, list) and len(stored) == len(rebuilt):
        for position, pair in enumerate(zip(stored, rebuilt, strict=True)):
            yield from mismatches(*pair, f"{place}/{position}")
    elif not _close(stored, rebuilt):
        yield Mismatch(place, stored, rebuilt)


def _close(first: object, second: object) -> bool:
    try:
        return math.isclose(float(str(first)), float(str(second)), abs_tol=1e-9)
    except ValueError:
        return False


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, object]:
    if len(found := dict(pairs)) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"{name!r} is given twice")
    return found
