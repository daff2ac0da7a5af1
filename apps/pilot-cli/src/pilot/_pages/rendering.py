"""Pages that are one file each, and in which every value stays text."""

import base64
import functools
import hashlib
import html
import re
from collections.abc import Iterator
from pathlib import Path

import attrs
import jinja2
from markupsafe import Markup

from diagnose import require_outside_boards
from pilot._files import write_text
from pilot._pages import cells
from pilot._pages.drawings import LINE, MARGIN, Heading, Scatter, row_figure
from pilot._pages.exhibits import Exhibit
from pilot._screens import figures
from pilot._screens.terminal import plain

_TEMPLATES = Path(__file__).with_name("templates")
_NOT_XML = re.compile("[\ufffe\uffff]")


@attrs.frozen
class SavedFile:
    """A file that travels inside the page. `kind` is what its button says."""

    kind: str
    name: str
    content: str

    @property
    def encoded(self) -> str:
        return base64.b64encode(self.content.encode()).decode()


def write_page(path: Path, template: str, **values: object) -> None:
    require_outside_boards(path)
    write_text(path, _environment().get_template(template).render(**values))


def _saved_files(shown: Exhibit | Scatter) -> Iterator[SavedFile]:
    exhibit = shown.exhibit if isinstance(shown, Scatter) else shown
    name = exhibit.name + "-simulated" * exhibit.basis.simulated
    if isinstance(shown, Scatter):
        heading = Heading.of(exhibit, shown.width)
        yield _figure(name, "scatter.svg", exhibit=exhibit, figure=shown, heading=heading)
    elif axis := exhibit.axis:
        figure = row_figure(exhibit, axis)
        yield _figure(name, "rows.svg", exhibit=exhibit, figure=figure, heading=figure.heading)
    yield SavedFile("CSV", f"{name}.csv", exhibit.for_spreadsheets().csv())
    if exhibit.is_main:
        table = exhibit.for_reading()
        yield SavedFile("Markdown", f"{name}.md", table.markdown())
        yield SavedFile("LaTeX", f"{name}.tex", table.latex())


def _figure(name: str, template: str, **values: object) -> SavedFile:
    drawn = _environment().get_template(f"figures/{template}").render(**values)
    return SavedFile("SVG", f"{name}.svg", _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", drawn))


# A study writes a hundred pages, and compiling the templates takes longer than filling them.
@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        answer=figures.answer,
        chance=figures.chance,
        cost=figures.cost,
        gain=figures.gain,
        interval=figures.interval,
        plural=figures.plural,
        points=figures.points,
        spend=figures.spend,
        percent="{:.2%}".format,
        thousands="{:,}".format,
        household_anchor=cells.household_anchor,
        miss_anchor=cells.miss_anchor,
        token=cells.token,
        words=cells.in_words,
        saved_files=_saved_files,
        between_tags=_between_tags,
    )
    sources = sorted(_TEMPLATES.glob("scripts/*.js"))
    script = "".join(source.read_text(encoding="utf-8") for source in sources)
    environment.globals.update(
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        LINE=LINE,
        MARGIN=MARGIN,
    )
    return environment


def _between_tags(text: str) -> Markup:
    """Never for an attribute. Escaping its quotes too would make JSON half as long again."""
    return Markup(html.escape(plain(text), quote=False))


def _visible(value: object) -> object:
    """Escaping stops markup, but not the invisible characters that reorder or hide text."""
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value
