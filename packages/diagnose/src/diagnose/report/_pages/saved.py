"""The files that leave a page, and which of their bytes are drawn.

A drawing's bytes change with matplotlib's version, and all other bytes follow from the results
alone. So a drawing is only ever a whole SVG file, or the address of an image or link in a page.
"""

import base64
import re
from collections.abc import Sequence

import attrs

from diagnose.report._charts.chart import Chart
from diagnose.report._tables.table import Table

FORMS = (".csv", ".md", ".tex")
_KINDS = {".csv": "CSV", ".md": "Markdown", ".tex": "LaTeX", ".svg": "SVG"}
# Text is always escaped, so only a template can have written the tag.
_DRAWING = re.compile(
    rb'(<(?:img src|source srcset|a href)="data:image/svg\+xml;base64,)([A-Za-z0-9+/=]*)'
)


def is_drawn(name: str) -> bool:
    """Whether the file of `Page.files` with this name is a drawing."""
    return name.endswith(".svg")


def without_drawings(html: bytes) -> bytes:
    """A page as `Page.files(draw=False)` gives it."""
    return _DRAWING.sub(rb"\1", html)


def drawings_in(html: bytes) -> list[bytes]:
    """The drawings of a page, each in base 64."""
    return [drawing for _, drawing in _DRAWING.findall(html)]


@attrs.frozen
class SavedFile:
    stem: str
    suffix: str
    content: str

    @property
    def name(self) -> str:
        return self.stem + self.suffix

    @property
    def kind(self) -> str:
        return _KINDS[self.suffix]

    @property
    def address(self) -> str:
        media = "image/svg+xml" if is_drawn(self.name) else "application/octet-stream"
        return f"data:{media};base64,{base64.b64encode(self.content.encode()).decode()}"


@attrs.frozen
class Saver:
    """Gives each table and chart of a page the page's own notes, and draws each chart once."""

    notes: Sequence[str]
    simulated: bool
    draw: bool
    _drawn: dict[tuple[int, float], str] = attrs.field(factory=dict, init=False)

    def whole(self, table: Table) -> Table:
        notes = tuple(dict.fromkeys([*table.notes, *self.notes]))
        return attrs.evolve(table, notes=notes, simulated=table.simulated or self.simulated)

    def table(self, table: Table, forms: Sequence[str] = FORMS) -> list[SavedFile]:
        whole = self.whole(table)
        return [SavedFile(_stem(whole), suffix, whole.saved(suffix)) for suffix in forms]

    def name(self, table: Table, suffix: str) -> str:
        return _stem(self.whole(table)) + suffix

    def brief(self, table: Table) -> list[SavedFile]:
        """The CSV of one of a page's thousands of small tables, with only the page's first note."""
        return attrs.evolve(self, notes=self.notes[:1]).table(table, (".csv",))

    def drawing(self, chart: Chart, inches: float = 6.5) -> SavedFile:
        whole, key = self._chart(chart), (id(chart), inches)
        if key not in self._drawn:
            self._drawn[key] = whole.svg(inches) if self.draw else ""
        return SavedFile(_stem(whole), ".svg", self._drawn[key])

    def picture(self, chart: Chart, inches: float) -> SavedFile:
        """The chart for the page itself, which already has its title and notes."""
        bare = attrs.evolve(chart, title="", notes=(), simulated=False)
        return SavedFile(chart.name, ".svg", bare.svg(inches) if self.draw else "")

    def data(self, chart: Chart) -> SavedFile:
        whole = self._chart(chart)
        return SavedFile(_stem(whole), ".json", whole.data())

    def _chart(self, chart: Chart) -> Chart:
        notes = tuple(dict.fromkeys([*chart.notes, *self.notes]))
        return attrs.evolve(chart, notes=notes, simulated=chart.simulated or self.simulated)


def _stem(shown: Table | Chart) -> str:
    name = re.sub(r"[^\w-]+", "-", shown.name)[:100]
    return f"{name}-simulated" if shown.simulated else name
