"""`pilot oracle`, `pilot board`, and the refusal to run on a calculator that has drifted."""

import csv
import json
import shutil

import pytest

from engine_bridge import measure_drift, read_board
from pilot._errors import UsageError
from pilot._run.running import drift_warning

HEAD = {"name": "head", "age": 40, "employment_income": 1000}
SCENARIO = {"state": "TX", "year": 2026, "adults": [HEAD]}
CONVENTIONS = {"conventions.json": {"gov.x": {"2026-01-01.2026-12-31": 1}}}


def made_with(version):
    bundles = {"us": {"model_version": version}}
    return {"reference_outputs.csv.meta.json": {"policyengine_bundles": bundles}}


def small_board(folder, files=None):
    folder.mkdir(exist_ok=True)
    with (folder / "scenarios.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows(
            [["scenario_id", "scenario_json"], ["a", json.dumps(SCENARIO)]]
        )
    (folder / "reference_outputs.csv").write_text("scenario_id,variable,value\na,snap,100\n")
    for name, value in (files or {}).items():
        (folder / name).write_text(json.dumps(value))
    return folder


class Answering:
    """A calculator that gives one result, whatever it is asked."""

    engine_version = "2.50.0"

    def __init__(self, snap=None, result=None):
        self.result = result or {"results": {"snap": {"values": {"unit": snap}}}}

    def call_many(self, calls):
        return [self.result for _ in calls]


def refusal(folder, calculator, **options):
    board = read_board(folder)
    try:
        if (drift := measure_drift(board, calculator, **options)).mismatches:
            drift_warning(drift, is_allowed=False)
    except UsageError as error:
        return str(error)
    return None


def test_drift_follows_the_hit_rule(tmp_path):
    """A dollar passes, even on another engine; a cent more is refused with both numbers."""
    board = small_board(tmp_path, made_with("2.41.0"))
    assert refusal(board, Answering(101)) is None
    assert "snap of a (101.01 against 100.00)" in refusal(board, Answering(101.01))


def test_excluded_outputs_never_drift(tmp_path):
    """An output that is not scored does not stop a run."""
    exclusion = {"scenario_id": "a", "variable": "snap", "reason_code": "defect"}
    board = small_board(tmp_path, {"reference_exclusions.json": {"exclusions": [exclusion]}})
    assert refusal(board, Answering(0)) is None


@pytest.mark.parametrize(
    ("files", "reform", "said", "unsaid"),
    [
        (made_with("2.41.0") | CONVENTIONS, None, "pip install policyengine-us==2.41.0", "older"),
        (made_with("1.755.4") | CONVENTIONS, None, "older than any", "conventions"),
        (made_with("2.41.0"), None, "Also, the board has no conventions.json", "edited"),
        (made_with("2.50.0"), None, "Likely cause: the board has no conventions.json", "install"),
        (made_with("2.50.0"), "r.py:r", "The reform r.py:r may not be", "conventions"),
        (made_with("2.50.0") | CONVENTIONS, None, "probably been edited", "install"),
        (CONVENTIONS, None, "does not say which engine", "edited"),
    ],
)
def test_likely_cause(tmp_path, files, reform, said, unsaid):
    """The refusal names the causes that the evidence allows, and no other."""
    message = refusal(small_board(tmp_path, files), Answering(0), reform=reform)
    assert said in message
    assert unsaid not in message
    assert "--allow-drift" in message


def test_failed_calculation_is_the_cause(tmp_path):
    """Where the calculator refuses a true household, its reason is given."""
    calculator = Answering(result={"error": "validation", "problems": ["unknown variable 'x'"]})
    message = refusal(small_board(tmp_path, made_with("2.50.0")), calculator)
    assert "failed on a (validation: unknown variable 'x')" in message
    assert "conventions" not in message


@pytest.fixture
def edited_sample(sample_board, tmp_path):
    """The sample, with one reference $2 off."""
    folder = shutil.copytree(sample_board, tmp_path / "edited")
    path = folder / "reference_outputs.csv"
    path.write_text(path.read_text().replace("sample_01,snap,0.0", "sample_01,snap,2.0"))
    return folder


@pytest.mark.engine
def test_oracle_passes_the_sample(pilot, sample_board, tmp_path):
    """Every reference of the sample is reproduced, and each has its row."""
    result = pilot("oracle", "--board", sample_board, "--out-dir", tmp_path, "--json")
    summary = json.loads((tmp_path / "oracle_summary.json").read_text())
    rows = list(csv.DictReader((tmp_path / "oracle.csv").read_text().splitlines()))
    assert result.code == 0
    assert json.loads(result.out) == summary
    assert summary["matches"] == summary["scored_outputs"] == len(rows) > 200


