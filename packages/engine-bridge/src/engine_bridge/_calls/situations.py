"""A situation checked in full, and rewritten in normal form."""

from collections.abc import Mapping
from typing import Any

import attrs

from engine_bridge._calls.inputs import read_input
from engine_bridge._calls.problems import Problems, clip
from engine_bridge._calls.variables import MEMBERS, PEOPLE, PLURALS, Catalogue, Situation


def normal_situation(
    given: object, period: str, catalogue: Catalogue, problems: Problems, *, most: int | None = None
) -> Situation:
    """The normal form, which means nothing if `problems` grew. `most` limits people and units."""
    if not isinstance(given, Mapping):
        problems.expected("situation", "an object", given)
        return {}
    for key in given:
        if key == "axes":
            problems.add("situation.axes", "axes are not supported; make one call a case")
        elif key not in PLURALS.values():
            message = f"not a part of a situation; the parts are {', '.join(PLURALS.values())}"
            problems.add(f"situation.{clip(key)}", message)
    if given.get(PEOPLE) in (None, {}):
        problems.add(f"situation.{PEOPLE}", "at least one person is required")
    reader = _Reader(period, catalogue, problems, most)
    named = reader.named(PEOPLE, given.get(PEOPLE))
    situation = {PEOPLE: {name: reader.inputs("person", name, named[name]) for name in named}}
    for entity, plural in PLURALS.items():
        if plural != PEOPLE:
            situation[plural] = reader.group(entity, given.get(plural), list(named))
    return situation


@attrs.frozen
class _Reader:
    period: str
    catalogue: Catalogue
    problems: Problems
    most: int | None

    def named(self, plural: str, given: object) -> dict[str, Mapping[Any, Any]]:
        path = f"situation.{plural}"
        if not isinstance(given, Mapping):
            if given is not None:
                self.problems.expected(path, "an object keyed by name", given)
            return {}
        if self.most is not None and len(given) > self.most:
            self.problems.add(path, f"at most {self.most} are allowed, got {len(given)}")
        for name, facts in given.items():
            if not (isinstance(name, str) and name and name.isprintable()):
                self.problems.add(f"{path}.{clip(name)}", "a name must be printable text")
            if not isinstance(facts, Mapping):
                self.problems.expected(f"{path}.{clip(name)}", "an object of inputs", facts)
        return {name: facts if isinstance(facts, Mapping) else {} for name, facts in given.items()}

    def group(self, entity: str, given: object, people: list[str]) -> dict[str, dict[str, Any]]:
        plural = PLURALS[entity]
        named = self.named(plural, given)
        if not named:
            return {entity: {MEMBERS: people}}
        unplaced = dict.fromkeys(people, True)
        units = {}
        for name, facts in named.items():
            path = f"situation.{plural}.{clip(name)}.{MEMBERS}"
            members = self.members(path, facts.get(MEMBERS), unplaced)
            units[name] = {MEMBERS: members, **self.inputs(entity, name, facts)}
        for person in (person for person, waiting in unplaced.items() if waiting):
            # The engine gives such a person a unit of their own. That is what an unmarried
            # person's marital unit is, but a household of their own would be in another state.
            if entity == "marital_unit":
                name = str(person)
                while name in units:
                    name += "_"
                units[name] = {MEMBERS: [person]}
            elif all(unit[MEMBERS] for unit in units.values()):
                message = f"'{clip(person)}' is not a member of any unit"
                self.problems.add(f"situation.{plural}", message, "membership")
        return units

    def members(self, path: str, given: object, unplaced: dict[str, bool]) -> list[str]:
        members = [given] if isinstance(given, str) else given
        if not isinstance(members, list | tuple) or not members:
            message = "a list of one or more names from people is required"
            self.problems.add(path, message, "membership")
            return []
        for index, member in enumerate(members):
            at = f"{path}[{index}]"
            if not isinstance(member, str):
                self.problems.expected(at, "a name", member, "membership")
            elif member not in unplaced:
                self.problems.unknown(at, "person", member, list(map(clip, unplaced)))
            elif not unplaced[member]:
                self.problems.add(at, f"'{clip(member)}' is listed more than once", "membership")
            else:
                unplaced[member] = False
        return list(members)

    def inputs(self, entity: str, owner: str, facts: Mapping[Any, Any]) -> dict[str, Any]:
        inputs = {}
        owner_path = f"situation.{PLURALS[entity]}.{clip(owner)}"
        for name, given in facts.items():
            if name == MEMBERS and entity != "person":
                continue
            path = f"{owner_path}.{clip(name)}"
            variable = self.catalogue.get(name)
            if variable is None:
                self.problems.unknown(path, "variable", name, self.catalogue)
                continue
            if (own := variable.entity) != entity:
                message = f"{name} is a {own} variable; set it under {PLURALS[own]}"
                self.problems.add(path, message, "wrong_entity", name)
            if values := read_input(variable, given, self.period, path, self.problems):
                inputs[name] = values
        return inputs
