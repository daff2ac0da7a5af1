"""Arm 1: the same model without tools."""

from collections.abc import Mapping
from pathlib import Path

import attrs

from engine_bridge import Board
from pilot._errors import UsageError
from pilot._results.run_records import RunRecords, read_run
from pilot._run.directory import RunDirectory


@attrs.frozen
class Baseline:
    """`run` is None where the answers are the board's frozen ones."""

    answers: Mapping[str, Mapping[str, float | None]]
    run: RunRecords | None = None


def find_baseline(run: RunRecords, board: Board, given: Path | None) -> Baseline | None:
    """The given run of arm `none`, or else the model's frozen answers, if the board has any."""
    if given is None:
        frozen = board.predictions(run.model)
        return Baseline(frozen) if frozen else None

    if given.resolve() == run.directory.path.resolve():
        raise UsageError(f"{given} cannot be its own baseline.")
    other = read_run(RunDirectory(given), board)
    if (other.model, other.arm) != (run.model, "none"):
        raise UsageError(
            f"A baseline is a run of {run.model} with --arm none, and {given} holds {other.label}. "
            "To put other runs side by side, use `pilot compare`."
        )
    return Baseline({record.scenario_id: record.predictions for record in other.standing}, other)


def baseline_label(run: RunRecords) -> str:
    """The model's bare name, unless the run itself has no tools and so bears that name."""
    return f"{run.model} (baseline)" if run.arm == "none" else run.model
