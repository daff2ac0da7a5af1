"""The audit: each kind of doubt, its witness, its rank, and what settles it."""

import csv
import json

import attrs
import pytest

from engine_bridge import Calculator, Guide, audit_board, derive_reference, read_board
from engine_bridge._board.contents import board_files, with_references
from engine_bridge._board.scenarios import HEAD, SPOUSE, Person, Scenario
from engine_bridge._board.storage.writing import write_files
from engine_bridge._board.synthetic.generating import settle

FEDERAL, MEDICARE = "federal_income_tax_before_refundable_credits", "head_medicare_eligible"
STATE = "state_income_tax_before_refundable_credits"
CAR_LOAN = "qualified-passenger-vehicle-loan-interest"
MONTHS = "months-receiving-social-security-disability"


def alone(state, age, wages, home=(), year=2026, **facts):
    hours = {"hours_worked_last_week": 40} if wages else {}
    head = Person("head", age, wages, {HEAD: True, SPOUSE: False} | hours | facts)
    return Scenario(state=state, year=year, adults=(head,), household_inputs=dict(home))


SCENARIOS = {
    "plain": alone("TX", 40, 60_000),
    "car": alone("TX", 40, 60_000, {"auto_loan_interest": 1_000}),
    "ssdi": alone("TX", 50, 0, social_security_disability=30_000),
    "survivor": alone("TX", 40, 60_000, survivor_benefits=2_000),
    "edge": alone("TX", 70, 0, bank_account_assets=2_000.4),
    "indiana": alone("IN", 40, 60_000),
    "illinois": alone("IL", 40, 60_000),
    "california": alone("CA", 40, 60_000),
}


def board_of(scenarios, calculator, folder, excluded=()):
    households = with_references(scenarios, calculator)
    about = {"origin": "generated"}
    contents = board_files(scenarios, households, excluded, calculator=calculator, about=about)
    write_files(folder, contents)
    return read_board(folder)


@pytest.fixture(scope="module")
def board(calculator, tmp_path_factory):
    return board_of(SCENARIOS, calculator, tmp_path_factory.mktemp("board"))


@pytest.fixture(scope="module")
def audit(board, calculator):
    return audit_board(board, calculator)


def likely(audit, scenario_id, key):
    own = (d for d in audit.doubts if (d.scenario_id, d.variable) == (scenario_id, key))
    return [each for each in own if each.tier == "likely"]


@pytest.mark.parametrize(
    ("scenario_id", "key", "kind", "input", "change"),
    [
        ("car", FEDERAL, "unread", "qualified_passenger_vehicle_loan_interest", -120),
        ("ssdi", MEDICARE, "suggested", "months_receiving_social_security_disability", 1),
        ("survivor", FEDERAL, "two_readings", "survivor_benefits", 240),
        ("indiana", "local_income_tax", "assumed", "county", -0.016 * 59_000),
        (
            "illinois",
            STATE,
            "projected",
            "gov.states.il.tax.income.exemption.personal",
            75 * 0.0495,
        ),
        ("edge", "ssi", "rounding", "cents", 12 * 994),
    ],
)
def test_each_kind_is_found_with_its_value(audit, scenario_id, key, kind, input, change):
    doubt = likely(audit, scenario_id, key)[0]
    assert (doubt.kind, doubt.input) == (kind, input)
    assert doubt.alternative_value - doubt.reference == pytest.approx(change, abs=0.02)


def test_what_a_prompt_determines_is_not_in_doubt(audit):
    """Nor is a contribution that every worker of a state must pay."""
    assert not [d for q in audit.likely for d in q.doubts if d.scenario_id == "plain"]
    assert not likely(audit, "california", "payroll_tax")
    assert audit.warnings == ()


def test_an_amount_read_as_another_kind_is_not_counted_twice(calculator, tmp_path):
    scenarios = {"own": alone("TX", 40, 0, self_employment_income=300_000)}
    doubts = audit_board(board_of(scenarios, calculator, tmp_path), calculator).doubts
    as_a_service = [each for each in doubts if "sstb_self_employment" in json.dumps(each.witness)]
    assert {each.variable for each in as_a_service} == {FEDERAL}


