"""The readings of one explanation, the surest first."""

import functools
from collections.abc import Sequence

import attrs

from diagnose._explanations.reader.calculations import calculations, invented_lines
from diagnose._explanations.reader.chain import Link, Working
from diagnose._explanations.reader.ending import ending
from diagnose._explanations.reader.figures import stated_figures, sure, used_figures
from diagnose._explanations.reader.law import brackets_used, law_stated, rates_used
from diagnose._explanations.reader.naming import Figure, Naming
from diagnose._explanations.reader.reasons import all_left_out, left_out, verdicts
from diagnose._explanations.reader.tokens import Text
from diagnose._explanations.reader.vocabulary import Vocabulary
from diagnose._explanations.readings import Case, Claim, Reading

NAME = "built-in"
_MOST_STATED = 2
# All models' answers to one output are read in a row.
_vocabulary = functools.lru_cache(maxsize=32)(Vocabulary)


class BuiltInReader:
    name = NAME

    def read(self, cases: Sequence[Case], /) -> Sequence[Reading | None]:
        return [
            None if case.earlier else next(r for r in propose(case) if not r.tentative)
            for case in cases
        ]


def propose(case: Case) -> list[Reading]:
    """Readings of one miss, those that say most first.

    One holds only what the arithmetic shows to have been used. The others add what prose states,
    and are tentative: they count only if the engine then reaches the result.
    """
    vocabulary = _vocabulary(case.path)
    text = Text(case.explanation, case.path.state)
    naming = Naming(Working(text, vocabulary.given), vocabulary, case.output.person)
    end, is_shown = (None, False) if case.output.binary else ending(naming, case.answer)
    chain = naming.working.chain(end) if end and (is_shown or end.value) else []
    base: list[Claim] = []
    if end and is_shown:
        quote = text.quote(*naming.subject(end)[0], end.at)
        base = [Claim(type="result", quote=quote, value=end.value)]
    elif _has_no_working(naming, case.answer):
        base = [Claim(type="no_working")]
    used = used_figures(chain, naming)
    strict = _claims(chain, used, naming, tentative=False)
    before, after = _tentative(case, chain, used, naming)
    proposed = (tuple(claims) for claims in (*before, strict, *after) if claims or claims is strict)
    return [
        attrs.evolve(case.reading(NAME, [*base, *claims]), tentative=list(claims) != strict)
        for claims in dict.fromkeys(proposed)
    ]


def _has_no_working(naming: Naming, answer: float) -> bool:
    figures = {round(abs(each.value)) for each in naming.text.amounts}
    has_rates = any(token.kind == "rate" for token in naming.text.tokens)
    return not has_rates and figures <= {0, round(abs(answer)), *naming.working.given}


def _claims(
    chain: Sequence[Link], figures: Sequence[Figure], naming: Naming, *, tentative: bool = True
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
    case: Case, chain: list[Link], used: list[Figure], naming: Naming
) -> tuple[list[list[Claim]], list[list[Claim]]]:
    """The readings that go deeper than the chain, and those to try if it does not close."""
    is_zero = not (chain[0].number.value if chain else case.answer)
    said = verdicts(naming, passed=not is_zero) if is_zero or case.output.binary else ()
    tests = [[claim] for claim in {claim.step: claim for claim in said}.values()]
    deep = _claims(*stated_figures(chain, used, naming, deep=True), naming)
    links, figures = stated_figures(chain, used, naming, deep=False)
    stated = _claims(links, figures, naming)
    denied = [each for each in left_out(naming) if each.step not in {f.step for f in figures}]
    others = [stated, [*stated, *denied]]
    if law := list(law_stated(chain, naming))[:_MOST_STATED]:
        others.append([*(figure.claim for figure in figures if figure.agrees), *denied, *law])
    # One credit may be the whole of a sum. The checker knows which steps can be.
    whole = naming.figure(chain[0]) if chain and not is_zero else None
    if whole and whole.step.endswith(("credit", "eitc", "ctc")):
        others.append([whole.claim])
    if is_zero and not case.output.binary:
        others.append(list(all_left_out(naming)))
    return [*tests[:_MOST_STATED], deep], others
