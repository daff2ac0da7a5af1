"""Settle a miss whose output no call computed: was the reading wrong, or the situation?

A model may read `ca_income_tax_before_refundable_credits` where the board asks for the state's
income tax. If the board's own output is the same number on that situation, the reading was
harmless. Equal numbers also occur by chance, so the evidence has to be unanimous.
"""

from collections.abc import Collection

import attrs

from diagnose._differences.situations import entity_of, is_amount
from diagnose._misses.calculations import Calculation, Calls, fullest
from diagnose._misses.miss import Miss, with_calls
from diagnose._misses.truth import Truth
from diagnose._protocols import Describing, Evaluator, Household, Output
from diagnose._records.record import Record
from diagnose._scores.hits import hits, is_right


def resolve_unread_output(
    miss: Miss, record: Record, household: Household, evaluator: Evaluator
) -> Miss:
    """Settle a `wrong_variable_or_period` miss. Any other is returned as it is."""
    return resolve(miss, Calls.of(record, household), Truth(household, evaluator))


def resolve(miss: Miss, calls: Calls, truth: Truth) -> Miss:
    if miss.category != "wrong_variable_or_period" or miss.answer is None:
        return miss
    calls, evaluator = calls.about(miss.key), truth.evaluator
    output, answer, main = truth.outputs[miss.key], miss.answer, calls.main
    if main is None:
        why = "stands: no call computed any output, so there is no main situation to check"
        return attrs.evolve(miss, detail=why)

    entities = () if output.binary else _entities(output, truth)
    holding = [call for call in calls.made if _holds(call, answer, entities)]
    checked = list(dict.fromkeys([main, *holding]))
    situations = [call.as_understood_by(evaluator) for call in checked]
    found = evaluator.evaluate(situations, [output.variables[0]])
    values = {call: call.read(output, on.values) for call, on in zip(checked, found, strict=True)}
    agreeing = {
        value is not None and hits(answer, value, binary=output.binary) for value in values.values()
    }
    listed = None if output.binary else [values[call] for call in holding]

    best = fullest(holding)
    if best and agreeing == {True}:
        miss = attrs.evolve(
            miss,
            category="wrong_input_mapping",
            detail=f"read {miss.calls.read_instead or 'another variable'}, and the board's "
            "output is the same on that situation",
            explanation=f"The model's situation gives {miss.say(values[best])}, not "
            f"{miss.say(miss.reference)}.",
        )
        return with_calls(
            miss,
            tool_value=values[best],
            holding_board_values=listed,
            board_output_on_situation=values[best],
            **best.evidence("holds the submitted value"),
        )

    right = is_right(values[main], miss.reference, miss.accepted, binary=output.binary)
    miss = attrs.evolve(
        miss,
        detail=_why_it_stands(output, bool(holding), agreeing),
        explanation=f"{miss.explanation.removesuffix('.')}, which on its main situation is "
        f"{miss.say(values[main])} and {'hits' if right else 'also misses'}.",
    )
    return with_calls(
        miss,
        holding_board_values=listed,
        board_output_on_situation=values[main],
        ambiguous=len(agreeing) > 1,
    )


def _why_it_stands(output: Output, held: bool, agreeing: set[bool]) -> str:
    if output.binary:
        return "stands: a binary output is never reclassified"
    if not held:
        return "stands: no call holds the answer on an entity of this output"
    if len(agreeing) > 1:
        return "ambiguous: the board's output equals the answer on some situations and not others"
    return "stands: the board's output is not the answer on any situation that was checked"


def _holds(call: Calculation, answer: float, entities: Collection[str]) -> bool:
    return any(
        is_amount(value) and hits(answer, value)
        for item in call.returned
        if item.entity in entities
        for value in item.values.values()
    )


def _entities(output: Output, truth: Truth) -> set[str]:
    evaluator, true = truth.evaluator, truth.situation
    if isinstance(evaluator, Describing):
        return {found.entity for found in map(evaluator.variable, output.variables) if found}
    # An evaluator with no catalogue shows a variable's entity by whom it gives values for.
    values = evaluator.evaluate([true], list(output.variables))[0].values
    return {
        entity_of(table)
        for table in true
        for variable in output.variables
        if true[table].keys() == values.get(variable, {}).keys()
    }
