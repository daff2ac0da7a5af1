from pathlib import Path

from pilot._boards import open_calculator
from pilot._errors import FAULT_FOUND, FINE
from pilot._options import AsJson, BoardOption, NoCache, OutDir, ReformOption
from pilot._results.diagnosing import diagnose_run
from pilot._results.scoring import last_baseline
from pilot._run.directory import RunDirectory
from pilot._screens.diagnosis import show_diagnosis
from pilot._screens.terminal import print_json, say, warn


def diagnose(
    out_dir: OutDir,
    *,
    board: BoardOption = None,
    baseline: Path | None = None,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Explain every miss of a run, and rank the causes by the score that they cost.

    Parameters
    ----------
    baseline
        A run of the same model with `--arm none`, for the arm1 columns. By default, the one that
        the run was last scored with, or else the board's predictions.csv.
    """
    directory = RunDirectory(out_dir)
    opened = directory.board(board)
    with open_calculator(opened, reform=directory.reform(reform), no_cache=no_cache) as calculator:
        diagnosis = diagnose_run(
            directory, opened, calculator, baseline=baseline or last_baseline(directory)
        )
    if as_json:
        print_json(diagnosis)
    else:
        show_diagnosis(diagnosis)
        say(
            "Wrote misses.csv, situation_fidelity.csv, witnesses.jsonl and diagnosis.json "
            f"in {out_dir}"
        )
    for message in diagnosis["damaged"]:
        warn(f"skipped: {message}")
    return FAULT_FOUND if diagnosis["damaged"] else FINE
