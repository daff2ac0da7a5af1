"""Reading a board's JSON files."""

import gzip
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from diagnose._records.record import RunError

MAX_MEGABYTES = 1_000


@contextmanager
def reading(where: object) -> Iterator[None]:
    """Whatever is missing or of the wrong shape in what is read here becomes a `RunError`."""
    try:
        yield
    except KeyError as error:
        raise RunError(f"{where} lacks {error}.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise RunError(f"{where} cannot be read: {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise RunError(f"{where} is damaged: {error}") from None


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
