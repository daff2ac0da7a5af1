"""PolicyBench's household-weighted score."""

import functools
import math
import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Self, Unpack

import attrs

from diagnose._runs.asked import Asked, scored_outputs
from diagnose._runs.board import Answers, Board, ScoredHousehold, ScoredOutput
from diagnose._scores.choices import Scoring, ScoringOptions, choose_scoring
from diagnose._scores.metrics import EXACT, METRIC_WORDS, credit

_CASES: dict[str, Callable[[float], bool]] = {
    "all": lambda reference: True,
    "positives": lambda reference: reference != 0,
    "zeros": lambda reference: reference == 0,
}


@attrs.frozen(kw_only=True)
class ScoredRow:
    """One output of one household. The weights of a household's rows sum to 1, or are all 0.

    `credit` is by the metric of the score, and `hit` always by exact match. `accepted` is a second
    value that a ruling counts as right.
    """

    scenario_id: str
    variable: str
    program: str
    reference: float
    answer: float | None
    credit: float
    hit: bool = attrs.Factory(lambda self: self.credit == 1, takes_self=True)
    weight: float
    binary: bool = False
    accepted: float | None = None


@attrs.frozen
class Score:
    """A set of answers, scored. `households` has each one's score, but for those of no weight."""

    households: Mapping[str, float]
    rows: tuple[ScoredRow, ...]

    @property
    def mean(self) -> float | None:
        """The plain mean over households; None if no household has weight."""
        return mean_of(self.households.values())


class _Question(NamedTuple):
    """An output of one household. A ruling may have `accepted` a second value for it."""

    key: str
    program: str
    binary: bool
    reference: float
    accepted: float | None
    weight: float

    def credit(self, answer: float | None, metric: str) -> float:
        if answer == self.reference:
            return 1.0
        own = credit(metric, answer, self.reference, binary=self.binary)
        if self.accepted is None:
            return own
        return max(own, credit(metric, answer, self.accepted, binary=self.binary))


@attrs.frozen(eq=False)
class Scorer:
    """Scores answers on any part of a board. What was not asked goes before any weighting."""

    board: Board
    scoring: Scoring = attrs.Factory(Scoring)
    # Every run of a comparison is asked the same few sets of outputs.
    _weighted: dict[tuple[str, frozenset[str]], list[_Question]] = attrs.field(
        init=False, factory=dict, repr=False
    )

    @classmethod
    def of(cls, board: Board, **options: Unpack[ScoringOptions]) -> Self:
        return cls(board, choose_scoring(board, **options))

    @functools.cached_property
    def by_id(self) -> Mapping[str, ScoredHousehold]:
        return {each.id: each for each in self.board.households}

    @functools.cached_property
    def everything(self) -> Asked:
        """All that the board asks and scores, of the chosen programs."""
        everything, programs = scored_outputs(self.board), self.scoring.programs
        if programs is None:
            return everything
        return self.narrowed(
            everything, lambda each: {own.key for own in each.outputs if own.group in programs}
        )

    def narrowed(self, asked: Asked, keep: Callable[[ScoredHousehold], Iterable[str]]) -> Asked:
        kept = ((id, keys.intersection(keep(self.by_id[id]))) for id, keys in asked.items())
        return {id: keys for id, keys in kept if keys}

    def score(self, answers: Answers, asked: Asked) -> Score:
        questions = {id: self._questions(id, asked[id]) for id in sorted(asked)}
        return _score(questions, answers, self.scoring.metric)

    def households(
        self, answers: Answers, asked: Asked, metric: str | None = None
    ) -> dict[str, float]:
        """The household scores of `score`, without the cost of its rows."""
        found = ((id, self.household(answers, id, keys, metric)) for id, keys in asked.items())
        return {id: own for id, own in found if own is not None}

    def household(
        self, answers: Answers, id: str, keys: frozenset[str], metric: str | None = None
    ) -> float | None:
        """One household's score on some of its outputs. None if they have no weight."""
        questions, given = self._questions(id, keys), answers.get(id, {})
        metric = metric or self.scoring.metric
        return _total(questions, [each.credit(given.get(each.key), metric) for each in questions])

    def _questions(self, id: str, keys: frozenset[str]) -> list[_Question]:
        if (id, keys) not in self._weighted:
            household = self.by_id[id]
            outputs = {output.key: output for output in household.outputs}
            self._weighted[id, keys] = _weigh(
                [(outputs[key], own) for key, own in household.references.items() if key in keys],
                self.scoring.weights or self.board.weights,
                getattr(household, "accepted", {}),
            )
        return self._weighted[id, keys]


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
    if metric not in METRIC_WORDS:
        raise ValueError(f"metric is {metric!r}, not one of {', '.join(METRIC_WORDS)}")
    if cases not in _CASES:
        raise ValueError(f"cases is {cases!r}, not one of {', '.join(_CASES)}")
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise ValueError("weights must be finite and not negative")

    questions = {}
    for scenario_id, own in sorted(references.items()):
        if unknown := own.keys() - outputs.keys():
            raise ValueError(f"outputs lacks {min(unknown)}, so its type and program are unknown")
        kept = [
            (outputs[key], reference)
            for key, reference in own.items()
            if _CASES[cases](reference) and (programs is None or outputs[key].group in programs)
        ]
        questions[scenario_id] = _weigh(kept, weights, {})
    return _score(questions, answers, metric)


def score_answers(answers: Answers, board: Board, **scoring: Unpack[ScoringOptions]) -> Score:
    """Score the households that `answers` has, on all but the board's excluded outputs."""
    scorer = Scorer.of(board, **scoring)
    return scorer.score(
        answers, {id: own for id, own in scorer.everything.items() if id in answers}
    )


def mean_of(scores: Collection[float]) -> float | None:
    return math.fsum(scores) / len(scores) if scores else None


def _weigh(
    references: Sequence[tuple[ScoredOutput, float]],
    weights: Mapping[str, float],
    accepted: Mapping[str, float],
) -> list[_Question]:
    sizes = Counter(output.group for output, _ in references)
    total = math.fsum(weights.get(program, 0.0) for program in sizes)
    return [
        _Question(
            key=output.key,
            program=output.group,
            binary=output.binary,
            reference=reference,
            accepted=accepted.get(output.key),
            weight=weights.get(output.group, 0.0) / sizes[output.group] / total if total else 0.0,
        )
        for output, reference in references
    ]


def _total(questions: Sequence[_Question], credits: Sequence[float]) -> float | None:
    # The weights sum to 1 only to within rounding, and a faultless household is exactly 1.
    weights = [each.weight for each in questions]
    total = math.fsum(weights)
    return math.fsum(map(operator.mul, weights, credits)) / total if total else None


def _score(questions: Mapping[str, Sequence[_Question]], answers: Answers, metric: str) -> Score:
    households, rows = {}, []
    for id, own in questions.items():
        given = [answers.get(id, {}).get(each.key) for each in own]
        credits = [each.credit(answer, metric) for each, answer in zip(own, given, strict=True)]
        if (total := _total(own, credits)) is not None:
            households[id] = total
        rows += [
            ScoredRow(
                scenario_id=id,
                variable=each.key,
                program=each.program,
                reference=each.reference,
                answer=answer,
                credit=earned,
                hit=bool(earned if metric == EXACT else each.credit(answer, EXACT)),
                weight=each.weight,
                binary=each.binary,
                accepted=each.accepted,
            )
            for each, answer, earned in zip(own, given, credits, strict=True)
        ]
    return Score(households, tuple(rows))
