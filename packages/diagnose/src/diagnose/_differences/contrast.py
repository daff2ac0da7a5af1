"""All the differences between a model's situation and the true one."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import attrs

from diagnose._differences.alignment import Alignment, Place, align
from diagnose._differences.differences import Difference, Fix, Kind, set_right
from diagnose._differences.equivalence import ROUNDING, Judge, agrees, may_be_computed
from diagnose._differences.situations import PEOPLE, groups_of, normal_form
from diagnose._protocols import Evaluator, Household, Situation, Values


@attrs.frozen
class Contrast:
    """A model's situation beside the true one.

    `fixes` holds, by name, the differences, the dormant places and any rounding.
    """

    alignment: Alignment
    fixes: Mapping[str, Fix]
    differing: frozenset[str]
    dormant: frozenset[str]
    watched: frozenset[str]

    @property
    def differences(self) -> tuple[Difference, ...]:
        return tuple(self.fixes[name].difference for name in sorted(self.differing))

    def situation(self, names: Collection[str]) -> Situation:
        return set_right(self.alignment, (self.fixes[name] for name in sorted(names)))

    def strayed(self, situation: Situation, values: Values) -> frozenset[str]:
        """The watched places where the engine does not have the true value in this situation."""
        return frozenset(
            name
            for name in self.watched
            for edit in self.fixes[name].edits
            if edit.place.member in situation[edit.place.table]
            and not agrees(edit.value, values, edit.place)
        )


def contrast(
    entered: Situation, household: Household, evaluator: Evaluator, people: Mapping[str, str]
) -> Contrast:
    """Compare a situation in normal form with the household's. `people` says who is who."""
    true = normal_form(household.situation, household.year)
    alignment = align(entered, true, household.year, people)
    judge = Judge(alignment, household.hidden_inputs, evaluator)
    # Several marital units go by one name, so a name can gather several places.
    places: dict[str, dict[str, list[Place]]] = defaultdict(lambda: defaultdict(list))
    for place, verdict in judge.verdicts().items():
        places[verdict][place.name].append(place)

    structural = list(_structural(alignment, household.hidden_inputs, evaluator))
    differing = {fix.difference.name: fix for fix in structural}
    differing |= {name: judge.fix(own) for name, own in places["differs"].items()}
    dormant = {n: judge.fix(own) for n, own in places["dormant"].items() if n not in differing}
    withheld = (alignment.place(PEOPLE, f.subject, v) for f in structural for v in f.withheld)
    dormant |= {place.name: judge.fix([place]) for place in withheld}

    fixes = differing | dormant
    if rounded := [place for own in places[ROUNDING].values() for place in own]:
        difference = attrs.evolve(_whole("rounding", ROUNDING, "rounded", "exact"), hidden=True)
        fixes[ROUNDING] = Fix(difference, judge.edits(rounded))
    watched = (name for name, fix in dormant.items() if judge.may_stray(fix.edits[0].place))
    return Contrast(alignment, fixes, frozenset(differing), frozenset(dormant), frozenset(watched))


def _structural(at: Alignment, hidden: Collection[str], evaluator: Evaluator) -> Iterator[Fix]:
    """People who are missing or extra, and groups that are divided otherwise."""
    unstated = set(hidden).difference(*at.entered[PEOPLE].values())
    for person, facts in at.true[PEOPLE].items():
        if person not in at.members(PEOPLE):
            withheld = frozenset(
                v for v in unstated & facts.keys() if may_be_computed(evaluator, v)
            )
            yield Fix(_whole("missing_person", person, "absent", "present"), (), person, withheld)
    for label, name in at.extra.items():
        yield Fix(_whole("extra_person", label, "present", "absent"), subject=name)
    for group in groups_of(at.true):
        entered, true = (" | ".join(map(", ".join, units)) for units in at.divisions(group))
        if entered != true:
            yield Fix(_whole("grouping", group, entered, true), subject=group)


def _whole(kind: Kind, name: str, model: str, true: str) -> Difference:
    """A difference that is not of one input."""
    return Difference(name=name, kind=kind, input=name, model=model, true=true)
