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
SPELLINGS = ("fixed", "short", "percent", "scientific")

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?%?")
# Below the 28 digits that Decimal's arithmetic keeps, so nothing here rounds.
_MAX_LENGTH = 24


def number(text: str) -> Decimal:
    """The number that a value stands for: ``"1%"`` and ``"0.0100"`` are the same."""
    if len(text) > _MAX_LENGTH or not _NUMBER.fullmatch(text):
        raise BoundaryError(
            f"{text!r} is not a number such as 0.0100, 1% or 1e-2, of at most {_MAX_LENGTH} "
            "characters. Use a decimal point and no commas; put any unit in the prompt."
        )
    return Decimal(text[:-1]).scaleb(-2) if text.endswith("%") else Decimal(text)


def decimal_places(value: Decimal) -> int:
    return max(0, -int(value.as_tuple().exponent))


def spell(value: Decimal, spelling: str, places: int) -> str:
    """The value in one of `SPELLINGS`. Only ``fixed`` is padded, to `places`."""
    if spelling == "fixed":
        return f"{value:.{places}f}"
    if spelling == "percent":
        return f"{value.scaleb(2).normalize():f}%"
    return f"{value.normalize():{'e' if spelling == 'scientific' else 'f'}}"
