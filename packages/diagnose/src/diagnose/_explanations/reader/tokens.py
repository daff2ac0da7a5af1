"""An explanation as words, numbers and signs, each with its place in the text."""

import functools
import re
from collections.abc import Iterator
from typing import Literal

import attrs

from diagnose._explanations.reader.words import SPELLINGS, WORDS

Kind = Literal["word", "money", "count", "rate", "sign"]

# Every repetition is bounded or cannot backtrack, so that the time is linear in any text.
_TOKEN = re.compile(
    r"""
      (?P<label>4(?:0[13]|57)\ ?\(?[kb]\b\)? | \d{2}\+(?!\ ?[$\d]) | \d{1,2}(?:st|nd|rd|th)\b
        | (?:approx|vs|est|std|incl|e\.g|i\.e)\. | w-2 | fy(?=\d)
        | 20[1-3]\d(?![\d%]|[.,]\d|\ ?[-+*/=\u00d7\u2212]\ ?[$\d]))
    | (?P<minus>(?<![\w)%\]])[-\u2212]\$? | \$[-\u2212])? (?P<dollar>\$\ ?)?
      (?P<whole>\d{1,3}(?:,\d{3}){1,4}(?!\d) | \d++) (?:\.(?P<part>\d++))?
      (?P<scale>k\b | \ ?% | \ (?:percent|million|thousand)\b)?
    | (?P<word>(?:non-)?[a-z][a-z0-9]*+) (?:['\u2019][st]\b)? (?:[-_\u2011](?=[a-z]))?
    | (?P<markup>\*\* | __ | ` | (?<=\n)[-*\u2022]\ | (?<=:)\s*\n(?=[$\d=]) | /(?=[a-z]))
    | (?P<sign>-> | \.\.\. | \n | \S)
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SCALES = {"k": 1_000, "thousand": 1_000, "million": 1_000_000}
# Of a longer explanation the end is read, since the working is followed back from there.
_MOST_CHARACTERS = 20_000
_MOST_DIGITS = 12
_LEAST_BARE_AMOUNT = 100


@attrs.frozen(eq=False)
class Token:
    """`at` is its place among the tokens. `rounding` is half of a number's last written place."""

    kind: Kind
    text: str
    at: int
    start: int
    end: int
    sentence: int
    value: float = 0.0
    rounding: float = 0.0

    @property
    def is_number(self) -> bool:
        return self.kind in ("money", "count", "rate")

    @property
    def is_round(self) -> bool:
        """Round amounts meet by chance, so that an equal one may be another thing."""
        return self.value % 50 == 0


_END = Token("sign", ".", -1, 0, 0, -1)


class Text:
    """`state` is a postal code, which is told from words such as "in" and "or" by its capitals."""

    def __init__(self, explanation: str, state: str = "") -> None:
        self.source = explanation[-_MOST_CHARACTERS:]
        self.tokens: list[Token] = []
        sentence = 0
        for found in _TOKEN.finditer(self.source):
            for kind, text, value, rounding in _read(found, state):
                at = len(self.tokens)
                self.tokens.append(Token(kind, text, at, *found.span(), sentence, value, rounding))
                sentence += text == "."
        self.amounts = [token for token in self.tokens if token.kind == "money"]

    def __getitem__(self, at: int) -> Token:
        return self.tokens[at] if 0 <= at < len(self.tokens) else _END

    def words(self, first: int, stop: int) -> tuple[str, ...]:
        return tuple(token.text for token in self.tokens[max(first, 0) : max(stop, 0)])

    def quote(self, *places: int) -> str:
        """The text from the first of these places to the last."""
        return self.source[self[min(places)].start : self[max(places)].end]

    def clause(self, at: int, ends: frozenset[str] = frozenset(".;")) -> range:
        """The places round this one, up to the nearest of `ends` on each side."""
        first = last = at
        while self[first - 1].text not in ends:
            first -= 1
        while self[last + 1].text not in ends:
            last += 1
        return range(first, last + 1)

    def opening_bracket(self, at: int) -> int:
        """The place of the bracket that is closed here, or else this place."""
        if self[at].text != ")":
            return at
        depth = 0
        for place in reversed(range(self.clause(at, frozenset(".")).start, at + 1)):
            depth += {")": 1, "(": -1}.get(self[place].text, 0)
            if depth <= 0:
                return place
        return at

    def is_bracketed(self, at: int, since: int) -> bool:
        before = self.words(since, at)
        return before.count("(") > before.count(")")

    def leeway(self, number: Token) -> float:
        """How far it may be from the amount meant: "about $109,000" is in thousands."""
        if number.value and self[number.at - 1].text in WORDS["hedges"]:
            places = (unit for unit in (1000, 100, 10) if number.value % unit == 0)
            return max(min(next(places, 0) / 2, abs(number.value) / 100), number.rounding)
        return number.rounding


@functools.cache
def words_of(name: str) -> tuple[str, ...]:
    """A label or a variable's name, spelled as the words of an explanation are."""
    plain = name.lower().replace("non_", "non-").replace("non ", "non-")
    return tuple(token.text for token in Text(plain).tokens if token.kind != "sign")


def _read(found: re.Match[str], state: str) -> Iterator[tuple[Kind, str, float, float]]:
    if found["whole"]:
        yield _number(found)
    elif word := found["word"] or found["label"]:
        word = "state" if word == state else word.lower().replace("-", "").rstrip(".")
        if found[0].lower().endswith(("n't", "n\u2019t")):
            word = "not"
        yield from (("word", part, 0, 0) for part in SPELLINGS.get(word, word).split())
    elif (sign := found["sign"]) and (sign == "\n" or not sign.isspace()):
        yield "sign", SPELLINGS.get(sign, sign), 0, 0


def _number(found: re.Match[str]) -> tuple[Kind, str, float, float]:
    whole, part, scale = found["whole"], found["part"] or "", (found["scale"] or "").strip().lower()
    if len(whole.replace(",", "")) > _MOST_DIGITS or len(part) > _MOST_DIGITS:
        return "sign", "#", 0, 0
    times = _SCALES.get(scale, 1)
    value = float(f"{whole.replace(',', '')}.{part}0") * times
    kind: Kind = "count"
    if scale in ("%", "percent"):
        kind, value = "rate", round(value / 100, 10)
    elif "$" in found[0] or "," in whole or value >= _LEAST_BARE_AMOUNT or value == 0:
        kind = "money"
    elif value < 1:
        kind = "rate"
    elif len(part) == len("00"):
        kind = "money"
    return kind, found[0], -value if found["minus"] else value, times * 10.0 ** -len(part) / 2
