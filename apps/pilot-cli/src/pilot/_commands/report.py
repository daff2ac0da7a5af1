from pathlib import Path
from typing import cast

from diagnose import last_baseline, write_model_scores
from engine_bridge import Board
from pilot._options import AsJson, BoardOption, NoCache, OutDir, ReformOption
from pilot._results.diagnosing import engine_diagnoser
from pilot._results.opening import open_models, open_scored, warn_of_records
from pilot._results.reporting import compare_reported, report_runs, write_findings
from pilot._run.directory import RunDirectory
from pilot._screens.comparison import show_findings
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
    if many := open_models(out_dir, board):
        opened, folder = cast(Board, many.runs[0].board), write_model_scores(out_dir, many)
        with engine_diagnoser(opened, reform=reform, no_cache=no_cache) as diagnoser:
            reported = report_runs(many.runs, diagnoser)
        comparison = compare_reported(reported, opened, "none")
        findings = write_findings(folder, out_dir.resolve().name, comparison, reported)
        print_json(findings.as_json()) if as_json else show_findings(findings)
        return findings.warn_of_gaps()

    directory = RunDirectory(out_dir)
    opened = directory.board(board)
    run = open_scored(directory, opened, baseline=baseline or last_baseline(directory.path, opened))
    with engine_diagnoser(opened, reform=reform, no_cache=no_cache) as diagnoser:
        (written,) = report_runs([run], diagnoser)
    if as_json:
        print_json(
            {
                "path": str(written.report),
                "label": run.label,
                "simulated": run.simulated,
                "households": run.summary.households,
                "misses": written.misses,
            }
        )
    else:
        mark = " (simulated)" * run.simulated + ", rescored" * run.rescored
        misses = plural(written.misses, "miss")
        say(f"Wrote {written.report}: {run.label}{mark}, {run.summary.coverage}, {misses}.")
    return warn_of_records(written.damaged, run.edited, written.undiagnosed)
