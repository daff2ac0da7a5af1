import gzip

import pytest
from toy_runs import board

from diagnose import RunError, read_predictions, score_run

HEADER = "model,scenario_id,variable,prediction,explanation\n"
CLEAN = HEADER + 'a,h00,tax,1200.5,"So, then"\na,h00,covered,1,\na,h01,tax,,\nb,h00,tax,100,\n'


def read(tmp_path, text, **options):
    path = tmp_path / "predictions.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_predictions(path, board(2), **options)


def test_each_model_is_a_run_over_what_it_was_asked(tmp_path):
    """An empty answer is the model's own, and is not absent."""
    a, b = read(tmp_path, CLEAN)
    assert [(r.predictions, r.explanations, r.absent) for r in a.records] == [
        ({"tax": 1200.5, "covered": 1}, {"tax": "So, then"}, ()),
        ({"tax": None}, {}, ("covered",)),
    ]
    summary = score_run(b, board(2)).summary
    assert (summary.of_run.weighted_exact, summary.absent_rows) == (1, 3)
    assert summary.coverage == "1 of 2 households, 1 of their 2 outputs"
    strict = score_run(b, board(2), absent_as_miss=True).summary
    assert strict.of_run.weighted_exact == summary.of_run.weighted_exact_absent_as_miss == 0.375
    assert strict.misses_by_outcome == {"wrong_answer": 0, "absent": 3}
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
        (CLEAN + "b,h01,tax,1$2,\n", r"row 6: '1\$2' is not a number"),
        (CLEAN.replace("explanation", "used_tool"), "row 2: used_tool is 'so, then'"),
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


@pytest.mark.parametrize(
    ("error", "status"),
    [
        ("RequestWallTimeoutError: Provider request timed out", None),
        ("AuthenticationError: Missing API key", None),
        ("OPENAI_API_KEY is not set", None),
        ("APIConnectionError: Connection refused", None),
        ("RateLimitError: slow down; Missing predictions after repair: tax", None),
        ("something new", None),
        ("budget_stop", None),
        ("", "incomplete"),
        ("NaN", "incomplete"),
        ("Missing predictions after repair: tax, connection_fee", "incomplete"),
        ("JSONDecodeError: Expecting value: line 1 column 503", "incomplete"),
        ("could not parse the reply", "incomplete"),
        ("The model refused", "refused"),
        ("ContentPolicyViolationError: blocked", "refused"),
        ("turn_limit", "turn_limit"),
    ],
)
def test_a_blank_row_is_a_miss_only_if_it_was_the_models_doing(tmp_path, error, status):
    header = HEADER.replace("explanation", "error")
    rows = f'a,h00,tax,,"{error}"\na,h00,covered,1,"{error}"\na,h01,tax,,"{error}"\n'
    (run,) = read(tmp_path, header + rows)
    assert run.records[1].status == (status or "provider_error")
    assert score_run(run, board(2)).score.households == (
        {"h00": 0.25, "h01": 0} if status else {"h00": 1}
    )


def test_rows_that_used_a_tool_are_not_of_the_arm_without_one(tmp_path):
    header = HEADER.replace("explanation", "used_tool")
    rows = "a,h00,tax,1,True\na,h01,tax,1,False\nb,h00,tax,1,TRUE\nb,h00,tax,2,\n"
    assert [
        (run.label, run.arm_words, len(run.records)) for run in read(tmp_path, header + rows)
    ] == [
        ("a+tool", "with a tool", 2),
        ("b", "without tools", 1),
        ("b+tool", "with a tool", 1),
    ]


def test_a_households_cost_is_the_sum_over_its_rows(tmp_path):
    header = HEADER.replace("explanation", "total_cost_usd")
    a, b = read(tmp_path, header + "a,h00,tax,1,0.25\na,h00,covered,1,$0.5\nb,h00,tax,1,\n")
    assert [score_run(run, board(2)).summary.spent_usd for run in (a, b)] == [0.75, None]


def test_two_forms_of_one_name_are_one_model_in_any_order(tmp_path):
    rows = ["mod\u00e8le,h00,tax,1,\n", "Mode\u0300le,h01,tax,1,\n"]
    (one,), (other,) = (read(tmp_path, HEADER + "".join(each)) for each in (rows, rows[::-1]))
    assert one.records == other.records
    assert len(one.records) == 2
