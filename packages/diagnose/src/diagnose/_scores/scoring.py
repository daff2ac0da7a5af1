"""PolicyBench's household-weighted score."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from typing import Literal

import attrs

from diagnose._runs.asked import Asked
from diagnose._runs.board import Answers, Board, ScoredHousehold, ScoredOutput
from diagnose._scores.hits import FLOAT_SLACK, hits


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
    binary: bool = False


@attrs.frozen
class Score:
    """A set of answers, scored. `households` has each one's score, but for those of no weight."""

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
    outputs: Mapping[str, ScoredOutput],
    metric: Literal["exact", "within1pct", "continuous"] = "exact",
    programs: Collection[str] | None = None,
    cases: Literal["all", "positives", "zeros"] = "all",
) -> Score:
    """Score answers against references, both keyed by household and then by output.

    Every reference is scored, so leave the excluded ones out; a missing answer misses. `weights`
    is keyed by program, and a program that it lacks weighs nothing. `programs` keeps only those
    programs, and `cases` only references that are, or are not, zero; both apply before weights
    are split. `outputs` says by key whether each is `binary`, and its `group`.
    """
    if metric not in _METRICS:
        raise ValueError(f"metric is {metric!r}, not one of {', '.join(_METRICS)}")
    if cases not in _CASES:
        raise ValueError(f"cases is {cases!r}, not one of {', '.join(_CASES)}")
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise ValueError("weights must be finite and not negative")

    rows = []
    for scenario_id in sorted(references):
        own = references[scenario_id]
        if unknown := own.keys() - outputs.keys():
            raise ValueError(f"outputs lacks {min(unknown)}, so its type and program are unknown")
        asked = [outputs[key] for key in own]
        kept = [
            (output, own[output.key])
            for output in asked
            if _CASES[cases](own[output.key]) and (programs is None or output.group in programs)
        ]
        rows.append(_rows(scenario_id, kept, answers.get(scenario_id, {}), weights, metric))
    return _total(rows)


def score_answers(answers: Answers, board: Board) -> Score:
    """Score the households that `answers` has, on all but the board's excluded outputs."""
    return _total(
        [
            _board_rows(household, answers[household.id], household.references, board)
            for household in _in_order(board)
            if household.id in answers
        ]
    )


def score_asked(answers: Answers, asked: Asked, board: Board) -> Score:
    """Score only what was `asked`. Other outputs go before any weighting, as excluded ones do."""
    return _total(
        [
            _board_rows(household, answers.get(household.id, {}), asked[household.id], board)
            for household in _in_order(board)
            if household.id in asked
        ]
    )


def score_household(
    household: ScoredHousehold,
    answers: Mapping[str, float | None],
    keys: Container[str],
    board: Board,
) -> float | None:
    """One household's score on some of its outputs. None if they have no weight."""
    return _total([_board_rows(household, answers, keys, board)]).mean


def _in_order(board: Board) -> list[ScoredHousehold]:
    return sorted(board.households, key=lambda household: household.id)


def _board_rows(
    household: ScoredHousehold,
    answers: Mapping[str, float | None],
    keys: Container[str],
    board: Board,
) -> list[ScoredRow]:
    outputs = {output.key: output for output in household.outputs}
    kept = [
        (outputs[key], reference)
        for key, reference in household.references.items()
        if key in keys and key not in household.excluded
    ]
    return _rows(household.id, kept, answers, board.weights, "exact")


def _rows(
    scenario_id: str,
    references: Sequence[tuple[ScoredOutput, float]],
    answers: Mapping[str, float | None],
    weights: Mapping[str, float],
    metric: str,
) -> list[ScoredRow]:
    sizes = Counter(output.group for output, _ in references)
    total = math.fsum(weights.get(program, 0.0) for program in sizes)
    return [
        ScoredRow(
            scenario_id=scenario_id,
            variable=output.key,
            program=output.group,
            reference=reference,
            answer=answers.get(output.key),
            credit=_credit(output, answers.get(output.key), reference, metric),
            weight=weights.get(output.group, 0.0) / sizes[output.group] / total if total else 0.0,
            binary=output.binary,
        )
        for output, reference in references
    ]


def _total(households: Sequence[Sequence[ScoredRow]]) -> Score:
    scores = {
        # The weights sum to 1 only to within rounding, and a faultless household is exactly 1.
        rows[0].scenario_id: math.fsum(row.weight * row.credit for row in rows) / total
        for rows in households
        if (total := math.fsum(row.weight for row in rows))
    }
    return Score(scores, tuple(row for rows in households for row in rows))


def _credit(output: ScoredOutput, answer: float | None, reference: float, metric: str) -> float:
    if answer is None or not math.isfinite(answer):
        return 0.0
    if output.binary:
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
