"""What a chart shows, as plain data."""

from collections.abc import Mapping, Sequence
from typing import Literal

import attrs

from diagnose.report._exhibit import Exhibit

Shape = Literal["dot", "ring", "bar", "line"]


@attrs.frozen
class Point:
    """One mark. Its `interval` runs along y, or along x in a chart of rows."""

    x: float
    y: float
    interval: tuple[float, float] | None = None
    label: str = ""


@attrs.frozen
class Series:
    """Points that share a mark and an entry in the key, which a series with no name lacks.

    Left to choose, a chart gives each series a mark of another shape, so that it reads in
    greyscale. A "line" has no marks, and `joined` puts a line through any other shape.
    """

    name: str
    points: Sequence[Point]
    shape: Shape | None = None
    joined: bool = False


@attrs.frozen(kw_only=True)
class ChartData(Exhibit):
    """The fields of a `Chart`, which are all that its drawing reads."""

    series: Sequence[Series]
    name: str = "figure"
    x_label: str = ""
    y_label: str = ""
    rows: Sequence[str] = ()
    x_lines: Mapping[str, float] = attrs.Factory(dict)
    x_format: str = "{:,.10g}"
    log_x: bool = False
