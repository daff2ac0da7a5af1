from pathlib import Path
from typing import cast

from diagnose import last_baseline, write_model_scores
from diagnose.report.wording import plural
from engine_bridge import Board
from pilot._options import AsJson, BoardOption, NoCache, OutDir, ReformOption
from pilot._results.diagnosing import engine_diagnoser
from pilot._results.opening import open_models, open_scored
from pilot._results.reporting import REPORT, Parent, compare_reported, report_runs, write_findings
from pilot._run.directory import RunDirectory, find_study
from pilot._screens.results import show_findings, warn_of_gaps, warn_of_records
from pilot._screens.terminal import print_json, say

_ALL_MODELS = "All models"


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
            reported = report_runs(many.runs, diagnoser, (_ALL_MODELS, out_dir))
        comparison = compare_reported(reported, opened, "none")
        findings = write_findings(folder, out_dir.resolve().name, comparison, reported)
        print_json(findings.as_json()) if as_json else show_findings(findings)
        return warn_of_gaps(findings)

    directory = RunDirectory(out_dir)
    opened = directory.board(board)
    run = open_scored(directory, opened, baseline=baseline or last_baseline(directory.path, opened))
    with engine_diagnoser(opened, reform=reform, no_cache=no_cache) as diagnoser:
        (written,) = report_runs([run], diagnoser, _page_above(out_dir))
    misses = len(written.diagnosis.misses)
    if as_json:
        print_json(
            {
                "path": str(written.report),
                "label": run.label,
                "simulated": run.simulated,
                "households": run.summary.households,
                "misses": misses,
            }
        )
    else:
        label = f"{run.label} (simulated)" if run.simulated else run.label
        label = f"{label}, rescored" if run.rescored else label
        say(f"Wrote {written.report}: {label}, {run.summary.coverage}, {plural(misses, 'miss')}.")
    return warn_of_records(written.damaged, run.edited, written.diagnosis.undiagnosed)


def _page_above(run: Path) -> Parent | None:
    """The study or the predictions file that a run is part of, if that has a page."""
    folders = run.resolve().parents
    for folder in folders[:4]:
        if (folder / REPORT).is_file():
            if folder / "cells" in folders and (study := find_study(folder)):
                return study.name, folder
            if folder / "models" == folders[0]:
                return _ALL_MODELS, folder
    return None
