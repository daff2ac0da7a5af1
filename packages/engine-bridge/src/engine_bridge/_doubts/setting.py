"""Another reading of a household, written so that it fits any household that has the fact."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import attrs

from engine_bridge._calls.call import Evaluation
from engine_bridge._calls.facts import members, stated
from engine_bridge._calls.variables import PEOPLE, Catalogue, Situation, Value

#: A value; or a variable, a list of them, or a table of them with a factor each, to be summed.
Source = Value | Sequence[str] | Mapping[str, float]
#: `{variable: {person or unit: value}}`.
Values = Mapping[str, Mapping[str, Any]]

_CASTS: dict[str, Callable[[float], Value]] = {"bool": bool, "int": round}


class Evaluator(Protocol):
    def catalogue(self) -> Catalogue: ...

    def evaluate(
        self, situations: Iterable[Mapping[str, Any]], variables: Iterable[str], /
    ) -> list[Evaluation]: ...


@attrs.frozen(kw_only=True)
class Setting:
    """Values for some variables and parameters, in any household.

    `set` holds for the people who state the fact `where`, or else for all, and for their units.
    `people` narrows them further. `parameters` are as in a what-if.
    """

    set: Mapping[str, Source] = attrs.field(factory=dict)
    where: str | None = None
    parameters: Sequence[Mapping[str, Any]] = ()
    people: Collection[str] | None = None

    def needs(self, situation: Situation, catalogue: Catalogue) -> list[str]:
        """The variables whose amounts it takes, and that only the engine can give."""
        names = (n for target in self.set for n in self._factors(target, catalogue))
        return [n for n in names if catalogue[n].computed and not stated(situation, n)]

    def steps(
        self, situation: Situation, catalogue: Catalogue, known: Values
    ) -> Iterator[tuple[str, str, Value]]:
        """Each variable, person or unit, and value. `known` has what `needs` names."""
        people = set(situation[PEOPLE] if self.people is None else self.people)
        if self.where:
            units = members(situation, catalogue[self.where].entity)
            facts = stated(situation, self.where)
            people &= {name for owner in facts if facts[owner] for name in units[owner]}
        for target, source in self.set.items():
            factors = self._factors(target, catalogue)
            for owner, own in members(situation, catalogue[target].entity).items():
                if people.isdisjoint(own):
                    continue
                amount = 0.0
                for name, factor in factors.items():
                    units = members(situation, catalogue[name].entity)
                    given = stated(situation, name) or known.get(name, {})
                    # A unit's amount counts once, with its first member.
                    amount += factor * sum(given[unit] for unit in given if units[unit][0] in own)
                if not isinstance(source, str | int | float) or factors:
                    yield target, owner, _CASTS.get(catalogue[target].value_type, float)(amount)
                else:
                    yield target, owner, source

    def what_if(self, situation: Situation, catalogue: Catalogue, known: Values) -> dict[str, Any]:
        steps = [
            {"variable": variable, "member": owner, "value": value}
            for variable, owner, value in self.steps(situation, catalogue, known)
        ]
        parts = {"steps": steps, "parameters": list(self.parameters)}
        return {name: part for name, part in parts.items() if part}

    def _factors(self, target: str, catalogue: Catalogue) -> Mapping[str, float]:
        source = self.set[target]
        if isinstance(source, str):
            return {} if catalogue[target].value_type in ("enum", "str") else {source: 1}
        if isinstance(source, Mapping):
            return source
        return dict.fromkeys(source, 1) if isinstance(source, Sequence) else {}


def what_ifs(engine: Evaluator, asked: Sequence[tuple[Situation, Setting]]) -> list[dict[str, Any]]:
    """Each setting as a what-if on its situation: an empty one, where it is for nobody there."""
    catalogue = engine.catalogue()
    needed = [setting.needs(situation, catalogue) for situation, setting in asked]
    needy = [situation for (situation, _), names in zip(asked, needed, strict=True) if names]
    found = iter(engine.evaluate(needy, sorted(set().union(*needed))))
    return [
        setting.what_if(situation, catalogue, next(found).values if names else {})
        for (situation, setting), names in zip(asked, needed, strict=True)
    ]
