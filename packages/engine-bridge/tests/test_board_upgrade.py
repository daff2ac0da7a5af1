"""Upgrading a board to the installed engine, and outputs that are the board's own."""

import csv
import json
import os
from contextlib import nullcontext

import pytest
from made_boards import REFERENCES, exclusions, make_board, scenarios, weights

from engine_bridge import BoardError, Calculator, EngineError, read_board, upgrade_board
from engine_bridge._board.reading import definitions
from engine_bridge._board.upgrading import succession, upgrade

pytestmark = pytest.mark.engine

YEAR = "2026-01-01.2026-12-31"
CAP = "gov.irs.payroll.social_security.cap"
PREDICTIONS = "model,scenario_id,variable,prediction,cost\nm,b_family,snap,7,0.01\n"


@pytest.fixture(autouse=True)
def one_engine(calculator, monkeypatch):
    """Whatever needs the plain engine gets the session's, and not one of its own."""

    def shared(**_options):
        return nullcontext(calculator)

    def for_board(board, **options):
        return Calculator.for_board(board, **options) if board.conventions else shared()

    shared.for_board = for_board
    for module in (upgrade, definitions):
        monkeypatch.setattr(module, "Calculator", shared)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def with_input(name, value):
    households = scenarios()
    households["a_single"]["adults"][0]["inputs"][name] = value
    return households


@pytest.fixture
def old(tmp_path):
    prompts = (
        json.dumps({"scenario_id": name, "tool": f"t {name}", "json": "j"}) for name in scenarios()
    )
    files = {
        "reference_outputs.csv.meta.json": {
            "policyengine_bundles": {"us": {"model_version": "1.0"}}
        },
        "reference_exclusions.json": exclusions(("b_family", "snap", "defect")),
        "predictions.csv": PREDICTIONS,
        "prompts.jsonl": "\n".join(prompts),
        "notes.txt": "mine",
    }
    references = [["a_single", "payroll_tax", "3977.50"], ["a_single", "ssi", "1.01"]]
    return make_board(tmp_path / "old", files, references=references + REFERENCES[1:3])


def test_only_the_references_and_their_engine_change(old, tmp_path, calculator):
    """A reference within a dollar is replaced but not listed. The old board is untouched."""
    before = contents(old)
    done = upgrade_board(old, tmp_path / "new")
    board, parent = done.board, read_board(old)
    assert board.household("a_single").references == {
        "payroll_tax": round(52000.6 * 0.0765, 2),
        "ssi": 0,
        "head_medicaid_eligible": 0,
    }
    snap = board.household("b_family").references["snap"]
    with (board.path / "changes.csv").open() as stream:
        assert list(csv.reader(stream)) == [
            ["scenario_id", "variable", "old", "new", "scored"],
            ["a_single", "ssi", "1.01", "0.0", "True"],
            ["b_family", "snap", "1234.5", str(snap), "False"],
        ]
    assert [(each.group, each.state) for each in done.changes] == [("ssi", "TX"), ("snap", "CA")]
    assert board.engine_version == calculator.engine_version
    for now, then in zip(board.households, parent.households, strict=True):
        assert (now.situation, now.excluded) == (then.situation, then.excluded)
        assert board.prompt(now, "tool") == parent.prompt(then, "tool")
    assert board.predictions_file.read_text() == PREDICTIONS
    assert any("Not copied from the old board: notes.txt" in note for note in done.notes)
    assert contents(old) == before


def test_a_board_knows_its_ancestors_until_its_questions_change(old, tmp_path):
    """Each keeps its own references. An edited household makes their runs no longer apply."""
    child = upgrade_board(old, tmp_path / "child").board
    grandchild = upgrade_board(child.path, tmp_path / "grandchild").board
    first = read_board(old)
    assert [each.identity for each in grandchild.ancestors] == [child.identity, first.identity]
    assert grandchild.ancestor(first.identity).references["a_single"]["payroll_tax"] == 3977.5
    path = grandchild.path / "scenarios.csv"
    path.write_text(path.read_text().replace("52000.6", "9"))
    edited = read_board(grandchild.path)
    assert edited.ancestor(first.identity) is None
    assert "cannot be rescored" in edited.warnings[0]


