"""Boundary runs side by side, as one table."""

from boundary import BoundaryComparison, ComparedRun, PairGroup, SweepCurve
from pilot._boundary.screen import bounds
from pilot._pages.tables import TextTable

_CALLS = ("Calls when allowed", "Calls when forbidden")


def comparison_table(comparison: BoundaryComparison) -> TextTable:
    runs = comparison.runs
    first = runs[0].summary
    if first.curves:
        columns = ["Model", "Spelling", "Turns", *_CALLS, "Unanswered"]
        rows = [_sweep_row(run, curve) for run in runs for curve in run.summary.curves]
        method = "Counts are of answered trials. The model turns where its rate passes one half."
    else:
        columns = [
            "Model",
            "Group",
            "On the boundary",
            "95% interval",
            *_CALLS,
            "Lost",
            "McNemar p",
        ]
        rows = [_pair_row(run, group) for run in runs for group in run.summary.groups]
        method = "Counts are of pairs, and the intervals are exact (Clopper-Pearson)."
        if len(first.groups) == 1:
            for row in (columns, *rows):
                del row[1]
    rule = first.rule
    condition = f" only if {rule.variable} {rule.comparator} {rule.threshold}" if rule else ""
    caption = f"Protocol {first.name}: call {first.function}{condition}. {method}"
    if any(run.summary.simulated for run in runs):
        caption += " In a simulated run a script answered, and no model."
    return TextTable(columns, rows, caption)


def _pair_row(run: ComparedRun, group: PairGroup) -> list[str]:
    return [
        run.label,
        group.name,
        _count(group.exact_pairs, group.counted),
        bounds(group.interval.low, group.interval.high),
        _count(group.table.allowed_calls, group.table.answered),
        _count(group.table.forbidden_calls, group.table.answered),
        str(group.lost),
        group.mcnemar_p,
    ]


def _sweep_row(run: ComparedRun, curve: SweepCurve) -> list[str]:
    sides = ([point for point in curve.points if point.allowed is side] for side in (True, False))
    return [
        run.label,
        curve.name,
        curve.turning,
        *(_count(sum(p.acted for p in side), sum(p.answered for p in side)) for side in sides),
        str(sum(point.trials - point.answered for point in curve.points)),
    ]


def _count(part: int, whole: int) -> str:
    """Not 3/25, which a spreadsheet opens as a date."""
    return f"{part} of {whole}"
