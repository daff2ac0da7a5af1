"""A predictions file reads the same in `diagnose` as on a board. Neither may import the other."""

import csv

import pytest
from made_runs import make_board, make_record, make_run

from diagnose import RunError, read_predictions, score_run
from engine_bridge import BoardError, read_board

REFUSED = "refused"
AMOUNTS = {
    **dict.fromkeys(["1200.5", "$1,200.50", "1,200.50 $", "+1200.5", "1.2005e3"], 1200.5),
    **dict.fromkeys(["1.200,5", "1 200,5", "1\u00a0200,5", "1\u202f200.5", " 1200,50 "], 1200.5),
    **dict.fromkeys(["1'200.5", "1\u2019200.5", "$ 1200.5", "+$1200.5"], 1200.5),
    **dict.fromkeys(["-5", "\u22125", "-$5", "$-5", "(5)", "($5)", "$(5)", "(5 $)", "-5$"], -5),
    ".5": 0.5,
    "5.": 5,
    "0,125": 0.125,
    "1,234,567": 1234567,
    "1.234.567": 1234567,
    "-0": 0,
    **dict.fromkeys(["", "NaN", "n/a", "#N/A", "<NA>", "null", "inf"], None),
    **dict.fromkeys(
        ["1$2", "$$5", "$5$", "$-$5", "$+5", "--5", "(-5)", "-(5)", "(5", "5)"], REFUSED
    ),
    **dict.fromkeys(["1,2,3", "12,34.5", "1,234 567", "1 2", "1_000", "5%", "5-", "€5"], REFUSED),
    **dict.fromkeys(["1e999", "0x10", "\u0665", "$", "-", ".", "yes", "true", "1,200"], REFUSED),
}
YES_OR_NO = {"1": 1, "0.0": 0, "TRUE": 1, "false": 0, "Yes": 1, "no": 0, "y": REFUSED}
COLUMNS = [
    (",", ["1,200", "3.5"], [1200, 3.5]),
    (";", ["1,200", "3,5"], [1.2, 3.5]),
    (";", ["1.200", "3,5"], [1200, 3.5]),
    (",", ["1.200", "3"], [1.2, 3]),
    (";", ["1.200", "3"], REFUSED),
    (",", ["1.5", "3,5"], REFUSED),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return make_board(tmp_path_factory.mktemp("numbers") / "board")


def write(folder, rows, separator=","):
    with (folder / "predictions.csv").open("w", encoding="utf-8", newline="") as file:
        header = ("model", "scenario_id", "variable", "prediction", "error")
        csv.writer(file, delimiter=separator).writerows([header, *rows])
    return read_board(folder)


def read_by_both(folder, cells, *, binary=False, separator=","):
    household = read_board(folder).households[0]
    keys = [output.key for output in household.outputs if output.binary == binary][: len(cells)]
    rows = [("m", household.id, key, cell, "") for key, cell in zip(keys, cells, strict=True)]
    board = write(folder, rows, separator)
    for reader in (
        lambda: board.predictions("m"),
        lambda: read_predictions(board.predictions_file, board)[0].answers,
    ):
        try:
            yield [reader()[household.id][key] for key in keys]
        except (BoardError, RunError):
            yield REFUSED


@pytest.mark.parametrize(
    ("cell", "value", "binary"),
    [(*case, False) for case in AMOUNTS.items()] + [(*case, True) for case in YES_OR_NO.items()],
)
def test_a_cell_is_one_number_to_both_or_refused_by_both(folder, cell, value, binary):
    expected = REFUSED if value == REFUSED else [value]
    assert list(read_by_both(folder, [cell], binary=binary)) == [expected, expected]


@pytest.mark.parametrize(("separator", "cells", "values"), COLUMNS)
def test_a_columns_decimal_mark_comes_from_its_plain_cells(folder, separator, cells, values):
    assert list(read_by_both(folder, cells, separator=separator)) == [values, values]


def test_a_frozen_answer_lost_to_a_timeout_is_no_miss_of_the_baseline(folder, tmp_path):
    record = make_record("h1")
    first, second, *rest = record["predictions"].items()
    rows = [(first[0], "", "Timeout"), (second[0], "", "refused"), *((*each, "") for each in rest)]
    board = write(folder, [(record["model"], "h1", *row) for row in rows])
    scored = score_run(make_run(tmp_path / "run", [record], board=folder), board)
    assert scored.baseline_row("h1", first[0]) is None
    assert scored.baseline_row("h1", second[0]).credit == 0
