"""Random non-monotonic engines, against a brute force that shares no code with the search."""

import copy
import itertools
import math
import random
from collections import Counter

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from toy_world import Engine, Simulation, household

from diagnose import attribute_miss

AGES = {"head": 50, "spouse": 35, "child1": 8}
VARIABLES = "abcdefgh"
GROUPS = ("tax_units", "spm_units", "families", "marital_units", "households")
properties = settings(max_examples=120, derandomize=True, deadline=None, database=None)


def random_tree(rng, depth, extras):
    """A decision tree reads only what is on its path, and its leaves jump about like cliffs."""
    if not depth:
        return rng.choice([0, 0, 40, 75, 300])
    question = rng.choice([*itertools.product(AGES.values(), VARIABLES), *extras * 4])
    return question, random_tree(rng, depth - 1, extras), random_tree(rng, depth - 1, extras)


def walk(tree, simulation):
    while isinstance(tree, tuple):
        question, low, high = tree
        if question == "units":
            answer = len(simulation.situation["tax_units"]) > 1
        elif question == "inferred":
            answer = simulation.get("inferred") > 0
        else:
            age, variable = question
            people = [p for p in simulation.people if simulation.get("age", p) == age]
            answer = bool(people) and simulation.get(variable, people[0]) > 0
        tree = high if answer else low
    return tree


class Case:
    def __init__(self, seed):
        rng = self.rng = random.Random(seed)
        tax, inferred = random_tree(rng, 5, ["units", "inferred"]), random_tree(rng, 2, [])
        self.engine = Engine(
            {
                "tax": lambda s, unit: walk(tax, s) * (unit == "main"),
                "inferred": lambda s, _: walk(inferred, s),
            },
            entities={"inferred": "household"},
        )
        self.people = {
            person: {"age": age} | {v: rng.choice([0, 10]) for v in VARIABLES}
            for person, age in AGES.items()
        }
        self.inferred = rng.choice([0, 40])
        absent = ["child1"] if rng.random() < 0.3 else []
        places = [f"{p}.{v}" for p in AGES if p not in absent for v in VARIABLES]
        split = ["tax_units"] if rng.random() < 0.3 else []
        self.faults = [
            *rng.sample(places, rng.randint(1, 6)),
            *absent,
            *split,
            "household.inferred",
        ]
        self.reference = self.value(self.faults)
        self.home = household(self.situation(self.faults), {"tax": self.reference})

    def situation(self, repaired):
        wrong, people = set(self.faults) - set(repaired), copy.deepcopy(self.people)
        for person, variable in itertools.product(AGES, VARIABLES):
            if f"{person}.{variable}" in wrong:
                people[person][variable] = 10 - people[person][variable]
        people = {
            person: {variable: {"2026": value} for variable, value in facts.items()}
            for person, facts in people.items()
            if person not in wrong
        }
        situation = {"people": people} | {g: {"main": {"members": list(people)}} for g in GROUPS}
        if "tax_units" in wrong:
            situation["tax_units"]["main"]["members"].remove("spouse")
            situation["tax_units"]["own"] = {"members": ["spouse"]}
        if "household.inferred" not in wrong:
            situation["households"]["main"]["inferred"] = {"2026": self.inferred}
        return situation

    def value(self, repaired):
        return Simulation(self.engine, self.situation(repaired)).get("tax", "main")

    def brute_force(self):
        sizes = range(len(self.faults) + 1)
        sets = [frozenset(s) for size in sizes for s in itertools.combinations(self.faults, size)]
        values = {repaired: self.value(repaired) for repaired in sets}
        repairs = [s for s in sets if abs(values[s] - self.reference) <= 1]
        return values, sorted(sorted(s) for s in repairs if not any(r < s for r in repairs))

    def people_can_be_told_apart(self):
        """Someone with most facts wrong may be nearer to a person left out than to themselves."""
        wrong = Counter(fault.partition(".")[0] for fault in self.faults)
        return "child1" not in self.faults or max(wrong.values()) < len(VARIABLES) / 2

    def attribute(self, situation=None, **options):
        return attribute_miss(
            situation or self.situation([]), self.home, "tax", self.engine, **options
        )


def a_miss(seed):
    return next(
        case
        for case in map(Case, itertools.count(seed * 1000))
        if abs(case.value([]) - case.reference) > 1 and case.people_can_be_told_apart()
    )


misses = st.integers(0, 10**6).map(a_miss)


@properties
@given(misses, st.sampled_from([3, 5, 12]))
def test_a_complete_search_is_brute_force(case, limit):
    """However much was pruned, the repairs and shares are those of trying every subset."""
    found = case.attribute(exhaustive_limit=limit)
    assert found.search_complete or limit < len(case.faults)
    assume(found.search_complete)
    values, repairs = case.brute_force()
    assert sorted(found.minimal_repairs) == repairs
    count = len(case.faults)
    for name in case.faults:
        share = sum(
            math.factorial(len(s))
            * math.factorial(count - len(s) - 1)
            * (values[s | {name}] - value)
            for s, value in values.items()
            if name not in s
        ) / math.factorial(count)
        assert found.dollar_shares.get(name, 0) == pytest.approx(-share, abs=1e-6)


@properties
@given(misses, st.sampled_from([0, 2, 12]))
def test_repairs_repair_and_shares_sum_to_the_gap(case, limit):
    """That holds for a sampled search too, and the witness gives the reference."""
    found = case.attribute(exhaustive_limit=limit)
    assert found.minimal_repairs
    for repair in found.minimal_repairs:
        assert case.value(repair) == case.reference
        assert all(case.value(set(repair) - {name}) != case.reference for name in repair)
    assert sum(found.dollar_shares.values()) == pytest.approx(found.gap)
    assert found.gap == case.value([]) - case.reference
    assert Simulation(case.engine, found.witness["situation"]).get("tax", "main") == case.reference


@properties
@given(misses)
def test_names_and_order_change_nothing(case):
    """That includes giving people each other's names."""
    situation = case.situation([])
    old = list(situation["people"])
    new = dict(zip(old, case.rng.sample([*AGES, "p1", "p2"], len(old)), strict=True))
    case.rng.shuffle(old)
    renamed = {"people": {new[name]: situation["people"][name] for name in old}}
    for group in GROUPS:
        renamed[group] = {
            name: unit | {"members": [new[p] for p in old if p in unit["members"]]}
            for name, unit in reversed(situation[group].items())
        }
    one, other = case.attribute(), case.attribute(renamed)
    assert (one.minimal_repairs, one.explanation) == (other.minimal_repairs, other.explanation)
    assert one.dollar_shares == pytest.approx(other.dollar_shares)
