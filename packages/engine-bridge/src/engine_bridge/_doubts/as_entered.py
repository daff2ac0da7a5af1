"""A household as a model can enter it: in whole dollars, and without what its prompt hides."""

from collections.abc import Iterator
from typing import Any

from engine_bridge._calls.facts import changed, stated
from engine_bridge._doubts.reading import Reading, Subject
from engine_bridge._vocabulary import NOTHING_HIDDEN, TO_THE_CENT, vocabulary

_MONEY = vocabulary("labels")["money"]


def readings(subject: Subject) -> Iterator[Reading]:
    def whole(name: str, _owner: str, value: Any) -> Any:
        return round(value) if name in _MONEY else value

    # What the engine makes of a hidden input is put in its place. Leaving it out would give the
    # same, but in a Simulation apart from the other readings.
    def inferred(name: str, owner: str, value: Any) -> Any:
        return subject.unshown.get(name, {}).get(owner, value)

    if (rounded := changed(subject.situation, whole)) != subject.situation:
        yield Reading(
            kind="rounding",
            likely=True,
            question="cents",
            text="What are the cents that the prompt rounds away?",
            settles=TO_THE_CENT,
            input="cents",
            situation=rounded,
        )
    entered = changed(subject.situation, inferred)
    if lost := [n for n in subject.unshown if stated(entered, n) != stated(subject.situation, n)]:
        yield Reading(
            kind="assumed",
            likely=True,
            question="hidden_flags",
            text="Who is the head, who the spouse, and does the household file and claim?",
            settles=NOTHING_HIDDEN,
            input=" ".join(sorted(lost)),
            situation=entered,
        )
