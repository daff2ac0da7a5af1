"""Each arm of a model against its control arm."""

from collections import Counter
from collections.abc import Mapping, Sequence

import attrs

from diagnose._comparisons.groups import Group
from diagnose._comparisons.labels import differing_conditions
from diagnose._records.record import UNKNOWN_MODEL
from diagnose._runs.asked import asked_of_all
from diagnose._statistics.differences import ScoreDifference, corrected


@attrs.frozen(kw_only=True)
class ArmEffect(ScoreDifference):
    """What a model scores in `arm`, minus what it scores in the arm `control`."""

    model: str
    arm: str
    control: str
    arm_words: str
    control_words: str
    extra_cost_per_household_usd: float | None


def describe_arms(groups: Sequence[Group]) -> dict[str, str]:
    """Each arm in a reader's words. Arms that the words do not tell apart keep their names too."""
    found: dict[str, set[str]] = {}
    for group in groups:
        found.setdefault(group.runs[0].arm, set()).add(group.runs[0].arm_words)
    # One name may have been given to two definitions, and then no words are true of both.
    words = {arm: min(own) if len(own) == 1 else f"in arm {arm}" for arm, own in found.items()}
    uses = Counter(words.values())
    return {arm: own if uses[own] == 1 else f"{own} ({arm})" for arm, own in sorted(words.items())}


def arm_effects(
    groups: Sequence[Group], control: str, arms: Mapping[str, str]
) -> tuple[ArmEffect, ...]:
    effects = []
    for group in sorted(groups, key=lambda group: group.runs[0].arm):
        run = group.runs[0]
        if run.arm == control or run.model == UNKNOWN_MODEL:
            continue
        for other in _likest_controls(group, groups, control):
            both = asked_of_all(group.asked, other.asked)
            if found := group.against(other, both):
                ours, theirs = group.price_on(both), other.price_on(both)
                extra = None if ours is None or theirs is None else ours - theirs
                effects.append(
                    ArmEffect(
                        **attrs.asdict(found, recurse=False),
                        model=run.model,
                        arm=run.arm,
                        control=control,
                        arm_words=arms[run.arm],
                        control_words=arms[control],
                        extra_cost_per_household_usd=extra,
                    )
                )
    return corrected(effects)


def _likest_controls(group: Group, groups: Sequence[Group], control: str) -> list[Group]:
    """A model that was run with two cards has two controls, and the one to use is the likest."""
    run = group.runs[0]
    wanted = (run.model, control, run.simulated)
    distances = {
        other: len(differing_conditions([run, first]))
        for other in groups
        if ((first := other.runs[0]).model, first.arm, first.simulated) == wanted
    }
    return [other for other, far in distances.items() if far == min(distances.values())]
