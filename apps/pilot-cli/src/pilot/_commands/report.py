from pathlib import Path

import attrs

from pilot._boards import open_calculator
from pilot._options import AsJson, BoardOption, NoCache, OutDir, ReformOption
from pilot._pages.report import write_report
from pilot._results.diagnosing import current_diagnoses, warn_of_gaps, write_diagnoses
from pilot._results.opening import open_scored
from pilot._results.scoring import last_baseline, write_score
from pilot._run.directory import RunDirectory
from pilot._screens.figures import plural
from pilot._screens.terminal import print_json, say


def report(
    out_dir: OutDir,
    *,
    board: BoardOption = None,
    baseline: Path | None = None,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Write report.html: one file that needs no server. Scores and diagnoses first if need be.

    Parameters
    ----------
    baseline
        A run of the same model with `--arm none`. By default, the one last given to `pilot score`,
        or else the model's rows in the board's predictions.csv.
    """
    directory = RunDirectory(out_dir)
    known_board = directory.board(board)
    baseline = baseline or last_baseline(directory)
    run = open_scored(directory, known_board, baseline=baseline)
    score = write_score(run)
    reform = directory.reform(reform)
    with open_calculator(known_board, reform=reform, no_cache=no_cache) as calculator:
        if no_cache:
            write_diagnoses([run], calculator)
        (diagnosis,) = current_diagnoses([run], calculator)
    path = write_report(run, score, attrs.asdict(diagnosis))

    misses = len(diagnosis.misses)
    if as_json:
        print_json(
            {
                "path": str(path),
                "label": run.label,
                "simulated": run.simulated,
                "households": score.households,
                "misses": misses,
            }
        )
    else:
        mark = " (simulated)" if run.simulated else ""
        say(f"Wrote {path}: {run.label}{mark}, {score.coverage}, {plural(misses, 'miss')}.")
    return warn_of_gaps(diagnosis, run.edited)
