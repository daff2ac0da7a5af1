"""From a marked answer and the hypotheses that fit it to a finding, in figures and in words."""

from collections.abc import Mapping, Sequence

import attrs

from diagnose._hypotheses.conventions import ConventionEffect
from diagnose._hypotheses.hypothesis import Hypothesis
from diagnose._hypotheses.matching import gives
from diagnose._protocols import Situation, WhatIf
from diagnose._scores.hits import hits
from diagnose._wording import amount
from diagnose._working import sentences
from diagnose._working.assumptions import in_words
from diagnose._working.eligibility import deciding_test, describe_sides, sides_stated
from diagnose._working.figures import Figure, Finding, Marking, WorkedAnswer
from diagnose._working.marking import Line, Sheet
from diagnose._working.reading.vocabulary import in_any_state


@attrs.frozen
class Case:
    answer: WorkedAnswer
    reference: float
    sheet: Sheet
    convention: ConventionEffect | None
    assumed: Mapping[str, str]
    hypotheses: Sequence[Hypothesis]


@attrs.frozen
class _Verdict:
    finding: Finding
    words: Sequence[str]
    steps: Sequence[Figure]
    what_if: WhatIf
    hypotheses: Sequence[Hypothesis] = ()
    remainder_arises: str | None = None


def explained(case: Case, true: Situation, year: int) -> Marking:
    sheet, convention = case.sheet, case.convention
    binary, gap = sheet.output.binary, sheet.answer - case.reference
    the_boards = convention is not None and hits(sheet.answer, convention.without, binary=binary)
    verdict = _of_conventions(convention, case) if convention and the_boards else _of_working(case)
    # An explanation names many things only to say, rightly, that they do not apply.
    lines = (n for n in sheet.lines if n.wrong or n.claim.value or n.claim.source == "worksheet")
    figures, words, assumed = [n.figure for n in lines], [*verdict.words], dict(case.assumed)

    test = deciding_test(sheet, met=bool(case.reference)) if binary else None
    if test:
        # The prompt calls it zero, but only by not listing it.
        if (side := sheet.path.steps.get(test.compared)) and side.source == "assumed":
            assumed[side.variable] = in_words(side)
        shares = sides_stated(test, sheet.path, sheet.explanation)
        words.insert(0, describe_sides(test, shares, figures))
        figures += shares
    if binary:
        words.insert(0, sentences.yes_or_no(sheet.answer, case.reference, test))
    if case.answer.had_calculator or (verdict.finding == "unexplained" and not binary):
        words.insert(0, case.answer.opening)

    witness = {"situation": true, "variables": [sheet.output.variables[0]], "period": str(year)}
    return Marking(
        finding=verdict.finding,
        explanation=" ".join(filter(None, words)),
        blame="board" if the_boards else "model",
        gap=round(gap, 6),
        remainder=round(gap - sum(step.effect or 0 for step in verdict.steps), 6) + 0.0,
        figures=tuple(figures),
        steps=tuple(verdict.steps),
        chance=verdict.hypotheses[0].chance if verdict.hypotheses else None,
        others=tuple(hypothesis.sentence for hypothesis in verdict.hypotheses[1:]),
        conventions=dict(convention.paths) if convention else {},
        assumed=assumed,
        why=sheet.path.why,
        test=test.sentence if test else None,
        remainder_arises=verdict.remainder_arises,
        witness={**witness, "what_if": verdict.what_if} if verdict.steps else None,
    )


def _of_working(case: Case) -> _Verdict:
    sheet, errors = case.sheet, case.sheet.errors
    moving = [line for line in errors if line.moves_output]
    steps, what_if = [n.figure for n in errors], {"steps": [n.claim.forced for n in errors]}
    if errors and _is_reproduced(sheet, case.reference):
        named = moving or errors
        words = [sentences.errors(named, sheet), sentences.gives_answer(len(named), sheet)]
        return _Verdict("reproduced", words, steps, what_if)
    if fitting := case.hypotheses:
        words = [sentences.errors(moving, sheet), fitting[0].sentence]
        steps.append(_as_step(fitting[0]))
        return _Verdict("reproduced", words, steps, fitting[0].what_if, fitting)

    telling = [line for line in sheet.lines if _locates(line, sheet)]
    arises = sentences.where_the_rest_is(sheet)
    if moving:
        words = [sentences.errors(moving, sheet), sentences.falls_short(len(moving), sheet, arises)]
    elif telling:
        words = [sentences.right_so_far(telling, sheet)]
    else:
        words = [sentences.nothing_found(sheet)]
    for line in sheet.restating:
        steps.append(line.figure)
        what_if["steps"].append(line.claim.forced)
        words.append(sentences.restated(line, sheet))
    if not telling:
        return _Verdict("unexplained", words, steps, what_if)
    return _Verdict("located", words, steps, what_if, remainder_arises=in_any_state(arises))


def _is_reproduced(sheet: Sheet, reference: float) -> bool:
    answer, result = sheet.answer, sheet.result
    if sheet.output.binary or hits(answer, result):
        return hits(answer, result, binary=sheet.output.binary)
    # A round answer is within its rounding of much, so the errors must cover most of the way.
    return gives(result, answer) and abs(answer - result) < abs(result - reference) / 2


def _locates(line: Line, sheet: Sheet) -> bool:
    path, claim = sheet.path, line.claim
    if path.equals_result(claim.variable) and not sheet.output.binary:
        return False
    if line.wrong:
        return line.moves_output
    true = path.value(claim.variable, claim.member)
    # One that carries an error forward is right only in a manner of speaking.
    as_it_is = bool(true) and hits(line.engine, true)
    return as_it_is and claim.variable in path.bearing and not path.lists(true)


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


def _of_conventions(convention: ConventionEffect, case: Case) -> _Verdict:
    step = Figure(
        variable=next(iter(convention.paths)),
        label="the board's conventions",
        claimed=round(convention.without, 2),
        engine=case.reference,
        wrong=True,
        source="hypothesis",
        effect=round(convention.without - case.reference, 2),
        cause="a convention of the board that its prompt does not state",
    )
    labels = sentences.conventions(convention.paths)
    said = "answer" if case.sheet.output.binary else amount(case.sheet.answer)
    words = (
        f"The reference rests on the board's own value for {labels}, which its prompt does not "
        f"state. Without the board's conventions, the engine gives the model's {said}."
    )
    return _Verdict("reproduced", [words], [step], convention.what_if)
