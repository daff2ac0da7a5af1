"""The names, size limits and decoding of a board's files."""

import gzip
import json
import re
import tomllib
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from engine_bridge._errors import BoardError

T = TypeVar("T")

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
# The time and memory that tomllib takes grow with the square of a key's parts.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+[\w"'-]++[ \t]*+){100}""")


def plain_and_packed(folder: Path, name: str) -> list[Path]:
    """Whichever of `name` and `name.gz` exist."""
    return [path for path in (folder / name, folder / f"{name}.gz") if path.exists()]


def read_either(folder: Path, name: str, read: Callable[[Path], T], what: str) -> T | None:
    """What `name` or `name.gz` holds. Both may be there only if they agree."""
    found = [read(path) for path in plain_and_packed(folder, name)]
    if len(found) > 1 and found[0] != found[1]:
        raise BoardError(f"{folder / name} and {name}.gz hold different {what}: remove one")
    return found[0] if found else None


def check_size(path: Path, size: int) -> None:
    limit = _MAX_MEGABYTES.get(path.name.removesuffix(".gz"), _MAX_OTHER_MEGABYTES)
    if size > limit * MEGABYTE:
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


def read_toml(path: Path, most_bytes: int = _MAX_OTHER_MEGABYTES * MEGABYTE) -> dict[str, Any]:
    with opened(path) as stream:
        if len(content := stream.read(most_bytes + 1)) > most_bytes:
            raise BoardError(f"{path} is past the limit of {most_bytes:,} bytes")
        text = content.decode("utf-8-sig")
    if _DEEP_KEY.search(text):
        raise BoardError(f"{path} has a key past the limit of 100 parts")
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BoardError(f"{path} is not valid TOML: {error}") from None


def quote(value: object) -> str:
    """A value from a file as a message shows it: short, with control characters spelt out."""
    text = "nothing" if value is None else repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
