"""Diagnose a whole record: every miss, and how true the model's household was."""

import functools
from collections.abc import Iterable, Mapping

import attrs

from diagnose._differences.comparison import Comparison, compare
from diagnose._differences.differences import Difference
from diagnose._differences.side_by_side import side_by_side
from diagnose._differences.situations import normal_form
from diagnose._misses.categories import Miss, classify
from diagnose._misses.sentences import amount
from diagnose._misses.unread import resolve
from diagnose._protocols import Evaluator, Household, Output
from diagnose._records.calculations import Calculation, calculations, last_to_compute, main_call
from diagnose._records.record import Record
from diagnose._repairs.attribution import attribute
from diagnose._repairs.counterfactuals import Counterfactuals
from diagnose._repairs.search import EXHAUSTIVE_LIMIT
from diagnose._scores.hits import hits

_ENGINE_BACKED = ("wrong_input_mapping", "wrong_variable_or_period")


@attrs.frozen(kw_only=True)
class Diagnosis:
    """`differences` are the main call's, and None if there is none.

    `lucky` names the right answers that were read from a household that the model got wrong.
    """

    scenario_id: str
    misses: tuple[Miss, ...]
    differences: tuple[Difference, ...] | None
    lucky: tuple[str, ...]


def diagnose_record(
    record: Record,
    household: Household,
    evaluator: Evaluator,
    *,
    reentry_pairs: Iterable[tuple[str, str]] = (),
    exhaustive_limit: int = EXHAUSTIVE_LIMIT,
) -> Diagnosis:
    """Classify, settle and attribute every miss of a record. Options are `attribute_miss`'s."""
    calls = calculations(record, household)
    by_index = {call.index: call for call in calls}
    outputs = {o.key: o for o in household.outputs if o.key not in household.excluded}
    reentry_pairs = list(reentry_pairs)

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
        comparison = compared(by_index[miss.call])
        differences = comparison.differences
        if miss.category == "wrong_input_mapping":
            space, output = counterfactuals(miss.call), outputs[miss.key]
            why = attribute(space, output, miss.reference, reentry_pairs, exhaustive_limit)
            miss = attrs.evolve(miss, attribution=why, explanation=why.explanation, blame=why.blame)
            miss, differences = _note_another_engine(miss, why.value, output), why.differences
        lines = side_by_side(comparison.alignment, differences)
        return attrs.evolve(miss, differences=differences, comparison=lines)

    def by_luck(output: Output) -> bool:
        call, reference = last_to_compute(calls, output), household.references[output.key]
        return (
            call is not None
            and hits(record.predictions.get(output.key), reference, binary=output.binary)
            and hits(call.read(output), reference, binary=output.binary)
            and not all(difference.hidden for difference in compared(call).differences)
        )

    main = main_call(calls)
    return Diagnosis(
        scenario_id=record.scenario_id,
        misses=tuple(map(explained, misses)),
        differences=compared(main).differences if main else None,
        lucky=tuple(key for key, output in outputs.items() if by_luck(output)),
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
