"""The search where there are too many differences to try every subset.

Every repair that it returns was evaluated and hits, but others may exist.
"""

import itertools
import random
from collections.abc import Callable, Iterable

import attrs

from diagnose._repairs.subsets import Names, minimal, smallest_first, subsets

Table = dict[Names, float | None]


@attrs.frozen(kw_only=True)
class Effort:
    walk_steps: int
    most_for_pairs: int
    most_for_subsets: int
    shrinks: int


THOROUGH = Effort(walk_steps=640, most_for_pairs=45, most_for_subsets=10, shrinks=6)
# For situations that cannot share a Simulation, each of which then costs about a second.
THRIFTY = Effort(walk_steps=0, most_for_pairs=8, most_for_subsets=5, shrinks=1)


def sample(
    names: Names,
    evaluate: Callable[[Iterable[Names]], Table],
    right: Callable[[float | None], bool],
    effort: Effort,
) -> tuple[Table, list[Names], dict[str, float]]:
    """The values seen, the repairs found, and Shapley shares estimated from random orders."""
    values: Table = {}

    def repairs_among(sets: Iterable[Names]) -> list[Names]:
        found = evaluate(sets)
        values.update(found)
        return [names for names, value in found.items() if right(value)]

    walks = _walks(names, effort.walk_steps)
    ends = [side for name in sorted(names) for side in (frozenset({name}), names - {name})]
    found = repairs_among([*ends, *itertools.chain(*walks)])

    shares = dict.fromkeys(names, 0.0)
    moving = {name for name in names if values[frozenset({name})] != values[frozenset()]}
    moving |= {name for name in names if values[names - {name}] != values[names]}
    for before, after in itertools.chain(*map(itertools.pairwise, walks)):
        (name,) = after - before
        shares[name] += ((values[after] or 0.0) - (values[before] or 0.0)) / len(walks)
        if values[after] != values[before]:
            moving.add(name)

    # Most differences move nothing. Those that were seen to are often few enough to try in full.
    most = effort.most_for_subsets
    if len(moving) <= effort.most_for_pairs:
        largest = None if len(moving) <= most else 2
        found += repairs_among(subsets(frozenset(moving), largest=largest))

    repairs = [names for names in minimal(found) if _all_within_tried(names, values, most)]
    for _ in range(effort.shrinks):
        others = [names for names in found if not any(known <= names for known in repairs)]
        if not others:
            break
        shrunk = _shrink(smallest_first(others)[0], repairs_among)
        repairs += minimal(repairs_among(subsets(shrunk))) if len(shrunk) <= most else [shrunk]
    return values, minimal(repairs), shares


def _walks(names: Names, steps: int) -> list[list[Names]]:
    """Paths from nothing set right to everything. An order with its reverse halves the noise."""
    generator = random.Random(0)
    orders = []
    for _ in range(max(1, steps // (2 * len(names)))):
        order = generator.sample(sorted(names), len(names))
        orders += [order, order[::-1]]
    return [[frozenset(order[:size]) for size in range(len(order) + 1)] for order in orders]


def _all_within_tried(names: Names, values: Table, most: int) -> bool:
    return len(names) <= most and all(smaller in values for smaller in subsets(names))


def _shrink(repair: Names, repairs_among: Callable[[Iterable[Names]], list[Names]]) -> Names:
    """A repair inside this one from which no single difference can be dropped."""
    while smaller := repairs_among(repair - {name} for name in sorted(repair)):
        spare = [name for names in smaller for name in repair - names]
        tries = (repair - set(spare[: count + 1]) for count in range(len(spare)))
        repair = smallest_first(repairs_among(tries))[0]
    return repair
