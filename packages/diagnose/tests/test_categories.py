import json

import pytest
from toy_world import FAILED, Output, alone, call, household, record

from diagnose import RecordError, classify_miss

HOME = household(alone(age=40), {"tax": 100.0, "snap": 0.0})
ENTERED = alone(age=41)


def classified(answer, *calls, **fields):
    return classify_miss(record({"tax": answer}, *calls, **fields), HOME, "tax")


@pytest.mark.parametrize(
    ("answer", "calls", "category"),
    [
        (None, [call(ENTERED, {"tax": 100})], "no_answer"),
        (None, [], "no_answer"),
        (50, [], "tool_error_or_cap"),
        (50, [FAILED, FAILED], "tool_error_or_cap"),
        (50, [call(ENTERED, {"other_tax": 50})], "wrong_variable_or_period"),
        (50, [call(ENTERED, {"tax": 50}, period="2025")], "wrong_variable_or_period"),
        (50, [call(ENTERED, {"tax": 50}, period="2026-01")], "wrong_variable_or_period"),
        (50, [call(ENTERED, {"tax": 100})], "answer_differs_from_tool"),
        (50, [call(ENTERED, {"tax": 51.01})], "answer_differs_from_tool"),
        (50, [call(ENTERED, {"tax": 50}), call(ENTERED, {"tax": 70})], "answer_differs_from_tool"),
        (50, [call(ENTERED, {"tax": 51})], "wrong_input_mapping"),
        (50, [call(ENTERED, {"tax": 50}), call(ENTERED, {"snap": 0})], "wrong_input_mapping"),
    ],
)
def test_categories(answer, calls, category):
    """The first rule that fits decides, on the last call that computed the output for the year."""
    assert classified(answer, *calls).category == category


def test_a_hit_is_no_miss():
    """An answer within $1 has no category."""
    assert classified(101) is None


def test_a_variable_that_failed_was_not_computed():
    """An error in place of one variable's values does not count as computing it."""
    partial = call(ENTERED, {"snap": 0})
    partial["result"]["results"]["tax"] = {"error": "no formula"}
    assert classified(50, partial).category == "wrong_variable_or_period"


def test_a_run_without_the_tool_has_no_tool_errors():
    """In arm none a miss is not blamed on calculations that were never on offer."""
    assert classified(50, arm="none").category == "answered_without_tool"


def test_the_evidence_counts_failed_calls():
    """The index of the evidence is its place among all of the record's calculations."""
    miss = classified(50, FAILED, call(ENTERED, {"tax": 50}))
    assert (miss.calls.answering_call, miss.calls.tool_value) == (1, 50)
    assert miss.calls.situation["people"] == {"head": {"age": {"2026": 41}}}


def test_an_equivalent_variable_computes_the_output():
    """Any of an output's variables counts."""
    home = household(alone(), {"tax": 100.0}, outputs=[Output("tax", ("tax", "same_tax"))])
    found = classify_miss(record({"tax": 50}, call(ENTERED, {"same_tax": 50})), home, "tax")
    assert found.category == "wrong_input_mapping"


@pytest.mark.parametrize(
    ("answer", "results", "period", "instead"),
    [
        (60, {"snap": 5, "tax_after_credits": 60.4}, "2026", "tax_after_credits"),
        (60, {"tax": 60}, "2025", "tax for 2025"),
        (60, {"tax": 5}, "2026-01", "tax for 2026-01 times twelve"),
        (60, {"tax_a": 45, "tax_b": 15, "snap": 7}, "2026", "tax_a + tax_b"),
        (60, {"paid": {"a": 45, "b": 15}}, "2026", "paid"),
        (60, {"tax_a": 45, "tax_b": 15.8}, "2026", None),
        (0, {"snap": 0}, "2026", None),
        (1, {"is_blind": {"a": True}}, "2026", None),
    ],
)
def test_what_was_read_instead(answer, results, period, instead):
    """The source of an answer is named where one fits, and not made up from zeros or flags."""
    assert classified(answer, call(ENTERED, results, period=period)).calls.read_instead == instead


ELIGIBLE = [Output(f"{who}_eligible", ("eligible",), True, who) for who in ("child1", "child2")]


def children(*ages):
    true = {"people": {f"child{number}": {"age": age} for number, age in enumerate(ages, 1)}}
    return household(true, {"child1_eligible": 1.0, "child2_eligible": 1.0}, outputs=ELIGIBLE)


def test_a_person_is_read_by_facts():
    """A person's value comes from whoever has their facts, whatever the name or position."""
    entered = {"people": {"child1": {"age": 3}, "child2": {"age": 9}}}
    results = {"eligible": {"child1": True, "child2": False}}
    run = record({"child1_eligible": 0}, call(entered, results))
    miss = classify_miss(run, children(9, 3), "child1_eligible")
    assert (miss.category, miss.calls.tool_value) == ("wrong_input_mapping", 0)


@pytest.mark.parametrize("wrong", ["a", "b"])
def test_twins_are_told_apart_by_the_answers(wrong):
    """A model that copied each twin's value is not said to have ignored the tool."""
    entered = {"people": {"a": {"age": 5}, "b": {"age": 5}}}
    results = {"eligible": {name: name != wrong for name in "ab"}}
    run = record({"child1_eligible": 1, "child2_eligible": 0}, call(entered, results))
    assert classify_miss(run, children(5, 5), "child2_eligible").category == "wrong_input_mapping"


def test_a_missing_person_is_the_situations_fault():
    """An output about someone who was left out goes on to attribution."""
    run = record({"child2_eligible": 0}, call(alone(age=9), {"eligible": {"head": True}}))
    assert classify_miss(run, children(9, 3), "child2_eligible").category == "wrong_input_mapping"


@pytest.mark.parametrize(
    "damage",
    [
        {"arguments": "{"},
        {"arguments": "[]"},
        {"arguments": json.dumps({"situation": {"people": ["head"]}})},
        {"arguments": json.dumps({"situation": {}})},
        {"result": {"results": {"tax": 5}}},
        {"result": {"results": {"tax": {"values": [5]}}}},
        {"result": {"results": {"tax": {"values": {"unit": float("nan")}}}}},
    ],
)
def test_an_impossible_call_is_a_damaged_record(damage):
    """A successful call that no calculator could have made gets an error that names the record."""
    with pytest.raises(RecordError, match="s1 is damaged: calculation 1"):
        classified(50, call(ENTERED, {"tax": 50}) | damage)


def test_a_miss_is_judged_by_its_own_part_alone():
    """The model saw neither the result nor the ending of another conversation."""
    parts = [
        {"variables": ["snap"], "status": "refused", "turns": 1},
        {"variables": ["tax"], "status": "incomplete", "turns": 1},
    ]
    right, wrong = call(ENTERED, {"tax": 100}), call(ENTERED, {"tax": 50})
    assert classified(50, right, FAILED, parts=parts).category == "tool_error_or_cap"
    assert classified(50, right, wrong, parts=parts).calls.answering_call == 1
    assert classified(None, right, wrong, parts=parts, status="refused").detail == "incomplete"