def test_a_lost_input_is_named_and_settled(tmp_path):
    """Renaming reaches the engine, dropping does not, and both are recorded."""
    households = with_input("taxable_intrest_income", 50)
    households["b_family"]["household_inputs"]["hovercraft"] = 1
    references = [["a_single", "adjusted_gross_income", "0"], REFERENCES[2]]
    old, new = (
        make_board(tmp_path / "old", households=households, references=references),
        tmp_path / "new",
    )
    with pytest.raises(BoardError) as refusal:
        upgrade_board(old, new)
    assert "hovercraft, in 1 household(s) (b_family)" in str(refusal.value)
    assert "(a_single); did you mean taxable_interest_income" in str(refusal.value)
    assert not new.exists()
    rename = {"taxable_intrest_income": "taxable_interest_income"}
    board = upgrade_board(old, new, rename=rename, drop=["hovercraft"]).board
    assert board.household("a_single").references["adjusted_gross_income"] == 52050.6
    assert (board.ancestors[0].renamed, board.ancestors[0].dropped) == (rename, ("hovercraft",))


def test_an_input_that_no_scenario_states_can_be_dropped(old, tmp_path):
    """The take-up flags are the reader's own, and stay dropped through a later upgrade."""
    child = upgrade_board(old, tmp_path / "child", drop=["takes_up_dc_ptc"]).board
    for board in (child, upgrade_board(child.path, tmp_path / "grandchild").board):
        assert "takes_up_dc_ptc" not in board.households[0].situation["tax_units"]["tax_unit"]


def test_a_dropped_output_leaves_every_file(old, tmp_path):
    """Its reference, exclusion and frozen answer go."""
    path = old / "reference_outputs.csv"
    path.write_text(path.read_text() + "b_family,ssi,0\n")
    board = upgrade_board(old, tmp_path / "new", drop=["snap"]).board
    family = board.household("b_family")
    assert (list(family.references), family.excluded, board.predictions("m")) == (["ssi"], {}, {})


def test_a_lost_convention_is_named_and_settled(tmp_path):
    """Once renamed, it is in force for the new references."""
    conventions = {"conventions.json": {f"{CAP}s": {YEAR: 1000}}}
    old = make_board(
        tmp_path / "old", conventions, references=[REFERENCES[0], ["b_family", "ssi", 0]]
    )
    with pytest.raises(BoardError, match=f"the convention {CAP}s; did you mean {CAP}"):
        upgrade_board(old, tmp_path / "new")
    board = upgrade_board(old, tmp_path / "new", rename={f"{CAP}s": CAP}).board
    assert board.conventions == {CAP: {YEAR: 1000}}
    assert board.household("a_single").references["payroll_tax"] == round(62 + 52000.6 * 0.0145, 2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"drop": ["hours_worked_last_weak"]}, "did you mean hours_worked_last_week"),
        ({"drop": ["snap"], "rename": {"snap": "wic"}}, "both renamed and dropped"),
        ({"rename": {"hours_worked_last_week": "is_tax_unit_head"}}, "would both be"),
        ({"rename": {"hours_worked_last_week": "snap"}}, "belongs to a spm_unit"),
        ({"drop": ["snap"]}, "no reference for b_family"),
    ],
)
def test_a_wrong_settlement_is_refused(old, tmp_path, options, words):
    """Nothing is written, so that a typing mistake is never recorded as settled."""
    with pytest.raises(BoardError, match=words):
        upgrade_board(old, tmp_path / "new", **options)
    assert [path.name for path in tmp_path.iterdir()] == ["old"]


