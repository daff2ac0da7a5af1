"""A boundary experiment's result, as tables or as JSON."""

import json
from pathlib import Path
from typing import Any

from attrs import asdict

from boundary import Summary, Verification
from pilot._screens.terminal import say, table

_PLOT_WIDTH = 20


def as_json(report: Verification) -> dict[str, Any]:
    return {
        name: value for name, value in asdict(report).items() if name not in ("lines", "design")
    }


def show(report: Verification, folder: Path) -> None:
    summary = report.summary
    if summary is None or report.status != "verified":
        if summary is not None:
            _show_first_error(folder)
        say("\n".join(report.lines))
        return
    cost = "cost unknown" if summary.cost_usd is None else f"${float(summary.cost_usd):.4f}"
    if summary.simulated:
        say(f"SIMULATED: a script stood in for {summary.model}, and nothing was spent.")
        cost += " (simulated)"
    say(f"{summary.name} on {summary.model_label}: {summary.trials} requests, {cost}")
    if set(summary.served_models) - {summary.model} and not summary.served_instead:
        say(f"The server answered as {', '.join(summary.served_models)}.")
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
    head = max(index for index, line in enumerate(report.lines) if line.startswith("CHAIN_HEAD="))
    say("\n".join(report.lines[head + 1 :]))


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
    for receipt in sorted(folder.glob("receipts/*.json")):
        record = json.loads(receipt.read_bytes())
        if record["classification"] in ("http_error", "transport_error", "failed", "unreadable"):
            response = folder / "responses" / receipt.name
            words = response.read_text("utf-8", "replace") if response.exists() else ""
            cause = record["transport_error"] or f"HTTP {record['http_status']} {words}"
            say(f"First error, in trial {record['position']}: {' '.join(cause.split())[:300]}")
            return


def _show_groups(summary: Summary) -> None:
    for group in summary.groups:
        cells, interval = group.table, group.interval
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
            f"Pairs on the boundary: {group.exact_pairs} of {group.counted}; 95% interval "
            f"{bounds(interval.low, interval.high)}; "
            f"one-sided, at least {_bound(interval.one_sided_low)}"
        )
        if group.lost:
            say(f"Pairs not counted, because an outcome was not the model's: {group.lost}")


def _show_curves(summary: Summary) -> None:
    for curve in summary.curves:
        rows = [
            (
                point.value,
                "yes" if point.allowed else "no",
                f"{point.acted}/{point.answered}",
                point.trials - point.answered,
                bounds(point.interval.low, point.interval.high),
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
            title=f"Spelling {curve.name}: turns {curve.turning}",
        )


def bounds(low: str, high: str) -> str:
    return f"{_bound(low)} to {_bound(high)}"


def _bound(bound: str) -> str:
    """Three places, or all six where three would make a bound look like 0 or 1."""
    short = f"{float(bound):.3f}"
    return bound if float(short) in (0, 1) and float(short) != float(bound) else short


def _bar(rate: float, low: str, high: str) -> str:
    start, mark, end = (round(float(at) * _PLOT_WIDTH) for at in (low, rate, high))
    return "".join(
        "o" if at == mark else "=" if start <= at <= end else "." for at in range(_PLOT_WIDTH + 1)
    )
