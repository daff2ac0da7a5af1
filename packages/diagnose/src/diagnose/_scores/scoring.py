"""PolicyBench's household-weighted score."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Literal

import attrs

from diagnose._scores.hits import FLOAT_SLACK, hits

# The lazy person leaves the longest program: child1_early_head_start is not child1_early's.
_PERSON_OUTPUT = re.compile(
    r".+?_(wic|medicaid|chip|medicare|early_head_start|head_start)_eligible", re.DOTALL
)


@attrs.frozen(kw_only=True)
class ScoredRow:
    """One output of one household. The weights of a household's rows sum to 1, or are all 0."""

    scenario_id: str
    variable: str
    program: str
    reference: float
    answer: float | None
    credit: float
    weight: float


@attrs.frozen
class Score:
    """`households` holds each household's score from 0 to 1, without those of no weight."""

    households: Mapping[str, float]
    rows: tuple[ScoredRow, ...]

    @property
    def mean(self) -> float | None:
        """The plain mean over households; None if no household has weight."""
        count = len(self.households)
        return math.fsum(self.households.values()) / count if count else None


def score(
    references: Mapping[str, Mapping[str, float]],
    answers: Mapping[str, Mapping[str, float | None]],
    weights: Mapping[str, float],
    *,
    metric: Literal["exact", "within1pct", "continuous"] = "exact",
    programs: Collection[str] | None = None,
    cases: Literal["all", "positives", "zeros"] = "all",
) -> Score:
    """Score answers against references, both keyed by household and then by output.

    Every reference is scored, so leave the excluded ones out; a missing answer misses. `weights`
    is keyed by program, and a program that it lacks weighs nothing. `programs` keeps only those
    programs, and `cases` only references that are, or are not, zero; both apply before weights
    are split.
    """
    if metric not in _METRICS:
        raise ValueError(f"metric is {metric!r}, not one of {', '.join(_METRICS)}")
    if cases not in _CASES:
        raise ValueError(f"cases is {cases!r}, not one of {', '.join(_CASES)}")
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise ValueError("weights must be finite and not negative")

    households: dict[str, float] = {}
    rows: list[ScoredRow] = []
    for scenario_id in sorted(references):
        kept = {
            key: reference
            for key, reference in references[scenario_id].items()
            if _CASES[cases](reference) and (programs is None or program_of(key) in programs)
        }
        own = _household_rows(scenario_id, kept, answers.get(scenario_id, {}), weights, metric)
        rows += own
        if total := math.fsum(row.weight for row in own):
            # The total is 1 only to within rounding, and a faultless household is exactly 1.
            households[scenario_id] = math.fsum(row.weight * row.credit for row in own) / total
    return Score(households, tuple(rows))


def program_of(key: str) -> str:
    found = _PERSON_OUTPUT.fullmatch(key)
    return f"person_{found[1]}_eligible" if found else key


def _household_rows(
    scenario_id: str,
    references: Mapping[str, float],
    answers: Mapping[str, float | None],
    weights: Mapping[str, float],
    metric: str,
) -> list[ScoredRow]:
    programs = {key: program_of(key) for key in references}
    sizes = Counter(programs.values())
    total = math.fsum(weights.get(program, 0.0) for program in sizes)
    return [
        ScoredRow(
            scenario_id=scenario_id,
            variable=key,
            program=program,
            reference=references[key],
            answer=answers.get(key),
            credit=_credit(key, answers.get(key), references[key], metric),
            weight=weights.get(program, 0.0) / sizes[program] / total if total else 0.0,
        )
        for key, program in programs.items()
    ]


def _credit(key: str, answer: float | None, reference: float, metric: str) -> float:
    if answer is None or not math.isfinite(answer):
        return 0.0
    if key.endswith("_eligible"):
        return float(hits(answer, reference, binary=True))
    return float(_METRICS[metric](answer, reference))


def _within_one_percent(answer: float, reference: float) -> float:
    if reference == 0:
        return hits(answer, reference)
    return abs(answer - reference) <= abs(reference) / 100 + FLOAT_SLACK


def _closeness(answer: float, reference: float) -> float:
    if reference == 0:
        return answer == 0
    return max(0.0, 1 - abs(answer - reference) / abs(reference))


_METRICS: dict[str, Callable[[float, float], float]] = {
    "exact": hits,
    "within1pct": _within_one_percent,
    "continuous": _closeness,
}
_CASES: dict[str, Callable[[float], bool]] = {
    "all": lambda reference: True,
    "positives": lambda reference: reference != 0,
    "zeros": lambda reference: reference == 0,
}
