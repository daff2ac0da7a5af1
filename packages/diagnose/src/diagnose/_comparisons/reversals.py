"""Whether another of PolicyBench's metrics would turn a conclusion round.

Only directions are given. A test under each metric would treble the chance of a false finding.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean

from diagnose._comparisons.entrants import Entrant
from diagnose._comparisons.groups import Group
from diagnose._runs.asked import asked_of_all
from diagnose._scores.hits import METRIC_WORDS
from diagnose._statistics.differences import ScoreDifference
from diagnose._statistics.significance import SAME
from diagnose._wording import listed, points


def of_the_leader(entrants: Sequence[Entrant]) -> list[str]:
    best, findings = entrants[0], []
    for metric, words in METRIC_WORDS.items():
        own = best.by_metric[metric]
        if ahead := [each for each in entrants if each.by_metric[metric] > own + SAME]:
            leader = max(ahead, key=lambda each: each.by_metric[metric])
            findings.append(
                f"{words}, {best.label} is number {len(ahead) + 1} of {len(entrants)}, with "
                f"{points(own)} against {points(leader.by_metric[metric])} for {leader.label}"
            )
    return [f"Another metric reverses this: {'; '.join(findings)}."] if findings else []


def of_the_differences(stated: Sequence[ScoreDifference], groups: Mapping[str, Group]) -> list[str]:
    findings = []
    for metric, words in METRIC_WORDS.items():
        turned = []
        for pair in (each for each in stated if abs(each.difference) > SAME):
            ahead, behind = pair.ahead_and_behind
            if (lead := _lead(groups[behind], groups[ahead], metric)) > SAME:
                turned.append(f"{behind} is {points(lead)} points ahead of {ahead}")
        if turned:
            findings.append(f"{words}, {listed(turned)}")
    return [f"Another metric reverses the order: {'; '.join(findings)}."] if findings else []


def _lead(ours: Group, theirs: Group, metric: str) -> float:
    both = asked_of_all(ours.asked, theirs.asked)
    first, second = (
        fmean(each.mean(both, metric) or 0.0 for each in own.repeats) for own in (ours, theirs)
    )
    return first - second
