"""A table, with or without a plot in it. The page and every saved file are drawn from this."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import attrs

from pilot._pages.cells import Cell
from pilot._pages.tables import TextTable
from pilot._screens.figures import plural
from pilot._screens.terminal import plain

# Shapes differ in fill, never in colour alone, so that a figure reads in greyscale.
Shape = Literal["dot", "ring", "span", "bar", "outline", "zero"]

_MOST_STEPS = 4
_ROUND = (1, 2, 5)


@attrs.frozen
class Axis:
    """A range that ends on round numbers. `tick_format` is for `str.format`."""

    title: str
    ticks: Sequence[float]
    tick_format: str = "{:,g}"
    is_log: bool = False

    @classmethod
    def around(cls, title: str, values: Iterable[float], *, whole: bool = False) -> "Axis":
        """`whole` is for counts, which have no ticks between them."""
        found = [round(value, 6) for value in values]
        low, high = min(found), max(found)
        if low == high:
            low, high = (low - 1, high) if low >= 1 else (low, high + 1)
        steps = (n * 10.0**power for power in range(0 if whole else -6, 308) for n in _ROUND)
        step = next(s for s in steps if math.ceil(high / s) - math.floor(low / s) <= _MOST_STEPS)
        numbers = range(math.floor(low / step), math.ceil(high / step) + 1)
        return cls(title, [round(number * step, 6) for number in numbers])

    @classmethod
    def of_costs(cls, title: str, costs: Sequence[float]) -> "Axis":
        """Logarithmic where the costs are far apart, unless one is nothing."""
        low, high = min(costs), max(costs)
        if low <= 0 or high < 10 * low:
            return attrs.evolve(cls.around(title, [0, high]), tick_format="${:,g}")
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        return cls(f"{title}, log scale", [10.0**power for power in powers], "${:,g}", True)

    def at(self, value: float) -> float:
        """From 0 at the first tick to 1 at the last."""
        ends = (self.ticks[0], self.ticks[-1], value)
        low, high, value = map(math.log10, ends) if self.is_log else ends
        return (value - low) / (high - low)


@attrs.frozen
class Mark:
    """A span, bar or outline reaches to `value` from `start`. `zero` is a line to read them by."""

    shape: Shape
    value: float
    start: float = 0.0


@attrs.frozen
class Row:
    cells: Sequence[Cell]
    marks: Sequence[Mark] = ()


@attrs.frozen
class Basis:
    """What a saved file must say, since it leaves the page behind."""

    subject: str
    households: int
    simulated: bool

    def __str__(self) -> str:
        mark = "; simulated answers" * self.simulated
        return f"{self.subject}; n = {plural(self.households, 'household')}{mark}"


@attrs.frozen(kw_only=True)
class Exhibit:
    """`name` is that of its files. With `axis_title`, the rows' marks make a figure.

    `key` says what each shape means. A page folds the rows after the first `shown`, and the saved
    figure leaves them out. A table that `is_main` also saves as Markdown and LaTeX.
    """

    name: str
    title: str
    basis: Basis
    columns: Sequence[str]
    rows: Sequence[Row]
    about: str = ""
    axis_title: str = ""
    key: Mapping[Shape, str] = attrs.Factory(dict)
    shown: int | None = None
    is_main: bool = False

    @property
    def heading(self) -> int:
        """The column that names a row."""
        return next(index for index, cell in enumerate(self.rows[0].cells) if not cell.is_number)

    @property
    def plotted(self) -> int:
        """The column that the plot stands before: the first of numbers after the row's name."""
        later = list(enumerate(self.rows[0].cells))[self.heading :]
        return next(index for index, cell in later if cell.is_number)

    @property
    def axis(self) -> Axis | None:
        marks = [mark for row in self.rows for mark in row.marks]
        if not marks:
            return None
        values = [mark.value for mark in marks]
        values += [mark.start for mark in marks if mark.shape not in ("dot", "ring")]
        whole = all(float(value).is_integer() for value in values)
        return Axis.around(self.axis_title, values, whole=whole)

    def for_reading(self) -> TextTable:
        rows = [[cell.text for cell in row.cells] for row in self.rows]
        return TextTable(self.columns, rows, f"{self.title} ({self.basis}). {self.about}".strip())

    def for_spreadsheets(self) -> TextTable:
        """A simulated table says so on every row, since rows get pasted elsewhere."""
        columns = [
            plain(title + end)
            for title, cell in zip(self.columns, self.rows[0].cells, strict=True)
            for end in ((", low", ", high") if isinstance(cell.value, tuple) else ("",))
        ]
        mark = [True] * self.basis.simulated
        rows = [[*(v for cell in row.cells for v in _values(cell)), *mark] for row in self.rows]
        return TextTable(columns + ["simulated"] * self.basis.simulated, rows)


def estimate(value: float, ends: tuple[float, float], shape: Shape = "dot") -> list[Mark]:
    """A share of 1 with its interval, in points."""
    return [Mark("span", 100 * ends[1], 100 * ends[0]), Mark(shape, 100 * value)]


def _values(cell: Cell) -> Sequence[object]:
    if isinstance(cell.value, str):
        return [plain(cell.value)]
    return cell.value if isinstance(cell.value, tuple) else [cell.value]
