"""Sharing is trusted only as far as it has been seen to hold on the installed engine."""

import runpy
import sys

import pytest
from in_the_engine import squares_on_two_cores, suspects_in_use
from troubled_engine import aged, value

from engine_bridge._batching import formulas
from engine_bridge._batching.checks import find_differences
from engine_bridge._batching.findings import EVERYTHING, Findings
from engine_bridge._batching.formulas import CLEARED
from engine_bridge._cache.identity import engine_identity
from engine_bridge._cache.store import Store
from engine_bridge._vocabulary import vocabulary

SOURCE = """
import numpy as np

def helper(person):
    return np.arange(person.count)

def formula(person, period):
    return helper(person)
"""


@pytest.fixture
def formula_of(tmp_path_factory):
    def load(source, folder="policyengine_us"):
        path = tmp_path_factory.mktemp("release") / folder / "variable.py"
        path.parent.mkdir()
        path.write_text(source)
        return runpy.run_path(str(path))["formula"]

    return load


def test_a_clearance_outlives_a_comment_and_lapses_with_the_code(formula_of, monkeypatch):
    (suspect,) = formulas.read_formula(formula_of(SOURCE)).on_trial
    monkeypatch.setitem(CLEARED, suspect, "helper")
    commented = SOURCE.replace("    return np", "    # Rows.\n\n    return np")
    assert not formulas.read_formula(formula_of(commented)).on_trial
    assert formulas.read_formula(formula_of(SOURCE.replace("count)", "count) + 1"))).on_trial


@pytest.mark.parametrize(
    ("expression", "shareable", "on_trial"),
    [
        ("person.tax_unit.sum(x)", True, False),
        ("np.max([x, x], axis=0)", True, False),
        ("x - x.max()", True, True),
        ("np.sum(x)", True, True),
        ("person.simulation.calculate('age')", True, True),
        ("x / x.mean()", False, True),
        ("np.sum(person('person_weight'))", False, True),
    ],
)
def test_a_formula_is_judged_by_what_it_does(formula_of, expression, shareable, on_trial):
    reading = formulas.read_formula(formula_of(f"def formula(person, x):\n    return {expression}"))
    assert (reading.shareable, bool(reading.on_trial)) == (shareable, on_trial)


def test_pythons_own_functions_are_no_part_of_an_engines_formula(formula_of):
    formula = formula_of("from copy import deepcopy\ndef formula(x):\n    return deepcopy(x)")
    assert formulas.reachable(formula) == [formula]


def test_a_formula_from_outside_the_engine_is_not_shared(formula_of):
    source = "def formula(person, period):\n    return 0"
    assert not formulas.read_formula(formula_of(source, "reforms")).shareable


def test_every_clearance_is_of_a_function_in_the_release_where_it_was_read(calculator):
    if not (read := vocabulary("clearances").get(engine_identity()[0])):
        pytest.skip("no function of this release was read")
    assert read.keys() <= calculator._in_engine(suspects_in_use)


class ToyRun:
    """A Simulation of one-person households, each a number, with one formula."""

    def __init__(self, formula, numbers):
        self._values = [[float(formula(number, numbers))] for number in numbers]

    def answers(self, _question):
        return self._values


def check(formula, numbers, findings, *, suspect=False, kinds=None):
    """The differences, and the sizes of the Simulations that it took to look for them."""
    sizes, asked = [], [("tax", "2026")]

    def rerun(places):
        sizes.append(len(places))
        return ToyRun(formula, [numbers[place] for place in places])

    kinds = kinds or [{}] * len(numbers)
    on_trial = {"suspect": asked} if suspect else {}
    found = find_differences(ToyRun(formula, numbers), rerun, findings, asked, kinds, on_trial)
    return found, sizes


@pytest.fixture
def findings(tmp_path):
    return Findings(Store(tmp_path), None)


