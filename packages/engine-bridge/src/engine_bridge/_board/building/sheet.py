"""A spreadsheet of people as text, and the list of what is wrong with it."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise, zip_longest
from pathlib import Path

import attrs

from engine_bridge._board import labels
from engine_bridge._board.scenarios import MAX_PEOPLE
from engine_bridge._board.storage.checking import refuse
from engine_bridge._board.storage.files import MAX_HOUSEHOLDS, quote
from engine_bridge._board.storage.tables import open_table, repeats_header
from engine_bridge._calls.problems import suggest
from engine_bridge._calls.variables import Catalogue, is_input
from engine_bridge._errors import BoardError
from engine_bridge._vocabulary import vocabulary

HOUSEHOLD, PERSON, STATE, STATEMENT = "household", "person", "state", "statement"
_MAX_ROWS = MAX_HOUSEHOLDS * MAX_PEOPLE
_THOUSANDS = re.compile(r"[0-9]{3}(\.[0-9]+)?\)?")


@attrs.frozen
class Line:
    """One person's row, numbered as a spreadsheet shows it. `cells` has those that hold text."""

    number: int
    cells: dict[str, str]


@attrs.define
class Sheet:
    path: Path
    separator: str
    header_row: int
    columns: list[str]
    lines: list[Line] = attrs.Factory(list)
    _problems: list[tuple[int, str]] = attrs.Factory(list)

    def fault(self, row: int, message: str) -> None:
        self._problems.append((row, message))

    def check_columns(
        self, catalogue: Catalogue, inputs: Collection[str], outputs: Collection[str]
    ) -> None:
        known = dict.fromkeys([HOUSEHOLD, PERSON, STATE, STATEMENT, *inputs])
        for name in (STATE, "age"):
            if name not in self.columns:
                self.fault(self.header_row, f"there is no column {name}")
        for name in self.columns:
            if name not in known:
                self.fault(self.header_row, _why_no_column(name, catalogue, known))
            elif name in outputs:
                self.fault(self.header_row, f"{name} is an output, which a prompt would give away")

    def refuse_if_faulty(self) -> None:
        found = sorted(dict.fromkeys(self._problems), key=lambda problem: problem[0])
        count = f"{len(found):,} problems" if len(found) > 1 else "1 problem"
        lines = [f"row {row}: {message}" for row, message in found]
        refuse(f"{self.path} has {count}", lines, most=len(lines))


def read_sheet(path: Path) -> Sheet:
    with open_table(path, (HOUSEHOLD, PERSON)) as table:
        header = table.header
        sheet = Sheet(
            path, table.separator, table.header_row, [*dict.fromkeys(filter(None, header))]
        )
        for name in sheet.columns:
            if header.count(name) > 1:
                sheet.fault(table.header_row, f"the column {quote(name)} is there twice")
        for number, cells in table.records:
            if not any(cells) or (len(cells) == len(header) and repeats_header(cells, header)):
                continue
            named = list(zip_longest(header, cells, fillvalue=""))
            if len(cells) > len(header) and table.separator == "," and _is_split(cells):
                sheet.fault(number, "too many cells; put quotation marks around a number's commas")
            elif strays := [cell for name, cell in named if cell and not name]:
                sheet.fault(number, f"{quote(strays[0])} is under no heading")
            sheet.lines.append(Line(number, {name: cell for name, cell in named if name and cell}))
            if len(sheet.lines) > _MAX_ROWS:
                raise BoardError(f"{path}: more than the limit of {_MAX_ROWS:,} people")
    if not sheet.lines:
        raise BoardError(f"{path} has no people under its header")
    return sheet


def _is_split(cells: Sequence[str]) -> bool:
    return any(a[-1:].isdigit() and _THOUSANDS.fullmatch(b) for a, b in pairwise(cells))


def settable(catalogue: Catalogue, estimates: Collection[str]) -> list[str]:
    """The variables that may be columns. Any other that is set would switch a rule off."""
    return [
        name
        for name, variable in catalogue.items()
        if (is_input(variable) or name in labels.LABELS or name in estimates) and not _barred(name)
    ]


def _why_no_column(name: str, catalogue: Catalogue, known: Collection[str]) -> str:
    if reason := _barred(name):
        return f"{name} cannot be a column: {reason}"
    if name not in catalogue:
        return f"unknown column {quote(name)}{_near(name, known)}"
    parts = [each for each in catalogue[name].adds if each in known]
    near = f"; it is made of {', '.join(parts)}" if parts else _near(name, known)
    return f"{name} is no input, since the engine works it out{near}"


def _near(name: str, known: Collection[str]) -> str:
    """A clause with the likeliest names. People head a column with a label's word, as "wages"."""
    words = {*name.split("_")}
    said = [
        each
        for each, label in labels.LABELS.items()
        if each in known and words <= {*re.findall(r"\w+", label.partition("(")[0].lower())}
    ]
    return f"; did you mean {', '.join(said[:3])}?" if said else suggest(name, known)


def _barred(name: str) -> str | None:
    reasons: dict[str, str] = vocabulary("variables")["no_column"]
    return next((why for pattern, why in reasons.items() if re.search(pattern, name)), None)
