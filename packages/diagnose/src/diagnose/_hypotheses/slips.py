"""A slip that a model might make, and the steps on which it could be made."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Literal

import attrs

from diagnose._protocols import Derivation, Parameter, Step
from diagnose._wording import amount as dollars

#: From the likeliest to the least likely, where several give the answer.
FAMILIES = (
    "conventions",
    "earlier_year",
    "listed_amount",
    "step_left_out",
    "stated_number",
    "filing_status",
    "miscount",
)


@attrs.frozen(kw_only=True, eq=False)
class Slip:
    family: str
    cause: str
    #: What was done, as it reads after "With": "the standard deduction left out".
    deed: str
    variable: str
    label: str
    claimed: float | str | None
    engine: float | str | None
    steps: tuple[Mapping[str, Any], ...] = ()
    parameters: tuple[Mapping[str, Any], ...] = ()
    #: The keys of the steps at which it enters the calculation.
    enters: frozenset[str] = frozenset()
    #: The keys of steps at which a slip of this family, if it fits too, makes this one idle.
    said_better_at: frozenset[str] = frozenset()
    #: What an explanation would show of it: its `claimed` amount, or that a step is ruled "in"
    #: or "out", or a choice by "name". None if no words could tell it from another slip.
    shown_by: Literal["amount", "in", "out", "name"] | None = None
    #: The step that an explanation would name, if it is not the one that is forced.
    named_as: str = ""
    quote: str = ""


class Working:
    """What bears on one output."""

    def __init__(self, derivation: Derivation) -> None:
        self.by_key = {step.key: step for step in derivation.steps}
        self.result = derivation.steps[-1]
        self._readers = Counter(key for step in derivation.steps for key in step.bearing)
        #: What bears on the result, in the order of the calculation, without the result itself.
        self.live = [step for step in derivation.steps[:-1] if step.key in self._readers]

    @cached_property
    def amounts(self) -> list[Step]:
        """The computed amounts, without those that only hand on another's."""
        computed = (step for step in self.live if step.source == "computed" and is_money(step))
        return [step for step in computed if self.total(step) and not self._hands_on(step)]

    def total(self, step: Step) -> float:
        return float(step.values[step.about] if step.about else sum(step.values.values()))

    def following(self, *steps: Step) -> frozenset[str]:
        """The keys of the later amounts that these bear on, directly or through others."""
        first = {step.key for step in steps}
        found = set(first)
        for step in self.live:
            if is_money(step) and not found.isdisjoint(step.bearing):
                found.add(step.key)
        return frozenset(found - first)

    def forcing(self, step: Step, value: object, member: str | None = None) -> dict[str, Any]:
        """The step at this value, for the member, or else for whomever it is about."""
        member = member or step.about
        where = {"member": member} if member else {}
        when = {} if step.key == step.variable else {"period": step.period}
        return {"variable": step.variable, "value": value, **where, **when}

    def repeated(self, step: Step) -> list[Step]:
        """The steps just before it that have the same amount."""
        below = filter(is_money, (self.by_key[key] for key in step.bearing))
        return [each for each in below if abs(self.total(each) - self.total(step)) < 0.005]

    def _hands_on(self, step: Step) -> bool:
        # Where another step reads the same amount, as a cap does, the two do different work.
        return any(self._readers[each.key] == 1 for each in self.repeated(step))


def is_money(step: Step) -> bool:
    return (step.unit or "").startswith("currency")


def kind_of(step: Step) -> type:
    return type(next(iter(step.values.values())))


def spoken(label: str) -> str:
    """A label as it reads inside a sentence. A name, such as a state's, keeps its capital."""
    first, _, rest = label.partition(" ")
    is_name = not first[1:].islower() or rest[:1].isupper() or first in _NAMES
    return label if is_name else label[:1].lower() + label[1:]


def figure(value: float, parameter: Parameter) -> str:
    if parameter.unit == "/1":
        return f"{value * 100:.4g}%"
    return dollars(value) if (parameter.unit or "").startswith("currency") else f"{value:,.6g}"


def words_of(variable: str) -> Iterator[str]:
    return (word for word in variable.lower().split("_") if word)


_NAMES = frozenset(
    "Alabama Alaska Arizona Arkansas California Colorado Connecticut Delaware Florida Georgia "  # noqa: SIM905
    "Hawaii Idaho Illinois Indiana Iowa Kansas Kentucky Louisiana Maine Maryland Massachusetts "
    "Michigan Minnesota Mississippi Missouri Montana Nebraska Nevada Ohio Oklahoma Oregon "
    "Pennsylvania Tennessee Texas Utah Vermont Virginia Washington Wisconsin Wyoming "
    "Medicaid Medicare".split()
)
