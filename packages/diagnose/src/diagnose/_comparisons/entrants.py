"""A line of a ranking: the repeats of one label, taken together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import stdev

import attrs

from diagnose._comparisons.groups import Group
from diagnose._runs.asked import Asked
from diagnose._scores.conduct.searches import Contamination
from diagnose._scores.conduct.usage import held_spend, mean_price
from diagnose._scores.graded_run import GradedRun
from diagnose._scores.hits import EXACT
from diagnose._scores.rescoring import Rescoring, rescoring_of
from diagnose._scores.worth import Worth, worth_of
from diagnose._statistics.differences import household_means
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
    first, repeats = group.runs[0], tuple(_repeat(each, asked) for each in group.repeats)
    totals = [each.score for each in repeats]
    misses = [row for each in group.repeats for row in each.misses(asked)]
    missed = Counter(row.program for row in misses)
    times = Counter((row.scenario_id, row.variable) for row in misses)
    sizes = group.repeats[0].scorer.count_by_program(asked)
    answers = {program: size * len(repeats) for program, size in sizes.items()}
    return Entrant(
        **attrs.asdict(worth_of(group.repeats, asked), recurse=False),
        label=group.label,
        model=first.model,
        arm=first.arm,
        arm_words=arm_words,
        simulated=first.simulated,
        households=len(asked),
        own_households=len(group.asked),
        interval=bounded_interval(household_means(group.households(asked))),
        cost_per_household_usd=group.price_on(asked),
        program_rates={program: (n - missed[program]) / n for program, n in answers.items()},
        runs=repeats,
        spread=(min(totals), max(totals)) if len(totals) > 1 else None,
        standard_deviation=stdev(totals) if len(totals) > 1 else None,
        recurring_misses=_recurring(group.repeats, asked, times),
        single_misses=list(times.values()).count(1),
    )


def _recurring(
    repeats: Sequence[GradedRun], asked: Asked, times: Counter[tuple[str, str]]
) -> tuple[RecurringMiss, ...]:
    households = {id: asked[id] for (id, _), count in times.items() if count > 1}
    found = (
        RecurringMiss(
            scenario_id=row.scenario_id,
            variable=row.variable,
            binary=row.binary,
            reference=row.reference,
            answers=tuple(each.answers[row.scenario_id].get(row.variable) for each in repeats),
            missed_in=missed_in,
        )
        for row in repeats[0].rows(households)
        if (missed_in := times[row.scenario_id, row.variable]) > 1
    )
    return tuple(sorted(found, key=lambda miss: -miss.missed_in))


def _repeat(own: GradedRun, asked: Asked) -> Repeat:
    run, records = own.run, own.records_of(asked)
    return Repeat(
        directory=str(run.path),
        score=own.mean(asked) or 0.0,
        weighted_exact=own.mean(asked, EXACT) or 0.0,
        cost_per_household_usd=mean_price(records),
        held_usd=held_spend(run),
        statuses=dict(Counter(record.status for record in records).most_common()),
        served_models=run.served_models,
        servers=run.servers,
        providers=run.providers,
        absent_rows=own.absent_rows,
        rescored=rescoring_of(run, own, asked),
        contamination=own.contamination(asked),
    )
