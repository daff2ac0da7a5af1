"""What a board's files come to mean."""

import json
import subprocess
import sys

import pytest
from made_boards import REFERENCES, exclusions, make_board, scenarios, weights

from engine_bridge import BoardError, import_board, read_board

META = "reference_outputs.csv.meta.json"


@pytest.fixture
def board(tmp_path):
    return read_board(make_board(tmp_path / "board"))


def head_of_single(tmp_path, **inputs):
    households = scenarios()
    households["a_single"]["adults"][0]["inputs"] |= inputs
    household = read_board(make_board(tmp_path, households=households)).households[0]
    return {name: dated["2026"] for name, dated in household.situation["people"]["head"].items()}


def test_true_situation(board):
    """Everyone shares each unit, the flagged couple is married, and take-up is on."""
    situation = board.household("b_family").situation
    everyone = ["head", "dependent1", "spouse", "child1"]
    assert [unit["members"] for unit in situation["marital_units"].values()] == [
        ["head", "spouse"],
        ["dependent1"],
        ["child1"],
    ]
    assert situation["families"] == {"family": {"members": everyone}}
    assert situation["households"]["household"] == {
        "members": everyone,
        "state_code": {"2026": "CA"},
        "household_vehicles_value": {"2026": 4000},
    }
    assert situation["tax_units"]["tax_unit"]["would_file_taxes_voluntarily"] == {"2026": True}
    assert situation["spm_units"]["spm_unit"]["takes_up_snap_if_eligible"] == {"2026": True}
    assert situation["people"]["child1"]["takes_up_medicaid_if_eligible"] == {"2026": True}


def test_given_inputs_win(tmp_path):
    """A take-up flag or usual hours that the board gives are not overwritten."""
    head = head_of_single(
        tmp_path, takes_up_ssi_if_eligible=False, weekly_hours_worked_before_lsr=20
    )
    assert head["takes_up_ssi_if_eligible"] is False
    assert head["weekly_hours_worked_before_lsr"] == 20


def test_old_input_names(tmp_path):
    """Hours are copied, a renamed input takes its new name, and a retired one is dropped."""
    head = head_of_single(tmp_path, partnership_se_income=900, first_home_mortgage_interest=5)
    assert head["weekly_hours_worked_before_lsr"] == 37.5
    assert head["partnership_self_employment_net_earnings"] == 900
    assert not {"partnership_se_income", "first_home_mortgage_interest"} & set(head)


def test_output_keys_with_one_reading(board):
    """Keys in which a name and a program overlap go to the right person and group."""
    _, head, child = board.household("b_family").outputs
    assert (head.person, head.group) == ("head", "person_head_start_eligible")
    assert (child.person, child.variables) == ("child1", ("is_early_head_start_eligible",))


@pytest.mark.parametrize(
    ("key", "values", "person", "expected"),
    [
        ("ssi", {"ssi": {"a": 100.5, "b": 200}}, None, 300.5),
        ("ssi", {"ssi": {"a": 100.5, "b": None}}, None, None),
        ("ssi", {"ssi": {"a": float("nan")}}, None, None),
        ("ssi", {"snap": {"a": 1}}, None, None),
        ("payroll_tax", {"employee_payroll_tax": {"t": 7}}, None, 7),
        (
            "payroll_tax",
            {"employee_payroll_tax": {"t": 7}, "spm_unit_payroll_tax": {"s": 9}},
            None,
            9,
        ),
        ("free_school_meals_eligible", {"free_school_meals": {"s": 812.4}}, None, 1),
        ("free_school_meals_eligible", {"free_school_meals": {"s": 0}}, None, 0),
        ("head_wic_eligible", {"is_wic_eligible": {"head": False, "x": True}}, None, 0),
        ("head_wic_eligible", {"is_wic_eligible": {"head": False, "x": True}}, "x", 1),
        ("head_wic_eligible", {"is_wic_eligible": {"x": True}}, None, None),
    ],
)
def test_reading_an_output(tmp_path, key, values, person, expected):
    """Amounts are summed, meals and people give 0 or 1, and anything absent gives None."""
    references = [["a_single", key, "0"], REFERENCES[2]]
    [output] = read_board(make_board(tmp_path, references=references)).households[0].outputs
    assert output.read(values, person) == expected


def test_excluded_outputs_are_still_asked(tmp_path):
    """An exclusion keeps its output and reference, and records the reason."""
    files = {"reference_exclusions.json": exclusions(("b_family", "snap", "defect"))}
    household = read_board(make_board(tmp_path, files)).household("b_family")
    assert household.excluded == {"snap": "defect"}
    assert household.references["snap"] == 1234.5


@pytest.mark.parametrize(
    ("revisions", "expected"),
    [
        ([], "1.755.4"),
        (
            [
                {"kind": "engine_upgrade", "engine_version": "policyengine-us 2.15.17"},
                {"kind": "engine_upgrade", "engine_version": "policyengine-us 2.41.0"},
                {"kind": "correction", "engine_version": "9.9"},
            ],
            "2.41.0",
        ),
    ],
)
def test_engine_version(tmp_path, revisions, expected):
    """The last engine upgrade names the engine, or else the bundle does."""
    meta = {"policyengine_bundles": {"us": {"model_version": "1.755.4"}}, "revisions": revisions}
    assert read_board(make_board(tmp_path, {META: meta})).engine_version == expected


