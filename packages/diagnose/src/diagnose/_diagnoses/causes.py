"""The causes of misses, ranked by the score that they cost."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import attrs

from diagnose._differences.differences import Blame
from diagnose._misses.miss import Diagnosis, Miss, Part
from diagnose._scores.scoring import Score


@attrs.frozen(kw_only=True)
class Cause:
    """One way of going wrong, with the `misses` that it has a part in.

    `score_cost` is on the score's own scale, 0 to 1. Across runs it is the mean over all of them.
    """

    name: str
    label: str
    blame: Blame
    score_cost: float
    misses: tuple[Miss, ...] = attrs.field(repr=False)

    @property
    def models(self) -> tuple[str, ...]:
        """The labels of the runs that have this cause."""
        return tuple(sorted({miss.model for miss in self.misses}))

    @property
    def households(self) -> int:
        return len({miss.scenario_id for miss in self.misses})


def priced(diagnoses: Iterable[Diagnosis], score: Score) -> tuple[Diagnosis, ...]:
    """The diagnoses, with each miss's program and its cost in the score."""
    rows = {(row.scenario_id, row.variable): row for row in score.rows}

    def with_cost(miss: Miss) -> Miss:
        row = rows[miss.scenario_id, miss.key]
        cost = row.weight / (len(score.households) or 1)
        return attrs.evolve(miss, program=row.program, score_cost=cost)

    return tuple(attrs.evolve(d, misses=tuple(map(with_cost, d.misses))) for d in diagnoses)


def rank_causes(diagnoses: Iterable[Diagnosis], score: Score) -> list[Cause]:
    """A run's causes, dearest first. Their costs sum to the score that its misses lost."""
    gathered: dict[tuple[str, Blame], list[tuple[Miss, Part]]] = defaultdict(list)
    for diagnosis in priced(diagnoses, score):
        for miss in diagnosis.misses:
            for part in miss.parts:
                gathered[part.cause, part.blame].append((miss, part))
    causes = (
        Cause(
            name=name,
            label=f"{found[0][1].subject} {' or '.join(sorted({p.how for _, p in found}))}".strip(),
            blame=blame,
            score_cost=math.fsum(miss.score_cost * part.fraction for miss, part in found),
            misses=tuple({miss.id: miss for miss, _ in found}.values()),
        )
        for (name, blame), found in gathered.items()
    )
    return sorted(causes, key=_dearest_first)


def rank_across(runs: Sequence[Sequence[Cause]]) -> list[Cause]:
    """The causes of several runs together, from each one's own. The commonest label is kept."""
    gathered: dict[tuple[str, Blame], list[Cause]] = defaultdict(list)
    for causes in runs:
        for cause in causes:
            gathered[cause.name, cause.blame].append(cause)
    together = (
        attrs.evolve(
            min(found, key=lambda cause: (-len(cause.misses), cause.label)),
            score_cost=math.fsum(cause.score_cost for cause in found) / len(runs),
            misses=tuple(miss for cause in found for miss in cause.misses),
        )
        for found in gathered.values()
    )
    return sorted(together, key=_dearest_first)


def _dearest_first(cause: Cause) -> tuple[float, int, str, str]:
    return -cause.score_cost, -len(cause.misses), cause.name, cause.blame
