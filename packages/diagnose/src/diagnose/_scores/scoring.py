"""PolicyBench's household-weighted score.

A `Scorer` holds a board and the choice of a score, and a `Graded` one set of answers to it. Every
figure about a run is the score of some part of what it was asked, and outputs outside that part go
before any weighting. Most answers are the reference itself, so only the others are looked at.
"""

import functools
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import Literal, Unpack

import attrs

from diagnose._runs.asked import Asked, scored_outputs
from diagnose._runs.board import Answers, Board, ScoredHousehold, ScoredOutput
from diagnose._scores.choices import ScoringOptions, choose_scoring
from diagnose._scores.hits import EXACT, METRIC_WORDS, credit
from diagnose._sources.board.folder import BoardOrPath, as_board

# What some answers earn, by metric and output.
_Credits = Mapping[str, Mapping[str, float]]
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
    hit: bool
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


class Scorer:
    """A board under one `scoring`. `everything` is all that it scores, of the chosen programs."""

    def __init__(self, board: BoardOrPath, **options: Unpack[ScoringOptions]) -> None:
        board = as_board(board)
        if require_scorable := getattr(board, "require_scorable", None):
            require_scorable()
        self.board, self.scoring = board, choose_scoring(board, **options)
        self.households = {each.id: each for each in board.households}
        self.outputs = {each.id: {o.key: o for o in each.outputs} for each in board.households}
        self.accepted = {each.id: getattr(each, "accepted", {}) for each in board.households}
        # Every run of a comparison is asked the same few sets of outputs.
        self._shares: dict[tuple[str, frozenset[str]], dict[str, float]] = {}
        self.everything = scored_outputs(board)
        if chosen := self.scoring.programs:
            self.everything = self._part(lambda h: (o.key for o in h.outputs if o.group in chosen))

    @functools.cached_property
    def nonzero(self) -> Asked:
        """The part of `everything` whose references are not zero."""
        return self._part(lambda each: filter(each.references.get, each.references))

    @functools.cached_property
    def moved(self) -> Asked:
        """The part of `everything` that the board's change of law moved."""
        return self._part(lambda each: getattr(each, "old_references", {}))

    @functools.cached_property
    def zeros(self) -> "Graded":
        """The answer zero, or no, to everything."""
        answers = {id: dict.fromkeys(keys, 0.0) for id, keys in self.everything.items()}
        return Graded(self, answers, self.everything)

    def shares(self, id: str, keys: frozenset[str]) -> dict[str, float]:
        """Each output's share of its household's weight, in the order of the references."""
        if (id, keys) not in self._shares:
            weights, outputs = self.scoring.weights or self.board.weights, self.outputs[id]
            programs = {k: outputs[k].group for k in self.households[id].references if k in keys}
            sizes = Counter(programs.values())
            total = math.fsum(weights.get(program, 0.0) for program in sizes)
            self._shares[id, keys] = {
                key: weights.get(program, 0.0) / sizes[program] / total if total else 0.0
                for key, program in programs.items()
            }
        return self._shares[id, keys]

    def count_by_program(self, part: Asked) -> Counter[str]:
        """How many outputs of the part each program has, in the order of their names."""
        counts = Counter(self.outputs[id][key].group for id in part for key in part[id])
        return Counter(dict(sorted(counts.items())))

    def count_outputs_of(self, households: Iterable[str]) -> int:
        return sum(len(self.everything[id]) for id in households)

    def _part(self, keep: Callable[[ScoredHousehold], Iterable[str]]) -> Asked:
        found = self.everything.items()
        kept = {id: keys.intersection(keep(self.households[id])) for id, keys in found}
        return {id: keys for id, keys in kept.items() if keys}


