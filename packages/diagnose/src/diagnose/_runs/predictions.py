"""PolicyBench's predictions.csv: the answers of any number of models, without conversations."""

import math
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import attrs

from diagnose._records.record import STANDING, Record, RunError, Totals
from diagnose._runs.arms import UNNAMED_TOOL
from diagnose._runs.blanks import status_of_blank
from diagnose._runs.board import Board, ScoredHousehold
from diagnose._runs.numbers import read_numbers
from diagnose._runs.run import Run
from diagnose._runs.table import read_table
from diagnose._wording import listed

_NEEDED = ("model", "scenario_id", "variable", "prediction")
_OPTIONAL = ("explanation", "error", "used_tool", "total_cost_usd", "simulated")
# As pandas, R and spreadsheets write a missing value.
_BLANK = {"", "nan", "na", "n/a", "#n/a", "<na>", "none", "null", "inf", "-inf"}
_YES_OR_NO = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_FLAGS = {"1": True, "1.0": True, "0": False, "0.0": False}


class _Row(NamedTuple):
    number: int
    scenario_id: str
    key: str
    explanation: str
    error: str
    used_tool: bool


@attrs.define
class _Model:
    """One model's rows, and each way in which they spell its name."""

    spellings: set[str] = attrs.Factory(set)
    rows: list[_Row] = attrs.Factory(list)
    passed_over: list[str] = attrs.Factory(list)
    simulated: bool = False

    @property
    def name(self) -> str:
        return unicodedata.normalize("NFC", max(self.spellings))


@attrs.frozen
class _Numbers:
    """The file's columns of numbers, by row. A blank cell has no entry."""

    predictions: Mapping[int, float]
    costs: Mapping[int, float]


def name_key(name: str) -> str:
    """What two spellings of one name share, whatever their letter case and Unicode form."""
    return unicodedata.normalize("NFC", name.casefold())


def read_predictions(
    path: str | os.PathLike[str], board: Board, *, models: Iterable[str] | None = None
) -> tuple[Run, ...]:
    """A run for each model of a predictions.csv or .csv.gz, or for each of `models`.

    A household with no row gets no record, and a record's `absent` names its outputs that were not
    asked. Raises `RunError` with the row and the cause.
    """
    path = Path(path)
    wanted = None if models is None else {name_key(name): name for name in models}
    found, numbers = _read(path, board, wanted)
    return tuple(
        _run(path, model, rows, numbers, board)
        for model in _chosen(path, found, wanted)
        for rows in _arms(model.rows)
    )


def _read(
    path: Path, board: Board, wanted: Mapping[str, str] | None
) -> tuple[dict[str, _Model], _Numbers]:
    asked = {
        (household.id.casefold(), output.key.casefold()): (household.id, output)
        for household in board.households
        for output in household.outputs
    }
    models: dict[str, _Model] = defaultdict(_Model)
    predictions: dict[int, str] = {}
    costs: dict[int, str] = {}
    separator = ","
    for number, cells, separator in read_table(path, _NEEDED, _OPTIONAL):  # noqa: B007
        if empty := [column for column in _NEEDED[:3] if not cells[column]]:
            raise RunError(f"{path}, row {number}: {empty[0]} is empty.")
        name = name_key(cells["model"])
        model = models[name]
        model.spellings.add(cells["model"])
        if wanted is not None and name not in wanted:
            continue
        scenario_id, key = cells["scenario_id"].casefold(), cells["variable"].casefold()
        if (scenario_id, key) not in asked:
            model.passed_over.append(f"row {number} ({key[:60]} of {scenario_id[:60]})")
            continue
        scenario_id, output = asked[scenario_id, key]
        used_tool = _flag(cells, "used_tool", path, number)
        explanation, error = cells.get("explanation", ""), _filled(cells, "error")
        model.rows.append(_Row(number, scenario_id, output.key, explanation, error, used_tool))
        model.simulated |= _flag(cells, "simulated", path, number)
        if text := _filled(cells, "prediction"):
            predictions[number] = _YES_OR_NO.get(text.casefold(), text) if output.binary else text
        if cost := _filled(cells, "total_cost_usd"):
            costs[number] = cost
    return models, _Numbers(*(read_numbers(path, own, separator) for own in (predictions, costs)))


