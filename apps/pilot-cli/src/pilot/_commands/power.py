from pathlib import Path

import attrs

from diagnose import Power, estimate_power
from pilot._errors import UsageError
from pilot._options import AsJson, BoardOption
from pilot._results.opening import (
    common_board,
    directories_of,
    find_folders,
    runs_of,
    warn_of_records,
)
from pilot._screens.figures import plural, points, spend
from pilot._screens.terminal import print_json, say, table


def power(
    *directories: Path,
    difference: float = 2.0,
    comparisons: int = 1,
    board: BoardOption = None,
    as_json: AsJson = False,
) -> int:
    """Say how many households and repeats it takes to detect a difference, and what they cost.

    Parameters
    ----------
    directories
        Runs of one label or two, whose spread the estimate rests on.
    difference
        The difference to detect, in points out of 100.
    comparisons
        How many comparisons the study will make. Each then has a stricter test to pass.
    """
    if not directories:
        raise UsageError("Give a run's directory, or two.")
    if not 0.001 <= difference <= 100:
        raise UsageError("--difference is in points, from 0.001 to 100.")
    if not 1 <= comparisons <= 1_000_000:
        raise UsageError("--comparisons is a count, from 1 to 1,000,000.")
    found = find_folders(directories)
    opened, runs = common_board(directories_of(found), board), list(runs_of(found))
    estimate = estimate_power(runs, opened, difference=difference / 100, comparisons=comparisons)
    if as_json:
        print_json(attrs.asdict(estimate))
    else:
        _show(estimate, len(opened.households))
    return warn_of_records(
        [message for run in runs for message in run.damaged],
        [message for run in runs for message in run.edited],
    )


def _show(estimate: Power, on_the_board: int) -> None:
    once = estimate.sizes[0].households
    say(
        f"To detect a difference of {100 * estimate.difference:g} points four times in five, "
        f"in a study of {plural(estimate.comparisons, 'comparison')}, ask each arm about "
        f"{plural(once, 'household')} once."
    )
    say(
        f"This rests on {' and '.join(estimate.labels)}: over {estimate.households:,} households, "
        f"a difference has a standard deviation of {points(estimate.spread)} points.\n"
    )
    table(
        ("Repeats", "Households", "Cost of both arms"),
        [
            (
                size.repeats,
                " to ".join(f"{n:,}" for n in sorted({size.households_at_best, size.households})),
                spend(size.cost_usd),
            )
            for size in estimate.sizes
        ],
    )
    say()
    if once > on_the_board:
        say(f"The board has {on_the_board:,} households. `pilot board new` makes a larger one.")
    for caveat in estimate.caveats:
        say(caveat)
