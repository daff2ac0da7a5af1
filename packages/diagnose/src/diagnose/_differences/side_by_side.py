"""The model's household beside the true one, for reading."""

from collections.abc import Iterator, Sequence

import attrs

from diagnose._differences.alignment import Alignment
from diagnose._differences.differences import Difference
from diagnose._differences.situations import PEOPLE, show


@attrs.frozen
class ComparedFact:
    """One fact as the model entered it and as it truly is.

    `name` is as in a repair; the facts of a missing or extra person all carry that person's.
    """

    name: str
    who: str
    variable: str
    model: str
    true: str
    differs: bool


def side_by_side(
    alignment: Alignment, differences: Sequence[Difference]
) -> tuple[ComparedFact, ...]:
    named = {difference.name: difference for difference in differences}
    lines = []
    for place in alignment.places():
        model, true = show(place.entered, alignment.year), show(place.true, alignment.year)
        if difference := named.get(place.name):
            model, true = difference.model, difference.true
        lines.append(
            ComparedFact(place.name, place.who, place.variable, model, true, bool(difference))
        )
    placed = {line.name for line in lines}
    for difference in differences:
        if difference.name not in placed:
            lines += _unplaced(alignment, difference)
    first_seen = list(dict.fromkeys(line.who for line in lines))
    return tuple(sorted(lines, key=lambda line: first_seen.index(line.who)))


def _unplaced(alignment: Alignment, difference: Difference) -> Iterator[ComparedFact]:
    name, year = difference.name, alignment.year
    who, _, variable = name.partition(".")
    yield ComparedFact(name, who, variable, difference.model, difference.true, True)
    if difference.kind == "missing_person":
        for variable, periods in sorted(alignment.true[PEOPLE][name].items()):
            yield ComparedFact(name, who, variable, "absent", show(periods, year), True)
    if difference.kind == "extra_person":
        for variable, periods in sorted(alignment.entered[PEOPLE][alignment.extra[name]].items()):
            yield ComparedFact(name, who, variable, show(periods, year), "absent", True)
