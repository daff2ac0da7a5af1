"""A table as Markdown."""

import re
from collections.abc import Iterable

from diagnose._text import one_line
from diagnose.report._tables.grid import Grid

# Beside emphasis, links and HTML: `$` starts mathematics, and `:`, `@` or `www.` a link.
_SYNTAX = re.compile(r"[\\`*_\[\]<>|~&$#!@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def markdown_text(text: object) -> str:
    """The text as one line of Markdown that is shown as it was written."""
    return _SYNTAX.sub(r"\\\g<0>", one_line(text))


def as_markdown(grid: Grid) -> str:
    def row(texts: Iterable[str]) -> str:
        return f"| {' | '.join(map(markdown_text, texts))} |"

    lines = [
        row(column.heading for column in grid.columns),
        f"| {' | '.join('--:' if column.is_number else '---' for column in grid.columns)} |",
        *map(row, zip(*(column.texts for column in grid.columns), strict=True)),
    ]
    if caption := " ".join(filter(None, [grid.title and f"{grid.title}.", *grid.notes])):
        lines += ["", f"Table: {markdown_text(caption)}"]
    return "\n".join(lines) + "\n"
