"""All the differences between a model's situation and the true one."""

from collections.abc import Collection, Mapping

import attrs

from diagnose._differences.alignment import Alignment, Place, align
from diagnose._differences.differences import Difference, Fix, set_right
from diagnose._differences.equivalence import ROUNDING, Judge, agrees, value_at
from diagnose._differences.matching import match_people
from diagnose._differences.situations import PEOPLE, normal_form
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
            and not agrees(edit.value, value_at(values, edit.place.variable, edit.place.member))
        )


def contrast(
    entered: Situation,
    household: Household,
    evaluator: Evaluator,
    people: Mapping[str, str] | None = None,
) -> Contrast:
    """Compare a situation in normal form with the household's."""
    true = normal_form(household.situation, household.year)
    people = match_people(entered, true) if people is None else people
    alignment = align(entered, true, household.year, people)
    judge = Judge(alignment, household.hidden_inputs, evaluator)
    verdicts = judge.verdicts()
    structural = list(judge.structural())

    fixes = {fix.difference.name: fix for fix in structural}
    differing = set(fixes)
    # Several marital units go by one name, so a name can gather several places.
    for wanted in ("differs", "dormant"):
        gathered: dict[str, list[Place]] = {}
        for place, verdict in verdicts.items():
            if verdict == wanted and place.name not in fixes:
                gathered.setdefault(place.name, []).append(place)
        fixes |= {name: judge.fix(places) for name, places in gathered.items()}
        differing |= gathered.keys() if wanted == "differs" else set()
    for fix in structural:
        person = fix.subject or ""
        for variable in sorted(fix.withheld):
            place = Place(PEOPLE, person, alignment.names[PEOPLE][person], person, variable)
            fixes[place.name] = judge.fix([place])

    dormant = frozenset(fixes.keys() - differing)
    watched = frozenset(name for name in dormant if judge.may_stray(fixes[name].edits[0]))
    if rounded := [place for place, verdict in verdicts.items() if verdict == ROUNDING]:
        fixes[ROUNDING] = judge.rounding(rounded)
    return Contrast(alignment, fixes, frozenset(differing), dormant, watched)
