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


def since_corrected(name, folder):
    """af0eb66 published each from the stand-in, on a small board."""
    with tarfile.open(Path(__file__).with_name("af0eb66-corrected.tar.xz")) as archive:
        own = [each for each in archive if each.name.split("/")[0] == name]
        archive.extractall(folder, own, filter="data")
    return folder / name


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


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("score.json", '"p": 0.25', '"p": 0.025'),
        ("score.json", '"weighted_exact": 0.78', '"weighted_exact": 0.98'),
        ("score.json", '"arm2_cost_usd": {\n   "total": 0.', '"arm2_cost_usd": {\n   "total": 9.'),
    ],
)
def test_a_forged_figure_does_not_pass_for_a_corrected_one(pilot, stored, name, old, new):
    paper, name = stored / "published-study", f"cells/gpt-6-sol/pe/1/{name}"
    result = pilot("verify", paper, "--expect", edit_as_its_author(paper, name, old, new))
    assert (result.code, name in result.out, "Corrected" in result.out) == (1, True, False)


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
        ("tied-baseline", "0.0443842 at /difference/p, which is now 0.0854331"),
        ("lost-request", "held for lost requests"),
        ("partial-baseline", "household_scores.csv has 0.5 at /1/baseline"),
        ("one-corrected-answer", "h01.json has complete at /status"),
        ("corrected-control", "score.json has scores, and none of them stands"),
        ("all-answers-corrected", "No score stands"),
        ("refused-start", "study.json has 40 at /budget_usd, which is now 20"),
    ],
)
def test_an_honest_folder_with_figures_since_corrected_holds(pilot, tmp_path, name, correction):
    paper = since_corrected(name, tmp_path)
    result = pilot("verify", paper, "--expect", digest_of(paper / "SHA256SUMS"))
    assert (result.code, correction in result.out) == (0, True), result.out


def test_the_budget_of_a_finished_study_is_not_corrected(pilot, stored):
    paper = stored / "published-study"
    digest = edit_as_its_author(paper, "study.json", '"budget_usd": 20.0', '"budget_usd": 2.0')
    result = pilot("verify", paper, "--expect", digest)
    assert (result.code, "2 at /budget_usd, and the journal gives 20" in result.out) == (1, True)


def test_a_cost_is_corrected_only_by_what_was_held(pilot, tmp_path):
    paper = since_corrected("lost-request", tmp_path)
    digest = edit_as_its_author(paper, "usage_by_household.csv", "0.176116", "0.076116")
    result = pilot("verify", paper, "--expect", digest)
    assert (result.code, "/3/arm2_cost_usd, and the journal gives" in result.out) == (1, True)
