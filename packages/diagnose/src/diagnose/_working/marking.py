"""Mark figures with errors carried forward.

A figure is wrong if it is not what the engine gives with the model's earlier figures forced. A
question to the engine costs about the same for one what-if as for hundreds, so all of a
household's sheets are marked together, in two rounds. The first forces each figure's forerunners,
right or wrong, and tells which are wrong. The second forces only the wrong ones, one more at a
time, so that the effects add up and the last what-if holds nothing but the errors.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import attrs

from diagnose._protocols import Deriving, Output, Situation, Values
from diagnose._scores.hits import FLOAT_SLACK, TOLERANCE_USD
from diagnose._working.figures import Claim, Figure
from diagnose._working.path import Path, total
from diagnose._working.reading.vocabulary import Vocabulary
from diagnose._working.reasons import Reason, likely_reasons, listed_amounts, parts_of

Forced = Sequence[Mapping[str, Any]]


@attrs.frozen(kw_only=True)
class Sheet:
    """One answer, and the figures that came with it."""

    output: Output
    vocabulary: Vocabulary
    answer: float
    claims: Sequence[Claim]
    explanation: str = ""

    @property
    def path(self) -> Path:
        return self.vocabulary.path


@attrs.define
class Line:
    """A figure as it is marked. `effect` stays None for one that is never forced."""

    claim: Claim
    engine: float
    wrong: bool
    effect: float | None = None
    reason: Reason | None = None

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
            cause=(self.reason.cause if self.reason else cause) if self.wrong else "",
        )


@attrs.frozen
class Marked:
    """`result` is the output with every line in `forced` forced. `restating` is a wrong line of a
    worksheet that only restates the answer, with the effect that it would have after those."""

    lines: Sequence[Line]
    result: float
    restating: Line | None = None

    @property
    def forced(self) -> list[Line]:
        return [line for line in self.lines if line.effect is not None]


class Round:
    """What-ifs that are gathered, asked at once, and then looked up."""

    def __init__(self) -> None:
        self._wanted: dict[str, Forced] = {}
        self._variables: set[str] = set()
        self._values: dict[str, Values] = {}

    def want(self, forced: Forced, variables: Iterable[str]) -> None:
        self._wanted[json.dumps(forced)] = forced
        self._variables.update(variables)

    def ask(self, evaluator: Deriving, situation: Situation) -> None:
        if self._wanted:
            what_ifs = [{"steps": list(forced)} for forced in self._wanted.values()]
            found = evaluator.what_if(situation, what_ifs, sorted(self._variables))
            self._values = {key: e.values for key, e in zip(self._wanted, found, strict=True)}

    def __getitem__(self, forced: Forced) -> Values:
        return self._values[json.dumps(forced)]


def mark(
    sheets: Sequence[Sheet], situation: Situation, evaluator: Deriving, second: Round
) -> list[Marked]:
    """The caller may have put what-ifs of its own into the `second` round."""
    first, amounts = Round(), dict(listed_amounts(situation))
    forerunners = [_forerunners(sheet) for sheet in sheets]
    for sheet, earlier in zip(sheets, forerunners, strict=True):
        for claim, forced in earlier.items():
            if forced:
                first.want(forced, [claim.variable, *parts_of(claim, sheet.claims, sheet.path)])
    first.ask(evaluator, situation)

    judged = [
        _judge(sheet, earlier, first, second, amounts)
        for sheet, earlier in zip(sheets, forerunners, strict=True)
    ]
    second.ask(evaluator, situation)
    return [_weigh(sheet, lines, second) for sheet, lines in zip(sheets, judged, strict=True)]


def is_wrong(claim: Claim, engine: float, path: Path) -> bool:
    return abs(claim.value - engine) > max(claim.rounding, path.slack(claim.variable)) + FLOAT_SLACK


def _restates_answer(claim: Claim, sheet: Sheet) -> bool:
    """Forcing such a figure would give any answer at all, and show nothing."""
    near = abs(claim.value - sheet.answer) <= max(claim.rounding, TOLERANCE_USD)
    return near and not sheet.output.binary and sheet.path.equals_result(claim.variable)


def _forerunners(sheet: Sheet) -> dict[Claim, Forced]:
    """For each figure, those before it that may change its step."""
    path, moving = sheet.path, list[Claim]()
    found: dict[Claim, Forced] = {}
    for claim in sheet.claims:
        beneath = path.beneath(claim.variable)
        found[claim] = [other.forced for other in moving if other.variable in beneath]
        error = abs(claim.value - path.value(claim.variable, claim.member))
        if (found[claim] or error > TOLERANCE_USD) and not _restates_answer(claim, sheet):
            moving.append(claim)
    return found


_Judged = list[tuple[Line, Forced, Collection[Reason]]]


def _judge(
    sheet: Sheet,
    forerunners: Mapping[Claim, Forced],
    first: Round,
    second: Round,
    amounts: Mapping[float, str],
) -> _Judged:
    path, wrong = sheet.path, list[Mapping[str, Any]]()
    judged: _Judged = []
    for claim, forced in forerunners.items():
        values = first[forced] if forced else path.values
        engine = total(values.get(claim.variable), claim.member)
        if engine is None:
            continue
        line = Line(claim, engine, is_wrong(claim, engine, path))
        reasons: list[Reason] = []
        if line.wrong and not _restates_answer(claim, sheet):
            wrong.append(claim.forced)
            second.want(list(wrong), sheet.output.variables[:1])
            reasons = likely_reasons(claim, engine, sheet.claims, sheet.vocabulary, values, amounts)
            for reason in reasons:
                if reason.check:
                    second.want([*forced, *reason.check], [claim.variable])
        judged.append((line, forced, reasons))
    if restating := _restating(sheet, judged):
        second.want([*wrong, restating.claim.forced], sheet.output.variables[:1])
    return judged


def _restating(sheet: Sheet, judged: _Judged) -> Line | None:
    lines = (line for line, _, _ in judged if line.wrong and line.claim.source == "worksheet")
    return next((line for line in lines if _restates_answer(line.claim, sheet)), None)


def _weigh(sheet: Sheet, judged: _Judged, second: Round) -> Marked:
    path, output, wrong = sheet.path, sheet.output, list[Mapping[str, Any]]()
    result, lines = output.read(path.values, output.person) or 0.0, [n for n, _, _ in judged]
    for line, forced, reasons in judged:
        claim = line.claim
        if not line.wrong or _restates_answer(claim, sheet):
            continue
        wrong.append(claim.forced)
        after = output.read(second[wrong], output.person)
        if after is None:
            return Marked(lines, result)
        line.effect, result = round(round(after, 2) - round(result, 2), 2), after
        for reason in reasons:
            values = second[[*forced, *reason.check]] if reason.check else {}
            checked = total(values.get(claim.variable), claim.member)
            if not reason.check or (checked is not None and not is_wrong(claim, checked, path)):
                line.reason = reason
                break
    if restating := _restating(sheet, judged):
        after = output.read(second[[*wrong, restating.claim.forced]], output.person)
        restating = (
            None if after is None else attrs.evolve(restating, effect=round(after - result, 2))
        )
    return Marked(lines, result, restating)
