"""The figures of an explanation.

A model may give a step several values as it thinks aloud. The one that stands is the one that it
went on to calculate with, or else its last. So steps are settled from the result backwards.
"""

import math
from collections.abc import Collection, Mapping, Sequence

import attrs

from diagnose._explanations.path import Path
from diagnose._protocols import Household
from diagnose._working.figures import Claim
from diagnose._working.reading import phrasing as say
from diagnose._working.reading.placing import Reading, place, worked_apart
from diagnose._working.reading.statements import Statement, statements
from diagnose._working.reading.text import Text
from diagnose._working.reading.tokens import MOST_CHARACTERS, tokens_of, words_of
from diagnose._working.reading.vocabulary import Vocabulary, Words

_Readings = Mapping[tuple[str, str | None], Sequence[Reading]]
# An amount this near to a figure, in the figure's place in a later sum, is a correction of it.
_NEAR = 0.1


def read_explanation(explanation: str, vocabulary: Vocabulary, household: Household) -> list[Claim]:
    """The figures that stand, in the order of the engine's dependencies."""
    source, path = explanation[-MOST_CHARACTERS:], vocabulary.path
    people = _names_of_people(household)
    text = Text(tokens_of(source, vocabulary.state), vocabulary, people, household.year)
    readings: dict[tuple[str, str | None], list[Reading]] = {}
    apart = worked_apart(text, vocabulary)
    for statement in statements(text):
        reading = place(statement, text, source, vocabulary)
        if reading and reading.claim.variable not in apart:
            readings.setdefault((reading.claim.variable, reading.claim.member), []).append(reading)

    chosen: list[Reading] = []
    for key in sorted(readings, key=lambda key: (path.order[key[0]], key[1] or ""), reverse=True):
        later = [each for each in chosen if key[0] in path.beneath(each.claim.variable)]
        if standing := _standing(readings[key], later, text):
            chosen.append(standing)
    kept = (r for r in reversed(chosen) if not _is_overtaken(r, chosen, readings, path))
    return [reading.claim for reading in kept if not _is_abandoned(reading, chosen, path)]


def _names_of_people(household: Household) -> dict[Words, str]:
    names: dict[Words, str] = {}
    for person in household.situation["people"]:
        role = person.rstrip("0123456789")
        names[words_of(person)] = person
        if role != person:
            names[role, person.removeprefix(role)] = person
    return names


def _standing(readings: Sequence[Reading], later: Sequence[Reading], text: Text) -> Reading | None:
    """`later` holds the figures chosen for the steps that depend on this one, the nearest last."""
    operands = {operand for reading in later for operand in reading.statement.operands}
    reduced = ("-", "less", "minus")
    readings = [
        r for r in readings if r.trust != "if_reduced" or _is_operand(r.statement, text, reduced)
    ]
    likely = [r for r in readings if not r.surprising] or [
        r for r in readings if r.statement.context.firm and _is_operand(r.statement, text)
    ]
    used = [r for r in likely if r.claim.value and r.statement.number.value in operands]
    firm = [r for r in likely if r.statement.context.firm]
    # "No credits for education" does not take back an amount that was worked out.
    firm = [r for r in firm if r.statement.number.text != "no"] or firm
    firm = [r for r in firm if not r.statement.in_passing] or firm
    # An earlier year's amount is the model's own if it is taken off something as it stands.
    firm = firm or [r for r in likely if not r.statement.context.idle and _is_subtracted(r, text)]
    candidates = [r for r in used or firm if r.trust != "loose"] or used or firm
    if not candidates:
        return None
    standing = candidates[-1]
    # It went on with one value and then gave another, and nothing shows which it kept.
    last_use = max((each.statement.at for each in later), default=0)
    afterthought = firm and firm[-1].statement.at > last_use and firm[-1].trust != "loose"
    if used and afterthought and firm[-1].claim.value != standing.claim.value:
        return None
    if not standing.agrees:
        if standing.trust == "loose" and not _is_carried(standing, later):
            return None
        if not used and _is_replaced(standing, later):
            return None
    # The fullest words for a value are mostly its first.
    alike = [r for r in candidates if r.claim.value == standing.claim.value]
    worked_from = frozenset().union(*(r.statement.operands for r in alike))
    return attrs.evolve(
        standing,
        claim=attrs.evolve(standing.claim, quote=alike[0].claim.quote),
        statement=attrs.evolve(standing.statement, operands=worked_from),
    )


