"""Each arm of a model against its control arm."""

from collections.abc import Mapping, Sequence

import attrs

from diagnose._comparisons.labels import differing_conditions
from diagnose._records.record import UNKNOWN_MODEL
from diagnose._runs.run import Run
from diagnose._statistics.differences import ScoreDifference, corrected, paired_difference


@attrs.frozen(kw_only=True)
class ArmEffect(ScoreDifference):
    """What a model scores in `arm`, minus what it scores in the arm `control`."""

    model: str
    arm: str
    control: str


def arm_effects(
    groups: Mapping[str, Sequence[Run]], means: Mapping[str, Mapping[str, float]], control: str
) -> tuple[ArmEffect, ...]:
    firsts = {label: groups[label][0] for label in sorted(groups)}
    effects = []
    for label, run in firsts.items():
        if run.arm == control or run.model == UNKNOWN_MODEL:
            continue
        # A model that was run with two cards has two controls, and the one to use is the likest.
        distances = {
            name: len(differing_conditions([run, other]))
            for name, other in firsts.items()
            if (other.model, other.arm, other.simulated) == (run.model, control, run.simulated)
        }
        for against in [name for name, far in distances.items() if far == min(distances.values())]:
            found = attrs.asdict(paired_difference(label, means[label], against, means[against]))
            effects.append(ArmEffect(model=run.model, arm=run.arm, control=control, **found))
    return corrected(sorted(effects, key=lambda effect: effect.arm))
