"""What a household can be asked, and how each answer is read from the engine's values."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

import attrs

from engine_bridge._board.storage.checking import Text, checked
from engine_bridge._board.storage.files import quote
from engine_bridge._errors import BoardError
from engine_bridge._vocabulary import vocabulary

PERSONAL = "person_"
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,199}")


@attrs.frozen(kw_only=True)
class Output:
    """One question on a board.

    `variables` are the engine variables that answer it: the first is preferred, and the others
    count as the same. `binary` says that the answer is yes or no, and not an amount. `group` is
    the name under which it is weighted.
    """

    key: str
    variables: tuple[str, ...]
    binary: bool
    person: str | None
    group: str
    description: str

    def read(
        self, values: Mapping[str, Mapping[str, object]], person: str | None = None
    ) -> float | None:
        """This output's value in `{variable: {member or unit: value}}`, or None if it is absent.

        Give `person` where the situation calls this output's person by another name.
        """
        for variable in self.variables:
            members = values.get(variable) or {}
            held = list(members.values())
            if self.person is not None:
                held = [members.get(self.person if person is None else person)]
            numbers = [float(v) for v in held if isinstance(v, int | float) and math.isfinite(v)]
            if numbers and len(numbers) == len(held):
                total = math.fsum(numbers)
                return float(total > 0) if self.binary else total
        return None


@attrs.frozen(kw_only=True)
class Definition:
    """A group of outputs: one for the household or, if `personal`, one for each person.

    A personal group is named `person_...`. Each person's name takes the place of `person` in the
    key, and of `{person}` in the description. `confirmed` marks an amount whose references read as
    yes or no, and which a user has said is money all the same.
    """

    group: str
    variables: tuple[str, ...]
    binary: bool
    personal: bool = False
    description: Text
    confirmed: bool = attrs.field(default=False, eq=False)

    def output(self, person: str | None) -> Output:
        return Output(
            key=self.group if person is None else f"{person}_{self.group.removeprefix(PERSONAL)}",
            variables=self.variables,
            binary=self.binary,
            person=person,
            group=self.group,
            description=self.description.replace("{person}", person or "anyone"),
        )


def parse_definition(group: str, fields: Mapping[str, Any], where: str) -> Definition:
    """One entry of an outputs.json."""
    personal = fields.get("personal", group.startswith(PERSONAL))
    if personal not in (False, group.startswith(PERSONAL)):
        raise BoardError(f"{where}: only an output named {PERSONAL}... can be personal")
    stem = group.removeprefix(PERSONAL) if personal else group
    names = fields.get("variable", stem)
    variables = tuple(names) if isinstance(names, list) and names else (names,)
    for name in (group, *variables):
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise BoardError(f"{where}: {quote(name)} is not the name of a variable")
    kind = str(fields.get("type")).strip().casefold()
    if kind not in ("amount", "yes_or_no"):
        given = quote(fields.get("type"))
        raise BoardError(f"{where}: type must be 'amount' or 'yes_or_no', not {given}")
    words = stem.replace("_", " ") + (", for {person}" if personal else "")
    settled = {"group": group, "variables": variables, "personal": bool(personal)}
    settled["binary"] = kind == "yes_or_no"
    return checked({"description": words, **fields, **settled}, Definition, where)


_STATED = vocabulary("outputs")
#: Every group that PolicyBench has asked.
KNOWN = {group: parse_definition(group, fields, group) for group, fields in _STATED.items()}
PUBLISHED_WEIGHTS: dict[str, float] = {
    group: fields["weight"] for group, fields in sorted(_STATED.items()) if "weight" in fields
}
#: The 18 groups that it asks and weights today.
STANDARD = {group: each for group, each in KNOWN.items() if group in PUBLISHED_WEIGHTS}


def possible_outputs(people: Sequence[str], own: Iterable[Definition] = ()) -> tuple[Output, ...]:
    """Every output that a household of these people can be asked, in the order of a prompt.

    `own` are a board's own groups, which replace standard ones of the same name. Keys are built
    from the people and never split, so `head_head_start_eligible` has one reading.
    """
    groups = STANDARD | {each.group: each for each in own}
    runs = [list(run) for _, run in groupby(STANDARD, key=lambda group: groups[group].personal)]
    runs += ([group] for group in sorted(groups.keys() - STANDARD.keys()))
    return tuple(
        groups[group].output(name)
        for run in runs
        for name in (people if groups[run[0]].personal else [None])
        for group in run
    )


def usual_outputs(
    people: Sequence[str], children: Sequence[str], chosen: Sequence[Definition] = ()
) -> tuple[Output, ...]:
    """The outputs of the chosen groups or else PolicyBench's, but Head Start only of children."""
    groups = {each.group for each in chosen} or STANDARD
    return tuple(
        each
        for each in possible_outputs(people, chosen)
        if each.group in groups
        and (each.person in children or not _STATED.get(each.group, {}).get("children_only"))
    )
