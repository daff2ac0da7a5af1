"""The frozen answers that models gave without tools."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from engine_bridge._board import files
from engine_bridge._board.files import quote
from engine_bridge._board.households import Household
from engine_bridge._board.numbers import read_numbers
from engine_bridge._board.tables import Row, read_rows
from engine_bridge._errors import BoardError

COLUMNS = ("model", "scenario_id", "variable", "prediction")

Answers = dict[str, dict[str, float | None]]

_NO_ANSWER = {"", "nan", "na", "n/a", "#n/a", "<na>", "none", "null", "inf", "-inf"}


def read_predictions(folder: Path, households: Sequence[Household]) -> dict[str, Answers]:
    """`{model: {scenario id: {output: value or None}}}`."""
    paths = files.plain_and_packed(folder, files.PREDICTIONS)
    found = [_read(path, households) for path in paths]
    if len(found) > 1 and found[0] != found[1]:
        raise BoardError(f"{paths[0]} and {paths[1].name} hold different answers: remove one")
    return found[0] if found else {}


def _read(path: Path, households: Sequence[Household]) -> dict[str, Answers]:
    asked = {
        (household.id.casefold(), output.key.casefold()): (household.id, output)
        for household in households
        for output in household.outputs
    }
    answers: dict[str, Answers] = {}
    strays: dict[str, list[Row]] = defaultdict(list)
    filled = []
    for model, row in _distinct_rows(path):
        match = asked.get((row.cells[1].casefold(), row.cells[2].casefold()))
        if match is None:
            strays[model].append(row)
            continue
        scenario_id, output = match
        values = answers.setdefault(model, {}).setdefault(scenario_id, {})
        values[output.key] = None
        if row.cells[-1].casefold() not in _NO_ANSWER:
            filled.append((row, output, values))
    numbers = read_numbers([row for row, _, _ in filled], [each.binary for _, each, _ in filled])
    for (_, output, values), number in zip(filled, numbers, strict=True):
        values[output.key] = number
    for model, rows in strays.items():
        _check_strays(rows, answers.get(model, {}), households)
    return answers


def _distinct_rows(path: Path) -> list[tuple[str, Row]]:
    """Each row with its model's name as first spelt."""
    models: dict[str, str] = {}
    seen: dict[tuple[str, ...], Row] = {}
    for row in read_rows(path, COLUMNS):
        for column, cell in zip(COLUMNS[:3], row.cells, strict=False):
            if not cell:
                raise BoardError(f"{row.where}: {column} is empty")
        first = seen.setdefault(tuple(cell.casefold() for cell in row.cells[:3]), row)
        if first is not row:
            raise BoardError(
                f"{row.where}: duplicate prediction for {', '.join(map(quote, row.cells[:3]))} "
                f"(also in row {first.number})"
            )
    return [(models.setdefault(key[0], row.cells[0]), row) for key, row in seen.items()]


def _check_strays(rows: Sequence[Row], answers: Answers, households: Sequence[Household]) -> None:
    """Rows that the board does not ask for pass, as when it was cut down from a larger one.

    But where the model lacks an answer that such a row could be a misspelling of, the gap would
    be scored as a miss, so the row is refused.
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
