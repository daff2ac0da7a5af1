"""What diagnosis needs from a board and an engine. `engine_bridge` satisfies all of it as it is.

An evaluator needs only `evaluate`. Each of `Tracing`, `Describing`, `Normalizing`, `Reviewing`,
`Varying`, `Deriving` and `Doubting` is optional, and is used where the evaluator has its methods.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

# {"people": {name: {variable: {period: value}}}, "tax_units": {name: {"members": [...], ...}}, ...}
Situation = dict[str, Any]
# {variable: {person or unit: value}}
Values = Mapping[str, Mapping[str, Any]]
# {"steps": [{"variable": name, "value": value, "member": optional, "period": optional}],
#  "parameters": [{"path": path, and one of "value": number, "year": 2025, "conventions": False}]}
# Under a change of law, `"law": False` puts back a parameter's value under the old law.
# An amount without a member is the total of all members, and without a period, that of the year.
WhatIf = Mapping[str, Any]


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


def described(evaluator: object, name: str) -> Variable | None:
    return evaluator.variable(name) if isinstance(evaluator, Describing) else None


class NormalCall(Protocol):
    @property
    def situation(self) -> Mapping[str, Any]: ...


@runtime_checkable
class Normalizing(Protocol):
    """Reads a call as the calculator that answered it did."""

    def normalize(self, arguments: str, /) -> NormalCall:
        """Raises `ValueError` for arguments that the calculator refuses."""


@runtime_checkable
class Reviewing(Protocol):
    """Knows where the engine reads a call otherwise than it was meant."""

    def misreadings(self, arguments: str, variables: Sequence[str], /) -> Sequence[str]:
        """Sentences on those inputs or groups. Raises `ValueError` for refused arguments."""


class Parameter(Protocol):
    """A value of the law that a step read."""

    @property
    def path(self) -> str: ...

    @property
    def table(self) -> str:
        """The path of the schedule or table that it is a line of, or else its own."""

    @property
    def label(self) -> str: ...

    @property
    def value(self) -> float: ...

    @property
    def unit(self) -> str | None: ...

    @property
    def convention(self) -> bool:
        """Whether the board's conventions set it."""

    @property
    def bears(self) -> bool:
        """Whether a little more or less would change the step here."""

    @property
    def earlier(self) -> Mapping[int, float]:
        """The last few other values that it had, each under the last year that began with it."""


class Step(Protocol):
    """One variable in one year, on the way to a result."""

    @property
    def key(self) -> str:
        """The variable, followed by `@2024` if the year is not the derivation's."""

    @property
    def variable(self) -> str: ...

    @property
    def label(self) -> str: ...

    @property
    def entity(self) -> str: ...

    @property
    def monthly(self) -> bool: ...

    @property
    def unit(self) -> str | None:
        """Begins with `currency` for money, and is `/1` for a share."""

    @property
    def values(self) -> Mapping[str, Any]:
        """By person or unit: the year's sum of an amount, or December's value of anything else."""

    @property
    def months(self) -> Mapping[str, Sequence[Any]]:
        """For a monthly step, each person's or unit's value in the months that were calculated."""

    @property
    def source(self) -> str:
        """`computed`; or, for an input, `given` or `assumed` at the engine's default."""

    @property
    def needs(self) -> Sequence[str]:
        """The keys of the steps that it read."""

    @property
    def bearing(self) -> Sequence[str]:
        """Those of `needs` that decide it here. Empty if it does not itself bear on the result."""

    @property
    def about(self) -> str | None:
        """The person whose value alone bears on the result, if it is not everyone's."""

    @property
    def parameters(self) -> Sequence[Parameter]: ...


class Threshold(Protocol):
    """A test with its two sides: `step` turns over where `compared` crosses `limit`."""

    @property
    def step(self) -> str: ...

    @property
    def compared(self) -> str: ...

    @property
    def limit(self) -> float: ...

    @property
    def against(self) -> str | None:
        """The key of the step, or the path of the parameter, whose value is the limit."""

    @property
    def passed(self) -> bool: ...

    @property
    def sentence(self) -> str: ...


class Derivation(Protocol):
    @property
    def steps(self) -> Sequence[Step]:
        """Each comes after those that it needs, and the result is last. Zeros are among them."""

    @property
    def tests(self) -> Sequence[Threshold]:
        """Those that bear on the result. For a zero or a no, the nearest to passing is first."""

    def text(self) -> str:
        """About one screen that shows why the result is what it is."""


@runtime_checkable
class Varying(Protocol):
    def what_if(
        self, situation: Situation, what_ifs: Sequence[WhatIf], variables: Sequence[str], /
    ) -> Sequence[Evaluation]:
        """The variables under each what-if, in order. A call costs about as much for one what-if
        as for hundreds.

        An evaluator may also have `what_if_many`, which takes a list of these three arguments and
        gives a list of such lists. All households are then asked together.
        """


@runtime_checkable
class Deriving(Varying, Protocol):
    """Lets diagnosis mark an answer that was worked out by hand."""

    def derive(
        self, situation: Situation, results: Sequence[tuple[str, str | None]], /
    ) -> Sequence[Derivation | None]:
        """For each variable, and the person if it is about one; None if it cannot be calculated."""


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
    """A true situation, with the questions asked about it and their references.

    Under a change of law it also has that `law`, whose `values` are the new ones by their paths,
    and the `old_references` that the change moved. Rulings give it `ruled` and `accepted`.
    """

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


class Doubt(Protocol):
    """Another reading of a prompt, under which the output `variable` has another value."""

    @property
    def question(self) -> str:
        """A name for what the prompt leaves open."""

    @property
    def text(self) -> str:
        """The question, as a sentence."""

    @property
    def scenario_id(self) -> str: ...

    @property
    def variable(self) -> str: ...

    @property
    def binary(self) -> bool: ...

    @property
    def input(self) -> str: ...

    @property
    def alternative_value(self) -> float: ...


@runtime_checkable
class Doubting(Protocol):
    """Knows which references their prompts do not determine."""

    def doubts(
        self, households: Sequence[Any], outputs: Mapping[str, Collection[str]], /
    ) -> Sequence[Doubt]:
        """The likely doubts of the board's own households, for the keys under each one's id."""
