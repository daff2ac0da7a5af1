"""Random draws that stay the same from one Python to the next.

Python promises a stable sequence only from `Random.random`, so every draw is built on that.
"""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice:
    def __init__(self, *seed: object) -> None:
        self._next = random.Random(":".join(map(str, seed))).random

    def chance(self, probability: float) -> bool:
        return self._next() < probability

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + int(self._next() * (high - low + 1))

    def dollars(self, low: float, high: float) -> int:
        """Whole dollars, more often near `low`, as incomes are."""
        return round(self.cents(low, high))

    def cents(self, low: float, high: float) -> float:
        draw = self._next()
        return round(low + (high - low) * draw * (1 + draw) / 2, 2)

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, options: Sequence[T]) -> list[T]:
        return sorted(options, key=lambda _: self._next())


def dealt(deck: Sequence[T], index: int, seed: int | str, purpose: str) -> T:
    """The card at `index`. The whole deck comes before any card again, so coverage is not luck."""
    round_number, position = divmod(index, len(deck))
    return Dice(seed, purpose, round_number).shuffled(deck)[position]
