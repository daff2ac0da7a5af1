"""Promise 2: what a release stored still opens, whole, and goes on.

The files in `cf5f05e/` were written by that release, on simulated models, and never change.
"""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from engine_bridge import read_board

STORED = Path(__file__).parent / "cf5f05e"
CHAIN_HEAD = "a2d9fe9e71f5716c8f627f41f966ac1ca305f6c5d7c6709ea15522aeaf76f670"


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def lost(old, new, path=""):
    """The places where `new` no longer says what `old` said. It may say more."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from lost(value, new.get(key, "absent"), f"{path}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from lost(*pair, f"{path}/{index}")
    elif new != (pytest.approx(old) if isinstance(old, float) else old):
        yield f"{path}: {old!r} became {new!r}"


def test_a_board_keeps_its_identity():
    """Runs name their board by it, so another identity would strand them."""
    manifest = read_json(next((STORED / "finished").glob("manifest-*.json")))
    assert read_board(STORED / "board").identity == manifest["board"]["identity"]


def test_a_finished_run_gets_the_scores_that_it_had(pilot, stored):
    result = pilot("score", stored / "finished", "--baseline", stored / "no-tool")
    assert result.code == 0, result.err
    old, new = (read_json(root / "finished/score.json") for root in (STORED, stored))
    del old["caveats"], old["format"]
    assert list(lost(old, new)) == []
    for table in ("scored_rows", "household_scores", "per_program", "usage_by_household"):
        old, new = (read_rows(root / f"finished/{table}.csv") for root in (STORED, stored))
        assert list(lost(old, new)) == [], table


@pytest.mark.engine
def test_a_diagnosed_run_is_reported_with_the_same_misses(pilot, stored):
    result = pilot("report", stored / "finished")
    assert result.code == 0, result.err
    page = (stored / "finished/report.html").read_text(encoding="utf-8")
    old, new = (read_rows(root / "finished/misses.csv") for root in (STORED, stored))
    kept = ("scenario_id", "variable", "reference", "arm2", "category", "minimal_repairs")
    assert list(lost([{key: row[key] for key in kept} for row in old], new)) == []
    assert all(row["scenario_id"] in page for row in old)


@pytest.mark.engine
def test_a_run_cut_off_in_mid_conversation_goes_on_and_buys_nothing_again(pilot, stored):
    run = stored / "cut-off"
    result = pilot(
        *("run", "--board", stored / "board", "--model", "claude-opus-5.5", "--simulate"),
        *("--out-dir", run, "--json"),
    )
    assert result.code == 0, result.err
    assert json.loads(result.out)["statuses"] == {"complete": 3}
    old, new = ((root / "cut-off/journal.jsonl").read_bytes() for root in (STORED, stored))
    assert new.splitlines()[1:][: old.count(b"\n") - 1] == old.splitlines()[1:]
    replies = [json.loads(line).get("event") for line in new.splitlines()].count("replied")
    records = [read_json(path) for path in (run / "households").glob("*.json")]
    assert replies == sum(len(record["turns"]) for record in records)
    assert all(record["prior_attempts"] == [] for record in records)


def test_evidence_verifies_by_its_own_verifier_and_by_todays(pilot, stored):
    evidence = stored / "evidence"
    own = subprocess.run(
        [sys.executable, "-I", "verify.py"], cwd=evidence, capture_output=True, text=True
    )
    today = pilot("boundary", "verify", evidence, "--expect-head", CHAIN_HEAD)
    assert (own.returncode, today.code) == (0, 0), own.stdout + today.err
    assert "EXACT_BOUNDARY_PAIRS=1/1" in own.stdout
    assert "EXACT_BOUNDARY_PAIRS=1/1" in today.out


@pytest.mark.engine
def test_a_run_can_be_published_and_replayed(pilot, stored, monkeypatch):
    """A tool result changed in the journal and the record alike is found only by a replay."""
    run, paper = stored / "finished", stored / "paper"
    assert pilot("publish", run, "--output", paper).code == 0
    assert (paper / "baseline/journal.jsonl").exists()
    assert not any(b"/opt/study" in p.read_bytes() for p in paper.rglob("*") if p.is_file())
    result = pilot("verify", paper, "--replay", "--json")
    found = json.loads(result.out)
    assert (result.code, found["problems"], found["simulated"]) == (0, [], True)
    witnesses = len((paper / "witnesses.jsonl").read_text().splitlines())
    calls = (paper / "journal.jsonl").read_text().count('"event":"calculated"')
    assert found["replayed"] == {
        "calculation": calls,
        "witness": witnesses,
        "miss": 9,
        "reference": 88,
    }

    lines = (run / "journal.jsonl").read_text().splitlines(keepends=True)
    place = next(n for n, line in enumerate(lines) if '"calculated"' in line and ":0.0}" in line)
    lines[place] = lines[place].replace(":0.0}", ":7.0}", 1)
    (run / "journal.jsonl").write_text("".join(lines))
    assert pilot("publish", run, "--output", stored / "forged").code == 0
    assert pilot("verify", stored / "forged").code == 0
    # These take most of a replay's time, and were replayed above.
    for part in ("_witnesses", "_diagnoses"):
        monkeypatch.setattr(f"pilot._publication.replaying.Replay.{part}", lambda *_: None)
    result = pilot("verify", stored / "forged", "--replay")
    assert (result.code, "a result that the engine does not give" in result.out) == (1, True)
