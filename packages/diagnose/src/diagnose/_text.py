"""The rule by which what a user or a model wrote stays text, on a screen and in a file."""

import csv
import functools
import io
import re
from collections.abc import Iterable

# Controls start escape sequences, direction marks reorder what is shown, a lone surrogate cannot
# be encoded, and XML cannot hold the last two characters of the plane.
_UNPRINTABLE = re.compile(
    "\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\ufffe\uffff]"
)
_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def plain(text: object) -> str:
    """The text, with each character that would hide, reorder or command spelled out."""
    if (text := str(text)).isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], text)


def one_line(text: object) -> str:
    """The plain text, with each run of white space as one space."""
    return " ".join(plain(text).split())


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Rows as CSV, in which every text is plain and none opens as a formula."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(
        [_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return buffer.getvalue()


def csv_line(cells: Iterable[object]) -> str:
    return csv_text([cells])


# A table repeats the same few names in most of its cells.
@functools.lru_cache(maxsize=4096)
def _inert(cell: str) -> str:
    text = plain(cell)
    return f"'{text}" if _FORMULA_START.match(text) and not _NUMBER.fullmatch(text) else text
