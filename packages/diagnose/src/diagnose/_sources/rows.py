"""The rows of PolicyBench's predictions.csv, by model."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import attrs

from diagnose._records.record import RunError
from diagnose._runs.board import Board, currency_of
from diagnose._sources.numbers import YES_OR_NO, read_numbers, read_values
from diagnose._sources.table import Table, read_table

_NEEDED = ("model", "scenario_id", "variable", "prediction")
_REPEATS = ("run", "repeat", "epoch")
_UNNAMED = "unnamed"
_OPTIONAL = ("explanation", "error", "used_tool", "total_cost_usd", "simulated", "law", *_REPEATS)
# As pandas, R and spreadsheets write a missing value.
_BLANK = {"", "nan", "na", "n/a", "#n/a", "<na>", "none", "null", "inf", "-inf"}
_FLAGS = {"1": True, "1.0": True, "0": False, "0.0": False}


class Model(NamedTuple):
    """The index of each of one model's rows, and words for each that the board does not ask for."""

    name: str
    rows: list[int]
    passed_over: list[str]


@attrs.frozen(kw_only=True)
class Rows:
    """The `models` by their `name_key`, and the columns in which their rows are found by index.

    A file may have millions of rows, and an object for each would double the time to read it.
    """

    table: Table
    models: Mapping[str, Model]
    ids: Sequence[str]
    keys: Sequence[str]
    values: Sequence[float | None]
    explanations: Sequence[str]
    errors: Sequence[str]
    used_tool: Sequence[bool]
    repeats: Sequence[str]
    costs_usd: Sequence[float | None]
    simulated: Sequence[bool]
    laws: Sequence[str]

    def by_household(self, model: str, rows: Iterable[int]) -> dict[str, dict[str, int]]:
        """Some rows of a model, by household and output. Raises `RunError` for a duplicate."""
        found: dict[str, dict[str, int]] = defaultdict(dict)
        for row in rows:
            if (first := found[self.ids[row]].setdefault(self.keys[row], row)) != row:
                raise RunError(
                    f"{self.table.where(row)}: a duplicate answer of {model} for {self.keys[row]} "
                    f"of {self.ids[row]}. The first is in row {self.table.numbers[first]}. Repeats "
                    "are told apart by a column run, repeat or epoch."
                )
        return dict(found)

    def answers(self, model: str) -> dict[str, dict[str, float | None]]:
        found = self._of(model).items()
        return {id: {key: self.values[row] for key, row in own.items()} for id, own in found}

    def errors_of_blanks(self, model: str) -> dict[str, dict[str, str]]:
        values, errors = self.values, self.errors
        return {
            id: {k: errors[row] for k, row in own.items() if errors[row] and values[row] is None}
            for id, own in self._of(model).items()
        }

    def _of(self, model: str) -> dict[str, dict[str, int]]:
        own = self.models.get(name_key(model))
        return self.by_household(own.name, own.rows) if own else {}


def name_key(name: str) -> str:
    """What two spellings of one name share, whatever their letter case and Unicode form."""
    return unicodedata.normalize("NFC", name.casefold())


def read_rows(path: Path, board: Board, wanted: Collection[str] | None = None) -> Rows:
    """Every model is named, but only the `wanted` ones get their rows."""
    table = read_table(path, _NEEDED, _OPTIONAL)
    table.require_filled(*_NEEDED[:3])
    models = {
        name_key(spelling): Model(unicodedata.normalize("NFC", spelling), [], [])
        for spelling in sorted(set(table["model"]))
    }
    if wanted is not None:
        table = table.only(table.read("model", lambda name: name_key(name) in wanted))
    ids = {each.id.casefold(): each.id for each in board.households}
    asked = {each.id: {o.key.casefold(): o for o in each.outputs} for each in board.households}
    households = table.read("scenario_id", lambda id: asked.get(ids.get(id.casefold(), ""), {}))
    found = list(map(dict.get, households, table.read("variable", str.casefold)))
    if not all(found):
        strays = table.only([output is None for output in found])
        cells = (strays.read(column, name_key) for column in _NEEDED[:3])
        for number, name, id, key in zip(strays.numbers, *cells, strict=True):
            models[name].passed_over.append(f"row {number} ({key[:60]} of {id[:60]})")
        table = table.only(found)
    for row, name in enumerate(table.read("model", name_key)):
        models[name].rows.append(row)
    outputs = list(filter(None, found))
    repeats = [table.read(column, _repeat) for column in _REPEATS if column in table.columns]
    joined = ["-".join(filter(None, each)) or _UNNAMED for each in zip(*repeats, strict=True)]
    return Rows(
        table=table,
        models=models,
        ids=table.read("scenario_id", lambda id: ids[id.casefold()]),
        keys=[output.key for output in outputs],
        values=read_values(table, table.read("prediction", _filled), outputs, currency_of(board)),
        explanations=table["explanation"],
        errors=table.read("error", _filled),
        used_tool=table.read("used_tool", _flag),
        repeats=joined or [_UNNAMED] * len(outputs),
        costs_usd=read_numbers(table, table.read("total_cost_usd", _filled)),
        simulated=table.read("simulated", _flag),
        laws=table.read("law", _filled),
    )


def _filled(text: str) -> str:
    return "" if text.casefold() in _BLANK else text


def _repeat(text: str) -> str:
    # pandas writes a column of whole numbers as 1.0 once any cell of it is blank.
    return text.casefold().removesuffix(".0")


def _flag(text: str) -> bool:
    text = _filled(text).casefold() or "false"
    if (flag := _FLAGS.get(YES_OR_NO.get(text, text))) is None:
        raise ValueError(f"is {text[:60]!r}, not true or false")
    return flag
