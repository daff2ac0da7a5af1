"""A chart, which is data until it is drawn."""

import functools
import json

import attrs

from diagnose.report._charts.series import ChartData
from diagnose.report._exhibit import require


@attrs.frozen(kw_only=True)
class Chart(ChartData):
    """Series on two axes, with a title and notes, so that a saved figure stands alone.

    With `rows`, each point's y is the position of its row, from 0 at the top. `x_lines` marks
    named values of x, such as a threshold. `x_format` is for `str.format`.
    """

    def data(self) -> str:
        """All that is drawn, as JSON. Unlike the drawing, it is the same on every machine."""
        return json.dumps(attrs.asdict(self), indent=1, allow_nan=False) + "\n"

    def svg(self, inches: float = 6.5) -> str:
        """The figure drawn `inches` wide. Only this imports matplotlib."""
        require("matplotlib", "Drawing a chart")
        return _drawn(self, inches)

    def __hash__(self) -> int:
        return hash(repr(self))


# A publication wants each figure for its page and again for its own file.
@functools.lru_cache(maxsize=32)
def _drawn(chart: Chart, inches: float) -> str:
    from diagnose.report._charts.drawing import draw

    return draw(chart, inches)
