"""A miss with what was found about it: its blame, its sentences and, once settled, its parts."""

from collections.abc import Mapping
from typing import Protocol

import attrs

from diagnose._engine_trouble import EngineTrouble
from diagnose._explanations.marking import Marking
from diagnose._misses.miss import Miss, Part, with_calls
from diagnose._misses.parts import parts_of
from diagnose._protocols import Household
from diagnose._repairs.attribution import Attribution
from diagnose._scores.hits import hits


class Ruled(Protocol):
    """What a `ruling` decided about a reference that was `stated`."""

    ruling: str
    decision: str
    reason: str
    stated: float


def replacements(household: Household) -> dict[str, Ruled]:
    """The rulings that have replaced a reference, by its output."""
    ruled: Mapping[str, Ruled] = getattr(household, "ruled", {})
    return {key: each for key, each in ruled.items() if each.decision == "replace"}


def under_ruling(miss: Miss, ruled: Ruled | None) -> Miss:
    """A miss of a replaced reference is judged from the record alone.

    The engine gives such a reference only under the ruling. Every search for a cause starts from
    the true household, and so would explain the distance to another number.
    """
    if ruled is None or miss.answer is None:
        return miss
    stated, now = miss.say(ruled.stated), miss.say(miss.reference)
    about = f"The ruling {ruled.ruling} replaced the reference of {stated} with {now}"
    if hits(miss.answer, ruled.stated, binary=miss.binary):
        verdict = "The answer is the value from before the ruling, for the facts as stated."
        subject = f"the value from before the ruling {ruled.ruling}"
        part = Part(cause=f"ruling:{ruled.ruling}", blame="board", subject=subject, effect=miss.gap)
    else:
        verdict = "The answer is neither, and no cause is sought for a replaced reference."
        part = Part(cause="undiagnosed", blame="model", subject="a replaced reference, unexplained")
    return attrs.evolve(
        miss,
        blame=part.blame,
        parts=(part,),
        detail=f"replaced by the ruling {ruled.ruling}",
        explanation=f"{miss.explanation} {about}: {ruled.reason.rstrip('.')}. {verdict}",
    )


def not_diagnosed(miss: Miss, trouble: EngineTrouble) -> Miss:
    detail = f"not diagnosed: {trouble}"
    return attrs.evolve(
        miss,
        undiagnosed=str(trouble),
        detail=detail,
        explanation=f"Not diagnosed: {trouble}.",
        parts=(Part(cause="undiagnosed", blame="engine", subject=detail),),
    )


def engine_differs(miss: Miss, value: float | None) -> Miss:
    got, wanted = miss.say(value), miss.say(miss.reference)
    miss = attrs.evolve(
        miss,
        category="engine_differs_from_reference",
        blame="engine",
        detail=f"the true situation gives {got}",
        explanation=f"The engine differs from the reference: it gives {got} on the true household "
        f"and the reference is {wanted}, so the model is not to blame.",
    )
    return attrs.evolve(miss, parts=parts_of(miss))


def attributed(miss: Miss, why: Attribution, misreadings: tuple[str, ...]) -> Miss:
    explanation, detail, blame = why.explanation, miss.detail, why.blame
    recorded = miss.calls.tool_value
    if recorded is not None and not hits(why.value, recorded, binary=miss.binary):
        note = (
            f"the record has {miss.say(recorded)} where this engine gives {miss.say(why.value)}, "
            "so the run used another engine or other conventions"
        )
        explanation = f"{explanation.removesuffix('.')}; {note}."
        detail = "; ".join(filter(None, [detail, note]))
        if hits(why.value, miss.reference, binary=miss.binary):
            blame = "engine"
    return attrs.evolve(
        with_calls(miss, misreadings=misreadings),
        attribution=why,
        blame=blame,
        detail=detail,
        explanation=" ".join([explanation, *misreadings]),
    )


def marked(miss: Miss, marking: Marking) -> Miss:
    """The miss's own sentence, which says what was answered, opens one that explains nothing."""
    says_it = marking.finding != "unexplained" or (marking.why and miss.binary)
    if not says_it or miss.category != "answered_without_tool":
        marking = attrs.evolve(marking, explanation=f"{miss.explanation} {marking.explanation}")
    return attrs.evolve(miss, marking=marking, blame=marking.blame, explanation=marking.explanation)


def unmarked(miss: Miss, value: float | None) -> Miss:
    """An engine that does not give the reference cannot say where a model left the way to it."""
    why, gap = "The engine could not trace it.", miss.gap or 0.0
    if not hits(value, miss.reference, binary=miss.binary):
        why = (
            f"This engine gives {miss.say(value)} on the true household and the reference is "
            f"{miss.say(miss.reference)}, so nothing was marked."
        )
    return marked(miss, Marking(finding="unexplained", explanation=why, gap=gap, remainder=gap))
