"""A run as rows of PolicyBench's predictions.csv."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from diagnose._files import require_outside_boards, write_csv
from diagnose._records.record import Record, RunError
from diagnose._runs.board import Board, law_of
from diagnose._runs.run import Run, run_on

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


def write_predictions(run: Run, path: str | os.PathLike[str], *, board: Board | None = None) -> int:
    """Write the run's answers under its label, and return how many rows they make.

    With the run's `board`, each household has a row for every output that the board asks of it,
    and the rows name any change of law that its prompts state.
    """
    require_outside_boards(Path(path))
    if not run.standing:
        raise RunError(f"Every household of {run.path} still waits for another start.")
    asked = {}
    if board:
        run = run_on(board, run)
        asked = {each.id: [output.key for output in each.outputs] for each in board.households}
    offered = bool(run.has_calculator or run.records[0].tools or run.conditions.get("web_search"))
    rows: list[tuple[object, ...]] = []
    for record in run.standing:
        keys = asked.get(record.scenario_id) or record.variables or tuple(record.predictions)
        own = _rows(record, [key for key in keys if key not in record.absent])
        rows += ((*row, offered) for row in own)
    columns = (*_ANSWER_COLUMNS, *_USAGE_COLUMNS, "used_tool")
    write_csv(Path(path), columns, rows, law=board and law_of(board), simulated=run.simulated)
    return len(rows)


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
            record.about(key).status if value is None else None,
            *(None if total is None else total / len(keys) for total in totals),
        )
