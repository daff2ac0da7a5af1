"""Misses on a board whose law raises a rate from 10% to 20%, and an allowance from 0 to 100."""

import json
from types import SimpleNamespace

import pytest
from toy_world import Engine, alone, call, household, record

from diagnose import diagnose_record

OLD = {"rate": 0.1, "allowance": 0, "other": 0, "idle": 1}
NEW = {"rate": 0.2, "allowance": 100}
TRUE = alone(wages=1000, tips=100)
HOME = household(TRUE, {"tax": 200.0})
HOME.law, HOME.old_references = SimpleNamespace(values=NEW), {"tax": 110.0}


def tax(law, income):
    return law["rate"] * (income - law["allowance"]) + law["other"]


class UnderNewLaw(Engine):
    def __init__(self, law=OLD | NEW):
        super().__init__({"tax": lambda s, _: tax(law, s.total("wages") + s.total("tips"))})

    def what_if(self, situation, what_ifs, variables):
        laws = (
            {p["path"]: p.get("value", OLD[p["path"]]) for p in each.get("parameters", ())}
            for each in what_ifs
        )
        return [UnderNewLaw(OLD | NEW | law).evaluate([situation], variables)[0] for law in laws]


def miss_of(parameters, situation=TRUE, *, answer=None):
    got = round(tax(OLD | parameters, sum(situation["people"]["head"].values())), 2)
    made = call(situation, {"tax": got})
    made["arguments"] = json.dumps(json.loads(made["arguments"]) | {"parameters": parameters})
    tools = ["calculate_household", "find_parameters"]
    answered = record({"tax": got if answer is None else answer}, made, tools=tools)
    (miss,) = diagnose_record(answered, HOME, UnderNewLaw()).misses
    assert sum(part.fraction for part in miss.parts) == pytest.approx(1)
    return miss


@pytest.mark.parametrize(
    ("parameters", "category", "causes"),
    [
        ({}, "change_ignored", ["rate", "allowance"]),
        ({"rate": 0.2}, "change_ignored", ["allowance"]),
        ({"rate": 0.2, "idle": 100}, "wrong_parameter", ["idle"]),
        (NEW | {"other": 50}, "wrong_parameter", ["other"]),
        ({"rate": 20, "allowance": 100, "idle": 5}, "wrong_parameter_value", ["rate"]),
    ],
)
def test_a_true_household_with_wrong_settings(parameters, category, causes):
    miss = miss_of(parameters)
    assert (miss.category, miss.blame, miss.attribution) == (category, "model", None)
    assert [part.subject for part in miss.parts] == causes
    assert "it gives $200, which is right" in miss.explanation
    assert ("under the old law" in miss.explanation) == (not parameters)


@pytest.mark.parametrize("parameters", [NEW, NEW | {"idle": 7}])
def test_a_wrong_household_with_settings_that_do_no_harm(parameters):
    miss = miss_of(parameters, alone(wages=1000))
    assert miss.category == "wrong_input_mapping"
    assert miss.attribution.minimal_repairs == [["head.tips"]]


def test_both_faults_share_the_miss():
    miss = miss_of({"allowance": 100}, alone(wages=1000))
    assert [(part.subject, part.fraction) for part in miss.parts] == [("rate", 0.5), ("tips", 0.5)]
    assert "gave $90" in miss.explanation
    assert "from $180 to $200" in miss.explanation
    assert "another engine" not in miss.explanation


def test_an_answer_adjusted_by_hand_says_what_the_call_left_out():
    miss = miss_of({}, answer=150)
    assert miss.category == "answer_differs_from_tool"
    assert "left rate as it was" in miss.explanation


@pytest.mark.parametrize(("answer", "named"), [(110.5, True), (150, False)])
def test_the_old_laws_value_is_named_without_a_calculator(answer, named):
    (miss,) = diagnose_record(record({"tax": answer}, tools=[]), HOME, UnderNewLaw()).misses
    assert ([part.cause for part in miss.parts] == ["old_law"]) == named
    assert ("value under the old law" in miss.explanation) == named


def test_the_old_laws_value_keeps_what_the_calls_show():
    made = call(TRUE, {"tax": 200})
    (miss,) = diagnose_record(record({"tax": 110}, made), HOME, UnderNewLaw()).misses
    assert [part.cause for part in miss.parts] == ["old_law"]
    assert (miss.calls.tool_value, bool(miss.calls.comparison)) == (200, True)
