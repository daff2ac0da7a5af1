"""Values as decimal strings: their meaning, their spellings, and the condition on them."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal

from boundary._errors import BoundaryError

COMPARATORS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
SPELLINGS = ("fixed", "short", "percent", "scientific", "money")

_CURRENCY = "[$\N{POUND SIGN}\N{EURO SIGN}]"
_PLAIN = r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?%?"
# Commas only between whole groups of three, so that 2,49 and 0,010 are never read as thousands.
_MONEY = rf"{_CURRENCY}?([1-9][0-9]{{0,2}}(,[0-9]{{3}})+|[0-9]+)(\.[0-9]+)?"
_NUMBER = re.compile(rf"[-+]?({_PLAIN}|{_MONEY})")
# Below the 28 digits that Decimal's arithmetic keeps, so nothing here rounds.
_MAX_LENGTH = 24


def number(text: str) -> Decimal:
    """The number that a value stands for: ``"1%"`` and ``"0.0100"`` are the same."""
    if len(text) > _MAX_LENGTH or not _NUMBER.fullmatch(text):
        raise BoundaryError(
            f"{text!r} is not a number such as 0.0100, 1%, 1e-2 or 10,000.00, of at most "
            f"{_MAX_LENGTH} characters. Use a decimal point, and commas only between thousands."
        )
    digits = re.sub(f"{_CURRENCY}|,", "", text)
    return Decimal(digits[:-1]).scaleb(-2) if digits.endswith("%") else Decimal(digits)


def currency_sign(text: str) -> str:
    return "".join(re.findall(_CURRENCY, text))


def decimal_places(value: Decimal) -> int:
    return max(0, -int(value.as_tuple().exponent))


def spell(value: Decimal, spelling: str, places: int, currency: str) -> str:
    """The value in one of `SPELLINGS`. Only ``fixed`` and ``money`` are padded, to `places`."""
    if spelling == "percent":
        return f"{value.scaleb(2).normalize():f}%"
    if spelling == "scientific":
        return f"{value.normalize():e}"
    layout = {"fixed": f".{places}f", "money": f",.{places}f", "short": "f"}[spelling]
    return f"{'-' if value < 0 else ''}{currency}{abs(value).normalize():{layout}}"
