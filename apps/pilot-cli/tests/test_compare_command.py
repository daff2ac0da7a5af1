import json
import shutil

import pytest
from made_runs import HOSTILE, IDS, REFERENCES, make_board, make_record, make_run


@pytest.fixture
def board(tmp_path):
    return make_board(tmp_path / "board")


@pytest.fixture
def run(tmp_path, board):
    def make(name, wrong=(), *, ids=IDS, cost=0.25, **fields):
        records = [make_record(id, {"snap": 0} if id in wrong else {}, cost=cost) for id in ids]
        return make_run(tmp_path / name, records, board=board, **fields)

    return make


def test_a_pair_is_tested_on_the_households_it_shares_and_three_rank_nothing(run, pilot):
    """A household that one run lacks is in no difference, and the loss is stated."""
    plain = run("plain", {"h1", "h2", "h4"}, cost=0.1, arm="none")
    tool = run("tool", {"h1"}, ids=IDS[:3])
    found = json.loads(pilot("compare", plain, tool, "--json").out)
    assert (found["format"], found["households"], found["ranked"]) == (2, 3, False)
    assert [(e["label"], e["households"], e["rank"]) for e in found["entrants"]] == [
        ("m", 4, None),
        ("m+pe-tool", 3, None),
    ]
    (effect,) = found["comparisons"]
    figures = ("score", "against_score", "difference", "p", "extra_cost_per_household_usd")
    assert [effect[name] for name in figures] == pytest.approx([5 / 6, 2 / 3, 1 / 6, 1, 0.15])

    out, page = pilot("compare", plain, tool).out, (plain / "comparison.html").read_text()
    for shown in (
        "3 of 4",
        "+16.7",
        "$0.2500",
        "Not in every run: 1 household",
        "No test can pass",
    ):
        assert shown in out
        assert shown in page
    assert "not a board condition" in page


def test_runs_of_one_label_are_repeats(run, pilot, tmp_path):
    """They are pooled by household, with their spread and the misses that recur."""
    runs = [run("a", {"h1"}), run("b", {"h1", "h2"}), run("c", {"h1", "h2", "h3"})]
    found = json.loads(pilot("compare", *runs, "--json").out)
    (entrant,) = found["entrants"]
    assert (entrant["weighted_exact"], entrant["spread"]) == (0.75, [0.625, 0.875])
    assert entrant["standard_deviation"] == 0.125
    recurring = [
        (m["scenario_id"], m["missed_in"], m["answers"]) for m in entrant["recurring_misses"]
    ]
    assert recurring == [("h1", 3, [0, 0, 0]), ("h2", 2, [1200, 0, 0])]
    assert (entrant["single_misses"], found["differences"]) == (1, [])

    page = tmp_path / "elsewhere/page.html"
    out = pilot("compare", *runs, "--output", page).out
    for shown in ("62.5 to 87.5", "2 misses in more than one run", "2 of 3"):
        assert shown in out
        assert shown in page.read_text()


def test_a_simulated_run_or_a_copy_does_not_pass_for_a_repeat(run, pilot, tmp_path):
    """The first is listed apart, and the second is called what it is."""
    real = run("real")
    found = json.loads(pilot("compare", real, run("fake", simulated=True), "--json").out)
    assert [entrant["label"] for entrant in found["entrants"]] == [
        "m+pe-tool",
        "m+pe-tool (simulated)",
    ]
    assert "Simulated" in (real / "comparison.html").read_text()
    assert (
        "Copies are not repeats"
        in pilot("compare", real, shutil.copytree(real, tmp_path / "c")).out
    )


def test_repeats_with_other_settings_are_called_out(run, pilot):
    """A card that reasons harder keeps its label, and is not the same experiment."""
    same, again = run("a", {"h1"}), run("b")
    harder = run("c", card={"extra": {"reasoning": "high"}})
    assert "not true repeats" in pilot("compare", same, harder).out
    assert "not true repeats" not in pilot("compare", same, again).out


def test_runs_on_different_boards_are_refused(run, pilot, tmp_path, board):
    """One changed reference makes another board, whichever board is given."""
    other = make_board(tmp_path / "other", references=REFERENCES | {"snap": 1300})
    runs = [run("ours"), make_run(tmp_path / "theirs", [make_record("h1")], board=other)]
    for flags in ([], ["--board", board]):
        result = pilot("compare", *runs, *flags)
        assert (result.code, "different boards" in result.err) == (2, True)
    assert not (runs[0] / "comparison.html").exists()


def test_what_cannot_be_compared_is_refused(run, pilot, board):
    """Each gets its own message."""
    first, second = run("a", ids=["h1"]), run("b", ids=["h2"])
    assert "at least two" in pilot("compare", first).err
    assert "given twice" in pilot("compare", first, first / ".." / "a").err
    assert "no scored household in common" in pilot("compare", first, second).err
    assert "inside the board" in pilot("compare", first, run("c"), "--output", board / "x.html").err


def test_a_hostile_label_stays_text(run, pilot):
    """It is neither an escape sequence on the screen nor markup in the page."""
    first = run("a", model=HOSTILE)
    out = pilot("compare", first, run("b")).out
    assert "\x1b" not in out
    assert r"\x1b[31m\u202e[bold]" in out
    page = (first / "comparison.html").read_text()
    assert "<img src=x" not in page
    assert "&lt;img" in page


def test_a_short_run_can_be_left_out_as_the_note_says(run, pilot):
    runs = [run("a"), run("b", {"h1"}, model="b"), run("c", ids=IDS[:1], model="c")]
    assert f"--without {runs[2]}" in pilot("compare", *runs).out
    for name in (runs[2], "c", "c+pe-tool"):
        found = json.loads(pilot("compare", *runs, "--json", "--without", name).out)
        assert (found["households"], len(found["entrants"]), found["spent_usd"]) == (4, 2, 2)
        assert found["omitted"] == [str(name)]


def test_many_labels_print_a_ranking_and_not_every_pair(run, pilot):
    out = pilot("compare", *(run(f"r{n}", model=f"m{n}") for n in range(20))).out
    assert "m19+pe-tool" in out
    assert len(out.splitlines()) < 60, "the 190 pairs are not listed"


def test_boundary_evidence_is_pointed_to_its_own_command(tmp_path, run, pilot):
    (tmp_path / "evidence/protocol").mkdir(parents=True)
    (tmp_path / "evidence/protocol/protocol.json").write_text("{}")
    assert "pilot boundary compare" in pilot("compare", tmp_path / "evidence", run("a")).err


def test_power_gives_households_repeats_and_cost(run, pilot):
    """The difference is in points on the command line, and a share of 1 in JSON."""
    runs = [run("plain", {"h1", "h2"}, arm="none"), run("tool")]
    found = json.loads(pilot("power", *runs, "--difference", 10, "--json").out)
    assert (found["difference"], found["sizes"][0]["households"]) == (0.1, 71)
    assert "$35.50" in pilot("power", *runs, "--difference", 10).out
    assert "in points" in pilot("power", *runs, "--difference", "nan").err
