import json

import pytest

from diagnose import RecordError, read_record

MINIMAL = {"scenario_id": "h1", "status": "complete", "predictions": {"snap": 12}}


def test_only_policybenchs_first_records_are_taken_for_argons():
    """They name neither model nor arm, and are told from a library user's by their layout."""
    theirs = MINIMAL | {"tool_turns": 1}
    record = read_record(theirs)
    assert (record.label, record.model_assumed) == ("gemini-4-argon+pe-tool", True)
    for ours in (MINIMAL, theirs | {"failed_requests": []}, theirs | {"format": 1}):
        assert read_record(ours).model == "unknown model"
    assert read_record(theirs, model="mine").model == "mine"


@pytest.mark.parametrize(
    ("arm", "label"), [("none", "m"), ("pe", "m+pe-tool"), ("pe-hints", "m+pe-hints")]
)
def test_the_label_names_model_and_arm(arm, label):
    """Only the arm without tools bears the bare name of the model."""
    assert read_record(MINIMAL | {"model": "m", "arm": arm}).label == label


@pytest.mark.parametrize(
    ("status", "stands"),
    [
        *[(s, True) for s in ("complete", "incomplete", "turn_limit")],
        *[(s, True) for s in ("truncated", "refused", "context_overflow")],
        *[(s, False) for s in ("provider_error", "budget_stop", "harness_error")],
    ],
)
def test_only_the_models_own_outcomes_stand(status, stands):
    """A failure of the provider, the budget or the harness waits for another start."""
    assert read_record(MINIMAL | {"status": status}).stands is stands


def test_calls_keep_their_order_and_turn():
    """A discarded reply has no calls, a submission has no result, and object arguments are JSON."""
    failed = {"name": "calculate_household", "arguments": "{", "result": {"error": "validation"}}
    worked = {"name": "calculate_household", "arguments": {"a": 1}, "result": {"results": {}}}
    turns = [
        {"index": 0, "truncated_and_retried": True},
        {"index": 0, "calls": [failed]},
        {"index": 1, "content": None, "calls": [worked, {"name": "submit_outputs"}]},
    ]
    record = read_record(MINIMAL | {"turns": turns})
    assert [(call.turn, call.arguments, call.successful) for call in record.calls] == [
        (0, "{", False),
        (1, '{"a": 1}', True),
        (1, "", False),
    ]
    assert len(record.calculations) == 2


def test_missing_answers_are_none():
    """Null predictions, a null value and NaN all mean that there is no answer."""
    assert read_record(MINIMAL | {"status": "refused", "predictions": None}).predictions == {}
    record = read_record(MINIMAL | {"predictions": {"a": None, "b": float("nan"), "c": 0}})
    assert record.predictions == {"a": None, "b": None, "c": 0.0}


def test_an_unknown_cost_is_not_zero():
    """A model with no price must not look free."""
    assert read_record(MINIMAL | {"totals": {"cost_usd": None}}).totals.cost_usd is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_by_a_windows_editor_reads_the_same(tmp_path, encoding):
    """A byte order mark and CRLF change nothing."""
    path = tmp_path / "h1.json"
    path.write_text(json.dumps(MINIMAL, indent=1), encoding=encoding, newline="\r\n")
    assert read_record(path) == read_record(MINIMAL)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(MINIMAL)[:-9], "line 1"),
        ("", "line 1"),
        ("[]", "not a JSON object"),
        ("[" * 100_000, "recursion"),
        ('{"status": "complete", "predictions": {}}', r"missing @ \$.scenario_id"),
        ('{"scenario_id": "h1", "status": "complete"}', "holds no predictions"),
        (json.dumps(MINIMAL | {"status": "done"}), "'done' is not a status"),
        (json.dumps(MINIMAL | {"predictions": {"snap": "12"}}), "expected a number.*snap"),
        (json.dumps(MINIMAL | {"predictions": {"snap": True}}), "expected a number"),
        (json.dumps(MINIMAL | {"predictions": {"snap": 10**400}}), "too large"),
        (json.dumps(MINIMAL | {"predictions": [1]}), "predictions"),
        (json.dumps(MINIMAL | {"simulated": "false"}), "true or false"),
        (json.dumps(MINIMAL | {"turns": [{"calls": [7]}]}), r"turns\[0\].calls\[0\]"),
        (json.dumps(MINIMAL | {"turns": 3}), "turns"),
        (json.dumps(MINIMAL | {"format": "1"}), "not a whole number"),
        (json.dumps(MINIMAL | {"format": 2}), "has format 2.*Upgrade"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_damaged_or_newer_record_is_named_with_its_cause(tmp_path, content, cause):
    """Nothing is coerced or guessed."""
    path = tmp_path / "h1.json"
    path.write_text(content)
    with pytest.raises(RecordError, match=rf"h1\.json.*{cause}"):
        read_record(path)


def test_policybenchs_own_layout_is_read(shared):
    """Its records carry no format number or arm, and count tokens in floats."""
    record = read_record(shared / "cases/misses/gpt-6-sol/households/scenario_018.json")
    assert (record.label, record.totals.prompt_tokens) == ("gpt-6-sol+pe-tool", 4000)
    assert [call.successful for call in record.calculations] == [True]
    assert record.predictions["payroll_tax"] == 5202.38
