"""Numbers as spreadsheets write them.

`1,234` is a thousand times more in Boston than in Berlin. A column's decimal mark is therefore
taken from its cells that have only one reading, and a cell with two is refused if none has.
"""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from engine_bridge._board.storage.files import quote
from engine_bridge._board.storage.tables import Row
from engine_bridge._errors import BoardError

_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_SIGNED = re.compile(r"(?:(?P<minus>\$?\s*-|\$?\s*\((?=.*\)$))|\+)?\s*\$?\s*(?P<rest>.*)", re.S)
# How nearly every amount is written, which is worth a short cut.
_ONE_READING = re.compile(r"[0-9]{1,15}\.(?:[0-9]{1,2}|[0-9]{4,})")
_SPACERS = (" \u00a0\u202f", "'\u2019")


def _pattern(mark: str, grouper: str) -> re.Pattern[str]:
    # One kind of mark between the groups: `1,234 567` is more likely two numbers than one.
    groups = "|".join(rf"(?:[{marks}][0-9]{{3}})+" for marks in (grouper, *_SPACERS))
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{groups})"
    return re.compile(rf"(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def read_numbers(rows: Sequence[Row], binary: Sequence[bool]) -> list[float]:
    """The number in each row's last cell. A word for yes or no passes where `binary` says so."""
    readings = [_readings(row, yes_no) for row, yes_no in zip(rows, binary, strict=True)]
    mark = _decimal_mark(rows, readings)
    return [_choose(row, each, mark) for row, each in zip(rows, readings, strict=True)]


def _readings(row: Row, binary: bool) -> dict[str, float]:
    text = row.cells[-1]
    if binary and text.casefold() in _TRUTH:
        return dict.fromkeys(_PATTERNS, _TRUTH[text.casefold()])
    if not (readings := readings_of(text)):
        cause = f"{quote(text)} is not a number" if text else "the number is missing"
        raise BoardError(f"{row.where}: {cause}")
    return readings


@lru_cache(1024)
def readings_of(text: str) -> dict[str, float]:
    """The text's value under each decimal mark that can read it."""
    if _ONE_READING.fullmatch(text):
        return {".": float(text)}
    parts = _SIGNED.fullmatch(text.replace("\u2212", "-"))
    assert parts is not None
    minus = parts["minus"] or ""
    digits = parts["rest"][:-1] if minus.endswith("(") else parts["rest"]
    digits = digits.removesuffix("$").strip()
    readings = {}
    for mark, pattern in _PATTERNS.items():
        if text.count("$") <= 1 and pattern.fullmatch(digits):
            value = float(re.sub(f"[^0-9eE+{mark}-]", "", digits).replace(mark, "."))
            readings[mark] = 0.0 - value if minus else value
    return readings if all(map(math.isfinite, readings.values())) else {}


def _decimal_mark(rows: Sequence[Row], readings: Sequence[dict[str, float]]) -> str | None:
    witnesses: dict[str, Row] = {}
    for row, each in zip(rows, readings, strict=True):
        if len(each) == 1:
            witnesses.setdefault(next(iter(each)), row)
    if len(witnesses) > 1:
        point, comma = witnesses["."], witnesses[","]
        raise BoardError(
            f"{comma.where}: {quote(comma.cells[-1])} is written for a decimal comma, but "
            f"{quote(point.cells[-1])} in row {point.number} has a decimal point; use one style"
        )
    return next(iter(witnesses), None)


def _choose(row: Row, readings: dict[str, float], mark: str | None) -> float:
    if mark is not None:
        return readings[mark]
    plain_csv = row.separator == "," and "," not in row.cells[-1]
    if readings["."] == readings[","] or plain_csv:
        return readings["."]
    small, large = sorted(readings.values(), key=abs)
    raise BoardError(
        f"{row.where}: {quote(row.cells[-1])} is ambiguous, {large:.0f} or {small:g}; "
        f"write {large:.0f} or {small:.4f}"
    )
