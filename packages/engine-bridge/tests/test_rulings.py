"""Rulings: their file, what they move, and the board that holds them."""

import csv
import json
from contextlib import nullcontext
from types import SimpleNamespace

import attrs
import pytest
from made_boards import exclusions, make_board

from engine_bridge import (
    BoardError,
    Ruling,
    derive_reference,
    import_board,
    measure_drift,
    read_board,
    read_rulings,
    rule_board,
    try_rulings,
    upgrade_board,
)

TAX = "federal_income_tax_before_refundable_credits"
QUALIFIED = "qualified_passenger_vehicle_loan_interest"
CAR = Ruling(name="car", reason="Unsaid.", set={QUALIFIED: "auto_loan_interest"})
TOML = f"""[[ruling]]
name = "car"
reason = "Unsaid."
set = {{ {QUALIFIED} = "auto_loan_interest" }}
"""
# In 2026: 10% of $12,400, and 12% of the rest of $50,000 less the deduction of $16,100.
STATED, RULED = 3820, 3700


def car(decision="", **changes):
    return attrs.evolve(CAR, decision=decision, **changes)


def household(**inputs):
    head = {"name": "head", "age": 40, "employment_income": 50_000}
    return {"state": "TX", "year": 2026, "adults": [head], "household_inputs": inputs}


@pytest.fixture
def board(tmp_path, calculator, monkeypatch):
    """Two households have a car loan, and one of those is already excluded."""
    shared = SimpleNamespace(for_board=lambda *_, **__: nullcontext(calculator))
    for module in ("upgrading.succession", "upgrading.upgrade"):
        monkeypatch.setattr(f"engine_bridge._board.{module}.Calculator", shared)
    loan = household(auto_loan_interest=1000)
    households = {"loan": loan, "none": household(), "out": loan}
    rows = [[id, *pair] for id in households for pair in ([TAX, STATED], ["snap", 0])]
    files = {"reference_exclusions.json": exclusions(("out", TAX, "defect"))}
    return read_board(make_board(tmp_path / "old", files, households=households, references=rows))


def refusal(action, *arguments):
    with pytest.raises(BoardError) as error:
        action(*arguments)
    return str(error.value)


def test_a_file_is_read_however_it_was_typed(tmp_path):
    typed = TOML.replace("name", "Name") + 'decision = " Either"\nscenarios = "loan"\n'
    (tmp_path / "r.toml").write_bytes(typed.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_rulings(tmp_path / "r.toml") == (car("either", scenarios=("loan",)),)


def test_every_fault_of_a_file_is_named_at_once(tmp_path):
    listing = '[[ruling]]\nname = "CAR"\noutputs = ["snap"]\ndecision = "either"\nscenarios = []\n'
    (tmp_path / "r.toml").write_text(f'x = 1\n{TOML}decision = "drop"\nwere = "age"\n{listing}')
    message = refusal(read_rulings, tmp_path / "r.toml")
    for fault in (
        "'x' stands outside",
        "car: decision must be one of keep, exclude, replace, either, not the text 'drop'",
        "car: unknown key 'were'; did you mean where",
        "CAR: reason must be a sentence, but is missing",
        "CAR: scenarios is empty",
        "CAR: either needs a second value",
        "2 rulings have this name",
    ):
        assert fault in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'{TOML}Decision = "keep"\ndecision = "exclude"', "decision is given twice"),
        (f"{TOML}{'a.' * 100_000}a = 1", "limit of 100 parts"),
    ],
    ids=["twice", "deep"],
)
def test_a_key_that_would_be_lost_or_take_minutes_is_refused(tmp_path, text, cause):
    (tmp_path / "r.toml").write_text(text)
    assert cause in refusal(read_rulings, tmp_path / "r.toml")


def test_a_trial_gives_the_board_under_each_decision(board, calculator):
    tried = try_rulings(board, [CAR], calculator)
    assert [(m.scenario_id, m.variable, m.stated, m.value, m.scored) for m in tried.moves] == [
        ("loan", TAX, STATED, RULED, True),
        ("out", TAX, STATED, RULED, False),
    ]
    loans = {name: each.household("loan") for name, each in tried.boards(CAR).items()}
    assert {k: (h.references[TAX], TAX in h.excluded, h.accepted) for k, h in loans.items()} == {
        "keep": (STATED, False, {}),
        "exclude": (STATED, True, {}),
        "replace": (RULED, False, {}),
        "either": (STATED, False, {TAX: RULED}),
    }


def test_a_ruling_reaches_only_what_it_is_limited_to(board, calculator):
    deduction = [{"path": "gov.irs.deductions.standard.amount.SINGLE", "value": 17_100}]
    rulings = [
        car(name="listed", scenarios=("OUT",), outputs=(TAX,)),
        Ruling(name="law", reason="So.", parameters=deduction, where="auto_loan_interest"),
        Ruling(name="bare", reason="So.", scenarios=("none",), outputs=("snap",)),
    ]
    moves = try_rulings(board, rulings, calculator).moves
    assert [(m.ruling, m.scenario_id, m.value) for m in moves] == [
        ("listed", "out", RULED),
        ("law", "loan", RULED),
        ("law", "out", RULED),
        ("bare", "none", None),
    ]


