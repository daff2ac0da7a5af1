import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diagnose
from diagnose import hits, paired_bootstrap


def score(references, answers, weights, **options):
    """The outputs are named as PolicyBench names its own."""
    outputs = {
        key: SimpleNamespace(
            key=key,
            binary=key.endswith("_eligible"),
            group=re.sub(r".+_(wic|medicaid|chip)_eligible", r"person_\1_eligible", key),
        )
        for own in references.values()
        for key in own
    }
    return diagnose.score(references, answers, weights, outputs=outputs, **options)


@pytest.mark.parametrize(
    ("answer", "reference", "binary", "expected"),
    [
        (101, 100, False, True),
        (99, 100, False, True),
        (2.14, 1.14, False, True),
        (101.01, 100, False, False),
        (None, 0, False, False),
        (float("nan"), 0, False, False),
        (1, 1, True, True),
        (0, 1, True, False),
        (0.99, 1, True, False),
        (2, 2, True, False),
    ],
)
def test_the_hit_rule(answer, reference, binary, expected):
    """An amount hits within $1, inclusive; a binary only as exactly 0 or 1."""
    assert hits(answer, reference, binary=binary) is expected


@pytest.mark.parametrize("number", range(24))
def test_policybenchs_vectors(shared, number):
    """Each of the 24 vectors gives its expected score for every model, or no score at all."""
    vectors = json.loads((shared / "cases/scorer_vectors.json").read_bytes())["vectors"]
    assert len(vectors) == 24
    vector = vectors[number]
    cells = vector["scenarioPredictions"]

    def column(model, field):
        return {h: {k: row[model][field] for k, row in rows.items()} for h, rows in cells.items()}

    means = {
        model: score(
            column(model, "groundTruth"),
            column(model, "prediction"),
            vector["globalWeights"][vector["weightsView"]],
            metric=vector["field"],
            programs=vector["programFilter"],
            cases=vector["referenceFilter"],
        ).mean
        for model in ("model_alpha", "model_beta", "model_gamma")
    }
    found = {model: 100 * mean for model, mean in means.items() if mean is not None}
    assert found == pytest.approx(vector["expectedScores"], abs=1e-8)


def test_a_worked_example():
    """A group's weight is split over its people, and each household counts the same."""
    references = {
        "a": {"snap": 100, "head_wic_eligible": 1, "child1_wic_eligible": 1},
        "b": {"snap": 0},
        "weightless": {"tanf": 5},
    }
    answers = {"a": {"snap": 100.5, "head_wic_eligible": 1}}
    result = score(references, answers, {"snap": 3, "person_wic_eligible": 1})
    assert result.households == {"a": 0.875, "b": 0.0}
    assert result.mean == 0.4375
    assert [row.weight for row in result.rows] == [0.75, 0.125, 0.125, 1.0, 0.0]


def test_an_outputs_type_is_never_guessed_from_its_name():
    with pytest.raises(ValueError, match="outputs lacks head_wic_eligible"):
        diagnose.score({"a": {"head_wic_eligible": 1}}, {}, {}, outputs={})


@pytest.mark.parametrize(
    ("metric", "answer", "reference", "credit"),
    [
        ("within1pct", 1010, 1000, 1),
        ("within1pct", 10.5, 10, 0),
        ("within1pct", 1, 0, 1),
        ("continuous", -75, -100, 0.75),
        ("continuous", 500, 100, 0),
        ("continuous", 0.5, 0, 0),
    ],
)
def test_the_other_metrics(metric, answer, reference, credit):
    """Only a zero reference has a dollar of slack, and only under `within1pct`."""
    result = score({"a": {"snap": reference}}, {"a": {"snap": answer}}, {"snap": 1}, metric=metric)
    assert result.mean == credit


def test_filters_apply_before_weights_are_split():
    """The one person who is left carries the whole of the group's weight."""
    references = {"a": {"snap": 9, "ssi": 9, "head_wic_eligible": 1, "child1_wic_eligible": 0}}
    weights = {"snap": 1, "ssi": 1, "person_wic_eligible": 1}
    answers = {"a": {"head_wic_eligible": 1}}
    programs = {"snap", "person_wic_eligible"}
    assert score(references, answers, weights, programs=programs, cases="positives").mean == 0.5


@pytest.mark.parametrize(
    ("weights", "options"),
    [({}, {"metric": "Exact"}), ({}, {"cases": "zero"}), ({"snap": -1}, {})],
)
def test_a_mistaken_argument_is_refused(weights, options):
    """It would otherwise give some other score without a word."""
    with pytest.raises(ValueError, match=r"not one of|not negative"):
        score({"a": {"snap": 1}}, {}, weights, **options)


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.lists(st.floats(1e-6, 1), min_size=1, max_size=18))
def test_a_faultless_household_scores_exactly_one(weights):
    """Rounding in the weights never shows as a loss."""
    references = {"a": {f"tax{n}": 5.0 for n in range(len(weights))}}
    assert score(references, references, dict(zip(references["a"], weights, strict=True))).mean == 1


@pytest.mark.parametrize("count", [7, 333])
def test_the_bootstrap_is_the_published_procedure(count):
    """One table of draws from the published seed serves both arms, in the order of the ids."""
    before, after = np.random.default_rng(1).random((2, count))
    ids = [f"h{n:03}" for n in range(count)]
    result = paired_bootstrap(
        dict(reversed(list(zip(ids, after, strict=True)))),
        baseline=dict(zip(ids, before, strict=True)),
    )
    drawn = np.random.default_rng(20261014).integers(0, count, size=(10_000, count))
    for interval, values in [
        (result.baseline_interval, before),
        (result.interval, after),
        (result.difference_interval, after - before),
    ]:
        assert interval == pytest.approx(np.percentile(values[drawn].mean(1), [2.5, 97.5]), 1e-12)
    assert result.households_better == (after > before).sum() == count - result.households_worse


def test_pairing_cancels_what_the_arms_share():
    """The same gain in every household is certain, however much households differ."""
    before = {"a": 0.0, "b": 0.25, "c": 0.5}
    result = paired_bootstrap({h: value + 0.5 for h, value in before.items()}, baseline=before)
    assert result.difference_interval == (0.5, 0.5)
    assert result.baseline_interval == (0.0, 0.5)


def test_the_baseline_is_optional_but_must_pair():
    """Alone, a score has the same interval; arms on different households are refused."""
    scores = {"a": 0.0, "b": 1.0, "c": 0.5}
    alone = paired_bootstrap(scores)
    assert alone.interval == paired_bootstrap(scores, baseline=scores).interval
    assert alone.difference is None
    with pytest.raises(ValueError, match="only one arm has a score for b, c"):
        paired_bootstrap(scores, baseline={"a": 0.0})
