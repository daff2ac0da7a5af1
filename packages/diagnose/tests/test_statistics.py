import itertools
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from diagnose import detectable_difference
from diagnose._statistics.differences import p_of_repeats
from diagnose._statistics.intervals import bounded_interval
from diagnose._statistics.sign_flip import sign_flip_p
from diagnose._statistics.significance import fewest_households, holm, shared_ranks

SEEDED = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(("right", "of"), [(20, 20), (0, 20), (17, 20), (99, 100), (1, 1)])
def test_on_all_or_nothing_scores_the_interval_is_clopper_pearsons(right, of):
    """So twenty faultless households read 83.2 to 100.0."""
    exact = binomtest(right, of).proportion_ci()
    assert bounded_interval([1.0] * right + [0.0] * (of - right)) == pytest.approx(exact)


@SEEDED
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


def test_an_interval_is_near_the_quantiles_of_random_weightings():
    values, draw = [1, 1, 1, 0.9, 0.75, 0.75, 0.5, 1, 1, 0.2], np.random.default_rng(1).dirichlet
    weights = draw(np.ones(11), 100_000)
    ends = np.quantile(weights @ [*values, 0], 0.025), np.quantile(weights @ [*values, 1], 0.975)
    assert bounded_interval(values) == pytest.approx(ends, abs=0.01)


# Equal sizes, sums that tie, and sizes with no common unit.
SIZES = [1 / 12, 1 / 6, 1 / 4, 1 / 3, 0.1, 0.2, 0.3, 2**-0.5, 1 - 2**-0.5, 1, 0.0017654871, 0]


@SEEDED
@given(st.lists(st.sampled_from([*SIZES, *(-size for size in SIZES)]), max_size=12), st.randoms())
def test_the_p_value_is_that_of_trying_every_pattern_of_signs(differences, chance):
    sums = [abs(sum(each)) for each in itertools.product(*((d, -d) for d in differences))]
    exact = sum(each >= abs(sum(differences)) - 1e-9 for each in sums) / len(sums)
    assert sign_flip_p(differences) == pytest.approx(exact)
    mirrored = [-each for each in chance.sample(differences, len(differences))]
    assert sign_flip_p(mirrored) == sign_flip_p(differences)


@pytest.mark.parametrize("size", [0.1, 0.75, 1 / 3, 0.0017654871])
@pytest.mark.parametrize(("better", "worse"), [(31, 18), (50, 10), (7, 7), (2570, 2430), (0, 9)])
def test_on_equal_differences_it_is_the_binomial_test(size, better, worse):
    """Each is a subtraction of two scores, so they are equal only to within rounding."""
    gains = [(n / 7919 + size) - n / 7919 for n in range(better)]
    exact = binomtest(better, better + worse).pvalue
    assert sign_flip_p(gains + [-size] * worse) == pytest.approx(exact, rel=1e-9)


def counted_p(whole_numbers):
    """By the polynomial whose coefficients are the chances of each sum."""
    chances = np.ones(1)
    for size, count in zip(*np.unique(np.abs(whole_numbers), return_counts=True), strict=True):
        spread = np.zeros(len(chances) + size * count)
        for heads, chance in enumerate(binom.pmf(range(count + 1), count, 0.5)):
            spread[heads * size : heads * size + len(chances)] += chance * chances
        chances = spread
    lighter = (np.abs(whole_numbers).sum() - abs(whole_numbers.sum())) // 2
    return min(1, 2 * chances[: lighter + 1].sum())


def leaning(seed, households, largest):
    draw = np.random.default_rng(seed)
    signs = np.where(draw.random(households) < 0.5 + households**-0.5, 1, -1)
    return signs * draw.integers(1, largest + 1, households)


@pytest.mark.parametrize(("households", "parts"), [(60, 40), (200, 12), (5000, 12)])
def test_on_many_multiples_of_one_unit_it_is_still_exact(households, parts):
    whole = leaning(1, households, parts)
    assert sign_flip_p(list(whole / parts)) == pytest.approx(counted_p(whole), rel=1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("households", "parts"), [(40, 99_991), (120, 9_973), (400, 1_999)])
def test_on_many_unlike_sizes_it_is_within_a_hundredth_of_the_count(seed, households, parts):
    whole = leaning(seed, households, parts)
    unlike = whole / parts * np.random.default_rng(seed).uniform(1, 1 + 1e-7, households)
    assert sign_flip_p(list(unlike)) == pytest.approx(counted_p(whole), rel=0.01)


def test_equal_differences_still_tie_among_many_unlike_ones():
    specks = list(np.random.default_rng(1).uniform(1e-9, 1e-8, 40))
    differences = [0.3] * 31 + [-0.3] * 18 + [-each for each in specks]
    assert sign_flip_p(differences) == pytest.approx(binomtest(31, 49).pvalue)


def test_more_repeats_on_one_side_do_not_make_findings_of_equal_models():
    draw = np.random.default_rng(1)
    studies = [1.0 - (draw.random((6, 50)) < 0.04) for _ in range(300)]
    on_means = [sign_flip_p(list(runs[1:].mean(axis=0) - runs[0])) for runs in studies]
    ours = [p_of_repeats(runs[1:].tolist(), runs[:1].tolist()) for runs in studies]
    assert np.mean(np.array(ours) <= 0.05) <= 0.05 < np.mean(np.array(on_means) <= 0.05)


@pytest.mark.parametrize("comparisons", [1, 2, 10, 1225])
def test_the_fewest_households_are_those_on_which_a_clean_sweep_passes(comparisons):
    fewest = fewest_households(comparisons)
    passes = [comparisons * sign_flip_p([1] * n) <= 0.05 for n in (fewest - 1, fewest)]
    assert passes == [False, True]


@SEEDED
@given(st.lists(st.sampled_from([0.001, 0.01, 0.02, 0.05, 0.4, 1]), min_size=1, max_size=6))
def test_holm_is_the_closure_of_bonferroni(p_values):
    places = range(len(p_values))
    subsets = [own for size in places for own in itertools.combinations(places, size + 1)]
    closed = [
        min(1, max(len(own) * min(p_values[n] for n in own) for own in subsets if place in own))
        for place in places
    ]
    assert holm(p_values) == pytest.approx(closed)


def test_holm_steps_down_and_never_reverses_an_order():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


def test_ranks_are_shared_and_never_rise_down_the_list():
    scores = {"a": 4, "b": 3, "c": 2, "d": 1}
    beats = {("a", "c"), ("b", "c"), ("a", "d"), ("b", "d")}
    assert shared_ranks(scores, beats) == {"a": 1, "b": 1, "c": 3, "d": 3}
    assert set(shared_ranks(scores, {("a", "b")}).values()) == {1}


@pytest.mark.parametrize("beaten", "bc")
def test_equal_scores_share_a_rank_whatever_their_names(beaten):
    assert set(shared_ranks({"a": 2, "b": 1, "c": 1}, {("a", beaten)}).values()) == {1}


def test_the_detectable_difference_follows_the_size_of_the_study():
    """On many households it is the textbook's 2.8 standard errors."""
    assert detectable_difference(10_000, spread=0.5) == pytest.approx(2.8016 * 0.005, rel=0.01)
    usual = detectable_difference(100)
    assert detectable_difference(100, repeats=3) < usual < detectable_difference(100, comparisons=9)
    assert detectable_difference(5) == 1
