"""`pilot study report` on a study that the stand-in answered, diagnosed on a toy engine."""

import json
import shutil

import pytest
from made_runs import REFERENCES, ToyCalculator, make_board, read_csv

from contracts.simulation import Call, Reply, StandIn
from pilot import Results, UsageError

pytestmark = pytest.mark.usefixtures("no_drawing")

STUDY = """
name = "care"
board = "board"
models = ["gpt-6-sol", "gemini-4-argon"]
arms = ["none", "careful"]
repeats = 2
budget_usd = 50

[arm.careful]
base = "none"
instructions = "Take care."
"""


def answer(request):
    """Only Sol without the instruction gets SNAP wrong."""
    careless = request.model == "gpt-6-sol" and "Take care" not in request.prompt
    values = REFERENCES | ({"snap": 0} if careless else {})
    outputs = {key: {"value": v, "explanation": f"So. value = {v}"} for key, v in values.items()}
    if "submit_outputs" in request.tools:
        return Reply(calls=[Call("submit_outputs", {"outputs": outputs})])
    return Reply(json.dumps({"outputs": outputs}))


@pytest.fixture(scope="module")
def finished(tmp_path_factory, pilot):
    root = tmp_path_factory.mktemp("study")
    make_board(root / "board", ids=[f"h{n}" for n in range(8)])
    (root / "study.toml").write_text(STUDY)
    with StandIn(answer) as server:
        done = pilot("study", "run", root / "study.toml", "--out-dir", root / "out", env=server.env)
    assert done.code == 0, done.err
    return root


