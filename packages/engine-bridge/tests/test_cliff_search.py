"""Cliffs on the real engine."""

import math
from collections import Counter

import pytest
from made_boards import make_board

from engine_bridge import BridgeError, EngineError, find_cliffs, read_board
from engine_bridge._board.cliffs import search


def person(name, age, **inputs):
    return {"name": name, "age": age, "employment_income": 0, "inputs": inputs}


FAMILY = {
    "state": "TX",
    "year": 2026,
    "adults": [person("head", 35, is_tax_unit_head=True, taxable_interest_income=100.6)],
    "children": [person("child1", 8)],
    "spm_unit_inputs": {"takes_up_snap_if_eligible": False},
}
RICH = FAMILY | {"adults": [person("head", 35, is_tax_unit_head=True, rental_income=900_000)]}
SEARCH = {"programs": ["chip", "medicaid"], "max_income": 60_000}


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    households = {"family": FAMILY, "rich": RICH}
    references = [[name, "snap", "0"] for name in households]
    folder = tmp_path_factory.mktemp("cliffs")
    return read_board(make_board(folder, households=households, references=references))


@pytest.fixture(scope="module")
def cliffs(board, calculator):
    return find_cliffs(board, calculator, **SEARCH)


def test_a_child_moves_from_medicaid_to_chip_and_then_to_neither(cliffs):
    """CHIP flips twice, first on the very dollar at which Medicaid ends."""
    child = [cliff for cliff in cliffs if cliff.person == "child1"]
    assert [(cliff.program, cliff.eligible_below) for cliff in child] == [
        *(("medicaid", True), ("chip", False), ("chip", True))
    ]
    assert child[0].below == child[1].below < child[2].below
    # Texas covers a child of 8 up to 138% of the 2026 poverty guideline for two, $21,640. The
    # engine rounds that up to a whole dollar a month.
    assert child[0].below == 12 * math.ceil(1.38 * 21_640 / 12) - 101


def test_a_household_that_is_never_eligible_has_no_cliff(cliffs):
    """Wages make no difference beside a large other income."""
    assert {cliff.scenario_id for cliff in cliffs} == {"family"}


def test_the_situations_either_side_give_the_verdicts(cliffs, calculator):
    """A user can replay a cliff through the calculator."""
    for cliff in cliffs:
        variable = f"is_{cliff.program}_eligible"
        sides = [cliff.situation(cliff.below), cliff.situation(cliff.above)]
        evaluations = calculator.evaluate(sides, [variable], "2026-01")
        verdicts = [each.values[variable][cliff.person] for each in evaluations]
        assert verdicts == [cliff.eligible_below, not cliff.eligible_below]


def test_the_text_states_the_household_that_was_searched(cliffs, board):
    """Cents and hidden refusals are gone from the situation as from the text, not the board."""
    cliff = cliffs[0]
    situation = cliff.situation(7)
    assert situation["people"]["head"]["taxable_interest_income"] == {"2026": 101}
    assert situation["spm_units"]["spm_unit"]["takes_up_snap_if_eligible"] == {"2026": True}
    assert "$101" in cliff.facts(7)
    assert cliff.facts("WAGES").count("$WAGES") == 1
    assert cliff.facts("WAGES").replace("WAGES", "12345") == cliff.facts(12345)
    true_head = board.household("family").situation["people"]["head"]
    assert true_head["taxable_interest_income"] == {"2026": 100.6}


def test_the_rule_follows_the_direction_of_the_cliff(cliffs):
    """Eligibility that is gained is not described as a ceiling."""
    gained, lost = (cliff for cliff in cliffs if cliff.program == "chip")
    assert gained.rule.endswith(f"more than ${gained.below:,}.")
    assert lost.rule.endswith(f"at most ${lost.below:,}.")
    assert lost.question.startswith("In January 2026, is child1 eligible for CHIP")
    assert len({cliff.id for cliff in cliffs}) == len(cliffs)


def test_a_limit_takes_turns_among_programs(board, calculator, cliffs):
    """The two that are kept are real cliffs, of different programs, and progress reaches them."""
    seen = []
    kept = find_cliffs(board, calculator, **SEARCH, limit=2, on_progress=lambda *s: seen.append(s))
    assert set(kept) < set(cliffs)
    assert {cliff.program for cliff in kept} == {"chip", "medicaid"}
    assert seen[-1] == ("confirming", 2, 2)


@pytest.mark.parametrize("verdict", [True, False])
def test_a_cliff_that_either_side_fails_to_confirm_is_an_error(
    board, calculator, cliffs, monkeypatch, verdict
):
    """It is neither returned nor dropped in silence."""
    monkeypatch.setattr(calculator, "_cached", lambda _name, make: make())
    monkeypatch.setattr(calculator, "_in_engine", lambda *_: [verdict] * 2)
    with pytest.raises(EngineError, match=f"does not confirm the cliff {cliffs[0].id}"):
        find_cliffs(board, calculator, **SEARCH)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"programs": ["tanf"]}, "Unknown program tanf. The programs are medicaid, "),
        ({"max_income": 0}, "highest income"),
        ({"max_income": 10**8}, "highest income"),
        ({"step": 0}, "step"),
        ({"step": 1}, "step"),
        ({"limit": 0}, "limit"),
    ],
)
def test_bad_options_are_refused_before_any_calculation(board, options, message):
    """No calculator is needed to refuse them."""
    with pytest.raises(BridgeError, match=message):
        find_cliffs(board, None, **options)


def test_the_real_board_has_fifty_cliffs(real_board, board_calculator, full_size):
    """Its first households with children hold that many, in every program.

    Confirming one takes two plain Simulations, so the small form confirms one of each program.
    """
    families = [each for each in real_board.households if "child1" in each.situation["people"]]
    options = {"households": families[:6], "max_income": 100_000, "step": 10_000}
    confirmed = find_cliffs(real_board, board_calculator, **options, limit=None if full_size else 6)
    assert len(Counter(cliff.program for cliff in confirmed)) == 6
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_confirm", lambda *_: None)
        assert len(find_cliffs(real_board, board_calculator, **options)) >= 50
