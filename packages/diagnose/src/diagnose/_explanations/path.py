"""The steps on the way to one output of one household."""

import functools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from diagnose._explanations.data import PROVISIONS, STATES
from diagnose._protocols import Derivation, Parameter, Step
from diagnose._scores.hits import TOLERANCE_USD, hits

MONTHS = 12
# "Supplemental Security Income (SSI)" is SSI.
_SPELLED_OUT = re.compile(r"(?:Temporary|Supplemental|Special) [\w, ]+ \(([A-Z]{3,})\)")
_NAMES = frozenset({*STATES.values(), "Medicaid", "Medicare"})


def total(values: Mapping[str, Any] | None, member: str | None = None) -> float | None:
    """One member's value, or the sum of all; None where the engine gave no number."""
    held = [(values or {}).get(member)] if member else list((values or {}).values())
    numbers = [value for value in held if isinstance(value, int | float) and math.isfinite(value)]
    return math.fsum(numbers) if numbers and len(numbers) == len(held) else None


def is_money(step: Step) -> bool:
    return (step.unit or "").startswith("currency") and total(step.values) is not None


def spoken(label: str) -> str:
    """A label as it reads inside a sentence. A name, such as a state's, keeps its capital."""
    label = _SPELLED_OUT.sub(r"\1", label)
    first, _, rest = label.partition(" ")
    is_name = not first[1:].islower() or rest[:1].isupper() or first in _NAMES
    return label if is_name else label[:1].lower() + label[1:]


def kind_of(step: Step) -> type:
    return type(next(iter(step.values.values())))


class Path:
    """A derivation, indexed. `steps` has this year's by variable, each after those it needs."""

    def __init__(self, derivation: Derivation, state: str = "") -> None:
        self.derivation, self.state = derivation, state
        self.result = derivation.steps[-1]
        self._by_key = {step.key: step for step in derivation.steps}
        self.steps = {key: step for key, step in self._by_key.items() if key == step.variable}
        self.values = {variable: step.values for variable, step in self.steps.items()}
        self.order = {variable: index for index, variable in enumerate(self.steps)}
        self._beneath: dict[str, frozenset[str]] = {}
        self._slack: dict[str, float] = {}

    def value(self, variable: str, member: str | None = None) -> float:
        return total(self.steps[variable].values, member) or 0.0

    def label(self, variable: str) -> str:
        return str(PROVISIONS["labels"].get(variable) or spoken(self.steps[variable].label))

    def beneath(self, variable: str) -> frozenset[str]:
        """Every step that this one depends on."""
        if variable not in self._beneath:
            self._beneath[variable] = frozenset(self._below(variable, bearing=False))
        return self._beneath[variable]

    def deciding(self, variable: str, *, short_of: Iterable[str] = ()) -> Iterator[Step]:
        """The steps that decide this one here, nearest first, and none at or under `short_of`."""
        below = self._below(variable, bearing=True, short_of=short_of)
        return (self.steps[key] for key in below if key in self.steps)

    @functools.cached_property
    def bearing(self) -> frozenset[str]:
        """The steps that decide the result here."""
        return frozenset(self._below(self.result.key, bearing=True))

    @functools.cached_property
    def live(self) -> list[Step]:
        """The same in order, and then the result."""
        return [s for key, s in self.steps.items() if key in self.bearing or s is self.result]

    @functools.cached_property
    def law(self) -> Mapping[str, list[tuple[Step, Parameter]]]:
        """Where each parameter is read, by its path and by its table's. What bears comes first."""
        found: dict[str, list[tuple[Step, Parameter]]] = {}
        read = [(step, each) for step in self.steps.values() for each in step.parameters]
        for step, each in sorted(
            read, key=lambda r: (r[0].key not in self.bearing, not r[1].bears)
        ):
            for name in {each.path, each.table}:
                found.setdefault(name, []).append((step, each))
        return found

    @functools.cached_property
    def why(self) -> str:
        return self.derivation.text()

    def equals_result(self, variable: str) -> bool:
        return hits(self.value(variable), total(self.result.values) or 0.0)

    def lists(self, value: float) -> bool:
        """Whether the household lists this amount, for one person or for all together."""
        return any(
            hits(value, amount)
            for step in self._given(self.result.key)
            for amount in (total(step.values) or 0.0, *step.values.values())
        )

    def rests_on_amounts(self, variable: str) -> bool:
        return any(self._given(variable))

    def slack(self, variable: str) -> float:
        """How far a right figure may stray, since the prompt shows amounts in whole dollars."""
        if variable not in self._slack:
            amounts = (value for step in self._given(variable) for value in step.values.values())
            cents = math.fsum(abs(amount - round(amount)) for amount in amounts)
            self._slack[variable] = max(TOLERANCE_USD, 0.5 + cents)
        return self._slack[variable]

    def _given(self, variable: str) -> Iterator[Step]:
        steps = (self._by_key[key] for key in self.beneath(variable))
        return (step for step in steps if step.source == "given" and is_money(step))

    def _below(self, key: str, *, bearing: bool, short_of: Iterable[str] = ()) -> list[str]:
        seen, queue = {key, *short_of}, [key]
        for current in queue:
            step = self._by_key[current]
            for need in step.bearing if bearing else step.needs:
                if need not in seen and need in self._by_key:
                    seen.add(need)
                    queue.append(need)
        return queue[1:]
