"""An explanation as words, numbers and signs, each with its place in the text."""

import functools
import re
from collections.abc import Sequence
from typing import Literal

import attrs

from diagnose._explanations.data import SPELLINGS

Kind = Literal["word", "money", "count", "rate", "sign"]
# A token's start, end and sentence.
_Place = tuple[int, int, int]

# Every repetition is bounded or cannot backtrack, so that the time is linear in any text.
_TOKEN = re.compile(
    r"""
      (?P<label>4(?:0[13]|57)\ ?\(?[kb]\b\)? | \d{2}\+(?!\ ?[$\d]) | \d{1,2}(?:st|nd|rd|th)\b
        | (?:approx|vs|est|std|incl|e\.g|i\.e)\. | w-2 | [ft]y(?=\d)
        | 20[1-3]\d(?![\d%]|[.,]\d|\ ?[-+*/=\u00d7\u2212]\ ?[$\d]))
    | (?P<minus>(?<![\w)%\]])[-\u2212]\$? | \$[-\u2212])? (?P<dollar>\$\ ?)?
      (?P<whole>\d{1,3}(?:,\d{3}){1,4}(?!\d) | \d++ | (?=\.\d)(?<![\w)%.]))
      (?:\.(?P<part>\d++))?
      (?P<scale>k\b | \ ?% | \ (?:percent|million|thousand)\b)?
    | (?P<word>(?:x|usd)(?=\d) | (?:non-)?[a-z][a-z0-9]*+)
      (?:['\u2019][st]\b)? (?:[-_\u2011](?=[a-z]))?
    | (?P<markup>\*\* | __ | ` | (?<=\n)[-*\u2022]\ | (?<=:)\s*\n(?=[$\d=]) | /(?=[a-z]))
    | (?P<sign>-> | \.\.\. | \n | \S)
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_HEDGED = re.compile(r"(?i)(\b(about|around|roughly|near(ly)?|approx\w*\.?)|[~≈])\s?$")
_SCALES = {"k": 1_000, "thousand": 1_000, "million": 1_000_000}
# "About 66,000" is not every amount from 65,500 to 66,500: a model's errors are as large as that.
_WIDEST_SHARE = 0.005
_LONGEST_HEDGE = 16
_MOST_DIGITS = 12
_LEAST_BARE_AMOUNT = 100


# Not frozen, since that takes three times as long to make.
@attrs.define(eq=False)
class Token:
    """A word, a number or a sign. `at` is its place among the tokens.

    A number's `rounding` is half of its last written place. It may be `leeway` from the amount
    meant, which is more where it is hedged: "about $109,000".
    """

    kind: Kind
    text: str
    at: int
    start: int
    end: int
    sentence: int
    value: float = 0.0
    rounding: float = 0.0
    leeway: float = 0.0

    @property
    def is_number(self) -> bool:
        return self.kind in ("money", "count", "rate")

    @property
    def is_round(self) -> bool:
        """Round amounts meet by chance, so that an equal one may be another thing."""
        return self.value % 50 == 0


_END = Token("sign", ".", -1, 0, 0, -1)


class Text:
    """An explanation's tokens. The postal code `state` is told from "in" and "or" by its case."""

    def __init__(self, explanation: str, state: str = "") -> None:
        self.source = explanation
        self.tokens: list[Token] = []
        sentence = 0
        for found in _TOKEN.finditer(self.source):
            for token in _tokens(found, state, len(self.tokens), (*found.span(), sentence)):
                self.tokens.append(token)
                if token.text == ".":
                    sentence += 1
        self._words = tuple(token.text for token in self.tokens)
        self.amounts = [token for token in self.tokens if token.kind == "money"]

    def __getitem__(self, at: int) -> Token:
        return self.tokens[at] if 0 <= at < len(self.tokens) else _END

    def words(self, first: int, stop: int) -> tuple[str, ...]:
        return self._words[max(first, 0) : max(stop, 0)]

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


@functools.cache
def words_of(name: str) -> tuple[str, ...]:
    """A label or a variable's name, spelled as the words of an explanation are."""
    plain = name.lower().replace("non_", "non-").replace("non ", "non-")
    return tuple(token.text for token in Text(plain).tokens if token.kind != "sign")


@functools.lru_cache(maxsize=4096)
def numbers_in(text: str) -> Sequence[Token]:
    """Each written number, without its sign or its place."""
    likely = (each for each in _TOKEN.finditer(text) if each.lastgroup not in ("word", "sign"))
    tokens = (token for found in likely for token in _tokens(found, "", 0, (0, 0, 0)))
    return [attrs.evolve(t, value=-t.value) if t.value < 0 else t for t in tokens if t.rounding]


def grain(amount: float) -> float:
    """The last place to which the amount is written: 0.01 for 12.34, and 100 for 3,400."""
    cents = round(abs(amount) * 100)
    return next((10**place / 100 for place in range(5, 0, -1) if cents % 10**place == 0), 0.01)


def rounding_of(amount: float) -> float:
    """How far an amount may lie from the one that it is a round figure for."""
    return min(grain(amount) / 2, abs(amount) * _WIDEST_SHARE)


def _tokens(found: re.Match[str], state: str, at: int, place: _Place) -> list[Token]:
    """A short form may be several words. A year, or an age such as 65+, is a word with a value."""
    if found["whole"] is not None:
        return [_number(found, at, place)]
    if word := found["word"] or found["label"]:
        word = "state" if word == state else word.lower().replace("-", "").rstrip(".")
        if found[0].lower().endswith(("n't", "n\u2019t")):
            word = "not"
        if (digits := word.removesuffix("+")).isdigit():
            return [Token("word", word, at, *place, float(digits), 0.5, 0.5)]
        parts = enumerate(SPELLINGS.get(word, word).split(), at)
        return [Token("word", part, own, *place) for own, part in parts]
    if (sign := found["sign"]) and (sign == "\n" or not sign.isspace()):
        return [Token("sign", SPELLINGS.get(sign, sign), at, *place)]
    return []


def _number(found: re.Match[str], at: int, place: _Place) -> Token:
    whole, part, scale = found["whole"], found["part"] or "", (found["scale"] or "").strip().lower()
    if len(whole.replace(",", "")) > _MOST_DIGITS or len(part) > _MOST_DIGITS:
        return Token("sign", "#", at, *place)
    times = _SCALES.get(scale, 1)
    value = float(f"{whole.replace(',', '')}.{part}0") * times
    leeway = last_place = 10.0 ** -len(part) / 2
    kind: Kind = "count"
    if scale in ("%", "percent"):
        kind, value, leeway = "rate", round(value / 100, 10), leeway / 100
    elif "$" in found[0] or "," in whole or value >= _LEAST_BARE_AMOUNT or value == 0:
        kind = "money"
    elif value < 1:
        kind = "rate"
    elif len(part) == len("00"):
        kind = "money"
    before = found.string[max(found.start() - _LONGEST_HEDGE, 0) : found.start()]
    if value > 1 and (times > 1 or _HEDGED.search(before)):
        leeway = max(leeway, rounding_of(value))
    signed = -value if found["minus"] else value
    return Token(kind, found[0], at, *place, signed, last_place * times, leeway)
