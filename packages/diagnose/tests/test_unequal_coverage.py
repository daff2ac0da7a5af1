"""A score is over what was asked, and a difference over what both sides were asked."""

import itertools
import random
from statistics import fmean

import pytest
from toy_runs import REFERENCES, WEIGHTS, board, write_run

from diagnose import compare_runs, read_predictions, score_models, score_run

BOARD = board(30)
HOUSEHOLDS = [household.id for household in BOARD.households]
WEIGHT = {"tax": WEIGHTS["tax"], "covered": WEIGHTS["health"]}


def read(tmp_path, right):
    """`right` says, by model, household and output, whether each row's answer is."""
    path = tmp_path / "predictions.csv"
    rows = (f"{m},{h},{key},{REFERENCES[key] * hit}\n" for (m, h, key), hit in right.items())
    path.write_text("model,scenario_id,variable,prediction\n" + "".join(rows))
    return read_predictions(path, BOARD)


def answering(model, households, wrong=()):
    return {(model, HOUSEHOLDS[n], key): n not in wrong for n in households for key in REFERENCES}


def by_hand(right, model, among):
    """Each household's score, on the outputs that all the models `among` have."""
    scores = {}
    for household in HOUSEHOLDS:
        keys = [key for key in WEIGHT if all((m, household, key) in right for m in among)]
        if keys:
            earned = sum(WEIGHT[key] * right[model, household, key] for key in keys)
            scores[household] = earned / sum(WEIGHT[key] for key in keys)
    return scores


def every_pattern(gains):
    sums = {0: 1.0}
    for size in (round(4 * gain) for gain in gains):
        reached = {total + step for total in sums for step in (size, -size)}
        sums = {to: (sums.get(to - size, 0) + sums.get(to + size, 0)) / 2 for to in reached}
    return sum(share for total, share in sums.items() if abs(total) >= abs(round(4 * sum(gains))))


@pytest.mark.parametrize("seed", range(12))
def test_every_figure_is_that_worked_out_by_hand_in_any_order(tmp_path, seed):
    chance, models = random.Random(seed), "abcd"
    skills = {m: (chance.uniform(0.7, 1), chance.choice([0.3, 0.9, 1])) for m in models}
    right = {
        (model, household, key): chance.random() < skills[model][1]
        for model, household, key in itertools.product(models, HOUSEHOLDS, REFERENCES)
        if chance.random() < skills[model][0]
    }
    runs = read(tmp_path, right)
    found = compare_runs(runs, BOARD)
    means = {model: fmean(by_hand(right, model, models).values()) for model in models}
    assert {each.label: each.weighted_exact for each in found.entrants} == pytest.approx(means)
    assert found.households == len(by_hand(right, "a", models))
    for pair in found.differences:
        both = (pair.label, pair.against)
        ours, theirs = (by_hand(right, model, both) for model in both)
        gains = [ours[household] - theirs[household] for household in ours]
        expected = (len(gains), fmean(gains), every_pattern(gains))
        assert (pair.households, pair.difference, pair.p) == pytest.approx(expected)
    losers = [
        d.against if d.difference > 0 else d.label for d in found.differences if d.significant
    ]
    for entrant in found.entrants:
        no_higher = [model for model in models if means[model] <= means[entrant.label] + 1e-9]
        assert entrant.rank == 1 + min(map(losers.count, no_higher))

    shuffled = read(tmp_path, dict(chance.sample(sorted(right.items()), len(right))))
    assert compare_runs(chance.sample(shuffled, len(shuffled)), BOARD) == found
    listed = score_models(shuffled[::-1], BOARD)
    assert [each.model for each in listed.summary] == [each.label for each in found.entrants]


def test_models_that_share_too_few_households_are_not_ranked(tmp_path):
    right = answering("wide", range(26), {25}) | answering("few", range(2), {0})
    runs = read(tmp_path, right | answering("other", range(26), range(1, 15)))
    found = compare_runs(runs, BOARD)
    assert (found.ranked, found.frontier, found.coverage) == (False, (), "2 of 30 households")
    assert [(each.label, each.rank, each.households) for each in found.entrants] == [
        ("few", None, 2),
        ("other", None, 26),
        ("wide", None, 26),
    ]
    assert "Nothing is ranked" in found.conclusion
    assert "26 households that both have, wide is 50.0 points ahead of other" in found.conclusion
    assert not score_models(runs, BOARD).ranked


def test_models_that_share_nothing_are_not_tested(tmp_path):
    runs = read(tmp_path, answering("a", range(10)) | answering("b", range(10, 30)))
    found = compare_runs(runs, BOARD)
    assert (found.households, found.differences, found.ranked) == (0, (), False)


def test_only_policybenchs_rule_ranks_equal_models_by_their_coverage(tmp_path):
    runs = read(tmp_path, answering("a", range(10)) | answering("b", range(30)))
    assert [each.rank for each in compare_runs(runs, BOARD).entrants] == [1, 1]
    strict = compare_runs(runs, BOARD, absent_as_miss=True)
    assert [(each.label, each.rank) for each in strict.entrants] == [("b", 1), ("a", 2)]
    assert "absent rows counted as misses" in strict.conclusion


def test_a_leader_that_is_behind_on_the_households_of_a_pair_is_not_first_alone(tmp_path):
    right = answering("a", range(30), range(8, 30)) | answering("b", range(30), {0})
    found = compare_runs(read(tmp_path, right | answering("c", range(8), range(8))), BOARD)
    assert found.entrants[0].label == "a"
    assert "first alone" not in found.conclusion
    assert "b is 70.0 points ahead of a" in found.conclusion


def test_a_short_run_does_not_shrink_the_tests_of_the_others(tmp_path):
    runs = [write_run(tmp_path / "a", range(12), size=30, arm="none")]
    runs += [write_run(tmp_path / "b", size=30), write_run(tmp_path / "c", size=7, model="c")]
    found = compare_runs(runs, BOARD)
    assert (found.households, found.comparisons[0].households) == (7, 30)


@pytest.mark.parametrize("lacking", [{}, {"tax": None}])
def test_the_difference_from_frozen_answers_is_over_what_both_were_asked(tmp_path, lacking):
    """The tax has no row, or only a timeout. As a miss it would make a difference of 75 points."""
    frozen = board(
        predictions=lambda _: {id: {"covered": 1.0} | lacking for id in HOUSEHOLDS[:3]},
        prediction_errors=lambda _: {id: dict.fromkeys(lacking, "Timeout") for id in HOUSEHOLDS},
    )
    summary = score_run(write_run(tmp_path), frozen).summary
    assert (summary.difference.difference, summary.difference.households) == (0, 3)
    assert (summary.of_baseline.weighted_exact, summary.of_baseline.absent_rows) == (1, 5)
    assert summary.of_baseline.weighted_exact_absent_as_miss == 3 / 16
    strict = score_run(tmp_path, frozen, absent_as_miss=True).summary
    assert strict.difference.difference == 13 / 16
