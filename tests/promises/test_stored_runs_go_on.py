"""Earlier releases' runs and studies: edits to them are noticed, and they go on."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from contracts import RunDirectory, read_directory
from diagnose import read_run

HERE = Path(__file__).parent


@pytest.fixture
def stored(tmp_path):
    shutil.copytree(HERE / "cf5f05e", tmp_path / "cf5f05e")
    with tarfile.open(HERE / "af0eb66.tar.xz") as archive:
        archive.extractall(tmp_path / "af0eb66", filter="data")
    return tmp_path


def score(pilot, run):
    result = pilot("score", run, "--json")
    return result, json.loads(result.out)["summary"][-1]


def replies(folder):
    return sum(
        path.read_text().count('"event":"replied"') for path in folder.rglob("journal.jsonl")
    )


@pytest.mark.parametrize("name", ["cf5f05e/finished", "cf5f05e/no-tool", "af0eb66/run"])
@pytest.mark.parametrize("field", ["predictions", "totals"])
def test_an_edited_record_is_named_and_moves_no_figure(pilot, stored, name, field):
    run = stored / name
    untouched, before = score(pilot, run)
    path = run / "households/synthetic_00002.json"
    record = json.loads(path.read_text())
    path.write_text(json.dumps(record | {field: dict.fromkeys(record[field], 7)}))
    edited, after = score(pilot, run)
    assert (untouched.code, edited.code, after) == (0, 1, before)
    assert f"synthetic_00002 differs from the journal in {field}" in edited.err


@pytest.mark.parametrize(
    ("name", "arm"), [("cf5f05e/no-tool", "none"), ("af0eb66/study/cells/gpt-6-sol/none/1", "none")]
)
def test_a_start_that_sends_nothing_lets_diagnose_read_the_journal_unaided(
    pilot, stored, name, arm
):
    run, board = stored / name, stored / name.partition("/")[0] / "board"
    _, before = score(pilot, run)
    bought, model = replies(run), read_run(run).model
    flags = ("--board", board, "--model", model, "--arm", arm, "--budget-usd", 50, "--simulate")
    assert pilot("run", "--out-dir", run, *flags).code == 0
    assert (replies(run), RunDirectory(run).tally().is_current) == (bought, True)
    assert json.loads((run / "journal.jsonl").read_text().partition("\n")[0])["format"] == 2
    whole = read_run(run)
    shutil.rmtree(run / "households")
    assert (whole.edited, whole.unchecked, read_run(run).records) == ((), (), whole.records)
    assert score(pilot, run)[1] == before


@pytest.mark.slow
def test_a_stopped_study_goes_on_in_its_own_cells(pilot, stored):
    folder = stored / "af0eb66"
    study, file = folder / "stopped-study", folder / "stopped.toml"
    before, lines = read_directory(study), {p: p.read_bytes() for p in study.rglob("*.jsonl")}
    file.write_text(file.read_text().replace("budget_usd = 0.6", "budget_usd = 20"))
    result = pilot("study", "run", file, "--out-dir", study, "--simulate", "--json")
    assert (result.code, json.loads(result.out)["remaining"]) == (0, 0), result.err
    after = read_directory(study)
    assert [cell.path for cell in after.cells] == [cell.path for cell in before.cells]
    for path, old in lines.items():
        assert path.read_bytes().partition(b"\n")[2].startswith(old.partition(b"\n")[2])
    runs = [read_run(study / cell.path) for cell in after.cells]
    assert replies(study) == sum(len(record.turns) for run in runs for record in run.records)
