"""The rows and numbers of a CSV file, whether a script wrote it or a spreadsheet saved it."""

import csv
import gzip
import itertools
import math
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from diagnose._records.record import RunError
from diagnose._wording import plural

MAX_MEGABYTES = 4_000
# PolicyBench keeps a whole reply in one cell, far past the csv module's own limit.
_LONGEST_LINE = 16_000_000
_MOST_TITLE_ROWS = 50

_FIGURE = {
    mark: re.compile(
        rf"[-+]?((\d+|[1-9]\d?\d?([{other}'\s]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_TYPESET = str.maketrans({"\u2212": "-", "\u00a0": " ", "\u202f": " ", "$": None})


def read_table(
    path: Path, needed: Sequence[str], optional: Sequence[str]
) -> Iterator[tuple[int, dict[str, str], str]]:
    """Each row's number, as a spreadsheet gives it, its cells by column, and its separator."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
    number, opener = 0, gzip.open if path.suffix.lower() == ".gz" else open
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise RunError(f"{path} is larger than {MAX_MEGABYTES:,} MB.")
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            lines = _lines(path, file)
            number, header, separator = _header(path, lines, needed)
            places = {name: header.index(name) for name in (*needed, *optional) if name in header}
            for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
                number += 1
                if not "".join(cells).strip() or _names(cells[: len(header)]) == header:
                    continue
                if _misshapen(cells, len(header), max(places[name] for name in needed)):
                    advice = f" A value with {separator!r} in it needs quotation marks."
                    raise RunError(
                        f"{path}, row {number}: {plural(len(cells), 'cell')} under a header of "
                        f"{len(header)}.{advice * (len(cells) > len(header))}"
                    )
                found = {name: cells[at].strip() for name, at in places.items() if at < len(cells)}
                yield number, found, separator
    except csv.Error as error:
        raise RunError(f"{path}, row {number + 1}: broken quotation marks ({error}).") from None
    except UnicodeDecodeError:
        raise RunError(f"{path} is not UTF-8 text. Save it again as CSV UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise RunError(f"{path} cannot be read: {error}") from None


def _misshapen(cells: Sequence[str], width: int, last_needed: int) -> bool:
    """An unquoted `1,200` is two cells, and may push nothing but an empty one past the header."""
    split = len(cells) > width and cells[last_needed + 1][:1].isdigit()
    return len(cells) <= last_needed or any(cells[width:]) or split


def read_figures(path: Path, cells: dict[int, str], separator: str) -> dict[int, float]:
    """Each row's number. `1,234` takes its meaning from the cells that can have just one."""
    readings = {row: _readings(text) for row, text in cells.items()}
    decided = next(((row, min(found)) for row, found in readings.items() if len(found) == 1), None)
    for row, found in readings.items():
        where = f"{path}, row {row}: {cells[row][:80]!r}"
        if not found:
            raise RunError(f"{where} is not a number.")
        if decided and decided[1] not in found:
            raise RunError(f"{where} has another decimal mark than row {decided[0]}. Use one.")
        if not decided and found["."] != found[","] and ("," in cells[row] or separator != ","):
            small, large = sorted(found.values(), key=abs)
            raise RunError(f"{where} is ambiguous. Write {large:.0f} or {small:.4f}.")
    return {row: found[decided[1] if decided else "."] for row, found in readings.items()}


def _readings(text: str) -> dict[str, float]:
    text = re.sub(r"^\((.*)\)$", r"-\1", text.translate(_TYPESET).strip())
    found = {
        mark: float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", "."))
        for mark, figure in _FIGURE.items()
        if figure.fullmatch(text)
    }
    return {mark: value for mark, value in found.items() if math.isfinite(value)}


def _lines(path: Path, file: IO[str]) -> Iterator[str]:
    size = 0
    while line := file.readline(_LONGEST_LINE):
        size += len(line)
        if len(line) == _LONGEST_LINE or size > MAX_MEGABYTES * 1e6:
            raise RunError(f"{path} passes {MAX_MEGABYTES:,} MB, or 16 MB in one line.")
        yield line


def _header(path: Path, lines: Iterable[str], needed: Sequence[str]) -> tuple[int, list[str], str]:
    lacking = list(needed)
    for number, line in enumerate(itertools.islice(lines, _MOST_TITLE_ROWS), 1):
        for separator in ",;\t|":
            names = _names(next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
            lacking = min(lacking, [name for name in needed if name not in names], key=len)
            if lacking:
                continue
            if twice := [name for name in needed if names.count(name) > 1]:
                raise RunError(f"{path}, row {number}: there are two columns {twice[0]}.")
            return number, names, separator
    raise RunError(f"{path} has no column {', '.join(lacking)}. It needs {', '.join(needed)}.")


def _names(cells: Iterable[str]) -> list[str]:
    return ["_".join(re.findall(r"[^\W_]+", cell.casefold())) for cell in cells]
