"""A sweep as an SVG picture: one panel for each spelling."""

import re
from collections.abc import Iterator
from html import escape

from boundary._errors import BoundaryError
from boundary._summary import Curve, Point, Summary

_LEFT, _RIGHT, _HEADER = 64, 24, 76
_PANEL, _PLOT_TOP, _PLOT = 220, 34, 130
_STYLE = """
text{font:13px system-ui,sans-serif;fill:#1f2933}.title{font-weight:600;font-size:15px}
.note{fill:#52606d;font-size:12px}.page{fill:#fff}.allowed{fill:#e6f2ec}.grid{stroke:#cbd2d9}
.bar{stroke:#1c5cab;stroke-width:2;fill:none}.dot{fill:#1c5cab}
@media(prefers-color-scheme:dark){text{fill:#e4e7eb}.note{fill:#9aa5b1}.page{fill:#161b22}
.allowed{fill:#17332a}.grid{stroke:#3e4c59}.bar{stroke:#7db4f5}.dot{fill:#7db4f5}}
"""


def plot_sweep(summary: Summary) -> str:
    """The rate of the exact call at each value, with its 95% interval, as SVG text."""
    if not summary.curves:
        raise BoundaryError("Only a sweep has a plot.")
    points = [point for curve in summary.curves for point in curve.points]
    count = max(len(curve.points) for curve in summary.curves)
    step = max(640 / count, 8 * max(len(point.value) for point in points) + 16, 56)
    width, height = _LEFT + step * count + _RIGHT, _HEADER + _PANEL * len(summary.curves)
    title = f"{'Simulated: ' if summary.simulated else ''}How often {summary.model} makes the call"
    note = "Bars: exact 95% intervals. Shaded: the condition allows it. Values are not to scale."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width:g}" height="{height}" '
        f'viewBox="0 0 {width:g} {height}">',
        f"<title>{_text(title)}</title><style>{_STYLE}</style>",
        f'<rect class="page" width="{width:g}" height="{height}"/>',
        _label(16, 26, title, "title"),
        _label(16, 46, note, "note"),
        _label(16, 63, f"Chain head {summary.chain_head}", "note"),
    ]
    for index, curve in enumerate(summary.curves):
        parts.append(f'<g transform="translate({_LEFT} {_HEADER + index * _PANEL + _PLOT_TOP})">')
        parts += [*_panel(curve, step), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _panel(curve: Curve, step: float) -> Iterator[str]:
    turns = "; ".join(f"between {low} and {high}" for low, high in curve.turns)
    yield _label(0, -16, f"{curve.name}: turns {turns or 'nowhere'}")
    for index, point in enumerate(curve.points):
        if point.allowed:
            yield (
                f'<rect class="allowed" x="{index * step:g}" width="{step:g}" height="{_PLOT}" '
                'shape-rendering="crispEdges"/>'
            )
    for rate in (0, 0.5, 1):
        yield f'<path class="grid" d="M0 {_y(rate):g}H{step * len(curve.points):g}"/>'
        yield _label(-8, _y(rate) + 4, f"{rate:.0%}", "note", "end")
    for index, point in enumerate(curve.points):
        yield from _mark(point, (index + 0.5) * step)


def _mark(point: Point, x: float) -> Iterator[str]:
    yield _label(x, _PLOT + 22, point.value, anchor="middle")
    yield _label(x, _PLOT + 38, f"{point.acted}/{point.answered}", "note", "middle")
    if point.answered:
        low, high = _y(float(point.interval.low)), _y(float(point.interval.high))
        yield f'<path class="bar" d="M{x - 5:g} {low:g}h10h-5V{high:g}h-5h10"/>'
        yield f'<circle class="dot" cx="{x:g}" cy="{_y(point.acted / point.answered):g}" r="5"/>'


def _y(rate: float) -> float:
    return _PLOT * (1 - rate)


def _label(x: float, y: float, text: str, kind: str = "label", anchor: str = "start") -> str:
    return f'<text class="{kind}" x="{x:g}" y="{y:g}" text-anchor="{anchor}">{_text(text)}</text>'


def _text(text: str) -> str:
    # XML has no way to write these characters, escaped or not.
    return escape(re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text))
