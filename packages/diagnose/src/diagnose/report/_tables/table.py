"""A table whose columns are defined once, for the screen, the page and every saved form."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeVar

import attrs

from diagnose._text import csv_line, one_line
from diagnose.report._exhibit import Exhibit
from diagnose.report._tables.grid import Column, Grid
from diagnose.report._tables.latex import as_latex
from diagnose.report._tables.markdown import as_markdown
from diagnose.report._tables.screen import as_text
from diagnose.report.cells import Cell, CellLike, cell

_Item = TypeVar("_Item")
# Each heading, with what makes its cell of an item.
Columns = Mapping[str, Callable[[_Item], CellLike]]


def _as_cells(rows: Iterable[Iterable[CellLike]]) -> tuple[tuple[Cell, ...], ...]:
    return tuple(tuple(map(cell, row)) for row in rows)


@attrs.frozen(kw_only=True)
class Table(Exhibit):
    """Rows of cells under headings, with the sentences that a reader needs beside them.

    `name` is that of its files. The title and `notes` go into every form, so that a saved table
    stands alone. A cell is a `Cell`, a text, a number or None. A page offers it in its `forms`.
    """

    columns: Sequence[str]
    rows: tuple[tuple[Cell, ...], ...] = attrs.field(converter=_as_cells)
    name: str = "table"
    forms: Sequence[str] = (".csv", ".md", ".tex")

    def __attrs_post_init__(self) -> None:
        for number, row in enumerate(self.rows, 1):
            if len(row) != len(self.columns):
                raise ValueError(
                    f"Row {number} has {len(row)} cells, for {len(self.columns)} columns."
                )

    @classmethod
    def of(cls, items: Iterable[_Item], columns: Columns[_Item], **about: Any) -> Self:
        """A row for each item. A column that gives None for every item is left out."""
        items = list(items)
        given = {heading: list(map(read, items)) for heading, read in columns.items()}
        kept = {
            heading: column
            for heading, column in given.items()
            if not items or any(each is not None for each in column)
        }
        return cls(columns=tuple(kept), rows=zip(*kept.values(), strict=True), **about)

    @cached_property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds no words."""
        return [
            not any(isinstance(row[index].value, str) for row in self.rows)
            for index in range(len(self.columns))
        ]

    @property
    def naming(self) -> int:
        """The position of the column that names a row: the first of words."""
        return next((index for index, number in enumerate(self.numeric) if not number), 0)

    @property
    def first_number(self) -> int:
        """The position of the first column of numbers after the row's name."""
        later = list(enumerate(self.numeric))[self.naming + 1 :]
        return next((index for index, number in later if number), len(self.columns))

    @property
    def keys(self) -> int:
        """How many leading columns say which row is which, such as a rank, a model and an arm."""
        return self.first_number if self.first_number <= min(3, len(self.columns) - 1) else 1

    def first(self, count: int) -> Self:
        """The first rows, with a note that says how many there are in all."""
        if len(self.rows) <= count:
            return self
        note = f"These are the first {count:,} of {len(self.rows):,} rows."
        return attrs.evolve(self, rows=self.rows[:count], notes=(*self.notes, note))

    def text(self, width: int = 100) -> str:
        """Lines for a terminal that is `width` columns wide."""
        return as_text(self._grid(), width)

    def markdown(self) -> str:
        return as_markdown(self._grid())

    def latex(self) -> str:
        """One float, or several if the table is large. It needs no package."""
        return as_latex(self._grid())

    def csv(self) -> str:
        """Bare numbers. The title and notes are in a last column, on the first row."""
        return "".join(self.csv_lines())

    def csv_lines(self, *, notes: bool = True) -> list[str]:
        """The heading and then each row of the CSV, with its line ending."""
        columns: list[list[object]] = []
        for index, heading in enumerate(self.columns):
            values = [row[index].value for row in self.rows]
            parted = [each if isinstance(each, Mapping) else {"": each} for each in values]
            parts = [part for each in parted for part in each if each[part] is not None]
            for part in dict.fromkeys(parts or [""]):
                name = f"{heading}, {part}" if part else heading
                columns.append([name, *(each.get(part) for each in parted)])
        if self.simulated:
            # On every row, since rows get pasted elsewhere.
            columns.append(["simulated", *(True for _ in self.rows)])
        if notes and (caption := self.caption):
            columns.append(["Notes", *("" if n else caption for n in range(len(self.rows)))])
        return [csv_line(row) for row in zip(*columns, strict=True)]

    @property
    def caption(self) -> str:
        """The title and the notes, as one paragraph."""
        title = [f"{self.heading}."] if self.heading else []
        return one_line(" ".join([*title, *self.notes]))

    def saved(self, suffix: str) -> str:
        """The table as a file whose name ends in `suffix`."""
        forms = {".csv": self.csv, ".md": self.markdown, ".tex": self.latex}
        if suffix.lower() not in forms:
            raise ValueError(f"A table is saved as .csv, .md or .tex, and not as {suffix!r}.")
        return forms[suffix.lower()]()

    def __str__(self) -> str:
        return self.text()

    def _grid(self) -> Grid:
        columns = [
            Column(one_line(heading), [one_line(row[index].text) for row in self.rows], is_number)
            for index, (heading, is_number) in enumerate(
                zip(self.columns, self.numeric, strict=True)
            )
        ]
        return Grid(one_line(self.heading), columns, list(map(one_line, self.notes)), self.keys)