def test_a_household_that_the_engine_rejects_stops_the_upgrade(tmp_path):
    """The message names the household and the input."""
    old = make_board(tmp_path / "old", households=with_input("ssn_card_type", "GOLD"))
    with pytest.raises(EngineError, match=r"a_single.*ssn_card_type"):
        upgrade_board(old, tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("stop", [OSError(28, "No space left"), KeyboardInterrupt()], ids=repr)
@pytest.mark.parametrize("exists", [False, True])
def test_a_stop_while_writing_leaves_nothing(old, tmp_path, monkeypatch, stop, exists):
    """The folder is as it was, and the same upgrade then succeeds."""
    new, write_files = tmp_path / "new", succession.write_files
    if exists:
        new.mkdir()

    def stopping(folder, files):
        synced = iter(range(3))
        with monkeypatch.context() as patch:
            if folder == new:
                patch.setattr(os, "fsync", lambda _: next(synced, None) is None and throw(stop))
            write_files(folder, files)

    with monkeypatch.context() as patch, pytest.raises(type(stop)):
        patch.setattr(succession, "write_files", stopping)
        upgrade_board(old, new)
    assert {path for path in tmp_path.rglob("*") if old not in path.parents} == {
        old,
        *[new] * exists,
    }
    assert upgrade_board(old, new).changes


def throw(error):
    raise error


def test_any_variable_is_an_output_of_its_own_type(tmp_path, monkeypatch):
    """No name decides. The upgraded board defines them, and so opens without the engine."""
    own = [["a_single", "tax_unit_itemizes", "1"], ["b_family", "child1_is_child", "0"]]
    old = make_board(tmp_path / "old", references=[*own, ["b_family", "ctc", "0"]])
    upgraded = upgrade_board(old, tmp_path / "new").board
    monkeypatch.delattr(definitions, "Calculator")
    board = read_board(upgraded.path)
    found = {
        o.key: (o.binary, o.group, h.references[o.key]) for h in board.households for o in h.outputs
    }
    assert found["tax_unit_itemizes"] == (True, "tax_unit_itemizes", 0)
    assert found["child1_is_child"] == (True, "person_is_child", 1)
    assert found["ctc"][0] is False and found["ctc"][2] > 2000
    assert "child1_is_child" in board.prompt(board.household("b_family"), "tool").text


def test_an_output_without_a_weight_says_what_it_got(tmp_path):
    """It gets the mean of the others."""
    files = {"population_weights.json": weights(snap=0.1, ssi=0.3)}
    references = [["a_single", "premium_tax_credit", "0"], REFERENCES[2]]
    board = read_board(make_board(tmp_path, files, references=references))
    assert board.weights["premium_tax_credit"] == pytest.approx(0.2)
    assert "premium_tax_credit has no weight, so it got 0.2" in board.warnings[0]


@pytest.mark.parametrize(
    ("key", "files", "words"),
    [
        ("filing_status", {}, "neither an amount nor yes or no"),
        ("spm_unit_size", {}, "in doubt.*does not say that spm_unit_size is money"),
        ("head_age", {}, "in doubt.*person_age"),
        ("eitcc", {}, "did you mean eitc"),
        ("x", {"outputs.json": {"x": {"type": "money"}}}, "'amount' or 'yes_or_no'"),
        ("x", {"outputs.json": {"x": {"type": "yes_or_no"}}}, "must be 0 or 1"),
    ],
)
def test_an_output_that_cannot_be_scored_is_refused(tmp_path, key, files, words):
    """The message names the cause."""
    with pytest.raises(BoardError, match=words):
        read_board(make_board(tmp_path, files, references=[["a_single", key, "5"], REFERENCES[2]]))


@pytest.mark.parametrize(
    ("key", "values"),
    [("free_school_meals", "01"), ("free_school_meals", "00"), ("wic", "11"), ("snap", "10")],
)
def test_an_amount_that_reads_as_yes_or_no_is_refused_until_its_type_is_given(
    tmp_path, key, values
):
    """Taken for an amount, every wrong yes or no would be within $1."""
    references = [["a_single", key, values[0]], ["b_family", key, values[1]]]
    with pytest.raises(BoardError, match=rf"in doubt.*{key}.*outputs\.json"):
        read_board(make_board(tmp_path, references=references))
    for kind, binary in (("yes_or_no", True), ("amount", False)):
        given = {"outputs.json": {key: {"type": kind}}}
        board = read_board(make_board(tmp_path, given, references=references))
        assert [output.binary for output in board.households[0].outputs] == [binary]


def test_the_board_of_may_upgrades_to_todays_references(shared, tmp_path):
    """For the 95 households that have no lost input."""
    lost = ["spm_unit_capped_housing_subsidy_data", "spm_unit_energy_subsidy_data"]
    board = upgrade_board(shared / "cases/may/published", tmp_path / "new", drop=lost).board
    today = read_board(shared / "cases/may/today").households
    assert len(today) == 95
    for each in today:
        found = board.household(each.id).references
        assert {key: found[key] for key in each.references} == pytest.approx(
            each.references, abs=0.02
        )


def test_policybenchs_own_upgrade(real_board, calculator, tmp_path):
    """The scored references that move are the four that PolicyBench found."""
    if calculator.engine_version != "2.60.0":
        pytest.skip("needs policyengine-us 2.60.0")
    changes = upgrade_board(real_board.path, tmp_path / "new").changes
    assert {(c.scenario_id, c.key, c.old, c.new) for c in changes if c.scored} == {
        ("scenario_031", "snap", 0, 288),
        *((f"scenario_{n}", "free_school_meals_eligible", 0, 1) for n in ("028", "117", "123")),
    }
