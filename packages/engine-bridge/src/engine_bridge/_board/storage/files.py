"""The names, size limits and decoding of a board's files."""

import gzip
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from engine_bridge._errors import BoardError

FORMAT = 1
#: That of a board which an earlier release would misread, such as one with a change of law.
NEWEST_FORMAT = 2

ABOUT = "board.json"
SCENARIOS = "scenarios.csv"
REFERENCES = "reference_outputs.csv"
EXCLUSIONS = "reference_exclusions.json"
META = "reference_outputs.csv.meta.json"
WEIGHTS = "population_weights.json"
CONVENTIONS = "conventions.json"
LAW = "law.json"
PREDICTIONS = "predictions.csv"
PACKED_PREDICTIONS = f"{PREDICTIONS}.gz"
PROMPTS = "prompts.jsonl"
DATA = "data.json"
OUTPUTS = "outputs.json"
RULINGS = "rulings.json"
ANCESTORS = "ancestors.json"
CHANGES = "changes.csv"

MEGABYTE = 1_000_000
MAX_HOUSEHOLDS = 20_000
_MAX_MEGABYTES = {
    PREDICTIONS: 4_000,
    DATA: 1_000,
    PROMPTS: 500,
    ANCESTORS: 500,
    SCENARIOS: 100,
    REFERENCES: 100,
}
_MAX_OTHER_MEGABYTES = 50


def plain_and_packed(folder: Path, name: str) -> list[Path]:
    """Whichever of `name` and `name.gz` exist."""
    return [path for path in (folder / name, folder / f"{name}.gz") if path.exists()]


def size_limit(path: Path) -> int:
    return _MAX_MEGABYTES.get(path.name.removesuffix(".gz"), _MAX_OTHER_MEGABYTES) * MEGABYTE


def check_size(path: Path, size: int) -> None:
    if size > size_limit(path):
        limit = size_limit(path) // MEGABYTE
        raise BoardError(f"{path}: its content is larger than the limit of {limit:,} MB")


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked. Whatever stops the reading becomes a message that names it."""
    if not path.is_file():
        raise BoardError(f"{path} is {'not a file' if path.exists() else 'missing'}")
    try:
        check_size(path, path.stat().st_size)
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            yield cast("IO[bytes]", stream)
    except UnicodeDecodeError:
        raise BoardError(f"{path} is not UTF-8 text: save it again as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise BoardError(f"{path} cannot be read: {error}") from None


def read_json(path: Path) -> Any:
    with opened(path) as stream:
        content = bytearray()
        while block := stream.read(MEGABYTE):
            content += block
            check_size(path, len(content))
        return parse_json(content, str(path))


def parse_json(text: str | bytearray, where: str) -> Any:
    """Parse JSON, refusing a repeated key: the parser would keep the last without a word."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise BoardError(f"{where}: duplicate key {quote(key)}")
        return mapping

    try:
        return json.loads(text, object_pairs_hook=unique)
    except UnicodeDecodeError:
        raise
    except RecursionError:
        raise BoardError(f"{where}: the JSON is nested too deeply") from None
    except ValueError as error:
        raise BoardError(f"{where}: not valid JSON ({error})") from None


def expect_object(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BoardError(f"{where} must be a JSON object, not {quote(value)}")
    return value


def expect_list(value: object, where: str) -> list[Any]:
    if not isinstance(value, list):
        raise BoardError(f"{where} must be a list, not {quote(value)}")
    return value


def expect_text(value: object, where: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise BoardError(f"{where} must be text, not {quote(value)}")
    return value


def is_number(value: object) -> bool:
    """Whether this is a finite number, and not a boolean."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def found(value: object) -> str:
    """What stood where a JSON number belongs. `"298"` looks right unless it is called text."""
    return f"the text {quote(value)}" if isinstance(value, str) else quote(value)


def quote(value: object) -> str:
    """A value from a file as a message shows it: short, with control characters spelt out."""
    text = "nothing" if value is None else repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
