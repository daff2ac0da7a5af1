"""Who is who: the people and units of a model's situation, matched to the true ones by facts."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any

from diagnose._differences.situations import (
    MEMBERS,
    PEOPLE,
    groups_of,
    inputs_of,
    is_amount,
    rounds_to,
)
from diagnose._protocols import Situation

# Models move amounts between people far more often than they swap ages.
_WEIGHTS = {"age": 4.0}
_TIE_BREAK = 1e-4


def match_people(
    entered: Situation,
    true: Situation,
    agreement: Callable[[str, str], int] = lambda person, name: 0,
) -> dict[str, str]:
    """The board's name for each person who is there, to their name in `entered`.

    Twins cannot be told apart by facts, so `agreement(board's name, entered name)` breaks ties.
    """
    people, names = list(true[PEOPLE]), by_facts(entered)
    if len(people) <= 1 and len(names) <= 1:
        return dict(zip(people, names, strict=False))
    if not (people and names):
        return {}

    from scipy.optimize import linear_sum_assignment

    fit = [
        [
            _likeness(true[PEOPLE][person], entered[PEOPLE][name])
            + _TIE_BREAK * agreement(person, name)
            for name in names
        ]
        for person in people
    ]
    rows, columns = linear_sum_assignment(fit, maximize=True)
    return {people[row]: names[column] for row, column in zip(rows, columns, strict=True)}


def exchanges(
    entered: Situation, true: Situation, people: Mapping[str, str], person: str
) -> dict[str, dict[str, str]]:
    """The matchings that fit as well as `people`, by whom `person` changes places with.

    Two people who were entered alike are left out, since exchanging them changes nothing.
    """

    def facts(one: str) -> Mapping[str, Any] | None:
        return entered[PEOPLE][people[one]] if one in people else None

    def fit(one: str, taken_for: str) -> float:
        return _likeness(true[PEOPLE][one], facts(taken_for) or {})

    return {
        other: {{person: other, other: person}.get(who, who): name for who, name in people.items()}
        for other in true[PEOPLE]
        if facts(other) != facts(person)
        and math.isclose(
            fit(person, person) + fit(other, other), fit(person, other) + fit(other, person)
        )
    }


def by_facts(situation: Situation) -> list[str]:
    """People in an order that neither their names nor their positions decide."""
    facts = {name: json.dumps(row, sort_keys=True) for name, row in situation[PEOPLE].items()}

    def company(name: str) -> list[tuple[list[str], str]]:
        return [
            (
                sorted(facts.get(member, "") for member in unit[MEMBERS]),
                json.dumps(inputs_of(unit), sort_keys=True),
            )
            for group in groups_of(situation)
            for unit in situation[group].values()
            if name in unit[MEMBERS]
        ]

    return sorted(facts, key=lambda name: (facts[name], company(name)))


def _likeness(true: Mapping[str, Any], entered: Mapping[str, Any]) -> float:
    total = 0.0
    for variable in sorted(true.keys() & entered.keys()):
        closeness = _closeness(_latest(true[variable]), _latest(entered[variable]))
        total += _WEIGHTS.get(variable, 1.0) * closeness
    return total


def _latest(periods: Mapping[str, Any]) -> Any:
    return periods[max(periods)]


def _closeness(true: Any, entered: Any) -> float:
    if true == entered or rounds_to(true, entered):
        return 1.0
    if is_amount(true) and is_amount(entered):
        return 0.5 - 0.5 * abs(true - entered) / (abs(true) + abs(entered))
    return 0.0


def match_units(
    entered: Situation, true: Situation, group: str, people: Mapping[str, str]
) -> dict[str, str]:
    """Each true unit to the entered unit that shares the most people with it, one to one."""
    pairs = []
    for position, (true_name, true_unit) in enumerate(true[group].items()):
        for name, unit in entered[group].items():
            shared = [
                rank
                for rank, person in enumerate(true_unit[MEMBERS])
                if people.get(person) in unit[MEMBERS]
            ]
            if shared:
                pairs.append((-len(shared), position, shared[0], true_name, name))
    matched: dict[str, str] = {}
    for *_, true_name, name in sorted(pairs):
        if true_name not in matched and name not in matched.values():
            matched[true_name] = name
    return matched