def _filled(cells: Mapping[str, str], column: str) -> str:
    text = cells.get(column, "")
    return "" if text.casefold() in _BLANK else text


def _flag(cells: Mapping[str, str], column: str, path: Path, number: int) -> bool:
    if column not in cells:
        return False
    text = _filled(cells, column).casefold() or "false"
    flag = _FLAGS.get(_YES_OR_NO.get(text, text))
    if flag is None:
        raise RunError(f"{path}, row {number}: {column} is {text[:60]!r}, not true or false.")
    return flag


def _chosen(
    path: Path, models: Mapping[str, _Model], wanted: Mapping[str, str] | None
) -> list[_Model]:
    if not models:
        raise RunError(f"{path} has no rows under its header.")
    if unknown := [name for key, name in (wanted or {}).items() if key not in models]:
        known = listed(sorted(model.name for model in models.values()), 60)
        raise RunError(f"{path} has no rows of {listed(unknown)}. It has {known}.")
    chosen = [models[key] for key in sorted(models if wanted is None else wanted)]
    for model in chosen:
        if not model.rows:
            raise RunError(
                f"{path}: the board asks for none of the rows of {model.name}, such as "
                f"{model.passed_over[0]}. Is the file of another board?"
            )
    return chosen


def _arms(rows: Sequence[_Row]) -> list[Sequence[_Row]]:
    """One model's rows, as two runs if it was asked the same things with a tool and without.

    Otherwise they are one run: a model that is offered a tool need not use it every time.
    """
    without, with_tool = ([row for row in rows if row.used_tool == used] for used in (False, True))
    asked_without = {(row.scenario_id, row.key) for row in without}
    if any((row.scenario_id, row.key) in asked_without for row in with_tool):
        return [without, with_tool]
    return [rows]


def _run(path: Path, model: _Model, rows: Sequence[_Row], numbers: _Numbers, board: Board) -> Run:
    by_household: dict[str, dict[str, _Row]] = defaultdict(dict)
    for row in rows:
        first = by_household[row.scenario_id].setdefault(row.key, row)
        if first is not row:
            raise RunError(
                f"{path}, row {row.number}: a duplicate answer of {model.name} for {row.key} of "
                f"{row.scenario_id}. The first is in row {first.number}."
            )
    used_tool = any(row.used_tool for row in rows)
    # An exported run's label, such as `gpt+pe-tool`, names its arm already.
    is_label = "+" in model.name and len(rows) == len(model.rows)
    heading = Record(
        scenario_id="",
        status="complete",
        model=model.name,
        arm="tool" if used_tool else "none",
        given_label=model.name if is_label else None,
        tools=(UNNAMED_TOOL,) if used_tool else (),
        simulated=model.simulated,
        prompt_source="imported",
    )
    return Run(
        path=path,
        records=tuple(
            _record(heading, household, by_household[household.id], numbers)
            for household in sorted(board.households, key=lambda household: household.id)
            if household.id in by_household
        ),
        passed_over=tuple(model.passed_over),
        simulated=model.simulated,
        board_identity=board.identity,
        digest=f"{path.resolve()}",
    )


def _record(
    heading: Record, household: ScoredHousehold, rows: Mapping[str, _Row], numbers: _Numbers
) -> Record:
    keys = tuple(output.key for output in household.outputs)
    own = [rows[key] for key in keys if key in rows]
    blanks = {
        row.key: status_of_blank(row.error) for row in own if row.number not in numbers.predictions
    }
    lost = [key for key, status in blanks.items() if status not in STANDING]
    asked = {row.key: row for row in own if row.key not in lost}
    statuses = [status for status in blanks.values() if status in STANDING] or ["complete"]
    costs = [numbers.costs[row.number] for row in own if row.number in numbers.costs]
    return attrs.evolve(
        heading,
        scenario_id=household.id,
        status=statuses[0] if asked else "provider_error",
        error=rows[lost[0]].error if lost else None,
        variables=keys,
        predictions={key: numbers.predictions.get(row.number) for key, row in asked.items()},
        explanations={key: row.explanation for key, row in asked.items() if row.explanation},
        absent=tuple(key for key in keys if key not in asked),
        # PolicyBench splits a household's cost over its rows.
        totals=Totals(cost_usd=math.fsum(costs) if costs else None),
    )