def test_what_has_been_checked_costs_nothing_again(findings):
    def double(own, _all):
        return 2 * own

    assert check(double, [1, 2, 3], findings) == ({}, [1, 1])
    assert check(double, [4, 5, 6], findings) == ({}, [])
    assert check(double, [4, 5, 6], findings, kinds=[{}, {"a new kind": []}, {}]) == ({}, [1, 1])


@pytest.mark.parametrize(
    "leak",
    [lambda _, all_: sum(all_), lambda _, all_: max(all_), lambda _, all_: all_[0]],
    ids=["a total", "the largest", "the first row"],
)
def test_a_leak_stops_all_sharing_and_is_not_recorded_as_checked(findings, leak):
    assert [check(leak, [1, 2, 3], findings)[0] for _ in range(2)] == [{EVERYTHING: "tax"}] * 2


def test_zeros_prove_nothing_about_other_values(findings):
    def share_of_the_rich(own, everyone):
        return own / sum(everyone) if own > 100 else 0

    assert check(share_of_the_rich, [1, 2, 3], findings)[0] == {}
    assert check(share_of_the_rich, [1, 200, 3, 4], findings)[0] == {EVERYTHING: "tax"}


def test_a_suspect_is_caught_even_if_the_batch_hides_its_leak(findings):
    def equals(own, everyone):
        return everyone.count(own)

    assert check(equals, [1, 2, 3], findings, suspect=True)[0] == {"suspect": "tax"}


@pytest.fixture
def unsuspecting(troubled):
    """The troubled engine, left as it was found: with no difference known."""
    yield troubled
    findings = Findings(troubled._store, troubled._setup.reform)
    troubled._store.put({findings._scope: b"{}"})
    troubled._scheduler.warnings.clear()


@pytest.fixture
def ask(unsuspecting, monkeypatch, settled_sizes):
    """Each call's value, and the sizes of the Simulations. No result comes from the cache."""
    unsuspecting.catalogue()

    def ask(variable, calls=None):
        settled_sizes.clear()
        with monkeypatch.context() as patch:
            patch.setattr(unsuspecting, "_store", Store(None))
            results = unsuspecting.call_many(calls or [aged(n, [variable]) for n in (20, 21, 22)])
        return [value(result, variable) for result in results], sorted(settled_sizes)

    return ask


def test_a_suspect_that_passes_its_trial_is_shared(ask, caplog):
    assert ask("age_by_its_row") == ([20, 21, 22], [3, 3, 3])
    assert caplog.text == ""


def test_a_suspect_that_fails_its_trial_is_the_only_one_to_run_alone(ask, caplog):
    assert ask("namesakes") == ([1, 1, 1], [1, 1, 1])
    assert ask("twice_the_age") == ([40, 42, 44], [3, 3, 3])
    assert caplog.text.count("namesakes came out otherwise in a shared Simulation") == 1


def test_an_unexplained_difference_stops_sharing_and_voids_the_cache(ask, troubled, caplog):
    before = troubled._key("results")
    assert ask("younger_by") == ([0, 0, 0], [1, 1, 1])
    assert ask("twice_the_age") == ([40, 42, 44], [1, 1, 1])
    assert caplog.text.count("Every household is calculated alone") == 1
    assert troubled._key("results") != before


def test_a_formula_that_asks_about_an_input_divides_the_batch_by_it(ask):
    calls = [aged(age, ["has_rent_input"]) for age in (20, 21, 22, 23)]
    for call in calls[:2]:
        call["situation"]["people"]["a"]["pre_subsidy_rent"] = 500
    assert ask("has_rent_input", calls) == ([True, True, False, False], [2, 2, 2, 2])


def test_checks_on_two_cores_keep_their_order_and_survive_a_failed_copy(calculator):
    squares, copies, after_failure = calculator._in_engine(squares_on_two_cores)
    assert squares == after_failure == [0, 1, 4, 9, 16]
    assert copies == (2 if sys.platform == "linux" else 1)
