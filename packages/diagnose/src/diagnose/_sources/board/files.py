"""Reading a board's JSON files."""

import gzip
import json
from collections import Counter
from pathlib import Path
from typing import Any

from diagnose._files import reading
from diagnose._records.record import RunError

MAX_MEGABYTES = 1_000


def read_bytes(path: Path) -> bytes:
    most = MAX_MEGABYTES * 10**6
    with reading(path), gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        if path.stat().st_size > most or len(content := file.read(most + 1)) > most:
            raise RunError(f"{path} is larger than {MAX_MEGABYTES:,} MB.")
    return content


def read_json(path: Path) -> dict[str, Any]:
    """The object in a file, or an empty one where there is no such file."""
    with reading(path):
        return parse_json(read_bytes(path)) if path.exists() else {}


def parse_json(text: str | bytes) -> dict[str, Any]:
    if not isinstance(content := json.loads(text, object_pairs_hook=_unique), dict):
        raise ValueError("it is not a JSON object")
    return content


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError(
            f"{Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is given twice"
        )
    return mapping
