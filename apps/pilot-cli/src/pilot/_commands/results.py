"""`pilot score`, `pilot compare` and `pilot power`. None of them loads the engine."""

from pathlib import Path

import attrs

from diagnose import ModelScores, estimate_power, write_model_scores, write_score
from diagnose.report import (
    comparison_screen,
    model_scores_screen,
    power_screen,
    score_screen,
    write_comparison,
)
from pilot._errors import UsageError
from pilot._options import AsJson, BoardOption, ImportFlags, OutDir, ScoringFlags, Without
from pilot._results.scoring import score_folder
from pilot._results.selection import select
from pilot._screens.results import warn_of_records
from pilot._screens.terminal import present, width


def score(
    out_dir: OutDir,
    *,
    board: BoardOption = None,
    baseline: Path | None = None,
    complete_only: bool = False,
    scoring: ScoringFlags = ScoringFlags(),
    imports: ImportFlags = ImportFlags(),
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
    flags = {"complete_only": complete_only, **attrs.asdict(scoring), **attrs.asdict(imports)}
    scored = score_folder(out_dir, board, baseline, to_diagnose=False, **flags)
    if isinstance(scored, ModelScores):
        folder = write_model_scores(out_dir, scored)
        wrote = f"Wrote score.json and two tables in {folder}. Next: pilot compare {out_dir}"
        present(as_json, scored.as_json(), [model_scores_screen(scored, width()), wrote])
        return warn_of_records([message for each in scored.runs for message in each.damaged])
    summary = write_score(scored)
    wrote = f"Wrote score.json and its tables in {scored.results_folder}"
    present(as_json, summary.as_json(), [score_screen(summary, width()), wrote])
    return warn_of_records(scored.damaged, scored.edited)


def compare(
    *directories: Path,
    board: BoardOption = None,
    control: str | None = None,
    without: Without = None,
    scoring: ScoringFlags = ScoringFlags(),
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
    comparison = chosen.compare(chosen.runs(), opened, control, **attrs.asdict(scoring))
    if control and control not in comparison.arms:
        arms = ", ".join(comparison.arms)
        raise UsageError(f"No run is of the control arm {control}. The arms are {arms}.")
    output = output or directories[0] / "comparison.html"
    write_comparison(output, comparison, opened)
    screen = [comparison_screen(comparison, width()), f"Wrote {output}"]
    present(as_json, comparison.as_json() | {"page": str(output)}, screen)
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
    screen = power_screen(estimate, width(), board_households=len(opened.households))
    present(as_json, attrs.asdict(estimate), [screen])
    return warn_of_records(
        [message for run in runs for message in run.damaged],
        [message for run in runs for message in run.edited],
    )
