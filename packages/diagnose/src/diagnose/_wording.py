"""Numbers as the sentences of caveats and conclusions give them."""

from collections.abc import Sequence


def plural(count: int, noun: str) -> str:
    ending = "es" if noun.endswith(("s", "ch")) else "s"
    return f"{count:,} {noun}{'' if count == 1 else ending}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """`a, b and c`, or the first few and a count of the rest."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else [*names]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def points(share: float) -> str:
    """A share of 1 as points of 100. Only a faultless score shows as 100.0."""
    return "99.9" if 0.999 <= share < 1 - 1e-12 else f"{100 * share:.1f}"
