"""Explain a household's hand-worked misses, those of all models together.

Figures come first, since they are the model's own word. Hypotheses are then tried on top of the
wrong figures, and only on steps that no figure speaks for, so that no finding contradicts the
working.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from diagnose._differences.situations import normal_form
from diagnose._hypotheses.conventions import ConventionEffect, convention_effects
from diagnose._hypotheses.hypothesis import Answer, Hypothesis
from diagnose._hypotheses.matching import gives
from diagnose._hypotheses.search import try_hypotheses
from diagnose._misses.categories import Miss
from diagnose._misses.sentences import amount, listed
from diagnose._protocols import Derivation, Deriving, Evaluator, Household, Output, Situation
from diagnose._records.record import Record
from diagnose._scores.hits import TOLERANCE_USD, hits
from diagnose._working import sentences
from diagnose._working.assumptions import assumptions, in_words, want_assumptions
from diagnose._working.eligibility import deciding_test, describe_sides, sides_stated
from diagnose._working.figures import Figure, Finding, Marking
from diagnose._working.marking import Line, Marked, Round, Sheet, mark
from diagnose._working.path import Path
from diagnose._working.reading.explanations import read_explanation
from diagnose._working.reading.vocabulary import Vocabulary, state_of
from diagnose._working.reading.worksheets import read_worksheet

HAND_WORKED = ("answered_without_tool", "answer_differs_from_tool")


@attrs.frozen
class _Case:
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


def mark_misses(
    worked: Sequence[tuple[Miss, Record]], household: Household, evaluator: Evaluator
) -> list[Miss]:
    """Each of these hand-worked misses, with its marking."""
    if not worked or not isinstance(evaluator, Deriving):
        return [_unmarked(miss, "") for miss, _ in worked]
    true = normal_form(household.situation, household.year)
    keys = {miss.key for miss, _ in worked}
    outputs = [output for output in household.outputs if output.key in keys]
    derived = evaluator.derive(true, [(output.variables[0], output.person) for output in outputs])
    derivations, values = {}, {}
    for output, derivation in zip(outputs, derived, strict=True):
        if derivation is None:
            # Asked plainly, the engine says whether it merely timed out.
            found = evaluator.evaluate([true], output.variables[:1])[0].values
        else:
            found = {output.variables[0]: derivation.steps[-1].values}
        values[output.key] = output, output.read(found, output.person)
        if derivation and hits(values[output.key][1], household.references[output.key]):
            derivations[output.key] = derivation
    markable = [(miss, record) for miss, record in worked if miss.key in derivations]
    marked = iter(_mark(markable, household, true, derivations, evaluator) if markable else ())
    return [
        next(marked) if miss.key in derivations else _off_reference(miss, *values[miss.key])
        for miss, _ in worked
    ]


def _unmarked(miss: Miss, why: str) -> Miss:
    gap = round((miss.answer or 0.0) - miss.reference, 6)
    marking = Marking(finding="unexplained", gap=gap, remainder=gap)
    return attrs.evolve(miss, marking=marking, explanation=f"{miss.explanation} {why}".strip())


def _off_reference(miss: Miss, output: Output, value: float | None) -> Miss:
    """An engine that does not give the reference cannot say where a model left the way to it."""
    binary = output.binary
    if hits(value, miss.reference, binary=binary):
        return _unmarked(miss, "The engine could not trace this output, so nothing was marked.")
    got, wanted = amount(value, binary=binary), amount(miss.reference, binary=binary)
    why = f"This engine gives {got} on the true household and the reference is {wanted}, so "
    if value is not None and hits(miss.answer, value, binary=binary):
        return attrs.evolve(_unmarked(miss, f"{why}on it the answer is right."), blame="engine")
    return _unmarked(miss, f"{why}nothing was marked.")


def _mark(
    worked: Sequence[tuple[Miss, Record]],
    household: Household,
    true: Situation,
    derivations: Mapping[str, Derivation],
    evaluator: Deriving,
) -> list[Miss]:
    outputs = {output.key: output for output in household.outputs}
    state = state_of(true)
    vocabularies = {key: Vocabulary(Path(found), state) for key, found in derivations.items()}
    sheets = []
    for miss, record in worked:
        output, vocabulary = outputs[miss.key], vocabularies[miss.key]
        explanation = record.explanations.get(miss.key) or ""
        claims = read_worksheet(record.lines.get(miss.key, {}), output, vocabulary)
        sheets.append(
            Sheet(
                output=output,
                vocabulary=vocabulary,
                answer=miss.answer or 0.0,
                claims=claims or read_explanation(explanation, vocabulary, household),
                explanation=explanation,
            )
        )
    what_ifs = Round()
    for key, vocabulary in vocabularies.items():
        want_assumptions(vocabulary.path, outputs[key], what_ifs)
    marks = mark(sheets, true, evaluator, what_ifs)
    assumed = {key: assumptions(v.path, outputs[key], what_ifs) for key, v in vocabularies.items()}
    conventions = convention_effects(household, evaluator, derivations)
    cases = [
        _Case(miss, sheet, marked, conventions.get(miss.key), assumed[miss.key])
        for (miss, _), sheet, marked in zip(worked, sheets, marks, strict=True)
    ]
    open_cases = [
        i for i, case in enumerate(cases) if not (case.is_reproduced or case.is_the_boards)
    ]
    answers = [_as_answer(cases[index]) for index in open_cases]
    found = try_hypotheses(household, evaluator, derivations, answers)
    fitting = dict(zip(open_cases, found, strict=True))
    return [
        _explained(case, fitting.get(i, ()), true, household.year) for i, case in enumerate(cases)
    ]


def _as_answer(case: _Case) -> Answer:
    sheet, path = case.sheet, case.sheet.path
    stated = [line for line in case.marked.lines if not line.wrong or line.effect is not None]
    return Answer(
        sheet.output,
        sheet.answer,
        sheet.explanation,
        forced=tuple(line.claim.forced for line in case.marked.forced),
        settled=frozenset(line.claim.variable for line in stated).union(
            *(path.beneath(line.claim.variable) for line in stated)
        ),
    )


def _explained(case: _Case, hypotheses: Sequence[Hypothesis], true: Situation, year: int) -> Miss:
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


def _last_figures(case: _Case) -> list[Line]:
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


def _about_working(case: _Case, last: Sequence[Line], gap: float) -> list[str]:
    sheet = case.sheet
    errors = [line for line in case.errors if abs(line.effect or 0) >= TOLERANCE_USD]
    if errors:
        short = sentences.falls_short(len(errors), case.marked.result, sheet, last)
        return [sentences.errors(errors, sheet), short]
    if last:
        return [sentences.right_so_far(last, gap, sheet)]
    if sheet.output.binary:
        return []
    return ["No figure of its own locates the error, and no usual slip gives that answer."]


def _about_hypothesis(case: _Case, hypothesis: Hypothesis) -> list[str]:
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
