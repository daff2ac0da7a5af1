"""The templates, filled so that every value stays text."""

import base64
import functools
import hashlib
import html
import json
from pathlib import Path

import attrs
import jinja2
from markupsafe import Markup

from diagnose._text import plain
from diagnose.report import wording
from diagnose.report._addresses import household_anchor, miss_anchor
from diagnose.report._charts.chart import Chart
from diagnose.report._pages import layout

_TEMPLATES = Path(__file__).with_name("templates")


def render(**values: object) -> str:
    return _environment().get_template("page.html").render(**values)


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
        answer=wording.answer,
        reference=wording.reference,
        cost=wording.cost,
        plural=wording.plural,
        points=wording.points,
        spend=wording.spend,
        words=wording.in_words,
        percent="{:.2%}".format,
        thousands="{:,}".format,
        as_json=json.dumps,
        between_tags=_between_tags,
        breakable=_breakable,
        address=_address,
        picture=_picture,
    )
    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    environment.globals.update(
        layout=layout,
        miss_anchor=miss_anchor,
        household_anchor=household_anchor,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return environment


def _address(content: str, media: str = "application/octet-stream") -> Markup:
    return Markup(f"data:{media};base64,{base64.b64encode(content.encode()).decode()}")


def _picture(chart: Chart, inches: float) -> str:
    """The chart for the page itself, which already has its title and notes."""
    return attrs.evolve(chart, title="", notes=(), simulated=False).svg(inches)


def _between_tags(text: str) -> Markup:
    """Text that is never in an attribute. Escaping quotes would make JSON half as long again."""
    return Markup(html.escape(plain(text), quote=False))


def _breakable(name: str) -> Markup:
    """A name that may wrap after an underscore, and so need not break within a word."""
    return Markup(html.escape(plain(name)).replace("_", "_<wbr>"))


def _visible(value: object) -> object:
    """Escaping stops markup, but not the invisible characters that reorder or hide text."""
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value
