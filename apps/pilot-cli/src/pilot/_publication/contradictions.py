"""Where a source that cannot be rebuilt, a manifest or a diagnosis, departs from the journal."""

import math
from collections import Counter
from collections.abc import Iterator

import attrs

from contracts import JournalContents
from diagnose import DiagnosisSummary, ScoredRun
from pilot._publication.layout import DIAGNOSIS
from pilot._run.directory import RunDirectory
from pilot._run.manifest import Manifest, read_stored

_OF_EVERY_START = ("model", "arm", "label", "simulated", "board_identity")


def manifest_problems(run: RunDirectory, journal: JournalContents) -> Iterator[str]:
    found = {path: read_stored(path, Manifest) for path in sorted(run.path.glob("manifest-*.json"))}
    manifests = {path: manifest for path, manifest in found.items() if manifest}
    for position, (path, manifest) in enumerate(manifests.items(), 1):
        stated = {
            **manifest.card,
            **manifest.limits,
            **attrs.asdict(manifest),
            "board_identity": manifest.board.identity,
        }
        kept = {name: journal.record_fields.get(name) for name in _OF_EVERY_START}
        # A start may correct the card or the budget, so only the last is held to those.
        if position == len(manifests) and manifest.start in (None, journal.starts):
            kept = {**journal.settings, **journal.record_fields}
            kept["budget_usd"] = manifest.budget_usd and journal.budget_usd
        wrong = [
            name
            for name, value in kept.items()
            if value is not None and name in stated and stated[name] != value
        ]
        if manifest.card.get("name", manifest.model) != manifest.model:
            wrong.append("the model's name")
        if wrong:
            yield f"{path} contradicts the journal in {', '.join(wrong)}."


def diagnosis_problems(run: ScoredRun, diagnosis: DiagnosisSummary) -> Iterator[str]:
    """Without the engine, what can be checked is that it explains just the run's misses."""
    path = run.results_folder / DIAGNOSIS
    missed = {
        (row.scenario_id, row.variable): (row.answer, row.reference)
        for row in run.score.rows
        if row.credit != 1
    }
    told = {(m.scenario_id, m.variable): (m.answer, m.reference) for m in diagnosis.misses}
    for place in sorted(missed.keys() | told.keys()):
        if missed.get(place) != told.get(place):
            yield f"{path} contradicts the journal about {place[1]} of {place[0]}."
    lost = 1 - run.summary.of_run.weighted_exact
    agreements = {
        "label": diagnosis.label == run.label,
        "simulated": diagnosis.simulated == run.simulated,
        "households": diagnosis.households == run.summary.households,
        "categories": diagnosis.categories == Counter(m.category for m in diagnosis.misses),
        "score_cost": math.isclose(sum(m.score_cost for m in diagnosis.misses), lost, abs_tol=1e-6),
    }
    if wrong := [name for name, agrees in agreements.items() if not agrees]:
        yield f"{path} contradicts the journal in {', '.join(wrong)}."
