"""The causes across a run, ranked by the score that they cost."""

import math
from collections.abc import Iterable, Iterator, Sequence

import attrs

from diagnose._differences.differences import Difference
from diagnose._misses.categories import Miss
from diagnose._misses.diagnosis import Diagnosis
from diagnose._repairs.attribution import Blame
from diagnose._scores.hits import TOLERANCE_USD
from diagnose._scores.scoring import Score
from diagnose._working.figures import Marking

_CATEGORIES = {
    "no_answer": "no answer was given",
    "tool_error_or_cap": "no calculation succeeded",
    "answer_differs_from_tool": "the answer is not what the calculator returned",
    "engine_differs_from_reference": "the engine does not give the reference",
    "answered_without_tool": "answered with no calculator, and unexplained",
    "wrong_input_mapping": "no wrong input was found",
}
_KINDS = {
    "left_out": "left out",
    "wrong_value": "given a wrong value",
    "other_period": "given for another period",
    "added": "added",
    "overridden": "overridden",
    "missing_person": "left out",
    "extra_person": "added",
    "grouping": "divided otherwise",
    "rounding": "of the prompt's amounts",
}


@attrs.frozen(kw_only=True)
class Cause:
    """`score_cost` is on the score's own scale, 0 to 1. `misses` holds (scenario id, output).

    Across runs, `models` names those with this cause, `misses` has an entry for each one's miss,
    and `score_cost` is the mean over all of the runs.
    """

    name: str
    label: str
    blame: Blame
    score_cost: float
    misses: tuple[tuple[str, str], ...]
    models: tuple[str, ...] = ()


@attrs.frozen
class _Part:
    name: str
    blame: Blame
    subject: str
    how: str = ""
    fraction: float = 1.0


def rank_causes(diagnoses: Iterable[Diagnosis], score: Score) -> list[Cause]:
    """Causes, dearest first. Their costs sum to the score that the diagnosed misses lost.

    A miss's cost is split equally among its repairs, and within each among its differences. That
    of a marked miss is split equally among the errors that move it, and any remainder.
    """
    households = len(score.households) or 1
    costs = {(row.scenario_id, row.variable): row.weight / households for row in score.rows}
    gathered: dict[tuple[str, Blame], list[tuple[tuple[str, str], _Part]]] = {}
    for diagnosis in diagnoses:
        for miss in diagnosis.misses:
            where = (diagnosis.scenario_id, miss.key)
            for part in _parts(miss):
                gathered.setdefault((part.name, part.blame), []).append((where, part))
    causes = [
        Cause(
            name=name,
            label=f"{found[0][1].subject} {' or '.join(sorted({p.how for _, p in found}))}".strip(),
            blame=blame,
            score_cost=math.fsum(costs[where] * part.fraction for where, part in found),
            misses=tuple(dict.fromkeys(where for where, _ in found)),
        )
        for (name, blame), found in gathered.items()
    ]
    return sorted(causes, key=_dearest_first)


def rank_across(causes: Sequence[tuple[str, Sequence[Cause]]]) -> list[Cause]:
    """The causes of several runs together, from each one's label and its own causes."""
    gathered: dict[tuple[str, Blame], list[tuple[str, Cause]]] = {}
    for label, own in causes:
        for cause in own:
            gathered.setdefault((cause.name, cause.blame), []).append((label, cause))
    together = [
        attrs.evolve(
            max((cause for _, cause in found), key=lambda cause: len(cause.misses)),
            score_cost=math.fsum(cause.score_cost for _, cause in found) / len(causes),
            misses=tuple(where for _, cause in found for where in cause.misses),
            models=tuple(dict.fromkeys(label for label, _ in found)),
        )
        for found in gathered.values()
    ]
    return sorted(together, key=_dearest_first)


def _dearest_first(cause: Cause) -> tuple[float, int, str]:
    return -cause.score_cost, -len(cause.misses), cause.name


def _parts(miss: Miss) -> Iterator[_Part]:
    why = miss.attribution
    if miss.undiagnosed:
        yield _Part("undiagnosed", "engine", f"not diagnosed: {miss.undiagnosed}")
    elif miss.marking and miss.marking.finding != "unexplained":
        slips = _slips(miss.marking)
        yield from (_Part(slip, miss.blame, slip, fraction=1 / len(slips)) for slip in slips)
    elif miss.marking and miss.blame == "engine":
        category = "engine_differs_from_reference"
        yield _Part(category, miss.blame, _CATEGORIES[category])
    elif why and why.causes and why.causes[0]:
        differences = {difference.name: difference for difference in why.differences}
        for repair in why.causes:
            for name in repair:
                fraction = 1 / len(why.causes) / len(repair)
                yield _input_part(differences[name], why.reentries.get(name), fraction)
    elif miss.category == "wrong_variable_or_period":
        how = f"replaced by {miss.read_instead}" if miss.read_instead else "never calculated"
        yield _Part(f"{miss.category}:{miss.key}", miss.blame, miss.key, how)
    else:
        yield _Part(miss.category, miss.blame, _CATEGORIES[miss.category])


def _slips(marking: Marking) -> list[str]:
    moving = [step for step in marking.steps if abs(step.effect or 0) >= TOLERANCE_USD]
    if marking.finding == "reproduced":
        return list(dict.fromkeys(step.cause for step in moving or marking.steps))
    return [*dict.fromkeys(step.cause for step in moving), f"an error {marking.remainder_arises}"]


def _input_part(difference: Difference, entered_as: str | None, fraction: float) -> _Part:
    person = difference.kind in ("missing_person", "extra_person")
    name = difference.kind if person else difference.input
    subject = "a person" if person else name.rpartition(".")[2]
    unseen = difference.hidden and difference.kind != "rounding"
    how = "hidden by the prompt" if unseen else _KINDS[difference.kind]
    how = f"entered as {entered_as}" if entered_as else how
    return _Part(name, "board" if difference.hidden else "model", subject, how, fraction)
