"""Promise 2 for what af0eb66 stored: its studies and published folders open, whole."""

import hashlib
import json
import tarfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("af0eb66.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def digest_of(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def edit_as_its_author(paper, name, old, new):
    path, sums = paper / name, paper / "SHA256SUMS"
    before = digest_of(path)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    sums.write_text(sums.read_text().replace(f"{before}  {name}", f"{digest_of(path)}  {name}"))
    return digest_of(sums)


@pytest.mark.parametrize("name", ["published-run", "published-study"])
def test_a_published_folder_holds_and_its_pages_need_the_digest(pilot, stored, name):
    paper = stored / name
    cited = pilot("verify", paper, "--json", "--expect", digest_of(paper / "SHA256SUMS"))
    found = json.loads(cited.out)
    assert (cited.code, found["problems"], found["corrected"]) == (0, [], [])
    assert "report.html" in found["unchecked"]
    assert pilot("verify", paper).code == 2


def test_a_figure_since_corrected_is_shown_so_and_any_other_fails(pilot, stored):
    paper, score = stored / "published-study", "cells/gpt-6-sol/pe/1/score.json"
    digest = edit_as_its_author(paper, score, '"p": 0.25', '"p": 0.125')
    result = pilot("verify", paper, "--expect", digest)
    assert result.code == 0
    assert "Corrected: cells/gpt-6-sol/pe/1/score.json has 0.125" in result.out
    digest = edit_as_its_author(paper, score, '"weighted_exact": 0.78', '"weighted_exact": 0.98')
    assert pilot("verify", paper, "--expect", digest).code == 1


@pytest.mark.engine
@pytest.mark.parametrize("name", ["study", "stopped-study"])
def test_a_study_is_published_with_the_scores_that_it_had(pilot, stored, name):
    published = pilot("publish", stored / name, "--output", stored / "paper")
    assert published.code == 0, published.err
    assert pilot("verify", stored / "paper").code == 0
    assert ("unfinished" in (stored / "paper/README.md").read_text()) == (name != "study")
    for old in (stored / name).rglob("score.json"):
        new = stored / "paper" / old.relative_to(stored / name)
        scores = [json.loads(path.read_text())["summary"][-1] for path in (old, new)]
        assert scores[1]["weighted_exact"] == pytest.approx(scores[0]["weighted_exact"])


@pytest.mark.parametrize(
    ("name", "correction"),
    [
        ("equal-differences", 'README.md says "On 49 households, gpt-6-sol scores 81.6 and ranks'),
        ("lost-request", "held for lost requests"),
        ("partial-baseline", "household_scores.csv has 0.5 at /1/baseline"),
        ("one-corrected-answer", "h01.json has complete at /status"),
        ("corrected-control", "score.json has scores, and none of them stands"),
        ("all-answers-corrected", "No score stands"),
    ],
)
def test_an_honest_folder_with_figures_since_corrected_holds(pilot, tmp_path, name, correction):
    """af0eb66 published each from the stand-in, on a made board and a toy engine."""
    with tarfile.open(Path(__file__).with_name("af0eb66-corrected.tar.xz")) as archive:
        own = [each for each in archive if each.name.split("/")[0] == name]
        archive.extractall(tmp_path, own, filter="data")
    result = pilot("verify", tmp_path / name, "--expect", digest_of(tmp_path / name / "SHA256SUMS"))
    assert (result.code, correction in result.out) == (0, True), result.out


def test_a_whole_frozen_baseline_has_nothing_to_correct():
    from pilot._legacy import correction

    score = {"baseline": "board", "summary": [{"absent_rows": 0}]}
    assert correction("/summary/0/weighted_exact", score) is None
