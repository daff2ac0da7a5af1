import attrs
import pytest
from toy_runs import board, edit, write_run

from diagnose import RunError, compare_runs, estimate_power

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
    assert "the highest, but cannot be told apart from b+pe-tool." in found.conclusion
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
    assert (
        "1 of 3 models scores higher with the calculator than without tools, by 25.0"
        in found.conclusion
    )
    assert "For b and c the difference cannot be told from chance" in found.conclusion
    assert (
        "scores lower without tools than with the calculator"
        in compare_runs(runs, BOARD, control="pe").conclusion
    )


@pytest.mark.parametrize("models", ["a", "ab", "abc"])
def test_a_test_that_does_not_pass_says_what_the_data_still_allow(run, models):
    runs = [run({0}, model=model, arm="none") for model in models]
    found = compare_runs(runs + [run(model=model) for model in models], BOARD)
    assert "anything from -8.6 to +15.2 points" in found.conclusion
    assert "no difference" not in found.conclusion


def test_one_models_conclusion_has_both_scores_the_interval_and_the_extra_cost(run):
    found = compare_runs([run(range(12), arm="none"), run(totals={"cost_usd": 0.75})], BOARD)
    assert "m scores 100.0 with the calculator and 70.0 without tools" in found.conclusion
    low, high = (100 * end for end in found.comparisons[0].interval)
    assert f"+30.0 points (95% interval +{low:.1f} to +{high:.1f})" in found.conclusion
    assert found.comparisons[0].extra_cost_per_household_usd == 0.25


def test_a_range_across_models_is_called_one(run):
    runs = [run(range(10), model="a", arm="none"), run(range(20), model="b", arm="none")]
    found = compare_runs([*runs, run(model="a"), run(model="b")], BOARD)
    assert "range from 25.0 to 50.0 points across those models" in found.conclusion


@pytest.mark.parametrize(
    ("tools", "definition", "words"),
    [
        ([], {"web_search": True}, "with web search"),
        (["calculate_household"], {"hints": True}, "with the calculator and hints"),
        ([], {}, "without tools (pe)"),
    ],
)
def test_an_arm_is_described_by_what_it_had_and_not_by_its_name(run, tools, definition, words):
    own = run(arm="pe", tools=tools, manifest={"arm_definition": definition})
    assert compare_runs([run(arm="none"), own], BOARD).arms["pe"] == words


def test_a_small_p_beside_an_interval_that_reaches_zero_is_explained(run):
    slight = board(30)
    slight.weights = {"tax": 1, "health": 19}
    found = compare_runs([run(range(8), arm="none"), run()], slight)
    (effect,) = found.comparisons
    assert effect.significant
    assert effect.interval[0] < 0
    assert effect.disagreement in found.conclusion


def test_an_effect_that_is_all_refusals_is_said_to_be(run):
    refusing = run()
    for n in range(10):
        edit(refusing, f"h{n:02}", status="refused", predictions={})
    said = compare_runs([run(arm="none"), refusing], BOARD).conclusion
    assert "All of the difference between m+pe-tool and m comes from refusals in 10" in said
    assert (
        "refusals" not in compare_runs([run(range(10, 30), arm="none"), refusing], BOARD).conclusion
    )


@pytest.mark.parametrize(("size", "models", "needed"), [(3, "a", 6), (6, "abc", 7)])
def test_households_too_few_for_any_test_are_said_to_be(run, size, models, needed):
    runs = [run(range(size), size=size, model=model, arm="none") for model in models]
    found = compare_runs(runs + [run(size=size, model=model) for model in models], BOARD)
    assert "No test can pass" in found.conclusion
    assert f"at least {needed}." in found.conclusion


def test_an_unfinished_study_says_so_in_its_conclusion(run):
    found = compare_runs([run(size=8, arm="none"), run(size=8)], BOARD, planned_households=30)
    assert found.conclusion.startswith("On 8 of the 30 planned households")


