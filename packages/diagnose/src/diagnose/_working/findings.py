"""Explain a household's hand-worked misses, those of all models together.

Figures come first, since they are the model's own word. Hypotheses are then tried on top of the
wrong figures, and only on steps that no figure speaks for, so that no finding contradicts the
working.
"""

from collections.abc import Iterator, Mapping, Sequence

import attrs

from diagnose._differences.situations import normal_form, state_of
from diagnose._explanations.path import Path
from diagnose._hypotheses.conventions import convention_effects
from diagnose._hypotheses.hypothesis import Answer
from diagnose._hypotheses.search import try_hypotheses
from diagnose._protocols import Derivation, Deriving, Evaluator, Household, Output, Situation
from diagnose._scores.hits import hits
from diagnose._wording import amount
from diagnose._working.assumptions import assumptions, want_assumptions
from diagnose._working.figures import LARGEST, Marking, WorkedAnswer
from diagnose._working.marking import Sheet
from diagnose._working.reading.explanations import read_explanation
from diagnose._working.reading.terms import STATES
from diagnose._working.reading.vocabulary import Vocabulary
from diagnose._working.reading.worksheets import read_worksheet
from diagnose._working.reasons import listed_amounts
from diagnose._working.rounds import Round
from diagnose._working.verdicts import Case, explained


def mark_answers(
    answers: Sequence[WorkedAnswer], household: Household, evaluator: Evaluator
) -> list[Marking]:
    """A marking for each of a household's answers."""
    if not answers:
        return []
    true = normal_form(household.situation, household.year)
    keys = {answer.key for answer in answers}
    outputs = [output for output in household.outputs if output.key in keys]
    derived: Sequence[Derivation | None] = [None] * len(outputs)
    if isinstance(evaluator, Deriving):
        derived = evaluator.derive(true, [(each.variables[0], each.person) for each in outputs])
    derivations, values = {}, {}
    for output, derivation in zip(outputs, derived, strict=True):
        if derivation is None:
            # Asked plainly, the engine says whether it merely timed out.
            found = evaluator.evaluate([true], output.variables[:1])[0].values
        else:
            found = {output.variables[0]: derivation.steps[-1].values}
        value, reference = output.read(found, output.person), household.references[output.key]
        values[output.key] = output, value, reference
        if derivation and hits(value, reference, binary=output.binary):
            derivations[output.key] = derivation

    def is_markable(answer: WorkedAnswer) -> bool:
        return answer.key in derivations and abs(answer.value) < LARGEST

    marked: Iterator[Marking] = iter(())
    if (markable := list(filter(is_markable, answers))) and isinstance(evaluator, Deriving):
        marked = iter(_mark(markable, household, true, derivations, evaluator))
    return [
        next(marked) if is_markable(answer) else _not_markable(answer, *values[answer.key])
        for answer in answers
    ]


def _not_markable(
    answer: WorkedAnswer, output: Output, value: float | None, reference: float
) -> Marking:
    """An engine that does not give the reference cannot say where a model left the way to it."""
    binary, gap = output.binary, round(answer.value - reference, 6)
    why = "The engine could not trace it"
    if not hits(value, reference, binary=binary):
        got, wanted = amount(value, binary=binary), amount(reference, binary=binary)
        why = f"This engine gives {got} on the true household and the reference is {wanted}"
    explanation = f"{answer.opening} {why}, so nothing was marked."
    marking = Marking(finding="unexplained", explanation=explanation, gap=gap, remainder=gap)
    if value is None or hits(value, reference, binary=binary):
        return marking
    if hits(answer.value, value, binary=binary):
        return attrs.evolve(marking, blame="engine", engine_value=value)
    return marking


def _mark(
    worked: Sequence[WorkedAnswer],
    household: Household,
    true: Situation,
    derivations: Mapping[str, Derivation],
    evaluator: Deriving,
) -> list[Marking]:
    outputs = {output.key: output for output in household.outputs}
    state = state_of(true) if state_of(true) in STATES else ""
    vocabularies = {
        key: Vocabulary(Path(found), state, outputs[key].person)
        for key, found in derivations.items()
    }
    sheets = []
    for answer in worked:
        output, vocabulary = outputs[answer.key], vocabularies[answer.key]
        explanation = answer.words
        claims = read_worksheet(answer.lines, output, vocabulary)
        sheets.append(
            Sheet(
                output=output,
                vocabulary=vocabulary,
                answer=answer.value,
                claims=claims or read_explanation(explanation, vocabulary, household),
                explanation=explanation,
            )
        )
    first, second = Round(evaluator, true), Round(evaluator, true)
    for sheet in sheets:
        sheet.prepare(first)
    conventions = convention_effects(household, first.evaluator, derivations)
    amounts = dict(listed_amounts(true))
    for sheet in sheets:
        sheet.judge(first, second, amounts)
    for key, vocabulary in vocabularies.items():
        want_assumptions(vocabulary.path, outputs[key], second)
    found = try_hypotheses(household, second.evaluator, derivations, list(map(_as_answer, sheets)))
    assumed = {key: assumptions(v.path, outputs[key], second) for key, v in vocabularies.items()}
    for sheet in sheets:
        sheet.weigh(second)
    cases = (
        Case(
            answer,
            household.references[answer.key],
            sheet,
            conventions.get(answer.key),
            assumed[answer.key],
            hypotheses,
        )
        for answer, sheet, hypotheses in zip(worked, sheets, found, strict=True)
    )
    return [explained(case, true, household.year) for case in cases]


def _as_answer(sheet: Sheet) -> Answer:
    stated = [line.claim.variable for line in sheet.lines if not line.restates]
    return Answer(
        sheet.output,
        sheet.answer,
        sheet.explanation,
        forced=tuple(line.claim.forced for line in sheet.errors),
        settled=frozenset(stated).union(*map(sheet.path.beneath, stated)),
    )