@pytest.mark.parametrize(
    ("key", "values"), [("free_school_meals", "01"), ("free_school_meals", "00"), ("wic", "10")]
)
def test_a_yes_or_no_that_a_release_copied_as_an_amount(tmp_path, key, values):
    """It is scored as yes or no, under the identity that its runs hold, unless it is confirmed.

    A copy of each board has the same types.
    """
    references = [["a_single", key, values[0]], ["b_family", key, values[1]]]
    entry = {"variable": key, "type": "amount", "description": "It"}
    entries = {
        "guessed": entry | {"personal": False},
        "confirmed": entry | {"personal": False, "confirmed": True},
        "typed": entry,
    }
    identities = set()
    for name, own in entries.items():
        folder = make_board(tmp_path / name, {"outputs.json": {key: own}}, references=references)
        identities.add((board := read_board(folder)).identity)
        for each in (board, import_board(folder, tmp_path / f"{name}-copy")):
            assert [h.outputs[0].binary for h in each.households] == [name == "guessed"] * 2
    assert len(identities) == 1


def test_a_files_answers_take_the_place_of_the_same_models_frozen_ones(tmp_path):
    header = "model,scenario_id,variable,prediction\n"
    board = read_board(
        make_board(tmp_path / "b", {"predictions.csv": f"{header}M,b_family,snap,1"})
    )
    (tmp_path / "more.csv").write_text(f"{header}m,b_family,snap,2")
    assert board.predictions_with(tmp_path / "more.csv") == {"m": {"b_family": {"snap": 2}}}


def test_unknown_household(board):
    """Asking for a household that is not there says which ids exist."""
    with pytest.raises(BoardError, match=r"no scenario 'c'.*a_single to b_family"):
        board.household("c")


def test_things_passed_over_are_reported(tmp_path):
    """A misnamed file and an exclusion for no household are warned of."""
    files = {
        "conventions.json.txt": "{}",
        "reference_exclusions.json": exclusions(("gone", "snap", "defect")),
    }
    stray, misnamed = read_board(make_board(tmp_path, files)).warnings
    assert "'gone'" in stray
    assert "must be named conventions.json" in misnamed


def test_identity_is_the_same_in_every_release(board):
    """Stored runs name their board by this hash, so it must never change."""
    assert board.identity == "aa9091d314543a89f3107380b7641ca0bfd1ae54621902c204e0fb93b22c944e"


@pytest.mark.parametrize(
    "files",
    [
        {"conventions.json": {"gov.x": {"2026-01-01.2026-12-31": 1}}},
        {"reference_exclusions.json": exclusions(("b_family", "snap", "defect"))},
        {META: {"policyengine_bundles": {"us": {"model_version": "2.0.0"}}}},
        {
            "population_weights.json": weights(
                snap=1,
                payroll_tax=1,
                person_medicaid_eligible=1,
                person_head_start_eligible=1,
                person_early_head_start_eligible=1,
            )
        },
        {
            "prompts.jsonl": "\n".join(
                json.dumps({"scenario_id": name, "tool": "t", "json": "j"}) for name in scenarios()
            )
        },
    ],
    ids=lambda files: next(iter(files)),
)
def test_identity_follows_each_file(board, tmp_path, files):
    """Whatever changes the questions or the score changes the identity."""
    assert read_board(make_board(tmp_path / "other", files)).identity != board.identity


def test_identity_follows_facts_and_references(board, tmp_path):
    """A cent in a reference or in a wage makes another board."""
    households = scenarios()
    households["a_single"]["adults"][0]["employment_income"] += 0.01
    references = [["a_single", "payroll_tax", "3978.06"], *REFERENCES[1:]]
    identities = {
        board.identity,
        read_board(make_board(tmp_path / "wage", households=households)).identity,
        read_board(make_board(tmp_path / "reference", references=references)).identity,
    }
    assert len(identities) == 3


def test_identity_ignores_form(board, tmp_path):
    """Order, spelling of numbers, unknown keys, dropped digits and predictions do not count."""
    households = dict(reversed(scenarios().items()))
    households["a_single"]["adults"][0]["age"] = 40.0
    households["a_single"]["metadata"] = {"household_id": 7}
    references = [*reversed(REFERENCES[1:]), ["a_single", "payroll_tax", "3978.050048828125"]]
    files = {"predictions.csv": "model,scenario_id,variable,prediction\nm,b_family,snap,3\n"}
    other = make_board(tmp_path / "other", files, households=households, references=references)
    assert read_board(other).identity == board.identity


def test_reading_needs_no_engine_and_writes_nothing(board):
    """A board is read and rendered without importing the engine or touching its folder."""
    script = (
        "import sys, engine_bridge; board = engine_bridge.read_board(sys.argv[1]);"
        "board.prompt(board.households[0], 'tool'); board.identity; board.predictions('m');"
        "print([name for name in sys.modules if name.startswith('policyengine')])"
    )
    before = sorted(board.path.iterdir())
    assert subprocess.check_output([sys.executable, "-c", script, board.path]).strip() == b"[]"
    assert sorted(board.path.iterdir()) == before


def test_real_board(shared, board):
    """PolicyBench's board has its published counts, and its weights are the built-in ones."""
    real = read_board(shared / "board")
    asked = sum(len(household.outputs) for household in real.households)
    excluded = sum(len(household.excluded) for household in real.households)
    assert (len(real.households), asked, asked - excluded) == (100, 1984, 1935)
    assert (real.year, real.engine_version, real.warnings) == (2026, "2.41.0", ())
    assert real.weights == board.weights