@attrs.frozen(eq=False)
class Graded:
    """A set of answers, and what it was `asked`. It can be scored on any part of the board."""

    scorer: Scorer = attrs.field(repr=False)
    answers: Answers = attrs.field(repr=False)
    asked: Asked = attrs.field(repr=False)
    # Each figure, and each pair of a comparison, asks again for the same households.
    _known_credits: dict[str, _Credits] = attrs.field(init=False, factory=dict, repr=False)
    _known_scores: dict[object, float | None] = attrs.field(init=False, factory=dict, repr=False)

    @functools.cached_property
    def score(self) -> Score:
        """The score on all that was asked, with a row for each output."""
        households = sorted(self.households(self.asked).items())
        return Score(dict(households), tuple(self.rows(self.asked)))

    def households(self, part: Asked, metric: str | None = None) -> dict[str, float]:
        """The score of each household that has any weight, by the scorer's metric or another."""
        metric, known, scores = metric or self.scorer.scoring.metric, self._known_scores, {}
        for id, keys in part.items():
            if (place := (id, keys, metric)) not in known:
                known[place] = self._household(id, keys, metric)
            if (own := known[place]) is not None:
                scores[id] = own
        return scores

    def mean(self, part: Asked, metric: str | None = None) -> float | None:
        return mean_of(self.households(part, metric).values())

    def rows(self, part: Asked, *, only_misses: bool = False) -> Iterator[ScoredRow]:
        scorer = self.scorer
        for id in sorted(part):
            references, outputs = scorer.households[id].references, scorer.outputs[id]
            given, accepted = self.answers.get(id, {}), scorer.accepted[id]
            credits, exact = self._credits(id)[scorer.scoring.metric], self._credits(id)[EXACT]
            for key, weight in scorer.shares(id, part[id]).items():
                hit = exact.get(key) != 0
                if not (hit and only_misses):
                    yield ScoredRow(
                        scenario_id=id,
                        variable=key,
                        program=outputs[key].group,
                        reference=references[key],
                        answer=given.get(key),
                        credit=credits.get(key, 1.0),
                        hit=hit,
                        weight=weight,
                        binary=outputs[key].binary,
                        accepted=accepted.get(key),
                    )

    def misses(self, part: Asked) -> list[ScoredRow]:
        return list(self.rows(part, only_misses=True))

    def _credits(self, id: str) -> _Credits:
        """What a household's answers earn, but for those that are the reference itself."""
        if id not in self._known_credits:
            scorer, given = self.scorer, self.answers.get(id, {})
            references, accepted = scorer.households[id].references, scorer.accepted[id]
            earned: dict[str, dict[str, float]] = {metric: {} for metric in METRIC_WORDS}
            for key in [key for key in scorer.everything[id] if given.get(key) != references[key]]:
                answer, binary = given.get(key), scorer.outputs[id][key].binary
                for metric, own in earned.items():
                    own[key] = credit(metric, answer, references[key], binary=binary)
                    if key in accepted:
                        second = credit(metric, answer, accepted[key], binary=binary)
                        own[key] = max(own[key], second)
            self._known_credits[id] = earned
        return self._known_credits[id]

    def _household(self, id: str, keys: frozenset[str], metric: str) -> float | None:
        shares, credits = self.scorer.shares(id, keys), self._credits(id)[metric]
        earned = shares | {key: shares[key] * credits[key] for key in credits if key in keys}
        # The shares sum to 1 only to within rounding, and a faultless household is exactly 1.
        total = math.fsum(shares.values())
        return math.fsum(earned.values()) / total if total else None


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
    if unknown := set().union(*references.values()) - outputs.keys():
        raise ValueError(f"outputs lacks {min(unknown)}, so its type and program are unknown")
    typed = {k: SimpleNamespace(key=k, binary=o.binary, group=o.group) for k, o in outputs.items()}
    households = []
    for id, own in references.items():
        kept = {
            key: reference
            for key, reference in own.items()
            if _CASES[cases](reference) and (programs is None or outputs[key].group in programs)
        }
        asked = [typed[key] for key in kept]
        households.append(SimpleNamespace(id=id, outputs=asked, references=kept, excluded=()))
    scorer = Scorer(SimpleNamespace(households=households, weights=weights), metric=metric)
    return Graded(scorer, answers, scorer.everything).score


def score_answers(answers: Answers, board: Board, **scoring: Unpack[ScoringOptions]) -> Score:
    """Score the households that `answers` has, on all but the board's excluded outputs."""
    scorer = Scorer(board, **scoring)
    asked = {id: keys for id, keys in scorer.everything.items() if id in answers}
    return Graded(scorer, answers, asked).score


def mean_of(scores: Collection[float]) -> float | None:
    return math.fsum(scores) / len(scores) if scores else None
