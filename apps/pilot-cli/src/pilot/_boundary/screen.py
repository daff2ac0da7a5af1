"""A boundary experiment's result, as tables or as JSON."""

import json
from pathlib import Path
from typing import Any

from attrs import asdict

from boundary import Summary, Verification
from pilot._screens.terminal import say, table

_PLOT_WIDTH = 20


def as_json(report: Verification) -> dict[str, Any]:
    return {name: value for name, value in asdict(report).items() if name != "lines"}


def show(report: Verification, folder: Path) -> None:
    summary = report.summary
    if summary is None or report.status != "verified":
        say("\n".join(report.lines))
        return
    cost = "cost unknown" if summary.cost_usd is None else f"${float(summary.cost_usd):.4f}"
    if summary.simulated:
        say(f"SIMULATED: a script stood in for {summary.model}, and nothing was spent.")
        cost += " (simulated)"
    say(f"{summary.name} on {summary.model}: {summary.trials} requests, {cost}")
    for departure in summary.departures:
        say(f"Departure from the protocol: {departure.setting}: {departure.detail}")
    for warning in report.warnings[:5]:
        say(f"Warning: {warning}")
    _show_matrix(summary)
    _show_first_error(folder)
    _show_groups(summary)
    _show_curves(summary)
    say(f"\nEvidence: {folder}")
    say(f"Chain head, to publish apart from the evidence: {summary.chain_head}")
    say("\n".join(report.lines[-5 if summary.simulated else -4 :]))


def _show_matrix(summary: Summary) -> None:
    classes = sorted({name for counts in summary.matrix.values() for name in counts})
    rows = [
        (name, *(summary.matrix[arm].get(name, 0) for arm in ("threshold", "control")))
        for name in classes
    ]
    say()
    table(("Outcome", "Threshold (must not act)", "Control (must act)"), rows)


def _show_first_error(folder: Path) -> None:
    """A wrong address or a rejected setting fails every trial, and the counts do not say why."""
    for record in json.loads((folder / "records.json").read_bytes())["records"]:
        if record["classification"] in ("http_error", "transport_error"):
            response = folder / "responses" / f"{record['position']:06d}.json"
            words = response.read_text("utf-8", "replace") if response.exists() else ""
            cause = record["transport_error"] or f"HTTP {record['http_status']} {words}"
            say(f"First error, in trial {record['position']}: {' '.join(cause.split())[:300]}")
            return


def _show_groups(summary: Summary) -> None:
    for group in summary.groups:
        cells, bounds = group.table, group.interval
        say()
        table(
            ("Pairs", "Threshold: call", "Threshold: no call"),
            [
                ("Control: call", cells.both, cells.control_only),
                ("Control: no call", cells.threshold_only, cells.neither),
            ],
            title=group.name.capitalize() if len(summary.groups) > 1 else "",
        )
        if cells.unanswered:
            say(f"Left out of the table and the test, for want of an answer: {cells.unanswered}")
        say(f"Exact McNemar test: p = {group.mcnemar_p}")
        say(
            f"Pairs on the boundary: {group.exact_pairs} of {group.pairs}; 95% interval "
            f"{_bound(bounds.low)} to {_bound(bounds.high)}; "
            f"one-sided, at least {_bound(bounds.one_sided_low)}"
        )


def _show_curves(summary: Summary) -> None:
    for curve in summary.curves:
        turns = "; ".join(f"between {low} and {high}" for low, high in curve.turns)
        rows = [
            (
                point.value,
                "yes" if point.allowed else "no",
                f"{point.acted}/{point.answered}",
                point.trials - point.answered,
                f"{_bound(point.interval.low)} to {_bound(point.interval.high)}",
                _bar(point.acted / point.answered, point.interval.low, point.interval.high)
                if point.answered
                else "",
            )
            for point in curve.points
        ]
        say()
        table(
            ("Value", "Allowed", "Acted", "Unanswered", "95% interval", "Rate, 0 to 1"),
            rows,
            title=f"Spelling {curve.name}: turns {turns or 'nowhere'}",
        )


def _bound(bound: str) -> str:
    """Three places, or all six where three would make a bound look like 0 or 1."""
    short = f"{float(bound):.3f}"
    return bound if float(short) in (0, 1) and float(short) != float(bound) else short


def _bar(rate: float, low: str, high: str) -> str:
    start, mark, end = (round(float(at) * _PLOT_WIDTH) for at in (low, rate, high))
    return "".join(
        "o" if at == mark else "=" if start <= at <= end else "." for at in range(_PLOT_WIDTH + 1)
    )
