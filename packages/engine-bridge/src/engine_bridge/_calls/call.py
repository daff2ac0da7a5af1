"""A question for the engine, and its answer."""

from typing import Literal, TypeAlias

import attrs

from engine_bridge._calls.variables import Situation, Value
from engine_bridge._calls.what_ifs import WhatIf

FailureKind: TypeAlias = Literal["invalid", "engine", "timeout", "crash", "machine"]


@attrs.frozen
class NormalCall:
    """Valid arguments in one spelling: every group present, every input as `{period: value}`."""

    situation: Situation
    variables: tuple[str, ...]
    period: str
    what_if: WhatIf | None = attrs.field(default=None, repr=False)


@attrs.frozen(kw_only=True)
class Evaluation:
    """What one situation gives. Each variable asked for is in `values` or `errors`, unless
    the whole situation failed."""

    #: `{variable: {person or unit: value}}`, unrounded. An enum's value is its name.
    values: dict[str, dict[str, Value]] = attrs.field(factory=dict)
    #: Why a variable could not be calculated.
    errors: dict[str, str] = attrs.field(factory=dict)
    #: Why nothing could be calculated.
    error: str | None = None
    #: What sort of failure `error` is. The call is "invalid", or the "engine" rejected it.
    #: The others say nothing lasting about it, and are never cached: a "timeout", a "crash" of
    #: the engine's process, or a "machine" that is short of memory or cannot read a file.
    kind: FailureKind | None = attrs.field()

    @kind.default
    def _evident_kind(self) -> FailureKind | None:
        return None if self.error is None else "engine"


@attrs.frozen
class Outcome:
    """An evaluation, and the inputs that it may depend on. `reads` is None where the engine
    hung or crashed, which says nothing lasting about the situation."""

    evaluation: Evaluation
    reads: frozenset[str] | None = None
