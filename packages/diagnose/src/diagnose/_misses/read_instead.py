"""Where an answer came from, when no call computed the output."""

import difflib
import itertools
from collections.abc import Iterator

import attrs

from diagnose._differences.situations import is_amount
from diagnose._misses.calculations import Calls
from diagnose._protocols import Output
from diagnose._scores.hits import hits

_MONTHS = 12
_MOST_TERMS = 40
_ALIKE_ENOUGH = 0.6


@attrs.frozen
class _Number:
    variable: str
    period: str
    value: float


def matches(calls: Calls, answer: float) -> list[str]:
    """The returned variables, as `variable@period`, with a number within $1 of the answer."""
    held = (number for number in _numbers(calls) if hits(answer, number.value))
    return sorted({f"{number.variable}@{number.period}" for number in held})


def read_instead(calls: Calls, output: Output, answer: float) -> str | None:
    """The simplest reading of the results that gives the answer, if there is one."""
    if output.binary:
        other = (i for call in calls.made for i in call.returned if i.variable in output.variables)
        return next((f"{item.variable} for {item.period}" for item in other), None)

    def likeness(number: _Number) -> float:
        pairs = (difflib.SequenceMatcher(None, number.variable, v) for v in output.variables)
        return max(pair.ratio() for pair in pairs)

    def name(number: _Number) -> str:
        is_for_the_year = number.period == str(calls.household.year)
        return number.variable if is_for_the_year else f"{number.variable} for {number.period}"

    numbers = sorted(dict.fromkeys(_numbers(calls)), key=likeness, reverse=True)
    # Results are full of zeros, so a zero points only to a variable of much the same name.
    zero = hits(answer, 0.0)
    for number in numbers:
        if zero and likeness(number) < _ALIKE_ENOUGH:
            break
        if hits(answer, number.value):
            return name(number)
        if "-" in number.period and hits(answer, number.value * _MONTHS):
            return f"{name(number)} times twelve"
    if zero:
        return None
    terms = [number for number in numbers if number.value]
    return next((" + ".join(map(name, parts)) for parts in _sums(terms, answer)), None)


def _numbers(calls: Calls) -> Iterator[_Number]:
    for call in reversed(calls.made):
        for item in call.returned:
            values = [value for value in item.values.values() if is_amount(value)]
            for value in [sum(values), *values] if values else ():
                yield _Number(item.variable, item.period, value)


def _sums(terms: list[_Number], answer: float) -> Iterator[tuple[_Number, ...]]:
    # Among thousands of sums some come within $1 by chance, so a sum must fit as it was written.
    slack = 0.5 if answer == round(answer) else 0.02
    series = (
        [t for t in terms if t.variable == v] for v in dict.fromkeys(t.variable for t in terms)
    )
    pairs, triples = (itertools.combinations(terms[:_MOST_TERMS], size) for size in (2, 3))
    for parts in itertools.chain(pairs, triples, map(tuple, series)):
        distinct = len({(part.variable, part.period) for part in parts}) == len(parts)
        if distinct and abs(sum(part.value for part in parts) - answer) <= slack:
            yield parts
