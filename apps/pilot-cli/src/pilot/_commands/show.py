"""`pilot show` and `pilot export`: a run's conversations and answers."""

from contextlib import suppress
from pathlib import Path

from diagnose import Record, Run, StoredBoard, caveats_of, run_on, write_predictions
from diagnose.report.wording import plural
from engine_bridge import BoardError
from pilot._errors import FINE, UsageError
from pilot._options import AsJson, BoardOption, OutDir
from pilot._run.directory import RunDirectory
from pilot._run.opening import open_run
from pilot._screens.conversation import conversation_json, show_conversation
from pilot._screens.results import warn_of_records
from pilot._screens.terminal import print_json, say, warn


def show(
    *names: str,
    out_dir: Path | None = None,
    scenario: str | None = None,
    board: BoardOption = None,
    as_json: AsJson = False,
) -> int:
    """Print one household's conversation, then its answers beside the references.

    Parameters
    ----------
    names
        The run's directory and then the household's id, less any that a flag gives.
    out_dir
        The run's directory.
    scenario
        The household's id.
    """
    given = [each for each in (out_dir, *names, scenario) if each is not None]
    if len(given) != 2:
        raise UsageError("Give a run's directory and one household's id.")
    directory, scenario = RunDirectory(Path(given[0])), str(given[1])
    run = open_run(directory)
    record = _find_record(run, scenario)
    for message in run.edited:
        warn(f"warning: {message}")
    opened = _board_if_known(directory, board)
    if board and opened and record not in run_on(opened, run).records:
        raise UsageError(f"The board {board} does not ask the prompt of {scenario}, under that id.")
    if as_json:
        print_json(conversation_json(record, opened, simulated=run.simulated))
    else:
        show_conversation(record, opened, simulated=run.simulated)
    return FINE


def export(
    out_dir: OutDir,
    *,
    output: Path | None = None,
    board: BoardOption = None,
    as_json: AsJson = False,
) -> int:
    """Write a run as rows of PolicyBench's predictions.csv, under the run's label.

    Parameters
    ----------
    output
        The file to write. By default, predictions.csv in the run's directory.
    """
    directory = RunDirectory(out_dir)
    output = output or out_dir / "predictions.csv"
    run = open_run(directory)
    opened = directory.any_board(board) if board else _board_under_a_law(directory)
    run = run_on(opened, run) if opened else run
    rows = write_predictions(run, output, board=opened)
    caveats = caveats_of(run)
    if as_json:
        print_json(
            {
                "path": str(output),
                "label": run.label,
                "simulated": run.simulated,
                "households": len(run.standing),
                "rows": rows,
                "caveats": caveats,
            }
        )
    else:
        say(
            f"Wrote {plural(rows, 'row')} of {run.label}, from "
            f"{plural(len(run.standing), 'household')}, to {output}"
        )
        for caveat in caveats:
            say(caveat)
    return warn_of_records(run.damaged, run.edited)


def _board_under_a_law(directory: RunDirectory) -> StoredBoard | None:
    """The run's board, if the rows must name a change of law that its prompts stated."""
    with suppress(UsageError, BoardError):
        board = directory.any_board()
        return board if getattr(board, "law", None) else None
    return None


def _find_record(run: Run, scenario: str) -> Record:
    ids = [record.scenario_id for record in run.records]
    if scenario in ids:
        return run.records[ids.index(scenario)]
    listed = ", ".join(ids[:5]) + (f" and {len(ids) - 5:,} more" if len(ids) > 5 else "")
    raise UsageError(
        " ".join([f"{run.path} has no record of {scenario}. It has {listed}.", *run.damaged[:3]])
    )


def _board_if_known(directory: RunDirectory, given: str | None) -> StoredBoard | None:
    try:
        return directory.any_board(given)
    except UsageError as error:
        if given:
            raise
        warn(f"No references are shown. {error}")
        return None
