"""A reading on its way through the checker."""

from collections.abc import Sequence

import attrs

from diagnose._explanations.checker.lines import Line
from diagnose._explanations.marking import Finding, Follows
from diagnose._explanations.readings import WORKSHEET, Case, Claim, Reading
from diagnose._explanations.tokens import rounding_of
from diagnose._scores.hits import FLOAT_SLACK, TOLERANCE_USD, hits


@attrs.define(eq=False)
class Working:
    """What a reading says that the model did, with any `slips` that the search adds to it.

    Admitting fills in the first group of fields from the explanation, and checking the second from
    the engine. A working that is refused has no lines.
    """

    case: Case
    reading: Reading
    slips: Sequence[Claim] = ()

    lines: list[Line] = attrs.Factory(list)
    #: Where it ends, and how far from there the engine may be.
    end: float = attrs.Factory(lambda self: self.case.answer, takes_self=True)
    rounding: float = 0.0
    #: The words at which it ends, if the reader gave any.
    ending: str = ""
    is_absent: bool = False
    #: The operands of its written calculations.
    operands: set[float] = attrs.Factory(set)
    refusals: list[str] = attrs.Factory(list)
    is_refused: bool = False

    finding: Finding = "unexplained"
    #: The lines that are charged, and the output with them made.
    parts: list[Line] = attrs.Factory(list)
    result: float = attrs.Factory(lambda self: self.case.start, takes_self=True)
    chance: float | None = None
    others: Sequence["Working"] = ()

    @property
    def is_worksheet(self) -> bool:
        return self.reading.reader == WORKSHEET

    @property
    def is_bare(self) -> bool:
        """Whether it ends at a zero, a yes or a no, which almost any slip gives."""
        return self.case.output.binary or not self.end

    @property
    def is_followed(self) -> bool:
        if self.case.output.binary:
            return self.end == self.case.answer
        return abs(self.end - self.case.answer) <= self.leeway(self.case.answer)

    @property
    def follows(self) -> Follows:
        if self.ending:
            return "yes" if self.is_followed else "no"
        if self.is_absent:
            return "none"
        return "yes" if self.finding == "reproduced" and any(n.quote for n in self.lines) else ""

    @property
    def remainder(self) -> float:
        return self.end - self.result

    @property
    def rank(self) -> int:
        return ("unexplained", "located", "reproduced").index(self.finding)

    @property
    def outcome(self) -> Reading:
        """The reading, with what came of it."""
        finding = "refused" if self.is_refused else self.finding
        refusals = () if finding == "reproduced" else tuple(self.refusals)
        return attrs.evolve(self.reading, finding=finding, refusals=refusals)

    def leeway(self, amount: float) -> float:
        """How far a result may be from this amount, and still be it."""
        return max(self.rounding, rounding_of(amount), TOLERANCE_USD) + FLOAT_SLACK

    def ends_at(self, result: float) -> bool:
        if self.is_bare:
            return hits(self.end, result, binary=self.case.output.binary)
        return abs(result - self.end) <= self.leeway(self.end)

    def bears_out(self, line: Line) -> bool:
        """Whether a later figure is right with this line made, and not on the true household."""
        return any(n.builds_on(line) and not n.wrong and not n.is_true for n in self.lines)
