"""The manual's audit and rulings, as it gives them, from a board to a verified publication."""

import json
import os
import re
import shlex
import tomllib
from pathlib import Path

import pytest
from made_runs import make_record, make_run, read_csv, write_csv

from engine_bridge import read_board

pytestmark = pytest.mark.engine

MANUAL = (Path(__file__).resolve().parents[1] / "docs/boards.md").read_text("utf-8")
SECTIONS = re.search(r"## Audit a board\n.*?\n## Rule on a doubt\n.*?\n## ", MANUAL, re.DOTALL)[0]
FULL_SIZE = os.environ.get("PILOT_FULL_TESTS") == "1"
TAX = "federal_income_tax_before_refundable_credits"
# A single filer's tax on $50,000 in 2026, and with $1,000 more deducted at 12%.
STATED, RULED = 3820.0, 3700.0
ANSWERS = {"stated": STATED, "ruled": RULED, "lost": 9.0}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", SECTIONS, re.DOTALL)


def run_of(path, board, model, answer):
    given = {"loan": answer, "none": STATED}
    records = [
        make_record(id, variables=[TAX], predictions={TAX: value}, explanations={}, turns=[])
        for id, value in given.items()
    ]
    return make_run(path, records, board=board, model=model, arm="none", label=model)


@pytest.fixture(scope="module")
def place(tmp_path_factory, pilot):
    """A folder where the manual's commands have run, on two households and one with a loan."""
    folder = tmp_path_factory.mktemp("manual")
    board = folder / "boards/october"
    board.mkdir(parents=True)
    head = {"name": "head", "age": 40, "employment_income": 50_000}
    plain = {"state": "TX", "year": 2026, "adults": [head]}
    scenarios = {"loan": plain | {"household_inputs": {"auto_loan_interest": 1000}}, "none": plain}
    rows = [(id, json.dumps(scenario)) for id, scenario in scenarios.items()]
    write_csv(board / "scenarios.csv", [("scenario_id", "scenario_json"), *rows])
    rows = [(id, TAX, STATED) for id in scenarios]
    write_csv(board / "reference_outputs.csv", [("scenario_id", "variable", "value"), *rows])
    frozen = [("model", "scenario_id", "variable", "prediction"), *(("old", *row) for row in rows)]
    write_csv(board / "predictions.csv", frozen)
    run_of(folder / "runs/first", board, "first", RULED)
    for model, answer in ANSWERS.items():
        run_of(folder / "runs" / model, board, model, answer)
    (folder / "rulings.toml").write_text(blocks("toml")[0])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for line in "".join(blocks("console")).splitlines():
            result = pilot(*shlex.split(line.removeprefix("$ uv run pilot")))
            assert result.code == 0, result.err
    return folder


@pytest.fixture(autouse=True)
def _in_place(place, monkeypatch):
    monkeypatch.chdir(place)


def ruled(pilot, decision):
    board = Path("boards", decision)
    if not board.exists():
        Path(f"{decision}.toml").write_text(blocks("toml")[0].replace("either", decision))
        done = pilot("board", "rule", "boards/october", f"{decision}.toml", "--out-dir", board)
        assert done.code == 0, done.err
    return board


def test_the_python_example_writes_what_the_commands_write(capsys):
    exec(blocks("python")[0], {})
    assert capsys.readouterr().out == f"loan {TAX} {STATED} {RULED}\n"
    assert read_board("boards/ruled-again").identity == read_board("boards/ruled").identity
    assert read_csv(Path("audits/again/doubts.csv")) == read_csv(Path("audits/october/doubts.csv"))


