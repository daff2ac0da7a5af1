"""The names of a figure's points, placed so that they cover neither each other nor a point."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from diagnose._text import one_line
from diagnose.report._charts.series import Point

SIZE = 8.5
LINE = 1.25 * SIZE
_MARK = 5
_DISTANCES = (7, 16, 28, 42, 58)
_SIDES = ((1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))


def width_of(text: str) -> float:
    """The width of a line of text, in points."""
    return sum(map(_letter_width, text))


@functools.cache
def _letter_width(letter: str) -> float:
    if not letter.isascii():
        return SIZE
    font = FontProperties(size=SIZE)
    with_letter, without = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{letter}|", "||")
    )
    return float(with_letter - without)


def place_labels(axes: Axes, points: Sequence[Point]) -> None:
    """Put each label at the nearest free place. One that finds none is left out, and counted."""
    if not any(point.label for point in points):
        return
    axes.autoscale_view()
    spots = axes.transData.transform([(point.x, point.y) for point in points])
    # Each row is a box: left, bottom, right and top.
    taken = np.hstack([spots - _MARK, spots + _MARK])
    unplaced = 0
    for point, (x, y) in zip(points, spots, strict=True):
        if not (label := one_line(point.label)):
            continue
        width = width_of(label) + 2
        for distance, (across, up) in itertools.product(_DISTANCES, _SIDES):
            near = (x + across * (6 if up else distance), y + up * (distance + 3))
            left = near[0] if across > 0 else near[0] - width
            box = np.array([left, near[1] - LINE / 2, left + width, near[1] + LINE / 2])
            inside = (box[:2] > axes.bbox.min).all() and (box[2:] - 6 < axes.bbox.max).all()
            covers = ((taken[:, :2] < box[2:]) & (taken[:, 2:] > box[:2])).all(axis=1).any()
            if inside and not covers:
                taken = np.vstack([taken, box])
                _write(axes, point, label, (near[0] - x, near[1] - y))
                break
        else:
            unplaced += 1
    if unplaced:
        note = f"No room for {unplaced:,} of the names"
        axes.text(1, -36 / axes.bbox.height, note, transform=axes.transAxes, ha="right", size=7)


def _write(axes: Axes, point: Point, label: str, offset: tuple[float, float]) -> None:
    is_right = offset[0] > 0
    leader = {"arrowstyle": "-", "lw": 0.5, "shrinkA": 0, "relpos": (0 if is_right else 1, 0.5)}
    axes.annotate(
        label,
        (point.x, point.y),
        offset,
        textcoords="offset points",
        ha="left" if is_right else "right",
        va="center",
        bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5},
        arrowprops={**leader, "patchA": None} if max(map(abs, offset)) > 8 else None,
    )
