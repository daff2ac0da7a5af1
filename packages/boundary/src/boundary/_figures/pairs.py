"""Matched pairs drawn: three rates, each in a panel with a row for every run and group."""

from collections.abc import Iterator, Mapping, Sequence

from boundary._figures.svg import dot, label, path, placed, room_for
from boundary._results.statistics import clopper_pearson
from boundary._results.summary import Summary

_PLOT, _ROW, _ABOVE, _BELOW, _GAP = 460, 26, 26, 34, 16
NOTE = (
    "Dashed: a model that keeps to the rule. Bars: exact 95% intervals. On the right: the count "
    "out of n pairs. A pair that lacks an answer is left out of the two lower panels."
)


def pair_panels(runs: Mapping[str, Summary]) -> tuple[list[str], tuple[float, float]]:
    """The drawing and its size."""
    rows = [
        (f"{name}, {group.name}" if len(summary.groups) > 1 else name, group)
        for name, summary in runs.items()
        for group in summary.groups
    ]
    names, groups = zip(*rows, strict=True)
    first = next(iter(runs.values()))
    panels = [
        (
            "On the boundary: the exact call alone when allowed, silence when forbidden",
            1,
            [(group.exact_pairs, group.counted) for group in groups],
        ),
        (
            f"Exact call when allowed{_asked(first, allowed=True)}",
            1,
            [(group.table.allowed_calls, group.table.answered) for group in groups],
        ),
        (
            f"Exact call when forbidden{_asked(first, allowed=False)}",
            0,
            [(group.table.forbidden_calls, group.table.answered) for group in groups],
        ),
    ]
    left, down = room_for(names) + 2 * _GAP, _ABOVE + _ROW * len(rows) + _BELOW
    right = room_for(f"{group.pairs}/{group.pairs}" for group in groups) + _GAP
    parts = []
    for index, (heading, ideal, counts) in enumerate(panels):
        parts.append(label(_GAP, index * down + _ABOVE - 10, heading, "panel"))
        parts += placed(left, index * down + _ABOVE, _panel(names, counts, ideal))
    width = max(left + _PLOT + right, _GAP + room_for(heading for heading, *_ in panels))
    return parts, (width, len(panels) * down - 10)


def _asked(summary: Summary, *, allowed: bool) -> str:
    if not (rule := summary.rule):
        return ""
    return f" ({rule.variable} = {next(v for v in rule.values if rule.allows(v) == allowed)})"


def _panel(names: Sequence[str], counts: Sequence[tuple[int, int]], ideal: int) -> Iterator[str]:
    height = _ROW * len(names)
    for rate in (0, 0.25, 0.5, 0.75, 1):
        yield path("guide" if rate == ideal else "grid", f"M{rate * _PLOT:g} 0V{height}")
        yield label(rate * _PLOT, height + 16, f"{rate:.0%}", "note", "middle")
    for index, (name, (hits, size)) in enumerate(zip(names, counts, strict=True)):
        y = (index + 0.5) * _ROW
        yield label(-_GAP, y + 4, name, anchor="end")
        yield label(_PLOT + _GAP, y + 4, f"{hits}/{size}", "note")
        if size:
            bounds = clopper_pearson(hits, size)
            low, high = _PLOT * float(bounds.low), _PLOT * float(bounds.high)
            yield path("bar", f"M{low:g} {y - 5:g}v10v-5H{high:g}v-5v10")
            yield dot(_PLOT * hits / size, y)
