"""What a reader must know before quoting a comparison."""

from collections.abc import Iterator, Mapping, Sequence

from diagnose._comparisons.effects import ArmEffect
from diagnose._comparisons.groups import Group
from diagnose._comparisons.labels import differing_conditions
from diagnose._runs.asked import Asked
from diagnose._scores.caveats import run_notes
from diagnose._wording import listed, plural

_WHO_ANSWERED = {
    "served": "served model",
    "server": "server",
    "base_url": "server",
    "provider": "provider",
}


def of_the_coverage(groups: Sequence[Group], shared: Asked, *, on_shared: bool) -> Iterator[str]:
    runs = [run for group in groups for run in group.runs]
    scored = groups[0].repeats[0].scorer.everything.keys()
    have = [(scored & run.answers.keys(), run) for run in runs]
    every = set[str]().union(*(own for own, _ in have))
    short = sorted((len(own), str(r.path), r.name) for own, r in have if own != every)
    if not on_shared:
        yield (
            "Too few households are shared to rank these runs. Each score is over the run's own "
            "households, so the scores do not compare. Each pair is tested on what both were asked."
        )
    elif any(group.asked != shared for group in groups):
        yield "The ranking is on what all were asked, and each pair is tested on what both were."
    if short:
        named = [f"{label} in {path} has {count:,}" for count, path, label in short]
        yield (
            f"Not in every run: {plural(len(every) - len(shared), 'household')}. Of the "
            f"{len(every):,}, {listed(named)}. Finish that run, or leave it out: "
            f"--without {short[0][1]}"
        )


def of_the_repeats(groups: Sequence[Group]) -> Iterator[str]:
    runs = [run for group in groups for run in group.runs]
    if len({(run.digest, run.name) for run in runs}) < len(runs):
        yield "Some directories hold the very same records. Copies are not repeats."
    if len({run.conditions.get("engine") for run in runs} - {None}) > 1:
        yield "The runs did not all have the same engine or reform behind the tool."
    if len(groups) > len({(run.label, run.simulated) for run in runs}):
        yield (
            "Some runs of one model and arm were made under different conditions, so they are not "
            "true repeats and are listed apart. Their labels show the difference."
        )
    for group in groups:
        if len(group.runs) > 1 and not all(run.board_identity for run in group.runs):
            yield f"The runs of {group.label} are taken for repeats, with no manifest to say so."
    if len(groups) < len(runs):
        yield "Where a label has repeats, each household's score is its mean over them."


def of_the_effects(effects: Sequence[ArmEffect], groups: Mapping[str, Group]) -> Iterator[str]:
    for effect in effects:
        runs = [groups[label].runs[0] for label in (effect.label, effect.against)]
        differing = {_WHO_ANSWERED.get(name) for name in differing_conditions(runs)}
        if names := sorted(filter(None, differing)):
            yield (
                f"{effect.label} and {effect.against} also differ in their {listed(names)}, so "
                "their difference is not the arm's alone."
            )


def of_the_runs(group: Group, part: Asked) -> Iterator[str]:
    for each in group.repeats:
        name = f"{group.label} in {each.run.path}" if len(group.repeats) > 1 else group.label
        yield from run_notes(name, each, part)
