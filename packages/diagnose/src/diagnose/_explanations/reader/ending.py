"""Where a working ends, which need not be at the answer that was submitted."""

from diagnose._explanations.reader.chain import Link
from diagnose._explanations.reader.naming import Naming
from diagnose._explanations.reader.tokens import Token
from diagnose._explanations.reader.words import WORDS

# A result is of the size of the answer or of the reference.
_LIKE = 3.0


def ending(naming: Naming, answer: float) -> tuple[Token | None, bool]:
    """The figure to follow back, and whether the text shows that the working ends there.

    An answer that some calculation gives is the result, wherever that stands. Otherwise the working
    ends at its last figure, if that reads as a result and nothing new is brought in after it.
    """
    text, working = naming.text, naming.working
    last = text.amounts[-1] if text.amounts else None
    # "value = 4023.75" is the explanation's own last word, whatever was submitted.
    is_declared = last and text.words(last.at - 2, last.at) == ("value", "=")
    if last and is_declared and abs(last.value - answer) > max(last.rounding, 1):
        return last, True
    said = [each for each in text.amounts if abs(each.value - answer) <= max(each.rounding, 0.5)]
    if said and _is_worked(working.link(said[-1])):
        return said[-1], True
    end = _last_result(naming, said, answer)
    return (end, True) if end else (said[-1] if said else None, False)


def _is_worked(link: Link) -> bool:
    return bool(link.sources or link.false)


def _last_result(naming: Naming, said: list[Token], answer: float) -> Token | None:
    text, path = naming.text, naming.path
    seen: set[float] = set()
    new = []
    for number in text.amounts:
        if number not in said and number.value and round(number.value) not in seen:
            new.append(number)
        seen.add(round(number.value))
    for number in reversed(new):
        if _reads_as_result(number, naming, answer):
            sizes = (abs(answer), abs(path.value(path.result.variable)))
            is_like = any(size / _LIKE <= abs(number.value) <= size * _LIKE for size in sizes)
            # A zero mostly has its reason in words, after the figure that it sets aside.
            is_last = answer or number.sentence >= text.amounts[-1].sentence - 1
            return number if is_like and is_last and _stands(number, naming, answer) else None
        # Only an amount that could make up the difference may be a further step of the working.
        matters = naming.working.stated_before(number) or abs(number.value) > abs(answer) / 20
        if matters and round(abs(number.value)) not in naming.working.given:
            return None
    return None


def _reads_as_result(number: Token, naming: Naming, answer: float) -> bool:
    text, working, (phrase, linked) = naming.text, naming.working, naming.subject(number)
    is_aside = text.is_bracketed(number.at, text.clause(number.at, frozenset(".")).start)
    if is_aside or number in working.operands or naming.period(number) == "month":
        return False
    if figure := naming.figure(Link(number, [number])):
        return naming.path.equals_result(figure.step)
    is_named = linked and not WORDS["results"].isdisjoint(text.words(phrase.start, phrase.stop))
    stated = working.stated_before(number)
    is_bare = bool(answer and stated and (stated.products or not phrase))
    is_unnamed = not any(naming.names_of(number))
    return (is_named and bool(stated)) or ((is_named or is_bare) and is_unnamed)


def _stands(number: Token, naming: Naming, answer: float) -> bool:
    """Whether the answer is more than this figure rounded, or this figure at some further rate."""
    text = naming.text
    units = (unit for unit in (1000, 100, 50, 10, 1) if answer % unit == 0)
    rounding = max(min(next(units, 0), abs(answer) / 100), text.leeway(number), 1)
    rates = {each.value for each in text.tokens[: number.at] if each.kind == "rate"}
    ahead = (each for each in text.tokens[number.at :] if each.kind == "rate")
    return abs(number.value - answer) > rounding and all(each.value in rates for each in ahead)