@pytest.mark.engine
def test_oracle_fails_on_a_mismatch(pilot, edited_sample, tmp_path):
    """One wrong reference gives status 1, and is the only row that does not match."""
    result = pilot("oracle", "--board", edited_sample, "--out-dir", tmp_path / "out")
    rows = csv.DictReader((tmp_path / "out" / "oracle.csv").read_text().splitlines())
    assert result.code == 1
    assert [(r["scenario_id"], r["variable"]) for r in rows if r["match"] == "False"] == [
        ("sample_01", "snap")
    ]


@pytest.mark.engine
def test_check_lists_what_is_not_reproduced(pilot, sample_board, edited_sample):
    """A sound board passes, and an edited one lists its reference beside the engine's value."""
    assert pilot("board", "check", sample_board).code == 0
    result = pilot("board", "check", edited_sample)
    assert result.code == 1
    assert ["sample_01", "snap", "2.00", "0.00"] in [
        line.split() for line in result.out.split("\n")
    ]


def test_check_validates_every_file(pilot, tmp_path):
    """A fault in the predictions, which most commands never read, is found without the engine."""
    board = small_board(tmp_path)
    report = json.loads(pilot("board", "check", board, "--files-only", "--json").out)
    assert (report["households"], report["prompt_source"]) == (1, "rendered")
    (board / "predictions.csv").write_text("model,scenario_id,variable,prediction\nm,a,snap,x\n")
    result = pilot("board", "check", board)
    assert result.code == 2
    assert "predictions.csv, row 2: 'x' is not a number" in result.err


def test_import(pilot, tmp_path):
    """The prompts come out of the data file, and the new board is described."""
    data = {"scenarios": {"a": {"prompt": {"tool": "T", "json": "J"}}}}
    folder = small_board(tmp_path / "run", {"data.json": data})
    result = pilot("board", "import", folder, "--out-dir", tmp_path / "board")
    assert result.code == 0
    assert "the board's own" in result.out
    assert read_board(tmp_path / "board").identity == read_board(folder).identity
    assert not (tmp_path / "board" / "data.json").exists()


def test_import_names_the_run_folders_inside(pilot, tmp_path):
    (tmp_path / "snapshot" / "runs").mkdir(parents=True)
    runs = [small_board(tmp_path / "snapshot" / name) for name in ("runs/us", "uk")]
    result = pilot("board", "import", tmp_path / "snapshot", "--out-dir", tmp_path / "board")
    assert (result.code, (tmp_path / "board").exists()) == (2, False)
    assert all(str(run) in result.err for run in runs)


@pytest.mark.engine
def test_new(pilot, tmp_path):
    """A generated board is written, and is said to be synthetic."""
    result = pilot("board", "new", "--households", 2, "--seed", 3, "--out-dir", tmp_path)
    assert result.code == 0
    assert "synthetic, and not representative" in result.out
    assert len(read_board(tmp_path).households) == 2


@pytest.mark.parametrize("inside", [".", "results"])
def test_nothing_is_written_into_a_board(pilot, tmp_path, inside):
    """An output folder at or under a board is refused by each command."""
    board = small_board(tmp_path)
    for command in (
        ["oracle", "--board", board],
        ["board", "import", board],
        ["board", "new", "--households", 1, "--seed", 1],
    ):
        result = pilot(*command, "--out-dir", board / inside)
        assert result.code == 2
        assert "inside the board" in result.err
    assert len(list(board.iterdir())) == 2


@pytest.mark.engine
def test_upgrade(pilot, edited_sample, tmp_path):
    """The screen and the JSON give the one reference that moved, and what was dropped."""
    flags = ("--drop", "takes_up_dc_ptc", "--out-dir")
    shown = pilot("board", "upgrade", edited_sample, *flags, tmp_path / "a")
    assert "1 of those are scored" in shown.out
    assert ["snap", "AZ", "sample_01", "2.00", "0.00", "yes"] in map(
        str.split, shown.out.split("\n")
    )
    assert "Dropped takes_up_dc_ptc." in shown.out
    found = json.loads(
        pilot("board", "upgrade", edited_sample, *flags, tmp_path / "b", "--json").out
    )
    assert [(each["variable"], each["new"]) for each in found["changes"]] == [("snap", 0)]
    assert found["parent"] == read_board(edited_sample).identity


@pytest.mark.parametrize("renames", [["a"], ["a="], ["a=b", "a=c"]], ids=" ".join)
def test_upgrade_refuses_a_malformed_rename(pilot, tmp_path, renames):
    """Before any work, and naming the flag."""
    flags = [word for each in renames for word in ("--rename", each)]
    old, new = small_board(tmp_path / "old"), tmp_path / "new"
    result = pilot("board", "upgrade", old, "--out-dir", new, *flags)
    assert (result.code, new.exists()) == (2, False)
    assert "--rename" in result.err
