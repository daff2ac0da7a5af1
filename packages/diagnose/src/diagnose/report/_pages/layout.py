"""Layout on a page: a table's panels, the marks in its rows, and the columns of a derivation."""

import math
import re
from collections.abc import Sequence

from diagnose.report._charts.chart import Chart
from diagnose.report._tables.table import Table

# More columns than this do not fit on paper at a readable size.
_MOST_COLUMNS = 10
_MOST_STEPS = 4
# Two spaces part the columns of a derivation, but the longest label may have only one after it.
_COLUMNS = re.compile(r"(.*?)(?:(?: {2,}| (?=-?\$[\d,.]*\d(?:  |$)))(.+?)(?:  (.*))?)?")


def panels(table: Table) -> list[Sequence[int]]:
    """The columns of each panel, by position. Each panel repeats those that name a row."""
    count = len(table.columns)
    if count <= _MOST_COLUMNS:
        return [range(count)]
    keys, rest = range(table.keys), range(table.keys, count)
    size = math.ceil(len(rest) / math.ceil(len(rest) / (_MOST_COLUMNS - len(keys))))
    return [[*keys, *rest[start : start + size]] for start in range(0, len(rest), size)]


def marks(chart: Chart) -> tuple[dict[str, float], dict[int, list[tuple[str, float, float]]]]:
    """A chart of rows as one more column of its table, where it stays readable on a phone.

    That is the place of each tick, and each row's marks as a shape, a place and a width. Places
    and widths are shares of the column's width.
    """
    points = [(each.shape or "dot", point) for each in chart.series for point in each.points]
    values = [end for _, point in points for end in (point.x, *(point.interval or ()))]
    values += [*chart.x_lines.values(), *(0 for shape, _ in points if shape == "bar")]
    ticks = _round_ticks(values or [0])

    def mark(shape: str, *ends: float) -> tuple[str, float, float]:
        places = [(end - ticks[0]) / (ticks[-1] - ticks[0]) for end in ends]
        return shape, min(places), max(places) - min(places)

    lines = [mark("zero", x) for x in chart.x_lines.values()]
    rows = {round(point.y): lines.copy() for _, point in points}
    for shape, point in points:
        row = rows[round(point.y)]
        if point.interval:
            row.append(mark("span", *point.interval))
        row.append(mark(shape, 0, point.x) if shape == "bar" else mark(shape, point.x))
    return {chart.x_format.format(tick): mark("tick", tick)[1] for tick in ticks}, rows


def marks_before(chart: Chart, table: Table) -> int:
    """The marks stand before the column that their axis names, or else the first of numbers."""
    named = (n for n, heading in enumerate(table.columns) if chart.x_label.startswith(heading))
    return next(named, table.first_number)


def _round_ticks(values: Sequence[float]) -> list[float]:
    """A few round numbers that enclose the values."""
    low, high = round(min(values), 6), round(max(values), 6)
    if low == high:
        low, high = (low - 1, high) if low >= 1 else (low, high + 1)
    smallest = 0 if all(value == round(value) for value in values) else -6
    steps = (digit * 10.0**power for power in range(smallest, 308) for digit in (1, 2, 5))
    step = next(s for s in steps if math.ceil(high / s) - math.floor(low / s) <= _MOST_STEPS)
    return [round(n * step, 6) for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def derivation_lines(text: str) -> list[tuple[int, str, str, str]]:
    """The depth, label, amount and source of each line of a derivation, which is stored as text."""
    lines: list[tuple[int, str, str, str]] = []
    for line in text.splitlines():
        depth = (len(line) - len(line.lstrip(" "))) // 2
        columns = _COLUMNS.fullmatch(line.strip())
        label, amount, source = columns.groups("") if columns else (line, "", "")
        # A label that was too long for its column goes on two steps further in.
        if lines and not lines[-1][2] and depth == lines[-1][0] + 2:
            depth, start, _, _ = lines.pop()
            label = f"{start} {label}"
        lines.append((depth, label, amount, source))
    return lines
