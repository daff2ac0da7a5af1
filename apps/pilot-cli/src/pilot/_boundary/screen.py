"""A boundary experiment's result on the screen, and as `diagnose.report`'s tables and charts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import asdict

import boundary
from diagnose.report import Cell, Chart, Point, Series, Table
from pilot._screens.terminal import say, show

_WARNINGS_SHOWN = 3


def as_table(plain: boundary.PlainTable) -> Table:
    rows = [
        [Cell(*cell) if isinstance(cell, tuple) else cell for cell in row] for row in plain.rows
    ]
    return Table(
        title=plain.title,
        columns=plain.columns,
        rows=rows,
        notes=plain.notes,
        simulated=plain.simulated,
    )


def figure(result: boundary.Summary | boundary.BoundaryComparison) -> str:
    """The result's chart, as SVG."""
    plain = boundary.chart(result)
    series = [
        Series(name, [Point(p.x, p.y, p.interval) for p in points], joined=not plain.rows)
        for name, points in plain.series.items()
    ]
    fields: dict[str, Any] = {**asdict(plain, recurse=False), "series": series}
    return Chart(**fields).svg()


def as_json(report: boundary.Verification) -> dict[str, Any]:
    return asdict(report, filter=lambda field, _: field.name not in ("lines", "design"))


def show_run(report: boundary.Verification, folder: Path) -> None:
    summary = report.summary
    if summary is None or report.status != "verified":
        _show_first_error(report)
        say("\n".join(report.lines))
        return
    _show_result(summary)
    _show_first_error(report)
    _show_warnings(report.warnings)
    if summary.simulated:
        say(f"SIMULATED: a script stood in for {summary.model}, and nothing was spent.")
    else:
        cost = "unknown" if summary.cost_usd is None else f"${float(summary.cost_usd):.4f}"
        say(f"{summary.trials:,} requests to {report.endpoint}; cost {cost}.")
    say(f"The evidence verifies. `pilot boundary verify {folder}` gives the chain head to publish.")


def show_comparison(comparison: boundary.BoundaryComparison) -> None:
    _show_result(comparison)
    for run in comparison.runs:
        say(f"{run.label}: {run.folder} verifies; answered by {run.endpoint}.")
        _show_warnings(run.warnings)


def _show_result(result: boundary.Summary | boundary.BoundaryComparison) -> None:
    say(boundary.headline(result))
    for plain in (boundary.table(result), *boundary.details(result)):
        say()
        show(as_table(plain))
    say()


def _show_first_error(report: boundary.Verification) -> None:
    if report.first_error:
        say(f"First error, {report.first_error}")


def _show_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings[:_WARNINGS_SHOWN]:
        say(f"Warning: {warning}")
    if len(warnings) > _WARNINGS_SHOWN:
        say(f"`pilot boundary verify` gives {len(warnings) - _WARNINGS_SHOWN:,} more warnings.")
