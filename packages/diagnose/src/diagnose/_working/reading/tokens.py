"""An explanation as words, numbers and signs, each with its place in the text."""

import re
from typing import Literal

import attrs

Kind = Literal["word", "money", "count", "year", "rate", "sign"]

# Every repetition is bounded or cannot backtrack, so that the time is linear in any text.
_TOKEN = re.compile(
    r"""
      (?P<label>4(?:0[13]|57)\ ?\(?[kb]\b\)? | \d{2}\+(?!\ ?[$\d]) | \d{1,2}(?:st|nd|rd|th)\b
        | (?:approx|vs|est|std|incl|e\.g|i\.e)\. | w-2 | fy(?=\d))
    | (?P<dollar>\$\ ?)? (?P<whole>\d{1,3}(?:,\d{3}){1,4}(?!\d) | \d++) (?:\.(?P<part>\d++))?
      (?P<scale>k\b | \ ?% | \ (?:percent|million|thousand)\b)?
    | (?P<word>(?:non-)?[a-z][a-z0-9]*+) (?:['\u2019]s\b)? (?:[-_\u2011](?=[a-z]))?
    | (?P<bold>\*\* | __ | `)
    | (?P<sign>-> | \.\.\. | \n | \S)
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SIGNS = {
    "\u2212": "-",
    "\u2013": "-",
    "\u2014": ";",
    "\u00d7": "*",
    "\u00f7": "/",
    "\u2248": "=",
    "\u2192": "=",
    "->": "=",
    "...": ".",
    "\u2026": ".",
    "?": ".",
    "!": ".",
    "|": ":",
    "\n": ".",
    "[": "(",
    "]": ")",
}
_SHORT = {
    "agi": "adjusted gross income",
    "magi": "modified adjusted gross income",
    "ss": "social security",
    "se": "self employment",
    "std": "standard",
    "ded": "deduction",
    "fed": "federal",
    "max": "maximum",
    "min": "minimum",
    "mo": "month",
    "yr": "year",
}
_SCALES = {"k": 1_000, "thousand": 1_000, "million": 1_000_000}
#: Of a longer explanation the end is read, since that is where corrections are.
MOST_CHARACTERS = 20_000
_LONGEST_QUOTE = 200
_MOST_DIGITS = 12
_YEARS = range(2010, 2036)
_LEAST_BARE_AMOUNT = 100


@attrs.frozen
class Token:
    """`rounding` is half of a number's last written place."""

    kind: Kind
    text: str
    start: int
    end: int
    value: float = 0.0
    rounding: float = 0.0


END = Token("sign", ".", 0, 0)


def tokens_of(text: str, state: str = "") -> list[Token]:
    """`state` is a postal code, which is told from words such as "in" and "or" by its capitals."""
    tokens = []
    for found in _TOKEN.finditer(text):
        span = found.span()
        if found["whole"]:
            tokens.append(_number(found))
        elif word := found["word"] or found["label"]:
            word = "state" if word == state else word.lower().replace("-", "").rstrip(".")
            tokens += [Token("word", part, *span) for part in _SHORT.get(word, word).split()]
        elif (found["sign"] and not found["sign"].isspace()) or found["sign"] == "\n":
            tokens.append(Token("sign", _SIGNS.get(found["sign"], found["sign"]), *span))
    return tokens


def words_of(name: str) -> tuple[str, ...]:
    """A label or a variable's name, spelled as the words of an explanation are."""
    plain = name.lower().replace("non_", "non-").replace("non ", "non-")
    return tuple(token.text for token in tokens_of(plain) if token.kind != "sign")


def quoted(source: str, start: int, end: int) -> str:
    words = " ".join(source[start:end].split())
    half = _LONGEST_QUOTE // 2
    return words if len(words) <= _LONGEST_QUOTE else f"{words[:half]} ... {words[-half:]}"


def _number(found: re.Match[str]) -> Token:
    whole, part, scale = found["whole"], found["part"] or "", (found["scale"] or "").strip().lower()
    if len(whole.replace(",", "")) > _MOST_DIGITS or len(part) > _MOST_DIGITS:
        return Token("sign", "#", *found.span())
    times = _SCALES.get(scale, 1)
    value = float(f"{whole.replace(',', '')}.{part}0") * times
    kind: Kind = "count"
    if scale in ("%", "percent"):
        kind, value = "rate", value / 100
    elif found["dollar"] or "," in whole or times > 1:
        kind = "money"
    elif value in _YEARS and not part:
        kind = "year"
    elif value >= _LEAST_BARE_AMOUNT or value == 0 or (len(part) == len("00") and value > 1):
        kind = "money"
    return Token(kind, found[0], *found.span(), value, times * 10.0 ** -len(part) / 2)
