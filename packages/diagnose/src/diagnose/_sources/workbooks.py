"""The sheets of an xlsx workbook as rows of text, as a CSV file would hold them."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from diagnose._records.record import RunError

SUFFIXES = (".xlsx", ".xlsm")
MAX_UNPACKED_MEGABYTES = 250

# Each row's cells, where None is a formula that has no stored result.
Sheet = Sequence[Sequence[str | None]]


def read_sheets(path: Path) -> dict[str, Sheet]:
    """Each visible sheet, by its name."""
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        try:
            unpacked = sum(part.file_size for part in zipfile.ZipFile(stream).infolist())
            if unpacked <= MAX_UNPACKED_MEGABYTES * 10**6:
                return _sheets(stream)
        # openpyxl passes on whatever a damaged part makes its parsers raise.
        except Exception as error:
            raise RunError(f"{path} cannot be read as an xlsx workbook: {error}") from None
    raise RunError(f"{path} unpacks to more than {MAX_UNPACKED_MEGABYTES} MB. Save it as CSV.")


def rows_of(path: Path, sheet: Sheet) -> Iterator[list[str]]:
    for number, cells in enumerate(sheet, 1):
        if None in cells:
            raise RunError(
                f"{path}, row {number}: a formula has no stored result. Open the workbook in a "
                "spreadsheet and save it again."
            )
        yield [cell or "" for cell in cells]


def _sheets(stream: IO[bytes]) -> dict[str, Sheet]:
    from openpyxl import load_workbook

    sheets: dict[str, Sheet] = {}
    for sheet in load_workbook(stream, read_only=True).worksheets:
        if sheet.sheet_state == "visible":
            sheets[sheet.title] = rows = [[_text(cell) for cell in row] for row in _rows(sheet)]
            if any(None in row for row in rows):
                # The results of formulas are in a second view of the file.
                results = load_workbook(stream, read_only=True, data_only=True)[sheet.title]
                for row, cells in zip(rows, _rows(results), strict=True):
                    for place, cell in enumerate(cells):
                        if row[place] is None and (cell.value, cell.data_type) != (None, "n"):
                            row[place] = _text(cell)
    return sheets


def _rows(sheet: Any) -> Any:
    # Some programs state a sheet's size wrongly, and the rest of it would be lost.
    sheet.reset_dimensions()
    return sheet.iter_rows()


def _text(cell: Any) -> str | None:
    if cell.data_type == "f":
        return None
    text = "" if cell.value is None else str(cell.value)
    # As text, 1.234 could be a thousand and more. As a number it cannot.
    is_doubtful = isinstance(cell.value, float) and text[-4:-3] == "." and "e" not in text
    return f"{text}0" if is_doubtful else text
