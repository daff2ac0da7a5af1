import attrs
import pytest
from toy_runs import board, write_run

from diagnose import compare_runs, estimate_power

BOARD = board(30)


@pytest.fixture
def run(tmp_path):
    def write(wrong=(), size=30, **fields):
        path = tmp_path / f"run{len(list(tmp_path.iterdir()))}"
        return write_run(path, wrong, size=size, **fields)

    return write


def test_those_that_cannot_be_told_apart_share_a_rank_in_any_order(run):
    runs = [run(range(12), model="c"), run((), model="a"), run({0}, model="b")]
    found = compare_runs(runs, BOARD)
    assert [(each.model, each.rank) for each in found.entrants] == [("a", 1), ("b", 1), ("c", 3)]
    assert [d.difference for d in found.differences] == pytest.approx([0.025, 0.3, 0.275])
    assert [d.p_holm for d in found.differences] == [1, 3 * 2 / 2**12, 2 * 2 / 2**11]
    assert found.conclusion.endswith("the highest, but cannot be told apart from b+pe-tool.")
    assert found.entrants[0].interval == pytest.approx((0.8843, 1), abs=1e-4)
    assert compare_runs(runs[::-1], BOARD) == found


def test_each_arm_is_tested_against_the_control_and_corrected(run):
    """Six households better is p = 0.031 alone, and no finding among three comparisons."""
    runs = [
        *(run(range(10), model="a", arm="none"), run((), model="a")),
        *(run(range(6), model="b", arm="none"), run((), model="b")),
        *(run((), model="c", arm="none"), run({0}, model="c")),
    ]
    found = compare_runs(runs, BOARD)
    assert [(e.model, e.arm, e.control, e.significant) for e in found.comparisons] == [
        ("a", "pe", "none", True),
        ("b", "pe", "none", False),
        ("c", "pe", "none", False),
    ]
    assert [e.difference for e in found.comparisons] == pytest.approx([0.25, 0.15, -0.025])
    assert (found.comparisons[1].p, found.comparisons[1].p_holm) == (2 / 64, 4 / 64)
    assert "arm pe raises the score of 1 of 3 models by 25.0 points" in found.conclusion
    assert "arm none lowers" in compare_runs(runs, BOARD, control="pe").conclusion


@pytest.mark.parametrize(
    ("models", "whom"), [("a", "a"), ("ab", "either model"), ("abc", "any of the 3 models")]
)
def test_an_arm_that_is_no_better_than_chance_is_said_to_make_no_difference(run, models, whom):
    runs = [run({0}, model=model, arm="none") for model in models]
    runs += [run(model=model) for model in models]
    said = f"arm pe makes no difference that can be told from chance for {whom}."
    assert compare_runs(runs, BOARD).conclusion.endswith(said)


def test_repeats_are_averaged_within_a_household_before_any_test(run):
    """Three repeats of three missed households are three differences, not nine."""
    runs = [run(range(3), arm="none") for _ in range(3)] + [run()]
    (effect,) = compare_runs(runs, BOARD).comparisons
    assert (effect.households_better, effect.p) == (3, 0.25)


@pytest.mark.parametrize(
    ("one", "other", "shown"),
    [
        ({"card": {"extra": {"temperature": 0}}}, {"card": {}}, "[extra.temperature=0]"),
        ({"card": {"extra": {"think": False}}}, {"card": {}}, "[extra.think=false]"),
        ({"limits": {"turns": 2}}, {"limits": {"turns": 13}}, "[turns=2]"),
        ({"card": {"system": "x" * 50 + "a"}}, {"card": {"system": "x" * 50 + "b"}}, "[system=x"),
        ({"engine_fingerprint": "old"}, {"engine_fingerprint": "new"}, "[engine=old]"),
        ({"card": {"timeout_seconds": 9, "json_mode": False}}, {"card": {}}, None),
        (*({"card": {"base_url": f"http://127.0.0.1:{port}"}} for port in (1, 2)), None),
    ],
)
def test_runs_are_repeats_only_under_equal_conditions(run, one, other, shown):
    found = compare_runs([run(manifest=one), run({0}, manifest=other)], BOARD)
    assert len(found.entrants) == (2 if shown else 1)
    assert (shown or "m+pe-tool") in found.entrants[0].label


def test_runs_served_by_different_models_are_not_repeats(run):
    runs = [run(turns=[{"response_model": name}]) for name in ("m", "m-2026-01-31", "n")]
    found = {each.label: len(each.runs) for each in compare_runs(runs, BOARD).entrants}
    assert found == {"m+pe-tool [served=m]": 2, "m+pe-tool [served=n]": 1}


def test_an_arm_meets_the_control_that_had_the_same_card(run):
    cards = [{"card": {"extra": {"effort": effort}}} for effort in ("high", "low")]
    runs = [run(arm=arm, manifest=card) for arm in ("none", "pe") for card in cards]
    assert [(e.label, e.against) for e in compare_runs(runs, BOARD).comparisons] == [
        (f"m+pe-tool [extra.effort={effort}]", f"m [extra.effort={effort}]")
        for effort in ("high", "low")
    ]


def test_a_short_run_is_named_with_the_way_to_leave_it_out(run):
    short = run(size=5, model="short")
    caveat = compare_runs([run(), run(model="b"), short], BOARD).caveats[0]
    assert f"short+pe-tool in {short} has 5." in caveat
    assert caveat.endswith(f"--without {short}")


def test_power_rests_on_the_spread_of_the_paired_differences(run):
    """Twelve differences of 0.75 in 30 have a variance of 0.1397, and each run costs $0.50."""
    found = estimate_power([run(range(12), arm="none"), run()], BOARD, difference=0.05)
    assert found.spread**2 == pytest.approx(0.13966, abs=1e-5)
    assert attrs.astuple(found.sizes[0]) == (1, 444, 444, 444)
    assert attrs.astuple(found.sizes[2]) == (3, 444, 152, 1332)


def test_repeats_help_only_as_far_as_misses_move_between_them(run):
    steady = [run(range(12)), run(range(12))]
    noisy = [run(range(12)), run(range(12, 24))]
    sizes = [estimate_power(runs, BOARD, difference=0.05).sizes for runs in (steady, noisy)]
    assert sizes[0][3].households == sizes[0][0].households
    assert sizes[1][3].households < sizes[1][0].households / 2


def test_faultless_runs_do_not_promise_a_finding_from_a_handful(run):
    found = estimate_power([run(arm="none"), run()], BOARD, difference=0.01)
    assert found.sizes[0].households > 200
    assert any("rough" in caveat for caveat in found.caveats)
