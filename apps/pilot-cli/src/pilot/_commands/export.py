from collections.abc import Iterator, Sequence
from pathlib import Path

from diagnose import Record, caveats_of, score_run
from pilot._errors import UsageError
from pilot._options import AsJson, BoardOption, OutDir
from pilot._results.opening import open_run, warn_of_records
from pilot._results.scoring import require_outside_boards, write_table
from pilot._run.directory import RunDirectory
from pilot._screens.figures import plural
from pilot._screens.terminal import print_json, say

_ANSWER_COLUMNS = ("model", "scenario_id", "variable", "prediction", "explanation", "error")
# PolicyBench's column, and the household's total that it is made from.
_USAGE_COLUMNS = {
    "prompt_tokens": "prompt_tokens",
    "completion_tokens": "completion_tokens",
    "reasoning_tokens": "reasoning_tokens",
    "cached_prompt_tokens": "cached_prompt_tokens",
    "total_cost_usd": "cost_usd",
    "elapsed_seconds": "model_seconds",
}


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
    require_outside_boards(output)
    known_board = directory.board(board) if board else None
    run = open_run(directory)
    if not run.standing:
        raise UsageError(f"Every household of {out_dir} still waits for another start.")

    if known_board:
        # Scoring refuses a run that was not made on this board.
        score_run(run, known_board)

    rows: list[tuple[object, ...]] = []
    for record in run.standing:
        keys = record.variables or tuple(record.predictions)
        if known_board:
            keys = tuple(asked.key for asked in known_board.household(record.scenario_id).outputs)
        rows += _rows(record, [key for key in keys if key not in record.absent])
    write_table(output, (*_ANSWER_COLUMNS, *_USAGE_COLUMNS), rows, simulated=run.simulated)

    caveats = caveats_of(run)
    if as_json:
        print_json(
            {
                "path": str(output),
                "label": run.label,
                "simulated": run.simulated,
                "households": len(run.standing),
                "rows": len(rows),
                "caveats": caveats,
            }
        )
    else:
        say(
            f"Wrote {plural(len(rows), 'row')} of {run.label}, from "
            f"{plural(len(run.standing), 'household')}, to {output}"
        )
        for caveat in caveats:
            say(caveat)
    return warn_of_records(run.damaged, run.edited)


def _rows(record: Record, keys: Sequence[str]) -> Iterator[tuple[object, ...]]:
    # PolicyBench adds usage up over rows, so each row carries an equal part of its household's.
    totals = [getattr(record.totals, name) for name in _USAGE_COLUMNS.values()]
    for key in keys:
        value = record.predictions.get(key)
        yield (
            record.label,
            record.scenario_id,
            key,
            value,
            record.explanations.get(key),
            record.status if value is None else None,
            *(None if total is None else total / len(keys) for total in totals),
        )
