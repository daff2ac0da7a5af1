"""What a model says in words: that it has none of a step, or that a test is failed or passed.

Almost any slip gives a zero, and half of them a yes or a no. So only the reason that the model
itself gives is proposed, and the checker tells whether it is the deciding one.
"""

from collections.abc import Iterator, Sequence

from diagnose._explanations.data import TERMS, WORDS
from diagnose._explanations.path import is_money
from diagnose._explanations.reader.naming import Naming
from diagnose._explanations.readings import Claim
from diagnose._explanations.tokens import words_of
from diagnose._protocols import Step

_REACH = 8
_GENERAL = WORDS["general"]
_ENDS = frozenset({".", ";", "but", "while", "although", "so", "because", "since"})


def left_out(naming: Naming) -> Iterator[Claim]:
    """The lines that the household has, and that the model names only to deny."""
    text, path = naming.text, naming.path
    last = {step: name for name in naming.names for step in name.steps[:1] if not name.loose}
    for step, name in ((s, n) for s, n in last.items() if s in path.bearing and path.value(s)):
        clause, sentence = text.clause(name.first, _ENDS), text.clause(name.first, frozenset("."))
        after = text.tokens[name.last + 1 : min(name.last + 1 + _REACH, clause.stop)]
        amounts = [each.value for each in after if each.kind == "money"]
        before = text.words(max(clause.start, name.first - _REACH), name.first)
        words = {*before, *(each.text for each in after)} & WORDS["denials"]
        is_denied = amounts[:1] == [0] or (words and not amounts)
        is_reasoned = WORDS["reasoned"].intersection(text.words(sentence.start, sentence.stop))
        is_a_line = WORDS["lines"].intersection(words_of(step)) and not (
            step.endswith("credits") and path.equals_result(step)
        )
        if is_denied and is_a_line and not is_reasoned:
            yield Claim(type="left_out", quote=text.quote(*clause), step=step)


def all_left_out(naming: Naming) -> Iterator[Claim]:
    """Each part of a sum of credits, where the model says that there are no such credits."""
    text, path = naming.text, naming.path
    own = set(words_of(path.result.variable)[-2:])
    parts = [path.result]
    while len(parts) == 1 and own <= set(words_of(parts[0].variable)):
        needs = (path.steps[need] for need in parts[0].bearing if need in path.steps)
        parts = [each for each in needs if is_money(each) and path.value(each.variable)]
    named = {step for name in naming.names for step in name.steps}
    if "before" in words_of(path.result.variable) or any(p.variable in named for p in parts):
        return
    for clause in _clauses(naming):
        words = set(text.words(clause.start, clause.stop))
        if "credits" in own and words & {"credit", "credits"} and words & WORDS["denials"]:
            quote = text.quote(*clause)
            yield from (Claim(type="left_out", quote=quote, step=part.variable) for part in parts)
            return


def verdicts(naming: Naming, *, passed: bool) -> Iterator[Claim]:
    """Each test that the model says is passed, or each that it says is failed; the last first."""
    text, vocabulary = naming.text, naming.vocabulary
    for clause in reversed(list(_clauses(naming))):
        words = set(text.words(clause.start, clause.stop))
        is_negated = bool(words & WORDS["negations"])
        if words.isdisjoint(WORDS["failing" if passed == is_negated else "passing"]):
            continue
        for reason in (
            r for r in TERMS["reasons"] if all(words.intersection(g) for g in r["says"])
        ):
            floors = vocabulary.steps_of(vocabulary.home, [reason.get("leaves_out", "")])
            if floors and not passed:
                yield Claim(type="left_out", quote=text.quote(*clause), step=floors[0])
                break
            if test := _test(reason.get("stems", ()), naming, passed=passed):
                yield Claim(type="test", quote=text.quote(*clause), step=test, value=passed)
                break


def _test(stems: Sequence[str], naming: Naming, *, passed: bool) -> str | None:
    """The test of the output's own program that has one of these stems. Where the program has
    several ways in, it is the one whose words the model uses."""
    path, own = naming.path, set(words_of(naming.path.result.variable)) - _GENERAL
    said = {token.text for token in naming.text.tokens}
    tests = [
        step
        for step in reversed(path.steps.values())
        if step.source == "computed" and all(type(v) is bool for v in step.values.values())
        if any(stem in step.variable for stem in stems) and own & set(words_of(step.variable))
    ]
    # One that decides here comes before one that the law waives.
    turned = [s for s in tests if s.variable in path.bearing and _holds(s, naming.person) != passed]
    fitting = turned or [step for step in tests if not passed]
    if passed and fitting[1:]:
        fitting = [s for s in fitting if set(words_of(s.variable)) - _GENERAL - own <= said]
    return fitting[0].variable if fitting else None


def _holds(step: Step, person: str | None) -> bool:
    return bool(step.values.get(person or "", all(step.values.values())))


def _clauses(naming: Naming) -> Iterator[range]:
    at = 0
    while at < len(naming.text.tokens):
        clause = naming.text.clause(at, _ENDS)
        yield clause
        at = clause.stop + 1
