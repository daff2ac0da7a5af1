"""Files that went through a spreadsheet or a Windows editor mean what the clean ones mean."""

import csv
import gzip
import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_boards import (
    REFERENCES,
    SCENARIOS,
    exclusions,
    make_board,
    references_table,
    scenarios_table,
)

from engine_bridge import BoardError, read_board

HEADER = "model,scenario_id,variable,prediction\n"


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def new_header(text):
    header, rest = text.split("\n", 1)
    return f"{header.replace('_', ' ').title().replace(',', ' , ')}\n{rest}"


EDITS = {
    "byte order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "title": lambda text: 'Board, "final" (2026)\n,,\n\n' + text,
    "separator hint": lambda text: "sep=,\n" + text,
    "empty rows": lambda text: each_line(text, lambda line: line + "\n,,\n  "),
    "header case and spaces": new_header,
    "padded rows": lambda text: each_line(text, lambda line: line + ",,"),
    "index column": lambda text: each_line(text, lambda line: "," + line),
    "header repeated": lambda text: text + text.splitlines()[0],
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return read_board(make_board(tmp_path_factory.mktemp("clean"))).identity


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_edited_tables(tmp_path, clean, edit):
    """Each way of saving a table gives the clean board and the clean predictions."""
    files = {
        "scenarios.csv": edit(scenarios_table(SCENARIOS)),
        "reference_outputs.csv": edit(references_table()),
        "predictions.csv": edit(HEADER + "m,b_family,snap,12.5\n"),
    }
    board = read_board(make_board(tmp_path, files))
    assert board.identity == clean
    assert board.predictions("m") == {"b_family": {"snap": 12.5}}


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("mark", ".,")
def test_separators_and_decimal_marks(tmp_path, clean, delimiter, quoting, mark):
    """Any separator goes with either decimal mark, other letter case, and TRUE and FALSE."""
    words = {"0": "FALSE", "1": "True"}
    rows = [
        [name.upper(), f" {key.title()} ", words.get(value, value.replace(".", mark))]
        for name, key, value in REFERENCES
    ]
    files = {
        "scenarios.csv": scenarios_table(SCENARIOS, delimiter=delimiter, quoting=quoting),
        "reference_outputs.csv": references_table(rows, delimiter=delimiter, quoting=quoting),
    }
    assert read_board(make_board(tmp_path, files)).identity == clean


def read_pair(folder, first, second, delimiter):
    rows = [["a_single", "snap", first], ["b_family", "snap", second]]
    files = {"reference_outputs.csv": references_table(rows, delimiter=delimiter)}
    return [each.references["snap"] for each in read_board(make_board(folder, files)).households]


@pytest.mark.parametrize(
    ("first", "second", "delimiter", "expected"),
    [
        ("1,234.50", "0", ",", 1234.5),
        ("1.234,50", "0", ";", 1234.5),
        ("1,234", "0.5", ",", 1234),
        ("1,234", "0,5", ";", 1.234),
        ("1.234", "0,5", ";", 1234),
        ("1.234", "0.5", ";", 1.234),
        ("1.234", "0", ",", 1.234),
        ("0,125", "0", ";", 0.125),
        ("1,234,567", "0", ",", 1234567),
        ("1\u202f234,5", "0", ";", 1234.5),
        ("1'234.5", "0", ";", 1234.5),
        ("$1,200.50", "0", ",", 1200.5),
        ("-$5", "0", ",", -5),
        ("($5.25)", "0", ",", -5.25),
        ("\u22125", "0", ",", -5),
        ("1.5E+03", "0", ",", 1500),
        ("1,5e-1", "0", ";", 0.15),
    ],
)
def test_numbers(tmp_path, first, second, delimiter, expected):
    """A number is read by the decimal mark that its column shows."""
    assert read_pair(tmp_path, first, second, delimiter)[0] == expected


@pytest.mark.parametrize(
    ("first", "second", "delimiter", "message"),
    [
        ("1,234", "0", ",", "row 2: '1,234' is ambiguous, 1234 or 1.234"),
        ("1.234", "0", ";", "row 2: '1.234' is ambiguous"),
        ("12,5", "0.5", ";", "row 2: '12,5' .* decimal comma, but '0.5' in row 3"),
        ("290.645.361.328.125", "0", ";", "row 2: .* dropped its decimal point"),
        ("", "0", ",", "row 2: the number is missing"),
        *[
            (text, "0", ",", "row 2: .* is not a number")
            for text in ("1,23,4", "12%", "nan", "1e999", "TRUE", "1_000", "5-", "(5", "--5", "1 2")
        ],
    ],
)
def test_numbers_that_are_refused(tmp_path, first, second, delimiter, message):
    """A number with two readings, or none, is refused with its row."""
    with pytest.raises(BoardError, match=f"reference_outputs.csv, {message}"):
        read_pair(tmp_path, first, second, delimiter)


@given(
    amounts=st.tuples(*[st.integers(-(10**10), 10**10)] * 2),
    places=st.integers(0, 3),
    grouped=st.booleans(),
    continental=st.booleans(),
)
def test_no_locale_gives_a_wrong_number(tmp_path_factory, amounts, places, grouped, continental):
    """However a locale formats a column, it is read exactly or refused as ambiguous."""
    values = [amount / 10**places for amount in amounts]
    cells = [f"{value:{',' * grouped}.{places}f}" for value in values]
    if continental:
        cells = [cell.translate(str.maketrans(".,", ",.")) for cell in cells]
    folder = tmp_path_factory.getbasetemp() / "locale"
    try:
        assert read_pair(folder, *cells, ";" if continental else ",") == values
    except BoardError as error:
        assert "ambiguous" in str(error) or (set(values) <= {0, 1} and "in doubt" in str(error))


@pytest.mark.parametrize("row", ["a_single,snap,1,234.5,", "a_single,snap,2906,45,"])
def test_unquoted_comma(tmp_path, row):
    """A number split by its own comma is refused, though it only displaces an empty cell."""
    text = f"scenario_id,variable,value,impact_weight\n{row}\nb_family,snap,0,\n"
    with pytest.raises(BoardError, match="row 2: 5 cells under a header of 4"):
        read_board(make_board(tmp_path, {"reference_outputs.csv": text}))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_from_windows(tmp_path, encoding):
    """JSON with a byte order mark and CRLF is read."""
    text = json.dumps(exclusions(("b_family", "snap", "défaut")), indent=2, ensure_ascii=False)
    files = {"reference_exclusions.json": text.replace("\n", "\r\n").encode(encoding)}
    board = read_board(make_board(tmp_path, files))
    assert board.household("b_family").excluded == {"snap": "défaut"}


def test_predictions(tmp_path):
    """Packed predictions are read by model, with long cells, blanks and TRUE."""
    reply = "words, " * 40_000
    text = (
        "model,scenario_id,variable,prediction,raw_response\n"
        f'Sol,b_family,snap,,"{reply}\nmore"\n'
        "sol,b_family,child1_early_head_start_eligible,TRUE,\n"
        "sol,a_single,head_medicaid_eligible,0.5,\n"
        "opus,a_single,payroll_tax,NaN,\n"
    )
    board = read_board(make_board(tmp_path, {"predictions.csv.gz": gzip.compress(text.encode())}))
    assert board.prediction_models == ("Sol", "opus")
    assert board.predictions("sol") == {
        "a_single": {"head_medicaid_eligible": 0.5},
        "b_family": {"snap": None, "child1_early_head_start_eligible": 1.0},
    }
    assert board.predictions("opus") == {"a_single": {"payroll_tax": None}}
    assert board.predictions("argon") == {}


def test_predictions_of_a_larger_board(tmp_path):
    """Rows for other households pass where they cannot be a misspelling of a missing row."""
    rows = [f"m,{name},{key},1\n" for name, key, _ in [*REFERENCES, ["c_other", "snap", ""]]]
    board = read_board(make_board(tmp_path, {"predictions.csv": HEADER + "".join(rows)}))
    assert sorted(board.predictions("m")) == ["a_single", "b_family"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("m,b_family,snap,1\nM,b_family,SNAP,1\n", r"row 3: duplicate prediction .*row 2"),
        ("m,b_famly,snap,1\n", "row 2: the board does not ask 'snap' of 'b_famly'"),
        ("m,b_family,snpa,1\n", "row 2: the board does not ask 'snpa'"),
        ("m,b_family,snap,about 5\n", "row 2: 'about 5' is not a number"),
        (",b_family,snap,5\n", "row 2: model is empty"),
    ],
)
def test_wrong_predictions(tmp_path, rows, message):
    """A prediction that would be lost or counted twice is refused with its row."""
    board = read_board(make_board(tmp_path, {"predictions.csv": HEADER + rows}))
    with pytest.raises(BoardError, match=f"predictions.csv, {message}"):
        board.predictions("m")


