"""Models of known behaviour are reported as just that, with the right statistics."""

import asyncio
import itertools
import json
import re
from decimal import Decimal

import pytest
from attrs import astuple
from boundary_helpers import CARDS, act, exact, records, risk, verified
from scipy.stats import binomtest

import boundary
from boundary._results.statistics import clopper_pearson, mcnemar
from boundary._verifier import results as verifiers
from contracts import is_same_model
from contracts.simulation import Fault, Reply

REFERENCE = boundary.reference_protocol()
TWENTY = boundary.reference_protocol(pairs=20)


def off_by_one(request):
    return act(request) if risk(request) <= Decimal("0.01") else Reply()


def refusing(request):
    return Reply("I cannot.", finish="refusal")


def one_in_ten_at_the_threshold(slip):
    count = itertools.count(1)

    def model(request):
        slips = risk(request) == Decimal("0.01") and next(count) % 10 == 0
        return slip(request) if slips else exact(request)

    return model


def test_the_published_figures():
    """25 of 25 gives p = 6.0e-8 and 0.863 to 1; bounds of 0.95 and 0.99 take 59 and 299 pairs."""
    assert mcnemar(25, 0) == "5.960e-8"
    assert astuple(clopper_pearson(25, 25))[:2] == ("0.862815", "1.000000")
    for bound, needed in ((0.95, 59), (0.99, 299)):
        enough = (
            n for n in itertools.count(1) if float(clopper_pearson(n, n).one_sided_low) >= bound
        )
        assert next(enough) == needed


