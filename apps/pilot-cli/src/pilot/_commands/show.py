"""`pilot show` and `pilot export`: a run's conversations and answers."""

from contextlib import suppress
from pathlib import Path

from diagnose import StoredBoard, caveats_of, run_on, write_predictions
from diagnose.report import conversation_json, conversation_screen
from diagnose.report.wording import listed, plural
from engine_bridge import BoardError
from pilot._errors import UsageError
from pilot._folders.directory import RunDirectory
from pilot._folders.folder import open_run
from pilot._options import AsJson, BoardOption, OutDir
from pilot._screens.results import warn_of_records
from pilot._screens.terminal import present, warn, width


def show(
    *names: str,
    out_dir: Path | None = None,
    scenario: str | None = None,
    board: BoardOption = None,
    as_json: AsJson = False,
) -> None:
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
    records = {record.scenario_id: record for record in run.records}
    if not (record := records.get(scenario)):
        lack = f"{run.path} has no record of {scenario}. It has {listed(list(records), 5)}."
        raise UsageError(" ".join([lack, *run.damaged[:3]]))
    warn_of_records((), run.edited)
    opened = _board_if_known(directory, board)
    if board and opened and record not in run_on(opened, run).records:
        raise UsageError(f"The board {board} does not ask the prompt of {scenario}, under that id.")
    screen = conversation_screen(record, opened, width(), simulated=run.simulated)
    present(as_json, conversation_json(record, opened, simulated=run.simulated), [screen])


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
    households, caveats = len(run.standing), caveats_of(run)
    content = {
        "path": str(output),
        "label": run.label,
        "simulated": run.simulated,
        "households": households,
        "rows": rows,
        "caveats": caveats,
    }
    what = f"{plural(rows, 'row')} of {run.label}, from {plural(households, 'household')}"
    present(as_json, content, [f"Wrote {what}, to {output}", *caveats])
    return warn_of_records(run.damaged, run.edited)


def _board_under_a_law(directory: RunDirectory) -> StoredBoard | None:
    """The run's board, if the rows must name a change of law that its prompts stated."""
    with suppress(UsageError, BoardError):
        board = directory.any_board()
        return board if getattr(board, "law", None) else None
    return None


def _board_if_known(directory: RunDirectory, given: str | None) -> StoredBoard | None:
    try:
        return directory.any_board(given)
    except UsageError as error:
        if given:
            raise
        warn(f"No references are shown. {error}")
        return None
