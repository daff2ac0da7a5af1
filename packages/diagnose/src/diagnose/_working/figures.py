"""What a model says about a step, and what marking makes of it."""

from collections.abc import Mapping
from typing import Any, Literal

import attrs

from diagnose._differences.differences import Blame
from diagnose._scores.hits import TOLERANCE_USD

Source = Literal["explanation", "worksheet", "hypothesis"]
Finding = Literal["reproduced", "located", "unexplained"]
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


@attrs.frozen(kw_only=True)
class Figure:
    """A model's value for one step, beside the engine's with the model's earlier figures forced.

    Amounts are for the year, even where the model gave one for a month (`monthly`), and for the
    whole household unless there is a `member`. `effect` is what a wrong figure does to the output;
    it is None for a right one, and for one that only restates the answer. `cause` names the slip
    in words that are the same for every household and model. A `share` is of the poverty line,
    and not an amount.
    """

    variable: str
    label: str
    claimed: float | str | None
    engine: float | str | None
    wrong: bool
    source: Source
    quote: str = ""
    member: str | None = None
    monthly: bool = False
    effect: float | None = None
    cause: str = ""
    share: bool = False


@attrs.frozen(kw_only=True)
class Marking:
    """What the engine shows about an answer that no calculation gave.

    `figures` holds all that was read, in the engine's order, and `steps` the wrong ones with any
    hypothesis. Their effects and `remainder` sum to `gap`, the answer less the reference.
    `chance` is how often the search that found the hypothesis matches an answer that no model
    gave, and `others` describes further hypotheses that fit. `conventions` takes the path of each
    convention that moves the reference to its label, and `assumed` each input that moves it and
    that the engine assumed. `test` is the one that decides a yes or no, and `why` the reference's
    derivation.
    `remainder_arises` says where, for a `located` miss, as in "after taxable income".
    `witness` is the what-if with all of `steps` forced, as arguments for `pilot calc`.
    The `blame` is the engine's where `engine_value`, its output, is the answer.
    """

    finding: Finding
    explanation: str
    blame: Blame = "model"
    engine_value: float | None = None
    gap: float
    remainder: float
    figures: tuple[Figure, ...] = ()
    steps: tuple[Figure, ...] = ()
    chance: float | None = None
    others: tuple[str, ...] = ()
    conventions: Mapping[str, str] = attrs.Factory(dict)
    assumed: Mapping[str, str] = attrs.Factory(dict)
    test: str | None = None
    remainder_arises: str | None = None
    why: str = attrs.field(default="", repr=False)
    witness: Mapping[str, Any] | None = attrs.field(default=None, repr=False)

    @property
    def slips(self) -> dict[str, float]:
        """Each error that moves the answer, and any remainder, with its effect."""
        if self.finding == "unexplained":
            return {}
        moving = [step for step in self.steps if abs(step.effect or 0) >= TOLERANCE_USD]
        slips: dict[str, float] = {}
        for step in moving or (self.steps if self.finding == "reproduced" else ()):
            slips[step.cause] = slips.get(step.cause, 0.0) + (step.effect or 0.0)
        if self.finding == "located":
            slips[f"an error {self.remainder_arises}"] = self.remainder
        return slips
