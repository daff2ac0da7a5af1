"""Charts that stand in the rows of a table, and so show its very numbers."""

from collections.abc import Mapping

from diagnose.report._charts.chart import Chart
from diagnose.report._charts.series import Point, Series, Shape
from diagnose.report._tables.table import Table


def column_series(table: Table, heading: str, shape: Shape, name: str = "") -> Series:
    """A column as marks in its rows. A "95% interval" column gives each dot its span."""
    points = []
    for y, row in enumerate(table.rows):
        values = {title: cell.value for title, cell in zip(table.columns, row, strict=True)}
        ends = values.get("95% interval") if shape == "dot" else None
        span = (ends["low"], ends["high"]) if isinstance(ends, Mapping) else None
        if isinstance(x := values[heading], int | float):
            points.append(Point(x, y, span))
    return Series(name, points, shape)


def row_chart(
    table: Table, x_label: str, *series: Series, x_lines: Mapping[str, float] | None = None
) -> Chart:
    """The chart that stands in a table's rows, and is saved under its name."""
    joiner = " minus " if "Against" in table.columns else ", "
    names = slice(table.naming, table.first_number)
    return Chart(
        name=table.name,
        title=table.title,
        notes=table.notes,
        rows=[joiner.join(cell.text for cell in row[names]) for row in table.rows],
        series=series,
        x_label=x_label,
        x_lines=x_lines or {},
    )


def bar_chart(table: Table, heading: str, x_label: str = "") -> Chart:
    return row_chart(table, x_label or heading, column_series(table, heading, "bar"))
