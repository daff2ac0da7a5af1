import gzip

import pytest
from toy_runs import board

from diagnose import RunError, compare_runs, read_predictions, score_run

HEADER = "model,scenario_id,variable,prediction,explanation\n"
CLEAN = HEADER + 'a,h00,tax,1200.5,"So, then"\na,h00,covered,1,\na,h01,tax,,\nb,h00,tax,100,\n'


def read(tmp_path, text, **options):
    path = tmp_path / "predictions.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_predictions(path, board(2), **options)


def test_each_model_is_a_run_in_which_an_absent_row_is_a_miss(tmp_path):
    """An empty answer is the model's own, and is not absent."""
    a, b = read(tmp_path, CLEAN)
    assert [(r.predictions, r.explanations, r.absent) for r in a.records] == [
        ({"tax": 1200.5, "covered": 1}, {"tax": "So, then"}, ()),
        ({"tax": None}, {}, ("covered",)),
    ]
    summary = score_run(b, board(2)).summary
    assert (summary.summary[0].weighted_exact, summary.absent_rows) == (0.375, 3)
    assert [each.label for each in compare_runs([a, b], board(2)).entrants] == ["b", "a"]
    assert [run.model for run in read(tmp_path, CLEAN, models=["B"])] == ["b"]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Results, May\n\n" + CLEAN.replace("b,", ",,,,\n" + HEADER + "b,"),
        CLEAN.replace(",", ";").replace("So;", "So,").replace("1200.5", "1.200,5"),
        CLEAN.replace("scenario_id", "Scenario ID").replace("h00,tax", " H00 , TAX"),
        CLEAN.replace("1200.5", '"$1,200.50"').replace("covered,1", "covered,TRUE"),
        CLEAN.replace("h01,tax,,", "h01,tax,NaN,"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, saved):
    clean = [run.records for run in read(tmp_path, CLEAN)]
    assert [run.records for run in read(tmp_path, saved)] == clean


def test_a_packed_file_reads_the_same_unless_it_is_cut_short(tmp_path):
    path, packed = tmp_path / "p.csv.gz", gzip.compress(CLEAN.encode())
    path.write_bytes(packed)
    assert read_predictions(path, board(2))[0].records == read(tmp_path, CLEAN)[0].records
    path.write_bytes(packed[:-12])
    with pytest.raises(RunError, match="cannot be read"):
        read_predictions(path, board(2))


def test_rows_that_the_board_does_not_ask_for_are_named(tmp_path):
    a, _ = read(tmp_path, CLEAN + "a,h01,coverd,1,\n")
    assert any("row 6 (coverd of h01)" in c for c in score_run(a, board(2)).summary.caveats)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "a,h01,covered,maybe,\n", "row 6: 'maybe' is not a number"),
        (CLEAN + "b,h01,tax,1e999,\n", "row 6: '1e999' is not a number"),
        (CLEAN + "A,h00,tax,3,\n", "row 6: a duplicate .* row 2"),
        (CLEAN + ",h01,tax,3,\n", "row 6: model is empty"),
        (CLEAN + "b,h01,tax,1,200.50,So\n", "row 6: 6 cells under a header of 5"),
        (CLEAN + "b,h01,tax,1,200.50,\n", "row 6: 6 cells under a header of 5"),
        (CLEAN + "b,h01\n", "row 6: 2 cells"),
        (CLEAN + 'b,h01,tax,3,"So\n', "row 6: broken quotation marks"),
        (CLEAN + 'b,h01,tax,"3,5",\n', "row 6: '3,5' has another decimal mark than row 2"),
        (HEADER + 'b,h01,tax,"1,200",\n', "row 2: '1,200' is ambiguous"),
        ((HEADER + "b,h01,tax,1.200,\n").replace(",", ";"), "row 2: '1.200' is ambiguous"),
        (CLEAN.replace("prediction", "value"), "has no column prediction"),
        (HEADER, "has no rows"),
        ("", "has no column"),
        (HEADER + "a,other,tax,1,\n", "another board"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_file_gets_its_row_and_cause(tmp_path, text, cause):
    with pytest.raises(RunError, match=cause):
        read(tmp_path, text)


def test_a_model_that_the_file_lacks_is_refused_with_those_it_has(tmp_path):
    with pytest.raises(RunError, match=r"no rows of c\. It has a and b"):
        read(tmp_path, CLEAN, models=["a", "c"])
