"""A table as LaTeX that needs no package, and fits a page of the `article` class.

Without packages LaTeX can neither shrink a table nor break one across pages. So widths and heights
are estimated here, a little generously, and a large table becomes several floats.
"""

import functools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

from diagnose.report._tables.grid import Column, Grid

# The text block of an article at 10, 11 or 12 points, in the ems and lines of `\footnotesize`.
_EMS, _LINES = 38.5, 40
_GAP = 0.9
# LaTeX can hold back only so many floats.
_FLOATS_AT_ONCE = 12
_WIDTHS = {
    **dict.fromkeys(" fijl.,:;'!|[]-", 0.34),
    **dict.fromkeys("rst()I", 0.4),
    **dict.fromkeys("0123456789$/aceoz", 0.51),
    **dict.fromkeys("bdghknpquvxy_", 0.56),
    **dict.fromkeys("MW\N{EM DASH}\N{HORIZONTAL ELLIPSIS}\N{RIGHTWARDS ARROW}", 1.1),
}
_SIGNS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    "\\": r"$\backslash$",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\`{}",
    '"': "''",
    "\N{MINUS SIGN}": "$-$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{RIGHTWARDS ARROW}": r"$\rightarrow$",
    "\N{MIDDLE DOT}": r"$\cdot$",
    # LaTeX reads these as they are, in its default font.
    **{sign: sign for sign in "\u2013\u2014\u2018\u2019\u201c\u201d\u2026£§ßæÆœŒøØłŁ"},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_GREEK = re.compile(
    "GREEK SMALL LETTER (?!OMICRON)([A-Z]+)"
    "|GREEK CAPITAL LETTER (GAMMA|DELTA|THETA|LAMDA|XI|PI|SIGMA|PHI|PSI|OMEGA)"
)
# A name may break after one of its signs, and a run of letters wider than any column anywhere.
_RUNS = re.compile(r"[^ _/-]*[_/-]|[^ _/-]+| ")
_WIDEST_RUN = 7


def as_latex(grid: Grid) -> str:
    blocks = [part for panel in grid.panels(_EMS, _GAP, _ems) for part in _tabulars(panel)]
    blocks += [
        (_height(note, _EMS), [rf"{{\raggedright {_set(note)}\par}}"]) for note in grid.notes
    ]
    floats: list[list[str]] = []
    used = _LINES
    for height, lines in blocks:
        if used + height > _LINES:
            floats.append([])
            used = 0
        floats[-1] += lines
        used += height
    written = []
    for number, lines in enumerate(floats):
        if number and number % _FLOATS_AT_ONCE == 0:
            written.append(r"\clearpage")
        written += [r"\begin{table}[htbp]", r"\centering"]
        if grid.title:
            part = f" ({number + 1} of {len(floats)})" if len(floats) > 1 else ""
            written.append(rf"\caption{{{_set(grid.title + part)}}}\smallskip")
        written += [rf"\footnotesize\setlength{{\tabcolsep}}{{{_GAP / 2}em}}", *lines]
        written.append(r"\end{table}")
    return "\n".join(written) + "\n"


def _tabulars(panel: Sequence[tuple[Column, float]]) -> Iterator[tuple[int, list[str]]]:
    """The panel in parts that each fit a page, with their heights."""

    def row(texts: Sequence[str]) -> tuple[int, str]:
        cells = [
            rf"\ragged{'left' if column.is_number else 'right'} {_set(text)}"
            for (column, _), text in zip(panel, texts, strict=True)
        ]
        height = max(_height(text, width) for (_, width), text in zip(panel, texts, strict=True))
        return height, " & ".join(cells) + r"\tabularnewline"

    layout = "".join(f"p{{{width:.2f}em}}" for _, width in panel)
    top, headings = row([column.heading for column, _ in panel])
    opening = [rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}", r"\hline", headings, r"\hline"]
    closing = [r"\hline", r"\end{tabular}\par\medskip"]
    # The rules and the space beneath take a line.
    top += 1
    used, lines = top, list[str]()
    for height, line in map(row, zip(*(column.texts for column, _ in panel), strict=True)):
        if lines and used + height > _LINES:
            yield used, opening + lines + closing
            used, lines = top, []
        used += height
        lines.append(line)
    yield used, opening + lines + closing


# Every table of a page repeats its notes, and most of them its labels.
@functools.lru_cache(maxsize=4096)
def _set(text: str) -> str:
    """The text as LaTeX in which nothing is a command, and which may break inside a long name."""
    pieces = [
        piece
        for run in _RUNS.findall(_spelled(text))
        for piece in (re.findall(".{1,5}", run) if _ems(run) > _WIDEST_RUN else [run])
    ]
    written = ["".join(_letter(letter) or "" for letter in piece) for piece in pieces]
    for index, piece in enumerate(pieces[:-1]):
        if piece == "-":
            # TeX would join two hyphens into a dash.
            written[index] = "$-$" if pieces[index + 1][0].isdigit() else "-{}"
        elif " " not in (piece, pieces[index + 1]):
            written[index] += r"\allowbreak{}"
    return "".join(written)


def _spelled(text: str) -> str:
    """The text, with the code point of each character that the default font lacks."""
    letters = unicodedata.normalize("NFC", text)
    return "".join(each if _letter(each) else f"(U+{ord(each):04X})" for each in letters)


def _letter(letter: str) -> str | None:
    if letter in _SIGNS or letter.isascii():
        return _SIGNS.get(letter, letter)
    if greek := _GREEK.fullmatch(unicodedata.name(letter, "")):
        name = greek[1].lower() if greek[1] else greek[2].capitalize()
        return f"$\\{name.replace('amda', 'ambda')}$"
    base, *accents = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    return None


@functools.lru_cache(maxsize=4096)
def _ems(text: str) -> float:
    # A minus sign is wider than the hyphen that stands for it.
    signed = re.sub(r"(?<!\S)-", "+", _spelled(text))
    return sum(_WIDTHS.get(letter, 0.84) for letter in signed)


def _height(text: str, width: float) -> int:
    """The lines that the text takes. Ragged lines are seldom more than a quarter empty."""
    return 1 if _ems(text) <= width else math.ceil(_ems(text) / (0.75 * width))
