"""What the diagnoses of several runs add to their comparison."""

from collections import defaultdict
from collections.abc import Sequence

import attrs

from diagnose._comparisons.comparison import Comparison
from diagnose._diagnoses.summary import DiagnosisSummary, shared_causes, shared_suspects
from diagnose._diagnoses.suspects import SuspectReference
from diagnose._scores.scored_run import ScoredRun


@attrs.frozen(kw_only=True)
class SharedCause:
    """A cause across the runs of one arm. `score_cost` is its mean over them, from 0 to 1."""

    arm: str
    label: str
    blame: str
    models: int
    misses: int
    score_cost: float


@attrs.frozen(kw_only=True)
class Findings:
    """A named comparison, with the causes and suspect references of its runs."""

    name: str
    comparison: Comparison
    causes: tuple[SharedCause, ...] = ()
    suspects: tuple[SuspectReference, ...] = ()
    undiagnosed: tuple[str, ...] = ()


def findings_of(
    name: str, comparison: Comparison, diagnosed: Sequence[tuple[ScoredRun, DiagnosisSummary]]
) -> Findings:
    """Gather what the compared runs' diagnoses come to together."""
    return Findings(
        name=name,
        comparison=comparison,
        causes=_shared_causes(diagnosed),
        suspects=tuple(shared_suspects(diagnosed)),
        undiagnosed=tuple(
            f"{run.label}: {gap}" for run, diagnosis in diagnosed for gap in diagnosis.undiagnosed
        ),
    )


def _shared_causes(
    diagnosed: Sequence[tuple[ScoredRun, DiagnosisSummary]],
) -> tuple[SharedCause, ...]:
    """Arm by arm, since a slip by hand and a wrong input to the tool do not cost one score."""
    arms = defaultdict(list)
    for scored, diagnosis in diagnosed:
        arms[scored.run.arm].append(diagnosis)
    causes = [
        SharedCause(
            arm=arm,
            label=cause.label,
            blame=cause.blame,
            models=len(cause.models),
            misses=len(cause.misses),
            score_cost=cause.score_cost,
        )
        for arm, diagnoses in arms.items()
        for cause in shared_causes(diagnoses)
    ]
    return tuple(sorted(causes, key=lambda c: (-c.score_cost, c.label, c.arm, c.blame)))
