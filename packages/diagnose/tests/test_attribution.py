import pytest
from toy_world import Engine, Output, alone, household, taxing

from diagnose import REENTRY_PAIRS, attribute_miss


def attributed(formula, entered, true, reference, *, hidden=(), **options):
    home = household(alone(**true), {"tax": reference}, hidden=hidden)
    return attribute_miss(alone(**entered), home, "tax", taxing(formula), **options)


def test_redundant_causes_give_every_repair():
    """Where the repair is a with either b or c, leave-one-out names a alone, and we name both."""
    found = attributed(
        lambda v: 90 * v("a") * max(v("b"), v("c")), {}, {"a": 1, "b": 1, "c": 1}, 90
    )
    assert found.minimal_repairs == [["head.a", "head.b"], ["head.a", "head.c"]]
    assert (found.single_causes, found.all_differences_fix_it) == ([], True)
    assert found.necessary_inputs == ["person.a"]
    assert found.dollar_shares == pytest.approx({"head.a": -60, "head.b": -15, "head.c": -15})
    assert found.explanation == (
        "The model left out head.a (1), left out head.b (1) and left out head.c (1); setting "
        "head.a with head.b or head.a with head.c right takes the result from $0 to $90."
    )


def test_errors_that_cancel_are_not_blamed():
    """Leave-one-out blames c and d, which are in no minimal repair."""
    true = {"a": 10, "b": 20, "c": 500}
    found = attributed(lambda v: v("a") + v("b") + v("c") + v("d"), {"d": 500}, true, 530)
    assert found.minimal_repairs == [["head.a", "head.b"]]
    assert found.necessary_inputs == ["person.a", "person.b", "person.c", "person.d"]


def test_a_single_cause_leaves_the_joint_columns_empty():
    """PolicyBench's later columns apply only where no difference repairs alone."""
    found = attributed(lambda v: v("a"), {"a": 5, "b": 1}, {"a": 50}, 50)
    assert (found.single_causes, found.mapping_kind) == (["person.a"], "entered_differently")
    assert (found.all_differences_fix_it, found.necessary_inputs) == (None, None)


def interest(entered, **options):
    true = {"taxable_interest_income": 50}
    return attributed(lambda v: v("taxable_interest_income"), entered, true, 50, **options)


def test_a_reviewed_pair_earns_the_re_entry_label():
    """The amount under its reviewed counterpart, within $1, was entered differently."""
    assert ("taxable_interest_income", "interest_income") in REENTRY_PAIRS
    found = interest({"interest_income": 51, "weekly_hours": 50})
    assert (found.mapping_kind, found.entered_as) == (
        "entered_differently",
        ["person.interest_income"],
    )
    assert found.entered_as_candidates == ["person.weekly_hours"]
    assert interest({"interest_income": 52}).mapping_kind == "left_out"


def test_a_chance_equal_amount_earns_no_re_entry_label():
    """$50 of interest beside 50 weekly hours was left out, unless the caller reviews that pair."""
    found = interest({"weekly_hours": 50})
    assert (found.mapping_kind, found.entered_as) == ("left_out", [])
    assert found.entered_as_candidates == ["person.weekly_hours"]
    pair = [("taxable_interest_income", "weekly_hours")]
    assert interest({"weekly_hours": 50}, reentry_pairs=pair).entered_as == ["person.weekly_hours"]


def test_a_re_entry_is_on_the_same_member():
    """The counterpart on another person is not a re-entry."""
    true = {"people": {"head": {"age": 40, "taxable_interest_income": 50}, "child1": {"age": 9}}}
    entered = {"people": {"head": {"age": 40}, "child1": {"age": 9, "interest_income": 50}}}
    engine = taxing(lambda v: v("taxable_interest_income"))
    found = attribute_miss(entered, household(true, {"tax": 50.0}), "tax", engine)
    assert (found.mapping_kind, found.entered_as, found.entered_as_candidates) == (
        "left_out",
        [],
        [],
    )


@pytest.mark.parametrize(
    ("formula", "blame", "causes"),
    [
        (lambda v: 9 * v("files"), "board", [["head.files"]]),
        (lambda v: 9 * v("files") * v("a"), "both", [["head.a", "head.files"]]),
        (lambda v: 9 * max(v("files"), v("a")), "model", [["head.a"]]),
    ],
)
def test_a_hidden_fact_is_the_boards_doing(formula, blame, causes):
    """It is searched like any other, and is never one of the model's causes."""
    found = attributed(formula, {}, {"files": True, "a": 1}, 9, hidden={"files"})
    assert (found.blame, found.causes) == (blame, causes)
    assert ("the board's doing" in found.explanation) == (blame != "model")


