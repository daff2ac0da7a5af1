"""The rows of a CSV file or a workbook, whether a script wrote it or a spreadsheet saved it."""

import csv
import functools
import gzip
import itertools
import operator
import re
import zlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from diagnose._records.record import RunError
from diagnose._sources import workbooks
from diagnose._wording import plural

MAX_MEGABYTES = 4_000
# PolicyBench keeps a whole reply in one cell, far past the csv module's own limit.
_LONGEST_LINE = 16_000_000
_MOST_TITLE_ROWS = 50


def read_table(
    path: Path, needed: Sequence[str], optional: Sequence[str]
) -> Iterator[tuple[int, dict[str, str], str]]:
    """Each row's number, as a spreadsheet gives it, its cells by column, and its separator."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
    number, is_workbook = 0, path.suffix.lower() in workbooks.SUFFIXES
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise RunError(f"{path} is larger than {MAX_MEGABYTES:,} MB.")
        with closing(_sheet_lines(path, needed) if is_workbook else _text_lines(path)) as lines:
            number, header, separator = _header(path, lines, needed)
            places = {name: header.index(name) for name in (*needed, *optional) if name in header}
            for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
                number += 1
                if not any(map(str.strip, cells)) or _is_header_again(cells, header):
                    continue
                if is_workbook:
                    # A sheet's row ends at its last value, and no cell of it can have been split.
                    cells = [*cells, *[""] * len(header)][: len(header)]
                if _misshapen(cells, len(header), max(places[name] for name in needed)):
                    cause = f"{plural(len(cells), 'cell')} under a header of {len(header)}."
                    if len(cells) > len(header):
                        cause += f" A value with {separator!r} in it needs quotation marks."
                    raise RunError(f"{path}, row {number}: {cause}")
                found = {name: cells[at].strip() for name, at in places.items() if at < len(cells)}
                yield number, found, separator
    except csv.Error as error:
        raise RunError(f"{path}, row {number + 1}: broken quotation marks ({error}).") from None
    except UnicodeDecodeError:
        raise RunError(f"{path} is not UTF-8 text. Save it again as CSV UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise RunError(f"{path} cannot be read: {error}") from None


def _is_header_again(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Files that were joined end to end repeat their header."""
    return len(cells) >= len(header) and all(map(operator.eq, map(_name, cells), header))


def _misshapen(cells: Sequence[str], width: int, last_needed: int) -> bool:
    """An unquoted `1,200` is two cells, and may push nothing but an empty one past the header."""
    split = len(cells) > width and cells[last_needed + 1][:1].isdigit()
    return len(cells) <= last_needed or any(cells[width:]) or split


def _text_lines(path: Path) -> Generator[str]:
    size, opener = 0, gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        while line := file.readline(_LONGEST_LINE):
            size += len(line)
            if len(line) == _LONGEST_LINE or size > MAX_MEGABYTES * 1e6:
                raise RunError(f"{path} passes {MAX_MEGABYTES:,} MB, or 16 MB in one line.")
            yield line


def _sheet_lines(path: Path, needed: Sequence[str]) -> Generator[str]:
    """Those of the one sheet that has the columns. If none has, the first says what it lacks."""
    sheets = workbooks.read_sheets(path)
    fitting = [
        name
        for name, rows in sheets.items()
        if any({_name(c or "") for c in row}.issuperset(needed) for row in rows[:_MOST_TITLE_ROWS])
    ]
    if len(fitting) > 1:
        raise RunError(
            f"{path}: the sheets {fitting[0]!r} and {fitting[1]!r} both have the columns "
            f"{', '.join(needed)}. Put the rows on one, or hide the other."
        )
    for name in fitting or list(sheets)[:1]:
        yield from workbooks.lines_of(path, sheets[name])


def _header(path: Path, lines: Iterable[str], needed: Sequence[str]) -> tuple[int, list[str], str]:
    lacking = list(needed)
    for number, line in enumerate(itertools.islice(lines, _MOST_TITLE_ROWS), 1):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [_name(cell) for cell in cells]
            lacking = min(lacking, [name for name in needed if name not in names], key=len)
            if lacking:
                continue
            if twice := [name for name in needed if names.count(name) > 1]:
                raise RunError(f"{path}, row {number}: there are two columns {twice[0]}.")
            return number, names, separator
    raise RunError(f"{path} has no column {', '.join(lacking)}. It needs {', '.join(needed)}.")


@functools.lru_cache(maxsize=64)
def _name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.casefold()))
