"""A table as CSV, Markdown or LaTeX. In each, what a user or a model wrote stays text."""

import re
from collections.abc import Callable, Iterable, Sequence

from attrs import frozen

from pilot._files import csv_text
from pilot._screens.terminal import plain

_FIGURE = re.compile(r"[-+]?\$?[\d,]*\.?\d+(e[-+]?\d+)?%?")
# Beside emphasis, links and HTML: `$` starts mathematics, and `:`, `@` or `www.` a link.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|~&$#!@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_LATEX_SYNTAX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        # At the start of a row, the line break before it would take these for its own options.
        "[": "{[}",
        "*": "{*}",
        "\N{MINUS SIGN}": "$-$",
    }
)


@frozen
class TextTable:
    """Cells are shown with `str`, and None as nothing. CSV has no place for the caption."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""

    def csv(self) -> str:
        return csv_text(self.columns, self.rows)

    def markdown(self) -> str:
        header, *rows = self._lines(_markdown, " | ")
        rule = " | ".join("--:" if right else "---" for right in self._right_aligned())
        lines = [f"| {line} |" for line in (header, rule, *rows)]
        caption = ["", f"Table: {_markdown(self.caption)}"] if self.caption else []
        return "\n".join([*lines, *caption, ""])

    def latex(self) -> str:
        """A float that needs no package."""
        header, *rows = (rf"{line} \\" for line in self._lines(_latex, " & "))
        layout = "".join("r" if right else "l" for right in self._right_aligned())
        return "\n".join(
            [
                *(r"\begin{table}", r"\centering"),
                *([rf"\caption{{{_latex(self.caption)}}}"] if self.caption else []),
                rf"\begin{{tabular}}{{{layout}}}",
                *(r"\hline", header, r"\hline", *rows, r"\hline"),
                *(r"\end{tabular}", r"\end{table}", ""),
            ]
        )

    def _lines(self, escape: Callable[[object], str], separator: str) -> Iterable[str]:
        return (separator.join(map(escape, row)) for row in (self.columns, *self.rows))

    def _right_aligned(self) -> list[bool]:
        """For each column, whether it holds nothing but figures."""
        return [
            all(_FIGURE.fullmatch(_one_line(row[index]) or "0") for row in self.rows)
            for index in range(len(self.columns))
        ]


FORMATS: dict[str, Callable[[TextTable], str]] = {
    ".csv": TextTable.csv,
    ".md": TextTable.markdown,
    ".tex": TextTable.latex,
}


def _one_line(cell: object) -> str:
    return "" if cell is None else plain(" ".join(str(cell).split()))


def _markdown(cell: object) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", _one_line(cell))


def _latex(cell: object) -> str:
    # TeX would join two hyphens into a dash.
    return re.sub("-(?=-)", "-{}", _one_line(cell).translate(_LATEX_SYNTAX))