def test_rulings_that_cannot_hold_are_refused_together_and_nothing_is_written(board, tmp_path):
    rulings = [
        car("keep", name="a", set={"car_loan": "auto_loan_intrest"}, scenarios=("lone",)),
        car("keep", name="b", outputs=("snap",)),
        car("keep", name="c", where="is_blind"),
        car("keep", name="d", set={}, parameters=({"path": "gov.irs.nothing", "value": 1},)),
        car("keep", name="e", set={"age": "state_code"}),
        car(name="f"),
        car("replace", name="g"),
        car("replace", name="h", set={QUALIFIED: 2000}),
    ]
    message = refusal(rule_board, board, rulings, tmp_path / "new")
    for cause in (
        "a: unknown variable 'car_loan'",
        "did you mean auto_loan_interest",
        "a: the board has no scenario 'lone'",
        "b: it moves no reference",
        "no household states is_blind",
        "unknown parameter 'gov.irs.nothing'",
        "e: state_code is not an amount",
        "f: it needs a decision",
        f"g and h disagree about {TAX} of loan and 1 more",
        "replace (3,700.00) against replace (3,580.00)",
    ):
        assert cause in message
    assert not (tmp_path / "new").exists()


def test_drift_is_not_taken_for_a_move(board, calculator):
    loan, *others = board.households
    stale = attrs.evolve(loan, references={**loan.references, TAX: 5.0})
    drifted = attrs.evolve(board, households=(stale, *others))
    assert "pilot board upgrade" in refusal(try_rulings, drifted, [CAR], calculator)


@pytest.mark.parametrize("decision", ["keep", "exclude", "replace", "either"])
def test_a_ruled_board_is_the_one_that_was_tried(board, calculator, tmp_path, decision):
    """It passes the oracle, and is the same once copied or upgraded on this engine."""
    new = rule_board(board.path, [car(decision)], tmp_path / "new").board
    assert new.identity == try_rulings(board, [CAR], calculator).boards(CAR)[decision].identity
    assert (new.identity == board.identity) == (decision == "keep")
    assert (new.rulings, new.ancestors[0].identity) == ((car(decision),), board.identity)
    assert measure_drift(new, calculator).mismatches == []
    assert import_board(new.path, tmp_path / "copy").ruled == new.ruled
    again = upgrade_board(new.path, tmp_path / "again")
    assert (again.board.households, again.changes) == (new.households, ())
    undone = rule_board(new, [car("keep")], tmp_path / "undone")
    assert undone.board.identity == board.identity
    assert len(undone.changes) == (2 if decision == "replace" else 0)


def test_an_exclusion_is_written_as_policybench_writes_it(board, tmp_path):
    new = rule_board(board, [car("exclude")], tmp_path / "new").board.path
    earlier, added = json.loads((new / "reference_exclusions.json").read_text())["exclusions"]
    assert earlier["reason_code"] == "defect"
    assert all(added[key] for key in ("alternative_reading", "decided_on", "decided_by"))
    keys = ("scenario_id", "reason_code", "unlisted_input", "frozen_value", "alternative_value")
    code = "reference_depends_on_unlisted_input"
    assert [added[key] for key in keys] == ["loan", code, QUALIFIED, STATED, RULED]


@pytest.mark.parametrize("decision", ["replace", "either"])
def test_the_oracle_checks_a_ruled_value(board, calculator, tmp_path, decision):
    new = rule_board(board, [car(decision)], tmp_path / "new").board.path
    for path in (new / "rulings.json", new / "reference_outputs.csv"):
        path.write_text(path.read_text().replace("3700.0", "3600.0"))
    (missed,) = measure_drift(read_board(new), calculator).mismatches
    assert (missed.reference, missed.value) == (3600, RULED)


def test_why_says_that_a_reference_was_replaced(board, calculator, tmp_path):
    new = rule_board(board, [car("replace")], tmp_path / "new").board
    text = derive_reference(new.household("loan"), calculator, TAX).text()
    assert "is $3,700.00. The ruling car put it in the place of $3,820.00: Unsaid." in text
    assert "without the ruling, and give $3,820.00" in text


def test_an_upgrade_names_a_ruling_that_no_longer_moves_anything(board, tmp_path):
    """Here the households' own input is what the ruling was setting."""
    new = rule_board(board, [car("exclude")], tmp_path / "new").board.path
    scenarios = new / "scenarios.csv"
    scenarios.write_text(scenarios.read_text().replace("1000", "0"))
    done = upgrade_board(new, tmp_path / "next")
    assert "The ruling car no longer moves anything." in done.notes
    assert done.board.household("loan").excluded == {}
    for number, name in enumerate(("car", "auto_loan_interest")):
        assert upgrade_board(new, tmp_path / str(number), drop=[name]).board.rulings == ()


def test_the_car_loan_ruling_gives_the_published_values(shared, real_board, board_calculator):
    with (shared / "cases/audit/car_loan.csv").open() as file:
        published = {
            (row["scenario_id"], row["variable"], round(float(row["alternative_value"]), 2))
            for row in csv.DictReader(file)
        }
    moves = try_rulings(real_board, [CAR], board_calculator).moves
    assert {(m.scenario_id, m.variable, m.value) for m in moves} == published
    assert sum(m.scored for m in moves) == 11
