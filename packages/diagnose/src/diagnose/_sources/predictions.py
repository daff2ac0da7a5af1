"""Answers that were given elsewhere, without their conversations, as runs."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from diagnose._records.record import STANDING, RunError, Totals
from diagnose._runs.blanks import status_of_blank
from diagnose._runs.board import ScoredHousehold, law_of
from diagnose._runs.run import Run
from diagnose._sources import inspect_logs
from diagnose._sources.board.folder import BoardOrPath, as_board
from diagnose._sources.origin import Origin
from diagnose._sources.rows import Model, Rows, name_key, read_rows
from diagnose._wording import listed


def read_predictions(
    path: str | os.PathLike[str],
    board: BoardOrPath,
    *,
    models: Iterable[str] | None = None,
    read_answers: inspect_logs.AnswerReader | None = None,
) -> tuple[Run, ...]:
    """A run for each model and repeat of a table or of Inspect's log, or for each of `models`.

    A household with no row gets no record, and a record's `absent` names its outputs that were not
    asked. A log needs `read_answers=contracts.read_answers`. Raises `RunError` with the cause.
    """
    origin = Origin(Path(path), as_board(board))
    wanted = None if models is None else {name_key(name): name for name in models}
    if origin.path.suffix.lower() in inspect_logs.SUFFIXES:
        runs = inspect_logs.read_log(origin, read_answers)
        _require_known(origin.path, {name_key(run.model): run.model for run in runs}, wanted)
        return tuple(runs)
    rows = read_rows(origin.path, origin.board, wanted)
    _require_known(origin.path, {key: model.name for key, model in rows.models.items()}, wanted)
    chosen = sorted(rows.models if wanted is None else wanted)
    return tuple(run for key in chosen for run in _runs(origin, rows, rows.models[key]))


def _require_known(path: Path, names: Mapping[str, str], wanted: Mapping[str, str] | None) -> None:
    if not names:
        raise RunError(f"{path} has no rows under its header.")
    if unknown := [name for key, name in (wanted or {}).items() if key not in names]:
        known = listed(sorted(names.values()), 60)
        raise RunError(f"{path} has no rows of {listed(unknown)}. It has {known}.")


def _runs(origin: Origin, rows: Rows, model: Model) -> Iterator[Run]:
    path, board = origin.path, origin.board
    if not model.rows:
        raise RunError(
            f"{path}: the board asks for none of the rows of {model.name}, such as "
            f"{model.passed_over[0]}. Is the file of another board?"
        )
    law = law_of(board) or ""
    if others := {
        each for each in {rows.laws[row] for row in model.rows} if name_key(each) != name_key(law)
    }:
        raise RunError(
            f"{path} does not show that {model.name} was told of the board's change of law. If it "
            f"was, say so with {law!r} in a column law."
            if law
            else f"{path} has answers under a change of law that the board lacks: {max(others)!r}."
        )
    # A model that is offered a tool need not use it in every repeat, so the arms are split first.
    arms = _split(model.rows, rows.used_tool, rows.ids, rows.keys, rows.repeats)
    whose = {
        "model": model.name,
        # An exported run's label, such as `gpt+pe-tool`, names its arm already.
        "given_label": model.name if "+" in model.name and len(arms) == 1 else None,
        "simulated": any(rows.simulated[row] for row in model.rows),
    }
    for arm in arms:
        used_tool = any(rows.used_tool[row] for row in arm)
        for own in (repeats := _split(arm, rows.repeats, rows.ids, rows.keys)):
            given = rows.by_household(model.name, own)
            records = (
                origin.record(h, used_tool=used_tool, **whose, **_outcome(h, rows, given[h.id]))
                for h in board.households
                if h.id in given
            )
            yield origin.run(
                records, model.passed_over, rows.repeats[own[0]] if len(repeats) > 1 else None
            )


def _split(rows: list[int], by: Sequence[Any], *question: Sequence[str]) -> list[list[int]]:
    """The rows in parts `by` a column, if two parts were asked the same `question`. Else as one."""
    parts = defaultdict(list)
    for row in rows:
        parts[by[row]].append(row)
    if len(parts) > 1:
        asked = [
            {tuple(column[row] for column in question) for row in own} for own in parts.values()
        ]
        if len(set().union(*asked)) < sum(map(len, asked)):
            return [parts[name] for name in sorted(parts)]
    return [rows]


def _outcome(household: ScoredHousehold, rows: Rows, given: Mapping[str, int]) -> dict[str, Any]:
    """The fields of a household's record that its rows give."""
    keys = tuple(output.key for output in household.outputs)
    own = {key: given[key] for key in keys if key in given}
    errors = {key: rows.errors[row] for key, row in own.items() if rows.values[row] is None}
    blanks = {key: status_of_blank(error) for key, error in errors.items()}
    lost = [key for key, status in blanks.items() if status not in STANDING]
    asked = {key: row for key, row in own.items() if key not in lost}
    statuses = [status for status in blanks.values() if status in STANDING] or ["complete"]
    costs = [cost for row in own.values() if (cost := rows.costs_usd[row]) is not None]
    return {
        "status": statuses[0] if asked else "provider_error",
        "error": errors[lost[0]] if lost else None,
        "variables": keys,
        "predictions": {key: rows.values[row] for key, row in asked.items()},
        "explanations": {k: text for k, row in asked.items() if (text := rows.explanations[row])},
        "absent": tuple(key for key in keys if key not in asked),
        # PolicyBench splits a household's cost over its rows.
        "totals": Totals(cost_usd=math.fsum(costs) if costs else None),
    }
