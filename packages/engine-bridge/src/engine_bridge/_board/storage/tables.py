"""Rows of a CSV file or a workbook, read however it was saved, and written so that none is run."""

import csv
import io
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path

import attrs

from engine_bridge._board.storage import workbooks
from engine_bridge._board.storage.files import MEGABYTE, check_size, opened, quote
from engine_bridge._errors import BoardError

_SEPARATORS = ",;\t|"
_MAX_ROWS_ABOVE_HEADER = 50
_MAX_LINE = 16 * MEGABYTE
_TAIL = re.compile(r"[0-9][0-9.eE+-]*[\s$)]*")
# A spreadsheet runs a cell that starts like this, unless an apostrophe stands before it.
_FORMULA = re.compile(r"'*\s*[=+@-](?![0-9]+\.?[0-9]*$)")


@attrs.define
class Row:
    """The wanted cells of one row, numbered as a spreadsheet numbers it."""

    path: Path
    number: int
    separator: str
    cells: tuple[str, ...]
    #: The cells of the further columns that were asked for and are there.
    others: dict[str, str]

    @property
    def where(self) -> str:
        return f"{self.path}, row {self.number}"


@attrs.frozen
class Table:
    """A header, in lower case, and each row below it with the number that a spreadsheet shows."""

    header_row: int
    header: list[str]
    separator: str
    records: Iterator[tuple[int, list[str]]]


@contextmanager
def open_table(path: Path, columns: Sequence[str]) -> Iterator[Table]:
    """The table whose header has these columns."""
    # PolicyBench's predictions keep whole replies in a cell, far past the module's default limit.
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_LINE))
    is_workbook = path.suffix.lower() in workbooks.SUFFIXES
    with closing(_sheet_lines(path, columns) if is_workbook else _text_lines(path)) as lines:
        above, header_line, separator = _find_header(path, lines, columns)
        records = _records(path, chain([header_line], lines), separator, above + 1)
        header = [_column_name(cell) for cell in next(records)[1]]
        yield Table(above + 1, header, separator, records)


def read_rows(
    path: Path, columns: Sequence[str], *, others: Callable[[str], bool] = lambda _: False
) -> Iterator[Row]:
    """The cells under `columns`, in that order, of each row that is not empty.

    `others` says which further columns to keep.
    """
    with open_table(path, columns) as table:
        header = table.header
        while not header[-1]:
            header.pop()
        for column in columns:
            if header.count(column) > 1:
                raise BoardError(f"{path}, row {table.header_row}: duplicate column {column}")
        places = [header.index(column) for column in columns]
        further = {n: at for at, n in enumerate(header) if n and n not in columns and others(n)}
        for number, cells in table.records:
            cells += [""] * (len(header) - len(cells))
            wanted = tuple([cells[place] for place in places])
            if any(cells) and not repeats_header(wanted, columns):
                kept = {name: cells[place] for name, place in further.items()}
                row = Row(path, number, table.separator, wanted, kept)
                if len(cells) > len(header):
                    _check_surplus(row, cells, len(header), max(places))
                yield row


def distinct(
    rows: Iterable[Row], columns: Sequence[str], what: str
) -> Iterator[tuple[tuple[str, ...], Row]]:
    """Each row with its key: its first cells, under `columns`, in lower case. None may recur."""
    seen: dict[tuple[str, ...], int] = {}
    for row in rows:
        key = tuple(map(str.casefold, row.cells[: len(columns)]))
        if "" in key:
            raise BoardError(f"{row.where}: {columns[key.index('')]} is empty")
        if (first := seen.setdefault(key, row.number)) != row.number:
            given = ", ".join(map(quote, row.cells[: len(columns)]))
            raise BoardError(f"{row.where}: duplicate {what} {given} (also in row {first})")
        yield key, row


def csv_bytes(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    """Those columns of the rows."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_guarded, columns))
    writer.writerows([_guarded(row[column]) for column in columns] for row in rows)
    return text.getvalue().encode()


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _text_lines(path: Path) -> Generator[str]:
    size = 0
    with opened(path) as stream, io.TextIOWrapper(stream, "utf-8-sig", newline="") as text:
        while line := text.readline(_MAX_LINE):
            size += len(line)
            check_size(path, size)
            if len(line) >= _MAX_LINE:
                raise BoardError(f"{path}: a line is longer than {_MAX_LINE // MEGABYTE} MB")
            yield line


def _sheet_lines(path: Path, columns: Sequence[str]) -> Generator[str]:
    """Those of the one sheet that has the columns. If none has, the first says what it lacks."""
    sheets = workbooks.read_sheets(path)
    fitting = [
        name
        for name, sheet in sheets.items()
        if any(
            {_column_name(cell or "") for cell in row}.issuperset(columns)
            for row in sheet[: _MAX_ROWS_ABOVE_HEADER + 1]
        )
    ]
    if len(fitting) > 1:
        raise BoardError(
            f"{path}: the sheets {quote(fitting[0])} and {quote(fitting[1])} both have the "
            f"columns {', '.join(columns)}; put the rows on one, or hide the other"
        )
    for name in fitting or list(sheets)[:1]:
        yield from workbooks.lines_of(path, sheets[name])


@lru_cache(1024)
def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lstrip("\ufeff")).casefold()


def repeats_header(cells: Sequence[str], columns: Sequence[str]) -> bool:
    """Whether this is the header again, as where one file was appended to another."""
    return _column_name(cells[0]) == columns[0] and [*map(_column_name, cells)] == [*columns]


def _find_header(path: Path, lines: Iterator[str], columns: Sequence[str]) -> tuple[int, str, str]:
    """How many rows lie above the header, the header's line, and its separator."""
    missing = list(columns)
    for above, line in zip(range(_MAX_ROWS_ABOVE_HEADER + 1), lines, strict=False):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = {_column_name(cell) for cell in cells}
            absent = [column for column in columns if column not in names]
            if not absent:
                return above, line, separator
            missing = min(missing, absent, key=len)
    noun = "columns" if len(missing) > 1 else "column"
    raise BoardError(
        f"{path}: no header row has the {noun} {', '.join(missing)} "
        f"(this file needs {', '.join(columns)})"
    )


def _records(
    path: Path, lines: Iterable[str], separator: str, number: int
) -> Iterator[tuple[int, list[str]]]:
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            yield number, [_unguarded(cell.strip()) for cell in cells]
            number += 1
    except csv.Error as error:
        raise BoardError(f"{path}, row {number}: broken quotation marks ({error})") from None


def _check_surplus(row: Row, cells: Sequence[str], width: int, last_wanted: int) -> None:
    """Refuse a row that an unquoted `1,200.50` may have split: its value would be read as 1.

    An empty surplus cell proves nothing, because the split may have pushed an empty last column
    out. It passes only where the cell after the last wanted one is not the rest of a number.
    """
    if any(cells[width:]) or (row.separator == "," and _TAIL.fullmatch(cells[last_wanted + 1])):
        advice = f"put quotation marks around a value that contains {row.separator!r}"
        if row.path.suffix.lower() in workbooks.SUFFIXES:
            advice = "give every column a heading"
        raise BoardError(f"{row.where}: {len(cells)} cells under a header of {width}; {advice}")
