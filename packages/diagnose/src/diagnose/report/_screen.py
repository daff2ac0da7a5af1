"""Results as text for a terminal."""

import textwrap
from collections.abc import Sequence

import attrs

from diagnose._text import one_line
from diagnose.report._tables.table import Table

_MOST_CAVEATS = 15


@attrs.frozen
class Screen:
    """Lines for a terminal, gathered in paragraphs."""

    width: int
    _paragraphs: list[str] = attrs.field(factory=list, init=False)

    def table(self, table: Table, most: int | None = None, *, notes: bool = False) -> None:
        """Add a table's first rows. One with no rows shows only as its notes, if at all."""
        if not table.rows and notes:
            self.say(table.caption)
        elif table.rows:
            shown = attrs.evolve(table, notes=self._unsaid(table.notes) if notes else ())
            self._paragraphs.append(shown.first(most or len(table.rows)).text(self.width))

    def say(self, *sentences: str, indent: str = "") -> None:
        """A paragraph, with each sentence on a new line. All but the first are indented."""
        lines = [
            textwrap.fill(
                one_line(sentence),
                self.width,
                initial_indent=indent if number else "",
                subsequent_indent=indent,
                break_long_words=False,
                break_on_hyphens=False,
            )
            for number, sentence in enumerate(filter(None, sentences))
        ]
        if lines:
            self._paragraphs.append("\n".join(lines))

    def caveats(self, caveats: Sequence[str]) -> None:
        caveats = self._unsaid(caveats)
        # The last few hold for every run, and are never the ones to drop.
        if (hidden := len(caveats) - _MOST_CAVEATS) > 1:
            more = f"{hidden:,} more notes on single runs are in the page and in --json."
            caveats = [*caveats[: _MOST_CAVEATS - 4], *caveats[-4:], more]
        self.say(*caveats)

    def _unsaid(self, sentences: Sequence[str]) -> list[str]:
        said = one_line(self)
        return [sentence for sentence in sentences if one_line(sentence) not in said]

    def __str__(self) -> str:
        return "\n\n".join(self._paragraphs)
