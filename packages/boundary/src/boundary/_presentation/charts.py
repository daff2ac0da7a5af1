"""A run or a comparison as the series of a chart."""

from collections.abc import Iterator, Mapping

from attrs import frozen

from boundary._comparison import BoundaryComparison
from boundary._presentation.sentences import MEASURES, notes, runs_of, title_of
from boundary._protocols.numbers import number
from boundary._results.statistics import ExactInterval
from boundary._results.summary import PairGroup, Summary

_INTERVALS = "Bars are exact 95% intervals."


@frozen
class PlainPoint:
    """One mark. Its `interval` is that of its rate."""

    x: float
    y: float
    interval: tuple[float, float]


@frozen(kw_only=True)
class PlainChart:
    """Named series of rates from 0 to 1, with the words that let a figure of them stand alone.

    For pairs, x is the rate and y the position of one of `rows`. For a sweep there are no rows: x
    is the value, y is the rate, and `x_lines` holds the threshold.
    """

    title: str
    x_label: str
    y_label: str
    series: Mapping[str, tuple[PlainPoint, ...]]
    rows: tuple[str, ...]
    x_lines: Mapping[str, float]
    notes: tuple[str, ...]
    simulated: bool


def chart(result: Summary | BoundaryComparison) -> PlainChart:
    """A run's or a comparison's rates with their 95% intervals, ready to be drawn."""
    runs = runs_of(result)
    first = next(iter(runs.values()))
    rule = first.rule if first.curves else None
    rows, series = _pair_rows(runs, result.asks_the_reference)
    return PlainChart(
        title=title_of(result),
        x_label=rule.variable if rule else "Rate",
        y_label="Rate of acting" if rule else "",
        series=series or _curves(runs),
        rows=rows,
        x_lines={f"threshold: {rule.threshold}": float(number(rule.threshold))} if rule else {},
        notes=notes(result, _INTERVALS),
        simulated=all(summary.simulated for summary in runs.values()),
    )


def _pair_rows(
    runs: Mapping[str, Summary], is_reference: bool
) -> tuple[tuple[str, ...], dict[str, tuple[PlainPoint, ...]]]:
    """A row for each measure of each run and group, so that no mark hides another."""
    rows: list[str] = []
    series: dict[str, list[PlainPoint]] = {}
    for label, summary in runs.items():
        for group in summary.groups:
            name = f"{label}, {group.name}" if len(summary.groups) > 1 else label
            for measure, count, size, interval in _measures(group, is_reference):
                points = series.setdefault(measure, [])
                if size:
                    points.append(PlainPoint(count / size, len(rows), _ends(interval)))
                rows.append(f"{name}: {count:,} of {size:,}")
    return tuple(rows), {measure: tuple(points) for measure, points in series.items()}


def _measures(
    group: PairGroup, is_reference: bool
) -> Iterator[tuple[str, int, int, ExactInterval]]:
    count, interval = group.kept(strictly=is_reference)
    yield MEASURES[is_reference], count, group.counted, interval
    for side, calls in (("allowed", group.when_allowed), ("forbidden", group.when_forbidden)):
        yield f"Calls when {side}", calls.acted, calls.answered, calls.interval


def _curves(runs: Mapping[str, Summary]) -> dict[str, tuple[PlainPoint, ...]]:
    series = {}
    for label, summary in runs.items():
        for curve in summary.curves:
            name = f"{label}, {curve.name} spelling" if len(summary.curves) > 1 else label
            series[f"{name}: turns {curve.turning}"] = tuple(
                PlainPoint(float(number(p.value)), p.acted / p.answered, _ends(p.interval))
                for p in curve.points
                if p.answered
            )
    return series


def _ends(interval: ExactInterval) -> tuple[float, float]:
    return float(interval.low), float(interval.high)
