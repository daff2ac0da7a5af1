"""A chart drawn as SVG by matplotlib.

Matplotlib spends most of its time on laying out ticks and text, and a study draws hundreds of
figures. So the margins are worked out here, in points, and each figure is rendered once.
"""

import io
import itertools
import textwrap
import warnings
from collections.abc import Sequence

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from diagnose._text import one_line
from diagnose.report._charts.labels import LINE, SIZE, place_labels, width_of
from diagnose.report._charts.series import ChartData, Series

_INK, _SOFT, _RULE = "#1a2221", "#56625f", "#dde1dd"
_COLOURS = ("#0b6e69", "#8a5a2b", "#3b4f9e", "#b23c17", "#56625f", "#7b3f8c")
_MARKERS = "osD^vPX"
_MARGIN = 10
_MOST_NOTES = 8
_STYLE = {
    "font.size": SIZE,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": _INK,
    # A model's name may hold dollar signs, and is not mathematics.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "figure",
    "axes.edgecolor": _SOFT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": _RULE,
    "grid.linewidth": 0.6,
}


def draw(chart: ChartData, inches: float) -> str:
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)  # type: ignore[arg-type]
        # The text is kept as text, so the reader's fonts supply what matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        drawn = io.StringIO()
        about = {"Title": one_line(chart.heading), "Description": one_line(" ".join(chart.notes))}
        canvas = FigureCanvasSVG(_figure(chart, 72 * inches))
        canvas.print_svg(drawn, metadata={**about, "Date": None})  # type: ignore[no-untyped-call]
        return drawn.getvalue()


def _figure(chart: ChartData, width: float) -> Figure:
    room = width - 2 * _MARGIN
    title = _wrapped(chart.heading, room / 1.4)
    names = [_wrapped(name, 0.42 * width) for name in chart.rows]
    notes = list(chart.notes[:_MOST_NOTES])
    if hidden := len(chart.notes) - len(notes):
        notes.append(f"{hidden:,} more notes are in this file's description.")
    foot = _wrapped(" ".join(notes), room * 1.15)
    keys = [one_line(series.name) for series in chart.series if series.name]
    across = max(1, int(room // (40 + max(map(width_of, keys), default=0))))

    top = _MARGIN + 1.3 * LINE * len(title) + 1.25 * LINE * -(-len(keys) // across) + 12
    bottom = _MARGIN + 0.9 * LINE * len(foot) + 42
    if names:
        left = _MARGIN + 8 + max(width_of(line) for name in names for line in name or [""])
        plot = len(names) * (LINE * max(map(len, names)) + 5)
    else:
        left, plot = 52, max(0.55 * width, 230)
    height = top + plot + bottom

    figure = Figure((width / 72, height / 72), dpi=72)
    axes = figure.add_axes(
        (left / width, bottom / height, (width - left - 22) / width, plot / height)
    )
    edge = _MARGIN / width
    figure.text(edge, 1 - _MARGIN / height, "\n".join(title), va="top", size=11, weight="bold")
    figure.text(edge, _MARGIN / height, "\n".join(foot), va="bottom", size=7, color=_SOFT)
    marks = [_plot(axes, chart, series, index) for index, series in enumerate(chart.series)]
    _set_axes(axes, chart, names)
    if keys:
        figure.legend(
            [mark for mark, series in zip(marks, chart.series, strict=True) if series.name],
            keys,
            loc="lower left",
            bbox_to_anchor=(edge, (bottom + plot + 6) / height),
            borderaxespad=0,
            borderpad=0,
            ncols=across,
            frameon=False,
        )
    place_labels(axes, [point for series in chart.series for point in series.points])
    return figure


def _plot(axes: Axes, chart: ChartData, series: Series, index: int) -> Artist:
    """Draw one series, and give the mark that stands for it in the key."""
    colour = _COLOURS[index % len(_COLOURS)]
    xs, ys = [point.x for point in series.points], [point.y for point in series.points]
    if series.shape == "bar":
        for point in series.points:
            axes.plot([0, point.x], [point.y] * 2, color=colour, lw=9, solid_capstyle="butt")
        return Line2D([], [], color=colour, lw=9)
    if series.shape == "line":
        return axes.plot(xs, ys, color=_SOFT, linestyle="--", lw=1, zorder=1.5)[0]
    spans = [(p.y if chart.rows else p.x, *p.interval) for p in series.points if p.interval]
    if spans:
        lines = axes.hlines if chart.rows else axes.vlines
        lines(*zip(*spans, strict=True), color=colour, alpha=0.4, lw=3 if chart.rows else 1)
    is_hollow = series.shape == "ring" or (series.shape is None and index % 2)
    return axes.plot(
        xs,
        ys,
        color=colour,
        marker="o" if series.shape else _MARKERS[index % len(_MARKERS)],
        markersize=8.5 if is_hollow else 5,
        markerfacecolor="white" if is_hollow else colour,
        linestyle="-" if series.joined else "",
        lw=1.2,
        zorder=2.5 if is_hollow else 2.6,
    )[0]


def _set_axes(axes: Axes, chart: ChartData, names: Sequence[Sequence[str]]) -> None:
    if chart.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(numticks=6))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(int(axes.bbox.width // 50), steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: chart.x_format.format(x)))
    # Placing the axes' names by hand spares matplotlib a second layout of every tick.
    axes.set_xlabel(one_line(chart.x_label))
    axes.xaxis.set_label_coords(0.5, -22 / axes.bbox.height)
    axes.set_ylabel(one_line(chart.y_label))
    axes.yaxis.set_label_coords(-32 / axes.bbox.width, 0.5)
    axes.set_title("", y=1)
    axes.margins(0.08)
    axes.grid(axis="x" if names else "both")
    for (name, x), y in zip(chart.x_lines.items(), itertools.cycle((0.5, 0.2, 0.8))):
        axes.axvline(x, color=_SOFT, lw=0.8)
        at = axes.get_xaxis_transform()
        axes.text(x, y, one_line(name), transform=at, rotation=90, ha="right", va="center")
    if names:
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
        at = axes.get_yaxis_transform()
        for y, lines in enumerate(names):
            x = -6 / axes.bbox.width
            axes.text(x, y, "\n".join(lines), transform=at, ha="right", va="center")


def _wrapped(text: str, room: float) -> list[str]:
    text = one_line(text)
    if not text:
        return []
    # Some lines have wider letters than the average, so each is left a little short.
    fits = width_of(text) <= room
    return [text] if fits else textwrap.wrap(text, int(0.94 * len(text) * room / width_of(text)))
