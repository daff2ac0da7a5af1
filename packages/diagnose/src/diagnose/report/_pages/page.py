"""A page: an answer at the top, and sections of tables and charts beneath it."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import attrs

from diagnose._files import require_outside_boards, write_text
from diagnose.report._charts.chart import Chart
from diagnose.report._exhibit import Exhibit, require
from diagnose.report._tables.table import Table

ROWS_SHOWN = 12
_Exhibit = TypeVar("_Exhibit", bound=Exhibit)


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

    @name.default
    def _name_from_title(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower()).strip("-")

    @staticmethod
    def of(table: Table, *charts: Chart, **more: Any) -> "Section | None":
        """One table under its own title and name, unless it is empty."""
        more.setdefault("name", table.name)
        return Section(table.title, tables=[table], charts=charts, **more) if table.rows else None

    def chart_within(self, table: Table) -> Chart | None:
        return next((each for each in self.charts if each.rows and each.name == table.name), None)

    @property
    def charts_apart(self) -> list[Chart]:
        within = [self.chart_within(table) for table in self.tables]
        return [chart for chart in self.charts if chart not in within]


@attrs.frozen(kw_only=True)
class Listing(Section):
    """A section that the template of its name fills from `values`. Its tables are for saving."""

    values: Mapping[str, object]


@attrs.frozen(kw_only=True)
class Page:
    """One file of HTML that makes no request.

    `basis` says what the results rest on, and `notes` what qualifies them. Both also go into every
    table and chart that is saved. `parent` is the words and address of a page above this one.
    `appendix` makes the tables that are too long for the page, and are only among its files.
    """

    title: str
    headline: str = ""
    text: str = ""
    basis: str = ""
    tiles: Sequence[Tile] = ()
    notes: Sequence[str] = ()
    sections: Sequence[Section] = ()
    appendix: Callable[[], Sequence[Table]] = tuple
    parent: tuple[str, str] | None = None
    simulated: bool = False

    def html(self) -> str:
        require("jinja2", "Writing a page")
        from diagnose.report._pages.rendering import render

        return render(page=self)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the HTML, whole or not at all. Raises `RunError` for a path inside a board."""
        require_outside_boards(Path(path))
        write_text(Path(path), self.html())

    def tables(self) -> dict[str, Table]:
        """Every table by its name, with the notes that let it stand alone."""
        found = [table for section in self.sections for table in section.tables]
        return {table.name: self.whole(table) for table in [*found, *self.appendix()]}

    def files(self) -> dict[str, bytes]:
        """The page as `report.html`, its `tables/`, and its `figures/` with the data of each.

        Nothing in them depends on the time or the place.
        """
        texts = {"report.html": self.html()}
        for table in self.tables().values():
            texts |= {f"tables/{table.file_name(form)}": table.saved(form) for form in table.forms}
        for chart in (self.whole(chart) for each in self.sections for chart in each.charts):
            texts[f"figures/{chart.file_name('.json')}"] = chart.data()
            texts[f"figures/{chart.file_name('.svg')}"] = chart.svg()
        return {name: text.encode() for name, text in texts.items()}

    def whole(self, shown: _Exhibit, *, briefly: bool = False) -> _Exhibit:
        """The table or chart with the page's notes. `briefly` is for one of thousands."""
        ours = [self.basis] if briefly else [self.basis, *self.notes]
        notes = tuple(dict.fromkeys([*shown.notes, *filter(None, ours)]))
        return attrs.evolve(shown, notes=notes, simulated=shown.simulated or self.simulated)


def page_notes(
    sentences: Iterable[str], undiagnosed: Sequence[str], names: Mapping[str, str]
) -> list[str]:
    """The notes, once each, with a folder's short name in place of its absolute path."""
    if undiagnosed:
        sentences = [*sentences, f"Not diagnosed: {'; '.join(undiagnosed)}."]
    paths = sorted((path for path in names if Path(path).is_absolute()), key=len, reverse=True)
    found = re.compile("|".join(map(re.escape, paths)) or "(?!)")
    return list(dict.fromkeys(found.sub(lambda path: names[path[0]], each) for each in sentences))
