"""`pilot show` and `pilot export`: a run's conversations and answers."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from diagnose import (
    Record,
    Run,
    caveats_of,
    require_outside_boards,
    score_answers,
    score_run,
    write_csv,
)
from diagnose.report import steps_of
from engine_bridge import Board
from pilot._errors import FINE, UsageError
from pilot._options import AsJson, BoardOption, OutDir
from pilot._results.opening import warn_of_records
from pilot._run.directory import RunDirectory
from pilot._run.opening import open_run
from pilot._screens.figures import answer, plural, spend
from pilot._screens.terminal import print_json, say, table, warn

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


@attrs.frozen
class _Answer:
    """`reference` and `hit` are None for an excluded output, and where there is no board.

    Only the board says which outputs are `binary`.
    """

    variable: str
    binary: bool | None
    answer: float | None
    reference: float | None
    hit: bool | None
    explanation: str | None


def show(
    out_dir: OutDir, scenario: str, *, board: BoardOption = None, as_json: AsJson = False
) -> int:
    """Print one household's conversation, then its answers beside the references.

    Parameters
    ----------
    scenario
        The household's id.
    """
    directory = RunDirectory(out_dir)
    run = open_run(directory)
    record, simulated = _find_record(run, scenario), run.simulated
    for message in run.edited:
        warn(f"warning: {message}")
    answers = _answers(record, _board_if_known(directory, board))
    steps = steps_of(record)
    if as_json:
        print_json(
            {
                "scenario_id": record.scenario_id,
                "label": record.label,
                "simulated": simulated,
                "status": record.status,
                "error": record.error,
                "totals": attrs.asdict(record.totals),
                "steps": [attrs.asdict(step) for step in steps],
                "answers": [attrs.asdict(row) for row in answers],
            }
        )
        return FINE

    heading = f"{record.scenario_id}, {record.label}{' (simulated)' if simulated else ''}"
    say(
        f"{heading}: {record.status}, {plural(record.totals.model_turns, 'turn')}, "
        f"{plural(len(record.calculations), 'calculation')}, cost {spend(record.totals.cost_usd)}"
    )
    if record.error:
        say(f"Error: {record.error}")
    for step in steps:
        say(f"\n[{step.speaker}] {step.title}")
        if step.text:
            # The bar keeps a model's text from passing for one of the headings.
            say(textwrap.indent(step.text, "  | ", lambda _: True))
    say()
    table(
        ("Output", "Answer", "Reference", "", "Explanation"),
        [
            (
                row.variable,
                row.answer if row.binary is None else answer(row.answer, row.binary),
                None if row.reference is None else answer(row.reference, bool(row.binary)),
                {True: "hit", False: "MISS", None: ""}[row.hit],
                row.explanation,
            )
            for row in answers
        ],
        title=f"Answers of {heading}",
    )
    return FINE


def _find_record(run: Run, scenario: str) -> Record:
    ids = [record.scenario_id for record in run.records]
    if scenario in ids:
        return run.records[ids.index(scenario)]
    listed = ", ".join(ids[:5]) + (f" and {len(ids) - 5:,} more" if len(ids) > 5 else "")
    raise UsageError(
        " ".join([f"{run.path} has no record of {scenario}. It has {listed}.", *run.damaged[:3]])
    )


def _board_if_known(directory: RunDirectory, given: str | None) -> Board | None:
    try:
        return directory.board(given)
    except UsageError as error:
        if given:
            raise
        warn(f"No references are shown. {error}")
        return None


def _answers(record: Record, board: Board | None) -> list[_Answer]:
    rows = {}
    outputs = board.household(record.scenario_id).outputs if board else ()
    binary = {output.key: output.binary for output in outputs}
    if board and record.stands:
        scored = score_answers({record.scenario_id: record.predictions}, board)
        rows = {row.variable: row for row in scored.rows if row.variable not in record.absent}
    return [
        _Answer(
            key,
            binary.get(key),
            record.predictions.get(key),
            rows[key].reference if key in rows else None,
            rows[key].credit == 1 if key in rows else None,
            record.explanations.get(key),
        )
        for key in dict.fromkeys([*record.variables, *record.predictions, *rows])
    ]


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
    write_csv(output, (*_ANSWER_COLUMNS, *_USAGE_COLUMNS), rows, simulated=run.simulated)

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
    priced = attrs.evolve(record.totals, cost_usd=record.price_usd)
    totals = [getattr(priced, name) for name in _USAGE_COLUMNS.values()]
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
