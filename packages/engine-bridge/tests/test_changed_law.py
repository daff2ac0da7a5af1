"""A change of law: its file, a board that holds it, the calculator that lags it, and its guards."""

import json
from importlib.metadata import version

import attrs
import pytest
from made_boards import make_board

from engine_bridge import (
    Ancestor,
    BoardError,
    Calculator,
    OldLaw,
    generate_board,
    import_board,
    measure_drift,
    read_board,
    read_law,
    require_stated_law,
    upgrade_board,
)
from engine_bridge._board.law import file, unstated
from engine_bridge._board.law.moved import law_files, require_effect
from engine_bridge._board.prompts import render_facts

pytestmark = pytest.mark.engine

RATE = "gov.irs.payroll.social_security.rate.employee"
SINGLE = "gov.irs.deductions.standard.amount.SINGLE"
LAW = f'name = "A cut"\ndescription = "For all."\n[parameters]\n"{RATE}" = 0.052\n'
# Wages of $52,000.60, at 6.2% or 5.2%, and 1.45% for Medicare.
OLD, NEW = 3978.05, 3458.04


def references(payroll_tax):
    return [["a_single", "payroll_tax", payroll_tax], ["b_family", "self_employment_tax", 0]]


@pytest.fixture(scope="module")
def read(calculator, tmp_path_factory):
    """`read_law` for a file's text, on the session's engine."""

    def read(text):
        path = tmp_path_factory.mktemp("law") / "law.toml"
        path.write_bytes(text.encode())
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(file, "Calculator", lambda **_: Borrowed(calculator))
            return read_law(path)

    return read


@attrs.frozen
class Borrowed:
    calculator: Calculator

    def __enter__(self):
        return self.calculator

    def __exit__(self, *_):
        pass


@pytest.fixture(scope="module")
def changed(read):
    with Calculator(law=read(LAW), workers=1) as calculator:
        yield calculator


@pytest.fixture(scope="module")
def stored(changed, tmp_path_factory):
    plain = read_board(make_board(tmp_path_factory.mktemp("plain"), references=references(NEW)))
    return law_files(plain.households, changed) | {"board.json": {"format": 2, "law": "A cut"}}


@pytest.fixture
def board(stored, tmp_path):
    return read_board(make_board(tmp_path / "board", stored, references=references(NEW)))


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (f'"{SINGLE}" = 20000', "Standard deduction, single: $20,000, in place of $16,100."),
        (f'"{RATE}" = 0.051234567', "tax rate: 5.1234567%, in place of 6.2%."),
        ('"gov.irs.income.bracket.rates.2" = 0.11', "income tax rates, 2: 11%, in place of 12%."),
        (
            '"gov.irs.credits.ctc.amount.base[0].amount" = 3000.5',
            "amount in the bracket that starts at 0: $3,000.50, in place of $2,200.",
        ),
        ('"gov.irs.credits.eitc.phase_out.start[1].amount" = 3', "amount for 1 child: $3,"),
        ('"gov.irs.credits.eitc.max[3].amount" = 3', "amount for 3 or more children: $3,"),
        (
            '"gov.usda.snap.max_allotment.main.CONTIGUOUS_US.1" = 400',
            "$400, in place of $298, and of $306 from 1 October.",
        ),
    ],
)
def test_the_statement_has_the_label_and_both_values(read, line, said):
    statement = read(f'name = "N"\n[parameters]\n{line}').statement
    assert said in statement
    assert "gov." not in statement


def test_a_file_as_people_type_it(read):
    """A byte order mark, CRLF, capitals, a path without quotes and a percentage change nothing."""
    typed = f'\ufeffName = "A cut"\r\nDescription = "For all."\r\n[Parameters]\r\n{RATE} = "5.2%"'
    assert read(typed) == read(LAW)


