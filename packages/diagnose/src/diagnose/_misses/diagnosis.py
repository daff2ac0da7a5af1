"""Diagnose a whole record: every miss, and how true the model's household was."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

import attrs

from diagnose._differences.comparison import Comparison, compare
from diagnose._differences.differences import Difference
from diagnose._differences.side_by_side import side_by_side
from diagnose._differences.situations import normal_form
from diagnose._misses.categories import Miss, classify
from diagnose._misses.engine_trouble import EngineTrouble, guarded
from diagnose._misses.luck import Luck
from diagnose._misses.misreadings import with_misreadings
from diagnose._misses.sentences import amount
from diagnose._misses.unread import resolve
from diagnose._protocols import Evaluator, Household, Output
from diagnose._records.calculations import Calculation, calculations, last_to_compute, main_call
from diagnose._records.record import Record, RecordError
from diagnose._repairs.attribution import attribute
from diagnose._repairs.counterfactuals import Counterfactuals
from diagnose._repairs.search import EXHAUSTIVE_LIMIT
from diagnose._scores.hits import hits
from diagnose._working.findings import HAND_WORKED, mark_misses

_ENGINE_BACKED = ("wrong_input_mapping", "wrong_variable_or_period")


@attrs.frozen(kw_only=True)
class Diagnosis:
    """One record's misses. `differences` are the main call's, and None if there is none.

    `lucky` names the right answers that were read from a household that the model got wrong, and
    `exposed` those of them that the difference could have moved. `undiagnosed` is the cause where
    the engine could not be asked; the misses then hold only what the record shows.
    """

    scenario_id: str
    misses: tuple[Miss, ...]
    differences: tuple[Difference, ...] | None
    lucky: tuple[str, ...]
    exposed: tuple[str, ...] = ()
    undiagnosed: str | None = None


def diagnose_record(
    record: Record,
    household: Household,
    evaluator: Evaluator,
    *,
    reentry_pairs: Iterable[tuple[str, str]] = (),
    exhaustive_limit: int = EXHAUSTIVE_LIMIT,
) -> Diagnosis:
    """Classify, attribute and mark every miss of a record. Options are `attribute_miss`'s."""
    (found,) = diagnose_household([record], household, evaluator, reentry_pairs, exhaustive_limit)
    if isinstance(found, RecordError):
        raise found
    return found


def diagnose_household(
    records: Sequence[Record],
    household: Household,
    evaluator: Evaluator,
    reentry_pairs: Iterable[tuple[str, str]] = (),
    exhaustive_limit: int = EXHAUSTIVE_LIMIT,
) -> list[Diagnosis | RecordError]:
    """For each of several models' records of one household, which share its derivations."""
    evaluator, pairs = guarded(evaluator), list(reentry_pairs)
    luck = Luck(household, evaluator)
    found: list[Diagnosis | RecordError] = []
    for record in records:
        try:
            found.append(_attributed(record, household, evaluator, luck, pairs, exhaustive_limit))
        except RecordError as error:
            found.append(error)
        except EngineTrouble as trouble:
            found.append(_undiagnosed(record, household, str(trouble)))

    worked = [
        (index, miss)
        for index, diagnosis in enumerate(found)
        if isinstance(diagnosis, Diagnosis) and not diagnosis.undiagnosed
        for miss in diagnosis.misses
        if miss.category in HAND_WORKED
    ]
    try:
        marked = mark_misses([(miss, records[i]) for i, miss in worked], household, evaluator)
    except EngineTrouble as trouble:
        marked = [_not_diagnosed(miss, str(trouble)) for _, miss in worked]
    for (index, _), miss in zip(worked, marked, strict=True):
        diagnosis = cast(Diagnosis, found[index])
        misses = tuple(miss if own.key == miss.key else own for own in diagnosis.misses)
        found[index] = attrs.evolve(diagnosis, misses=misses, undiagnosed=miss.undiagnosed)
    return found


def _undiagnosed(record: Record, household: Household, cause: str) -> Diagnosis:
    calls = calculations(record, household)
    scored = (output for output in household.outputs if output.key not in household.excluded)
    misses = filter(None, (classify(record, household, output, calls) for output in scored))
    return Diagnosis(
        scenario_id=record.scenario_id,
        misses=tuple(
            _not_diagnosed(miss, cause)
            if miss.category in (*_ENGINE_BACKED, *HAND_WORKED)
            else miss
            for miss in misses
        ),
        differences=None,
        lucky=(),
        undiagnosed=cause,
    )


