"""What an explanation really says: whether a quote is there, its numbers, and what it is about."""

import ast
import math
import operator
import re
from collections.abc import Iterable
from typing import Any

import attrs

from diagnose._explanations.data import STATES
from diagnose._explanations.path import MONTHS
from diagnose._explanations.readings import LARGEST, ReadingError, shown
from diagnose._explanations.tokens import Token, numbers_in

_SENTENCE_END = re.compile(r"[.!?] (?=[A-Z])")
_WORD = re.compile(r"[\d.]+%|0\.\d+|[a-z0-9]+")
_STATE = re.compile(rf"\b(?:{'|'.join(sorted(STATES.values(), reverse=True))})\b")
# These are in the names of so many steps that they point to none.
_COMMON = frozenset(
    "amount and before credit credits deduction deductions eligible employee for from has income "  # noqa: SIM905
    "indiv is joint meets non of on or per person snap spm ssi state tanf tax test the to total "
    "unit".split()
)
_STEM = 5
_REACH = 240
_LONGEST_EXPRESSION = 400
_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


@attrs.frozen
class Quote:
    """A passage of an explanation, with single spaces, and the text around it."""

    text: str
    sentence: str
    before: str = ""
    after: str = ""

    def number(self, value: float) -> Token | None:
        return has_number(self.text, value)

    def is_about(self, *names: str, words: str = "") -> bool:
        """Whether its sentence has one of the `words`, or a telling word of one of the names."""
        own = {word for name in names for word in _WORD.findall(name.lower())}
        telling = {*(own - _COMMON or own), *words.split()}
        return not _stems(telling).isdisjoint(_stems(_WORD.findall(self.sentence.lower())))


def find_quote(explanation: str, words: str) -> Quote:
    """The last place with these words, whatever their case. Raises `ReadingError`."""
    whole, wanted = " ".join(explanation.split()), " ".join(words.split())
    start = whole.rfind(wanted)
    if start < 0 and len(lower := whole.lower()) == len(whole):
        start = lower.rfind(wanted.lower())
    if start < 0 or not wanted:
        raise ReadingError(f"the quote {shown(words)} is not in the explanation")
    end = start + len(wanted)
    before, text, after = whole[max(start - _REACH, 0) : start], whole[start:end], whole[end:]
    if re.search(r"\d[,.]?$", before) and wanted[0].isdigit():
        raise ReadingError(f"the quote {shown(words)} begins within a number")
    if re.match(r"[,.]?\d", after) and wanted[-1].isdigit():
        raise ReadingError(f"the quote {shown(words)} ends within a number")
    opening = _SENTENCE_END.split(before + text[:1])[-1][:-1]
    closing = _SENTENCE_END.split(text[-1:] + after[:_REACH])[0][1:]
    return Quote(text, opening + text + closing, before, after)


def has_number(text: str, value: float) -> Token | None:
    same = (n for n in numbers_in(text) if math.isclose(n.value, abs(value), abs_tol=1e-9))
    return next(same, None)


def has_amount(text: str, amount: float) -> bool:
    """Whether this amount is written to the dollar, for the year or for a month."""
    amounts = abs(amount), abs(amount) / MONTHS
    return any(abs(each - number.value) <= 0.51 for number in numbers_in(text) for each in amounts)


def states_in(text: str) -> set[str]:
    """The codes of the states that it names."""
    words = {*_STATE.findall(" ".join(text.split())), *re.findall(r"\b[A-Z]{2}\b", text)}
    return {code for code, name in STATES.items() if not words.isdisjoint((code, name))}


def calculate(expression: str) -> tuple[float, list[float]]:
    """The value of plain arithmetic, and its operands. Raises `ReadingError`."""
    operands: list[float] = []

    def value_of(node: ast.expr) -> float:
        match node:
            case ast.Constant(value=int() | float() as number):
                operands.append(float(number))
                return float(number)
            case ast.UnaryOp(op=ast.USub()):
                return -value_of(node.operand)
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return float(_OPERATORS[type(node.op)](value_of(node.left), value_of(node.right)))
        raise ValueError

    try:
        if len(expression) > _LONGEST_EXPRESSION:
            raise ValueError
        value = value_of(ast.parse(expression.strip(), mode="eval").body)
        if not abs(value) < LARGEST:
            raise ValueError
    except (SyntaxError, ValueError, ArithmeticError, MemoryError):
        problem = "is not a calculation of plain numbers with + - * / and brackets"
        raise ReadingError(f"{shown(expression)} {problem}") from None
    return value, operands


def _stems(words: Iterable[str]) -> set[str]:
    # "Max" is written for "maximum", and "min" for "minimum".
    return {word[:3] if word[:3] in ("max", "min") else word.rstrip("s")[:_STEM] for word in words}
