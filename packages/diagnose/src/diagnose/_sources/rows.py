"""The rows of PolicyBench's predictions.csv, by model."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import attrs

from diagnose._records.record import RunError
from diagnose._runs.board import Board, currency_of
from diagnose._sources.numbers import YES_OR_NO, read_numbers
from diagnose._sources.table import read_table

_NEEDED = ("model", "scenario_id", "variable", "prediction")
_REPEATS = ("run", "repeat", "epoch")
_OPTIONAL = ("explanation", "error", "used_tool", "total_cost_usd", "simulated", "law", *_REPEATS)
# As pandas, R and spreadsheets write a missing value.
_BLANK = {"", "nan", "na", "n/a", "#n/a", "<na>", "none", "null", "inf", "-inf"}
_FLAGS = {"1": True, "1.0": True, "0": False, "0.0": False}


@attrs.define
class Row:
    """One answer. Its numbers are filled in once their whole column has shown its decimal mark."""

    number: int
    scenario_id: str
    key: str
    explanation: str
    error: str
    used_tool: bool
    repeat: str
    value: float | None = None
    cost_usd: float | None = None


@attrs.define
class Model:
    """One model's rows, each way in which they spell its name, and the changes of law named."""

    spellings: set[str] = attrs.Factory(set)
    laws: set[str] = attrs.Factory(set)
    rows: list[Row] = attrs.Factory(list)
    passed_over: list[str] = attrs.Factory(list)
    simulated: bool = False

    @property
    def name(self) -> str:
        return unicodedata.normalize("NFC", max(self.spellings))


def name_key(name: str) -> str:
    """What two spellings of one name share, whatever their letter case and Unicode form."""
    return unicodedata.normalize("NFC", name.casefold())


def read_rows(path: Path, board: Board, wanted: Collection[str] | None) -> dict[str, Model]:
    """Every model by its `name_key`. Only the `wanted` ones get their rows."""
    asked = {
        (household.id.casefold(), output.key.casefold()): (household.id, output)
        for household in board.households
        for output in household.outputs
    }
    models: dict[str, Model] = defaultdict(Model)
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
        # pandas writes a column of whole numbers as 1.0 once any cell of it is blank.
        parts = [cells[each].casefold().removesuffix(".0") for each in _REPEATS if cells.get(each)]
        repeat = "-".join(parts)
        model.rows.append(
            Row(number, scenario_id, output.key, explanation, error, used_tool, repeat)
        )
        model.simulated |= _flag(cells, "simulated", path, number)
        model.laws.add(_filled(cells, "law"))
        if text := _filled(cells, "prediction"):
            predictions[number] = YES_OR_NO.get(text.casefold(), text) if output.binary else text
        if cost := _filled(cells, "total_cost_usd"):
            costs[number] = cost
    values = read_numbers(path, predictions, separator, currency_of(board))
    prices = read_numbers(path, costs, separator)
    for row in (row for model in models.values() for row in model.rows):
        row.value, row.cost_usd = values.get(row.number), prices.get(row.number)
    return dict(models)


def without_duplicates(path: Path, model: str, rows: Iterable[Row]) -> dict[str, dict[str, Row]]:
    """The rows by household and output."""
    by_household: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in rows:
        first = by_household[row.scenario_id].setdefault(row.key, row)
        if first is not row:
            raise RunError(
                f"{path}, row {row.number}: a duplicate answer of {model} for {row.key} of "
                f"{row.scenario_id}. The first is in row {first.number}. Repeats are told apart "
                "by a column run, repeat or epoch."
            )
    return dict(by_household)


def _filled(cells: Mapping[str, str], column: str) -> str:
    text = cells.get(column, "")
    return "" if text.casefold() in _BLANK else text


def _flag(cells: Mapping[str, str], column: str, path: Path, number: int) -> bool:
    if column not in cells:
        return False
    text = _filled(cells, column).casefold() or "false"
    flag = _FLAGS.get(YES_OR_NO.get(text, text))
    if flag is None:
        raise RunError(f"{path}, row {number}: {column} is {text[:60]!r}, not true or false.")
    return flag
