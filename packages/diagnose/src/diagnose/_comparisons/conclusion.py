"""What a comparison found, in words that claim no more than its tests show."""

from collections.abc import Sequence

from diagnose._comparisons.effects import ArmEffect
from diagnose._comparisons.entrants import Entrant
from diagnose._statistics.differences import ScoreDifference
from diagnose._wording import listed, plural, points


def conclude(
    entrants: Sequence[Entrant],
    differences: Sequence[ScoreDifference],
    effects: Sequence[ArmEffect],
    households: int,
) -> str:
    """One sentence. It draws on one family of tests, so that it is false 5% of the time at most."""
    if effects:
        arms = dict.fromkeys(effect.arm for effect in effects)
        found = "; ".join(_of_an_arm([e for e in effects if e.arm == arm]) for arm in arms)
        found = f"against arm {effects[0].control}, {found}"
    else:
        found = _of_the_ranking(entrants, differences)
    simulated = "simulated answers for " * any(entrant.simulated for entrant in entrants)
    absent = any(run.absent_rows for entrant in entrants for run in entrant.runs)
    basis = plural(households, "household") + ", with absent rows counted as misses" * absent
    return f"On {simulated}{basis}, {found}."


def _of_an_arm(effects: Sequence[ArmEffect]) -> str:
    findings = []
    for verb, sign in (("raises", 1), ("lowers", -1)):
        shown = [each for each in effects if each.significant and sign * each.difference > 0]
        if shown:
            sizes = sorted(abs(each.difference) for each in shown)
            by = " to ".join(dict.fromkeys(map(points, (sizes[0], sizes[-1]))))
            whose = (
                shown[0].model if len(effects) == 1 else f"{len(shown)} of {len(effects)} models"
            )
            findings.append(f"{verb} the score of {whose} by {by} points")
    whom = {1: effects[0].model, 2: "either model"}.get(
        len(effects), f"any of the {len(effects)} models"
    )
    nothing = f"makes no difference that can be told from chance for {whom}"
    return f"arm {effects[0].arm} {' and '.join(findings) or nothing}"


def _of_the_ranking(entrants: Sequence[Entrant], differences: Sequence[ScoreDifference]) -> str:
    best = entrants[0]
    leads = f"{best.label} scores {points(best.weighted_exact)}"
    if len(entrants) == 1:
        return f"{leads} (95% interval {points(best.interval[0])} to {points(best.interval[1])})"
    level = [d.against for d in differences if d.label == best.label and not d.significant]
    if not level:
        gap = points(differences[0].difference)
        return f"{leads} and ranks first alone, {gap} points ahead of {entrants[1].label}"
    return f"{leads}, the highest, but cannot be told apart from {listed(level)}"
