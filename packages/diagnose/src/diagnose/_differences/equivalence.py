"""Decide, place by place, whether a model's situation is the true one.

Two situations can be written differently and mean the same: the engine supplies defaults, infers
the head, and takes `state_name` for `state_code`. So wherever they are written differently, the
engine is asked what it has there in each. A place where it has the true value is *dormant*, and
no difference. It may be right only by way of something that is wrong (a head inferred from wrong
ages), so the search *watches* the dormant places that the engine computes.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from diagnose._differences.alignment import Alignment, Place
from diagnose._differences.differences import Difference, Edit, Fix, Kind, set_right
from diagnose._differences.situations import (
    PEOPLE,
    Periods,
    groups_of,
    rounds_to,
    same_value,
    show,
    show_value,
)
from diagnose._protocols import Describing, Evaluator, Values

ROUNDING = "rounding"


def is_computed(evaluator: Evaluator, variable: str) -> bool | None:
    """Whether the engine computes the variable; None if the evaluator does not say."""
    described = evaluator.variable(variable) if isinstance(evaluator, Describing) else None
    return described.computed if described else None


def value_at(values: Values, variable: str, member: str) -> Any:
    return values.get(variable, {}).get(member)


def _equal(true: Any, entered: Any) -> bool:
    """Where an evaluator reports nothing, an unset input is zero or false."""
    return same_value(true, entered) or not (true or entered)


def agrees(true: Any, entered: Any) -> bool:
    return _equal(true, entered) or rounds_to(true, entered)


class Judge:
    """Decides each place by what the engine has there in the two situations."""

    def __init__(self, alignment: Alignment, hidden: Collection[str], evaluator: Evaluator) -> None:
        self._alignment, self._hidden, self._evaluator = alignment, hidden, evaluator
        self._year = str(alignment.year)
        self._places = list(alignment.places())
        unlike = sorted({place.variable for place in self._places if not self._alike(place)})
        self._on_entered: Values = {}
        self._on_true: Values = {}
        if unlike:
            both = evaluator.evaluate([alignment.entered, alignment.true], unlike)
            self._on_entered, self._on_true = (evaluation.values for evaluation in both)

    def _alike(self, place: Place) -> bool:
        """Whether both set it, for the same periods."""
        entered, true = self._alignment.entered_at(place), self._alignment.true_at(place)
        return entered is not None and true is not None and entered.keys() == true.keys()

    def _true_value(self, place: Place) -> Any:
        given = self._alignment.true_at(place) or {}
        return given.get(self._year, value_at(self._on_true, place.variable, place.true_member))

    def _entered_value(self, place: Place) -> Any:
        given = self._alignment.entered_at(place) or {}
        return given.get(self._year, value_at(self._on_entered, place.variable, place.member))

    def verdicts(self) -> dict[Place, str]:
        """Each place as `same`, `dormant`, `rounding` or `differs`."""
        places = [*self._places, *self._silenced()]
        verdicts = {place: self._verdict(place) for place in places}
        return verdicts | dict.fromkeys(self._stand_ins(verdicts), "dormant")

    def _silenced(self) -> Iterator[Place]:
        """Places that neither sets, whose formula the model turned off by setting another's."""
        in_true = {place.variable for place in self._places if self._alignment.true_at(place)}
        overrides = {(p.table, p.variable) for p in self._places if p.variable not in in_true}
        for table, who, name, true_name in self._alignment.members():
            for variable in sorted(variable for where, variable in overrides if where == table):
                place = Place(table, who, name, true_name, variable)
                if self._alignment.entered_at(place) is None and self._verdict(place) == "differs":
                    yield place

    def _verdict(self, place: Place) -> str:
        entered, true = self._alignment.entered_at(place) or {}, self._alignment.true_at(place)
        if true and self._alike(place):
            pairs = [(true[when], entered[when]) for when in true]
        else:
            value = self._true_value(place)
            pairs = [(value, self._entered_value(place))]
            if not self._fills_the_year(entered):
                pairs += [(value, given) for given in entered.values()]
        if all(_equal(*pair) for pair in pairs):
            return "same" if self._alike(place) else "dormant"
        rounded = all(agrees(*pair) for pair in pairs) and self._may_be_money(place.variable)
        return ROUNDING if rounded else "differs"

    def _fills_the_year(self, periods: Periods) -> bool:
        return periods.keys() == {f"{self._year}-{month:02}" for month in range(1, 13)}

    def _may_be_money(self, variable: str) -> bool:
        evaluator = self._evaluator
        described = evaluator.variable(variable) if isinstance(evaluator, Describing) else None
        return described is None or (described.unit or "currency").startswith("currency")

    def _stand_ins(self, verdicts: Mapping[Place, str]) -> list[Place]:
        """Inputs that only the model set, and that are another way to state a true fact."""
        at = self._alignment
        own = [
            place
            for place, verdict in verdicts.items()
            if verdict == "differs" and at.entered_at(place) and not at.true_at(place)
        ]
        codes = {(p.table, p.member, str(self._true_value(p))) for p in verdicts if at.true_at(p)}
        repeated = [
            place
            for place in own
            if isinstance(value := self._entered_value(place), str)
            and (place.table, place.member, value) in codes
        ]
        arrived = [
            place
            for place, verdict in verdicts.items()
            if verdict != "differs"
            and not at.entered_at(place)
            and place.variable not in self._hidden
            and self._true_value(place)
        ]
        if not (own and arrived):
            return repeated
        without = [set_right(at, [self.fix([place])]) for place in own]
        found = self._evaluator.evaluate(without, sorted({place.variable for place in arrived}))
        return repeated + [
            place
            for place, evaluation in zip(own, found, strict=True)
            if not all(
                agrees(self._true_value(p), value_at(evaluation.values, p.variable, p.member))
                for p in arrived
            )
        ]

    def may_stray(self, edit: Edit) -> bool:
        """Whether setting other differences right could change what the engine has there."""
        given = self._alignment.entered_at(edit.place) or {}
        computed = is_computed(self._evaluator, edit.place.variable)
        return self._year not in given and computed is not False

    def _edit(self, place: Place) -> Edit:
        true, value = self._alignment.true_at(place), self._true_value(place)
        if true is None and self._alignment.entered_at(place) is None:
            true = {self._year: value}
        return Edit(place, true, value)

    def fix(self, places: Sequence[Place]) -> Fix:
        place, year = places[0], self._alignment.year
        entered, true = self._alignment.entered_at(place), self._alignment.true_at(place)
        kind: Kind
        if entered is None:
            kind = "left_out"
        elif true is None:
            kind = "overridden" if is_computed(self._evaluator, place.variable) else "added"
        else:
            kind = "wrong_value" if self._alike(place) else "other_period"
        difference = Difference(
            name=place.name,
            kind=kind,
            input=f"{'person' if place.table == PEOPLE else place.table}.{place.variable}",
            model=show(entered, year) if entered else _unset(self._entered_value(place)),
            true=show(true, year) if true else _unset(self._true_value(place)),
            hidden=entered is None and true is not None and place.variable in self._hidden,
        )
        return Fix(difference, tuple(map(self._edit, places)))

    def rounding(self, places: Sequence[Place]) -> Fix:
        difference = Difference(
            name=ROUNDING,
            kind="rounding",
            input=ROUNDING,
            model="rounded",
            true="exact",
            hidden=True,
        )
        return Fix(difference, tuple(map(self._edit, places)))

    def structural(self) -> Iterator[Fix]:
        at = self._alignment
        stated = {variable for facts in at.entered[PEOPLE].values() for variable in facts}
        for person in at.missing:
            withheld = frozenset(
                variable
                for variable in at.true[PEOPLE][person].keys() - stated
                if variable in self._hidden and is_computed(self._evaluator, variable) is not False
            )
            difference = Difference(
                name=person, kind="missing_person", input=person, model="absent", true="present"
            )
            yield Fix(difference, subject=person, withheld=withheld)
        for label, name in at.extra.items():
            difference = Difference(
                name=label, kind="extra_person", input=label, model="present", true="absent"
            )
            yield Fix(difference, subject=name)
        for group in groups_of(at.true):
            entered, true = (" | ".join(map(", ".join, units)) for units in at.divisions(group))
            if entered != true:
                difference = Difference(
                    name=group, kind="grouping", input=group, model=entered, true=true
                )
                yield Fix(difference, subject=group)


def _unset(arrived_at: Any) -> str:
    return f"unset (so {show_value(arrived_at)})" if arrived_at else "unset"
