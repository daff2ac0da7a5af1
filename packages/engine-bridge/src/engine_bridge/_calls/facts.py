"""Reading and changing the inputs of a situation that is in normal form."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from engine_bridge._calls.variables import MEMBERS, PLURALS, Situation


def inputs(situation: Situation) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each variable, person or unit, and `{period: value}`."""
    for group in situation.values():
        for owner, facts in group.items():
            yield from ((name, owner, dated) for name, dated in facts.items() if name != MEMBERS)


def members(situation: Situation, entity: str) -> dict[str, list[str]]:
    """The people of each unit of a kind. A person is a unit of one."""
    return {name: own.get(MEMBERS, [name]) for name, own in situation[PLURALS[entity]].items()}


def stated(situation: Situation, variable: str) -> dict[str, Any]:
    """The latest value of each person or unit that has one."""
    return {
        owner: facts[variable][max(facts[variable])]
        for group in situation.values()
        for owner, facts in group.items()
        if facts.get(variable)
    }


def without(situation: Situation, names: Collection[str]) -> Situation:
    """A copy that lacks those inputs."""
    return {
        plural: {
            owner: {name: dated for name, dated in facts.items() if name not in names}
            for owner, facts in group.items()
        }
        for plural, group in situation.items()
    }


def changed(situation: Situation, change: Callable[[str, str, Any], Any]) -> Situation:
    """A copy in which each value is `change(variable, person or unit, value)`."""
    copy = without(situation, ())
    for group in copy.values():
        for owner, facts in group.items():
            for name in facts.keys() - {MEMBERS}:
                facts[name] = {when: change(name, owner, v) for when, v in facts[name].items()}
    return copy
