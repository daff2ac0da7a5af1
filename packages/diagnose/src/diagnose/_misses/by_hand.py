"""Hand the misses that no calculation gave to the checker, and take back its markings."""

from collections.abc import Iterable, Mapping, Sequence

import attrs

from diagnose._differences.situations import normal_form, state_of
from diagnose._engine_trouble import EngineTrouble
from diagnose._explanations.explaining import explain
from diagnose._explanations.marking import Marking
from diagnose._explanations.path import Path
from diagnose._explanations.readings import LARGEST, Case, Reader, Reading
from diagnose._misses.miss import Miss
from diagnose._protocols import Derivation, Deriving, Evaluator, Household
from diagnose._records.record import Record
from diagnose._scores.hits import hits
from diagnose._wording import amount

#: What is known of a miss before it is read: a case to check, or else all that can be said.
Opened = Case | Marking | EngineTrouble
_BY_HAND = ("answered_without_tool", "answer_differs_from_tool")


def is_by_hand(miss: Miss) -> bool:
    return miss.category in _BY_HAND and not miss.undiagnosed


def open_cases(
    misses: Sequence[tuple[Miss, Record]], household: Household, evaluator: Evaluator
) -> list[Opened]:
    """One trace of the household serves all its misses."""
    if not misses:
        return []
    outputs = {o.key: o for o in household.outputs if any(o.key == m.key for m, _ in misses)}
    true = normal_form(household.situation, household.year)
    derived: Sequence[Derivation | None] = [None] * len(outputs)
    paths, values = {}, {}
    try:
        if isinstance(evaluator, Deriving):
            derived = evaluator.derive(true, [(o.variables[0], o.person) for o in outputs.values()])
        for (key, output), derivation in zip(outputs.items(), derived, strict=True):
            if derivation:
                paths[key] = Path(derivation, state_of(true))
            # Asked plainly, the engine says whether it merely timed out.
            found = paths.get(key) or evaluator.evaluate([true], output.variables[:1])[0]
            values[key] = output.read(found.values, output.person)
    except EngineTrouble as trouble:
        return [trouble] * len(misses)

    def opened(miss: Miss, record: Record) -> Opened:
        answer, value = miss.answer or 0.0, values[miss.key]
        is_on_track = miss.key in paths and hits(value, miss.reference, binary=miss.binary)
        if not is_on_track or abs(answer) >= LARGEST:
            return _unmarked(miss, value)
        return Case(
            model=miss.model,
            scenario_id=miss.scenario_id,
            output=outputs[miss.key],
            answer=answer,
            explanation=record.explanations.get(miss.key) or "",
            household=household,
            path=paths[miss.key],
            worksheet=record.lines.get(miss.key, {}),
        )

    return [opened(miss, record) for miss, record in misses]


def check_cases(
    opened: Iterable[Opened],
    evaluator: Evaluator,
    readings: Iterable[Reading],
    readers: Sequence[Reader],
) -> Mapping[Case, Marking | EngineTrouble]:
    cases = [each for each in opened if isinstance(each, Case)]
    if not cases or not isinstance(evaluator, Deriving):
        return {}
    return dict(zip(cases, explain(cases, evaluator, readings, readers), strict=True))


def with_marking(miss: Miss, marking: Marking) -> Miss:
    """The miss's own sentence, which says what was answered, opens one that explains nothing."""
    says_it = marking.finding != "unexplained" or (marking.why and miss.binary)
    if not says_it or miss.category != "answered_without_tool":
        marking = attrs.evolve(marking, explanation=f"{miss.explanation} {marking.explanation}")
    return attrs.evolve(miss, marking=marking, blame=marking.blame, explanation=marking.explanation)


def _unmarked(miss: Miss, value: float | None) -> Marking:
    """An engine that does not give the reference cannot say where a model left the way to it."""
    binary, gap = miss.binary, miss.gap or 0.0
    marking = Marking(finding="unexplained", explanation="", gap=gap, remainder=gap)
    if hits(value, miss.reference, binary=binary):
        return attrs.evolve(marking, explanation="The engine could not trace it.")
    if value is not None and hits(miss.answer, value, binary=binary):
        return attrs.evolve(marking, blame="engine", engine_value=value)
    got, wanted = amount(value, binary=binary), amount(miss.reference, binary=binary)
    why = f"This engine gives {got} on the true household and the reference is {wanted}"
    return attrs.evolve(marking, explanation=f"{why}, so nothing was marked.")
