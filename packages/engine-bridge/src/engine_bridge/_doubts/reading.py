"""Another reading of a prompt, and the household that it is a reading of."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, Literal

import attrs

from engine_bridge._calls.facts import inputs, members, stated
from engine_bridge._calls.variables import PEOPLE, Situation
from engine_bridge._doubts.links import Links, is_always_stated
from engine_bridge._doubts.meanings import spellings
from engine_bridge._doubts.setting import Setting, Values
from engine_bridge._vocabulary import vocabulary

Kind = Literal["suggested", "assumed", "unread", "two_readings", "rounding", "projected"]


@attrs.frozen(kw_only=True)
class Reading:
    """Another way to read a prompt. `Doubt` describes the fields that the two have in common.

    It is a `setting`, or else the whole `situation` as someone would enter it.
    """

    kind: Kind
    likely: bool
    question: str
    text: str
    settles: str
    input: str
    because: str = ""
    setting: Setting = attrs.field(factory=Setting)
    situation: Situation | None = None


@attrs.frozen(kw_only=True, slots=False)
class Subject:
    """A situation, and the `results` that are asked of it."""

    situation: Situation
    results: frozenset[str]
    state: str
    year: int
    links: Links
    #: What the engine gives for the situation, as far as it has been asked.
    known: Values = attrs.field(factory=dict)
    #: What it gives for the inputs that a prompt hides, when they are left out.
    unshown: Values = attrs.field(factory=dict)
    #: The prompt, if it is not one that makes all the usual assumptions.
    prompt: str | None = None

    @property
    def behind(self) -> Collection[str]:
        return self.links.behind(self.results, self.state)

    @cached_property
    def facts(self) -> dict[str, dict[str, Any]]:
        """What sets the household apart: each stated value that is not the default."""
        found = {}
        for name in sorted({name for name, _, _ in inputs(self.situation)}):
            default = self.links.catalogue[name].default
            own = {who: v for who, v in stated(self.situation, name).items() if v != default}
            if own and not is_always_stated(name):
                found[name] = own
        return found

    def lacking(self, name: str, fact: str | None = None) -> Iterator[str]:
        """The people, of those who have the fact, for whom the input is not stated."""
        catalogue = self.links.catalogue
        people = self.people_of(fact, self.facts[fact]) if fact else self.situation[PEOPLE]
        spelt = (each for each in spellings(name) if each in catalogue)
        told = {p for each in spelt for p in self.people_of(each, stated(self.situation, each))}
        return (each for each in people if each not in told)

    def people_of(self, name: str, owners: Collection[str]) -> list[str]:
        units = members(self.situation, self.links.catalogue[name].entity)
        return [person for owner in owners for person in units[owner]]

    def is_settled(self, name: str) -> bool:
        """Whether the prompt's assumptions answer for the input, with nothing listed otherwise."""
        return any(self._assumptions(name)) and not self.is_excepted(name)

    def is_excepted(self, name: str) -> bool:
        """Whether an assumption that would answer for the input is contradicted by a fact."""
        return any(re.search(each, fact) for each in self._assumptions(name) for fact in self.facts)

    def _assumptions(self, name: str) -> Iterator[str]:
        for words, names in vocabulary("doubts")["settled"].items():
            is_made = self.prompt is None or re.search(words, self.prompt, re.IGNORECASE)
            if is_made and re.search(names, name):
                yield names
