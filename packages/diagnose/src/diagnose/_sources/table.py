"""The columns of a CSV file or a workbook, whether a script wrote it or a spreadsheet saved it."""

import csv
import functools
import gzip
import operator
import re
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from itertools import compress, islice
from pathlib import Path
from typing import TypeVar

import attrs

from diagnose._files import reading
from diagnose._records.record import RunError
from diagnose._sources import workbooks
from diagnose._wording import plural

MAX_MEGABYTES = 4_000
# PolicyBench keeps a whole reply in one cell, far past the csv module's own limit.
_LONGEST_LINE = 16_000_000
_MOST_TITLE_ROWS = 50

_Value = TypeVar("_Value")
_split = functools.partial(csv.reader, skipinitialspace=True)
# The header's row number, its separator, and the names in it.
_Header = tuple[int, str, list[str]]


@attrs.frozen
class Table:
    """Some `columns` of a file, and each row's number as a spreadsheet gives it."""

    path: Path
    separator: str
    numbers: Sequence[int]
    columns: Mapping[str, Sequence[str]]

    def __getitem__(self, column: str) -> Sequence[str]:
        """Its cells, which are empty if the file has no such column."""
        return self.columns.get(column) or [""] * len(self.numbers)

    def where(self, index: int) -> str:
        return f"{self.path}, row {self.numbers[index]}"

    def only(self, kept: Sequence[object]) -> "Table":
        columns = {name: list(compress(cells, kept)) for name, cells in self.columns.items()}
        return Table(self.path, self.separator, list(compress(self.numbers, kept)), columns)

    def require_filled(self, *columns: str) -> None:
        for column in columns:
            if "" in self[column]:
                raise RunError(f"{self.where(self[column].index(''))}: {column} is empty.")

    def require_unique(self, keys: Iterable[object], what: str) -> None:
        first: dict[object, int] = {}
        for key, number in zip(keys, self.numbers, strict=True):
            if first.setdefault(key, number) != number:
                cause = f"a duplicate {what}. The first is in row {first[key]}."
                raise RunError(f"{self.path}, row {number}: {cause}")

    def read(self, column: str, value_of: Callable[[str], _Value]) -> list[_Value]:
        """Each cell's value, worked out once for each text. A `ValueError` is given its row."""
        cells, values = self[column], {}
        for text in dict.fromkeys(cells):
            try:
                values[text] = value_of(text)
            except ValueError as error:
                raise RunError(f"{self.where(cells.index(text))}: {column} {error}.") from None
        return list(map(values.__getitem__, cells))


def read_table(path: Path, needed: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Raises `RunError` with the row and the cause."""
    with reading(path):
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise RunError(f"{path} is larger than {MAX_MEGABYTES:,} MB.")
        if path.suffix.lower() in workbooks.SUFFIXES:
            return _read_workbook(path, needed, optional)
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
        with closing(_lines(path)) as lines:
            splits = (
                (number, separator, next(_split([line], delimiter=separator), []))
                for number, line in enumerate(islice(lines, _MOST_TITLE_ROWS), 1)
                for separator in ",;\t|"
            )
            _, separator, _ = header = _find_header(path, splits, needed)
            rows = _split(lines, delimiter=separator, strict=True)
            return _under(header, rows, path, needed, optional)


def _lines(path: Path) -> Generator[str]:
    size, opener = 0, gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            while line := file.readline(_LONGEST_LINE):
                size += len(line)
                if len(line) == _LONGEST_LINE or size > MAX_MEGABYTES * 1e6:
                    raise RunError(f"{path} passes {MAX_MEGABYTES:,} MB, or 16 MB in one line.")
                yield line
    except UnicodeDecodeError:
        raise RunError(f"{path} is not UTF-8 text. Save it again as CSV UTF-8.") from None


def _read_workbook(path: Path, needed: Sequence[str], optional: Sequence[str]) -> Table:
    """The one sheet that has the columns. If none has, the first says what it lacks."""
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
    rows = workbooks.rows_of(path, sheets.get(next(iter(fitting or sheets), ""), ()))
    top = enumerate(islice(rows, _MOST_TITLE_ROWS), 1)
    *_, names = header = _find_header(path, ((n, "\t", cells) for n, cells in top), needed)
    # A sheet's row ends at its last value, and no cell of it can have been split.
    fitted = ((cells + [""] * len(names))[: len(names)] for cells in rows)
    return _under(header, fitted, path, needed, optional)


def _find_header(path: Path, candidates: Iterable[_Header], needed: Sequence[str]) -> _Header:
    lacking = list(needed)
    for number, separator, cells in candidates:
        names = [_name(cell) for cell in cells]
        lacking = min(lacking, [name for name in needed if name not in names], key=len)
        if lacking:
            continue
        if twice := [name for name in needed if names.count(name) > 1]:
            raise RunError(f"{path}, row {number}: there are two columns {twice[0]}.")
        return number, separator, names
    raise RunError(f"{path} has no column {', '.join(lacking)}. It needs {', '.join(needed)}.")


def _under(
    header: _Header,
    rows: Iterable[list[str]],
    path: Path,
    needed: Sequence[str],
    optional: Sequence[str],
) -> Table:
    number, separator, names = header
    width, last_needed = len(names), max(map(names.index, needed))
    wanted = [name for name in (*needed, *optional) if name in names]
    pick, numbers, picked = operator.itemgetter(*map(names.index, wanted)), [], list[str]()
    try:
        for cells in rows:
            number += 1
            if not any(map(str.strip, cells)):
                continue
            # Files that were joined end to end repeat their header.
            if _name(cells[0]) == names[0] and list(map(_name, cells[:width])) == names:
                continue
            if len(cells) != width and _misshapen(cells, width, last_needed):
                cause = f"{plural(len(cells), 'cell')} under a header of {width}."
                if len(cells) > width:
                    cause += f" A value with {separator!r} in it needs quotation marks."
                raise RunError(f"{path}, row {number}: {cause}")
            numbers.append(number)
            picked += map(str.strip, pick(cells if len(cells) >= width else cells + [""] * width))
    except csv.Error as error:
        raise RunError(f"{path}, row {number + 1}: broken quotation marks ({error}).") from None
    columns = {name: picked[at :: len(wanted)] for at, name in enumerate(wanted)}
    return Table(path, separator, numbers, columns)


def _misshapen(cells: Sequence[str], width: int, last_needed: int) -> bool:
    """An unquoted `1,200` is two cells, and may push nothing but an empty one past the header."""
    split = len(cells) > width and cells[last_needed + 1][:1].isdigit()
    return len(cells) <= last_needed or any(cells[width:]) or split


@functools.lru_cache(maxsize=64)
def _name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.casefold()))
