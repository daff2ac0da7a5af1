"""Misses of a reference that its prompt does not determine.

An answer that is the value of a likely other reading is the board's doing. An amount that hits
shows by itself that the model took that reading. A zero, a yes or a no does not, so one that came
from the calculator is excused only if the input in doubt is what moved it.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import attrs

from diagnose._misses.miss import Diagnosis, Miss, OtherReading, Part
from diagnose._protocols import Doubting, Evaluator, Household
from diagnose._scores.hits import hits

#: By household and output.
Doubts = Mapping[tuple[str, str], Sequence[OtherReading]]


def find_doubts(
    evaluator: Evaluator, households: Mapping[str, Household], missed: Mapping[str, Collection[str]]
) -> Doubts:
    found = defaultdict(list)
    if missed and isinstance(evaluator, Doubting):
        for each in evaluator.doubts([households[id] for id in sorted(missed)], missed):
            found[each.scenario_id, each.variable].append(
                OtherReading(
                    question=each.question,
                    text=each.text,
                    input=each.input,
                    value=each.alternative_value,
                    binary=each.binary,
                )
            )
    return dict(found)


def explaining(doubts: Sequence[OtherReading], answer: float) -> OtherReading | None:
    return next((each for each in doubts if hits(answer, each.value, binary=each.binary)), None)


def with_doubts(diagnosis: Diagnosis, doubts: Doubts) -> Diagnosis:
    misses = (_doubted(m, doubts.get((m.scenario_id, m.key), ())) for m in diagnosis.misses)
    return attrs.evolve(diagnosis, misses=tuple(misses))


def _doubted(miss: Miss, doubts: Sequence[OtherReading]) -> Miss:
    if miss.answer is None:
        return miss
    taken = explaining(doubts, miss.answer)
    miss = attrs.evolve(miss, doubts=tuple(doubts))
    if not taken or miss.blame != "model" or miss.undiagnosed or not _is_evidence(miss, taken):
        return miss
    part = Part(
        cause=f"doubt:{taken.question}",
        blame="board",
        subject=f"the prompt leaves {taken.question.replace('-', ' ')} open",
        effect=miss.gap,
    )
    explanation = (
        f"The prompt leaves this open: {taken.text} Another reading gives "
        f"{miss.say(taken.value)}, which is the model's answer."
    )
    marking = miss.marking and attrs.evolve(miss.marking, kind="", provision="", blame="board")
    return attrs.evolve(
        miss, blame="board", parts=(part,), explanation=explanation, marking=marking
    )


def _is_evidence(miss: Miss, taken: OtherReading) -> bool:
    if miss.category == "answered_without_tool":
        return True
    if miss.binary or hits(taken.value, 0.0):
        return any(part.subject == taken.input for part in miss.parts)
    return miss.category != "change_ignored"
