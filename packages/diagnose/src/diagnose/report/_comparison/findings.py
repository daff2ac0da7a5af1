"""What the diagnoses of several runs add to their comparison."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from diagnose._comparisons.comparison import Comparison
from diagnose._diagnoses.causes import Cause
from diagnose._diagnoses.summary import DiagnosisSummary, shared_causes, shared_suspects
from diagnose._diagnoses.suspects import SuspectReference
from diagnose._misses.miss import Miss
from diagnose._scores.scored_run import ScoredRun
from diagnose.report._causes import coverage
from diagnose.report.wording import capitalized, plural

_Diagnosed = Sequence[tuple[ScoredRun, DiagnosisSummary]]

_STILL_EXACT = (
    "The causes of misses, and each run's own report, stay by exact match, on all programs and "
    "with the board's weights."
)


@attrs.frozen(kw_only=True)
class SharedCause(Cause):
    """A cause across the runs of one arm.

    `runs` counts each model's runs in the arm, and `by_model` has the cause over those alone.
    `instances` has each miss with its run's directory, the costliest first.
    """

    arm: str
    runs: Counter[str]
    by_model: Mapping[str, Cause]
    instances: Sequence[tuple[str, Miss]] = attrs.field(repr=False)

    def as_json(self) -> dict[str, Any]:
        def figures(cause: Cause) -> dict[str, Any]:
            return {"misses": len(cause.misses), "gain": cause.gain, "score_cost": cause.score_cost}

        names = ("arm", "name", "label", "blame", "kind", "provision")
        return {
            **{name: getattr(self, name) for name in names},
            **figures(self),
            "models": len(self.models),
            "mended": len(self.mended),
            "by_model": {model: figures(own) for model, own in self.by_model.items()},
        }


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

    def as_json(self) -> dict[str, Any]:
        own = attrs.asdict(self, filter=lambda field, _: field.name not in ("comparison", "causes"))
        causes = [cause.as_json() for cause in self.causes]
        return {**self.comparison.as_json(), **own, "causes": causes}


def as_findings(compared: Comparison | Findings) -> Findings:
    if isinstance(compared, Findings):
        return compared
    runs = sum(len(entrant.runs) for entrant in compared.entrants)
    return Findings(name=f"{plural(runs, 'run')} compared", comparison=compared)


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
    causes = [cause for arm, own in arms.items() for cause in _shared_causes(arm, own)]
    causes.sort(key=lambda each: (-each.stake, -len(each.misses), each.label, each.arm, each.blame))
    if comparison.scoring.words:
        comparison = attrs.evolve(comparison, caveats=(_STILL_EXACT, *comparison.caveats))
    return Findings(
        name=name,
        comparison=comparison,
        causes=tuple(causes),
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
    by_model: dict[tuple[str, str], dict[str, Cause]] = defaultdict(dict)
    for model, repeats in models.items():
        for cause in shared_causes(repeats):
            by_model[cause.name, cause.blame][model] = cause
    runs = Counter(scored.run.model for scored, _ in diagnosed)
    for cause in shared_causes([diagnosis for _, diagnosis in diagnosed]):
        key = cause.name, cause.blame
        yield SharedCause(
            **attrs.asdict(cause, recurse=False),
            arm=arm,
            runs=runs,
            by_model=by_model[key],
            instances=sorted(instances[key], key=lambda each: -each[1].score_cost),
        )
