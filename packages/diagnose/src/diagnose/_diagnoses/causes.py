"""The causes of misses, ranked by what mending each would gain.

A miss with two errors is still a miss when one is mended. So a cause that is common, but never the
only one, gains nothing, and an equal share of its misses' points would pass for an effect that it
does not have. A miss that is not explained is no cause.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import attrs

from diagnose._differences.differences import Blame
from diagnose._explanations.marking import Kind
from diagnose._misses.miss import Diagnosis, Miss, Part
from diagnose._misses.parts import cause_of
from diagnose._scores.hits import is_right
from diagnose._scores.scoring import Score

_KINDS = {
    "law_value": "wrong number",
    "rule_missed": "rule missed",
    "rule_added": "rule added",
    "fact": "counted wrongly",
    "arithmetic": "false calculation",
    "answer_off_working": "not the result of its working",
}
# The part of a miss of which no more is known than its category.
_UNEXPLAINED = ("answered_without_tool", "wrong_input_mapping", "undiagnosed")
# Nothing shows what the model would have answered without these.
_UNTESTABLE = ("no_answer", "tool_error_or_cap", "engine_differs_from_reference")


@attrs.frozen(kw_only=True)
class Cause:
    """One way of going wrong, with the `misses` that it has a part in.

    Mending it alone would turn those that are `mended` into hits, and add `gain` to the score. That
    is None where it cannot be told. `score_cost` is its equal share of what its misses cost. Both
    are on the score's own scale, 0 to 1, and across runs they are the mean over all of them.
    """

    name: str
    label: str
    blame: Blame
    kind: Kind = ""
    provision: str = ""
    gain: float | None = None
    score_cost: float
    misses: tuple[Miss, ...] = attrs.field(repr=False)
    mended: tuple[Miss, ...] = attrs.field(default=(), repr=False)

    @property
    def models(self) -> tuple[str, ...]:
        """The labels of the runs that have this cause."""
        return tuple(sorted({miss.model for miss in self.misses}))

    @property
    def households(self) -> int:
        return len({miss.scenario_id for miss in self.misses})

    @property
    def stake(self) -> float:
        """What it is ranked by: the gain, or the most that it could be."""
        return self.score_cost if self.gain is None else self.gain


def priced(diagnoses: Iterable[Diagnosis], score: Score) -> tuple[Diagnosis, ...]:
    """The diagnoses, with each miss's program and its cost in the score."""
    rows = {(row.scenario_id, row.variable): row for row in score.rows}

    def with_cost(miss: Miss) -> Miss:
        row = rows[miss.scenario_id, miss.key]
        cost = row.weight / (len(score.households) or 1)
        return attrs.evolve(miss, program=row.program, score_cost=cost)

    return tuple(attrs.evolve(d, misses=tuple(map(with_cost, d.misses))) for d in diagnoses)


def cause_name(miss: Miss, part: Part) -> str:
    """The name of the part's cause, which is empty if it explains nothing."""
    if part.kind and miss.marking:
        return f"{part.kind}:{part.provision}"
    return "" if part.cause in _UNEXPLAINED else part.cause


def rank_causes(diagnoses: Iterable[Diagnosis], score: Score) -> list[Cause]:
    """A run's causes, the one that would gain most first."""
    gathered: dict[tuple[str, Blame], list[tuple[Miss, list[Part]]]] = defaultdict(list)
    for miss in (miss for diagnosis in priced(diagnoses, score) for miss in diagnosis.misses):
        own = defaultdict(list)
        for part in miss.parts:
            own[cause_name(miss, part), part.blame].append(part)
        for key, parts in own.items():
            gathered[key].append((miss, parts))
    causes = (_cause(name, found) for (name, _), found in gathered.items() if name)
    return sorted(causes, key=_weightiest_first)


def rank_across(runs: Sequence[Sequence[Cause]]) -> list[Cause]:
    """The causes of several runs together, from each one's own. The commonest label is kept."""
    gathered: dict[tuple[str, Blame], list[Cause]] = defaultdict(list)
    for causes in runs:
        for cause in causes:
            gathered[cause.name, cause.blame].append(cause)

    def together(found: Sequence[Cause]) -> Cause:
        gains = [cause.gain for cause in found if cause.gain is not None]
        return attrs.evolve(
            min(found, key=lambda cause: (-len(cause.misses), cause.label)),
            gain=math.fsum(gains) / len(runs) if len(gains) == len(found) else None,
            score_cost=math.fsum(cause.score_cost for cause in found) / len(runs),
            misses=tuple(miss for cause in found for miss in cause.misses),
            mended=tuple(miss for cause in found for miss in cause.mended),
        )

    return sorted(map(together, gathered.values()), key=_weightiest_first)


def _cause(name: str, found: Sequence[tuple[Miss, Sequence[Part]]]) -> Cause:
    miss, (part, *_) = found[0]
    hows = sorted({each.how for _, parts in found for each in parts})
    label = f"{part.subject} {' or '.join(hows)}".strip()
    if part.kind and miss.marking:
        label = f"{part.provision}: {_KINDS[part.kind]}"
    is_testable = name not in _UNTESTABLE
    mended = tuple(miss for miss, parts in found if is_testable and _hits_without(miss, parts))
    return Cause(
        name=name,
        label=label,
        blame=part.blame,
        kind=part.kind,
        provision=part.provision,
        gain=math.fsum(miss.score_cost for miss in mended) if is_testable else None,
        score_cost=math.fsum(m.score_cost * p.fraction for m, parts in found for p in parts),
        misses=tuple(miss for miss, _ in found),
        mended=mended,
    )


def _hits_without(miss: Miss, parts: Sequence[Part]) -> bool:
    """Whether the answer would be right, were these parts of the miss mended and no other."""
    names = {part.cause for part in parts}
    why = miss.attribution
    inputs = {each.name: cause_of(each) for each in why.differences} if why else {}
    if why and names <= {*inputs.values()}:
        mended = {name for name, cause in inputs.items() if cause in names}
        # A repair assumes that any change of law was set rightly.
        is_all = all(part.cause in inputs.values() for part in miss.parts)
        return is_all and any(mended.issuperset(repair) for repair in why.minimal_repairs)
    if miss.category in names:
        answer = miss.calls.tool_value
    elif parts[0].cause.startswith("wrong_variable_or_period"):
        answer = miss.calls.board_output_on_situation
    else:
        answer = (miss.answer or 0) - math.fsum(part.effect or 0 for part in parts)
    return is_right(answer, miss.reference, miss.accepted, binary=miss.binary)


def _weightiest_first(cause: Cause) -> tuple[float, int, str, str]:
    return -cause.stake, -len(cause.misses), cause.name, cause.blame
