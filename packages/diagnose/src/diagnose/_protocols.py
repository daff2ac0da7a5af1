"""What diagnosis needs from a board and an engine. `engine_bridge` satisfies all of it as it is.

An evaluator needs only `evaluate`. Each of `Tracing`, `Describing` and `Normalizing` is optional,
and is used where the evaluator has the method.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

# {"people": {name: {variable: {period: value}}}, "tax_units": {name: {"members": [...], ...}}, ...}
Situation = dict[str, Any]
# {variable: {person or unit: value}}
Values = Mapping[str, Mapping[str, Any]]


class Evaluation(Protocol):
    @property
    def values(self) -> Values:
        """What was calculated. A variable that failed is absent."""


class Evaluator(Protocol):
    """An exact engine: each situation gives what it would give alone, for the board's year."""

    def evaluate(
        self, situations: Sequence[Situation], variables: Sequence[str], /
    ) -> Sequence[Evaluation]:
        """Calculate the variables, inputs among them, on each situation in order."""


@runtime_checkable
class Tracing(Protocol):
    """Lets the search drop differences that the engine never looks at."""

    def reads(
        self, situations: Sequence[Situation], variables: Sequence[str], /
    ) -> Sequence[Collection[str]]:
        """For each situation, at least every variable read in calculating `variables`."""


class Variable(Protocol):
    @property
    def entity(self) -> str:
        """`person`, `tax_unit`, `spm_unit`, `family`, `marital_unit` or `household`."""

    @property
    def computed(self) -> bool:
        """Whether the engine works it out from others when it is not set."""

    @property
    def unit(self) -> str | None:
        """Begins with `currency` for money."""


@runtime_checkable
class Describing(Protocol):
    def variable(self, name: str, /) -> Variable | None: ...


class NormalCall(Protocol):
    @property
    def situation(self) -> Mapping[str, Any]: ...


@runtime_checkable
class Normalizing(Protocol):
    """Reads a call as the calculator that answered it did."""

    def normalize(self, arguments: str, /) -> NormalCall:
        """Raises `ValueError` for arguments that the calculator refuses."""


class Output(Protocol):
    """One question about a household."""

    @property
    def key(self) -> str: ...

    @property
    def variables(self) -> Sequence[str]:
        """The engine variable that answers it, then any that count as the same."""

    @property
    def binary(self) -> bool: ...

    @property
    def person(self) -> str | None:
        """The board's name for the person it asks about, if it asks about one."""

    def read(self, values: Values, person: str | None = None, /) -> float | None:
        """The answer in `values`, where that person goes by `person`; None if it is not there."""


class Household(Protocol):
    """A true situation, with the questions asked about it and their references."""

    @property
    def year(self) -> int: ...

    @property
    def situation(self) -> Mapping[str, Any]: ...

    @property
    def outputs(self) -> Sequence[Output]: ...

    @property
    def references(self) -> Mapping[str, float]: ...

    @property
    def excluded(self) -> Collection[str]:
        """Keys that are asked, but never scored or diagnosed."""

    @property
    def hidden_inputs(self) -> Collection[str]:
        """Variables of the true situation that the prompt does not show."""
