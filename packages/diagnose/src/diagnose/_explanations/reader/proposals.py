"""The readings of one explanation."""

import functools
from collections.abc import Iterator, Sequence

import attrs

from diagnose._explanations.reader.calculations import calculations, credits_taken, invented_lines
from diagnose._explanations.reader.chain import Arithmetic, Link
from diagnose._explanations.reader.ending import ending
from diagnose._explanations.reader.figures import stated_figures, sure, used_figures
from diagnose._explanations.reader.law import brackets_used, law_stated, rates_used
from diagnose._explanations.reader.naming import Named, Naming
from diagnose._explanations.reader.reasons import all_left_out, left_out, verdicts
from diagnose._explanations.reader.vocabulary import Vocabulary
from diagnose._explanations.readings import BUILT_IN, Case, Claim, Reading
from diagnose._explanations.tokens import Text

_MOST_STATED = 2
# Of a longer explanation the end is read, since the working is followed back from there.
_MOST_CHARACTERS = 20_000
# The answers to one household's outputs are read together.
_vocabulary = functools.lru_cache(maxsize=32)(Vocabulary)


def propose(case: Case) -> list[Reading]:
    """Readings of one miss, those that say most first.

    One holds only what the arithmetic shows to have been used. The others add what prose states,
    and are tentative: they count only if the engine then reaches the result.
    """
    vocabulary = _vocabulary(case.path)
    text = Text(case.explanation[-_MOST_CHARACTERS:], case.path.state)
    naming = Naming(Arithmetic(text, vocabulary.given), vocabulary, case.output.person)
    end, is_shown = (None, False) if case.output.binary else ending(naming, case.answer)
    chain = naming.arithmetic.chain(end) if end and (is_shown or end.value) else []
    base: list[Claim] = []
    if end and is_shown:
        quote = text.quote(*naming.subject(end)[0], end.at)
        base = [Claim(type="result", quote=quote, value=end.value)]
    elif _has_no_working(naming, case.answer):
        base = [Claim(type="no_working")]
    used = used_figures(chain, naming)
    strict = _claims(chain, used, naming, tentative=False)
    proposed = [*filter(None, _tentative(case, chain, used, naming)), strict]
    return [
        attrs.evolve(case.reading(BUILT_IN, [*base, *claims]), tentative=list(claims) != strict)
        for claims in dict.fromkeys(map(tuple, proposed))
    ]


def _has_no_working(naming: Naming, answer: float) -> bool:
    figures = {round(abs(each.value)) for each in naming.text.amounts}
    has_rates = any(token.kind == "rate" for token in naming.text.tokens)
    return not has_rates and figures <= {0, round(abs(answer)), *naming.arithmetic.given}


def _claims(
    chain: Sequence[Link], figures: Sequence[Named], naming: Naming, *, tentative: bool = True
) -> list[Claim]:
    path, result = naming.path, chain[0].number.value if chain else 0
    # A figure that only restates the result would give any answer, and show nothing.
    steps = [f for f in figures if abs(f.value - result) > 1 or not path.equals_result(f.step)]
    steps = sorted(sure(steps, path, tentative=tentative), key=lambda each: path.order[each.step])
    return [
        *(figure.claim for figure in steps),
        *brackets_used(chain, figures, naming),
        *rates_used(chain, figures, naming),
        *invented_lines(chain, steps, naming),
        *calculations(chain, steps, naming),
    ]


def _tentative(
    case: Case, chain: list[Link], used: list[Named], naming: Naming
) -> Iterator[list[Claim]]:
    is_zero = not (chain[0].number.value if chain else case.answer)
    said = verdicts(naming, passed=not is_zero) if is_zero or case.output.binary else ()
    yield from [[claim] for claim in {claim.step: claim for claim in said}.values()][:_MOST_STATED]
    links, figures = stated_figures(chain, used, naming)
    stated = _claims(links, figures, naming)
    denied = [each for each in left_out(naming) if each.step not in {f.step for f in figures}]
    yield from (stated, _claims(chain, used, naming), [*stated, *denied])
    for credits in credits_taken(links, figures, naming):
        yield [*stated, credits]
    if law := list(law_stated(chain, naming))[:_MOST_STATED]:
        yield [*(figure.claim for figure in figures if figure.agrees), *denied, *law]
    # One credit may be the whole of a sum. The checker knows which steps can be.
    whole = naming.figure(chain[0]) if chain and not is_zero else None
    if whole and whole.step.endswith(("credit", "eitc", "ctc")):
        yield [whole.claim]
    if is_zero and not case.output.binary:
        yield list(all_left_out(naming))
