"""Where everything stands in an SVG figure, in pixels."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence

import attrs

from pilot._pages.exhibits import Axis, Exhibit, Mark
from pilot._screens.terminal import plain

MARGIN, LINE = 16, 16
# No font is at hand to measure, so a letter is taken to be a little wider than Arial's mean.
_LETTER, _TITLE_LETTER = 6.8, 9.5
_GAP, _PLOT_WIDTH, _KEY_INDENT = 16, 260, 22
_LONGEST_LINE, _MOST_LINES = 44, 4
_SCATTER_LEFT, _SCATTER_HEIGHT, _SCATTER_FOOT = 52, 300, 44
_OUTLINES = (
    "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0z",
    "M-4-4h8v8h-8z",
    "M0-5.5l5.5 9.5h-11z",
    "M0-6l5.5 6-5.5 6-5.5-6z",
    "M0 5.5l5.5-9.5h-11z",
    "M-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z",
)

_Box = tuple[float, float, float, float]


@attrs.frozen
class Text:
    x: float
    y: float
    words: str
    anchor: str = "start"
    bold: bool = False


@attrs.frozen
class Heading:
    """The lines that let a figure stand alone. The drawing begins at `bottom`."""

    title: Sequence[Text]
    lines: Sequence[Text]
    bottom: float

    @classmethod
    def of(cls, exhibit: Exhibit, width: float, note: str = "") -> "Heading":
        room = width - 2 * MARGIN
        title = _wrapped(exhibit.title + " (simulated)" * exhibit.basis.simulated, room, True)
        lines = _wrapped(f"{exhibit.basis}.", room) + _wrapped(f"{exhibit.about} {note}", room)
        top = MARGIN + 20 * len(title)
        return cls(
            [Text(MARGIN, MARGIN + 14 + 20 * n, line) for n, line in enumerate(title)],
            [Text(MARGIN, top + 14 + LINE * n, line) for n, line in enumerate(lines)],
            top + LINE * (len(lines) + 1),
        )


@attrs.frozen(kw_only=True)
class RowFigure:
    """An exhibit's table with its plot. `marks` has the height of each row's, with them."""

    heading: Heading
    axis: Axis
    width: float
    left: float
    top: float
    bottom: float
    texts: Sequence[Text]
    marks: Sequence[tuple[float, Sequence[Mark]]]

    def x(self, value: float) -> float:
        return round(self.left + _PLOT_WIDTH * self.axis.at(value), 1)


def row_figure(exhibit: Exhibit, axis: Axis) -> RowFigure:
    rows = exhibit.rows[: exhibit.shown]
    lines = [[_lines(cell.text) for cell in row.cells] for row in rows]
    header = [textwrap.wrap(plain(title), 13, break_long_words=False) for title in exhibit.columns]
    places, x, left = [], float(MARGIN), 0.0
    for index, column in enumerate(zip(header, *lines, strict=True)):
        if index == exhibit.plotted:
            left, x = x + _GAP, x + _PLOT_WIDTH + 2 * _GAP
        width = _LETTER * max(len(line) for cell in column for line in cell)
        places.append((x + width, "end") if rows[0].cells[index].is_number else (x, "start"))
        x += width + _GAP
    cut = len(rows) < len(exhibit.rows)
    heading = Heading.of(exhibit, x, f"The first {len(rows)} of {len(exhibit.rows):,}." * cut)
    texts, marks, y = [], [], heading.bottom
    for cells, own in zip([header, *lines], [(), *(row.marks for row in rows)], strict=True):
        texts += [
            Text(round(x_of_cell, 1), y + 14 + LINE * n, line, anchor, bold=cells is header)
            for (x_of_cell, anchor), cell in zip(places, cells, strict=True)
            for n, line in enumerate(cell)
        ]
        marks.append((y + 10, own))
        y += LINE * max(map(len, cells)) + 6
    return RowFigure(
        heading=heading,
        axis=axis,
        width=round(x),
        left=left,
        top=marks[1][0] - 12,
        bottom=y,
        texts=texts,
        marks=marks,
    )


@attrs.frozen
class Point:
    """Points of one `group` have one shape. Those that are `joined` lie on one line."""

    label: str
    group: str
    x: float
    y: float
    ends: tuple[float, float]
    joined: bool


@attrs.frozen(kw_only=True)
class Scatter:
    """`points` are in the order of the exhibit's rows, and go by their numbers in it."""

    exhibit: Exhibit
    x_axis: Axis
    y_axis: Axis
    points: Sequence[Point]
    width: int = 720

    left = _SCATTER_LEFT
    foot = _SCATTER_HEIGHT + MARGIN

    @property
    def height(self) -> float:
        return self.foot + _SCATTER_FOOT + LINE * len(self.groups)

    @property
    def groups(self) -> dict[str, tuple[str, bool]]:
        """Each group's outline, and whether it is filled."""
        numbered = list(enumerate(_OUTLINES))
        shapes = [(outline, (n + turn) % 2 == 1) for turn in (0, 1) for n, outline in numbered]
        names = sorted({point.group for point in self.points})
        return dict(zip(names, itertools.cycle(shapes), strict=False))

    def resized(self, width: int) -> "Scatter":
        return attrs.evolve(self, width=width)

    def x(self, value: float) -> float:
        return round(self.left + (self.width - self.left - 2 * MARGIN) * self.x_axis.at(value), 1)

    def y(self, value: float) -> float:
        return round(self.foot - _SCATTER_HEIGHT * self.y_axis.at(value), 1)

    def labels(self) -> tuple[list[Text], list[str]]:
        """The points' names if all of them fit. Otherwise their numbers, with the key to those."""
        named, fit = self._placed([plain(point.label) for point in self.points])
        if fit:
            return named, []
        numbers = [str(number) for number in range(1, len(self.points) + 1)]
        room = self.width / 2 - _KEY_INDENT
        key = (f"{n}. {point.label}" for n, point in zip(numbers, self.points, strict=True))
        return self._placed(numbers)[0], [line for each in key for line in _wrapped(each, room)]

    def _placed(self, labels: Sequence[str]) -> tuple[list[Text], bool]:
        """Each label in the first place beside its point that is free, and whether all were."""
        centres = [(self.x(point.x), self.y(point.y)) for point in self.points]
        taken: list[_Box] = [(x - 5, y - 5, x + 5, y + 5) for x, y in centres]
        texts, fit = [], True
        for label, (x, y) in zip(labels, centres, strict=True):
            places = list(_beside(x, y, _LETTER * len(label)))
            inside = filter(self._holds, places)
            free = next((box for box in inside if not any(_meet(box, b) for b in taken)), None)
            fit, box = fit and free is not None, free or places[0]
            taken.append(box)
            edge, anchor = (box[2], "end") if box[2] < x else (box[0], "start")
            texts.append(Text(round(edge, 1), round(box[3] - 2, 1), label, anchor))
        return texts, fit

    def _holds(self, box: _Box) -> bool:
        left, top, right, bottom = box
        return left >= self.left and top >= 0 and right <= self.width and bottom <= self.foot


def _beside(x: float, y: float, width: float) -> Iterator[_Box]:
    """The places for a label, nearest first."""
    for rise in (0, 13, -13, 26, -26, 39, -39, 52, -52):
        for left in (x + 8, x - 8 - width):
            yield left, y - rise - 6, left + width, y - rise + 6


def _meet(one: _Box, other: _Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def _lines(words: str) -> list[str]:
    return textwrap.wrap(plain(words), _LONGEST_LINE, max_lines=_MOST_LINES) or [""]


def _wrapped(words: str, room: float, is_title: bool = False) -> list[str]:
    return textwrap.wrap(plain(words), int(room / (_TITLE_LETTER if is_title else _LETTER - 0.6)))
