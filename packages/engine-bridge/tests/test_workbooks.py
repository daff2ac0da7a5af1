import zipfile

import pytest
from openpyxl import Workbook

from engine_bridge import BoardError
from engine_bridge._board.storage import workbooks
from engine_bridge._board.storage.numbers import read_numbers
from engine_bridge._board.storage.tables import read_rows

COLUMNS = ("name", "value")


def save(path, **sheets):
    book = Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_the_sheet_with_the_columns_is_read_under_its_own_row_numbers(tmp_path):
    rows = [
        ["A title\nof two lines"],
        [],
        ["Name", "Value"],
        ['a, "b"', 1.234],
        [],
        ["c", "$1,200"],
    ]
    found = list(read_rows(save(tmp_path / "t.xlsx", notes=[["Read me"]], data=rows), COLUMNS))
    assert [(row.number, row.cells[0]) for row in found] == [(4, 'a, "b"'), (6, "c")]
    assert read_numbers(found, [False, False]) == [1.234, 1200]


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [
        ({"a": [COLUMNS, ["x", "=1+1"]]}, "row 2: a formula has no stored result"),
        ({"a": [COLUMNS], "b": [COLUMNS]}, "'a' and 'b' both have"),
        ({"a": [["name"]]}, "no header row has the column value"),
        ({"a": [COLUMNS, ["x", 1, 2]]}, "give every column a heading"),
    ],
)
def test_a_workbook_in_doubt_is_refused(tmp_path, sheets, cause):
    with pytest.raises(BoardError, match=cause):
        list(read_rows(save(tmp_path / "t.xlsx", **sheets), COLUMNS))


def test_a_formula_gives_its_stored_result(tmp_path):
    with (
        zipfile.ZipFile(save(tmp_path / "a.xlsx", a=[COLUMNS, ["x", "=1+1"]])) as source,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as target,
    ):
        for name in source.namelist():
            part = source.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            target.writestr(name, part.replace(b"<v></v>", b"<v>2</v>"))
    assert [row.cells for row in read_rows(tmp_path / "b.xlsx", COLUMNS)] == [("x", "2")]


def test_one_too_large_or_damaged_is_refused(tmp_path, monkeypatch):
    (tmp_path / "text.xlsx").write_text("name,value\n")
    with pytest.raises(BoardError, match="cannot be read as an xlsx workbook"):
        list(read_rows(tmp_path / "text.xlsx", COLUMNS))
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_MEGABYTES", 0.001)
    with pytest.raises(BoardError, match="larger than the limit"):
        list(read_rows(save(tmp_path / "t.xlsx", a=[COLUMNS]), COLUMNS))
