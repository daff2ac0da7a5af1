"""What an explanation shows of a slip.

Almost any slip gives a zero, and half of them a yes or a no, so there the calculation alone proves
nothing. The model must also have said it: the slip's own amount, or its step with the verdict.
"""

import re
from collections.abc import Collection
from functools import cached_property

from diagnose._hypotheses.slips import Slip, words_of

_LONGEST_TEXT = 20_000
_LONGEST_QUOTE = 200
_NEGATION_REACHES = 40
_MOST_NUMBERS = 80
_CLAUSE_END = re.compile(r"[.;:](?=\s)|\n|,? (?:but|while|although|whereas|and so) ")
_AMOUNT = re.compile(
    r"\$ ?([0-9]{1,3}(?:,[0-9]{3}){1,3}|[0-9]{1,9})(\.[0-9]{1,2})?(?![0-9,]*[0-9k])"
)
_PERCENTAGE = re.compile(r"(?<![0-9.,])([0-9]{1,3})(\.[0-9]{1,4})? ?%")
_NEGATION = re.compile(r"\b(?:no|not|none|neither|nor|never|without|cannot)\b|n't")
_FAILS = re.compile(r"\b(?:exceed|fail|ineligible|disqualif|too high|above the|over the)")
_PASSES = re.compile(r"\b(?:(?:below|under|within) (?:the|\$|[0-9])|(?:meet|pass|qualif|eligible))")
_DOES_NOT_PASS = re.compile(r"(?:\bnot|n't) (?:meet|pass|qualify|eligible)")
# Words that are in the name of many steps, or are what a prompt calls people, point to no step.
_COMMON = frozenset(
    {"adjusted", "amount", "before", "credit", "credits", "deduction", "deductions", "eligible"}
    | {"eligibility", "employee", "for", "has", "household", "income", "max", "maximum", "meets"}
    | {"non", "normal", "person", "refundable", "spm", "tax", "taxable", "test", "total", "unit"}
    | {"adult", "child", "dependent", "head", "older", "spouse", "young"}
)
# The engine's short name for a category's financial criteria.
_SPELLED_OUT = {"fc": "income"}


class Text:
    """An explanation, read in bounded time."""

    def __init__(self, explanation: str) -> None:
        clauses = _CLAUSE_END.split(explanation[:_LONGEST_TEXT])
        self._clauses = [" ".join(clause.split()) for clause in clauses if clause.strip()]

    @cached_property
    def amounts(self) -> dict[float, str]:
        """Each sum of money, with the words that lead up to its first mention."""
        return self._numbers(_AMOUNT)

    @cached_property
    def shares(self) -> dict[float, str]:
        """Likewise each percentage, as a share of one."""
        return {round(n / 100, 8): quote for n, quote in self._numbers(_PERCENTAGE).items()}

    def showing(self, slip: Slip, result: str, known: Collection[float]) -> str:
        """The words that support the slip, or none. `known` amounts are no sign of any slip."""
        if slip.shown_by == "amount" and isinstance(slip.claimed, int | float):
            for value, quote in self.amounts.items():
                is_it = any(abs(value * times - slip.claimed) <= times / 2 for times in (1, 12))
                if is_it and not any(abs(value - each) <= 1 for each in known):
                    return quote
            return ""
        if slip.shown_by in (None, "amount"):
            return ""
        said = next((clause for clause in self._clauses if _says(clause, slip, result)), "")
        return said if len(said) <= _LONGEST_QUOTE else said[:_LONGEST_QUOTE] + "…"

    def _numbers(self, pattern: re.Pattern[str]) -> dict[float, str]:
        found: dict[float, str] = {}
        for clause in self._clauses:
            for match in pattern.finditer(clause):
                value, end = float(match[1].replace(",", "") + (match[2] or "")), match.end()
                if value and len(found) < _MOST_NUMBERS:
                    found.setdefault(value, clause[max(0, end - _LONGEST_QUOTE) : end])
        return found


def _says(clause: str, slip: Slip, result: str) -> bool:
    text = clause.lower().replace("-", " ")
    negated, fails = _NEGATION.search(text), _FAILS.search(text)
    if slip.shown_by == "name":
        return str(slip.claimed) in text and "fil" in text and not negated
    general = _COMMON | set(words_of(result))
    named = (
        _SPELLED_OUT.get(word, word)
        for word in words_of(slip.named_as or slip.variable)
        if word not in general
    )
    # An amount goes by its last word: the "increased excise" credit is called the excise credit.
    own = [word.rstrip("s") for word in named if word[2:]][0 if slip.claimed else -1 :]
    places = [re.search(rf"\b{re.escape(word)}s?\b", text) for word in own]
    if not own or not all(places):
        return False
    passes = _PASSES.search(text)
    if slip.shown_by == "in":
        return bool(passes and not negated and not fails)
    if slip.claimed == "no":
        # "Does not exceed" passes a test, and "no asset test" waives it.
        return bool(fails and not negated) or bool(_DOES_NOT_PASS.search(text))
    before = (text[: place.start()][-_NEGATION_REACHES:] for place in places if place)
    return slip.shown_by == "out" and any(map(_NEGATION.search, before))
