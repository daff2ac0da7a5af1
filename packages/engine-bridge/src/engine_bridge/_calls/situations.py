"""A situation checked in full, and rewritten in normal form."""

from collections.abc import Mapping
from typing import Any

from engine_bridge._calls.inputs import read_input
from engine_bridge._calls.problems import Problems, clip, describe
from engine_bridge._calls.variables import MEMBERS, PEOPLE, PLURALS, Catalogue, Situation


def normal_situation(
    given: object, period: str, catalogue: Catalogue, problems: Problems, *, most: int | None = None
) -> Situation:
    """The normal form, which means nothing if `problems` grew. `most` limits people and units."""
    if not isinstance(given, Mapping):
        problems.add("situation", f"expected an object, got {describe(given)}", "value")
        return {}
    return _Reader(period, catalogue, problems, most).read(given)


class _Reader:
    def __init__(
        self, period: str, catalogue: Catalogue, problems: Problems, most: int | None
    ) -> None:
        self._period = period
        self._catalogue = catalogue
        self._problems = problems
        self._most = most

    def read(self, given: Mapping[Any, Any]) -> Situation:
        for key in given:
            if key == "axes":
                self._problems.add("situation.axes", "axes are not supported; make one call a case")
            elif key not in PLURALS.values():
                self._problems.add(
                    f"situation.{clip(key)}",
                    f"not a part of a situation; the parts are {', '.join(PLURALS.values())}",
                )
        if given.get(PEOPLE) in (None, {}):
            self._problems.add(f"situation.{PEOPLE}", "at least one person is required")
        people = {
            name: self._inputs("person", name, facts)
            for name, facts in self._named(PEOPLE, given.get(PEOPLE)).items()
        }
        situation = {PEOPLE: people}
        for entity, plural in PLURALS.items():
            if plural != PEOPLE:
                situation[plural] = self._group(entity, given.get(plural), list(people))
        return situation

    def _named(self, plural: str, given: object) -> dict[str, Mapping[Any, Any]]:
        path = f"situation.{plural}"
        if given is None:
            return {}
        if not isinstance(given, Mapping):
            self._problems.add(
                path, f"expected an object keyed by name, got {describe(given)}", "value"
            )
            return {}
        if self._most is not None and len(given) > self._most:
            self._problems.add(path, f"at most {self._most} are allowed, got {len(given)}")
        named = {}
        for name, facts in given.items():
            if not (isinstance(name, str) and name and name.isprintable()):
                self._problems.add(f"{path}.{clip(name)}", "a name must be printable text")
            if not isinstance(facts, Mapping):
                self._problems.add(
                    f"{path}.{clip(name)}",
                    f"expected an object of inputs, got {describe(facts)}",
                    "value",
                )
            named[name] = facts if isinstance(facts, Mapping) else {}
        return named

    def _group(self, entity: str, given: object, people: list[str]) -> dict[str, dict[str, Any]]:
        plural = PLURALS[entity]
        named = self._named(plural, given)
        if not named:
            return {entity: {MEMBERS: list(people)}}
        unplaced = dict.fromkeys(people, True)
        units = {}
        for name, facts in named.items():
            path = f"situation.{plural}.{clip(name)}.{MEMBERS}"
            members = self._members(path, facts.get(MEMBERS), unplaced)
            units[name] = {MEMBERS: members, **self._inputs(entity, name, facts)}
        for person in (person for person, waiting in unplaced.items() if waiting):
            # The engine gives such a person a unit of their own. That is what an unmarried
            # person's marital unit is, but a household of their own would be in another state.
            if entity == "marital_unit":
                name = str(person)
                while name in units:
                    name += "_"
                units[name] = {MEMBERS: [person]}
            elif all(unit[MEMBERS] for unit in units.values()):
                self._problems.add(
                    f"situation.{plural}",
                    f"'{clip(person)}' is not a member of any unit",
                    "membership",
                )
        return units

    def _members(self, path: str, given: object, unplaced: dict[str, bool]) -> list[str]:
        members = [given] if isinstance(given, str) else given
        if not isinstance(members, list | tuple) or not members:
            self._problems.add(
                path, "a list of one or more names from people is required", "membership"
            )
            return []
        for index, member in enumerate(members):
            if not isinstance(member, str):
                self._problems.add(
                    f"{path}[{index}]", f"expected a name, got {describe(member)}", "membership"
                )
            elif member not in unplaced:
                known = [clip(person) for person in unplaced]
                self._problems.unknown(f"{path}[{index}]", "person", member, known)
            elif not unplaced[member]:
                self._problems.add(
                    f"{path}[{index}]", f"'{clip(member)}' is listed more than once", "membership"
                )
            else:
                unplaced[member] = False
        return list(members)

    def _inputs(self, entity: str, owner: str, facts: Mapping[Any, Any]) -> dict[str, Any]:
        inputs = {}
        owner_path = f"situation.{PLURALS[entity]}.{clip(owner)}"
        for name, given in facts.items():
            if name == MEMBERS and entity != "person":
                continue
            path = f"{owner_path}.{clip(name)}"
            variable = self._catalogue.get(name)
            if variable is None:
                self._problems.unknown(path, "variable", name, self._catalogue)
                continue
            if variable.entity != entity:
                self._problems.add(
                    path,
                    f"{name} is a {variable.entity} variable; "
                    f"set it under {PLURALS[variable.entity]}",
                    "wrong_entity",
                    name,
                )
            if values := read_input(variable, given, self._period, path, self._problems):
                inputs[name] = values
        return inputs
