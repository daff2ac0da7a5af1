"""Reads a published file as values, and finds where two such values differ."""

import csv
import io
import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import attrs

DATA = (".json", ".jsonl", ".csv")
ABSENT = "absent"


@attrs.frozen
class Difference:
    """`place` is the keys and row numbers that lead to the value, joined by `/`."""

    place: str
    stored: object
    rebuilt: object


def read_values(path: Path) -> Any:
    """A table is its header and its rows, each keyed by column.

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


def differences(stored: object, rebuilt: object, place: str = "") -> Iterator[Difference]:
    """Last digits may differ between machines, and are no difference."""
    if stored == rebuilt:
        return
    if isinstance(stored, dict) and isinstance(rebuilt, dict):
        for key in stored | rebuilt:
            pair = stored.get(key, ABSENT), rebuilt.get(key, ABSENT)
            yield from differences(*pair, f"{place}/{key}")
    elif isinstance(stored, list) and isinstance(rebuilt, list) and len(stored) == len(rebuilt):
        for position, pair in enumerate(zip(stored, rebuilt, strict=True)):
            yield from differences(*pair, f"{place}/{position}")
    elif not _close(stored, rebuilt):
        yield Difference(place, stored, rebuilt)


def _close(first: object, second: object) -> bool:
    try:
        return math.isclose(float(str(first)), float(str(second)), abs_tol=1e-9)
    except ValueError:
        return False


def _once_each(pairs: Iterable[tuple[str, object]]) -> dict[str, object]:
    listed = list(pairs)
    if len(found := dict(listed)) < len(listed):
        ((name, _),) = Counter(name for name, _ in listed).most_common(1)
        raise ValueError(f"{name!r} is given twice")
    return found
