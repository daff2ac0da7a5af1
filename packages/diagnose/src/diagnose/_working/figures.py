"""What a model says about a step, and what marking makes of it."""

from collections.abc import Mapping
from typing import Any

import attrs

from diagnose._explanations.marking import Figure, Finding, Marking, Source

__all__ = ["Figure", "Finding", "Marking"]

MONTHS = 12
#: No working leads to a larger amount, and sums of such amounts overflow.
LARGEST = 1e12


@attrs.frozen(kw_only=True)
class WorkedAnswer:
    """A wrong answer that no calculation gave, with the model's `words` and worksheet `lines`.

    `opening` is the sentence that says what was answered.
    """

    key: str
    value: float
    words: str
    lines: Mapping[str, float]
    opening: str
    had_calculator: bool


@attrs.frozen(kw_only=True)
class Claim:
    """A figure that is read and not yet marked. `value` and `rounding` are for the year."""

    variable: str
    label: str
    value: float
    rounding: float
    source: Source
    quote: str
    member: str | None = None
    monthly: bool = False

    @property
    def forced(self) -> dict[str, Any]:
        """As a step of a what-if."""
        member = {"member": self.member} if self.member else {}
        return {"variable": self.variable, "value": self.value, **member}