@pytest.fixture
def study(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy") / "out"


@pytest.fixture(autouse=True)
def engines(monkeypatch):
    opened = []
    monkeypatch.setattr(
        "pilot._results.diagnosing.open_calculator",
        lambda *_, **__: opened.append(1) or ToyCalculator(),
    )
    return opened


def test_the_report_says_what_the_study_found(pilot, study, engines):
    """One engine serves all the cells of a report."""
    result = pilot("study", "report", study, "--json")
    found = json.loads(result.out)
    keys = ("model", "arm", "control", "difference", "p", "p_holm")
    assert [tuple(each[key] for key in keys) for each in found["comparisons"]] == [
        ("gemini-4-argon", "careful", "none", 0, 1, 1),
        ("gpt-6-sol", "careful", "none", 0.5, 2 / 256, 4 / 256),
    ]
    stored = json.loads((study / "study.json").read_text())
    assert found["spent_usd"] == pytest.approx(stored["spent_usd"])
    (coverage,) = found["coverage_of_causes"]
    assert found["causes"] == []
    assert "0 of 16 misses. Not explained: 16, worth 25.00 points a run" in coverage
    parts = read_csv(study / "parts.csv")
    assert {(row["run"], row["cause"]) for row in parts} == {
        (f"gpt-6-sol/none/{repeat}", "") for repeat in (1, 2)
    }
    page = (study / "report.html").read_text()
    assert len(found["runs"]) == 8
    assert all((study / run["report"]).is_file() and run["report"] in page for run in found["runs"])

    out = pilot("study", "report", study).out
    assert out.startswith("On 8 households, 1 of 2 models scores higher")
    assert (result.code, engines) == (0, [1, 1])


def test_cells_that_are_missing_or_left_out_are_not_scored(pilot, study):
    """The spend is then that of the cells which are kept."""
    cells = json.loads((study / "study.json").read_text())["cells"]
    kept = sum(cell["spent_usd"] for cell in cells if cell["model"] != "gpt-6-sol")
    found = json.loads(pilot("study", "report", study, "--without", "gpt-6-sol", "--json").out)
    assert {each["model"] for each in found["entrants"]} == {"gemini-4-argon"}
    assert found["spent_usd"] == pytest.approx(kept)
    assert (
        "--without nobody is no run's" in pilot("study", "report", study, "--without", "nobody").err
    )
    shutil.rmtree(study / "cells/gpt-6-sol/none/1")
    assert "journal.jsonl is missing" in pilot("study", "report", study).err


def test_an_edited_record_is_named_and_changes_no_figure(pilot, study):
    path = study / "cells/gpt-6-sol/none/1/households/h0.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"predictions": REFERENCES}))
    for command in (("study", "report"), ("compare",)):
        result = pilot(*command, study, "--json")
        assert json.loads(result.out)["comparisons"][1]["difference"] == 0.5
        assert (result.code, "h0 differs from the journal" in result.err) == (1, True)


def test_score_points_a_study_to_its_own_command(pilot, study):
    assert "pilot study report" in pilot("score", study).err


def test_an_edited_cost_is_noticed_too(pilot, study):
    before = json.loads(pilot("compare", study, "--json").out)
    path = study / "cells/gpt-6-sol/careful/2/households/h0.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"totals": {"cost_usd": 0}}))
    after = json.loads(pilot("compare", study, "--json").out)
    assert (len(after["edited_records"]), after["entrants"]) == (1, before["entrants"])


def go_on(pilot, study, text):
    (study.parent / "study.toml").write_text(text)
    with StandIn(answer) as server:
        pilot("study", "run", study.parent / "study.toml", "--out-dir", study, env=server.env)


@pytest.mark.parametrize("command", [("study", "report"), ("compare",)], ids=["report", "compare"])
def test_what_the_file_no_longer_names_is_left_out_and_said(pilot, study, command):
    """Its cost still counts, and a report that was made of the whole is not taken as current."""
    spent = json.loads(pilot("study", "report", study, "--json").out)["spent_usd"]
    go_on(pilot, study, "limit = 3" + STUDY.replace(', "gemini-4-argon"', ""))
    found = json.loads(pilot(*command, study, "--json").out)
    assert ({each["model"] for each in found["entrants"]}, found["households"]) == (
        {"gpt-6-sol"},
        3,
    )
    said = " ".join(found["caveats"])
    assert "5 households answered and then dropped" in said
    assert "4 cells run and then dropped from the study (gemini-4-argon and gemini" in said
    if command != ("compare",):
        assert found["spent_usd"] == pytest.approx(spent)
        assert "0 of 6 misses" in found["coverage_of_causes"][0]


def test_an_unfinished_study_says_so(pilot, study):
    """Here the budget has no room for a third repeat."""
    go_on(pilot, study, STUDY.replace("repeats = 2", "repeats = 3").replace("= 50", "= 0.01"))
    said = " ".join(json.loads(pilot("study", "report", study, "--json").out)["caveats"])
    assert "0 of 8 households are done in every cell, and 64 of 96 conversations" in said
    assert "4 cells with no household yet" in said


@pytest.mark.parametrize("command", [("study", "report"), ("compare",)], ids=["report", "compare"])
def test_a_cell_that_is_an_older_copy_is_refused(pilot, study, command):
    """It agrees with itself, and only study.json knows that it had cost more."""
    shutil.rmtree(study)
    go_on(pilot, study, "limit = 2" + STUDY)
    older = shutil.copytree(study / "cells/gpt-6-sol/none/1", study.parent / "older")
    go_on(pilot, study, STUDY)
    shutil.rmtree(study / "cells/gpt-6-sol/none/1")
    older.rename(study / "cells/gpt-6-sol/none/1")
    result = pilot(*command, study)
    assert (result.code, "is older than" in result.err) == (2, True)


def test_a_study_is_compared_by_the_weights_that_are_chosen(pilot, study):
    """SNAP is one program of three. The cells' own scores stay PolicyBench's."""
    found = json.loads(pilot("study", "report", study, "--weights", "equal", "--json").out)
    assert found["comparisons"][1]["difference"] == pytest.approx(1 / 3)
    assert min(run["weighted_exact"] for run in found["runs"]) == 0.5
    assert "with equal weights" in (study / "report.html").read_text()
    assert "stay by exact match" in found["caveats"][0]
    results = Results(study, weights="equal")
    assert results.comparison.conclusion == found["conclusion"]
    with pytest.raises(UsageError, match="default score"):
        results.publish(study.parent / "paper")


def test_a_study_is_scored_on_corrected_references(study, tmp_path):
    """The boards are unrelated, and the records' own hashes show that the prompts are the same."""
    corrected = make_board(
        tmp_path / "corrected", ids=["h0", "h1"], references=REFERENCES | {"snap": 0}
    )
    best, *_ = Results(study).on(corrected).comparison.entrants
    assert (best.model, best.arm, best.score, best.households) == ("gpt-6-sol", "none", 1, 2)
