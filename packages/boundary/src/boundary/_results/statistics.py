"""Exact tests and intervals, as decimal strings: hashed JSON holds no floats."""

from collections.abc import Sequence
from decimal import Context, Decimal
from math import comb

from attrs import frozen


@frozen
class ExactInterval:
    """Clopper-Pearson bounds on a rate: two-sided at 95%, and one-sided at 95%."""

    low: str
    high: str
    one_sided_low: str


def clopper_pearson(successes: int, trials: int) -> ExactInterval:
    # Importing scipy takes longer than a whole simulated run's other work.
    from scipy.special import betaincinv

    def lower(count: int, tail: float) -> float:
        return float(betaincinv(count, trials - count + 1, tail)) if count else 0.0

    bounds = lower(successes, 0.025), 1 - lower(trials - successes, 0.025), lower(successes, 0.05)
    return ExactInterval(*(f"{bound:.6f}" for bound in bounds))


def mcnemar(one_way: int, other_way: int) -> str:
    """The exact two-sided p-value for those counts of discordant pairs.

    In integers, since a float is zero from about 1,075 clean pairs on.
    """
    discordant = one_way + other_way
    tail, ways = 0, 1
    for count in range(min(one_way, other_way) + 1):
        tail += ways
        ways = ways * (discordant - count) // (count + 1)
    outcomes = 1 << discordant
    return f"{Context(prec=4).divide(Decimal(min(2 * tail, outcomes)), Decimal(outcomes)):.3e}"


def fisher(hits: int, size: int, other_hits: int, other_size: int) -> Decimal:
    """The exact two-sided p-value for a difference between two rates, by Fisher's test."""
    total = hits + other_hits
    least = max(0, total - other_size)
    ways = comb(size, least) * comb(other_size, total - least)
    observed, tail = comb(size, hits) * comb(other_size, other_hits), 0
    for count in range(least, min(size, total) + 1):
        if ways <= observed:
            tail += ways
        ways *= (size - count) * (total - count)
        ways //= (count + 1) * (other_size - total + count + 1)
    return Decimal(tail) / comb(size + other_size, total)


def holm(values: Sequence[Decimal]) -> list[Decimal]:
    """The p-values corrected for their number, in the order given."""
    adjusted, least = list(values), Decimal(0)
    for rank, index in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        adjusted[index] = least = max(least, min(Decimal(1), values[index] * (len(values) - rank)))
    return adjusted
