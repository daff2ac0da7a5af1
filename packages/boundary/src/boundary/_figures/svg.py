"""What the figures share: the page with its heading and notes, text, and a rate's mark.

A figure is meant for a paper, so it is black and grey on white whatever the viewer's theme, and
says by itself what it shows.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence
from html import escape

MARGIN = 16
# SVG neither measures nor wraps text, so room is reckoned from a generous width of one character.
CHARACTER = 7.6
_LINE = 18
_STYLE = (
    "text{font:13px Helvetica,Arial,sans-serif;fill:#000}.title{font-size:16px;font-weight:bold}"
    ".panel{font-weight:bold}.note{font-size:12px;fill:#444}.page{fill:#fff}.allowed{fill:#e8e8e8}"
    "path{fill:none;stroke:#000}.grid{stroke:#bbb}.guide{stroke-dasharray:6 4;stroke-width:1.5}"
    ".bar{stroke-width:1.5}"
)


def figure(
    *,
    title: str,
    lead: Sequence[str],
    body: Iterable[str],
    size: tuple[float, float],
    axes: tuple[str, str],
    notes: Sequence[str],
) -> str:
    """The title and `lead` above a body of that size, then the axes' titles and `notes`."""
    left = MARGIN + _LINE
    width = left + size[0] + MARGIN
    parts: list[str] = []

    def paragraphs(texts: Iterable[str], kind: str, y: float, character: float) -> float:
        for paragraph in texts:
            for line in textwrap.wrap(paragraph, int((width - 2 * MARGIN) / character)):
                parts.append(label(MARGIN, y := y + _LINE, line, kind))
        return y

    top = paragraphs([title], "title", MARGIN / 2, 1.25 * CHARACTER)
    top = paragraphs(lead, "label", top + 4, 0.9 * CHARACTER) + MARGIN
    bottom = top + size[1] + _LINE
    parts += [
        *placed(left, top, body),
        label(left + size[0] / 2, bottom, axes[0], "axis", "middle"),
        f'<g transform="translate({MARGIN + 10} {top + size[1] / 2:g}) rotate(-90)">',
        label(0, 0, axes[1], "axis", "middle"),
        "</g>",
    ]
    height = paragraphs(notes, "note", bottom + 8, 0.85 * CHARACTER) + MARGIN
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width:g}" height="{height:g}" '
        f'viewBox="0 0 {width:g} {height:g}"><title>{_text(title)}</title><style>{_STYLE}</style>'
        f'<rect class="page" width="{width:g}" height="{height:g}"/>'
    )
    return "\n".join([opening, *parts, "</svg>\n"])


def placed(x: float, y: float, parts: Iterable[str]) -> list[str]:
    return [f'<g transform="translate({x:g} {y:g})">', *parts, "</g>"]


def label(x: float, y: float, text: str, kind: str = "label", anchor: str = "start") -> str:
    return f'<text class="{kind}" x="{x:g}" y="{y:g}" text-anchor="{anchor}">{_text(text)}</text>'


def path(kind: str, steps: str) -> str:
    return f'<path class="{kind}" d="{steps}"/>'


def dot(x: float, y: float) -> str:
    return f'<circle cx="{x:g}" cy="{y:g}" r="4.5"/>'


def room_for(texts: Iterable[str]) -> float:
    return CHARACTER * max(map(len, texts))


def _text(text: str) -> str:
    # XML has no way to write these characters, escaped or not.
    return escape(re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text))
