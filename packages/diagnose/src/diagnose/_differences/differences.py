"""A difference between a model's situation and the true one, and setting it right."""

from collections.abc import Iterable, Mapping
from typing import Literal

import attrs

from diagnose._differences.alignment import Alignment, Place
from diagnose._differences.situations import MEMBERS, PEOPLE, Periods, groups_of, inputs_of
from diagnose._protocols import Situation

Kind = Literal[
    "left_out",
    "wrong_value",
    "other_period",
    "added",
    "overridden",
    "missing_person",
    "extra_person",
    "grouping",
    "rounding",
]
Blame = Literal["model", "board", "both", "engine"]


@attrs.frozen(kw_only=True)
class Difference:
    """One place where a model's situation is not the true one.

    `name` is as it stands in a repair, and `input` as in PolicyBench's columns. `model` and `true`
    are for reading. `hidden` marks the board's doing: what its prompt did not show.
    """

    name: str
    kind: Kind
    input: str
    model: str
    true: str
    hidden: bool = False


@attrs.frozen
class Edit:
    """Give `place` its true input, or unset it. `value` is what the engine then has there."""

    place: Place
    periods: Periods | None
    value: object


@attrs.frozen
class Fix:
    """How to set one difference right. `subject` is the person or group of a structural one."""

    difference: Difference
    edits: tuple[Edit, ...] = ()
    subject: str = ""
    # Of a missing person: facts that are left for the engine to infer, as everyone else's were.
    withheld: frozenset[str] = frozenset()

    @property
    def variables(self) -> frozenset[str]:
        return frozenset(edit.place.variable for edit in self.edits)


def set_right(alignment: Alignment, fixes: Iterable[Fix]) -> Situation:
    """The model's situation, with its own names and order, and these differences set right."""
    fixes = list(fixes)
    situation = {
        table: {name: dict(row) for name, row in rows.items()}
        for table, rows in alignment.entered.items()
    }
    subjects = {(fix.difference.kind, fix.subject): fix for fix in fixes}
    for person in alignment.true[PEOPLE]:
        if fix := subjects.get(("missing_person", person)):
            facts = alignment.true[PEOPLE][person].items()
            name = alignment.names[PEOPLE][person]
            situation[PEOPLE][name] = {v: given for v, given in facts if v not in fix.withheld}
            for group in groups_of(alignment.true):
                _bring_home(situation, alignment, group, [person])
    for kind, subject in subjects:
        if kind == "extra_person":
            del situation[PEOPLE][subject]
    for group in groups_of(alignment.true):
        if ("grouping", group) in subjects:
            _bring_home(situation, alignment, group, alignment.true[PEOPLE])
        situation[group] = _inhabited(situation[group], situation[PEOPLE])
    _edit(situation, [edit for fix in fixes for edit in fix.edits], str(alignment.year))
    return situation


def _bring_home(
    situation: Situation, alignment: Alignment, group: str, people: Iterable[str]
) -> None:
    units = situation[group]
    for person in people:
        name = alignment.names[PEOPLE][person]
        for true_name, true_unit in alignment.true[group].items():
            if person in true_unit[MEMBERS] and name in situation[PEOPLE]:
                for unit in units.values():
                    unit[MEMBERS] = [member for member in unit[MEMBERS] if member != name]
                empty = {MEMBERS: [], **inputs_of(true_unit)}
                units.setdefault(alignment.names[group][true_name], empty)[MEMBERS].append(name)


def _inhabited(units: Situation, people: Mapping[str, object]) -> Situation:
    for unit in units.values():
        unit[MEMBERS] = [member for member in unit[MEMBERS] if member in people]
    return {name: unit for name, unit in units.items() if unit[MEMBERS]}


def _edit(situation: Situation, edits: list[Edit], year: str) -> None:
    edits = [edit for edit in edits if edit.place.member in situation[edit.place.table]]
    for edit in edits:
        row = situation[edit.place.table][edit.place.member]
        if edit.periods is None:
            row.pop(edit.place.variable, None)
        else:
            row[edit.place.variable] = edit.periods
    # While one member has an input, the engine gives the rest its default and not its formula,
    # so there unsetting would not set it right.
    for edit in edits:
        rows, variable = situation[edit.place.table], edit.place.variable
        unset = edit.periods is None and edit.value is not None
        if unset and any(variable in row for row in rows.values()):
            rows[edit.place.member][variable] = {year: edit.value}
