"""A table as lines for a terminal."""

import itertools
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

from diagnose.report._tables.grid import Column, Grid

_GAP = "  "


def as_text(grid: Grid, width: int) -> str:
    lines = textwrap.wrap(grid.title, width)
    for number, panel in enumerate(grid.panels(width, len(_GAP), _width)):
        if number:
            lines.append("")
        lines += _panel([column for column, _ in panel], [int(room) for _, room in panel])
    for note in grid.notes:
        lines += textwrap.wrap(note, width)
    return "\n".join(lines)


def _panel(columns: Sequence[Column], widths: Sequence[int]) -> Iterator[str]:
    def row(texts: Sequence[str]) -> Iterator[str]:
        for parts in itertools.zip_longest(*map(_wrapped, texts, widths), fillvalue=""):
            yield _GAP.join(map(_padded, parts, columns, widths)).rstrip()

    yield from row([column.heading for column in columns])
    yield "\N{BOX DRAWINGS LIGHT HORIZONTAL}" * (sum(widths) + len(_GAP) * (len(widths) - 1))
    for texts in zip(*(column.texts for column in columns), strict=True):
        yield from row(texts)


def _wrapped(text: str, width: int) -> list[str]:
    if _width(text) <= width:
        return [text]
    return textwrap.wrap(text, max(1, width * len(text) // _width(text)))


def _padded(text: str, column: Column, width: int) -> str:
    padding = " " * (width - _width(text))
    return padding + text if column.is_number else text + padding


def _width(text: str) -> int:
    """How many of a terminal's columns the text takes. A Chinese character takes two."""
    if text.isascii():
        return len(text)
    letters = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)