def _is_carried(reading: Reading, later: Sequence[Reading]) -> bool:
    """The writer means by a name what the engine does, if the next line has the same error."""
    return bool(later) and abs(abs(later[-1].error) - abs(reading.error)) <= 1


def _is_replaced(reading: Reading, later: Sequence[Reading]) -> bool:
    value = reading.statement.number.value
    stated = {each.statement.number.value for each in later}
    return any(
        math.isclose(operand, value, rel_tol=_NEAR)
        for each in later
        if each.statement.at > reading.statement.at
        for operand in each.statement.operands - stated
    )


def _is_subtracted(reading: Reading, text: Text) -> bool:
    places = text.places.get(reading.statement.number.value, ())
    later = (at for at in places if at > reading.statement.at)
    return any("-" in (text[at - 1].text, text[at + 1].text) for at in later)


def _is_operand(statement: Statement, text: Text, before: Collection[str] | None = None) -> bool:
    """Whether the model goes on to calculate with the value: `before` one of these, or anyhow."""
    places = [at for at in text.places.get(statement.number.value, ()) if at >= statement.at]
    return any(
        (text[at + 1].text in (before or say.OPERATORS) and text[at + 1].start > text[at].end)
        or (not before and text[at - 1].text in say.OPERATORS)
        for at in places
    )


def _is_abandoned(reading: Reading, chosen: Sequence[Reading], path: Path) -> bool:
    """Whether a later sum that it belongs in is made up, in full, of the model's other figures."""
    variable = reading.claim.variable
    # Itemized deductions that are put too low are left out of the sum, and are still the error.
    counts = variable in path.bearing and path.value(variable)
    if reading.agrees or counts or not reading.claim.value:
        return False
    for other in chosen:
        operands = other.statement.operands
        terms = [each for each in chosen if each.statement.number.value in operands]
        whole = len(operands) > 1 and operands == {each.statement.number.value for each in terms}
        within = any(
            each is reading or variable in path.beneath(each.claim.variable) for each in terms
        )
        if whole and not within and variable in path.beneath(other.claim.variable):
            return other.statement.at > reading.statement.at
    return False


def _is_overtaken(
    reading: Reading, chosen: Sequence[Reading], readings: _Readings, path: Path
) -> bool:
    """Whether other figures show that this one is not the model's last word on the whole step."""
    claim, at = reading.claim, reading.statement.at
    used = any(reading.statement.number.value in other.statement.operands for other in chosen)
    for other in chosen:
        part = other.claim
        if part.variable == claim.variable and part.member and not claim.member:
            return True
        # One amount is not both the federal standard deduction and the state's.
        twin = part.value == claim.value and other.statement.name == reading.statement.name
        if twin and not reading.agrees and path.order[part.variable] > path.order[claim.variable]:
            return True
        if used or part.variable not in path.beneath(claim.variable):
            continue
        # "No nonrefundable credits", beside a child tax credit, means no others.
        if not claim.value and part.value and "credits" in claim.label and "credit" in part.label:
            return True
        stated = readings[part.variable, part.member]
        earlier = [
            r.claim.value for r in stated if r.statement.context.firm and r.statement.at < at
        ]
        if earlier and part.value not in earlier and other.statement.at > at:
            return True
        # "The standard deduction is $30,000, and the additional one $1,600" gives only a part.
        adds_to_it = part.variable in path.steps[claim.variable].needs and claim.label in part.label
        if adds_to_it and not earlier and part.value not in reading.statement.operands:
            return True
    return False
