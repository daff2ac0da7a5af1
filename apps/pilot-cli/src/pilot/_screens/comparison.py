"""A comparison in the terminal: the conclusion, the ranking, and the effect of each arm."""

from collections.abc import Sequence

from diagnose import Comparison, Entrant, ScoreDifference
from pilot._results.findings import Findings
from pilot._screens.figures import answer, chance, cost, gain, interval, plural, points, spend
from pilot._screens.terminal import say, table

# With more labels than this, the pairs and the repeats would bury the ranking. The page has them.
_FEW = 4
_MISSES_SHOWN = 10
_CAVEATS_SHOWN = 15


def show_comparison(comparison: Comparison) -> None:
    _print_ranking(comparison)
    if len(comparison.entrants) <= _FEW:
        for entrant in comparison.entrants:
            if entrant.spread:
                _print_repeats(entrant)
    show_caveats(comparison.caveats)


def show_findings(findings: Findings) -> None:
    comparison = findings.comparison
    _print_ranking(comparison)
    entrants = {entrant.label: entrant for entrant in comparison.entrants}
    if comparison.frontier:
        say()
        table(
            ("", "Score", "Cost a household"),
            [
                (each.label, points(each.weighted_exact), spend(each.cost_per_household_usd))
                for each in map(entrants.__getitem__, comparison.frontier)
            ],
            title="Score against cost: nothing cheaper scores as high as these",
        )
    if findings.causes:
        say()
        table(
            ("Points lost", "Arm", "Cause", "Models", "Misses"),
            [
                (cost(cause.score_cost), cause.arm, cause.label, cause.models, cause.misses)
                for cause in findings.causes[:_MISSES_SHOWN]
            ],
            title="The dearest causes across models, in points lost by a run of the arm",
        )
    if findings.suspects:
        say(f"\n{plural(len(findings.suspects), 'reference')} may be at fault: see the reports.")
    show_caveats(comparison.caveats)
    if comparison.spent_usd is not None:
        say(f"Spent{' (simulated)' * comparison.simulated}: {spend(comparison.spent_usd)}.")
    say(f"Wrote {findings.path}, which links to {plural(len(findings.runs), 'report')}.")


def _print_ranking(comparison: Comparison) -> None:
    say(comparison.conclusion)
    say()
    table(
        ("Rank", "", "Score", "95% interval", "Cost a household", "Runs"),
        [
            (
                entrant.rank,
                entrant.label,
                points(entrant.weighted_exact),
                interval(entrant.interval),
                spend(entrant.cost_per_household_usd),
                len(entrant.runs),
            )
            for entrant in comparison.entrants
        ],
        title=f"Ranking on {comparison.coverage}. Those that cannot be told apart share a rank",
    )
    if comparison.comparisons:
        _print_differences("Each arm against the control", comparison.comparisons)
    if len(comparison.entrants) <= _FEW and len(comparison.differences) > len(
        comparison.comparisons
    ):
        _print_differences("Each pair, the higher against the lower", comparison.differences)


def show_caveats(caveats: Sequence[str]) -> None:
    say()
    # The last few hold for every run, and are never the ones to drop.
    hidden = len(caveats) - _CAVEATS_SHOWN
    shown = caveats if hidden < 2 else [*caveats[: _CAVEATS_SHOWN - 4], *caveats[-4:]]
    for caveat in shown:
        say(caveat)
    if hidden >= 2:
        say(f"{hidden:,} more notes on single runs are in the page and in --json.")


def _print_differences(title: str, differences: Sequence[ScoreDifference]) -> None:
    say()
    table(
        ("", "Against", "Points", "95% interval", "p", "p (Holm)", "Better", "Worse"),
        [
            (
                pair.label,
                pair.against,
                gain(pair.difference),
                interval(pair.interval, signed=True),
                chance(pair.p),
                chance(pair.p_holm),
                pair.households_better,
                pair.households_worse,
            )
            for pair in differences
        ],
        title=f"{title}, paired by household",
    )


def _print_repeats(entrant: Entrant) -> None:
    recurring = entrant.recurring_misses
    say(
        f"\n{entrant.label}, {len(entrant.runs)} repeats: spread {interval(entrant.spread)}, "
        f"standard deviation {points(entrant.standard_deviation)}. "
        f"{plural(len(recurring), 'miss')} in more than one run, "
        f"{entrant.single_misses:,} in one alone."
    )
    if recurring:
        table(
            ("Household", "Output", "Missed in", "Reference", "Answers"),
            [
                (
                    miss.scenario_id,
                    miss.variable,
                    f"{miss.missed_in} of {len(entrant.runs)}",
                    answer(miss.reference, miss.binary),
                    "; ".join(answer(value, miss.binary) for value in miss.answers),
                )
                for miss in recurring[:_MISSES_SHOWN]
            ],
        )
    if len(recurring) > _MISSES_SHOWN:
        say(f"The page has the other {len(recurring) - _MISSES_SHOWN:,}.")
