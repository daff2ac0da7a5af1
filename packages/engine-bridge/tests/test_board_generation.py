"""The sample board and generated boards: varied, repeatable, and fair to the model."""

import hashlib
import json

import attrs
import pytest

from engine_bridge import BoardError, generate_board, read_board, reproduce, write_sample_board
from engine_bridge._board import labels
from engine_bridge._board.contents import with_references
from engine_bridge._board.households import is_hidden
from engine_bridge._board.outputs import PUBLISHED_WEIGHTS
from engine_bridge._board.scenarios import HEAD, SPOUSE, Person, Scenario, parse_scenario
from engine_bridge._board.storage.writing import write_files
from engine_bridge._board.synthetic.drawing import synthesize
from engine_bridge._board.synthetic.generating import generated_files, settle
from engine_bridge._board.synthetic.sample import SAMPLE
from engine_bridge._vocabulary import STATE_NAMES

COUNTIES = [f"{name}_COUNTY_{state}" for state in STATE_NAMES for name in ("ASH", "ELM")]


def invent(count, seed):
    return synthesize(count, seed, 2026, COUNTIES)


def nonzero_programs(households):
    return {
        output.group
        for household in households
        for output in household.outputs
        if household.references[output.key] and output.key not in household.excluded
    }


def test_a_seed_always_gives_the_same_households():
    """A published seed can be used again on any Python and in any release."""
    drawn = [attrs.asdict(each) for each in invent(200, 1).values()]
    assert not any(each.pop("statements") for each in drawn)
    text = json.dumps(drawn, sort_keys=True)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "0e4ba0cc1a42f165"


def test_seeds_differ_and_counts_nest():
    """Two seeds share no household, and a larger board starts with the smaller one."""
    first, second = list(invent(100, 1).values()), list(invent(100, 2).values())
    assert not [each for each in first if each in second]
    assert list(invent(30, 1).values()) == first[:30]


@pytest.mark.parametrize("seed", [0, 7, -3])
def test_every_state_in_51(seed):
    """Coverage of the states does not depend on luck."""
    assert {each.state for each in invent(51, seed).values()} == set(STATE_NAMES)


def test_households_are_plausible_and_fully_worded():
    """Each is a valid scenario whose ages, pay and hours fit, and whose facts all have labels."""
    for scenario in invent(2_000, 5).values():
        assert parse_scenario(json.loads(json.dumps(attrs.asdict(scenario))), "") == scenario
        head = scenario.adults[0]
        assert all(18 <= adult.age <= head.age for adult in scenario.adults)
        assert all(c.age < 18 and 18 <= head.age - c.age <= 46 for c in scenario.children)
        assert not {"pre_subsidy_rent", "real_estate_taxes"} <= set(head.inputs)
        assert scenario.household_inputs["county"].endswith(scenario.state)
        for person in scenario.people:
            assert all(name in labels.LABELS or is_hidden(name) for name in person.inputs)
            if person.employment_income > 2_000:
                hours = 52 * person.inputs["hours_worked_last_week"]
                assert person.employment_income / hours >= 7.25


@pytest.mark.engine
def test_labels_name_real_variables(calculator):
    """Every label belongs to an engine variable of the kind that it is shown as."""
    for names, kinds in [
        (labels.MONEY, {"float"}),
        (labels.COUNTS, {"float", "int"}),
        (labels.FLAGS, {"bool"}),
        (labels.TEXTS, {"str", "enum"}),
    ]:
        assert {calculator.catalogue()[name].value_type for name in names} <= kinds


@pytest.mark.engine
def test_undetermined_outputs_are_found(calculator):
    """Forty cents over SSI's asset limit, and a role the engine infers otherwise, are excluded."""

    def household(*adults):
        return Scenario(state="TX", year=2026, adults=adults)

    head, other = {HEAD: True, SPOUSE: False}, {HEAD: False, SPOUSE: False}
    scenarios = {
        "clear": household(Person("head", 70, 0, head | {"bank_account_assets": 1_500.4})),
        "edge": household(Person("head", 70, 0, head | {"bank_account_assets": 2_000.4})),
        "roles": household(Person("head", 50, 90_000, head), Person("dependent1", 20, 0, other)),
    }
    _, found = settle(scenarios, with_references(scenarios, calculator), calculator)
    reasons = {(each.scenario_id, each.variable): each.reason_code for each in found}
    assert reasons["edge", "ssi"] == "reference_depends_on_rounding"
    assert (
        reasons["roles", "federal_income_tax_before_refundable_credits"]
        == "reference_depends_on_unlisted_input"
    )
    assert ("roles", "payroll_tax") not in reasons
    assert "clear" not in {each.scenario_id for each in found}


@pytest.mark.engine
def test_every_program_is_nonzero_in_200(calculator):
    """On the real engine, 200 households reach all 18 programs."""
    scenarios = synthesize(200, 1, 2026, calculator.variable("county").allowed_values)
    assert nonzero_programs(with_references(scenarios, calculator)) == set(PUBLISHED_WEIGHTS)


@pytest.mark.engine
def test_generated_board(calculator, tmp_path):
    """It reads back, names its engine and format, is reproduced, and has the same bytes again."""
    contents = generated_files(4, 1, calculator)
    board = generate_board(tmp_path, households=4, seed=1)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == contents
    assert board.engine_version == calculator.engine_version
    assert json.loads(contents["board.json"]) == {
        "format": 1,
        "synthetic": True,
        "origin": "generated",
        "seed": 1,
        "households": 4,
    }
    rows = reproduce(board, calculator)
    assert [row.value for row in rows] == pytest.approx([row.reference for row in rows], abs=0.03)
    assert "- county: " in board.prompt(board.households[0], "tool").text


@pytest.mark.parametrize("count", [0, 20_001])
def test_count_past_the_limits(tmp_path, count):
    """A count that no board can have is refused before any work."""
    with pytest.raises(BoardError, match="1 to 20,000 households"):
        generate_board(tmp_path, households=count, seed=1)


def test_writing_never_replaces_a_board(tmp_path):
    """The same files may be written again; different ones are refused and change nothing."""
    write_files(tmp_path, {"scenarios.csv": b"a"})
    write_files(tmp_path, {"scenarios.csv": b"a"})
    with pytest.raises(BoardError, match="already holds something"):
        write_files(tmp_path, {"scenarios.csv": b"b"})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"a"]


def test_a_killed_writer_does_not_block_the_next(tmp_path):
    """Its draft is no board, and the folder still counts as empty."""
    (tmp_path / f".{tmp_path.name}.1.draft").mkdir()
    write_files(tmp_path, {"scenarios.csv": b"a"})
    assert (tmp_path / "scenarios.csv").read_bytes() == b"a"


@pytest.mark.engine
def test_sample_board(calculator, tmp_path):
    """Twelve households reach every program, and their prompts determine every output."""
    households = with_references(SAMPLE, calculator)
    write_sample_board(tmp_path)
    board = read_board(tmp_path)
    assert list(board.households) == households
    assert len({household.state for household in households}) == 12
    assert nonzero_programs(households) == set(PUBLISHED_WEIGHTS)
    assert settle(SAMPLE, households, calculator)[1] == []
    assert board.household("sample_01").references["payroll_tax"] == round(63_400 * 0.0765, 2)
