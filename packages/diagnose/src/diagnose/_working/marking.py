"""Mark figures with errors carried forward.

A figure is wrong if it is not what the engine gives with the model's earlier figures forced. All of
a household's sheets are marked together, in two rounds. The first forces each figure's forerunners,
right or wrong, and tells which are wrong. The second forces only the wrong ones, one more at a
time, so that the effects add up and the last what-if holds nothing but the errors.
"""

from collections.abc import Mapping, Sequence

import attrs

from diagnose._explanations.path import Path, total
from diagnose._protocols import Output
from diagnose._scores.hits import FLOAT_SLACK, TOLERANCE_USD
from diagnose._working.figures import Claim, Figure
from diagnose._working.reading.vocabulary import Vocabulary, in_any_state
from diagnose._working.reasons import Reason, likely_reasons, parts_of
from diagnose._working.rounds import Forced, Round


@attrs.define(eq=False)
class Line:
    """A figure as it is marked. `earlier` holds the figures before it that may change its step.

    One that `restates` the answer is never forced: that would give any answer, and show nothing.
    """

    claim: Claim
    earlier: Forced
    restates: bool
    engine: float = 0.0
    wrong: bool = False
    effect: float | None = None
    reasons: Sequence[Reason] = ()

    @property
    def moves_output(self) -> bool:
        return abs(self.effect or 0) >= TOLERANCE_USD

    @property
    def figure(self) -> Figure:
        claim = self.claim
        how = "too high" if claim.value > self.engine else "too low"
        cause = f"{claim.label} {how if claim.value else 'left out'}"
        return Figure(
            variable=claim.variable,
            label=claim.label,
            claimed=claim.value,
            engine=round(self.engine, 2),
            wrong=self.wrong,
            source=claim.source,
            quote=claim.quote,
            member=claim.member,
            monthly=claim.monthly,
            effect=self.effect,
            cause=in_any_state(self.reasons[0].cause if self.reasons else cause)
            if self.wrong
            else "",
        )


@attrs.define(kw_only=True)
class Sheet:
    """One answer and its figures. Call `prepare`, `judge` and `weigh`, each on all sheets in turn.

    Then `result` is the output with the `errors` forced.
    """

    output: Output
    vocabulary: Vocabulary
    answer: float
    claims: Sequence[Claim]
    explanation: str = ""
    lines: list[Line] = attrs.Factory(list)
    result: float = 0.0

    @property
    def path(self) -> Path:
        return self.vocabulary.path

    @property
    def errors(self) -> list[Line]:
        return [line for line in self.lines if line.wrong and not line.restates]

    @property
    def restating(self) -> list[Line]:
        """A wrong line of a worksheet that only restates the answer, if there is one."""
        lines = (n for n in self.lines if n.wrong and n.restates and n.claim.source == "worksheet")
        return list(lines)[:1]

    def prepare(self, first: Round) -> None:
        path, moving = self.path, list[Claim]()
        for claim in self.claims:
            beneath = path.beneath(claim.variable)
            earlier = [other.forced for other in moving if other.variable in beneath]
            near = abs(claim.value - self.answer) <= max(claim.rounding, TOLERANCE_USD)
            restates = near and not self.output.binary and path.equals_result(claim.variable)
            error = abs(claim.value - path.value(claim.variable, claim.member))
            self.lines.append(Line(claim, earlier, restates))
            if earlier:
                first.want(earlier, [claim.variable, *parts_of(claim, self.claims, path)])
            if (earlier or error > TOLERANCE_USD) and not restates:
                moving.append(claim)

    def judge(self, first: Round, second: Round, amounts: Mapping[float, str]) -> None:
        """`amounts` takes each amount that the household lists to its name."""
        for line in list(self.lines):
            claim, values = line.claim, first[line.earlier] if line.earlier else self.path.values
            engine = total(values.get(claim.variable), claim.member)
            if engine is None:
                self.lines.remove(line)
                continue
            line.engine, line.wrong = engine, self._is_wrong(claim, engine)
            if line.wrong:
                line.reasons = likely_reasons(
                    claim, engine, self.claims, self.vocabulary, values, amounts
                )
            for reason in (reason for reason in line.reasons if reason.check):
                second.want([*line.earlier, *reason.check], [claim.variable])
        for _, forced in self._one_more_at_a_time():
            second.want(forced, self.output.variables[:1])

    def weigh(self, second: Round) -> None:
        output = self.output
        before = self.result = output.read(self.path.values, output.person) or 0.0
        for line, forced in self._one_more_at_a_time():
            after = output.read(second[forced], output.person)
            if after is None:
                # The engine cannot calculate with this figure, so the marking ends before it.
                del self.lines[self.lines.index(line) :]
                break
            line.effect, before = round(round(after, 2) - round(before, 2), 2), after
            self.result = self.result if line.restates else after
        for line in self.lines:
            line.reasons = [each for each in line.reasons if self._holds(each, line, second)]

    def _one_more_at_a_time(self) -> list[tuple[Line, Forced]]:
        lines = [*self.errors, *self.restating]
        return [(line, [n.claim.forced for n in lines[:end]]) for end, line in enumerate(lines, 1)]

    def _holds(self, reason: Reason, line: Line, second: Round) -> bool:
        if not reason.check:
            return True
        values = second[[*line.earlier, *reason.check]]
        checked = total(values.get(line.claim.variable), line.claim.member)
        return checked is not None and not self._is_wrong(line.claim, checked)

    def _is_wrong(self, claim: Claim, engine: float) -> bool:
        leeway = max(claim.rounding, self.path.slack(claim.variable))
        return abs(claim.value - engine) > leeway + FLOAT_SLACK
