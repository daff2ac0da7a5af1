"""Reviewing calls: finding their misreadings, and trying out those that may not matter.

A hint comes from the call and from what the engine gives for it, never from a true household.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import attrs

from engine_bridge._calls.call import NormalCall
from engine_bridge._calls.variables import is_money
from engine_bridge._doubts.links import Links
from engine_bridge._misreadings import defaults, periods, places, relations, values
from engine_bridge._misreadings.case import Case, Misreading, Trial, shown
from engine_bridge._misreadings.understanding import Understanding, questions, understand, values_of
from engine_bridge._vocabulary import COUNTY_INPUTS, STATE_INPUTS

Result = Mapping[str, Any]
#: The tool's result for each call's arguments.
Calculate = Callable[[Sequence[Mapping[str, Any]]], Sequence[Result]]

# A call for more variables than this surveys a household, as a board does. A board's households
# give no county and mean zero or false by what they leave out, so there such hints would be both
# frequent and misleading.
_NARROW = 5
_MOST_CHANGES = 2
_MOST_TRIALS = 40


@attrs.frozen
class Review:
    """A call's result, with the misreadings that are worth a hint."""

    result: Result
    understanding: Understanding
    found: tuple[Misreading, ...]


def in_inputs(case: Case) -> list[Misreading]:
    """What can be found without the engine, which is all that can be mended or refused."""
    return [*periods.in_inputs(case), *values.in_inputs(case), *places.in_inputs(case)]


def mended(case: Case) -> tuple[Case, list[Misreading]]:
    """The call with its evident meaning, and a note of each input that was changed for that."""
    notes = []
    # One input can need both: a county code that is short, and keyed by months.
    for find in (periods.in_inputs, places.in_inputs):
        mends = [each.mend for each in find(case) if each.mend]
        case = case.with_inputs(mends) if mends else case
        for each in mends:
            read = ", ".join(f"{shown(value)} for {when}" for when, value in each.dated.items())
            notes.append(Misreading(each.name, f"{each} was read as {read}."))
    return case, notes


def review(cases: Sequence[Case], calculate: Calculate, links: Links) -> list[Review]:
    """Asks the engine twice, however many calls there are, so that they share Simulations."""
    seen = list(map(understand, cases, _calculate_each(map(questions, cases), calculate)))
    suspected = [
        _suspects(case, understanding, links, narrow=len(case.call.variables) <= _NARROW)
        for case, understanding in zip(cases, seen, strict=True)
    ]
    asked = (
        [case.call, *(each.trial.call for each in own if each.trial)]
        for case, own in zip(cases, suspected, strict=True)
    )
    return list(map(_reviewed, cases, seen, suspected, _calculate_each(asked, calculate)))


def concerning(
    case: Case, variables: Collection[str], calculate: Calculate, links: Links
) -> list[str]:
    """What the engine makes of those parts of a call, for someone who knows that they matter."""
    seen = Understanding({}, {}, {}, {}, {})
    if not {*relations.RELATIONS, *STATE_INPUTS, *COUNTY_INPUTS}.isdisjoint(variables):
        seen = understand(case, _calculate_each([questions(case)], calculate)[0])
    found = _suspects(case, seen, links, narrow=True)
    about = (each for each in found if not {each.variable, *each.about}.isdisjoint(variables))
    return list(dict.fromkeys(each.what for each in about))


def _suspects(case: Case, seen: Understanding, links: Links, *, narrow: bool) -> list[Misreading]:
    found = [
        *in_inputs(case),
        *relations.as_understood(case, seen),
        *places.as_understood(case, seen, narrow=narrow),
        *defaults.left_unset(case, seen, links, narrow=narrow),
        *periods.in_question(case),
    ]
    on_trial = [each for each in found if each.trial]
    return [each for each in found if not each.trial] + on_trial[:_MOST_TRIALS]


def _calculate_each(
    groups: Iterable[Sequence[NormalCall]], calculate: Calculate
) -> list[list[Result]]:
    calls = list(groups)
    arguments = [
        {"situation": call.situation, "variables": call.variables, "period": call.period}
        for own in calls
        for call in own
    ]
    results = iter(calculate(arguments))
    return [list(islice(results, len(own))) for own in calls]


def _reviewed(
    case: Case, seen: Understanding, suspects: Sequence[Misreading], results: Sequence[Result]
) -> Review:
    """`results` are the call's own, and then those of its trials."""
    result, tried, found = results[0], iter(results[1:]), []
    for each in suspects:
        if not each.trial:
            found.append(each)
        elif effect := _effect(case, each.trial, result, next(tried)):
            found.append(attrs.evolve(each, what=f"{each.what} {effect}"))
    for name in case.call.variables:
        if None in values_of(result, name).values():
            found.append(Misreading(name, f"{name} is null where it is infinite or not a number."))
    return Review(result, seen, tuple(found))


def _effect(case: Case, trial: Trial, result: Result, tried: Result) -> str | None:
    changes = []
    for name in trial.call.variables:
        before, after = values_of(result, name), values_of(tried, name)
        # Amounts are scored to the dollar.
        least = 1 if is_money(case.catalogue[name]) else 0
        for owner in (each for each in before if each in after):
            old, new = before[owner], after[owner]
            numbers = isinstance(old, float) and isinstance(new, float)
            if abs(old - new) > least if numbers else old != new:
                whose = f" of {shown(owner)}" if len(before) > 1 else ""
                changes.append(f"{name}{whose} would be {shown(new)} and not {shown(old)}")
    return f"{trial.label}, {', and '.join(changes[:_MOST_CHANGES])}." if changes else None
