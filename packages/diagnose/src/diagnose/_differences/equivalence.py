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
from diagnose._differences.situations import PEOPLE, rounds_to, same_value, show, show_value
from diagnose._protocols import Evaluator, Values, described

ROUNDING = "rounding"


def may_be_computed(evaluator: Evaluator, variable: str) -> bool:
    return (found := described(evaluator, variable)) is None or found.computed


def is_computed(evaluator: Evaluator, variable: str) -> bool:
    return (found := described(evaluator, variable)) is not None and found.computed


def agrees(true: Any, values: Values, place: Place) -> bool:
    """Whether the engine's `values` on the model's situation have the true one at this place."""
    return _is_near(true, values.get(place.variable, {}).get(place.member))


def _equal(true: Any, entered: Any) -> bool:
    """Where an evaluator reports nothing, an unset input is zero or false."""
    return same_value(true, entered) or not (true or entered)


def _is_near(true: Any, entered: Any) -> bool:
    return _equal(true, entered) or rounds_to(true, entered)


class Judge:
    """Decides each place by what the engine has there in the two situations."""

    def __init__(self, alignment: Alignment, hidden: Collection[str], evaluator: Evaluator) -> None:
        self._alignment, self._hidden, self._evaluator = alignment, hidden, evaluator
        self._year = str(alignment.year)
        self._places = list(alignment.places())
        self._on_entered: Values = {}
        self._on_true: Values = {}
        if unlike := sorted({place.variable for place in self._places if not place.is_alike}):
            both = evaluator.evaluate([alignment.entered, alignment.true], unlike)
            self._on_entered, self._on_true = (evaluation.values for evaluation in both)

    def _true_value(self, place: Place) -> Any:
        arrived_at = self._on_true.get(place.variable, {}).get(place.true_member)
        return (place.true or {}).get(self._year, arrived_at)

    def _entered_value(self, place: Place) -> Any:
        arrived_at = self._on_entered.get(place.variable, {}).get(place.member)
        return (place.entered or {}).get(self._year, arrived_at)

    def verdicts(self) -> dict[Place, str]:
        """Each place as `same`, `dormant`, `rounding` or `differs`."""
        verdicts = {place: self._verdict(place) for place in (*self._places, *self._silenced())}
        return verdicts | dict.fromkeys(self._stand_ins(verdicts), "dormant")

    def _silenced(self) -> Iterator[Place]:
        """Places that neither sets, whose formula the model turned off by setting another's."""
        in_true = {place.variable for place in self._places if place.true}
        overrides = {(p.table, p.variable) for p in self._places if p.variable not in in_true}
        for table, variable in sorted(overrides):
            for member in self._alignment.members(table):
                place = self._alignment.place(table, member, variable)
                if not place.entered and self._verdict(place) == "differs":
                    yield place

    def _verdict(self, place: Place) -> str:
        entered = place.entered or {}
        if place.true and place.is_alike:
            pairs = [(value, entered[when]) for when, value in place.true.items()]
        else:
            fills_the_year = entered.keys() == {f"{self._year}-{n:02}" for n in range(1, 13)}
            given = [self._entered_value(place), *(() if fills_the_year else entered.values())]
            pairs = [(self._true_value(place), each) for each in given]
        if all(_equal(*pair) for pair in pairs):
            return "same" if place.is_alike else "dormant"
        rounded = all(_is_near(*pair) for pair in pairs) and self._may_be_money(place.variable)
        return ROUNDING if rounded else "differs"

    def _may_be_money(self, variable: str) -> bool:
        found = described(self._evaluator, variable)
        return found is None or (found.unit or "currency").startswith("currency")

    def _stand_ins(self, verdicts: Mapping[Place, str]) -> list[Place]:
        """Inputs that only the model set, and that are another way to state a true fact."""
        differing = {place for place, verdict in verdicts.items() if verdict == "differs"}
        own = [p for p in verdicts if p in differing and p.entered and not p.true]
        codes = {(p.table, p.member, str(self._true_value(p))) for p in verdicts if p.true}
        repeated = [
            place
            for place in own
            if isinstance(value := self._entered_value(place), str)
            and (place.table, place.member, value) in codes
        ]
        unset = (p for p in verdicts if p not in differing and not p.entered)
        arrived = [p for p in unset if p.variable not in self._hidden and self._true_value(p)]
        if not (own and arrived):
            return repeated
        without = [set_right(self._alignment, [self.fix([place])]) for place in own]
        found = self._evaluator.evaluate(without, sorted({place.variable for place in arrived}))
        return repeated + [
            place
            for place, evaluation in zip(own, found, strict=True)
            if not all(agrees(self._true_value(p), evaluation.values, p) for p in arrived)
        ]

    def may_stray(self, place: Place) -> bool:
        """Whether setting other differences right could change what the engine has there."""
        is_set = self._year in (place.entered or {})
        return not is_set and may_be_computed(self._evaluator, place.variable)

    def edits(self, places: Sequence[Place]) -> tuple[Edit, ...]:
        valued = ((place, self._true_value(place)) for place in places)
        return tuple(
            Edit(place, place.true if place.true or place.entered else {self._year: value}, value)
            for place, value in valued
        )

    def fix(self, places: Sequence[Place]) -> Fix:
        place, year = places[0], self._alignment.year
        entered, true = place.entered, place.true
        kind: Kind
        if entered is None:
            kind = "left_out"
        elif true is None:
            kind = "overridden" if is_computed(self._evaluator, place.variable) else "added"
        else:
            kind = "wrong_value" if place.is_alike else "other_period"
        difference = Difference(
            name=place.name,
            kind=kind,
            input=f"{'person' if place.table == PEOPLE else place.table}.{place.variable}",
            model=show(entered, year) if entered else _unset(self._entered_value(place)),
            true=show(true, year) if true else _unset(self._true_value(place)),
            hidden=entered is None and true is not None and place.variable in self._hidden,
        )
        return Fix(difference, self.edits(places))


def _unset(arrived_at: Any) -> str:
    return f"unset (so {show_value(arrived_at)})" if arrived_at else "unset"
