"""From a marked answer and the hypotheses that fit it to a finding, in figures and in words."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from diagnose._hypotheses.conventions import ConventionEffect
from diagnose._hypotheses.hypothesis import Hypothesis
from diagnose._hypotheses.matching import gives
from diagnose._misses.categories import Miss
from diagnose._misses.sentences import amount, listed
from diagnose._protocols import Situation
from diagnose._scores.hits import TOLERANCE_USD, hits
from diagnose._working import sentences
from diagnose._working.assumptions import in_words
from diagnose._working.eligibility import deciding_test, describe_sides, sides_stated
from diagnose._working.figures import Figure, Finding, Marking
from diagnose._working.marking import Line, Marked, Sheet


@attrs.frozen
class Case:
    miss: Miss
    sheet: Sheet
    marked: Marked
    convention: ConventionEffect | None
    assumed: Mapping[str, str]

    @property
    def is_the_boards(self) -> bool:
        binary = self.sheet.output.binary
        return bool(
            self.convention and hits(self.sheet.answer, self.convention.without, binary=binary)
        )

    @property
    def errors(self) -> list[Line]:
        """The wrong figures that move the output, or all of them where only together they do."""
        forced = self.marked.forced
        return [line for line in forced if abs(line.effect or 0) >= TOLERANCE_USD] or forced

    @property
    def is_reproduced(self) -> bool:
        answer, result = self.sheet.answer, self.marked.result
        if not self.marked.forced or self.sheet.output.binary:
            return bool(self.marked.forced) and hits(answer, result, binary=True)
        # A round answer is within its rounding of much: the errors must cover most of the way.
        return hits(answer, result) or (
            gives(result, answer) and abs(answer - result) < abs(result - self.miss.reference) / 2
        )


def explained(case: Case, hypotheses: Sequence[Hypothesis], true: Situation, year: int) -> Miss:
    miss, sheet = case.miss, case.sheet
    gap = sheet.answer - miss.reference
    # An explanation names many things only to say, rightly, that they do not apply.
    lines = (
        n for n in case.marked.lines if n.wrong or n.claim.value or n.claim.source == "worksheet"
    )
    figures = [line.figure for line in lines]
    steps = [line.figure for line in case.marked.forced]
    what_if: Mapping[str, Any] = {"steps": [line.claim.forced for line in case.marked.forced]}
    finding: Finding = "reproduced"
    last: list[Line] = []
    if case.convention and case.is_the_boards:
        steps, what_if = [_without(case.convention, sheet, miss)], case.convention.what_if
        words = [_about_conventions(case.convention, sheet)]
    elif case.is_reproduced:
        count, result = len(case.errors), case.marked.result
        words = [sentences.errors(case.errors, sheet), sentences.gives_answer(count, result, sheet)]
    elif hypotheses:
        words = _about_hypothesis(case, hypotheses[0])
        steps, what_if = [*steps, _as_step(hypotheses[0])], hypotheses[0].what_if
    else:
        last = _last_figures(case)
        finding, words = "located" if last else "unexplained", _about_working(case, last, gap)
        if line := case.marked.restating:
            steps, what_if = (
                [*steps, line.figure],
                {"steps": [*what_if["steps"], line.claim.forced]},
            )
            words.append(sentences.restated(line, sheet))

    test = deciding_test(sheet, met=bool(miss.reference)) if sheet.output.binary else None
    assumed = dict(case.assumed)
    if test:
        # The prompt calls it zero, but only by not listing it.
        if (side := sheet.path.steps.get(test.compared)) and side.source == "assumed":
            assumed[side.variable] = in_words(side)
        shares = sides_stated(test, sheet.path, sheet.explanation)
        words = [test.sentence, describe_sides(test, shares, figures), *words]
        figures += shares
    told_already = miss.category == "answered_without_tool" and finding != "unexplained"
    if not told_already or sheet.output.binary:
        words.insert(0, miss.explanation)
    witness = {"situation": true, "variables": [sheet.output.variables[0]], "period": str(year)}
    marking = Marking(
        finding=finding,
        gap=round(gap, 6),
        remainder=round(gap - sum(step.effect or 0 for step in steps), 6) + 0.0,
        figures=tuple(figures),
        steps=tuple(steps),
        chance=hypotheses[0].chance if hypotheses else None,
        others=tuple(hypothesis.sentence for hypothesis in hypotheses[1:]),
        conventions=dict(case.convention.paths) if case.convention else {},
        assumed=assumed,
        why=sheet.path.why,
        test=test.sentence if test else None,
        remainder_arises=sentences.after(last, sheet) if last else None,
        witness={**witness, "what_if": what_if} if steps else None,
    )
    blame = "board" if case.is_the_boards else miss.blame
    return attrs.evolve(
        miss, marking=marking, blame=blame, explanation=" ".join(filter(None, words))
    )


def _last_figures(case: Case) -> list[Line]:
    """Of the figures that say something about the gap, those that no other such figure follows."""
    path = case.sheet.path

    def locates(line: Line) -> bool:
        variable = line.claim.variable
        if path.equals_result(variable) and not case.sheet.output.binary:
            return False
        if line.wrong:
            return abs(line.effect or 0) >= TOLERANCE_USD
        restated = path.restates_input(variable, line.claim.member) and hits(
            line.engine, path.value(variable, line.claim.member)
        )
        return bool(line.claim.value) and variable in path.bearing and not restated

    telling = [line for line in case.marked.lines if locates(line)]
    followed = frozenset().union(*(path.beneath(line.claim.variable) for line in telling))
    last = [line for line in telling if line.claim.variable not in followed]
    # Steps that read each other, through a choice such as itemizing, each seem to follow the other.
    return last or telling[-1:]


def _about_working(case: Case, last: Sequence[Line], gap: float) -> list[str]:
    sheet = case.sheet
    errors = [line for line in case.errors if abs(line.effect or 0) >= TOLERANCE_USD]
    if errors:
        short = sentences.falls_short(len(errors), case.marked.result, sheet, last)
        return [sentences.errors(errors, sheet), short]
    if last:
        return [sentences.right_so_far(last, gap, sheet)]
    if sheet.output.binary:
        return []
    if sheet.answer and sheet.answer in (round(case.miss.reference, -places) for places in (1, 2)):
        return ["That may be only the reference, rounded."]
    return ["No figure of its own locates the error, and no usual slip gives that answer."]


def _about_hypothesis(case: Case, hypothesis: Hypothesis) -> list[str]:
    errors = [line for line in case.errors if abs(line.effect or 0) >= TOLERANCE_USD]
    return [sentences.errors(errors, case.sheet), hypothesis.sentence]


def _as_step(hypothesis: Hypothesis) -> Figure:
    return Figure(
        variable=hypothesis.variable,
        label=hypothesis.label,
        claimed=hypothesis.claimed,
        engine=hypothesis.engine,
        wrong=True,
        source="hypothesis",
        quote=hypothesis.quote,
        effect=round(hypothesis.effect, 2),
        cause=hypothesis.cause,
    )


def _without(convention: ConventionEffect, sheet: Sheet, miss: Miss) -> Figure:
    return Figure(
        variable=next(iter(convention.paths)),
        label="the board's conventions",
        claimed=None,
        engine=None,
        wrong=True,
        source="hypothesis",
        effect=round(convention.without - miss.reference, 2),
        cause="a convention of the board that its prompt does not state",
    )


def _about_conventions(convention: ConventionEffect, sheet: Sheet) -> str:
    labels = list(dict.fromkeys(convention.paths.values()))
    said = "answer" if sheet.output.binary else amount(sheet.answer)
    return (
        f"The reference rests on the board's own value for {listed(labels)}, which its prompt does "
        f"not state. Without the board's conventions, the engine gives the model's {said}."
    )
