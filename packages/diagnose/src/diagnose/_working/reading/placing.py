"""Which step, person and period a statement is about."""

import math
from collections.abc import Iterator

import attrs

from diagnose._explanations.path import Path, total
from diagnose._working.figures import MONTHS, Claim
from diagnose._working.reading.statements import Statement
from diagnose._working.reading.text import Text
from diagnose._working.reading.tokens import quoted, words_of
from diagnose._working.reading.vocabulary import FEDERAL, STATE, Meaning, Trust, Vocabulary

# Models' real errors are seldom this many times off, and misreadings mostly are.
_SURPRISING = 3.0
_AGI = words_of("agi")
_OWNER_REACH = 80


@attrs.frozen
class Reading:
    """`error` is against the true household, with no earlier figure forced."""

    claim: Claim
    statement: Statement
    trust: Trust
    error: float
    agrees: bool
    surprising: bool


class _InDoubt(Exception):
    pass


def place(statement: Statement, text: Text, source: str, vocabulary: Vocabulary) -> Reading | None:
    quote = quoted(source, statement.start, statement.end)
    for meaning in _meanings(statement, text, vocabulary):
        if meaning.trust == "if_reduced" and statement.context.reduced:
            return None
        try:
            claims = [_claim(statement, v, text, quote, vocabulary) for v in meaning.variables]
        except _InDoubt:
            return None
        readings = [_reading(claim, statement, meaning.trust, vocabulary.path) for claim in claims]
        reading = next((each for each in readings if each.agrees), readings[0])
        if meaning.trust == "bare" and (reading.surprising or statement.number.text == "no"):
            continue
        # Where a name may be the state's or the federal one, only its value can tell.
        if meaning.trust != "loose" or reading.agrees or vocabulary.home != STATE:
            return reading
    return None


def worked_apart(text: Text, vocabulary: Vocabulary) -> set[str]:
    """The steps of a joint return that the model works out for the spouse alone. None of its
    values for them is the couple's."""
    names = (m.words for m in text.mentions.values() if text[m.first - 1].text == "spouse")
    meanings = filter(None, (vocabulary.meaning(words, vocabulary.home) for words in names))
    variables = (v for meaning in meanings if meaning.trust == "plain" for v in meaning.variables)
    return {v for v in variables if vocabulary.path.steps[v].entity != "person"}


def _reading(claim: Claim, statement: Statement, trust: Trust, path: Path) -> Reading:
    engine = path.value(claim.variable, claim.member)
    error = claim.value - engine
    # Against a zero any amount is infinitely off, and one that the household lists is suspect.
    surprising = (
        bool(claim.value) and _times_off(claim.value, engine) > _SURPRISING
        if engine
        else bool(claim.value) and (trust == "bare" or path.lists(claim.value))
    )
    agrees = abs(error) <= max(claim.rounding, path.slack(claim.variable))
    return Reading(claim, statement, trust, error, agrees, surprising)


def _meanings(statement: Statement, text: Text, vocabulary: Vocabulary) -> Iterator[Meaning]:
    name, home, scope = statement.name, vocabulary.home, statement.context.scope
    own, federal = vocabulary.meaning(name, home), vocabulary.meaning(name, FEDERAL)
    if home == FEDERAL and scope == STATE:
        # "Ohio payroll tax" is a step of the payroll tax, and Ohio's taxable income is not.
        found = [vocabulary.meaning((STATE, *name), home)]
    elif scope and (home in (FEDERAL, STATE) or scope not in (FEDERAL, STATE)):
        found = [vocabulary.meaning(name, scope)]
    elif home == FEDERAL or scope:
        # A state's SNAP and the federal SSI are the program's.
        found = [own or federal]
    else:
        # An explanation of a state's tax may run through the federal return first.
        said = _scope_in_force(statement, text)
        certain = home == STATE and (said == FEDERAL or (name == _AGI and not own and not said))
        if own and name == _AGI and said != STATE:
            own = attrs.evolve(own, trust="loose")
        if federal and not certain:
            federal = attrs.evolve(federal, trust="loose")
        found = [federal] if certain and federal else [own, federal]
    return filter(None, found)


def _scope_in_force(statement: Statement, text: Text) -> str | None:
    """The scope last named in the sentence. Every state starts from "federal AGI"."""
    places = text.sentence_before(statement.at)
    # A semicolon within brackets ends no sentence.
    opening = (
        text.sentence_before(places.start - 1) if text[places.start - 1].text == ";" else range(0)
    )
    if sum({"(": 1, ")": -1}.get(text[index].text, 0) for index in opening) > 0:
        places = range(opening.start, places.stop)
    for index in reversed(places):
        if (found := text.scope_at(index)) and text.words(index + 1, index + 4) != _AGI:
            return found[0]
    return None


def _claim(
    statement: Statement, variable: str, text: Text, quote: str, vocabulary: Vocabulary
) -> Claim:
    path = vocabulary.path
    member, number = _member(statement, text, vocabulary, variable), statement.number
    engine, per = path.value(variable, member), statement.context.per
    if per is None and path.steps[variable].monthly and number.value:
        if not engine:
            raise _InDoubt
        monthly = _times_off(number.value * MONTHS, engine) < _times_off(number.value, engine)
        per = "month" if monthly else "year"
    times = MONTHS if per == "month" else 1
    if statement.rival:
        number, far = sorted((number, statement.rival), key=lambda n: abs(n.value * times - engine))
        if 2 * abs(number.value * times - engine) >= abs(far.value * times - engine):
            raise _InDoubt
    return Claim(
        variable=variable,
        label=vocabulary.label(variable),
        value=round(number.value * times, 2),
        rounding=number.rounding * times,
        source="explanation",
        quote=quote,
        member=member,
        monthly=per == "month",
    )


def _member(statement: Statement, text: Text, vocabulary: Vocabulary, variable: str) -> str | None:
    """Whose value it is. None is for the household's total, which is all that one holder has."""
    step, context = vocabulary.path.steps[variable], statement.context
    named = (
        None
        if context.whole and not context.person
        else context.person or _heading(statement, text)
    )
    holders = [member for member, value in step.values.items() if value]
    if step.entity != "person":
        # A couple's return has no "taxable income of the spouse".
        if named and (named != "head" or "spouse" in text.people):
            raise _InDoubt
        return None
    if vocabulary.person:
        if named not in (None, vocabulary.person):
            raise _InDoubt
        return vocabulary.person
    if len(holders) <= 1:
        if named and holders and named not in holders:
            raise _InDoubt
        return None
    owner = named or (None if context.whole else _last_person(statement, text))
    sizes: dict[str | None, float] = {None: total(step.values) or 0.0}
    sizes.update(step.values.items())
    value = statement.number.value
    nearest = min(sizes.values(), key=lambda size: _times_off(value, size))
    if named or sizes.get(owner) == nearest:
        return owner
    raise _InDoubt


def _last_person(statement: Statement, text: Text) -> str | None:
    for index in range(statement.first, max(statement.first - _OWNER_REACH, -1), -1):
        if text[index].text in ("total", "combined", "both"):
            return None
        if found := text.person_at(index):
            return found[0]
    return None


def _heading(statement: Statement, text: Text) -> str | None:
    """The person whose name and a colon open the sentence, if it names no one else since."""
    places = text.sentence_before(statement.at)
    found = text.person_at(places.start)
    if not found or text[places.start + found[1]].text != ":":
        return None
    return found[0] if _last_person(statement, text) == found[0] else None


def _times_off(value: float, engine: float) -> float:
    if value <= 0 or engine <= 0:
        return 1.0 if value == engine else math.inf
    return max(value / engine, engine / value)
