"""The README's first command, from a sample board to a report."""

import json
import shlex
from collections import Counter

import pytest
from made_runs import read_csv

pytestmark = pytest.mark.engine

MODELS = ("gpt-6-sol", "claude-opus-5.5", "gemini-4-argon")
CATEGORIES = {
    "no_answer",
    "tool_error_or_cap",
    "wrong_variable_or_period",
    "answer_differs_from_tool",
    "wrong_input_mapping",
}


@pytest.fixture(scope="module")
def demo(pilot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    result = pilot("demo", "--out-dir", folder)
    assert result.code == 0, result.err
    return folder, result.out


@pytest.mark.parametrize("model", MODELS)
def test_the_diagnosis_finds_every_kind_of_mistake(demo, model):
    """On each path, from the records alone, with the misplaced inputs and lost child named."""
    run = demo[0] / f"simulated-{model}-pe"
    diagnosis = json.loads((run / "diagnosis.json").read_text())
    assert set(diagnosis["categories"]) == CATEGORIES
    repairs = [repair for miss in diagnosis["misses"] for repair in miss["minimal_repairs"] or ()]
    for cause in ("head.taxable_interest_income", "head.home_mortgage_interest", "child2"):
        assert [cause] in repairs
    assert (run / "report.html").is_file()


def test_most_misses_by_hand_are_explained_and_are_of_the_kinds_that_real_models_make(demo):
    """The leading cause is on the screen, and a child who was left out is no luck for wages."""
    folder, out = demo
    parts = [
        row for row in read_csv(folder / "simulated-comparison/parts.csv") if row["arm"] == "none"
    ]
    kinds = Counter(row["kind"] for row in parts)
    assert {"law_value", "rule_missed", "fact", "arithmetic", "answer_off_working"} <= set(kinds)
    assert kinds[""] < len(parts) / 2
    assert "standard deduction: wrong number" in out
    households = read_csv(folder / "simulated-gpt-6-sol-pe/situation_fidelity.csv")
    (forgot,) = (row for row in households if "child2" in row["differences"])
    assert "payroll_tax" in forgot["lucky_outputs"]
    assert "payroll_tax" not in forgot["exposed_outputs"]


def test_everything_says_simulated(demo):
    """The screen does, each folder's name, and each result file."""
    folder, out = demo
    assert out.startswith("Everything in this demo is simulated")
    made = [path for path in folder.iterdir() if path.name != "sample-board"]
    assert all("simulated" in path.name.lower() for path in made)
    results = [
        path
        for path in folder.glob("simulated-*-*-*/**/*")
        if path.suffix in (".json", ".csv", ".html")
    ]
    assert len(results) > 100
    assert [path for path in results if "simulated" not in path.read_text().lower()] == []


def test_it_is_one_screen_that_ends_with_the_report(demo):
    """It shows a miss of each kind and the boundary result, and the report links to every run."""
    folder, out = demo
    lines = out.splitlines()
    assert len(lines) <= 26
    for words in ("A miss without the calculator", "A miss with it", "25 of 25", ": verified."):
        assert words in " ".join(lines)
    report = folder / "simulated-comparison/report.html"
    assert lines[-3] == f"The report: {report.as_uri()}"
    page = report.read_text(encoding="utf-8")
    assert all(f"../simulated-{model}-none/report.html" in page for model in MODELS)


def test_the_closing_command_is_a_capped_smoke(demo, pilot):
    """It is accepted as printed, and its budget lets a household start."""
    words = shlex.split(demo[1].splitlines()[-1])
    assert words[:4] == ["uv", "run", "pilot", "run"]
    ahead = json.loads(pilot(*words[3:], "--dry-run", "--json").out)
    assert ahead["households"] == 5
    assert ahead["reserve_usd"] + ahead["likely_usd"] < ahead["budget_usd"]


def test_a_folder_in_use_is_left_alone(demo, pilot):
    """The demo overwrites nothing."""
    result = pilot("demo", "--out-dir", demo[0])
    assert (result.code, "not empty" in result.err) == (2, True)
