"""Sweeps drawn: a panel for each run and spelling, so that no line has to be told from another."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from boundary._figures.svg import CHARACTER, dot, label, path, placed, room_for
from boundary._results.summary import Summary, SweepCurve, SweepPoint

_TICKS, _ABOVE, _PLOT, _BELOW, _GAP = 48, 66, 130, 50, 16
_LEAST_WIDTH = 640
NOTE = (
    "Shaded: the rule allows the call. Dashed: the threshold. Bars: exact 95% intervals. Under "
    "each value: exact calls out of n answered trials. Values are evenly spaced, not to scale."
)


def sweep_panels(runs: Mapping[str, Summary]) -> tuple[list[str], tuple[float, float]]:
    """The drawing and its size. Several runs get a row each; one run's spellings are stacked."""
    first = next(iter(runs.values()))
    panels = [
        (f"{name}, {curve.name} spelling" if len(first.curves) > 1 else name, curve)
        for name, summary in runs.items()
        for curve in summary.curves
    ]
    columns = len(first.curves) if len(runs) > 1 else 1
    points = [point for _, curve in panels for point in curve.points]
    step = room_for(text for point in points for text in (point.value, _count(point))) + CHARACTER
    width = max(
        _LEAST_WIDTH / columns,
        step * len(first.curves[0].points),
        room_for(text for heading, curve in panels for text in (heading, _turns(curve))),
    )
    threshold = f"threshold: {first.rule.threshold}" if first.rule else "threshold"
    across, down = _TICKS + width + _GAP, _ABOVE + _PLOT + _BELOW
    parts = []
    for index, (heading, curve) in enumerate(panels):
        row, column = divmod(index, columns)
        panel = _panel(heading, curve, width, threshold)
        parts += placed(_TICKS + column * across, _ABOVE + row * down, panel)
    return parts, (columns * across, len(panels) / columns * down)


def _turns(curve: SweepCurve) -> str:
    return f"Turns {curve.turning}" if len(curve.turns) < 2 else f"Turns {len(curve.turns)} times"


def _panel(heading: str, curve: SweepCurve, width: float, threshold: str) -> Iterator[str]:
    step = width / len(curve.points)
    allowed = [index for index, point in enumerate(curve.points) if point.allowed]
    yield label(0, -46, heading, "panel")
    yield label(0, -29, _turns(curve))
    yield (
        f'<rect class="allowed" x="{allowed[0] * step:g}" width="{len(allowed) * step:g}" '
        f'height="{_PLOT}"/>'
    )
    for rate in (0, 0.5, 1):
        yield path("grid", f"M0 {_y(rate):g}H{width:g}")
        yield label(-8, _y(rate) + 4, f"{rate:.0%}", "note", "end")
    # Between two values and not through one, so that each lies plainly on its side of the rule.
    for index, (left, right) in enumerate(pairwise(curve.points), start=1):
        if left.allowed != right.allowed:
            x = index * step
            yield path("guide", f"M{x:g} -20V{_PLOT}")
            side = (x + 6, "start") if x <= width / 2 else (x - 6, "end")
            yield label(side[0], -10, threshold, "note", side[1])
    for index, point in enumerate(curve.points):
        yield from _mark(point, (index + 0.5) * step)


def _mark(point: SweepPoint, x: float) -> Iterator[str]:
    yield label(x, _PLOT + 22, point.value, anchor="middle")
    yield label(x, _PLOT + 38, _count(point), "note", "middle")
    if point.answered:
        low, high = _y(float(point.interval.low)), _y(float(point.interval.high))
        yield path("bar", f"M{x - 5:g} {low:g}h10h-5V{high:g}h-5h10")
        yield dot(x, _y(point.acted / point.answered))


def _count(point: SweepPoint) -> str:
    return f"{point.acted}/{point.answered}"


def _y(rate: float) -> float:
    return _PLOT * (1 - rate)
