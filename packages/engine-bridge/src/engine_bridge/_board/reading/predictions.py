"""The frozen answers that models gave without tools."""

import gzip
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import attrs

from engine_bridge._board.households import Household
from engine_bridge._board.storage import files
from engine_bridge._board.storage.files import quote
from engine_bridge._board.storage.numbers import read_numbers
from engine_bridge._board.storage.tables import Row, csv_bytes, read_rows
from engine_bridge._errors import BoardError

_COLUMNS = ("model", "scenario_id", "variable", "prediction")
_OPTIONAL = ("explanation", "error")
_NO_ANSWER = {"", "nan", "na", "n/a", "#n/a", "<na>", "none", "null", "inf", "-inf"}


@attrs.frozen
class Prediction:
    """One frozen answer. Only a blank one keeps its `error`, which says whose doing that was."""

    value: float | None
    explanation: str
    error: str = ""


#: `{model: {scenario id: {output: prediction}}}`.
Predictions = dict[str, dict[str, dict[str, Prediction]]]


def read_predictions(folder: Path, households: Sequence[Household]) -> Predictions:
    paths = files.plain_and_packed(folder, files.PREDICTIONS)
    found = [read_predictions_file(path, households) for path in paths]
    if len(found) > 1 and found[0] != found[1]:
        raise BoardError(f"{paths[0]} and {paths[1].name} hold different answers: remove one")
    return found[0] if found else {}


def predictions_bytes(predictions: Predictions, without: Collection[str] = ()) -> bytes:
    """The packed file, less the outputs whose keys are in `without`."""
    rows = [
        (model, scenario_id, key, each.value, each.explanation, each.error)
        for model, households in sorted(predictions.items())
        for scenario_id, answers in sorted(households.items())
        for key, each in sorted(answers.items())
        if key not in without
    ]
    columns = [*_COLUMNS, *_OPTIONAL]
    while columns[-1] in _OPTIONAL and not any(row[len(columns) - 1] for row in rows):
        columns.pop()
    return gzip.compress(csv_bytes(columns, (row[: len(columns)] for row in rows)), mtime=0)


def read_predictions_file(path: Path, households: Sequence[Household]) -> Predictions:
    asked = {
        (household.id.casefold(), output.key.casefold()): (household.id, output)
        for household in households
        for output in household.outputs
    }
    answers: Predictions = {}
    strays: dict[str, list[Row]] = defaultdict(list)
    filled = []
    for model, row in _distinct_rows(path):
        match = asked.get((row.cells[1].casefold(), row.cells[2].casefold()))
        if match is None:
            strays[model].append(row)
            continue
        scenario_id, output = match
        values = answers.setdefault(model, {}).setdefault(scenario_id, {})
        explanation, error = (row.others.get(column, "") for column in _OPTIONAL)
        error = "" if error.casefold() in _NO_ANSWER else error
        values[output.key] = Prediction(None, explanation, error)
        if row.cells[-1].casefold() not in _NO_ANSWER:
            filled.append((row, output, values))
    numbers = read_numbers([row for row, _, _ in filled], [each.binary for _, each, _ in filled])
    for (_, output, values), number in zip(filled, numbers, strict=True):
        values[output.key] = Prediction(number, values[output.key].explanation)
    for model, rows in strays.items():
        _check_strays(rows, answers.get(model, {}), households)
    return answers


def _distinct_rows(path: Path) -> list[tuple[str, Row]]:
    """Each row with its model's name as first spelt."""
    models: dict[str, str] = {}
    seen: dict[tuple[str, ...], Row] = {}
    for row in read_rows(path, _COLUMNS, others=_OPTIONAL.__contains__):
        for column, cell in zip(_COLUMNS[:3], row.cells, strict=False):
            if not cell:
                raise BoardError(f"{row.where}: {column} is empty")
        first = seen.setdefault(tuple(cell.casefold() for cell in row.cells[:3]), row)
        if first is not row:
            raise BoardError(
                f"{row.where}: duplicate prediction for {', '.join(map(quote, row.cells[:3]))} "
                f"(also in row {first.number})"
            )
    return [(models.setdefault(key[0], row.cells[0]), row) for key, row in seen.items()]


def _check_strays(
    rows: Sequence[Row], answers: Mapping[str, Collection[str]], households: Sequence[Household]
) -> None:
    """Rows that the board does not ask for pass, as when it was cut down from a larger one.

    But where the model lacks an answer that such a row could be a misspelling of, the answer would
    be lost, so the row is refused.
    """
    gaps = [
        (household.id, output.key)
        for household in households
        for output in household.outputs
        if output.key not in answers.get(household.id, {})
    ]
    by_household = {scenario_id.casefold(): (scenario_id, key) for scenario_id, key in gaps}
    by_output = {key.casefold(): (scenario_id, key) for scenario_id, key in gaps}
    for row in rows:
        model, scenario_id, key, _ = row.cells
        if gap := by_household.get(scenario_id.casefold()) or by_output.get(key.casefold()):
            raise BoardError(
                f"{row.where}: the board does not ask {quote(key)} of {quote(scenario_id)}, "
                f"and {quote(model)} has no row for {gap[1]} of {gap[0]}; correct or remove the row"
            )
