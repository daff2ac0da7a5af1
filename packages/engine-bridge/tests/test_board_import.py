"""Importing one of PolicyBench's run folders, and restating its reform."""

import gzip
import json
import subprocess
import sys

import pytest
from made_boards import SCENARIOS, exclusions, make_board, table

from engine_bridge import BoardError, import_board, read_board

YEAR = "2026-01-01.2026-12-31"


@pytest.fixture
def run_folder(tmp_path):
    scenarios = {name: {"prompt": {"tool": f"t {name}\r\n", "json": "é"}} for name in SCENARIOS}
    data = {"countries": {"us": {"scenarios": scenarios, "bulk": ["x" * 1000] * 1000}}}
    files = {
        "data.json.gz": gzip.compress(json.dumps(data).encode(), compresslevel=0),
        "predictions.csv": (
            "model,scenario_id,variable,prediction,raw_response\n"
            f"m,b_family,snap,-0.125,{'x' * 100_000}\nm,a_single,payroll_tax,,\n"
        ),
        "reference_exclusions.json": exclusions(("b_family", "snap", "defect")),
        "conventions.json": {"gov.irs.payroll.social_security.cap": {YEAR: 1000}},
        "notes.txt": "not part of a board",
    }
    return make_board(tmp_path / "run", files)


def test_import_is_the_same_board_but_small(run_folder, tmp_path):
    """The copy has the source's identity, prompts and answers, and none of its bulk."""
    source, board = read_board(run_folder), import_board(run_folder, tmp_path / "board")
    assert board.identity == source.identity
    assert board.prompt(board.households[0], "tool").text == "t a_single\r\n"
    assert board.predictions("m") == {
        "a_single": {"payroll_tax": None},
        "b_family": {"snap": -0.125},
    }
    assert sum(path.stat().st_size for path in board.path.iterdir()) < 5_000
    assert json.loads((board.path / "board.json").read_text())["format"] == 1


def test_import_overwrites_nothing(run_folder, tmp_path):
    """A folder that holds anything, or lies inside the source, is refused."""
    with pytest.raises(BoardError, match="already holds something"):
        import_board(run_folder, tmp_path)
    with pytest.raises(BoardError, match="inside the board"):
        import_board(run_folder, run_folder / "small")
    assert not (run_folder / "small").exists()


def test_broken_source_leaves_nothing(run_folder, tmp_path):
    """A fault in any file stops the import before it writes."""
    (run_folder / "predictions.csv").write_text("model,scenario_id\n")
    with pytest.raises(BoardError, match=r"predictions\.csv"):
        import_board(run_folder, tmp_path / "board")
    assert not (tmp_path / "board").exists()


REFORMS = """
from policyengine_core.periods import instant
from policyengine_core.reforms import Reform

def reform_of(change):
    return type("reform", (Reform,), {"apply": change})

def set_rate(**when):
    return reform_of(lambda system: system.parameters.taxes.income_tax_rate.update(**when))

one_year = set_rate(period="year:2026:1", value=0.5)
onward = set_rate(start=instant("2014-06-01"), value=float("inf"))
no_effect = set_rate(period="year:2026:1", value=0.15)
bracket = {"taxes.social_security_contribution[1].rate": {"2026-01-01.2026-12-31": 0.5}}
no_value = set_rate(period="year:2026:1", value=None)
neutralize = reform_of(lambda system: system.neutralize_variable("income_tax"))
in_place = reform_of(lambda system: system.variables["income_tax"].formulas.clear())
drop = reform_of(lambda system: system.parameters.taxes.children.pop("income_tax_rate"))
"""
# The engine's toy country has the real machinery, and loads in a moment.
COMPARE_EACH = """
import json, sys
from policyengine_core.country_template import CountryTaxBenefitSystem
from engine_bridge._board.importing.restating import compare
print(json.dumps({
    name: compare(CountryTaxBenefitSystem(), f"{sys.argv[1]}:{name}", {}) for name in sys.argv[2:]
}))
"""
RATE = "taxes.income_tax_rate"
RESTATED = {
    "one_year": {RATE: {YEAR: 0.5}},
    "onward": {RATE: {"2014-06-01.2999-12-31": "inf"}},
    "no_effect": {},
    "bracket": {"taxes.social_security_contribution[1].rate": {YEAR: 0.5}},
}
BEYOND = {
    "no_value": f"leaves the parameter {RATE} without a value",
    "neutralize": "changes the variable income_tax",
    "in_place": "changes the variable income_tax",
    "drop": f"removes the parameter {RATE}",
}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    path = tmp_path_factory.mktemp("reforms") / "reforms.py"
    path.write_text(REFORMS)
    command = [sys.executable, "-c", COMPARE_EACH, path, *RESTATED, *BEYOND]
    return json.loads(subprocess.check_output(command))


@pytest.mark.parametrize("name", RESTATED)
@pytest.mark.engine
def test_parameter_changes_are_restated(compared, name):
    """Exactly the stretches in which a value differs become conventions."""
    assert compared[name] == [RESTATED[name], []]


@pytest.mark.parametrize("name", BEYOND)
@pytest.mark.engine
def test_anything_more_is_named(compared, name):
    """A change that conventions cannot state is reported, even one made in place."""
    assert compared[name][1] == [BEYOND[name]]


@pytest.mark.engine
def test_import_with_a_reform(run_folder, tmp_path):
    """On the real engine, the reform joins the folder's conventions and wins where they meet."""
    reform = tmp_path / "reform.py"
    reform.write_text(
        "reform = {'gov.irs.payroll.social_security.cap': {'2026-07-01.2027-12-31': 2000}}"
    )
    board = import_board(run_folder, tmp_path / "board", reform=f"{reform}:reform")
    assert board.conventions == {
        "gov.irs.payroll.social_security.cap": {
            "2026-01-01.2026-06-30": 1000,
            "2026-07-01.2027-12-31": 2000,
        }
    }


@pytest.mark.engine
def test_reform_that_does_more_is_refused(run_folder, tmp_path):
    """The refusal names the change and the way out, and nothing is written."""
    reform = tmp_path / "reform.py"
    reform.write_text(REFORMS.replace('"income_tax"', '"snap"'))
    with pytest.raises(BoardError, match=r"changes the variable snap\. Import without --reform"):
        import_board(run_folder, tmp_path / "board", reform=f"{reform}:neutralize")
    assert not (tmp_path / "board").exists()


def test_import_keeps_explanations(run_folder, tmp_path):
    """They come back as written, and none can open as a spreadsheet's formula."""
    texts = ["=1+1 is wrong", 'Two lines,\n"quoted"']
    rows = [
        ["m", "b_family", "snap", "-5", texts[0]],
        ["m", "a_single", "payroll_tax", "", texts[1]],
    ]
    header = ["model", "scenario_id", "variable", "prediction", "Explanation"]
    (run_folder / "predictions.csv").write_text(table(header, rows))
    board = import_board(run_folder, tmp_path / "board")
    assert board.explanations("m") == {
        "b_family": {"snap": texts[0]},
        "a_single": {"payroll_tax": texts[1]},
    }
    assert b",-5.0,'=1+1" in gzip.decompress(board.predictions_file.read_bytes())
