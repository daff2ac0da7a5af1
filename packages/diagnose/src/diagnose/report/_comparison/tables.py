"""The tables and sentences of a comparison, which its page and its screen share."""

from collections.abc import Mapping, Sequence

from diagnose._comparisons.comparison import Comparison
from diagnose._comparisons.conclusion import against_the_floor
from diagnose._comparisons.effects import ArmEffect
from diagnose._comparisons.entrants import Entrant, RecurringMiss
from diagnose._statistics.differences import ScoreDifference
from diagnose.report import cells
from diagnose.report._addresses import token
from diagnose.report._scores import BY_PROGRAM, score_columns, score_notes, scoring_notes, weighting
from diagnose.report._tables.table import Columns, Table
from diagnose.report.cells import Cell, CellLike
from diagnose.report.wording import (
    capitalized,
    counted,
    held,
    interval,
    listed,
    plural,
    points,
    program_name,
    spend,
)

_RANKS = (
    "A rank is at most one more than the number of labels shown to be better, so two labels can "
    "differ in rank without being shown to differ from each other."
)
_UNRANKED = "These runs share too few households to be ranked."
_MOST_LABELS_ACROSS = 6


def ranking(comparison: Comparison, links: Mapping[str, str], *, arms: bool = True) -> Table:
    """`links` takes a run's directory to the address of its report. `arms` names them in words."""
    entrants, whole = comparison.entrants, comparison.board_households
    repeated = any(len(each.runs) > 1 for each in entrants)
    priced = any(each.cost_per_household_usd is not None for each in entrants)
    uneven = any(each.own_households != each.households for each in entrants)
    return Table.of(
        entrants,
        {
            "Rank": lambda each: each.rank,
            "Label": lambda each: cells.linked(each.label, links.get(each.runs[0].directory)),
            "Arm": lambda each: each.arm_words if arms and len(comparison.arms) > 1 else None,
            **score_columns(entrants, lambda each: each.interval),
            "Households": lambda each: cells.part_of(each.households, whole),
            "Households asked": lambda each: each.own_households if uneven else None,
            "Cost a household": lambda e: cells.spend(e.cost_per_household_usd) if priced else None,
            "Runs": lambda each: len(each.runs) if repeated else None,
        },
        name="ranking",
        title="Ranking" if comparison.ranked else "Scores",
        notes=[
            *scoring_notes(comparison.scoring),
            *score_notes(entrants),
            _RANKS if comparison.ranked else _UNRANKED,
            weighting(comparison.scoring),
        ],
    )


def effects_by_arm(comparison: Comparison) -> list[list[ArmEffect]]:
    found = comparison.comparisons
    arms = dict.fromkeys(each.arm for each in found)
    return [[each for each in found if each.arm == arm] for arm in arms]


def effects(comparison: Comparison, found: Sequence[ArmEffect]) -> Table:
    """The effects of one arm, under headings that say what it and the control arm are."""
    first, tests = found[0], len(comparison.comparisons)
    # A model that was run with two cards needs its labels to tell its rows apart.
    by_model = len({each.model for each in found}) == len(found)
    columns: Columns[ArmEffect] = {
        "Model": lambda each: each.model if by_model else f"{each.label} against {each.against}",
        capitalized(first.control_words): lambda each: cells.points(each.against_score),
        capitalized(first.arm_words): lambda each: cells.points(each.score),
        **_tested(comparison, found, tests),
        "Extra cost a household": lambda each: extra_cost(each.extra_cost_per_household_usd),
    }
    about = (
        f"A model's score {first.arm_words} (arm {first.arm}) minus its score "
        f"{first.control_words} (arm {first.control})"
    )
    return Table.of(
        found,
        columns,
        name="effects" if len(found) == tests else f"effects-{token(first.arm)}",
        title=f"Scores {first.arm_words}, against those {first.control_words}",
        notes=[*_method(about, found, tests), *_about_scores(comparison)],
    )


def extra_cost(usd: float | None) -> Cell | None:
    if usd is None:
        return None
    return Cell(f"{'-' if usd < 0 else '+'}{spend(abs(usd))}", cells.spend(usd).value)


def pairs(comparison: Comparison, leader: str | None = None) -> Table:
    """Every pair, or only those of the `leader`. It is empty if the effects show them all."""
    found, tests = pairs_of(comparison, leader), len(comparison.differences)
    columns: Columns[ScoreDifference] = {
        "Label": lambda each: None if leader else each.label,
        "Against": lambda each: each.against,
        **_tested(comparison, found, tests),
    }
    name, title, about = "pairs", "Every pair", "The first label's score minus the second's"
    if leader:
        name, title = "leads", f"{leader} against the rest"
        about = f"The score of {leader} minus each other"
    notes = [*_method(about, found, tests), *scoring_notes(comparison.scoring)]
    return Table.of(found, columns, name=name, title=title, notes=notes)


def pairs_of(comparison: Comparison, leader: str | None) -> list[ScoreDifference]:
    if len(comparison.differences) <= len(comparison.comparisons):
        return []
    return [each for each in comparison.differences if leader in (None, each.label)]


