"""A table's words, and how they are fitted into the width of a terminal or of paper.

Nothing is ever dropped to make room. Columns of words wrap, numbers never do, and a table that is
still too wide is cut into panels, each of which repeats the columns that name a row.
"""

from collections.abc import Callable, Sequence

import attrs

# A column of words keeps room for this many digits, so that it does not become a ribbon.
_NARROWEST_WORDS = 14
_MOST_LINES = 6


@attrs.frozen
class Column:
    heading: str
    texts: Sequence[str]
    is_number: bool


@attrs.frozen
class Grid:
    """Every text is one plain line. The first `naming` columns say which row is which."""

    title: str
    columns: Sequence[Column]
    notes: Sequence[str]
    naming: int

    def panels(
        self, room: float, gap: float, measure: Callable[[str], float]
    ) -> list[list[tuple[Column, float]]]:
        """The columns of each panel, with their widths in the unit of `measure`."""
        least = [_least(column, room, measure) for column in self.columns]
        naming = list(range(self.naming))
        groups = [naming.copy()]
        for index in range(self.naming, len(self.columns)):
            needed = sum(least[each] + gap for each in groups[-1]) + least[index]
            if needed > room and len(groups[-1]) > self.naming:
                groups.append(naming.copy())
            groups[-1].append(index)
        panels = []
        for group in groups:
            columns = [self.columns[index] for index in group]
            spare = room - gap * (len(group) - 1)
            widths = _widened([least[index] for index in group], columns, spare, measure)
            panels.append(list(zip(columns, widths, strict=True)))
        return panels


def _least(column: Column, room: float, measure: Callable[[str], float]) -> float:
    narrowest = _NARROWEST_WORDS * measure("0")
    widest = max(map(measure, column.texts), default=0)
    heading = max(map(measure, column.heading.split()), default=0)
    widest = min(widest, 2 * narrowest if column.is_number else narrowest)
    for_lines = min(max(map(measure, [column.heading, *column.texts])) / _MOST_LINES, room / 4)
    return max(widest, min(heading, narrowest), for_lines, measure("0"))


def _widened(
    widths: list[float], columns: Sequence[Column], room: float, measure: Callable[[str], float]
) -> list[float]:
    """Share out the spare room, first to cells that would wrap and then to headings."""
    for wanted in (
        [max(map(measure, column.texts), default=0) for column in columns],
        [measure(column.heading) for column in columns],
    ):
        short = [index for index, width in enumerate(widths) if width < wanted[index]]
        short.sort(key=lambda index: wanted[index] - widths[index])
        for done, index in enumerate(short):
            share = max(room - sum(widths), 0) / (len(short) - done)
            widths[index] = min(wanted[index], widths[index] + share)
    return widths
