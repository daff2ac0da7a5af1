"""The calculations that an explanation writes out.

Models write "$785 max - 30% of $931" as readily as "785 - 0.3 * 931", so words between operands are
passed over. No equals sign is needed either: a calculation is tied to a figure by giving its value.
A stretch that is misread then gives a value that nothing has, and does no harm.
"""

import math
from collections.abc import Iterator, Sequence

import attrs

from diagnose._explanations.data import OPERATORS, WORDS
from diagnose._explanations.tokens import Text, Token

_BREAKS = frozenset(".;,<>") | WORDS["openers"] | WORDS["links"] - {"of", "at", "to", "add", "adds"}
_DEEPEST = 6
_MOST_TERMS = 24


@attrs.frozen(eq=False)
class Sum:
    """A calculation, or one number. `first` and `last` are places in the text.

    `operands` holds each written number, with -1 where it is taken off. `products` holds each rate
    with what it multiplies. A `plain` one has signs for operators, and can be read in one way only.
    """

    value: float
    expression: str
    operands: tuple[tuple[Token, int], ...]
    first: int
    last: int
    products: tuple[tuple[Token, "Sum"], ...] = ()
    plain: bool = True

    @classmethod
    def of(cls, number: Token) -> "Sum":
        written = f"{number.value:.10f}".rstrip("0").rstrip(".")
        expression = f"({written})" if number.value < 0 else written
        return cls(number.value, expression, ((number, 1),), number.at, number.at)

    @property
    def rate(self) -> Token | None:
        (number, _), *others = self.operands
        return number if number.kind == "rate" and not others else None

    def then(self, operator: str, other: "Sum", *, plain: bool = True) -> "Sum":
        sign = -1 if operator == "-" else 1
        value = self.value + sign * other.value
        products = self.products + other.products
        if operator == "*":
            value = self.value * other.value
            pairs = ((self.rate, other), (other.rate, self))
            products += tuple((rate, base) for rate, base in pairs if rate and not base.rate)
        elif operator == "/":
            value = self.value / other.value if other.value else math.nan
        return Sum(
            value,
            f"{self.expression} {operator} {other.expression}",
            self.operands + tuple((number, sign * its) for number, its in other.operands),
            min(self.first, other.first),
            max(self.last, other.last),
            products,
            plain and self.plain and other.plain,
        )


class Sums:
    """The calculations of a text. `whole` holds each as far as it runs, and `found` its terms and
    tails too: in "10% on $100 = $10 + 12% on $50 = $6", only the tail gives the $6."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self.whole: list[Sum] = []
        self.found: list[Sum] = []
        self._read(0, depth=0)

    def _read(self, at: int, depth: int) -> tuple[Sum | None, int]:
        """Read to the closing bracket. Give what the brackets come to, and that place."""
        text, last = self.text, None
        run: list[tuple[str, Sum]] = []
        operator = ""
        while at < len(text.tokens) and not (depth and text[at].text in ")."):
            token, operand = text[at], None
            if token.text == "(" and depth < _DEEPEST:
                operand, end = self._read(at + 1, depth + 1)
                if operand:
                    expression = f"({operand.expression})"
                    operand = attrs.evolve(operand, expression=expression, first=at, last=end)
                at = end - 1 if text[end].text == "." else end
                # Brackets after an amount only say more about it.
                if run and not operator and operand:
                    sign, glossed = run.pop()
                    plain = glossed.plain and abs(glossed.value - operand.value) <= 1
                    run, operand = [*run, (sign, attrs.evolve(glossed, plain=plain))], None
            elif self._is_operand(token):
                operand = self._amount(token)
                at = operand.last
            elif token.text in _BREAKS:
                last, run, operator = self._close(run) or last, [], ""
            elif run and not operator:
                operator = self._operator(token, run[-1][1])
            if operand:
                if run and not operator and operand.value >= 0:
                    last, run = self._close(run), []
                run.append((operator or "+", operand))
                operator = ""
            at += 1
        return self._close(run) or last, at

    def _is_operand(self, token: Token) -> bool:
        beside = (self.text[token.at + side].text in OPERATORS for side in (-1, 1))
        return token.is_number and (token.kind != "count" or any(beside))

    def _amount(self, low: Token) -> Sum:
        """A range, such as "$23,850-$96,950", stands for its width."""
        dash, high = self.text[low.at + 1], self.text[low.at + 2]
        is_tight = (low.end, dash.end) == (dash.start, high.start)
        if dash.text == "-" and is_tight and high.kind == low.kind and high.value > low.value:
            width = Sum.of(high).then("-", Sum.of(low), plain=False)
            return attrs.evolve(width, expression=f"({width.expression})")
        return Sum.of(low)

    def _operator(self, token: Token, before: Sum) -> str:
        if before.rate and token.text in WORDS["rate_of"]:
            return "*"
        if token.text == "at" and self.text[token.at + 1].kind == "rate":
            return "*"
        return OPERATORS.get(token.text, "")

    def _close(self, run: Sequence[tuple[str, Sum]]) -> Sum | None:
        terms = list(self._terms(run))[-_MOST_TERMS:]
        tails = []
        for start, (_, tail) in enumerate(terms):
            for operator, term in terms[start + 1 :]:
                plain = not (term.rate or tail.rate)
                tail = tail.then(operator, term, plain=plain)
            tails.append(tail)
        parts = (*tails, *(term for _, term in terms[:-1]))
        self.found += [part for part in parts if len(part.operands) > 1]
        self.whole += [tail for tail in tails[:1] if len(tail.operands) > 1]
        return tails[0] if tails else None

    def _terms(self, run: Sequence[tuple[str, Sum]]) -> Iterator[tuple[str, Sum]]:
        sign, term = "+", None
        for operator, operand in run[-2 * _MOST_TERMS :]:
            if term and operator in "*/":
                # "30% of net ($377)" gives the product, and not its base.
                worded = self.text[operand.first - 1].kind == "word"
                term = term.then(operator, operand, plain=not worded)
                continue
            if term:
                yield sign, term
            sign, term = operator, operand
        if term:
            yield sign, term
