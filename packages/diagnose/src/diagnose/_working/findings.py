"""Explain a household's hand-worked misses, those of all models together.

Figures come first, since they are the model's own word. Hypotheses are then tried on top of the
wrong figures, and only on steps that no figure speaks for, so that no finding contradicts the
working.
"""

from collections.abc import Mapping, Sequence

import attrs

from diagnose._differences.situations import normal_form
from diagnose._hypotheses.conventions import convention_effects
from diagnose._hypotheses.hypothesis import Answer
from diagnose._hypotheses.search import try_hypotheses
from diagnose._misses.categories import Miss
from diagnose._misses.sentences import amount
from diagnose._protocols import Derivation, Deriving, Evaluator, Household, Output, Situation
from diagnose._records.record import Record
from diagnose._scores.hits import hits
from diagnose._working.assumptions import assumptions, want_assumptions
from diagnose._working.figures import LARGEST, Marking
from diagnose._working.marking import Sheet
from diagnose._working.path import Path
from diagnose._working.reading.explanations import read_explanation
from diagnose._working.reading.vocabulary import Vocabulary, state_of
from diagnose._working.reading.worksheets import read_worksheet
from diagnose._working.reasons import listed_amounts
from diagnose._working.rounds import Round
from diagnose._working.verdicts import Case, explained

HAND_WORKED = ("answered_without_tool", "answer_differs_from_tool")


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

    def is_markable(miss: Miss) -> bool:
        return miss.key in derivations and abs(miss.answer or 0.0) < LARGEST

    markable = [(miss, record) for miss, record in worked if is_markable(miss)]
    marked = iter(_mark(markable, household, true, derivations, evaluator) if markable else ())
    return [
        next(marked) if is_markable(miss) else _not_markable(miss, *values[miss.key])
        for miss, _ in worked
    ]


def _unmarked(miss: Miss, why: str) -> Miss:
    gap = round((miss.answer or 0.0) - miss.reference, 6)
    marking = Marking(finding="unexplained", gap=gap, remainder=gap)
    return attrs.evolve(miss, marking=marking, explanation=f"{miss.explanation} {why}".strip())


def _not_markable(miss: Miss, output: Output, value: float | None) -> Miss:
    """An engine that does not give the reference cannot say where a model left the way to it."""
    binary = output.binary
    if hits(value, miss.reference, binary=binary):
        return _unmarked(miss, "The engine could not trace it, so nothing was marked.")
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
    vocabularies = {
        key: Vocabulary(Path(found), state, outputs[key].person)
        for key, found in derivations.items()
    }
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
        Case(miss, sheet, conventions.get(miss.key), assumed[miss.key], hypotheses)
        for (miss, _), sheet, hypotheses in zip(worked, sheets, found, strict=True)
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
