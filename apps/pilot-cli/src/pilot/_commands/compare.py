from pathlib import Path

import attrs

from pilot._errors import FAULT_FOUND, FINE
from pilot._options import AsJson, BoardOption
from pilot._pages.rendering import write_page
from pilot._results.comparison import Comparison, Entrant, compare_runs
from pilot._screens.figures import answer, counted, gain, interval, plural, points, spend
from pilot._screens.terminal import print_json, say, table, warn

_MISSES_SHOWN = 15


def compare(
    *directories: Path,
    board: BoardOption = None,
    output: Path | None = None,
    as_json: AsJson = False,
) -> int:
    """Put runs side by side on the households that they share. Runs of one label are repeats.

    Parameters
    ----------
    directories
        Two or more runs on one board.
    output
        The page to write. By default, comparison.html in the first run's directory.
    """
    comparison = compare_runs(directories, board)
    output = output or directories[0] / "comparison.html"
    write_page(output, "comparison.html", comparison=comparison)
    for message in comparison.damaged_records:
        warn(f"skipped: {message}")
    if as_json:
        print_json({**attrs.asdict(comparison), "page": str(output)})
    else:
        _print_comparison(comparison)
        say(f"Wrote {output}")
    return FAULT_FOUND if comparison.damaged_records else FINE


def _print_comparison(comparison: Comparison) -> None:
    table(
        ("", "Runs", "Score", "95% interval", "Cost a household"),
        [
            (
                entrant.label,
                len(entrant.runs),
                points(entrant.weighted_exact),
                interval(entrant.interval),
                spend(entrant.cost_per_household_usd),
            )
            for entrant in comparison.entrants
        ],
        title=f"On the {comparison.coverage} that every run has",
    )
    if comparison.differences:
        say()
        table(
            ("", "Against", "Points", "95% interval", "Better", "Worse"),
            [
                (
                    pair.label,
                    pair.against,
                    gain(pair.difference),
                    interval(pair.interval, signed=True),
                    pair.households_better,
                    pair.households_worse,
                )
                for pair in comparison.differences
            ],
            title="Differences, paired by household",
        )
    say()
    table(
        ("Directory", "Score", "Statuses"),
        [
            (run.directory, points(run.weighted_exact), counted(run.statuses))
            for entrant in comparison.entrants
            for run in entrant.runs
        ],
    )
    for entrant in comparison.entrants:
        if entrant.spread:
            _print_repeats(entrant)
    say()
    for caveat in comparison.caveats:
        say(caveat)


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
                    answer(miss.reference, miss.variable),
                    "; ".join(answer(value, miss.variable) for value in miss.answers),
                )
                for miss in recurring[:_MISSES_SHOWN]
            ],
        )
    if len(recurring) > _MISSES_SHOWN:
        say(f"The page has the other {len(recurring) - _MISSES_SHOWN:,}.")