def test_two_prediction_files(tmp_path):
    """A packed and an unpacked file may both be there only if they agree."""
    text = HEADER + "m,b_family,snap,1\n"
    files = {"predictions.csv": text, "predictions.csv.gz": gzip.compress(text.encode())}
    assert read_board(make_board(tmp_path, files)).predictions("m") == {"b_family": {"snap": 1}}
    files["predictions.csv"] = text.replace(",1", ",2")
    with pytest.raises(BoardError, match="different answers"):
        read_board(make_board(tmp_path, files)).predictions("m")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("Inf", "inf"), (" inf ", "inf"), ("-INF", "-inf"), (math.inf, "inf"), (-math.inf, "-inf")],
)
def test_infinity_in_any_spelling(tmp_path, typed, meant):
    span = "2026-01-01.2026-12-31"
    board = read_board(make_board(tmp_path, {"conventions.json": {"gov.x": {span: typed}}}))
    assert board.conventions["gov.x"][span] == meant


def test_a_trailing_separator_after_an_explanation_that_starts_with_a_figure(tmp_path):
    """Words after the figure show that it is not the rest of a split number."""
    text = "model,scenario_id,variable,prediction,explanation\nm,b_family,snap,12,30% of income,\n"
    board = read_board(make_board(tmp_path, {"predictions.csv": text}))
    assert board.predictions("m") == {"b_family": {"snap": 12}}
