"""What an explanation really says: whether a quote is there, its numbers, and what it is about."""

import ast
import functools
import math
import operator
import re
from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from diagnose._explanations.readings import LARGEST, ReadingError, shown
from diagnose._explanations.states import STATES

_NUMBER = re.compile(
    r"(?P<hedge>(?:\babout|\baround|\broughly|\bnear(?:ly)?|\bapprox\w*\.?|[~≈]) ?[-\u2212]?\$? ?)?"
    r"(?P<whole>\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,15}|(?=\.\d)(?<![\w)%]))(?P<places>\.\d{1,9})?"
    r"(?P<unit> ?%| percent|k\b)?",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?] (?=[A-Z])")
_WORD = re.compile(r"[\d.]+%|0\.\d+|[a-z0-9]+")
_STATE = re.compile(rf"\b(?:{'|'.join(sorted(STATES.values(), reverse=True))})\b")
# These are in the names of so many steps that they point to none.
_COMMON = frozenset(
    "amount and before credit credits deduction deductions eligible employee for from has income "  # noqa: SIM905
    "indiv is joint meets non of on or per person snap spm ssi state tanf tax test the to total "
    "unit".split()
)
_ALSO_WORDS = frozenset({"HI", "ID", "IN", "OK", "OR", "VA"})
_STEM = 5
_REACH = 240
# "About 66,000" is not every amount from 65,500 to 66,500: a model's errors are as large as that.
_WIDEST_SHARE = 0.005
_LONGEST_EXPRESSION = 400
_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


@attrs.frozen
class Number:
    """A written number, without its sign. It stands for any within `rounding` of it."""

    value: float
    rounding: float


@attrs.frozen
class Quote:
    """`text` is as the explanation has it, with single spaces. `before` is the text just before."""

    text: str
    sentence: str
    before: str = ""
    after: str = ""

    def number(self, value: float) -> Number | None:
        return _among(numbers_in(self.text), value)

    def is_about(self, *names: str, words: str = "") -> bool:
        """Whether its sentence has one of the `words`, or a telling word of one of the names."""
        own = {word for name in names for word in _WORD.findall(name.lower())}
        telling = {*(own - _COMMON or own), *words.split()}
        return not _stems(telling).isdisjoint(_stems_in(self.sentence))


class Text:
    def __init__(self, explanation: str) -> None:
        self.text = " ".join(explanation.split())

    def quote(self, words: str) -> Quote:
        """The last place with these words, whatever their case. Raises `ReadingError`."""
        wanted = " ".join(words.split())
        start = self.text.rfind(wanted)
        if start < 0 and len(lower := self.text.lower()) == len(self.text):
            start = lower.rfind(wanted.lower())
        if start < 0 or not wanted:
            raise ReadingError(f"the quote {shown(words)} is not in the explanation")
        end = start + len(wanted)
        before, after = self.text[max(start - _REACH, 0) : start], self.text[end:]
        if re.search(r"\d[,.]?$", before) and wanted[0].isdigit():
            raise ReadingError(f"the quote {shown(words)} begins within a number")
        if re.match(r"[,.]?\d", after) and wanted[-1].isdigit():
            raise ReadingError(f"the quote {shown(words)} ends within a number")
        text = self.text[start:end]
        opening = _SENTENCE_END.split(before + text[:1])[-1][:-1]
        closing = _SENTENCE_END.split(text[-1:] + after[:_REACH])[0][1:]
        return Quote(text, opening + text + closing, before, after)

    @functools.cached_property
    def numbers(self) -> Sequence[Number]:
        return numbers_in(self.text)

    def has(self, value: float) -> bool:
        return _among(self.numbers, value) is not None

    def has_amount(self, amount: float) -> bool:
        """Whether this amount is written to the dollar, for the year or for a month."""
        return any(
            abs(abs(amount) / months - number.value) <= 0.51
            for number in self.numbers
            for months in (1, 12)
        )

    @functools.cached_property
    def states(self) -> set[str]:
        """The codes of those that it names."""
        words = {*_STATE.findall(self.text), *re.findall(r"\b[A-Z]{2}\b", self.text)}
        return {code for code, name in STATES.items() if not words.isdisjoint((code, name))}

    def names_only_other_states(self, code: str) -> bool:
        return code in STATES and code not in self.states and bool(self.states - _ALSO_WORDS)


@functools.lru_cache(maxsize=256)
def numbers_in(text: str) -> Sequence[Number]:
    return [_number(found) for found in _NUMBER.finditer(text)]


def grain(amount: float) -> float:
    """The last place to which the amount is written: 0.01 for 12.34, and 100 for 3,400."""
    cents = round(abs(amount) * 100)
    return next((10**place / 100 for place in range(5, 0, -1) if cents % 10**place == 0), 0.01)


def rounding_of(amount: float) -> float:
    """How far an amount may lie from the one that it is a round figure for."""
    return min(grain(amount) / 2, abs(amount) * _WIDEST_SHARE)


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


def _number(found: re.Match[str]) -> Number:
    places, unit = found["places"] or "", (found["unit"] or "").strip().lower()
    scale = {"": 1, "k": 1000}.get(unit, 0.01)
    value = float(f"0{found['whole']}{places}".replace(",", "")) * scale
    rounding = 0.5 * 10 ** -len(places[1:]) * min(scale, 1)
    loose = found["hedge"] or unit == "k"
    return Number(value, max(rounding, rounding_of(value)) if loose and value > 1 else rounding)


def _among(numbers: Iterable[Number], value: float) -> Number | None:
    return next((n for n in numbers if math.isclose(n.value, abs(value), abs_tol=1e-9)), None)


def _stems(words: Iterable[str]) -> set[str]:
    # "Max" is written for "maximum", and "min" for "minimum".
    return {word[:3] if word[:3] in ("max", "min") else word.rstrip("s")[:_STEM] for word in words}


def _stems_in(text: str) -> set[str]:
    return _stems(_WORD.findall(text.lower()))
