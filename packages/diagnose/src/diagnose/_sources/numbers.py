"""Numbers as spreadsheets write them.

`1,234` is a thousand times more in Boston than in Berlin. A column's decimal mark is therefore
taken from its cells that have only one reading, and a cell with two is refused if none has.
"""

import math
import re
from collections.abc import Sequence

from diagnose._records.record import RunError
from diagnose._runs.board import ScoredOutput
from diagnose._sources.table import Table

YES_OR_NO = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_SPACES = str.maketrans("\u2212\u00a0\u202f\u2019", "-  '")
# One dollar sign, before or after the digits; and one sign, or an accountant's brackets.
_SHAPES = [
    re.compile(shape.replace("DIGITS", r" *(?P<digits>[0-9.,][-+0-9.,' eE]*+) *"))
    for shape in (
        r"(?P<sign>[-+]?) *\$?DIGITS",
        r"(?P<sign>[-+]?)DIGITS\$",
        r"\$ *(?P<sign>-)DIGITS",
        r"(?P<sign>\() *\$?DIGITS\)",
        r"(?P<sign>\()DIGITS\$ *\)",
        r"\$ *(?P<sign>\()DIGITS\)",
    )
]
_DIGITS = {
    mark: re.compile(
        rf"((\d+|[1-9]\d?\d?(?P<group>[{other}' ])\d{{3}}((?P=group)\d{{3}})*)([{mark}]\d*)?"
        rf"|[{mark}]\d+)([eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def read_numbers(table: Table, cells: Sequence[str], currency: str = "$") -> list[float | None]:
    """The number in each cell of one column, or None in an empty one. Raises `RunError`."""
    # The shapes are written for dollars, and a sign of any other money makes no number.
    swap = str.maketrans(f"${currency}", f"{currency}$") if currency else {}
    readings = {text: _readings(text.translate(swap)) for text in dict.fromkeys(cells) if text}
    decider = next((text for text, found in readings.items() if len(found) == 1), None)
    mark = min(readings[decider]) if decider else "."
    for text, found in readings.items():
        if not found:
            cause = "is not a number"
        elif decider and mark not in found:
            row = table.numbers[cells.index(decider)]
            cause = f"has another decimal mark than row {row}. Use one"
        elif not decider and found["."] != found[","] and ("," in text or table.separator != ","):
            small, large = sorted(found.values(), key=abs)
            cause = f"is ambiguous. Write {large:.0f} or {small:.4f}"
        else:
            continue
        raise RunError(f"{table.where(cells.index(text))}: {text[:80]!r} {cause}.")
    return list(map({text: found[mark] for text, found in readings.items()}.get, cells))


def read_values(
    table: Table, cells: Sequence[str], outputs: Sequence[ScoredOutput], currency: str
) -> list[float | None]:
    """The numbers of a column of these outputs' values, where a yes or no may be a word."""
    pairs = zip(cells, outputs, strict=True)
    texts = [YES_OR_NO.get(text.casefold(), text) if each.binary else text for text, each in pairs]
    return read_numbers(table, texts, currency)


def _readings(text: str) -> dict[str, float]:
    """The cell's value under each decimal mark that can read it."""
    text = " ".join(text.translate(_SPACES).split())
    parts = next(filter(None, (shape.fullmatch(text) for shape in _SHAPES)), None)
    if parts is None:
        return {}
    digits, readings = parts["digits"].strip(), {}
    for mark, pattern in _DIGITS.items():
        if pattern.fullmatch(digits):
            value = float(re.sub(rf"[^-+\deE{mark}]", "", digits).replace(",", "."))
            readings[mark] = 0.0 - value if parts["sign"] in ("-", "(") else value
    return {mark: value for mark, value in readings.items() if math.isfinite(value)}
