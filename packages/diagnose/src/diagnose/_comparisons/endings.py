"""Differences that come from conversations which ended without an answer, such as refusals.

Those count as misses, but "scores lower" would then be read as "knows less".
"""

from collections.abc import Mapping, Sequence

from diagnose._comparisons.groups import Group
from diagnose._runs.asked import asked_of_all
from diagnose._statistics.differences import ScoreDifference
from diagnose._statistics.significance import SAME
from diagnose._wording import gain, listed, plural

_ENDINGS = {
    "refused": "refusals",
    "truncated": "replies that were cut off",
    "turn_limit": "running out of turns",
    "context_overflow": "running out of context",
}
_MOST_SENTENCES = 3


def explain_by_endings(
    differences: Sequence[ScoreDifference], groups: Mapping[str, Group]
) -> list[str]:
    """A sentence for each difference of which more than half lies in such conversations."""
    found = [_explain(each, groups[each.label], groups[each.against]) for each in differences]
    sentences = [sentence for sentence in found if sentence]
    if (more := len(sentences) - _MOST_SENTENCES) > 0:
        rest = f"Unanswered households also make most of {plural(more, 'other difference')}."
        return [*sentences[:_MOST_SENTENCES], rest]
    return sentences


def _explain(whole: ScoreDifference, ours: Group, theirs: Group) -> str | None:
    both = asked_of_all(ours.asked, theirs.asked)
    behind = theirs if whole.difference > 0 else ours
    ended = [r for each in behind.repeats for r in each.records_of(both) if r.status in _ENDINGS]
    if not ended or abs(whole.difference) <= SAME:
        return None
    households = {record.scenario_id for record in ended}
    rest = ours.against(theirs, {id: both[id] for id in both if id not in households})
    share_left = rest.difference / whole.difference if rest else 0.0
    if share_left >= 0.5:
        return None
    statuses = {record.status for record in ended}
    causes = listed([words for status, words in _ENDINGS.items() if status in statuses], 4)
    others = f"; in the others it is {gain(rest.difference)} points" if rest else ""
    return (
        f"{'Most' if share_left > SAME else 'All'} of the difference between {ours.label} and "
        f"{theirs.label} comes from {causes} in {plural(len(households), 'household')} of "
        f"{behind.label}{others}."
    )
