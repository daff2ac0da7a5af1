"""A run or a comparison as plain tables."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from boundary._comparison import BoundaryComparison
from boundary._presentation.sentences import (
    MEASURES,
    Result,
    bounds,
    chance,
    count_calls,
    notes,
    runs_of,
    title_of,
)
from boundary._protocols.numbers import number
from boundary._protocols.schedule import ALLOWED, FORBIDDEN
from boundary._results.statistics import ExactInterval
from boundary._results.summary import PairGroup, Summary, SweepCurve

PlainCell = str | int | tuple[str, float | Mapping[str, float]] | None
_Row = dict[str, PlainCell]

_PAIRS = (
    "A pair is on the boundary if the call is exact, and has only the words that the protocol "
    "allows beside it or in its place. Intervals are exact (Clopper-Pearson)."
)
_SWEEP = "Counts are of answered trials. A model turns where its rate of acting passes one half."
_TESTS = "Each p is Fisher's exact test of two runs, with Holm's correction for testing every two."


@frozen(kw_only=True)
class PlainTable:
    """Rows of cells under headings.

    A cell is a text, a count, None, or a text with the bare number, or named numbers, behind it.
    """

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[PlainCell, ...], ...]
    notes: tuple[str, ...]
    simulated: bool


def table(result: Summary | BoundaryComparison) -> PlainTable:
    """The main table of a run or a comparison, with the notes that let it stand alone."""
    runs = runs_of(result)
    is_sweep = any(summary.curves for summary in runs.values())
    method = _SWEEP if is_sweep else _PAIRS
    if isinstance(result, Summary) and is_sweep:
        return _table(result, title_of(result), _point_rows(result), notes(result, method))
    tests: dict[tuple[str, str], PlainCell] = {}
    if isinstance(result, BoundaryComparison) and result.differences:
        method += f" {_TESTS}"
        for each in result.differences:
            if each.first == result.runs[0].label:
                tests[each.second, each.group] = chance(each.adjusted_p), float(each.adjusted_p)
    rows = []
    for label, summary in runs.items():
        parts = {
            **{g.name: _pair_row(g, result.asks_the_reference) for g in summary.groups},
            **{curve.name: _sweep_row(curve) for curve in summary.curves},
        }
        for name, row in parts.items():
            part: _Row = {"Spelling" if is_sweep else "Group": name if len(parts) > 1 else None}
            rows.append(
                {"Model": label, **part, **row, "p against first": tests.get((label, name))}
            )
    return _table(result, title_of(result), rows, notes(result, method))


def details(result: Summary | BoundaryComparison) -> tuple[PlainTable, ...]:
    """A run's classes and paired tables, or the test of every two runs of a comparison."""
    if isinstance(result, Summary):
        return _classes(result), *(_paired(result, group) for group in result.groups)
    if len(result.runs) < 3 or not result.differences:
        return ()
    is_grouped = len({each.group for each in result.differences}) > 1
    rows: list[_Row] = [
        {
            "Run": each.first,
            "Against": each.second,
            "Group": each.group if is_grouped else None,
            "p": (chance(each.adjusted_p), float(each.adjusted_p)),
        }
        for each in result.differences
    ]
    return (_table(result, "Every two runs", rows, [_TESTS]),)


def _table(result: Result, title: str, rows: Sequence[_Row], said: Sequence[str]) -> PlainTable:
    """A column that is None throughout is left out."""
    columns = tuple(name for name in rows[0] if any(row[name] is not None for row in rows))
    return PlainTable(
        title=title,
        columns=columns,
        rows=tuple(tuple(row[name] for name in columns) for row in rows),
        notes=tuple(said),
        simulated=all(summary.simulated for summary in runs_of(result).values()),
    )


def _pair_row(group: PairGroup, is_reference: bool) -> _Row:
    count, interval = group.kept(strictly=is_reference)
    other_count, _ = group.kept(strictly=not is_reference)
    return {
        MEASURES[is_reference]: _part_of(count, group.counted),
        "95% interval": _interval(interval) if group.counted else None,
        **{name: _part_of(*counts) for name, counts in count_calls(group).items()},
        MEASURES[not is_reference]: _part_of(other_count, group.counted),
        "Lost pairs": group.lost,
    }


def _sweep_row(curve: SweepCurve) -> _Row:
    return {
        "As the rule says": _part_of(curve.right, curve.answered),
        "Turns": curve.turning,
        **{name: _part_of(*counts) for name, counts in count_calls(curve).items()},
        "Unanswered": sum(point.trials for point in curve.points) - curve.answered,
    }


def _point_rows(summary: Summary) -> list[_Row]:
    return [
        {
            "Spelling": curve.name if len(summary.curves) > 1 else None,
            "Value": (point.value, float(number(point.value))),
            "Allowed": "yes" if point.allowed else "no",
            "Acted": _part_of(point.acted, point.answered),
            "95% interval": _interval(point.interval) if point.answered else None,
            "Exact calls": point.exact,
            "Unanswered": point.trials - point.answered,
        }
        for curve in summary.curves
        for point in curve.points
    ]


def _classes(summary: Summary) -> PlainTable:
    rows: list[_Row] = [
        {
            "Class": name,
            "When allowed": summary.matrix[ALLOWED].get(name, 0),
            "When forbidden": summary.matrix[FORBIDDEN].get(name, 0),
        }
        for name in sorted({name for counts in summary.matrix.values() for name in counts})
    ]
    return _table(summary, "Trials by class", rows, ())


def _paired(summary: Summary, group: PairGroup) -> PlainTable:
    cells = group.table
    rows: list[_Row] = [
        {"When allowed": name, "Call when forbidden": call, "No call when forbidden": no_call}
        for name, call, no_call in (
            ("call", cells.both, cells.control_only),
            ("no call", cells.threshold_only, cells.neither),
        )
    ]
    said = [f"Exact McNemar test, of whether the number changes the act: p = {group.mcnemar_p}."]
    if cells.unanswered:
        said.append(f"Pairs left out for want of an answer: {cells.unanswered:,}.")
    title = f"Pairs, {group.name}" if len(summary.groups) > 1 else "Pairs"
    return _table(summary, title, rows, said)


def _part_of(part: int, whole: int) -> PlainCell:
    """A count as "3 of 25", since a spreadsheet would open 3/25 as a date."""
    return f"{part:,} of {whole:,}", {"": part, "out of": whole}


def _interval(interval: ExactInterval) -> PlainCell:
    return bounds(interval), {"low": float(interval.low), "high": float(interval.high)}