def test_every_witness_gives_its_value(audit, board, calculator):
    results = calculator.call_many(json.dumps(each.witness) for each in audit.doubts)
    for doubt, result in zip(audit.doubts, results, strict=True):
        outputs = board.household(doubt.scenario_id).outputs
        (output,) = (each for each in outputs if each.key == doubt.variable)
        values = {name: entry["values"] for name, entry in result["results"].items()}
        assert output.read(values) == pytest.approx(doubt.alternative_value, abs=0.02)


def test_answers_that_take_a_reading_put_its_question_first(audit, board, calculator):
    last = [each for each in audit.likely if each.name in (CAR_LOAN, "survivor-benefits")][-1]
    doubt = last.doubts[0]
    answers = {
        model: {doubt.scenario_id: {doubt.variable: value}}
        for model, value in {"a": doubt.alternative_value, "b": doubt.reference, "c": None}.items()
    }
    first = audit_board(board, calculator, answers=answers).questions[0]
    assert first.name == last.name != audit.questions[0].name
    assert first.doubts[0].matching_alternative == ("a",)
    assert first.doubts[0].matching_reference == ("b",)


def test_a_settled_board_leaves_no_likely_doubt_scored(board, calculator, tmp_path):
    scenarios, excluded = settle(SCENARIOS, board.households, calculator)
    settled = board_of(scenarios, calculator, tmp_path, excluded)
    assert not [d for q in audit_board(settled, calculator).likely for d in q.doubts if d.scored]
    prompt = settled.prompt(settled.household("car"), "tool").text
    assert "- The auto loan interest does not count as qualified passenger" in prompt
    assert settled.household("plain").statements == ()


def test_a_board_s_own_prompt_can_settle_a_question(audit, board, calculator):
    (doubt,) = likely(audit, "car", FEDERAL)
    said = attrs.evolve(board.household("car"), own_prompt=f"They are citizens.\n{doubt.settles}")
    assert CAR_LOAN not in {each.question for each in calculator.doubts([said])}


def test_why_marks_what_is_in_doubt(board, calculator):
    lines = derive_reference(board.household("ssdi"), calculator, MEDICARE).derivation.lines()
    assert [ln.name for ln in lines if "assumed" in ln.notes] == [MONTHS.replace("-", "_")]
    assert lines[-1].label.endswith("Another reading gives yes.")


@pytest.mark.engine
def test_a_later_year_rests_on_projected_law(cache_dir, tmp_path, full_size):
    if not full_size:
        pytest.skip("another year takes another engine, so it runs with PILOT_FULL_TESTS=1")
    with Calculator(year=2040) as later:
        board = board_of({"plain": alone("TX", 40, 60_000, year=2040)}, later, tmp_path)
        doubts = likely(audit_board(board, later, likely_only=True), "plain", FEDERAL)
        lines = later.why(board.household("plain"), FEDERAL).lines()
    (doubt,) = (each for each in doubts if each.input == "gov.irs.deductions.standard.amount")
    assert (doubt.kind, doubt.alternative_value > doubt.reference) == ("projected", True)
    (line,) = (each for each in lines if each.name == f"{doubt.input}.SINGLE")
    assert (line.notes, line.citation) == (("projected",), None)


def test_defaults_from_public_reports_get_a_hint(shared, calculator):
    text = (shared / "cases/audit/assumed_inputs.jsonl").read_text()
    cases = [json.loads(line) for line in text.splitlines()]
    results = Guide(calculator).call_many(each["call"] for each in cases)
    for case, result in zip(cases, results, strict=True):
        assert any(case["hint_names"] in hint["variable"] for hint in result["hints"]), case["name"]


@pytest.mark.engine
def test_the_real_board_s_exclusions_are_found(request, shared, real_board, full_size):
    if not full_size:
        pytest.skip("the whole board is audited with PILOT_FULL_TESTS=1")
    audit = audit_board(real_board, request.getfixturevalue("board_calculator"), likely_only=True)
    found = {(each.scenario_id, each.variable) for each in audit.doubts}
    excluded = [(h.id, key, why) for h in real_board.households for key, why in h.excluded.items()]
    assert sum(each[:2] in found for each in excluded if "unlisted" in each[2]) >= 25
    assert len(audit.likely) <= 30
    assert len(found) <= 198
    with (shared / "cases/audit/car_loan.csv").open() as file:
        published = {(row["scenario_id"], row["variable"]) for row in csv.DictReader(file)}
    assert published <= {
        (d.scenario_id, d.variable) for d in audit.doubts if d.question == CAR_LOAN
    }