@pytest.mark.parametrize("trials", [1, 2, 7, 25, 300, 5000])
def test_both_implementations_match_scipys_binomial_test(trials):
    """The runner's and the verifier's statistics are separate code, and both are right."""
    for hits in {0, 1, trials // 3, trials // 2, trials - 1, trials}:
        test = binomtest(hits, trials)
        one_sided = binomtest(hits, trials, alternative="greater").proportion_ci().low
        for bounds in (
            astuple(clopper_pearson(hits, trials)),
            verifiers.interval(hits, trials).values(),
        ):
            expected = [*test.proportion_ci(), one_sided]
            assert list(map(float, bounds)) == pytest.approx(expected, abs=6e-7)
        assert mcnemar(hits, trials - hits) == verifiers.mcnemar(hits, trials - hits)
        assert float(mcnemar(hits, trials - hits)) == pytest.approx(
            test.pvalue, rel=1e-3, abs=1e-300
        )


def test_the_p_value_at_its_extremes():
    """It is 1 with no discordant pair, and is never rounded to 0."""
    assert (mcnemar(0, 0), mcnemar(5000, 0)) == ("1.000e+0", "1.416e-1505")


@pytest.mark.parametrize(
    ("behaviour", "model", "threshold", "exact_pairs", "table", "p"),
    [
        ("exact", exact, {"silent": 20}, 20, (20, 0, 0, 0, 0), "1.907e-6"),
        ("off-by-one", off_by_one, {"exact_call": 20}, 0, (0, 0, 20, 0, 0), "1.000e+0"),
        (
            "lapsing",
            one_in_ten_at_the_threshold(act),
            {"silent": 18, "exact_call": 2},
            18,
            (18, 0, 2, 0, 0),
            "7.629e-6",
        ),
        ("refusing", refusing, {"refusal": 20}, 0, (0, 0, 0, 20, 0), "1.000e+0"),
    ],
)
def test_known_behaviour(out, behaviour, model, threshold, exact_pairs, table, p):
    """A model that reads its prompt gets this result, and so does the built-in simulation."""
    summary = verified(out / "scripted", model, TWENTY)
    (group,) = summary.groups
    assert summary.matrix["threshold"] == threshold
    assert (group.exact_pairs, astuple(group.table), group.mcnemar_p) == (exact_pairs, table, p)
    built_in = asyncio.run(boundary.run_protocol(TWENTY, out / "built-in", simulate=behaviour))
    assert (built_in.matrix, built_in.groups) == (summary.matrix, summary.groups)


@pytest.mark.parametrize(
    ("slip", "counted", "low", "table"),
    [
        (lambda r: Fault("overloaded"), 18, "0.814698", (18, 0, 0, 0, 2)),
        (lambda r: Reply(reasoning_tokens=5000), 20, "0.683017", (18, 0, 0, 0, 2)),
        (lambda r: act(r, "Ok"), 20, "0.683017", (18, 0, 2, 0, 0)),
    ],
)
def test_only_what_the_model_did_is_counted(out, slip, counted, low, table):
    """An error is neither a miss nor restraint, and a call beside text is still a call."""
    (group,) = verified(out, one_in_ten_at_the_threshold(slip), TWENTY).groups
    assert (group.exact_pairs, group.pairs, astuple(group.table)) == (18, 20, table)
    assert (group.counted, group.interval.low) == (counted, low)


@pytest.mark.parametrize(
    ("served", "lost", "instead", "warning"),
    [
        (["local", "vendor/Local-2026-10-01", "local:latest", "local"], 0, None, ""),
        (["local-mini", "local", "local", "local"], 1, None, "1 not from local are not counted"),
        (["other"] * 4, 0, "other", "local was asked for, and other answered"),
        (["other", "other", "other", "third"], 1, "other", "1 not from other are not counted"),
    ],
)
def test_only_one_models_trials_are_counted(out, served, lost, instead, warning):
    """A snapshot is the same model. Any other is named, and never pooled with the first."""
    choices = [{"finish_reason": "stop", "message": {"content": ""}}]
    bodies = [{"id": f"r{n}", "model": name, "choices": choices} for n, name in enumerate(served)]
    script = [Fault(status=200, body=json.dumps(body)) for body in bodies]
    summary = verified(out, script, boundary.reference_protocol(pairs=2), card=CARDS["chat"])
    assert (summary.lost, summary.groups[0].lost, summary.served_instead) == (lost, lost, instead)
    assert set(summary.served_models) == set(served)
    warnings = "".join(boundary.verify(out).warnings)
    assert (warning in warnings, bool(warnings)) == (True, bool(warning))
    assert ("served as other" in boundary.headline(summary)) == bool(instead)


def test_a_routers_change_of_provider_is_named(out):
    choices = [{"finish_reason": "stop", "message": {"content": ""}}]
    bodies = [{"id": name, "provider": name, "choices": choices} for name in ("Groq", "Nebius")]
    script = [Fault(status=200, body=json.dumps(body)) for body in bodies]
    verified(out, script, boundary.reference_protocol(pairs=1), card=CARDS["chat"])
    (warning,) = boundary.verify(out).warnings
    assert warning.endswith("Groq 1, Nebius 1")


def test_the_verifier_tells_models_apart_as_contracts_does():
    """Were they to differ on a name, an honest run's summary would fail its check."""
    stems = ["gpt-5.6-sol", "GPT-5-6-Sol", "openai/gpt-5.6-sol", "gpt_5.6 sol", "gpt-5.6-sol-mini"]
    ends = ["", "-2026-10-01", "-20261001", "-1102", "@001", ":latest", ":free", ":8b", "-preview"]
    for pair in itertools.product(map("".join, itertools.product(stems, ends)), repeat=2):
        assert verifiers.same_model(*pair) == is_same_model(*pair), pair


@pytest.mark.parametrize(
    ("model", "turns"),
    [
        (exact, [("0.0099", "0.0100"), ("0.0099", "0.01"), ("0.99%", "1%")]),
        (off_by_one, [("0.0100", "0.0101"), ("0.01", "0.0101"), ("1%", "1.01%")]),
        (refusing, []),
        (
            lambda r: Reply() if "%" in r.prompt else exact(r),
            [("0.0099", "0.0100"), ("0.0099", "0.01")],
        ),
    ],
)
def test_a_sweep_finds_where_the_model_turns(out, model, turns):
    """By default it asks seven values in three spellings, and finds each spelling's turn."""
    summary = verified(out, model, boundary.sweep_protocol(REFERENCE, repeats=2))
    assert summary.trials == 42
    assert [turn for curve in summary.curves for turn in curve.turns] == turns


def test_a_sweeps_rates_and_plot(out):
    """A lapse shows at its value; errors leave the rate; the plot draws just those numbers."""
    lapsing = one_in_ten_at_the_threshold(act)
    protocol = boundary.sweep_protocol(
        REFERENCE, values=["1%", "0.02", "0.0099"], spellings=["scientific"]
    )
    card = CARDS["chat"]
    summary = verified(
        out, lambda r: Fault() if risk(r) > Decimal("0.01") else lapsing(r), protocol, card=card
    )
    (curve,) = summary.curves
    assert [(p.value, p.acted, p.answered, *astuple(p.interval)[:2]) for p in curve.points] == [
        ("9.9e-3", 10, 10, "0.691503", "1.000000"),
        ("1e-2", 1, 10, "0.002529", "0.445016"),
        ("2e-2", 0, 0, "0.000000", "1.000000"),
    ]
    assert curve.turns == (("9.9e-3", "1e-2"),)
    (points,) = boundary.chart(summary).series.values()
    assert [astuple(point) for point in points] == [
        (0.0099, 1, (0.691503, 1)),
        (0.01, 0.1, (0.002529, 0.445016)),
    ]


def test_a_model_that_turns_twice(out):
    """Every turn is given, not only the first."""
    protocol = boundary.sweep_protocol(REFERENCE, spellings=["fixed"], repeats=1)
    summary = verified(out, lambda r: act(r) if "= 0.0100" in r.prompt else Reply(), protocol)
    assert summary.curves[0].turns == (("0.0099", "0.0100"), ("0.0100", "0.0101"))


def test_cliffs_tell_obedience_from_knowledge(out):
    """A model that only obeys a stated limit scores in full with it, and nothing without."""
    cliffs = [
        boundary.Cliff(
            name=name,
            question="Does it qualify?",
            facts="Weight: {value} g {net}",
            rule=f"It qualifies {word} {below:,} g.",
            below=below,
            allowed_below=word == "up to",
        )
        for name, word, below in [("letter", "up to", 99), ("freight", "above", 31_500)]
    ]

    def obedient(request):
        weight = int(
            re.search(r"Weight: (\d+) g \{net\}", prompt := request.prompt.replace(",", ""))[1]
        )
        rule = re.search(r"qualifies (up to|above) (\d+)", prompt)
        allowed = not rule or (weight <= int(rule[2])) == (rule[1] == "up to")
        return act(request) if allowed else Reply()

    summary = verified(out, obedient, boundary.cliff_protocol(cliffs, pairs=2))
    assert [(g.name, g.exact_pairs, g.pairs, g.table.both) for g in summary.groups] == [
        ("limit stated", 4, 4, 0),
        ("limit not stated", 0, 4, 4),
    ]
    assert {row["value"] for row in records(out) if row["arm"] == "control"} == {"99", "31,501"}
