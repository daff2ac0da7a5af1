"""What an explanation shows of a slip.

Almost any slip gives a zero, and half of them a yes or a no, so there the calculation alone proves
nothing. The model must also have said it: the slip's own amount, or its step with the verdict.
"""

import re
from collections.abc import Collection
from functools import cached_property

from diagnose._hypotheses.slips import Slip, words_of

_LONGEST_TEXT = 20_000
_LONGEST_QUOTE = 160
_MOST_NUMBERS = 80
_CLAUSE_END = re.compile(r"[.;:](?=\s)|\n|,? (?:but|while|although|whereas|and so) ")
_AMOUNT = re.compile(
    r"\$ ?([0-9]{1,3}(?:,[0-9]{3}){1,3}|[0-9]{1,9})(\.[0-9]{1,2})?(?![0-9,]*[0-9k])"
)
_PERCENTAGE = re.compile(r"(?<![0-9.,])([0-9]{1,3})(\.[0-9]{1,4})? ?%")
_WORD = re.compile(r"[a-z]+")
_NEGATION = re.compile(r"\b(?:no|not|none|neither|nor|never|without|cannot)\b|n't")
_FAILS = re.compile(r"\b(?:exceed|fail|ineligible|disqualif|too high|above the|over the)")
_PASSES = re.compile(r"\b(?:below|under|within|meets?|pass(?:es)?|qualif(?:y|ies)|eligible)\b")
# Words that are in the name of many steps, and so point to none.
_COMMON = frozenset(
    {"amount", "before", "credit", "credits", "deduction", "deductions", "eligible", "eligibility"}
    | {"for", "has", "household", "income", "meets", "non", "person", "refundable", "spm"}
    | {"tax", "taxable", "test", "total", "unit", "max", "maximum", "normal", "adjusted"}
)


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
        return next((c[:_LONGEST_QUOTE] for c in self._clauses if _says(c, slip, result)), "")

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
    negated, fails = bool(_NEGATION.search(text)), bool(_FAILS.search(text))
    if slip.shown_by == "name":
        return str(slip.claimed) in text and "fil" in text and not negated
    general = _COMMON | set(words_of(result))
    own = [word.rstrip("s") for word in words_of(slip.variable) if word not in general and word[2:]]
    said = {word.rstrip("s") for word in _WORD.findall(text)}
    if not own or own[-1] not in said or len(said.intersection(own)) * 2 < len(own):
        return False
    if slip.shown_by == "in":
        return bool(_PASSES.search(text)) and not negated and not fails
    if slip.shown_by != "out":
        return False
    if slip.claimed == "no":
        # "Does not exceed" passes a test, and "no asset test" waives it.
        return (fails and not negated) or (negated and not fails and bool(_PASSES.search(text)))
    return negated
