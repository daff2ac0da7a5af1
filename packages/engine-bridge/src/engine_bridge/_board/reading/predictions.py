"""The frozen answers that models gave without tools."""

import gzip
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import attrs

from engine_bridge._board.households import Household
from engine_bridge._board.storage.files import quote
from engine_bridge._board.storage.numbers import read_numbers
from engine_bridge._board.storage.tables import Row, csv_bytes, distinct, read_rows
from engine_bridge._errors import BoardError

_COLUMNS = ("model", "scenario_id", "variable", "prediction")
_OPTIONAL = ("explanation", "error")
_NO_ANSWER = {"", "nan", "na", "n/a", "#n/a", "<na>", "none", "null", "inf", "-inf"}


@attrs.define
class Prediction:
    """One frozen answer. Only a blank one keeps its `error`, which says whose doing that was."""

    prediction: float | None
    explanation: str
    error: str


#: One model's, by scenario id and output.
Answers = dict[str, dict[str, Prediction]]
Predictions = dict[str, Answers]


def predictions_bytes(predictions: Predictions, without: Collection[str] = ()) -> bytes:
    """The packed file, less the outputs whose keys are in `without`."""
    rows = [
        {
            "model": model,
            "scenario_id": scenario_id,
            "variable": key,
            **attrs.asdict(each, recurse=False),
        }
        for model, households in sorted(predictions.items())
        for scenario_id, answers in sorted(households.items())
        for key, each in sorted(answers.items())
        if key not in without
    ]
    columns = [*_COLUMNS, *_OPTIONAL]
    while columns[-1] in _OPTIONAL and not any(row[columns[-1]] for row in rows):
        columns.pop()
    return gzip.compress(csv_bytes(columns, rows), mtime=0)


def read_predictions(path: Path, households: Sequence[Household]) -> Predictions:
    """The answers in a file, with each model named as it is first spelt there."""
    asked = {
        (household.id.casefold(), output.key.casefold()): (household.id, output)
        for household in households
        for output in household.outputs
    }
    models: dict[str, str] = {}
    answers: Predictions = {}
    strays: dict[str, list[Row]] = defaultdict(list)
    filled = []
    rows = read_rows(path, _COLUMNS, others=_OPTIONAL.__contains__)
    for (name, *reference), row in distinct(rows, _COLUMNS[:3], "prediction for"):
        model = models.setdefault(name, row.cells[0])
        if (match := asked.get((reference[0], reference[1]))) is None:
            strays[model].append(row)
            continue
        scenario_id, output = match
        answer = Prediction(None, row.others.get("explanation", ""), "")
        answers.setdefault(model, {}).setdefault(scenario_id, {})[output.key] = answer
        if row.cells[-1].casefold() not in _NO_ANSWER:
            filled.append((row, output.binary, answer))
        elif (error := row.others.get("error", "")).casefold() not in _NO_ANSWER:
            answer.error = error
    numbers = read_numbers([row for row, _, _ in filled], [binary for _, binary, _ in filled])
    for (_, _, answer), number in zip(filled, numbers, strict=True):
        answer.prediction = number
    for model, own in strays.items():
        _check_strays(own, answers.get(model, {}), households)
    return answers


def _check_strays(rows: Sequence[Row], answers: Answers, households: Sequence[Household]) -> None:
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
