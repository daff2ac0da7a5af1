"""Runs made on a board are scored, diagnosed and compared on its upgrade, on a toy engine."""

import json

import pytest
from made_runs import IDS, REFERENCES, ToyCalculator, make_board, make_record, make_run, read_csv

from engine_bridge import upgrade_board


@pytest.fixture
def parent(tmp_path):
    return make_board(tmp_path / "parent")


@pytest.fixture
def child(tmp_path, parent, monkeypatch):
    """The new engine gives h1 a SNAP of 1,500."""
    moved = dict.fromkeys(IDS, REFERENCES) | {"h1": REFERENCES | {"snap": 1500.0}}
    upgrade = "engine_bridge._board.upgrading.upgrade"
    monkeypatch.setattr(f"{upgrade}.require_known_names", lambda *_, **__: None)
    monkeypatch.setattr(f"{upgrade}.calculate_outputs", lambda *_: list(moved.values()))
    monkeypatch.setattr(
        "pilot._results.diagnosing.open_calculator", lambda *_, **__: ToyCalculator()
    )
    monkeypatch.setattr("engine_bridge.Board.require_scorable", lambda _: None)
    return upgrade_board(parent, tmp_path / "child").board.path


def files(run):
    return {path.name: path.read_bytes() for path in run.iterdir() if path.is_file()}


def test_a_rescored_run_keeps_its_own_results(tmp_path, parent, child, pilot):
    records = [make_record("h1", {"snap": 1500}), make_record("h2", {"snap": 0})]
    run = make_run(tmp_path / "run", records, board=parent, arm="none")
    assert pilot("report", run).code == 0
    own = files(run)

    out = pilot("score", run, "--board", child).out
    assert "m, rescored: 2 of 4 households" in out
    assert "1 answer became right and 0 became wrong" in out
    assert json.loads(pilot("report", run, "--board", child, "--json").out)["misses"] == 1
    (folder,) = (run / "rescored").iterdir()
    assert [
        (row["scenario_id"], row["old_reference"], row["reference"], row["hit"])
        for row in read_csv(folder / "changed_sides.csv")
    ] == [("h1", "1200.0", "1500.0", "True")]
    scores = [json.loads((place / "score.json").read_text()) for place in (run, folder)]
    assert [each["summary"][0]["weighted_exact"] for each in scores] == [0.5, 0.75]
    assert "Rescored" in (folder / "report.html").read_text()
    assert files(run) == own


def test_runs_of_parent_and_child_are_compared_on_the_child(tmp_path, parent, child, pilot):
    """The other way round is refused: a parent knows nothing of its upgrades."""
    old = make_run(tmp_path / "old", [make_record("h1")], board=parent)
    new = make_run(tmp_path / "new", [make_record("h1", {"snap": 1500})], board=child, model="n")
    found = json.loads(pilot("compare", old, new, "--json").out)
    assert [(e["model"], e["weighted_exact"]) for e in found["entrants"]] == [("n", 1), ("m", 0.5)]
    assert any(caveat.startswith("Rescored: m+pe-tool") for caveat in found["caveats"])
    assert "different boards" in pilot("compare", old, new, "--board", parent).err
