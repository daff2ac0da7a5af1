"""The cells of a table: what a reader sees, with the bare number that a spreadsheet gets."""

from collections.abc import Mapping

import attrs

from diagnose.report import wording


@attrs.frozen
class Cell:
    """One cell. CSV gets `value`, and every other form `text`.

    A value in parts, such as `{"low": 1, "high": 2}`, takes a column of CSV for each. The part
    named "" keeps the column's own heading. On a page, the text leads to `link`.
    """

    text: str
    value: str | float | Mapping[str, float] | None
    link: str | None = None


CellLike = Cell | str | float | None


def cell(value: CellLike) -> Cell:
    """A plain value as a cell. None is empty, and True is "yes" for a reader and 1 in CSV."""
    match value:
        case Cell():
            return value
        case None:
            return Cell("", None)
        case str():
            return Cell(value, value)
        case bool():
            return Cell("yes" if value else "no", int(value))
        case _:
            return Cell(f"{value:,.12g}", value)


def linked(text: str, link: str | None) -> Cell:
    return Cell(text, text, link)


def part_of(part: int, whole: int) -> Cell:
    """A count as "3 of 25", since a spreadsheet would open 3/25 as a date."""
    return Cell(f"{part:,} of {whole:,}", {"": part, "out of": whole})


def points(share: float | None) -> Cell:
    """A share of 1, in points of 100."""
    return Cell(wording.points(share), None if share is None else of_100(share))


def gain(share: float) -> Cell:
    return Cell(wording.gain(share), of_100(share))


def lost(share: float) -> Cell:
    return Cell(wording.cost(share), of_100(share))


def interval(ends: tuple[float, float] | None, *, signed: bool = False) -> Cell:
    """Two shares of 1, in points of 100."""
    parts = {"low": of_100(ends[0]), "high": of_100(ends[1])} if ends else None
    return Cell(wording.interval(ends, signed=signed), parts)


def chance(p: float) -> Cell:
    return Cell(wording.chance(p), float(f"{p:.6g}"))


def spend(usd: float | None) -> Cell:
    return Cell(wording.spend(usd), None if usd is None else round(usd, 8))


def answer(value: float | None, binary: bool, currency: str = "$") -> Cell:
    return Cell(wording.answer(value, binary, currency), value)


def reference(value: float, accepted: float | None, binary: bool, currency: str = "$") -> Cell:
    parts = value if accepted is None else {"": value, "or": accepted}
    return Cell(wording.reference(value, accepted, binary, currency), parts)


def gap(usd: float | None) -> Cell:
    """Dollars by which an answer is too high, with their sign."""
    if usd is None:
        return Cell("", None)
    rounded = round(usd, 2) + 0.0
    return Cell(f"{'+' if rounded > 0 else ''}{wording.dollars(rounded)}", rounded)


def of_100(share: float) -> float:
    # Adding zero turns -0.0 into 0.0.
    return round(100 * share, 4) + 0.0
