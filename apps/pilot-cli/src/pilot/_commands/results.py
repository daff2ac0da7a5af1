"""`pilot score`, `pilot compare` and `pilot power`. None of them loads the engine."""

from pathlib import Path
from typing import Any

import attrs

from diagnose import Power, estimate_power, write_model_scores, write_score
from diagnose.report import comparison_screen, model_scores_screen, score_screen
from diagnose.report.wording import plural, points, spend
from pilot._errors import UsageError
from pilot._options import (
    AbsentAsMiss,
    AsJson,
    BoardOption,
    Metric,
    Models,
    OutDir,
    Predictions,
    Programs,
    Weights,
    Without,
)
from pilot._results.opening import open_models, open_scored
from pilot._results.reporting import write_comparison
from pilot._results.selection import select
from pilot._run.directory import RunDirectory
from pilot._screens.results import warn_of_records
from pilot._screens.terminal import print_json, say, table, width


def score(
    out_dir: OutDir,
    *,
    board: BoardOption = None,
    baseline: Path | None = None,
    complete_only: bool = False,
    absent_as_miss: AbsentAsMiss = False,
    metric: Metric = "exact",
    programs: Programs = None,
    weights: Weights = None,
    predictions: Predictions = None,
    models: Models = None,
    as_json: AsJson = False,
) -> int:
    """Score a run, or every model of a predictions file. Never loads the engine.

    Parameters
    ----------
    baseline
        A run of the same model with `--arm none`. By default, the model's rows in the board's
        predictions.csv, if there are any.
    complete_only
        Keep only households that the model finished. This selects on the outcome.
    """
    if baseline and predictions:
        raise UsageError("--baseline goes with a run. To set models side by side: `pilot compare`.")
    rules: dict[str, Any] = {"complete_only": complete_only, "absent_as_miss": absent_as_miss}
    rules |= {"metric": metric, "programs": programs, "weights": weights}
    if scores := open_models(out_dir, board, predictions, models, any_country=True, **rules):
        folder = write_model_scores(out_dir, scores)
        if as_json:
            print_json(scores.as_json())
        else:
            say(model_scores_screen(scores, width()))
            say(f"Wrote score.json and two tables in {folder}. Next: pilot compare {out_dir}")
        return warn_of_records([message for each in scores.runs for message in each.damaged], ())

    directory = RunDirectory(out_dir)
    run = open_scored(directory, directory.any_board(board), baseline=baseline, **rules)
    summary = write_score(run)
    if as_json:
        print_json(summary.as_json())
    else:
        say(score_screen(summary, width()))
        say(f"Wrote score.json and its tables in {run.results_folder}")
    return warn_of_records(run.damaged, run.edited)


def compare(
    *directories: Path,
    board: BoardOption = None,
    control: str | None = None,
    without: Without = None,
    absent_as_miss: AbsentAsMiss = False,
    metric: Metric = "exact",
    programs: Programs = None,
    weights: Weights = None,
    output: Path | None = None,
    as_json: AsJson = False,
) -> int:
    """Rank runs on the households that they share, and test the differences between them.

    Parameters
    ----------
    directories
        Two or more runs on one board. A study's folder, or that of a predictions file, stands for
        all the runs in it.
    control
        The arm that each model's other arms are tested against. By default `none`, or a study's.
    output
        The page to write. By default, comparison.html in the first directory.
    """
    chosen = select(directories, without or ()) if directories else None
    if chosen is None or len(chosen.cells) + len(chosen.omitted) < 2:
        raise UsageError("Give at least two runs' directories. For one, use `pilot score`.")
    opened = chosen.board(board)
    comparison = chosen.compare(
        chosen.runs(),
        opened,
        control,
        absent_as_miss=absent_as_miss,
        metric=metric,
        programs=programs,
        weights=weights,
    )
    if control and control not in comparison.arms:
        arms = ", ".join(comparison.arms)
        raise UsageError(f"No run is of the control arm {control}. The arms are {arms}.")
    output = output or directories[0] / "comparison.html"
    write_comparison(output, comparison, opened)
    if as_json:
        print_json({**comparison.as_json(), "page": str(output)})
    else:
        say(comparison_screen(comparison, width()))
        say(f"Wrote {output}")
    return warn_of_records(comparison.damaged_records, comparison.edited_records)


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
    chosen = select(directories)
    opened, runs = chosen.board(board), [run.without_conversations() for run in chosen.runs()]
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
        f"a difference has a standard deviation of {points(estimate.measured_spread)} points.\n"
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