def test_every_problem_is_listed_at_once(read):
    lines = {
        'titel = "x"': "unknown key 'titel'",
        "[parameters]": "name must be text in quotes",
        '"gov.irs.deductions.standard.amount.SINGEL" = 1': "did you mean SINGLE",
        '"gov.irs.deductions.standard.amount" = 1': "holds several parameters",
        f'"{RATE}" = 5.2': "would be 520%",
        f'"{SINGLE}" = 16100': "changes nothing",
        '"gov.irs.payroll.social_security.cap" = "$1"': "expected a number",
        '"gov.irs.payroll.medicare.rate.employee" = nan': "at most 15 digits",
        '"gov.irs.credits.refundable" = 1': "is not a number",
        'description = "x"': "move it above",
    }
    with pytest.raises(BoardError) as refusal:
        read("\n".join(lines))
    assert [said for said in lines.values() if said not in str(refusal.value)] == []


def test_the_references_follow_the_law(board, changed):
    """Only a reference that moved has an old value."""
    assert not measure_drift(board, changed).mismatches
    assert [each.old_references for each in board.households] == [{"payroll_tax": OLD}, {}]
    with Calculator.for_board(board) as again, Calculator() as plain:
        assert again.fingerprint == changed.fingerprint != plain.fingerprint


def test_other_years_keep_their_law(changed):
    situation = {"people": {"you": {"age": 40, "employment_income": 10_000}}}
    taxes = [
        changed.evaluate([situation], ["employee_social_security_tax"], year)[0].values
        for year in (2025, 2026)
    ]
    assert [each["employee_social_security_tax"]["you"] for each in taxes] == pytest.approx(
        [620, 520]
    )


def test_every_prompt_states_the_law(board, stored, tmp_path):
    """Rendered prompts, a cliff's facts and the board's own prompts, each once."""
    statement, household = board.law.statement, board.households[0]
    own = {"a_single": "Work it out.", "b_family": f"Note. {statement}"}
    lines = [json.dumps({"scenario_id": id, "tool": t, "json": t}) for id, t in own.items()]
    files = stored | {"prompts.jsonl": "\n".join(lines)}
    worded = read_board(make_board(tmp_path / "own", files, references=references(NEW)))
    prompts = [b.prompt(h, "json").text for b in (board, worded) for h in b.households]
    assert [text.count(statement) for text in (*prompts, render_facts(household))] == [1] * 5


def test_a_board_keeps_its_law(board, tmp_path):
    """A copy is the same board, and one that has lost the file is refused."""
    assert import_board(board.path, tmp_path / "copy").identity == board.identity
    plain = read_board(make_board(tmp_path / "plain", references=references(NEW)))
    assert plain.identity != board.identity
    (board.path / "law.json").unlink()
    with pytest.raises(BoardError, match=r"law\.json is missing"):
        read_board(board.path)


def test_a_change_that_moves_nothing_is_refused(board, changed):
    require_effect(board.households, changed, ())
    with pytest.raises(BoardError, match=f"{RATE} moves no scored reference"):
        require_effect(board.households, changed, {("a_single", "payroll_tax")})


@pytest.mark.parametrize(
    ("parameters", "tax"),
    [(None, OLD), ({SINGLE: 1}, OLD), (json.dumps({RATE: 0.052}), NEW), ({RATE: 0}, 754.01)],
)
def test_the_old_law_until_the_call_sets_the_change(board, changed, parameters, tax):
    situation = board.households[0].situation
    call = {"situation": situation, "variables": ["employee_payroll_tax"], "parameters": parameters}
    result = OldLaw(changed).call(call)
    values = result["results"]["employee_payroll_tax"]["values"]
    assert values["tax_unit"] == pytest.approx(tax, abs=0.02)
    given = json.loads(parameters) if isinstance(parameters, str) else parameters
    assert result["parameters_set"] == (given or {})


def test_a_wrong_setting_is_refused_with_the_calls_other_problems(changed):
    parameters = {RATE + "s": 1, SINGLE: "20000"}
    call = {"situation": {"people": {"you": {}}}, "variables": ["snaps"], "parameters": parameters}
    problems = " ".join(OldLaw(changed).call(call | {"what_if": {"steps": []}})["problems"])
    for said in ("did you mean employee", "expected a number", "what_if", "unknown variable"):
        assert said in problems