def test_a_witness_gives_its_doubts_value_and_the_draft_rules_on_it(pilot):
    (doubt,) = (d for d in read_csv(Path("audits/october/doubts.csv")) if "vehicle" in d["input"])
    assert (doubt["tier"], doubt["because"]) == ("likely", "auto_loan_interest")
    assert (doubt["matching_reference"], float(doubt["alternative_value"])) == ("1", RULED)
    assert str(RULED) in pilot("calc", "-", "--board", "boards/october", stdin=doubt["witness"]).out
    assert "Why the reference is what it is" in Path("audits/october/report.html").read_text()

    draft, rule = Path("audits/october/rulings.toml"), ("board", "rule", "boards/october")
    assert not any(each["decision"] for each in tomllib.loads(draft.read_text())["ruling"])
    assert "needs a decision" in pilot(*rule, draft, "--out-dir", "boards/draft").err
    draft.write_text(draft.read_text().replace('decision = ""', 'decision = "exclude"'))
    assert pilot(*rule, draft, "--out-dir", "boards/draft").code == 0
    assert TAX in read_board("boards/draft").household("loan").excluded
    assert pilot("board", "audit", "boards/october", "--out-dir", draft.parent).code == 2


def test_a_trial_gives_the_scores_that_each_ruled_board_gives(pilot):
    runs = [f"runs/{model}" for model in ANSWERS]
    before = set(Path().rglob("*"))
    command = ("board", "rule", "boards/october", "rulings.toml", "--try", "--runs", *runs)
    assert re.search(r"ruled +50\.0 \(3\) +100\.0 \(1\) +100\.0 \(1\)", pilot(*command).out)
    (tried,) = json.loads(pilot(*command, "--json").out)["rulings"]
    assert set(Path().rglob("*")) == before
    (reference,) = tried["references"]
    assert reference["matching_reference"] == ["stated", "old (frozen)"]
    assert reference["matching_alternative"] == ["ruled"]
    expected = {
        "keep": [1, 0.5, 0.5],
        "exclude": [1, 1, 1],
        "replace": [0.5, 1, 0.5],
        "either": [1, 1, 0.5],
    }
    for decision, scores in expected.items():
        assert [tried["standings"][decision][model]["score"] for model in ANSWERS] == scores
        board = ruled(pilot, decision)
        found = [json.loads(pilot("score", run, "--board", board, "--json").out) for run in runs]
        assert [each["summary"][0]["weighted_exact"] for each in found] == scores


def misses(pilot, model, board):
    return json.loads(pilot("diagnose", f"runs/{model}", "--board", board, "--json").out)["misses"]


def test_either_value_is_right_in_a_diagnosis_and_a_page(pilot):
    assert [len(misses(pilot, model, "boards/ruled")) for model in ANSWERS] == [0, 0, 1]
    assert pilot("report", "runs/ruled", "--board", "boards/ruled").code == 0
    (page,) = Path("runs/ruled/rescored").glob("*/report.html")
    assert "$3,820.00 or $3,700.00" in page.read_text()


def test_a_miss_of_a_replaced_reference_is_not_put_down_to_the_engine(pilot):
    board = ruled(pilot, "replace")
    (stated,), (lost,) = (misses(pilot, model, board) for model in ("stated", "lost"))
    for miss in (stated, lost):
        assert "car-loan" in miss["explanation"]
        assert miss["category"] != "engine_differs_from_reference"
    assert (stated["blame"], lost["blame"]) == ("board", "model")


@pytest.mark.parametrize("decision", ["replace", "either"] if FULL_SIZE else ["replace"])
def test_a_run_on_a_ruled_board_is_published_and_replayed(pilot, decision):
    board, run, paper = ruled(pilot, decision), f"runs/on-{decision}", f"papers/{decision}"
    for command in (
        ("oracle", "--board", board, "--out-dir", f"checks/{decision}"),
        ("run", "--simulate", "--model", "gpt-6-sol", "--board", board, "--out-dir", run),
        ("publish", run, "--output", paper),
        ("verify", paper, "--replay"),
    ):
        result = pilot(*command)
        assert result.code == 0, result
    assert read_board(f"{paper}/board").rulings == read_board(board).rulings
    assert "car-loan" in Path(paper, "README.md").read_text()
