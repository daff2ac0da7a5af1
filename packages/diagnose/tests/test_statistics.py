import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from diagnose import detectable_difference
from diagnose._statistics.intervals import bounded_interval
from diagnose._statistics.significance import holm, shared_ranks, sign_flip_p


@pytest.mark.parametrize(("right", "of"), [(20, 20), (0, 20), (17, 20), (99, 100), (1, 1)])
def test_on_all_or_nothing_scores_the_interval_is_clopper_pearsons(right, of):
    """So twenty faultless households read 83.2 to 100.0."""
    exact = binomtest(right, of).proportion_ci()
    assert bounded_interval([1.0] * right + [0.0] * (of - right)) == pytest.approx(exact)


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=30))
def test_an_interval_holds_the_mean_within_the_limits_and_mirrors(values):
    low, high = bounded_interval(values, -1, 1)
    assert -1 <= low <= sum(values) / len(values) + 1e-9
    assert low < high
    assert bounded_interval([-each for each in values], -1, 1) == pytest.approx(
        (-high, -low), abs=1e-6
    )


@pytest.mark.parametrize("households", [20, 100])
def test_intervals_cover_a_skewed_mean(households):
    """One household in twenty loses up to everything, and many a sample holds none of them."""
    chance = random.Random(1).random
    samples = ([1 - chance() * (chance() < 0.05) for _ in range(households)] for _ in range(300))
    assert sum(low <= 0.975 <= high for low, high in map(bounded_interval, samples)) >= 0.94 * 300


@given(st.lists(st.integers(-12, 12), max_size=10))
def test_the_p_value_is_that_of_trying_every_pattern_of_signs(twelfths):
    """Twelfths give many ties, which rounding must not break."""
    patterns = list(itertools.product(*((each, -each) for each in twelfths)))
    exact = sum(abs(sum(each)) >= abs(sum(twelfths)) for each in patterns) / len(patterns)
    assert sign_flip_p([each / 12 for each in twelfths]) == pytest.approx(exact)


def test_a_p_value_can_be_small_enough_to_survive_a_thousand_comparisons():
    assert sign_flip_p([0.3] * 50 + [-0.3] * 10) == pytest.approx(binomtest(50, 60).pvalue)


def test_holm_steps_down_and_never_reverses_an_order():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


def test_ranks_are_shared_and_never_rise_down_the_list():
    assert shared_ranks("abcd", {("a", "c"), ("b", "c"), ("a", "d"), ("b", "d")}) == [1, 1, 3, 3]
    assert shared_ranks("abc", {("a", "b")}) == [1, 1, 1]


def test_the_detectable_difference_follows_the_size_of_the_study():
    """On many households it is the textbook's 2.8 standard errors."""
    assert detectable_difference(10_000, spread=0.5) == pytest.approx(2.8016 * 0.005, rel=0.01)
    usual = detectable_difference(100)
    assert detectable_difference(100, repeats=3) < usual < detectable_difference(100, comparisons=9)
    assert detectable_difference(5) == 1
