"""Answers that were given elsewhere, without their conversations, as runs."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import attrs

from diagnose._records.record import STANDING, Record, RunError, Totals
from diagnose._runs.arms import UNNAMED_TOOL
from diagnose._runs.blanks import status_of_blank
from diagnose._runs.board import Board, ScoredHousehold, law_of, prompt_digests
from diagnose._runs.run import Run
from diagnose._sources import inspect_logs
from diagnose._sources.board.folder import BoardOrPath, as_board
from diagnose._sources.rows import Model, Row, name_key, read_rows, without_duplicates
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
    path, board = Path(path), as_board(board)
    wanted = None if models is None else {name_key(name): name for name in models}
    if path.suffix.lower() in inspect_logs.SUFFIXES:
        runs = inspect_logs.read_log(path, board, read_answers)
        _require_known(path, {name_key(run.model): run.model for run in runs}, wanted)
    else:
        found = read_rows(path, board, wanted)
        _require_known(path, {key: model.name for key, model in found.items()}, wanted)
        chosen = sorted(found if wanted is None else wanted)
        runs = [run for key in chosen for run in _runs(path, found[key], board)]
    digests: Mapping[str, str] = {}
    # They are taken for answers to this board's prompts, which another board may ask too.
    with suppress(RunError):
        digests = prompt_digests(board, "tool")

    def stamped(record: Record) -> Record:
        digest = digests.get(record.scenario_id)
        return attrs.evolve(record, contract=digest and "tool", board_prompt_sha256=digest)

    return tuple(attrs.evolve(run, records=tuple(map(stamped, run.records))) for run in runs)


def _require_known(path: Path, names: Mapping[str, str], wanted: Mapping[str, str] | None) -> None:
    if not names:
        raise RunError(f"{path} has no rows under its header.")
    if unknown := [name for key, name in (wanted or {}).items() if key not in names]:
        known = listed(sorted(names.values()), 60)
        raise RunError(f"{path} has no rows of {listed(unknown)}. It has {known}.")


def _runs(path: Path, model: Model, board: Board) -> list[Run]:
    if not model.rows:
        raise RunError(
            f"{path}: the board asks for none of the rows of {model.name}, such as "
            f"{model.passed_over[0]}. Is the file of another board?"
        )
    law = law_of(board) or ""
    if others := {each for each in model.laws if name_key(each) != name_key(law)}:
        raise RunError(
            f"{path} does not show that {model.name} was told of the board's change of law. If it "
            f"was, say so with {law!r} in a column law."
            if law
            else f"{path} has answers under a change of law that the board lacks: {max(others)!r}."
        )
    runs = []
    # A model that is offered a tool need not use it in every repeat, so the arms are split first.
    arms = _split(model.rows, lambda row: "tool" if row.used_tool else "none", by_repeat=True)
    for rows in arms.values():
        used_tool = any(row.used_tool for row in rows)
        # An exported run's label, such as `gpt+pe-tool`, names its arm already.
        label = model.name if "+" in model.name and len(arms) == 1 else None
        heading = Record(
            scenario_id="",
            status="complete",
            model=model.name,
            arm="tool" if used_tool else "none",
            given_label=label,
            tools=(UNNAMED_TOOL,) if used_tool else (),
            simulated=model.simulated,
            prompt_source="imported",
        )
        for repeat, own in _split(rows, lambda row: row.repeat or "unnamed").items():
            by_household = without_duplicates(path, model.name, own)
            households = sorted(board.households, key=lambda household: household.id)
            runs.append(
                Run(
                    path=path,
                    records=tuple(
                        _record(heading, each, by_household[each.id])
                        for each in households
                        if each.id in by_household
                    ),
                    passed_over=tuple(model.passed_over),
                    simulated=model.simulated,
                    board_identity=board.identity,
                    repeat=repeat or None,
                    digest=f"{path.resolve()}",
                )
            )
    return runs


def _split(
    rows: Sequence[Row], part_of: Callable[[Row], str], *, by_repeat: bool = False
) -> dict[str, Sequence[Row]]:
    """The rows in named parts, if two parts were asked the same thing. Otherwise they are one."""
    parts: dict[str, list[Row]] = defaultdict(list)
    first: dict[tuple[str, ...], str] = {}
    overlap = False
    for row in rows:
        parts[part := part_of(row)].append(row)
        question = (row.scenario_id, row.key, row.repeat if by_repeat else "")
        overlap |= first.setdefault(question, part) != part
    return dict(sorted(parts.items())) if overlap else {"": rows}


def _record(heading: Record, household: ScoredHousehold, rows: Mapping[str, Row]) -> Record:
    keys = tuple(output.key for output in household.outputs)
    own = [rows[key] for key in keys if key in rows]
    blanks = {row.key: status_of_blank(row.error) for row in own if row.value is None}
    lost = [key for key, status in blanks.items() if status not in STANDING]
    asked = {row.key: row for row in own if row.key not in lost}
    statuses = [status for status in blanks.values() if status in STANDING] or ["complete"]
    costs = [row.cost_usd for row in own if row.cost_usd is not None]
    return attrs.evolve(
        heading,
        scenario_id=household.id,
        status=statuses[0] if asked else "provider_error",
        error=rows[lost[0]].error if lost else None,
        variables=keys,
        predictions={key: row.value for key, row in asked.items()},
        explanations={key: row.explanation for key, row in asked.items() if row.explanation},
        absent=tuple(key for key in keys if key not in asked),
        # PolicyBench splits a household's cost over its rows.
        totals=Totals(cost_usd=math.fsum(costs) if costs else None),
    )
