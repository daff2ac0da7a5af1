"""A record's successful calculations: what was asked, what came back, and about whom."""

import functools
import json
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from diagnose._differences.matching import match_people
from diagnose._differences.situations import normal_form
from diagnose._protocols import Evaluator, Household, Normalizing, Output, Situation
from diagnose._records.record import Record, RecordError, ToolCall
from diagnose._scores.hits import hits


@attrs.frozen
class Returned:
    """One variable of a result."""

    variable: str
    entity: str | None
    period: str
    values: Mapping[str, Any]


@attrs.frozen(slots=False, eq=False)
class Calculation:
    """A call that succeeded. `index` counts among all of the record's, failed ones included."""

    index: int
    arguments: str
    situation: Situation
    returned: tuple[Returned, ...]
    _record: Record
    _household: Household

    @functools.cached_property
    def _for_the_year(self) -> dict[str, Mapping[str, Any]]:
        year = str(self._household.year)
        return {item.variable: item.values for item in self.returned if item.period == year}

    def computed(self, output: Output) -> bool:
        return any(variable in self._for_the_year for variable in output.variables)

    @functools.cached_property
    def outputs_computed(self) -> int:
        return sum(map(self.computed, self._household.outputs))

    @functools.cached_property
    def people(self) -> dict[str, str]:
        """The board's name for each person who is there, to their name in this call."""
        true = normal_form(self._household.situation, self._household.year)
        return match_people(self.situation, true, self._answers_agreeing)

    def _answers_agreeing(self, person: str, name: str) -> int:
        return sum(
            hits(self._record.predictions.get(output.key), value, binary=output.binary)
            for output in self._household.outputs
            if output.person == person
            and (value := output.read(self._for_the_year, name)) is not None
        )

    def read(self, output: Output, values: Mapping[str, Any] | None = None) -> float | None:
        """The output in this call's result, or in other values calculated on its situation."""
        if output.person and output.person not in self.people:
            return None
        person = self.people[output.person] if output.person else None
        return output.read(self._for_the_year if values is None else values, person)

    def evidence(self, role: str) -> dict[str, Any]:
        """The fields of `CallEvidence` that name this call, and why it was chosen."""
        return {
            "answering_call": self.index,
            "answering_call_role": role,
            "situation": self.situation,
        }

    def as_understood_by(self, evaluator: Evaluator) -> Situation:
        """The situation with its bare values dated as the calculator dates them."""
        if isinstance(evaluator, Normalizing):
            try:
                given = evaluator.normalize(self.arguments).situation
            except ValueError:
                # Another calculator accepted it; evaluating it will tell whether this one can.
                return self.situation
            return _renamed(normal_form(given, self._household.year), self._record.renames)
        return self.situation


@attrs.frozen
class Calls:
    """The calculations of a record that succeeded, in order."""

    record: Record
    household: Household
    made: tuple[Calculation, ...]

    @classmethod
    def of(cls, record: Record, household: Household) -> "Calls":
        """Raises `RecordError`."""
        made = []
        for index, call in ((n, c) for n, c in enumerate(record.calculations) if c.successful):
            try:
                situation, returned = _read(call, household.year, record.renames)
            except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
                raise RecordError(
                    f"The record of {record.scenario_id} is damaged: calculation {index + 1} "
                    f"succeeded, yet its arguments or results cannot be read ({error})"
                ) from error
            made.append(Calculation(index, call.arguments, situation, returned, record, household))
        return cls(record, household, tuple(made))

    def about(self, key: str) -> "Calls":
        """Those of the conversation that asked for the output. The model never saw the others."""
        if not self.record.parts:
            return self
        record = self.record.about(key)
        every, own = self.record.calculations, set(map(id, record.calculations))
        made = tuple(each for each in self.made if id(every[each.index]) in own)
        return Calls(record, self.household, made)

    @property
    def main(self) -> Calculation | None:
        return fullest(each for each in self.made if each.outputs_computed)

    def last_to_compute(self, output: Output) -> Calculation | None:
        return next((c for c in reversed(self.about(output.key).made) if c.computed(output)), None)


def fullest(among: Iterable[Calculation]) -> Calculation | None:
    """The one that computed the most outputs; a tie goes to the later."""
    return max(among, key=lambda found: (found.outputs_computed, found.index), default=None)


def _read(
    call: ToolCall, year: int, renames: Mapping[str, str | None]
) -> tuple[Situation, tuple[Returned, ...]]:
    arguments = json.loads(call.arguments)
    given, period = arguments["situation"], str(arguments.get("period") or year)
    situation = normal_form(json.loads(given) if isinstance(given, str) else given, period)
    if not situation["people"]:
        raise ValueError("its situation has no people")
    returned = tuple(
        Returned(
            renames.get(variable) or variable,
            item.get("entity"),
            str(item.get("period", period)),
            _flat(item),
        )
        for variable, item in (call.result or {})["results"].items()
        if "values" in item
    )
    return _renamed(situation, renames), returned


def _renamed(situation: Situation, renames: Mapping[str, str | None]) -> Situation:
    """Else an input that was right on the earlier engine would be blamed as left out."""
    if not renames:
        return situation
    return {
        table: {
            member: {now: given for old, given in inputs.items() if (now := renames.get(old, old))}
            for member, inputs in members.items()
        }
        for table, members in situation.items()
    }


def _flat(item: Mapping[str, Any]) -> dict[str, Any]:
    values = dict(item["values"].items())
    # Refuses NaN, which no calculator returns.
    json.dumps(values, allow_nan=False)
    if any(isinstance(value, list | dict) for value in values.values()):
        raise ValueError("a value is a list or an object")
    return values
