"""What the diagnoses of several runs add to their comparison."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import attrs

from diagnose._comparisons.comparison import Comparison
from diagnose._diagnoses.summary import DiagnosisSummary, shared_causes, shared_suspects
from diagnose._diagnoses.suspects import SuspectReference
from diagnose._misses.miss import Miss
from diagnose._scores.scored_run import ScoredRun
from diagnose.report._causes import coverage
from diagnose.report._common import capitalized

_Diagnosed = Sequence[tuple[ScoredRun, DiagnosisSummary]]

_STILL_EXACT = (
    "The causes of misses, and each run's own report, stay by exact match, on all programs and "
    "with the board's weights."
)


@attrs.frozen
class ModelsPart:
    """One model's `misses` with a cause. The other two are as a `Cause`'s, over its repeats."""

    misses: int
    gain: float | None
    score_cost: float


@attrs.frozen(kw_only=True)
class SharedCause:
    """A `Cause` across the runs of one arm. `instances` has each run's directory and miss."""

    arm: str
    name: str
    label: str
    blame: str
    kind: str
    provision: str
    models: int
    misses: int
    mended: int
    gain: float | None
    score_cost: float
    by_model: Mapping[str, ModelsPart]
    instances: tuple[tuple[str, Miss], ...] = attrs.field(repr=False)


@attrs.frozen(kw_only=True)
class Findings:
    """A named comparison, with the causes and suspect references of its runs.

    `coverage_of_causes` says, for each arm, how many of its misses the causes speak for.
    """

    name: str
    comparison: Comparison
    causes: tuple[SharedCause, ...] = ()
    coverage_of_causes: tuple[str, ...] = ()
    suspects: tuple[SuspectReference, ...] = ()
    undiagnosed: tuple[str, ...] = ()


def findings_of(name: str, comparison: Comparison, diagnosed: _Diagnosed) -> Findings:
    """Gather what the compared runs' diagnoses come to together."""
    # Arm by arm, since a slip by hand and a wrong input to the tool do not cost one score.
    arms, sentences = defaultdict(list), []
    for scored, diagnosis in diagnosed:
        arms[scored.run.arm].append((scored, diagnosis))
    for own in (own for own in arms.values() if any(each.misses for _, each in own)):
        sentence = coverage([diagnosis for _, diagnosis in own])
        words = f"{capitalized(own[0][0].run.arm_words)}, {sentence[0].lower()}{sentence[1:]}"
        sentences.append(words if len(arms) > 1 else sentence)
    causes = (cause for arm, own in arms.items() for cause in _shared_causes(arm, own))
    if comparison.scoring.words:
        comparison = attrs.evolve(comparison, caveats=(_STILL_EXACT, *comparison.caveats))
    return Findings(
        name=name,
        comparison=comparison,
        causes=tuple(sorted(causes, key=_weightiest_first)),
        coverage_of_causes=tuple(sentences),
        suspects=tuple(shared_suspects(diagnosed)),
        undiagnosed=tuple(
            f"{run.label}: {gap}" for run, diagnosis in diagnosed for gap in diagnosis.undiagnosed
        ),
    )


def _shared_causes(arm: str, diagnosed: _Diagnosed) -> Iterator[SharedCause]:
    instances: dict[tuple[str, str], list[tuple[str, Miss]]] = defaultdict(list)
    models = defaultdict(list)
    for scored, diagnosis in diagnosed:
        models[scored.run.model].append(diagnosis)
        for cause in diagnosis.causes:
            instances[cause.name, cause.blame] += [(str(scored.run.path), m) for m in cause.misses]
    by_model: dict[tuple[str, str], dict[str, ModelsPart]] = defaultdict(dict)
    for model, repeats in models.items():
        for cause in shared_causes(repeats):
            own = ModelsPart(len(cause.misses), cause.gain, cause.score_cost)
            by_model[cause.name, cause.blame][model] = own
    for cause in shared_causes([diagnosis for _, diagnosis in diagnosed]):
        key = cause.name, cause.blame
        yield SharedCause(
            arm=arm,
            name=cause.name,
            label=cause.label,
            blame=cause.blame,
            kind=cause.kind,
            provision=cause.provision,
            models=len(cause.models),
            misses=len(cause.misses),
            mended=len(cause.mended),
            gain=cause.gain,
            score_cost=cause.score_cost,
            by_model=by_model[key],
            instances=tuple(sorted(instances[key], key=lambda each: -each[1].score_cost)),
        )


def _weightiest_first(cause: SharedCause) -> tuple[float, int, str, str, str]:
    stake = cause.score_cost if cause.gain is None else cause.gain
    return -stake, -cause.misses, cause.label, cause.arm, cause.blame