def test_a_hidden_fact_that_the_model_contradicts_is_its_own():
    """Only leaving a hidden fact unset is excused."""
    found = attributed(
        lambda v: 9 * v("files"), {"files": False}, {"files": True}, 9, hidden={"files"}
    )
    assert found.blame == "model"


def padded(count):
    return {f"unread{number}": 5 for number in range(count)}


def test_a_difference_read_only_in_a_middle_situation_is_kept():
    """`c` is unread with nothing or everything set right, yet is in a minimal repair."""

    def formula(v):
        a, b = v("a"), v("b")
        return 70 * (b if a == b else a and v("c"))

    found = attributed(formula, {}, {"a": 1, "b": 1, "c": 1} | padded(30), 70)
    assert found.minimal_repairs == [["head.a", "head.b"], ["head.a", "head.c"]]
    assert found.search_complete


def test_twelve_differences_that_matter_are_searched_in_full():
    """Unread ones do not count toward the limit, and the engine is asked in a few batches."""
    true = {f"v{number}": 10 for number in range(12)}
    engine = taxing(lambda v: sum(map(v, true)))
    home = household(alone(**true, **padded(28)), {"tax": 120.0})
    found = attribute_miss(alone(), home, "tax", engine)
    assert found.minimal_repairs == [sorted(f"head.{name}" for name in true)]
    assert (found.search_complete, found.shares_sampled) == (True, False)
    assert (engine.batches, found.dollar_shares["head.unread0"]) == (2, 0)


@pytest.mark.parametrize("needed", [1, 3, 15, 40])
def test_forty_differences_end_with_verified_repairs(needed):
    """Past the limit the work is bounded, the repair hits, and nothing claims to be complete."""
    true = {f"v{number:02}": 10 for number in range(40)}
    engine = taxing(lambda v: sum([v(name) for name in true][:needed]))
    home = household(alone(**true), {"tax": 10.0 * needed})
    found = attribute_miss(alone(), home, "tax", engine)
    assert found.minimal_repairs == [[f"head.{name}" for name in list(true)[:needed]]]
    assert (found.search_complete, found.shares_sampled) == (False, True)
    assert sum(found.dollar_shares.values()) == pytest.approx(-10 * needed)
    assert "not complete" in found.explanation
    assert engine.evaluated < 3000


def test_an_engine_failure_makes_the_search_incomplete():
    """A counterfactual with no value might have been a repair, and no share is made up for it."""
    found = attributed(lambda v: 8 * v("a") / (1 + v("a") - v("b")), {}, {"a": 1, "b": 1}, 8)
    assert found.minimal_repairs == [["head.a", "head.b"]]
    assert (found.search_complete, found.dollar_shares) == (False, None)


def test_no_repair_is_reported_where_none_exists():
    """A reference out of reach gives no repair and no witness."""
    found = attributed(lambda v: v("a"), {}, {"a": 5}, 900)
    assert (found.minimal_repairs, found.witness, found.all_differences_fix_it) == ([], None, False)


def test_an_unknown_output_is_refused():
    """The message names the key."""
    with pytest.raises(ValueError, match="'tux'"):
        attribute_miss(alone(), household(alone(), {"tax": 1.0}), "tux", None)


def twins(entered, key):
    """Two children of five, each eligible unless they have income; `key` asks about one."""
    true = {"people": {"child1": {"age": 5}, "child2": {"age": 5}}}
    asked = Output(key, ("eligible",), binary=True, person=key.partition("_")[0])
    engine = Engine({"eligible": lambda s, who: not s.get("wages", who) + s.get("rents", who)})
    people = {name: {"age": 5, **facts} for name, facts in entered.items()}
    home = household(true, {key: 1}, outputs=[asked])
    return attribute_miss({"people": people}, home, key, engine)


@pytest.mark.parametrize("child", ["child1", "child2"])
def test_of_twins_the_one_who_misses_is_the_one_asked_about(child):
    found = twins({"x": {"wages": 9}, "y": {}}, f"{child}_eligible")
    assert (found.minimal_repairs, found.interchangeable) == ([[f"{child}.wages"]], ())
    assert twins({"x": {}}, f"{child}_eligible").minimal_repairs == [[child]]


def test_twins_who_miss_for_different_reasons_are_called_ambiguous():
    found = twins({"x": {"wages": 9}, "y": {"rents": 9}}, "child1_eligible")
    assert found.minimal_repairs in ([["child1.wages"]], [["child1.rents"]])
    assert found.interchangeable == ("child1", "child2")
    assert found.explanation.endswith(
        "The facts do not tell child1 and child2 apart, so which of them is meant is ambiguous."
    )


def test_twins_who_were_entered_alike_raise_no_doubt():
    found = twins({"x": {"wages": 9}, "y": {"wages": 9}}, "child2_eligible")
    assert (found.minimal_repairs, found.interchangeable) == ([["child2.wages"]], ())
