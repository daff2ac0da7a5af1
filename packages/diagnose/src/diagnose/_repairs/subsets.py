"""Sets of differences: listing them, the minimal ones, and Shapley's shares."""

import itertools
import math
from collections.abc import Iterable, Mapping

Names = frozenset[str]


def subsets(names: Names, *, largest: int | None = None) -> list[Names]:
    sizes = range((len(names) if largest is None else largest) + 1)
    return [frozenset(s) for size in sizes for s in itertools.combinations(sorted(names), size)]


def smallest_first(sets: Iterable[Names]) -> list[Names]:
    return sorted(sets, key=lambda names: (len(names), sorted(names)))


def minimal(sets: Iterable[Names]) -> list[Names]:
    """The sets with no other inside them, smallest first."""
    kept: list[Names] = []
    for names in smallest_first(sets):
        if not any(smaller <= names for smaller in kept):
            kept.append(names)
    return kept


def exact_shares(names: Names, values: Mapping[Names, float | None]) -> dict[str, float]:
    """What setting each right adds, averaged over every order. A person who is absent gets 0."""
    count = len(names)
    weights = [1 / (count * math.comb(count - 1, size)) for size in range(count)]
    return {
        name: math.fsum(
            weights[len(before)] * ((values[before | {name}] or 0.0) - (value or 0.0))
            for before, value in values.items()
            if name not in before
        )
        for name in names
    }
