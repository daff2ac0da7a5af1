"""A board's own prompts arrive unchanged, and a rendered one shows every fact it should."""

import gzip
import json

import pytest
from made_boards import SCENARIOS, make_board, scenarios

from engine_bridge import Prompt, read_board
from engine_bridge._board.contents import with_ssi_stated
from engine_bridge._board.labels import LABELS
from engine_bridge._board.scenarios import parse_scenario

PROMPTS = {
    name: {"tool": f" Tool\r\n{name} \u2028 é \n", "json": f"JSON\t{name}\n\n"}
    for name in SCENARIOS
}
LINES = "".join(
    json.dumps({"scenario_id": name, **texts}, ensure_ascii=False) + "\r\n\r\n"
    for name, texts in PROMPTS.items()
)
DATA = {"scenarios": {name: {"prompt": texts, "state": "?"} for name, texts in PROMPTS.items()}}


@pytest.mark.parametrize(
    "files",
    [
        {"prompts.jsonl": "\ufeff" + LINES},
        {"prompts.jsonl": LINES, "data.json": "never opened"},
        {"data.json": DATA},
        {"data.json.gz": gzip.compress(json.dumps({"countries": {"us": DATA}}).encode())},
    ],
    ids=lambda files: "+".join(files),
)
def test_own_prompts(tmp_path, files):
    """Both layouts give each contract's prompt byte for byte."""
    board = read_board(make_board(tmp_path, files))
    for household in board.households:
        for contract, text in PROMPTS[household.id].items():
            assert board.prompt(household, contract) == Prompt(text, "board")


def test_data_without_prompts(tmp_path):
    """A data file that holds no prompts leaves them to be rendered."""
    board = read_board(make_board(tmp_path, {"data.json": {"scenarios": {"a_single": {}}}}))
    assert board.prompt(board.households[0], "tool").source == "rendered"


def rendered(tmp_path, contract="tool", **inputs):
    households = scenarios()
    households["b_family"]["adults"][0]["inputs"] |= inputs
    board = read_board(make_board(tmp_path, households=households))
    return board.prompt(board.household("b_family"), contract).text


def test_rendered_prompt(tmp_path):
    """It states the place, each person's and unit's facts, and only the outputs asked."""
    text = rendered(tmp_path)
    assert "State: California (CA)\nYear: 2026" in text
    assert "Person: child1\n- age: 2\n" in text
    assert "Tax unit:\n- balance owed on the first home mortgage: $90,000" in text
    assert "Benefit unit:\n- receives housing assistance: yes" in text
    assert "Household:\n- value of vehicles owned: $4,000" in text
    assert "- snap: " in text
    assert "- tanf: " not in text


def test_contracts_differ_in_how_to_answer(tmp_path):
    """Only the tool contract names the answer function."""
    assert "submit_outputs" in rendered(tmp_path, "tool")
    assert "submit_outputs" not in rendered(tmp_path, "json")
    with pytest.raises(ValueError, match="'tool' or 'json'"):
        rendered(tmp_path, "xml")


@pytest.mark.parametrize(
    ("inputs", "line"),
    [
        ({"long_term_capital_gains": -2661.7}, "net long-term capital gains: -$2,662\n"),
        ({"rental_income": -0.2}, "net rental income: $0\n"),
        ({"hours_worked_last_week": 37.5}, "per week, and hours worked last week: 37.5\n"),
        (
            {"hours_worked_last_week": 10, "weekly_hours_worked_before_lsr": 40},
            "- hours worked last week: 10\n- usual hours worked per week: 40\n",
        ),
        ({"disability_benefits": 5}, "(not Social Security"),
        ({"employer_sponsored_insurance_premiums": 5}, "paid by the employer"),
        ({"some_new_rate": 0.125}, "some new rate: 0.125\n"),
        ({"some_new_flag": False}, "some new flag: no\n"),
        ({"immigration_status": "REFUGEE"}, "immigration status: REFUGEE\n"),
    ],
)
def test_facts_are_worded(tmp_path, inputs, line):
    """Money is in whole dollars, labels give the engine's meaning, and no input is dropped."""
    assert line in rendered(tmp_path, **inputs)


def test_hidden_inputs_are_exactly_those_not_shown(tmp_path):
    """Changing a hidden input leaves the prompt alone, and changing any other changes it."""
    board = read_board(make_board(tmp_path))
    household = board.household("b_family")
    original = board.prompt(household, "tool")
    unseen = set()
    for unit in (unit for units in household.situation.values() for unit in units.values()):
        for name in set(unit) - {"members", "state_code"}:
            value = unit[name]["2026"]
            unit[name]["2026"] = not value if isinstance(value, bool) else value + 1
            if board.prompt(household, "tool") == original:
                unseen.add(name)
            unit[name]["2026"] = value
    assert unseen == household.hidden_inputs
    assert {"is_tax_unit_spouse", "would_file_taxes_voluntarily", "takes_up_eitc"} <= unseen


def test_every_input_of_the_real_board_has_a_label(shared):
    """No fact of PolicyBench's board is shown under a bare variable name."""
    for household in read_board(shared / "board").households:
        for unit in (unit for units in household.situation.values() for unit in units.values()):
            assert set(unit) - household.hidden_inputs - set(LABELS) <= {"members", "state_code"}


def test_labels_are_distinct():
    """No two inputs can be mistaken for each other by their label."""
    assert len(set(LABELS.values())) == len(LABELS)


def test_a_disability_that_meets_ssi_is_not_also_said_not_to(tmp_path):
    """Only on a new board: a stored one keeps its prompts."""
    households = scenarios()
    family = households["b_family"]
    family["adults"][0]["inputs"] |= {"is_disabled": True, "meets_ssi_disability_criteria": True}
    stored = read_board(make_board(tmp_path / "stored", households=households))
    family["statements"] = with_ssi_stated(parse_scenario(family, "here")).statements
    new = read_board(make_board(tmp_path / "new", households=households))
    before, after = (each.prompt(each.household("b_family"), "tool").text for each in (stored, new))
    assert "alone does not meet" in before
    assert "alone does not meet" not in after
    assert "- has a disability: yes" in after