def _not_diagnosed(miss: Miss, cause: str) -> Miss:
    why = f"Not diagnosed: {cause}."
    return attrs.evolve(miss, undiagnosed=cause, detail=f"not diagnosed: {cause}", explanation=why)


def _attributed(
    record: Record,
    household: Household,
    evaluator: Evaluator,
    luck: Luck,
    reentry_pairs: Sequence[tuple[str, str]],
    exhaustive_limit: int,
) -> Diagnosis:
    calls = calculations(record, household)
    by_index = {call.index: call for call in calls}
    outputs = {o.key: o for o in household.outputs if o.key not in household.excluded}

    @functools.cache
    def compared(call: Calculation) -> Comparison:
        return compare(call.as_understood_by(evaluator), household, evaluator, call.people)

    found = (classify(record, household, output, calls) for output in outputs.values())
    misses = _clear_the_model([miss for miss in found if miss], outputs, household, evaluator)
    misses = [resolve(miss, calls, household, evaluator) for miss in misses]

    @functools.cache
    def counterfactuals(index: int) -> Counterfactuals:
        shared = [m for m in misses if m.call == index and m.category == "wrong_input_mapping"]
        asked = [outputs[miss.key] for miss in shared]
        return Counterfactuals(compared(by_index[index]), asked, evaluator)

    def explained(miss: Miss) -> Miss:
        if miss.call is None:
            return miss
        call = by_index[miss.call]
        comparison = compared(call)
        differences = comparison.differences
        if miss.category == "wrong_input_mapping":
            space, output = counterfactuals(miss.call), outputs[miss.key]
            why = attribute(space, output, miss.reference, reentry_pairs, exhaustive_limit)
            miss = attrs.evolve(miss, attribution=why, explanation=why.explanation, blame=why.blame)
            miss, differences = _note_another_engine(miss, why.value, output), why.differences
            miss = with_misreadings(miss, call.arguments, evaluator)
        lines = side_by_side(comparison.alignment, differences)
        return attrs.evolve(miss, differences=differences, comparison=lines)

    lucky = []
    for output in outputs.values():
        call, reference = last_to_compute(calls, output), household.references[output.key]
        if (
            call is not None
            and hits(record.predictions.get(output.key), reference, binary=output.binary)
            and hits(call.read(output), reference, binary=output.binary)
            and not all(difference.hidden for difference in compared(call).differences)
        ):
            lucky.append((output, compared(call)))

    main = main_call(calls)
    return Diagnosis(
        scenario_id=record.scenario_id,
        misses=tuple(map(explained, misses)),
        differences=compared(main).differences if main else None,
        lucky=tuple(output.key for output, _ in lucky),
        exposed=luck.exposed(lucky),
    )


def _clear_the_model(
    misses: list[Miss], outputs: Mapping[str, Output], household: Household, evaluator: Evaluator
) -> list[Miss]:
    """Where the true situation itself misses, no input or reading could have been right."""
    asked = {outputs[m.key].variables[0] for m in misses if m.category in _ENGINE_BACKED}
    if not asked:
        return misses
    true = normal_form(household.situation, household.year)
    values = evaluator.evaluate([true], sorted(asked))[0].values

    def checked(miss: Miss) -> Miss:
        output = outputs[miss.key]
        value, binary = output.read(values, output.person), output.binary
        if miss.category not in _ENGINE_BACKED or hits(value, miss.reference, binary=binary):
            return miss
        got, wanted = amount(value, binary=binary), amount(miss.reference, binary=binary)
        return attrs.evolve(
            miss,
            category="engine_differs_from_reference",
            blame="engine",
            detail=f"the true situation gives {got}",
            explanation=f"This engine gives {got} on the true household and the reference is "
            f"{wanted}, so the model is not to blame.",
        )

    return [checked(miss) for miss in misses]


def _note_another_engine(miss: Miss, value: float | None, output: Output) -> Miss:
    recorded, binary = miss.tool_value, output.binary
    if recorded is None or hits(value, recorded, binary=binary):
        return miss
    note = (
        f"the record has {amount(recorded, binary=binary)} where this engine gives "
        f"{amount(value, binary=binary)}, so the run used another engine or other conventions"
    )
    return attrs.evolve(
        miss,
        detail="; ".join(filter(None, [miss.detail, note])),
        explanation=f"{miss.explanation.removesuffix('.')}; {note}.",
        blame="engine" if hits(value, miss.reference, binary=binary) else miss.blame,
    )
