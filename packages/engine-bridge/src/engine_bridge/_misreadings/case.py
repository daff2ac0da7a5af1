"""A call under review, and what a review can find in it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from engine_bridge._calls.arguments import as_written, normal_call
from engine_bridge._calls.call import NormalCall
from engine_bridge._calls.facts import inputs, members, without
from engine_bridge._calls.problems import clip
from engine_bridge._calls.variables import PEOPLE, PLURALS, Catalogue, Value, VariableInfo
from engine_bridge._errors import Problem, ProblemKind

_MOST_NAMED = 6

#: `{period: value}`.
Dated = Mapping[str, Value]


@attrs.frozen
class Input:
    """One variable of one person or unit."""

    variable: VariableInfo
    owner: str
    dated: Dated

    @property
    def name(self) -> str:
        return self.variable.name

    def __str__(self) -> str:
        return f"{self.name} of {clip(self.owner)}"

    def mended(self, what: str, dated: Dated, about: tuple[str, ...] = ()) -> "Misreading":
        return Misreading(self.name, what, mend=attrs.evolve(self, dated=dated), about=about)

    def refused(self, kind: ProblemKind, what: str, advice: str) -> "Misreading":
        path = f"situation.{PLURALS[self.variable.entity]}.{clip(self.owner)}.{self.name}"
        problem = Problem(path, f"{what} {advice}", kind, self.name)
        return Misreading(self.name, what, advice, problem=problem)


@attrs.frozen
class Trial:
    """Another reading of a call. `label` begins a sentence, as in "With 40 hours"."""

    label: str
    call: NormalCall


@attrs.frozen
class Misreading:
    """A way in which the engine misreads a call. `what` says how, and `advice` what to do.

    With `mend`, the meaning is evident and the call can be corrected. With `problem`, it is not,
    and the call should be refused. With `trial`, it is worth a hint only if that changes what
    was asked. `about` names the other variables that it concerns.
    """

    variable: str
    what: str
    advice: str = ""
    mend: Input | None = attrs.field(default=None, kw_only=True)
    problem: Problem | None = attrs.field(default=None, kw_only=True)
    trial: Trial | None = attrs.field(default=None, kw_only=True)
    about: tuple[str, ...] = attrs.field(default=(), kw_only=True)


@attrs.frozen
class Case:
    """A valid call under review."""

    call: NormalCall
    #: The situation before it was put in normal form, which hides what was omitted.
    written: Mapping[str, Any]
    catalogue: Catalogue
    #: The calculator's year.
    usual_year: int

    @property
    def year(self) -> str:
        return self.call.period[:4]

    @property
    def people(self) -> list[str]:
        return list(self.call.situation[PEOPLE])

    def units(self, entity: str) -> dict[str, list[str]]:
        return members(self.call.situation, entity)

    def inputs(self) -> list[Input]:
        found = inputs(self.call.situation)
        return [Input(self.catalogue[name], owner, dated) for name, owner, dated in found]

    def given(self, owner: str, *names: str) -> Any:
        """The value that holds in the call's year, of the first of `names` that has one."""
        for variable in filter(None, map(self.catalogue.get, names)):
            dated = (
                self.call.situation[PLURALS[variable.entity]].get(owner, {}).get(variable.name, {})
            )
            # A plain input carries over into later years. A computed one goes back to its formula.
            since = self.year if variable.computed else ""
            if periods := [when for when in dated if since <= when[:4] <= self.year]:
                return dated[max(periods)]
        return None

    def with_inputs(self, changed: Iterable[Input]) -> "Case":
        situation = without(self.call.situation, ())
        for each in changed:
            situation[PLURALS[each.variable.entity]][each.owner][each.name] = dict(each.dated)
        return attrs.evolve(self, call=attrs.evolve(self.call, situation=situation))

    def trial(self, label: str, values: Mapping[str, Mapping[str, Value]]) -> Trial:
        """The call with `{owner: {variable: value}}` set for its year, as far as the engine has
        those variables."""
        changed = (
            Input(self.catalogue[name], owner, {self.year: value})
            for owner, own in values.items()
            for name, value in own.items()
            if name in self.catalogue
            and owner in self.call.situation[PLURALS[self.catalogue[name].entity]]
        )
        return Trial(label, self.with_inputs(changed).call)


def read_case(arguments: str | Mapping[str, Any], year: int, catalogue: Catalogue) -> Case:
    """Raises `ArgumentsError` if the arguments are invalid."""
    call = normal_call(arguments, year, catalogue)
    return Case(call, as_written(arguments)["situation"], catalogue, year)


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(map(clip, names[:_MOST_NAMED])) + more


def shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:,.2f}".removesuffix(".00") if isinstance(value, int | float) else clip(value)