def _tested(
    comparison: Comparison, found: Sequence[ScoreDifference], tests: int
) -> Columns[ScoreDifference]:
    """The columns of a paired difference. Where all are on the same households, the notes say n."""
    uneven = any(each.households != comparison.households for each in found)
    whole = comparison.board_households
    return {
        "Difference": lambda each: cells.gain(each.difference),
        "95% interval": lambda each: cells.interval(each.interval, signed=True),
        "p": lambda each: cells.chance(each.p),
        "p (Holm)": lambda each: cells.chance(each.p_holm) if tests > 1 else None,
        "Households": lambda each: Cell(
            f"{each.households_better:,} up, {each.households_worse:,} down"
            + (f"; {each.households:,} of {whole:,}" if uneven else ""),
            {
                "better": each.households_better,
                "worse": each.households_worse,
                "tested": each.households,
                "on the board": whole,
            },
        ),
    }


def _method(about: str, found: Sequence[ScoreDifference], tests: int) -> list[str]:
    notes = [f"{about}, in points, paired by household."]
    if tests > 1:
        notes.append(f"Holm's p allows for the {tests:,} tests made.")
    disagreements = dict.fromkeys(each.disagreement for each in found if each.disagreement)
    return [*notes, *disagreements]


def _about_scores(comparison: Comparison) -> list[str]:
    """For a table of scores that has no column for their floor."""
    notes, floor = scoring_notes(comparison.scoring), comparison.zero_baseline
    if floor is None:
        return notes
    return [*notes, against_the_floor(comparison.entrants, floor)]


def costs(comparison: Comparison) -> Table | None:
    priced = [each for each in comparison.entrants if each.cost_per_household_usd is not None]
    if len(priced) < 2 or not comparison.frontier:
        return None
    notes = [
        f"{each.label} is the cheapest of those that rank first: "
        f"{points(each.score)} for {spend(each.cost_per_household_usd)} a household."
        for each in priced
        if each.label == comparison.cheapest_of_best
    ]
    notes.append("The frontier is the labels that no other beats in both score and cost.")
    if unpriced := [
        each.label for each in comparison.entrants if each.cost_per_household_usd is None
    ]:
        notes.append(f"Left out, since the cost is unknown: {listed(unpriced)}.")
    return Table.of(
        sorted(priced, key=lambda each: each.label not in comparison.frontier),
        {
            "Label": lambda each: each.label,
            "Score": lambda each: cells.points(each.score),
            "Cost a household": lambda each: cells.spend(each.cost_per_household_usd),
            "On the frontier": lambda each: each.label in comparison.frontier,
        },
        name="score-against-cost",
        title="Score against cost",
        notes=[*notes, *_about_scores(comparison)],
    )


def programs(comparison: Comparison) -> Table:
    """A few labels run across the page, and many run down it."""
    entrants = comparison.entrants
    found = sorted({program for each in entrants for program in each.program_rates})
    lines: list[list[CellLike]] = [
        [each.label, *(cells.points(each.program_rates.get(program)) for program in found)]
        for each in entrants
    ]
    columns = ["Label", *map(program_name, found)]
    if len(entrants) <= _MOST_LABELS_ACROSS:
        lines = [list(line) for line in zip(columns, *lines, strict=True)][1:]
        columns = ["Program", *(each.label for each in entrants)]
    return Table(columns=columns, rows=lines, **BY_PROGRAM)


def repeats(comparison: Comparison) -> list[Table]:
    repeated = (each for each in comparison.entrants if each.spread)
    return [_repeats(comparison, each, number) for number, each in enumerate(repeated, 1)]


def _repeats(comparison: Comparison, entrant: Entrant, number: int) -> Table:
    runs = len(entrant.runs)

    def row(miss: RecurringMiss) -> list[CellLike]:
        given = (miss.reference, *miss.answers)
        values = (cells.answer(value, miss.binary, comparison.currency) for value in given)
        return [miss.scenario_id, miss.variable, cells.part_of(miss.missed_in, runs), *values]

    numbered = (f"Run {each + 1}" for each in range(runs))
    return Table(
        columns=("Household", "Output", "Missed in", "Reference", *numbered),
        rows=map(row, entrant.recurring_misses),
        name=f"recurring-misses-{number}",
        title=f"{runs} repeats of {entrant.label}",
        forms=(".csv",),
        notes=[
            f"Their scores range from {interval(entrant.spread)}, with a standard deviation of "
            f"{points(entrant.standard_deviation)}. {plural(len(entrant.recurring_misses), 'miss')}"
            f" in more than one run, {entrant.single_misses:,} in one alone.",
            *scoring_notes(comparison.scoring),
        ],
    )


def runs(comparison: Comparison, names: Mapping[str, str], links: Mapping[str, str]) -> Table:
    found = [(each.label, run) for each in comparison.entrants for run in each.runs]
    return Table(
        columns=("Run", "Label", "Score", "Cost a household", "Statuses"),
        rows=[
            (
                cells.linked(names[run.directory], links.get(run.directory)),
                label,
                cells.points(run.score),
                cells.spend(run.cost_per_household_usd),
                counted(run.statuses),
            )
            for label, run in found
        ],
        name="runs",
        title="Each run",
        notes=["On the households that are compared.", *_about_scores(comparison)],
    )


def spending(comparison: Comparison) -> str:
    if comparison.spent_usd is None:
        return ""
    cost = "; ".join([spend(comparison.spent_usd), *held(comparison.held_usd)])
    return f"{'Simulated cost' if comparison.simulated else 'Cost'} of these runs: {cost}."
