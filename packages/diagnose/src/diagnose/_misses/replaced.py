"""A miss of a reference that a ruling has replaced.

The engine gives such a reference only under the ruling. Every search for a cause starts from the
true household, and so would explain the distance to another number.
"""

from collections.abc import Iterator, Mapping
from typing import Protocol

import attrs

from diagnose._misses.categories import classify_miss
from diagnose._misses.miss import Miss, Part
from diagnose._misses.parts import parts_of
from diagnose._protocols import Household
from diagnose._records.record import Record
from diagnose._scores.hits import hits
from diagnose._wording import amount


class Ruled(Protocol):
    """What a `ruling` decided about a reference that was `stated`."""

    ruling: str
    decision: str
    reason: str
    stated: float


def replaced_keys(household: Household) -> set[str]:
    return {key for key, each in _ruled(household).items() if each.decision == "replace"}


def replaced_misses(record: Record, household: Household) -> Iterator[Miss]:
    """Each is judged from the record alone."""
    for key in sorted(replaced_keys(household).difference(household.excluded)):
        if miss := classify_miss(record, household, key):
            yield _under_ruling(miss, _ruled(household)[key])


def _ruled(household: Household) -> Mapping[str, Ruled]:
    return getattr(household, "ruled", {})


def _under_ruling(miss: Miss, ruled: Ruled) -> Miss:
    if miss.answer is None:
        return attrs.evolve(miss, parts=parts_of(miss))
    stated, now = (amount(each, binary=miss.binary) for each in (ruled.stated, miss.reference))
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
