"""Numbers as spreadsheets write them.

`1,234` is a thousand times more in Boston than in Berlin. A column's decimal mark is therefore
taken from its cells that have only one reading, and a cell with two is refused if none has.
"""

import functools
import math
import re
from collections.abc import Mapping
from pathlib import Path

from diagnose._records.record import RunError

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


def read_numbers(
    path: Path, cells: Mapping[int, str], separator: str, currency: str = "$"
) -> dict[int, float]:
    """The number in each cell of one column, by row. Raises `RunError` with the row at fault."""
    # The shapes are written for dollars, and a sign of any other money makes no number.
    swap = str.maketrans(f"${currency}", f"{currency}$") if currency else {}
    read = functools.cache(lambda text: _readings(text.translate(swap)))
    readings = {row: read(text) for row, text in cells.items()}
    decided = next(((row, min(found)) for row, found in readings.items() if len(found) == 1), None)
    for row, found in readings.items():
        if not found:
            cause = "is not a number"
        elif decided and decided[1] not in found:
            cause = f"has another decimal mark than row {decided[0]}. Use one"
        elif not decided and found["."] != found[","] and ("," in cells[row] or separator != ","):
            small, large = sorted(found.values(), key=abs)
            cause = f"is ambiguous. Write {large:.0f} or {small:.4f}"
        else:
            continue
        raise RunError(f"{path}, row {row}: {cells[row][:80]!r} {cause}.")
    return {row: found[decided[1] if decided else "."] for row, found in readings.items()}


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
