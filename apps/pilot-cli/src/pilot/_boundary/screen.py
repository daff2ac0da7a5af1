"""A boundary experiment's plain tables and series, as `diagnose.report`'s tables and charts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from attrs import AttrsInstance, asdict

import boundary
from pilot._screens.terminal import width

# `pilot boundary verify` needs none of it, and should not wait for the import.
if TYPE_CHECKING:
    from diagnose.report import Table


def as_table(plain: boundary.PlainTable) -> "Table":
    from diagnose.report import Cell, Table

    rows = [[Cell(*c) if isinstance(c, tuple) else c for c in row] for row in plain.rows]
    return Table(**_fields(plain, rows=rows))


def figure(result: boundary.Summary | boundary.BoundaryComparison) -> str:
    """The result's chart, as SVG."""
    from diagnose.report import Chart, Point, Series

    plain = boundary.chart(result)
    series = [
        Series(name, [Point(p.x, p.y, p.interval) for p in points], joined=not plain.rows)
        for name, points in plain.series.items()
    ]
    return Chart(**_fields(plain, series=series)).svg()


def lines(found: boundary.Verification | boundary.BoundaryComparison) -> Iterator[str]:
    for part in boundary.screen(found):
        yield part if isinstance(part, str) else as_table(part).text(width())


def _fields(plain: AttrsInstance, **converted: object) -> dict[str, Any]:
    return asdict(plain, recurse=False) | converted
