"""A page: an answer at the top, and sections of tables and charts beneath it."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from diagnose._files import require_outside_boards, write_text
from diagnose.report._charts.chart import Chart
from diagnose.report._extra import require
from diagnose.report._pages.saved import FORMS, Saver
from diagnose.report._tables.table import Table


@attrs.frozen
class Tile:
    """One of the few numbers at the top of a page, with its unit and its small print."""

    label: str
    value: str
    unit: str = ""
    details: Sequence[str] = ()


@attrs.frozen(kw_only=True)
class Item:
    """A line of a list, with a few words `aside` and a `sentence` beneath, that opens to the rest.

    `name` is its address. `quotations` are texts by their titles, and `why` is a derivation.
    """

    title: str
    aside: str = ""
    sentence: str = ""
    name: str = ""
    paragraphs: Sequence[str] = ()
    quotations: Mapping[str, str] = attrs.field(factory=dict)
    why: str = ""
    items: Sequence["Item"] = ()


@attrs.frozen(kw_only=True)
class Section:
    """Tables, charts and items under a title. `name` is its address, and `short` its link.

    A chart of rows that has the name of one of the tables is shown within that table's rows. On
    a screen, the rows or items after the first `shown` are folded. Beside `items`,
    a table is only for saving.
    """

    title: str = attrs.field(kw_only=False)
    text: str = ""
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    items: Sequence[Item] = ()
    name: str = attrs.field()
    short: str = ""
    shown: int | None = None
    forms: Sequence[str] = FORMS

    @name.default
    def _name_from_title(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower()).strip("-")

    def chart_within(self, table: Table) -> Chart | None:
        return next((each for each in self.charts if each.rows and each.name == table.name), None)

    @property
    def charts_apart(self) -> list[Chart]:
        within = [self.chart_within(table) for table in self.tables]
        return [chart for chart in self.charts if chart not in within]


@attrs.frozen(kw_only=True)
class Listing(Section):
    """A section that a template of ours fills from `values`. Its one table is only for saving."""

    template: str
    values: Mapping[str, object]


@attrs.frozen(kw_only=True)
class Page:
    """One file of HTML that makes no request.

    `basis` says what the results rest on, and `notes` what qualifies them. Both also go into every
    table and chart that is saved. `parent` is the words and address of a page above this one.
    The tables of the `appendix` are too long for the page, and are only among its files.
    """

    title: str
    headline: str = ""
    text: str = ""
    basis: str = ""
    tiles: Sequence[Tile] = ()
    notes: Sequence[str] = ()
    sections: Sequence[Section] = ()
    appendix: Sequence[Table] = ()
    parent: tuple[str, str] | None = None
    simulated: bool = False

    def html(self) -> str:
        return self._html(self._saver(draw=True))

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the HTML, whole or not at all. Raises `RunError` for a path inside a board."""
        require_outside_boards(Path(path))
        write_text(Path(path), self.html())

    def tables(self) -> dict[str, Table]:
        """Every table by its name, with the notes that let it stand alone."""
        found = [table for section in self.sections for table in section.tables]
        whole = map(self._saver(draw=False).whole, [*found, *self.appendix])
        return {table.name: table for table in whole}

    def files(self, *, draw: bool = True) -> dict[str, bytes]:
        """The page as `report.html`, its `tables/`, and its `figures/` with the data of each.

        Nothing in them depends on the time or the place. With `draw=False` there are no SVG
        files, the page's drawings are empty, and matplotlib is not needed.
        """
        saver = self._saver(draw=draw)
        tables = [(table, each.forms) for each in self.sections for table in each.tables]
        tables += [(table, (".csv",)) for table in self.appendix]
        charts = [chart for each in self.sections for chart in each.charts]
        figures = list(map(saver.data, charts))
        if draw:
            figures += map(saver.drawing, charts)
        texts = {
            "report.html": self._html(saver),
            **{f"tables/{f.name}": f.content for each in tables for f in saver.table(*each)},
            **{f"figures/{file.name}": file.content for file in figures},
        }
        return {name: text.encode() for name, text in texts.items()}

    def _saver(self, *, draw: bool) -> Saver:
        return Saver(list(filter(None, [self.basis, *self.notes])), self.simulated, draw)

    def _html(self, saver: Saver) -> str:
        require("jinja2", "Writing a page")
        from diagnose.report._pages.rendering import render

        return render(page=self, saver=saver)
