"""The repeats of one label, taken together."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean, stdev

import attrs

from diagnose._runs.board import Board
from diagnose._runs.run import Run
from diagnose._scores.rescoring import Rescoring, rescoring_of
from diagnose._scores.scoring import Score, score_answers
from diagnose._scores.searches import Contamination, contamination_of
from diagnose._scores.usage import known_total
from diagnose._statistics.intervals import bounded_interval


@attrs.frozen(kw_only=True)
class Repeat:
    """One run of an entrant, on the households that are compared."""

    directory: str
    weighted_exact: float
    cost_per_household_usd: float | None
    statuses: Mapping[str, int]
    served_models: Mapping[str, int]
    absent_rows: int
    rescored: Rescoring | None
    contamination: Contamination | None


@attrs.frozen(kw_only=True)
class RecurringMiss:
    """An output missed in more than one repeat. `answers` has each repeat's, hit or miss."""

    scenario_id: str
    variable: str
    binary: bool
    reference: float
    answers: tuple[float | None, ...]
    missed_in: int


@attrs.frozen(kw_only=True)
class Entrant:
    """The runs of one model and arm under equal conditions. Scores are from 0 to 1.

    A household's score is its mean over the `runs`, and `interval` is the 95% interval of the mean
    of those. Entrants that cannot be told apart share a `rank`. `spread` gives the lowest and the
    highest score of a run.
    """

    label: str
    model: str
    arm: str
    simulated: bool
    rank: int = 1
    weighted_exact: float
    interval: tuple[float, float]
    cost_per_household_usd: float | None
    program_rates: Mapping[str, float] = attrs.field(repr=False)
    runs: tuple[Repeat, ...] = attrs.field(repr=False)
    spread: tuple[float, float] | None
    standard_deviation: float | None
    recurring_misses: tuple[RecurringMiss, ...] = attrs.field(repr=False)
    single_misses: int


def score_shared(run: Run, board: Board, shared: Collection[str]) -> Score:
    answers = {r.scenario_id: r.predictions for r in run.standing if r.scenario_id in shared}
    return score_answers(answers, board)


def household_means(scores: Sequence[Score]) -> dict[str, float]:
    return {id: fmean(own.households[id] for own in scores) for id in scores[0].households}


def entrant_of(label: str, runs: Sequence[Run], scores: Sequence[Score], board: Board) -> Entrant:
    repeats = [_repeat(run, score, board) for run, score in zip(runs, scores, strict=True)]
    totals = [repeat.weighted_exact for repeat in repeats]
    cost = known_total(repeat.cost_per_household_usd for repeat in repeats)
    means = list(household_means(scores).values())
    credits: dict[str, list[float]] = defaultdict(list)
    recurring, single = [], 0
    for rows in zip(*(score.rows for score in scores), strict=True):
        credits[rows[0].program] += [row.credit for row in rows]
        missed_in = sum(not row.credit for row in rows)
        single += missed_in == 1
        if missed_in > 1:
            recurring.append(
                RecurringMiss(
                    scenario_id=rows[0].scenario_id,
                    variable=rows[0].variable,
                    binary=rows[0].binary,
                    reference=rows[0].reference,
                    answers=tuple(row.answer for row in rows),
                    missed_in=missed_in,
                )
            )
    return Entrant(
        label=label,
        model=runs[0].model,
        arm=runs[0].arm,
        simulated=runs[0].simulated,
        weighted_exact=fmean(means),
        interval=bounded_interval(means),
        cost_per_household_usd=None if cost is None else cost / len(repeats),
        program_rates={name: fmean(credits[name]) for name in sorted(credits)},
        runs=tuple(repeats),
        spread=(min(totals), max(totals)) if len(totals) > 1 else None,
        standard_deviation=stdev(totals) if len(totals) > 1 else None,
        recurring_misses=tuple(sorted(recurring, key=lambda miss: -miss.missed_in)),
        single_misses=single,
    )


def _repeat(run: Run, score: Score, board: Board) -> Repeat:
    compared = {row.scenario_id for row in score.rows}
    records = {r.scenario_id: r for r in run.standing if r.scenario_id in compared}
    cost = known_total(record.totals.cost_usd for record in records.values())
    return Repeat(
        directory=str(run.path),
        weighted_exact=fmean(score.households.values()),
        cost_per_household_usd=None if cost is None else cost / len(records),
        statuses=dict(Counter(record.status for record in records.values()).most_common()),
        served_models=run.served_models,
        absent_rows=sum(row.variable in records[row.scenario_id].absent for row in score.rows),
        rescored=rescoring_of(run, score, board),
        contamination=contamination_of(list(records.values()), score),
    )
