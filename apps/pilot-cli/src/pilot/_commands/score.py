from pathlib import Path

import attrs

from pilot._errors import UsageError
from pilot._options import AsJson, BoardOption, Models, OutDir, Predictions
from pilot._results.opening import open_scored, results_folder, warn_of_records
from pilot._results.predictions import open_models, write_model_scores
from pilot._results.scoring import write_score
from pilot._run.directory import RunDirectory
from pilot._screens.score import show_model_scores, show_score
from pilot._screens.terminal import print_json, say


def score(
    out_dir: OutDir,
    *,
    board: BoardOption = None,
    baseline: Path | None = None,
    complete_only: bool = False,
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
    if many := open_models(out_dir, board, predictions, models, complete_only=complete_only):
        folder, scores = write_model_scores(out_dir, many)
        if as_json:
            print_json(attrs.asdict(scores))
        else:
            show_model_scores(scores)
            say(f"Wrote score.json and two tables in {folder}. Next: pilot compare {out_dir}")
        return warn_of_records([message for each in many for message in each.damaged], ())

    directory = RunDirectory(out_dir)
    run = open_scored(
        directory, directory.board(board), baseline=baseline, complete_only=complete_only
    )
    summary = write_score(run)
    if as_json:
        print_json(attrs.asdict(summary))
    else:
        show_score(summary)
        say(f"Wrote score.json and its tables in {results_folder(run)}")
    return warn_of_records(run.damaged, run.edited)
