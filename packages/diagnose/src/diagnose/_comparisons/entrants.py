"""A line of a ranking: the repeats of one label, taken together."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

import attrs

from diagnose._comparisons.groups import Group
from diagnose._records.record import Record
from diagnose._runs.asked import Asked
from diagnose._runs.run import Run
from diagnose._scores.conduct.searches import Contamination, contamination_of
from diagnose._scores.conduct.usage import held_spend, mean_price
from diagnose._scores.metrics import EXACT
from diagnose._scores.rescoring import Rescoring, rescoring_of
from diagnose._scores.scoring import Score, Scorer
from diagnose._scores.summarizing import absent_rows
from diagnose._scores.worth import Worth, worth_of
from diagnose._statistics.intervals import bounded_interval


@attrs.frozen(kw_only=True)
class Repeat:
    """One run of an entrant, on the households that are compared."""

    directory: str
    score: float
    weighted_exact: float
    cost_per_household_usd: float | None
    held_usd: float
    statuses: Mapping[str, int]
    served_models: Mapping[str, int]
    servers: Mapping[str, int]
    providers: Mapping[str, int]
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
class Entrant(Worth):
    """The runs of one model and arm under equal conditions. Scores are from 0 to 1.

    Attributes
    ----------
    rank
        One more than the number shown to be better, and never worse than the rank of an equal or
        lower score. None where too few households are shared to rank anything.
    households, own_households
        How many it is scored on here, and how many it has.
    score, interval
        The mean over households of each one's mean over the `runs`, and its 95% interval.
    cost_per_household_usd
        The price of its replies, without what was held for lost requests.
    spread
        The lowest and the highest score of a run.
    """

    label: str
    model: str
    arm: str
    arm_words: str
    simulated: bool
    rank: int | None = None
    households: int
    own_households: int
    interval: tuple[float, float]
    cost_per_household_usd: float | None
    program_rates: Mapping[str, float] = attrs.field(repr=False)
    runs: tuple[Repeat, ...] = attrs.field(repr=False)
    spread: tuple[float, float] | None
    standard_deviation: float | None
    recurring_misses: tuple[RecurringMiss, ...] = attrs.field(repr=False)
    single_misses: int


def entrant_of(group: Group, asked: Asked, arm_words: str) -> Entrant:
    """The group, scored on what was `asked`."""
    scores, first = group.scores_on(asked), group.runs[0]
    totals = [fmean(score.households.values()) for score in scores]
    means = [fmean([own.households[id] for own in scores]) for id in scores[0].households]
    hits: dict[str, list[bool]] = defaultdict(list)
    recurring, single = [], 0
    for rows in zip(*(score.rows for score in scores), strict=True):
        own = [row.hit for row in rows]
        hits[rows[0].program] += own
        missed_in = own.count(False)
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
    repeats = zip(group.runs, group.records_of(asked), scores, strict=True)
    worth = worth_of([run.answers for run in group.runs], asked, group.scorer)
    return Entrant(
        **attrs.asdict(worth, recurse=False),
        label=group.label,
        model=first.model,
        arm=first.arm,
        arm_words=arm_words,
        simulated=first.simulated,
        households=len(asked),
        own_households=len(group.asked),
        interval=bounded_interval(means),
        cost_per_household_usd=group.price_on(asked),
        program_rates={name: fmean(hits[name]) for name in sorted(hits)},
        runs=tuple(_repeat(*each, asked, group.scorer) for each in repeats),
        spread=(min(totals), max(totals)) if len(totals) > 1 else None,
        standard_deviation=stdev(totals) if len(totals) > 1 else None,
        recurring_misses=tuple(sorted(recurring, key=lambda miss: -miss.missed_in)),
        single_misses=single,
    )


def _repeat(
    run: Run, records: Sequence[Record], score: Score, asked: Asked, scorer: Scorer
) -> Repeat:
    is_exact = scorer.scoring.metric == EXACT
    exact = score.households if is_exact else scorer.households(run.answers, asked, EXACT)
    return Repeat(
        directory=str(run.path),
        score=fmean(score.households.values()),
        weighted_exact=fmean(exact.values()),
        cost_per_household_usd=mean_price(records),
        held_usd=held_spend(run),
        statuses=dict(Counter(record.status for record in records).most_common()),
        served_models=run.served_models,
        servers=run.servers,
        providers=run.providers,
        absent_rows=absent_rows(run, scorer.everything),
        rescored=rescoring_of(run, score, scorer.board),
        contamination=contamination_of(records, score),
    )
