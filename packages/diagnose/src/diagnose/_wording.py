"""Numbers as the sentences of caveats and conclusions give them."""

from collections.abc import Sequence


def plural(count: int, noun: str) -> str:
    ending = "es" if noun.endswith(("s", "ch")) else "s"
    return f"{count:,} {noun}{'' if count == 1 else ending}"


def joined(parts: Sequence[str], word: str = "and") -> str:
    """`a, b and c`."""
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def listed(names: Sequence[str], most: int = 3) -> str:
    """`a, b and c`, or the first few and a count of the rest."""
    return joined([*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names)


def amount(value: float | None, *, binary: bool = False) -> str:
    """An answer in a sentence: dollars, with cents only if it has any, or yes or no."""
    if value is None:
        return "no value"
    if binary:
        return {0.0: "no", 1.0: "yes"}.get(value, f"{value:g}")
    return f"{'-' if value <= -0.005 else ''}${abs(value):,.2f}".removesuffix(".00")


def points(share: float) -> str:
    """A share of 1 as points of 100. Only a faultless score shows as 100.0."""
    return "99.9" if 0.999 <= share < 1 - 1e-12 else f"{100 * share:.1f}"


def gain(share: float) -> str:
    """A difference in points, with its sign."""
    return f"{100 * share:+z.1f}"