def test_the_search_finds_a_stated_label_with_its_old_value(changed):
    queries = {
        "Employee-side Social Security tax rate": (RATE, 0.062),
        "Standard deduction, single": (SINGLE, 16100),
        "Individual income tax rates, 2": ("gov.irs.income.bracket.rates.2", 0.12),
        RATE: (RATE, 0.062),
    }
    for query, wanted in queries.items():
        found = OldLaw(changed).find_parameters({"query": query})["parameters"]
        assert wanted in [(each["path"], each["value"]) for each in found[:3]]
        assert len({each["path"].rpartition(".")[0] for each in found}) == 1


@pytest.fixture
def as_reform(changed, calculator, monkeypatch):
    """The changed calculator stands for one under a reform, beside the session's plain one."""
    monkeypatch.setattr(unstated.Calculator, "for_board", lambda *_, **__: Borrowed(calculator))
    return lambda board: unstated.require_assumed("r.py:r", board, changed, cache=True)


def upgraded(folder, source=None):
    """As `pilot board upgrade --reform` once wrote it: moved references, and the same prompts."""
    board = read_board(make_board(folder, references=references(NEW)))
    parent = {"a_single": {"payroll_tax": OLD}}
    engine = version("policyengine-us")
    step = Ancestor(
        identity="0", engine_version=source or engine, renamed={}, dropped=(), references=parent
    )
    return attrs.evolve(board, ancestors=(step,), engine_version=engine)


def test_a_reform_is_only_for_references_that_assumed_it(as_reform, tmp_path):
    as_reform(read_board(make_board(tmp_path / "conventions", references=references(NEW))))
    plain = read_board(make_board(tmp_path / "plain", references=references(OLD)))
    neither = read_board(make_board(tmp_path / "neither", references=references(500)))
    for board in (plain, neither, upgraded(tmp_path / "upgraded")):
        with pytest.raises(BoardError, match="a change of law that the prompts do not state"):
            as_reform(board)


def test_a_board_that_a_reform_moved_is_neither_run_nor_scored(calculator, board, tmp_path):
    with pytest.raises(BoardError, match="by a reform that its prompts do not state"):
        require_stated_law(upgraded(tmp_path / "upgraded"), calculator)
    for source in (None, "1.0.0"):
        with pytest.raises(BoardError, match="by a reform that its prompts do not state"):
            upgraded(tmp_path / "upgraded", source).require_scorable()
    with pytest.raises(BoardError, match="not the board's"):
        require_stated_law(board, calculator)


@pytest.mark.parametrize("write", [upgrade_board, import_board])
def test_no_board_is_written_under_an_unstated_law(write, tmp_path):
    reform = tmp_path / "cut.py"
    reform.write_text(f"cut = {{'{RATE}': {{'2026-01-01.2026-12-31': 0.052}}}}")
    plain = make_board(tmp_path / "plain", references=references(OLD))
    with pytest.raises(BoardError, match="--law"):
        write(plain, tmp_path / "new", reform=f"{reform}:cut")
    assert not (tmp_path / "new").exists()


def test_a_hard_board_for_another_year(full_size, tmp_path):
    if not full_size:
        pytest.skip("it draws some 70 households; set PILOT_FULL_TESTS=1")
    (tmp_path / "law.toml").write_text(LAW)
    options = {"year": 2027, "law": tmp_path / "law.toml", "hard": True}
    board = generate_board(tmp_path / "board", households=5, seed=1, **options)
    assert (board.year, board.law.year, len(board.households)) == (2027, 2027, 5)
    for each in board.households:
        amounts = [each.references[output.key] for output in each.outputs if not output.binary]
        assert amounts.count(0) < len(amounts) / 2
        assert "payroll_tax" in each.old_references
        assert "alone does not" not in render_facts(each)
    taxes = [
        each.references["federal_income_tax_before_refundable_credits"] for each in board.households
    ]
    assert sum(tax > 500 for tax in taxes) >= 2