def test_a_stray_reply_from_another_model_leaves_one_model_and_a_caveat(run):
    turns = [{"response_model": "m"}]
    runs = [run(range(12), arm="none", turns=turns), run(turns=turns), run(turns=turns)]
    edit(runs[2], "h00", turns=[{"response_model": "other"}])
    found = compare_runs(runs, BOARD)
    assert len(found.comparisons) == 1
    assert any("other (1 household)" in caveat for caveat in found.caveats)


def test_one_model_under_two_cards_is_not_two_models(run):
    cards = [{"card": {"extra": {"effort": effort}}} for effort in ("high", "low")]
    runs = [run(range(12), arm="none"), *(run(manifest=card) for card in cards)]
    assert "2 of 2 comparisons" in compare_runs(runs, BOARD).conclusion


@pytest.mark.parametrize(
    ("field", "names"), [("server", ("http://h:1/v1", "http://h:2/v1")), ("provider", "AB")]
)
def test_runs_that_others_answered_are_not_pooled_and_a_change_is_named(run, field, names):
    first, second = (run(turns=[{field: name}]) for name in names)
    assert len(compare_runs([first, second], BOARD).entrants) == 2
    assert len(compare_runs([first, run()], BOARD).entrants) == 1, "an older run does not say"
    edit(first, "h00", turns=[{field: names[1]}])
    assert any(f"The {field} changed" in note for note in compare_runs([first], BOARD).caveats)
    control = run(arm="none", turns=[{field: names[0]}])
    assert any(
        f"differ in their {field}" in n for n in compare_runs([control, second], BOARD).caveats
    )


def test_what_was_held_for_lost_requests_is_no_part_of_a_models_price(run):
    killed = run(model="b", turns=[{"total_cost_usd": 0.5}])
    edit(killed, "h00", totals={"cost_usd": 3.5, "unsettled_cost_usd": 3.0})
    edit(killed, "h01", totals={"cost_usd": 2.0, "estimated_cost_usd": 2.0})
    found = compare_runs([run(model="a"), killed], BOARD)
    assert [each.cost_per_household_usd for each in found.entrants] == [0.5, 0.5]
    assert found.frontier == ("a+pe-tool", "b+pe-tool")
    assert (found.spent_usd, found.held_usd) == (34.5, 5.0)


def test_the_cheapest_of_the_best_is_not_the_cheapest_of_all(run):
    costs = {"dear": ((), 9), "fair": ({0}, 2), "poor": (range(20), 1)}
    runs = [run(w, model=name, totals={"cost_usd": cost}) for name, (w, cost) in costs.items()]
    assert compare_runs(runs, BOARD).cheapest_of_best == "fair+pe-tool"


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
        (
            *({"card": {"base_url": f"http://u:pw@[::1]:{n}/"}} for n in (1, 2)),
            "[base_url=[::1]:1]",
        ),
        (
            *({"card": {"base_url": f"http://{host}:1"}} for host in ("localhost", "127.0.0.1")),
            None,
        ),
        (*({"card": {"base_url": f"http://[::1]:{n}"}, "simulated": True} for n in (1, 2)), None),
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
    caveats = compare_runs([run(), run(model="b"), short], BOARD).caveats
    (caveat,) = [each for each in caveats if "--without" in each]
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


@pytest.mark.parametrize("wrong", [(), range(12)])
def test_runs_with_the_same_answers_give_no_estimate(run, wrong):
    with pytest.raises(RunError, match="no spread"):
        estimate_power([run(wrong, arm="none"), run(wrong)], BOARD, difference=0.02)


def test_nearly_faultless_runs_do_not_promise_a_finding_from_a_handful(run):
    found = estimate_power([run({0}, arm="none"), run()], BOARD, difference=0.05)
    assert found.spread > found.measured_spread == pytest.approx(0.75 / 30**0.5)
    assert any("rough" in caveat for caveat in found.caveats)
