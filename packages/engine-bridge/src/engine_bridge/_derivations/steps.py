"""The parts of a derivation, as plain values."""

from typing import Any, Literal

import attrs

Relation = Literal["at most", "under", "at least", "over"]


@attrs.frozen(kw_only=True)
class Parameter:
    """A value of the law that a step read."""

    path: str
    #: The path of the schedule or table that it is a line of, or else its own.
    table: str
    label: str
    value: float
    unit: str | None
    citation: str | None
    url: str | None
    #: Whether the board's conventions set it.
    convention: bool
    #: Whether the engine made it by an index, for want of a published value. It has no citation.
    projected: bool = False
    #: Whether a tenth more or less would change the step here.
    bears: bool
    #: The last few other values that it had, each under the last year that began with it.
    earlier: dict[int, float]


@attrs.frozen(kw_only=True)
class Step:
    """One variable in one year."""

    #: The variable, followed by `@2024` if the year is not the derivation's.
    key: str
    variable: str
    label: str
    entity: str
    period: str
    monthly: bool
    unit: str | None
    #: For each person or unit, the year's value: the sum of the months of an amount, and
    #: December's value of anything else.
    values: dict[str, Any]
    #: For a monthly step, each person's or unit's value in the months that were calculated.
    months: dict[str, tuple[Any, ...]]
    #: An input is `given` by the situation, or else `assumed` at the engine's default.
    source: Literal["computed", "given", "assumed"]
    #: The keys of the steps that it read.
    needs: tuple[str, ...]
    #: Those of them that decide it here, the most decisive first. Empty for a step that does not
    #: itself bear on the result.
    bearing: tuple[str, ...]
    #: Those of `bearing` that lower it.
    lowering: tuple[str, ...]
    #: Whether it bears on the result as a zero, a no, or a choice that does not qualify.
    lacking: bool
    #: The person whose value alone bears on the result, if it is not everyone's.
    about: str | None
    parameters: tuple[Parameter, ...]


@attrs.frozen(kw_only=True)
class Threshold:
    """A test with its two sides: `step` turns over where `compared` crosses `limit`."""

    step: str
    compared: str
    #: The person whose value is compared, if it is a person's.
    member: str | None
    value: float
    #: How `value` must stand to `limit` for a yes, or for an amount other than zero.
    relation: Relation
    limit: float
    #: The key of the step, or the path of the parameter, whose value is the limit.
    against: str | None
    #: Whether both sides are for one month.
    monthly: bool
    passed: bool
    sentence: str = ""
