"""Where a working ends, which need not be at the answer that was submitted."""

from collections.abc import Sequence

from diagnose._explanations.data import WORDS
from diagnose._explanations.reader.naming import Naming
from diagnose._explanations.tokens import Token

# A result is within this factor of the answer or of the reference.
_LIKE = 3.0
# An amount under this share of the answer is no further step towards it.
_LEAST_STEP = 0.05


def ending(naming: Naming, answer: float) -> tuple[Token | None, bool]:
    """The figure to follow back, and whether the text shows that the working ends there.

    An answer that a written calculation gives is the result, wherever that stands. Otherwise the
    working ends at the last figure that reads as a result, if nothing new is brought in after it.
    """
    text, last = naming.text, naming.text.amounts[-1:]
    said = [each for each in text.amounts if abs(each.value - answer) <= max(each.rounding, 0.5)]
    # "value = 4023.75" is the explanation's own last word, whatever was submitted.
    if last and text.words(last[0].at - 2, last[0].at) == ("value", "=") and last[0] not in said:
        return last[0], True
    end = _last_result(naming, said, answer)
    link = naming.arithmetic.link(said[-1]) if said else None
    for source in filter(None, (*link.sources, link.false) if link else ()):
        # Some sum of the numbers in reach gives many an answer by chance.
        values = {number.value for number, _ in source.operands}
        if end is None or end.value in values or not (link and link.is_implied):
            return said[-1], True
    return (end, True) if end else (said[-1] if said else None, False)


def _last_result(naming: Naming, said: Sequence[Token], answer: float) -> Token | None:
    text, arithmetic = naming.text, naming.arithmetic
    first = {round(each.value): each for each in reversed(text.amounts)}
    for number in reversed([each for each in text.amounts if each.value and each not in said]):
        if _reads_as_result(number, naming, answer):
            return number if _stands(number, naming, answer) else None
        dollars = round(number.value)
        is_new = first[dollars] is number and dollars not in arithmetic.given
        is_step = is_new or (text[number.at - 1].text == "=" and number.value < answer * _LIKE)
        if is_step and number.value > abs(answer) * _LEAST_STEP:
            return None
    return None


def _reads_as_result(number: Token, naming: Naming, answer: float) -> bool:
    text, arithmetic, (phrase, linked) = naming.text, naming.arithmetic, naming.subject(number)
    is_aside = text.is_bracketed(number.at, text.clause(number.at, frozenset(".")).start)
    if is_aside or number in arithmetic.operands or naming.period(number) == "month":
        return False
    words = set(text.words(phrase.start, phrase.stop))
    figure = naming.stated.get(number)
    if figure and (not figure.loose or words.isdisjoint({"after", "final"})):
        return naming.path.equals_result(figure.step)
    if any(name.steps and not name.loose for name in naming.names_of(number)):
        return False
    # "Total" names a result only by itself: "total medical" is another thing.
    is_named = words & WORDS["results"] or words - WORDS["hedges"] - {"grand"} == {"total"}
    if (linked or "total" in words) and is_named:
        return not words & {"threshold", "limit"}
    # A zero mostly has its reason in words, after the figure that it sets aside.
    stated = arithmetic.stated_before(number)
    is_given = WORDS["giving"].intersection(text.words(number.at - 2, number.at))
    is_bare = stated and (stated.products or not phrase)
    return bool(answer and (is_given or is_bare or naming.period(number) == "year"))


def _stands(number: Token, naming: Naming, answer: float) -> bool:
    """Whether the answer is more than this figure rounded, or this figure at some further rate."""
    text = naming.text
    sizes = (abs(answer), abs(naming.path.value(naming.path.result.variable)))
    is_like = any(size / _LIKE <= abs(number.value) <= size * _LIKE for size in sizes)
    is_last = answer or number.sentence >= text.amounts[-1].sentence - 1
    units = (unit for unit in (1000, 100, 50, 10, 1) if answer % unit == 0)
    rounding = max(min(next(units, 0), abs(answer) / 100), number.leeway, 1)
    rates = {each.value for each in text.tokens[: number.at] if each.kind == "rate"}
    has_no_more = all(e.value in rates for e in text.tokens[number.at :] if e.kind == "rate")
    return bool(is_like and is_last and has_no_more) and abs(number.value - answer) > rounding
